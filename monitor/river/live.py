"""The river in a running station: its thread, its store and its link to the other computers."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from monitor.alerts.age import uptime_s
from monitor.config.schema import Config
from monitor.core.errors import MonitorError
from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.outputs.output import Output
from monitor.outputs.river_view import RiverView
from monitor.pipeline.expectations import Expectations
from monitor.pipeline.update import Update
from monitor.river import keeping
from monitor.river.course import Course
from monitor.river.network import Network
from monitor.river.observing import Observation, Readiness, observe
from monitor.river.peers import Now
from monitor.river.river import River
from monitor.river.storage import Storage
from monitor.river.viewing import Microphone, view_of
from monitor.store import database

TICK_S = 1.0
PAUSE_S = 0.05  # between steps, so that a burst of messages is taken as one
CLOCK_STEP_S = 2.0  # a clock that moves this far against the uptime has been set
RESTORE_EVERY_S = 30.0  # while the store cannot be read
REMINDER_S = 86400.0  # between alerts that tracking has failed
CLOSING_S = 10.0
MAX_WAITING = 200_000  # observations

log = logging.getLogger(__name__)


class LiveRiver(Output):
    """The output that runs a station's `River`. It works on a thread of its own, and so holds up no alert."""

    wants_audio = True  # which shows for how long a source has been hearing

    def __init__(
        self,
        config: Config,
        detectors: Mapping[str, Sequence[Expectations]],
        publish: Callable[[Sequence[Record], str | None], None],
        storage: Storage | None,
    ) -> None:
        """`detectors` are this computer's microphones, by place. Without `storage` it only watches, and is alone."""
        self._config = config
        self._publish = publish
        self._storage = storage
        timetable = storage.timetable if storage else None
        self._river = River(Course(config.river_places(), config.river), config.site.timezone, timetable)
        self._saver = keeping.RiverSaver(self._river)
        self._readiness = Readiness(detectors)
        self._places = {place.casefold(): place for place in detectors}
        self._listening = dict.fromkeys(detectors, False)
        for place in detectors:
            self._river.add_microphone(place)
        self._observations: deque[tuple[Observation, float]] = deque(maxlen=MAX_WAITING)  # each with its `_epoch`
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._network = None
        if storage and config.river.mqtt:
            self._network = Network(config, self._river, storage.waiting, self._wake.set)
        self._epoch = _epoch()
        self._restore_at_s = -math.inf if storage else math.inf  # by the uptime
        self._complained_s = -math.inf
        self._view = view_of(self._river, time.time(), {})
        self._thread = threading.Thread(target=self._work, name="river", daemon=True)

    def view(self) -> RiverView:
        return self._view

    @contextmanager
    def running(self) -> Iterator[None]:
        if self._network:
            self._network.start()
        self._thread.start()
        try:
            yield
        finally:
            self.close()

    def write(self, update: Update) -> None:
        place = self._places.get(update.source.name.casefold())
        if place and update.source.task:
            observation = observe(update, place, self._config.site.name)
            self._observations.append((observation, _epoch()))
            if observation.detections:
                self._wake.set()

    def close(self) -> None:
        """The last detections still give their forecasts, and go to the store and the other computers."""
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(CLOSING_S)
        if self._network:
            self._network.close()

    def _work(self) -> None:
        is_last = False
        while not is_last:
            self._wake.clear()
            is_last = self._stopping.is_set()
            try:
                self._step(Now(time.time(), uptime_s()), is_last)
            except Exception as error:  # the station's own alerts must go on
                self._report_failure(error)
            if not self._stopping.wait(PAUSE_S):
                self._wake.wait(TICK_S)

    def _step(self, now: Now, is_last: bool) -> None:
        self._follow_clock(now)
        if now.uptime_s >= self._restore_at_s:
            self._restore(now)
        self._take_observations(now)
        troubles = self._network.read(now) if self._network else []
        bulletins = self._river.advance(now.posix)
        self._readiness.follow(self._river, now.posix)
        if self._network:
            self._network.send(self._listening, now)
        self._view = self._new_view(now)
        if self._storage and (statements := list(self._saver.statements(now.uptime_s, last=is_last))):
            self._storage.writer.add(statements)
        for bulletin in bulletins:
            self._publish(bulletin.records, bulletin.timeline)
        for record in troubles:
            log.warning("%s", printable(record["reason"]))
            self._publish([record], None)

    def _follow_clock(self, now: Now) -> None:
        epoch = now.posix - now.uptime_s
        if abs(epoch - self._epoch) > CLOCK_STEP_S:
            self._river.shift(epoch - self._epoch)
        self._epoch = epoch

    def _restore(self, now: Now) -> None:
        """A store that cannot be read is reported by its own output. Until it can, forecasts come from the prior."""
        self._restore_at_s = now.uptime_s + RESTORE_EVERY_S
        try:
            with database.opened(self._config.store.path, create=True, timeout_s=0.2) as connection:
                keeping.restore(self._river, connection, self._config.site.name, now.posix)
        except MonitorError:
            return
        self._restore_at_s = math.inf

    def _take_observations(self, now: Now) -> None:
        for _ in range(len(self._observations)):
            observation, epoch = self._observations.popleft()
            if abs(epoch - self._epoch) > CLOCK_STEP_S:
                observation = observation.shifted(self._epoch - epoch)
            if observation.is_listening is not None:
                self._listening[observation.place] = observation.is_listening
            if observation.give_to(self._river) and self._network:
                self._network.note_news(observation.detections, now)

    def _new_view(self, now: Now) -> RiverView:
        microphones = self._network.microphones(now) if self._network else {}
        for place, is_listening in self._listening.items():
            microphones[place] = Microphone("listening" if is_listening else "deaf", self._config.site.name)
        view = view_of(self._river, now.posix, microphones)
        if self._network is None:
            return view
        return replace(view, connected=self._network.is_working(now), told_elsewhere=self._network.told_elsewhere(now))

    def _report_failure(self, error: Exception) -> None:
        """Report that tracking has failed. The view is now stale, so it must leave no hook to another computer."""
        self._view = replace(self._view, told_elsewhere={})
        if uptime_s() - self._complained_s >= REMINDER_S:
            self._complained_s = uptime_s()
            reason = f"Forecasts have failed ({type(error).__name__}). This station's own alerts go on. Restart it."
            log.warning("%s", reason)
            self._publish([{"type": "river_failed", "reason": reason}], None)


def _epoch() -> float:
    """The time of day at which the uptime was 0. It changes when the clock is set."""
    return time.time() - uptime_s()
