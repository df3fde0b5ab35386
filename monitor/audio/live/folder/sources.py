"""A folder as two live sources: its live edge, and the backlog that must never hold that up."""

import heapq
import math
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from pathlib import Path

from monitor.audio.file import natural
from monitor.audio.live.folder.catalog import BACKLOG, LIVE, Catalog, Row
from monitor.audio.live.folder.intake import Intake
from monitor.audio.live.folder.listing import Listing
from monitor.audio.live.folder.ordering import Arrival, in_order
from monitor.audio.live.folder.part import JOIN_S, Part, extends
from monitor.audio.live.folder.recorder import Recorder, RecorderMemory
from monitor.audio.live.folder.timed import Stopped, TimedCalls
from monitor.audio.live.folder.track import Track
from monitor.audio.live.folder.triage import LEAD_IN_FILES, MAX_FILES, Assignment, Triage, assign_old
from monitor.audio.live.source import Disconnected, SourceEvent, Waiting
from monitor.audio.timestamps import recording_time
from monitor.core.errors import MonitorError

POLL_S = 0.5
TIMEOUT_S = 7.0  # beyond one and a half of the recorder's usual intervals
MAX_LOOKS = MAX_FILES + LEAD_IN_FILES  # of the files that changed last, and as many of those whose names sort last
BACKLOG_SETTLED_S = 2.0  # the backlog waits for the rest of a copy, to hear it in order
MAX_BACKLOG_WAIT_S = 60.0
BACKLOG_FILES = 200  # that are looked into at a time
BACKLOG_S = 3600.0  # or their length
FORGET_EVERY_S = 3600.0


@dataclass
class Folder:
    """What a folder's two sources share."""

    name: str
    path: Path
    zone: tzinfo | None
    stored: Mapping[Row, Part]
    recorder: Recorder
    untracked_until: float | None = None  # by the recorder's clock. Audio up to then was heard, but may have no row
    is_store_readable: bool = True
    catalog: Catalog = field(init=False)
    listing: Listing = field(init=False)

    def __post_init__(self) -> None:
        self.catalog = Catalog(self.stored)
        self.listing = Listing(self.path)

    def parts_on(self, track: str) -> list[Part]:
        parts = [part for row, part in self.stored.items() if row.track == track and part.role != "copy"]
        return sorted(parts, key=lambda part: part.at_s)

    def was_heard_untracked(self, arrival: Arrival) -> bool:
        """Whether its alerts went out while the database was out of order."""
        if self.untracked_until is None:
            return False
        return arrival.part.stated_ended <= self.untracked_until + min(JOIN_S, arrival.part.length_s / 2)


class TrackSource:
    """A `LiveSource` that reads one track."""

    def __init__(self, folder: Folder, track: str) -> None:
        self._folder = folder
        self._calls = TimedCalls()
        self._heard = time.monotonic()  # when the track last had audio
        self._intake = Intake(folder.path, folder.zone, folder.listing, folder.catalog, self._calls)
        self.track = Track(track, folder.path, folder.catalog, self._calls, folder.parts_on(track))

    @property
    def origin(self) -> float | None:
        return self.track.last.origin if self.track.last else None

    @property
    def age_s(self) -> float:
        """How long ago the latest block's last sample sounded, by its date, and at the least by its arrival."""
        last = self.track.last
        assignment = self.track.assignment
        if last is None:
            return 0.0
        sounded = last.ended
        if assignment:
            unheard_s = (assignment.part.end - last.end) / last.rate_hz
            sounded = min(sounded, assignment.latest - unheard_s)
        return max(time.time() - sounded, 0.0)

    @property
    def lagging(self) -> bool:
        return self._folder.recorder.lag.is_lagging

    @property
    def is_stopped(self) -> bool:
        return self._calls.is_stopped

    def start(self) -> None:
        """The folder is read by `events`."""

    def stop(self) -> None:
        self._calls.stop()

    def events(self) -> Iterator[SourceEvent]:
        with suppress(Stopped):
            while True:
                yield from self._poll()
                self._calls.sleep(POLL_S)

    def earlier_events(self, from_s: float, until_s: float, grid_s: float) -> Iterator[SourceEvent]:
        """The end of what was heard before a restart, once more."""
        with suppress(Stopped):
            yield from self.track.hear_again(from_s, until_s, grid_s)

    def _poll(self) -> Iterator[SourceEvent]:
        raise NotImplementedError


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
        self._queue: list[tuple[bool, float, str, int, Assignment | str]] = []  # a heap: what is late, and then history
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
        heapq.heappush(self._queue, (is_history, began, natural(name), self._queued, entry))

    def _times_of(self, names: Sequence[str]) -> list[float]:
        """Undated files that changed within a minute may be one copy, and go by their names."""
        times = []
        for name in names:
            stamp = self._folder.listing.stamps.get(name)
            began = stamp.changed // 60 * 60 if stamp else 0.0
            with suppress(OSError, MonitorError):
                if dated := recording_time(self._folder.path / name, self._folder.zone):
                    began = dated.timestamp()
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
            *_, entry = heapq.heappop(self._queue)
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


