"""What becomes of a folder's new audio: which track hears it, when, and whether it may raise alerts. It does no I/O.

The live track hears the recorder's own audio, and anything else that it can take without harm, so that a folder which
is simply filled in order is one recording. All the rest goes to the backlog.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from monitor.audio.live.folder.ordering import Arrival, in_order
from monitor.audio.live.folder.pace import CLOCK_SLACK_S, Point, slack_s
from monitor.audio.live.folder.part import JOIN_S, UNDATED_JOIN_S, Part, extends, joins, pause_between
from monitor.audio.live.folder.recorder import RECENT_S, Recorder
from monitor.audio.live.source import Provenance

COPY_OVER_S = 1.5  # audio that is not known to be live waits until no more has come for this long
MAX_HELD_S = 10.0  # or for this long
MAX_DOUBT_S = 30.0  # beside a live recorder it waits for that one's next audio, but no longer than this
ALONE_S = 600.0  # a file is alone if no other such audio has come for this long
MIN_DUE_S = 10.0  # a shorter file may be as long as the time since the last by chance

MAX_FILES = 150  # that the live track takes at once
LEAD_IN_S = 300.0  # of the backlog's audio, which the live track also hears for the sake of its background
LEAD_IN_FILES = 50

# A file waits for the one before it.
UNFINISHED_WAIT_S = 1.5  # while that has changed so lately
UNDATED_WAIT_S = 5.0
STALLED_WAIT_S = 20.0  # the same where the dates show that some of it is missing
HOLE_WAIT_S = 3.0  # for files that are missing altogether, after the last arrival
MAX_HOLE_WAIT_S = 15.0


class Assignment(NamedTuple):
    """A part to be heard, and how."""

    part: Part
    provenance: Provenance
    latest: float  # the POSIX time by which its last sample had certainly sounded
    is_current: bool = False  # it shows how the source is now
    is_next: bool = False  # it continues the last part, whatever its date


class Decision(NamedTuple):
    """What each track is to hear, in order."""

    live: list[Assignment]
    backlog: list[Assignment]


class Triage:
    """Holds new audio for as long as it takes to decide on it."""

    def __init__(self, recorder: Recorder, last: Part | None, budget_s: float) -> None:
        """`last` is the live track's latest part. That track takes at most `budget_s` of audio at once."""
        self._recorder = recorder
        self._last = last
        self._budget_s = budget_s
        self._waiting: list[Arrival] = []
        self._progressed = -math.inf  # when the live track last got audio
        self._last_unproven: Point | None = (
            None  # the last audio that was not live, and its end by the recorder's clock
        )

    def step(
        self, new: Sequence[Arrival], now: float, unfinished: Mapping[str, float], *, was_found: bool = False
    ) -> Decision:
        """Take one poll's arrivals. `unfinished` has, for each file with more to come, how long it has been still."""
        for arrival in new:
            arrival.seen = now
        self._waiting = in_order([*self._waiting, *new], self._last)
        self._recorder.review(new, self._waiting, now, was_found=was_found)

        live = self._take_live(now, unfinished)
        backlog: list[Assignment] = []
        unproven = [arrival for arrival in self._waiting if not arrival.is_live and not self._leads_up(arrival, now)]
        if unproven and self._has_settled(unproven, now):
            taken, backlog = self._take_unproven(unproven, now, unfinished)
            live += taken
        live, overflow = _within_budget(live, self._budget_s)
        if live:
            self._last = live[-1].part
            self._progressed = now
        return Decision(live, backlog + overflow)

    def note_step(self, step_s: float) -> None:
        """This computer's clock has been stepped."""
        self._recorder.note_step(step_s)
        for arrival in self._waiting:
            arrival.seen += step_s
            if arrival.is_live and arrival.part.is_dated:
                arrival.part = arrival.part.corrected(self._recorder.error_s)

    def note_rush(self, now: float) -> None:
        """More files have come than were looked into, so none of them is alone."""
        self._last_unproven = Point(now, -math.inf)

    def _take_live(self, now: float, unfinished: Mapping[str, float]) -> list[Assignment]:
        if not any(arrival.is_live for arrival in self._waiting):
            return []
        chosen = [arrival for arrival in self._waiting if arrival.is_live or self._leads_up(arrival, now)]
        for arrival in self._waiting:
            arrival.is_overtaken = True
        ready = self._ready(chosen, now, unfinished)
        self._remove(ready)
        # Where the recorder's clock is a little fast, the newest audio still cannot have sounded after it came.
        ahead_s = max(max(arrival.part.ended - arrival.seen for arrival in chosen if arrival.is_live), 0)
        assignments = []
        for arrival in ready:
            if arrival.is_live:
                assignments.append(Assignment(arrival.part, "live", arrival.part.ended - ahead_s, is_current=True))
            else:
                assignments.append(assign_old(arrival, self._recorder, now))
        return assignments

    def _leads_up(self, arrival: Arrival, now: float) -> bool:
        """Whether it belongs between what was heard and the live audio that is waiting."""
        first = next((other.part for other in self._waiting if other.is_live), None)
        part = arrival.part
        if first is None:
            return False
        if self._last and extends(self._last, part):
            return True
        if not first.is_dated or part.stated_began > first.stated_began:
            return False
        return self._recorder.is_late(part, now) and self._is_onward(part)

    def _is_onward(self, part: Part) -> bool:
        if self._last is None or extends(self._last, part):
            return True
        if part.is_dated:
            return pause_between(self._last, part) > -JOIN_S
        return part.stated_ended > self._last.stated_ended - UNDATED_JOIN_S

    def _has_settled(self, unproven: list[Arrival], now: float) -> bool:
        if len(unproven) > MAX_FILES or abs(now - min(arrival.seen for arrival in unproven)) >= MAX_HELD_S:
            return True
        return abs(now - max(arrival.seen for arrival in unproven)) >= COPY_OVER_S

    def _take_unproven(self, unproven: list[Arrival], now: float, unfinished: Mapping[str, float]) -> Decision:
        """Decide on audio that is not known to be live: a copy, a backlog, or that of a recorder with a new clock."""
        if overtaken := [arrival for arrival in unproven if arrival.is_overtaken]:
            return self._set_aside(overtaken, now)
        if self._recorder.is_active(now) and not self._may_be_next_file(unproven):
            return self._set_aside([arrival for arrival in unproven if not self._is_in_doubt(arrival, now)], now)

        is_next = len(unproven) == 1 and self._recorder.is_due(unproven[0].part, unproven[0].seen)
        may_be_live = self._may_be_live(unproven)
        for_live = [arrival for arrival in unproven if may_be_live or self._is_onward(arrival.part)]
        for_backlog = _without(unproven, for_live)
        for_live = self._ready(for_live, now, unfinished)
        if for_live or for_backlog:
            self._remove(for_live + for_backlog)
            self._note_unproven(unproven)
        if for_live and may_be_live:
            self._recorder.cadence.add(now, for_live[-1].part.length_s)
        live = [self._assign(arrival, may_be_live, now)._replace(is_next=is_next) for arrival in for_live]
        return Decision(live, [assign_old(arrival, self._recorder, now) for arrival in for_backlog])

    def _set_aside(self, unproven: list[Arrival], now: float) -> Decision:
        """Give the backlog what is not the recorder's latest. People are still told of a file that came alone."""
        if not unproven:
            return Decision([], [])
        is_alone = self._may_be_live(unproven)
        self._remove(unproven)
        self._note_unproven(unproven)
        backlog = []
        for arrival in unproven:
            may_be_live = is_alone and not self._recorder.is_late(arrival.part, now)
            backlog.append(self._assign(arrival, may_be_live, now)._replace(is_current=False))
        return Decision([], backlog)

    def _note_unproven(self, unproven: list[Arrival]) -> None:
        self._last_unproven = Point(max(arrival.seen for arrival in unproven), unproven[-1].part.stated_ended)

    def _is_in_doubt(self, arrival: Arrival, now: float) -> bool:
        """Whether to let the recorder's next audio show whose it is. A recent file has only come out of order."""
        return abs(now - arrival.seen) < MAX_DOUBT_S and not self._recorder.is_recent(arrival.part, now)

    def _may_be_next_file(self, unproven: list[Arrival]) -> bool:
        """Whether it is one file of the recorder's length, which came when its next was due or after a reboot."""
        part = unproven[0].part
        seen = unproven[0].seen
        if len(unproven) > 1 or part.length_s < MIN_DUE_S:
            return False
        return self._recorder.is_due(part, seen) or self._recorder.is_awaited(part, seen)

    def _may_be_live(self, unproven: list[Arrival]) -> bool:
        """Whether it is one file that has come alone, or no more than a recorder could have made meanwhile."""
        seen = max(arrival.seen for arrival in unproven)
        newest = unproven[-1].part
        length_s = sum(arrival.part.length_s for arrival in unproven)
        before = self._last_unproven
        if before:
            elapsed_s = seen - before.seen
            advance_s = newest.stated_ended - before.reached_s if newest.is_dated else length_s
            if 0 < advance_s <= elapsed_s + slack_s(elapsed_s) and length_s <= min(advance_s + JOIN_S, ALONE_S):
                return True
            if elapsed_s < ALONE_S:
                return False
        if len({arrival.part.name for arrival in unproven}) == 1:
            return True
        return not newest.is_dated and self._recorder.could_have_made(length_s, seen)

    def _assign(self, arrival: Arrival, may_be_live: bool, now: float) -> Assignment:
        part = arrival.part
        if not may_be_live or self._recorder.is_recent(part, now):
            return assign_old(arrival, self._recorder, now)
        if self._recorder.is_late(part, now):
            part = part.corrected(self._recorder.error_s)
        is_fresh = not part.is_dated and abs(arrival.seen - arrival.changed) <= CLOCK_SLACK_S
        return Assignment(part, "unconfirmed", arrival.seen, is_current=is_fresh)

    def _ready(self, arrivals: list[Arrival], now: float, unfinished: Mapping[str, float]) -> list[Arrival]:
        """Those before the first that must wait for earlier audio, as when two files are uploaded at once."""
        last = self._last
        latest_seen = self._progressed
        for index, arrival in enumerate(arrivals):
            if last and _must_wait(last, arrival, now, latest_seen, unfinished.get(last.name, math.inf)):
                return arrivals[:index]
            is_upload = arrival.part.name in unfinished and not (last and joins(last, arrival.part))
            if is_upload and abs(now - arrival.seen) < UNFINISHED_WAIT_S:  # an earlier file may be about to follow
                return arrivals[:index]
            last = arrival.part
            latest_seen = max(latest_seen, arrival.seen)
        return arrivals

    def _remove(self, arrivals: list[Arrival]) -> None:
        self._waiting = _without(self._waiting, arrivals)


