"""Which audio is the recorder's own, made just now, and what its clock is worth. It does no I/O."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from monitor.audio.live.folder.ordering import Arrival, runs_of
from monitor.audio.live.folder.pace import CLOCK_SLACK_S, JITTER_S, Cadence, Lag, Pace, Point, slack_s
from monitor.audio.live.folder.part import JOIN_S, UNDATED_JOIN_S, Part

RECENT_S = 600.0  # audio that is dated within this of now needs no other proof
LATE_S = 86400.0  # people are still told of a backlog of this age
BEFORE_FOLLOWING_S = 3600.0  # but not if it was this old when the folder was first followed
OVERDUE_S = 3.0  # beyond one and a half of its usual intervals, a recorder has paused
UNDATED_EARLY_S = 5.0  # by which a live recorder's undated audio may be ahead of the clock


@dataclass(frozen=True)
class RecorderMemory:
    """What is known of the recorder that must outlast a restart."""

    error_s: float = 0.0  # how far its clock is behind
    interval_s: float = 0.0
    usual_delay_s: float = CLOCK_SLACK_S
    live_until: float | None = None  # the true POSIX time at which its latest live audio ended


class Recorder:
    """Marks arrivals as live, and gives them their true times.

    Dated audio is live if its date is recent, after the clock's known error is allowed for. Any audio is live if it
    keeps pace with the clock, and that is also how the error is learnt. A time of change alone proves nothing.
    """

    def __init__(self, memory: RecorderMemory, since: float) -> None:
        """`since` is when the folder was first followed."""
        self.error_s = memory.error_s
        self.cadence = Cadence(memory.interval_s)
        self.lag = Lag(memory.usual_delay_s)
        self._since = since
        self.live_until = memory.live_until
        self._live_seen: float | None = None  # when live audio last arrived
        self._dated_pace = Pace()
        self._undated_pace = Pace()
        self._undated_s = 0.0  # all the undated audio that has arrived
        self._has_jumped = True  # the delay has changed at a stroke, as it does when a clock is set
        self._is_ahead = False  # the newest files are dated in the future, so no date can be believed

    def memory(self, live_until: float | None) -> RecorderMemory:
        return RecorderMemory(self.error_s, self.cadence.interval_s, self.lag.usual_s, live_until)

    def is_active(self, now: float) -> bool:
        """Whether its next audio is not yet overdue."""
        return self._live_seen is not None and abs(now - self._live_seen) < OVERDUE_S + 1.5 * self.cadence.interval_s

    def is_due(self, part: Part, seen: float) -> bool:
        """Whether the part is just as long as the time since the last live audio, as the next file would be."""
        return self._live_seen is not None and abs(seen - self._live_seen - part.length_s) <= slack_s(part.length_s)

    def is_awaited(self, part: Part, seen: float) -> bool:
        """Whether the part has the usual length of its files, and came when the next of them was already late."""
        is_usual = abs(part.length_s - self.cadence.interval_s) <= slack_s(part.length_s)
        return is_usual and self._live_seen is not None and seen - self._live_seen > part.length_s

    def is_late(self, part: Part, now: float) -> bool:
        """Whether its date shows it to have been held up, as by an outage, and not to be from an archive."""
        return part.is_dated and self.is_late_date(part.stated_ended, now)

    def is_recent(self, part: Part, now: float) -> bool:
        """Whether its date alone shows it to be live, though later audio may have been heard first."""
        return self.is_late(part, now) and now - part.stated_ended - self.error_s <= RECENT_S

    def is_late_date(self, stated: float, now: float) -> bool:
        earliest = max(now - LATE_S, self._since - BEFORE_FOLLOWING_S)
        return not self._is_ahead and earliest <= stated + self.error_s <= now + CLOCK_SLACK_S

    def could_have_made(self, length_s: float, now: float) -> bool:
        """Whether so much audio fits into the time since its last."""
        if self.live_until is None:
            return False
        elapsed_s = now - self.live_until
        return length_s <= min(elapsed_s + slack_s(elapsed_s), BEFORE_FOLLOWING_S)

    def note_step(self, step_s: float) -> None:
        """This computer's clock has been stepped. The recorder is as live as it was, and only its error has changed."""
        stated_until = None if self.live_until is None else self.live_until - self.error_s
        if self._live_seen is not None and self._dated_pace.latest:
            self._set_clock(self.error_s + self.lag.usual_s + step_s)
        elif self.error_s:
            self._set_clock(self.error_s + step_s)
        elif stated_until is not None and self._live_seen is not None:  # undated audio goes by this clock alone
            stated_until += step_s
        if stated_until is not None:
            self.live_until = stated_until + self.error_s
        if self._live_seen is not None:
            self._live_seen += step_s
        self._since += step_s
        self._dated_pace.shift(step_s)
        self._undated_pace.shift(step_s)

    def review(self, new: Sequence[Arrival], waiting: Sequence[Arrival], now: float, *, was_found: bool) -> None:
        """Mark what `new` shows to be live, among all that is `waiting`, in order.

        `was_found` says that it was there when the station started, so that its time of arrival is unknown.
        """
        unproven = [arrival for arrival in waiting if not arrival.is_live]
        live = []
        if dated := [arrival for arrival in new if arrival.part.is_dated]:
            live = self._review_dated(dated, [arrival for arrival in unproven if arrival.part.is_dated], now)
        if undated := [arrival for arrival in unproven if not arrival.part.is_dated and arrival.seen == now]:
            earlier = [arrival for arrival in unproven if not arrival.part.is_dated and arrival.seen != now]
            live += self._review_undated(undated, earlier, now, was_found)
        if not live:
            return
        for arrival in live:
            arrival.is_live = True
        newest = max((arrival.part for arrival in live), key=lambda part: part.ended)
        if not was_found:
            is_outage = self._live_seen is not None and not self.is_active(now)
            self.lag.add(now, now - newest.ended, after_outage=is_outage)
        self.cadence.add(now, newest.length_s)
        self.live_until = newest.ended
        self._live_seen = now

    def _review_dated(self, new: list[Arrival], waiting: list[Arrival], now: float) -> list[Arrival]:
        reached = max(arrival.part.stated_ended for arrival in new)
        if self.error_s and _is_recent(now - reached, 0.0) and not _is_recent(now - reached, self.error_s):
            self._set_clock(0.0)
        live = self._recent(waiting, now)
        if live:
            reached = max(arrival.part.stated_ended for arrival in live)
        delay_s = now - reached
        before = self._dated_pace.latest
        self._dated_pace.add(Point(now, reached))

        if live and abs(delay_s - self.error_s) <= CLOCK_SLACK_S:
            self._has_jumped = False
            return self._corrected(live)
        if before and abs(before.seen - before.reached_s - delay_s) > CLOCK_SLACK_S:
            self._has_jumped = True
        has_slipped = self.lag.is_lagging and not self._has_jumped  # it is the link that is slow, and not the clock
        is_other_recorder = not live and not self._has_missed_a_file(now)
        if self._dated_pace.kept_since() and not has_slipped and not is_other_recorder:
            self._set_clock(delay_s)
            live = self._recent(waiting, now)
        return self._corrected(live)

    def _has_missed_a_file(self, now: float) -> bool:
        return self._live_seen is None or abs(now - self._live_seen) >= JITTER_S + 1.5 * self.cadence.interval_s

    def _set_clock(self, delay_s: float) -> None:
        self.error_s = delay_s if abs(delay_s) > CLOCK_SLACK_S else 0.0
        self.lag = Lag()
        self.live_until = None
        self._has_jumped = False

    def _recent(self, waiting: list[Arrival], now: float) -> list[Arrival]:
        """Those whose dates are recent, and later than what was heard."""
        heard_until = -math.inf if self.live_until is None else self.live_until - self.error_s
        recent = []
        self._is_ahead = False
        for run in runs_of(waiting):
            if run[-1].part.stated_began + self.error_s > now + RECENT_S:
                self._is_ahead = True
                continue
            for arrival in run:
                part = arrival.part
                overlap_s = JOIN_S if part.skip > 0 else 0.0  # the rest of a file may end within what was heard
                is_onward = part.stated_ended > heard_until - overlap_s
                if is_onward and _is_recent(now - part.stated_ended, self.error_s):
                    recent.append(arrival)
        return recent

    def _corrected(self, live: list[Arrival]) -> list[Arrival]:
        for arrival in live:
            arrival.part = arrival.part.corrected(self.error_s)
        if live:
            self._is_ahead = False
        return live

    def _review_undated(self, new: list[Arrival], earlier: list[Arrival], now: float, was_found: bool) -> list[Arrival]:
        """`new` and `earlier` are each in order."""
        if live := self._next_undated(new, now, was_found):
            self._note_undated(live, now)
            return live
        self._note_undated(new, now)
        start = self._undated_pace.kept_since()
        if start is None and not self._undated_pace.is_duty_cycle():
            return []
        if self.is_active(now) and self._dated_pace.latest:  # the recorder dates its files, so these are not its own
            return []
        live = [arrival for arrival in earlier if start and arrival.seen >= start.seen] + new
        delay_s = now - new[-1].changed
        if abs(delay_s - self.error_s) > CLOCK_SLACK_S:
            self._set_clock(delay_s)
        self._date_back_from(live, now)
        return live

    def _note_undated(self, arrivals: list[Arrival], now: float) -> None:
        self._undated_s += sum(arrival.part.length_s for arrival in arrivals)
        self._undated_pace.add(Point(now, self._undated_s))

    def _next_undated(self, new: list[Arrival], now: float, was_found: bool) -> list[Arrival]:
        """Those that fill the time since a live recorder's last audio. What is too long for that was copied in."""
        if self.live_until is None or (self._dated_pace.latest and self.is_active(now)):
            return []
        ended = self.live_until
        fitting = []
        for arrival in new:
            if ended + arrival.part.length_s <= now + max(UNDATED_EARLY_S, slack_s(arrival.part.length_s)):
                ended += arrival.part.length_s
                fitting.append(arrival)
        if not fitting or (len(fitting) < len(new) and not self.is_active(now)):
            return []
        unseen_s = fitting[-1].part.length_s if was_found else 0.0  # the next file may be nearly finished
        if now - ended > UNDATED_JOIN_S + unseen_s:
            return []
        if abs(ended - fitting[-1].changed - self.error_s) > CLOCK_SLACK_S and not was_found:
            self._set_clock(ended - fitting[-1].changed)
        changed = fitting[-1].changed + self.error_s
        if ended < changed <= now:  # the recorder pauses a little between files
            ended = changed
        self._date_back_from(fitting, ended)
        return fitting

    @staticmethod
    def _date_back_from(arrivals: list[Arrival], ended: float) -> None:
        error_s = ended - arrivals[-1].changed
        for arrival in reversed(arrivals):
            ended -= arrival.part.length_s
            arrival.part = replace(arrival.part, origin=ended, error_s=error_s)


def _is_recent(delay_s: float, error_s: float) -> bool:
    """No copy comes from the future, but a copy may outrun an error that was learnt from it."""
    ahead_s = CLOCK_SLACK_S if error_s else RECENT_S
    return -ahead_s <= delay_s - error_s <= RECENT_S