class LiveEdge(TrackSource):
    """Watches the folder, hears its newest audio, and hands the rest to the backlog."""

    def __init__(self, folder: Folder, backlog: Backlog, timeout_s: float | None, budget_s: float) -> None:
        """It hears at most `budget_s` of audio before it looks at the folder again."""
        super().__init__(folder, LIVE)
        self.backlog = backlog
        self._timeout_s = timeout_s
        self._triage = Triage(folder.recorder, self.track.last, budget_s)
        self._found: list[Arrival] | None = None  # at the start
        self._has_started = False
        self._expected_from = time.monotonic()  # when the wait for current audio began
        self._current_at = time.monotonic()  # when it last came
        self._has_doubt = False  # unconfirmed audio has come since
        self._gets_old_audio = False
        self._forgot = time.monotonic()
        self._live_until: float | None = folder.recorder.live_until

    @property
    def quiet_s(self) -> float:
        """For how long the recorder has given nothing."""
        return time.monotonic() - self._current_at

    def memory(self) -> RecorderMemory:
        """As of the latest event."""
        assignment = self.track.assignment
        if assignment and assignment.is_current and assignment.provenance == "live" and self.track.last:
            self._live_until = self.track.last.ended
        return self._folder.recorder.memory(self._live_until)

    def earlier_events(self, from_s: float, until_s: float, grid_s: float) -> Iterator[SourceEvent]:
        """The folder is looked at first, since files may have been renamed."""
        if self._found is None:
            with suppress(Stopped):
                self._found = yield from self._look()
        yield from super().earlier_events(from_s, until_s, grid_s)

    def _poll(self) -> Iterator[SourceEvent]:
        arrivals = self._found
        was_found = not self._has_started
        self._found = None
        if arrivals is None:
            arrivals = yield from self._look()
        self._has_started = True
        if was_found:
            arrivals = self._without_backlog(arrivals)
            self._expected_from = time.monotonic()
        decision = self._triage.step(arrivals, time.time(), self._intake.unfinished(), was_found=was_found)
        self._note_arrivals(arrivals, decision.live)
        self.backlog.add(assignments=decision.backlog)
        if decision.live:
            self.backlog.may_run.clear()
        for assignment in decision.live:
            yield from self.track.hear(assignment)
            self._heard = time.monotonic()
        self.backlog.may_run.set()
        self._forget_if_due()
        yield self._idle_event()

    def _look(self) -> Generator[SourceEvent, None, list[Arrival]]:
        """The new audio of the newest files that have changed."""
        listing = self._folder.listing
        changed = self._calls.call(listing.poll)  # the station tells if this hangs, and there is nothing else to do
        changed = [name for name in changed if not self._folder.catalog.is_unchanged(name, listing.stamps[name])]
        if len(changed) > MAX_LOOKS:
            newest = {*changed[-MAX_LOOKS:], *heapq.nlargest(MAX_LOOKS, changed)}
            self.backlog.add(names=[name for name in changed if name not in newest])
            self._triage.note_rush(time.time())
            changed = [name for name in changed if name in newest]
        self._intake.watch(changed, still_s=0.0 if self._has_started else None)
        arrivals = []
        for name in self._intake.due():
            if arrival := self._intake.look(name):
                arrivals.append(arrival)
            yield Waiting()
        return arrivals

    def _without_backlog(self, found: list[Arrival]) -> list[Arrival]:
        """Hand over what the backlog was in the middle of, and what was heard while the database was out of order."""
        folder = self._folder
        now = time.time()
        interrupted = self.backlog.track.last
        unheard = [Arrival(part, now, part.stated_ended) for part in folder.catalog.unheard_beginnings()]
        assignments = [assign_old(arrival, folder.recorder, now) for arrival in unheard]
        arrivals = []
        for arrival in found:
            if interrupted and extends(interrupted, arrival.part):
                assignments.append(assign_old(arrival, folder.recorder, now))
            elif not folder.was_heard_untracked(arrival):
                arrivals.append(arrival)
            elif folder.is_store_readable:
                assignments.append(Assignment(arrival.part, "history", now))
        self.backlog.add(assignments=assignments)
        return arrivals

    def _note_arrivals(self, arrivals: list[Arrival], assignments: list[Assignment]) -> None:
        """Only the recorder's own audio puts off the time-out, and once, audio that may prove to be its own."""
        now = time.monotonic()
        if any(arrival.is_live for arrival in arrivals) or any(assignment.is_current for assignment in assignments):
            self._current_at = now
            self._expected_from = now
            self._has_doubt = False
            self._gets_old_audio = False
        elif any(assignment.provenance == "unconfirmed" for assignment in assignments) and not self._has_doubt:
            self._expected_from = now
            self._has_doubt = True
        elif arrivals:
            self._gets_old_audio = True

    def _idle_event(self) -> SourceEvent:
        now = time.monotonic()
        timeout_s = self._timeout_s or TIMEOUT_S + 1.5 * self._folder.recorder.cadence.interval_s
        if now - self._expected_from <= timeout_s:
            return Waiting()
        fault = "gets only old recordings" if self._gets_old_audio else "gets no new audio"
        if not self._folder.listing.exists:
            fault = "is not there"
        reason = f'The folder "{self._folder.name}" {fault}. Check the recorder and its disk.'
        return Disconnected(reason, now - self._heard)

    def _forget_if_due(self) -> None:
        if time.monotonic() - self._forgot >= FORGET_EVERY_S:
            self._forgot = time.monotonic()
            self._folder.catalog.forget_deleted(self._folder.listing.stamps)