def assign_old(arrival: Arrival, recorder: Recorder, now: float) -> Assignment:
    """For audio that is not the recorder's latest. If it was only held up, its alerts go out with their true age."""
    if recorder.is_late(arrival.part, now):
        return Assignment(arrival.part.corrected(recorder.error_s), "live", arrival.seen)
    return Assignment(arrival.part, "history", arrival.seen)


def _without(arrivals: list[Arrival], unwanted: list[Arrival]) -> list[Arrival]:
    identities = set(map(id, unwanted))
    return [arrival for arrival in arrivals if id(arrival) not in identities]


def _must_wait(last: Part, arrival: Arrival, now: float, latest_seen: float, still_s: float) -> bool:
    """`still_s` is how long the file of `last` has been still, if it is unfinished."""
    part = arrival.part
    if part.name == last.name or extends(last, part) or part.is_dated != last.is_dated:
        return False
    if not part.is_dated:
        return still_s < UNDATED_WAIT_S
    pause_s = pause_between(last, part)
    if joins(last, part):
        return still_s < UNFINISHED_WAIT_S
    if not 0 < pause_s <= RECENT_S:
        return False
    is_filling = abs(now - max(arrival.seen, latest_seen)) < HOLE_WAIT_S and abs(now - arrival.seen) < MAX_HOLE_WAIT_S
    return is_filling or still_s < STALLED_WAIT_S


