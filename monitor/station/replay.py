"""Several sources' recordings together, in order of clock time and at full speed, as a live station would hear them."""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record, settled_s
from monitor.pipeline.update import Update
from monitor.river.course import Course
from monitor.river.observing import Readiness, detectors_on_river, observe
from monitor.river.river import River
from monitor.station.predictions import timetable_of
from monitor.station.recordings import Recordings
from monitor.station.source_worker import SourceWorker
from monitor.station.specs import SourceSpec
from monitor.station.task_loading import worker_parts

TICK_S = 1.0  # between looks at the river while no station has news


class Moment(NamedTuple):
    """The records that a live station would have made at one POSIX time."""

    time: float
    records: Sequence[Record]


class _ReplayWorker(SourceWorker):
    """A source's worker that is read step by step, where a live one has a thread."""

    def timed_updates(self) -> Iterator[tuple[float, Update]]:
        """Each record in an update of its own, with the POSIX time of its last audio. The block's audio follows."""
        reached = -math.inf
        for plain in self.pipeline.run(self._events(), tail=self.tail):
            for update in self._updates_for(plain):
                now = update.clock.posix(update.now_s)
                update = replace(update, made=now)
                for record in sorted(update.records, key=settled_s):
                    settled = now if update.loss else min(update.clock.posix(settled_s(record)), now)
                    reached = max(reached, settled)
                    yield reached, replace(update, records=[record], audio=())
                reached = max(reached, now)
                yield reached, replace(update, records=())


def _until_failure(worker: _ReplayWorker, on_failure: Callable[[MonitorError], None]) -> Iterator[tuple[float, Update]]:
    """A source that fails does not end the others."""
    try:
        yield from worker.timed_updates()
    except MonitorError as error:
        on_failure(error)


def replay(
    sources: Sequence[tuple[SourceSpec, Recordings]], config: Config, on_failure: Callable[[MonitorError], None]
) -> Iterator[Moment]:
    """The records in order of time. The river starts with nothing learnt, and hooks and the store are not used."""
    workers = []
    for parts, (_, recordings) in zip(worker_parts([spec for spec, _ in sources], config), sources, strict=True):
        pipeline = parts.pipeline(Clock(recordings.origin, config.site.timezone))
        pipeline.timeline = f"{parts.spec.name} {recordings.began}"  # so each replay gives a bore the same id
        workers.append(_ReplayWorker(recordings, pipeline, parts.health(), parts.spec.scale, rules=parts.rules()))
    updates = heapq.merge(*(_until_failure(worker, on_failure) for worker in workers), key=lambda pair: pair[0])
    if not config.river_places():
        for now, update in updates:
            yield Moment(now, update.records)
        return

    timetable = timetable_of(config, [spec for spec, _ in sources])
    river = River(Course(config.river_places(), config.river), config.site.timezone, timetable)
    detectors = detectors_on_river([worker.pipeline for worker in workers], config)
    places = {place.casefold(): place for place in detectors}
    readiness = Readiness(detectors)
    for microphone in detectors:
        river.add_microphone(microphone)
    advanced = -math.inf
    for now, update in updates:
        records = list(update.records)
        place = places.get(update.source.name.casefold())
        has_news = place is not None and observe(update, place, config.site.name).give_to(river)
        if has_news or now - advanced >= TICK_S:
            advanced = now
            records += [record for bulletin in river.advance(now) for record in bulletin.records]
            readiness.follow(river, now)
            river.take_changes()
        yield Moment(now, records)
