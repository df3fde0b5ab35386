"""The arrivals that the tide tables predict for the coming hours."""

import time
from collections.abc import Callable, Sequence

from monitor import tasks
from monitor.config.hooks import MAX_LEAD_MIN, TIDE_NOTICE_MIN
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.outputs.output import Output
from monitor.outputs.timetable import Prediction, Timetable
from monitor.pipeline.update import Update
from monitor.station.specs import SourceSpec, source_specs

AHEAD_S = 60 * MAX_LEAD_MIN + 4 * 3600.0  # the longest notice, before the widest range


class Predictions(Output):
    """The coming predictions, kept ready for the hooks. Each is published, so that the store keeps what a table said.

    Tables are read on this output's own thread, so a slow disk holds up no alert.
    """

    tick_s = 10.0

    def __init__(self, timetable: Timetable | None, clock: Clock, publish: Callable[[Record, str], None]) -> None:
        self.timetable = timetable
        self._clock = clock
        self._publish = publish
        self._coming: list[Prediction] = []
        self._awaited: list[Prediction] = []
        self._around: list[Prediction] = []
        self._published: set[Prediction] = set()

    def coming(self) -> Sequence[Prediction]:
        """The predictions that lie ahead, in order of time. Any thread may call it."""
        return self._coming

    def awaited(self) -> Sequence[Prediction]:
        """Those that lie ahead, and those that are late but still within their range."""
        return self._awaited

    def between(self, since: float, until: float) -> list[Prediction]:
        """Those between two POSIX times, which must be within AHEAD_S of now."""
        return [one for one in self._around if since <= one.time <= until]

    def write(self, update: Update) -> None:
        """It goes by the clock alone."""

    def tick(self) -> None:
        now = time.time()
        self._around = self.timetable.between(now - AHEAD_S, now + AHEAD_S) if self.timetable else []
        self._coming = self.between(now, now + AHEAD_S)
        self._awaited = [one for one in self._around if one.latest >= now]
        due = {one for one in self._coming if one.earliest - 60 * TIDE_NOTICE_MIN <= now}
        for prediction in sorted(due - self._published):
            self._publish(prediction.record(now, self._clock), f"{prediction.time:.0f}")
        self._published = due


def timetable_of(config: Config, specs: Sequence[SourceSpec] | None = None) -> Timetable | None:
    """The first timetable that a task has for these sources, or else for the `[[sources]]`.

    A source that names no task, and leaves that to its model, is offered to every task.
    """
    if specs is None:
        specs = source_specs(config) if config.sources else []
    for task in tasks.all_specs():
        sources = {spec.name: spec.config for spec in specs if spec.config.task in (None, task.name)}
        if timetable := task.timetable(config, sources):
            return timetable
    return None