def _within_budget(assignments: list[Assignment], budget_s: float) -> Decision:
    """The live track keeps the newest, and hears a little of the backlog's share first."""
    kept = _newest(assignments, budget_s, MAX_FILES)
    if kept == assignments:
        return Decision(kept, [])
    rest = assignments[: len(assignments) - len(kept)]
    whole = assignments[len(rest)]
    if kept[0].part.skip > whole.part.skip:
        beginning = whole.part.cut_short(kept[0].part.skip)
        rest.append(whole._replace(part=beginning, latest=whole.latest - kept[0].part.length_s))
    lead_in = []
    for assignment in _newest(rest, min(LEAD_IN_S, budget_s), LEAD_IN_FILES):
        lead_in.append(Assignment(replace(assignment.part, role="lead_in"), "history", assignment.latest))
    return Decision(lead_in + kept, [assignment._replace(is_current=False) for assignment in rest])


def _newest(assignments: list[Assignment], length_s: float, files: int) -> list[Assignment]:
    """About the last `length_s` of them. Only a file that is itself much longer is cut."""
    newest = []
    left_s = length_s
    for assignment in reversed(assignments[-files:]):
        part = assignment.part
        if left_s <= 0:
            break
        if part.length_s > left_s + length_s:
            skip = part.skip + math.floor(part.length_s - left_s) * part.rate_hz
            assignment = assignment._replace(part=part.from_sample(skip))
        newest.append(assignment)
        left_s -= part.length_s
    return newest[::-1]
