"""The newest audio of a folder, and whether its recorder is still giving any."""

import heapq
import time
from collections.abc import Generator, Iterator
from contextlib import suppress

from monitor.audio.live.dropouts import steady_clock
from monitor.audio.live.folder.backlog import Backlog
from monitor.audio.live.folder.catalog import LIVE
from monitor.audio.live.folder.ordering import Arrival
from monitor.audio.live.folder.part import extends
from monitor.audio.live.folder.recorder import RecorderMemory
from monitor.audio.live.folder.sources import Folder, TrackSource
from monitor.audio.live.folder.timed import Stopped
from monitor.audio.live.folder.triage import LEAD_IN_FILES, MAX_FILES, Assignment, Triage, assign_old
from monitor.audio.live.source import Disconnected, SourceEvent, Waiting

TIMEOUT_S = 7.0  # beyond one and a half of the recorder's usual intervals
MAX_LOOKS = MAX_FILES + LEAD_IN_FILES  # of the files that changed last, and as many of those whose names sort last
FORGET_EVERY_S = 3600.0
MIN_STEP_S = 5.0  # a smaller step of the clock is no more than jitter to the recorder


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
        self._clock_setting_s = time.time() - steady_clock()
        self._live_until: float | None = folder.recorder.live_until

    @property
    def quiet_s(self) -> float:
        """For how long the recorder has given nothing."""
        return time.monotonic() - self._current_at

    @property
    def offset_s(self) -> float:
        """By how much the audio's dates are steadily behind its arrival. Its times are not corrected for that."""
        return self._folder.recorder.lag.offset_s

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
        self._follow_clock()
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

    def _follow_clock(self) -> None:
        setting_s = time.time() - steady_clock()
        step_s = setting_s - self._clock_setting_s
        self._clock_setting_s = setting_s
        if abs(step_s) >= MIN_STEP_S:
            self._triage.note_step(step_s)
            self._live_until = self._folder.recorder.live_until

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
