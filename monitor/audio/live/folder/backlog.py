"""The audio of a folder that must never hold up its live edge."""

import heapq
import math
import threading
import time
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from monitor.audio.finding import natural
from monitor.audio.live.folder.catalog import BACKLOG
from monitor.audio.live.folder.ordering import Arrival, in_order
from monitor.audio.live.folder.sources import POLL_S, Folder, TrackSource
from monitor.audio.live.folder.triage import Assignment, assign_old
from monitor.audio.live.source import Disconnected, SourceEvent, Waiting

BACKLOG_SETTLED_S = 2.0  # the backlog waits for the rest of a copy, to hear it in order
MAX_BACKLOG_WAIT_S = 60.0
BACKLOG_FILES = 200  # that are looked into at a time
BACKLOG_S = 3600.0  # or their length


class _Queued(NamedTuple):
    """An entry of the backlog's heap. The order of its fields is the order of hearing."""

    is_history: bool  # late audio goes first
    began: float  # POSIX
    natural_name: str
    serial: int
    entry: Assignment | str  # a part, or the name of a file that has not been looked into


class Backlog(TrackSource):
    """The audio that the live track has no time for, oldest first. It pauses while that track is busy."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder, BACKLOG)
        self.may_run = threading.Event()
        self._lock = threading.Lock()
        self._new_names: list[str] = []
        self._new_assignments: list[Assignment] = []
        self._first_added = 0.0  # by the monotonic clock, as is the next
        self._last_added = 0.0
        self._queue: list[_Queued] = []
        self._queued = 0

    def add(self, names: Sequence[str] = (), assignments: Sequence[Assignment] = ()) -> None:
        """Files that have not been looked into, and parts that have. Any thread may call it."""
        if not names and not assignments:
            return
        with self._lock:
            self._last_added = time.monotonic()
            if not self._new_names and not self._new_assignments:
                self._first_added = self._last_added
            self._new_names += names
            self._new_assignments += assignments

    def _poll(self) -> Iterator[SourceEvent]:
        yield from self._queue_new()
        while (self._queue or self._intake.due()) and self.may_run.is_set():
            assignments = yield from self._next_assignments()
            for assignment in assignments:
                yield from self._hear(assignment)
            yield from self._queue_new()
            if not self._queue:
                break
        still_s = time.monotonic() - self._heard
        yield Disconnected("", still_s) if still_s > BACKLOG_SETTLED_S else Waiting()

    def _hear(self, assignment: Assignment) -> Iterator[SourceEvent]:
        for event in self.track.hear(assignment):
            yield event
            self._heard = time.monotonic()
            while not self.may_run.is_set():
                self._calls.sleep(POLL_S / 5)
                yield Waiting()

    def _queue_new(self) -> Iterator[SourceEvent]:
        now = time.monotonic()
        with self._lock:
            if now - self._last_added < BACKLOG_SETTLED_S and now - self._first_added < MAX_BACKLOG_WAIT_S:
                return
            names = self._new_names
            assignments = self._new_assignments
            self._new_names = []
            self._new_assignments = []
        for assignment in assignments:
            self._push(assignment.part.stated_began, assignment.part.name, assignment)
        for first in range(0, len(names), BACKLOG_FILES):
            some = names[first : first + BACKLOG_FILES]
            times = self._calls.call(partial(self._times_of, some))
            for name, began in zip(some, times, strict=True):
                self._push(began, name, name)
            yield Waiting()

    def _push(self, began: float, name: str, entry: Assignment | str) -> None:
        self._queued += 1
        is_history = not self._folder.recorder.is_late_date(began, time.time())
        heapq.heappush(self._queue, _Queued(is_history, began, natural(name), self._queued, entry))

    def _times_of(self, names: Sequence[str]) -> list[float]:
        """Undated files that changed within a minute may be one copy, and go by their names."""
        times = []
        for name in names:
            stamp = self._folder.listing.stamps.get(name)
            began = stamp.changed // 60 * 60 if stamp else 0.0
            if start := self._folder.times.start(self._folder.path / name):
                began = start.readings[0].timestamp()
            times.append(began)
        return times

    def _next_assignments(self) -> Generator[SourceEvent, None, list[Assignment]]:
        """The next few hundred files. Those of a repeated hour are taken together, to be told apart."""
        decided: dict[int, Assignment] = {}
        arrivals: list[Arrival] = []
        taken = 0
        while True:
            for name in self._intake.due():
                if arrival := self._intake.look(name):
                    arrivals.append(arrival)
            is_in_repeated_hour = bool(arrivals) and arrivals[-1].fold_s > 0
            is_enough = taken >= BACKLOG_FILES or sum(arrival.part.length_s for arrival in arrivals) >= BACKLOG_S
            if not self._queue or (is_enough and not is_in_repeated_hour):
                break
            entry = heapq.heappop(self._queue).entry
            taken += 1
            if isinstance(entry, str):
                self._intake.watch([entry], still_s=math.inf)
            else:
                arrivals.append(Arrival(entry.part, entry.latest, entry.part.stated_ended))
                decided[id(arrivals[-1])] = entry
            yield Waiting()

        assignments = []
        for arrival in in_order(arrivals, self.track.last):
            if id(arrival) in decided:
                assignments.append(decided[id(arrival)])
            elif not self._folder.was_heard_untracked(arrival):
                assignments.append(assign_old(arrival, self._folder.recorder, time.time()))
            elif self._folder.is_store_readable:
                assignments.append(Assignment(arrival.part, "history", arrival.seen))
        return assignments
