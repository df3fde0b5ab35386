"""Turns each window's score into one event for each bore. It is a state machine with hysteresis, and does no I/O."""

from collections import deque
from dataclasses import asdict, astuple, dataclass
from enum import Enum
from typing import Any, NamedTuple

from monitor.core.records import Record

RELEASE = 0.4  # times the threshold: a score below this no longer supports an event
LEVEL_S = 6.0  # the level is averaged over this long
PASSING_S = 8.0  # without a new peak, the front is taken to be here
RESUME_DB = 2.0  # a peak this much higher shows that it was still approaching

# An event is over when it has been unsupported for OVER_S and is OVER_DB below its peak, or else for OVER_ANYWAY_S.
OVER_S = 45.0
OVER_DB = 6.0
OVER_ANYWAY_S = 150.0

# The flood roars on after a bore. For FLOOD_S, a new alert needs a rise of FLOOD_DB over the quietest moment since.
FLOOD_S = 1800.0
FLOOD_DB = 8.0


class Phase(Enum):
    """Where a source stands, for the dashboard."""

    LEARNING = "learning"
    QUIET = "quiet"
    APPROACHING = "approaching"
    PASSING = "passing"


@dataclass
class Event:
    """A bore that has been announced."""

    start_s: float
    alert_s: float
    score: float  # the highest so far
    supported_s: float  # when the score was last above the release
    peak_db: float
    peak_s: float
    passing_db: float | None = None  # the peak when the front was taken to be here


class Level(NamedTuple):
    """A sound level, and the middle of the time that it was measured over."""

    at_s: float
    db: float


class EventMachine:
    """Opens an event when the score has held, and closes it when the sound has died away."""

    def __init__(self, threshold: float, hold_s: float) -> None:
        """An alert needs the score at or above `threshold` for `hold_s`."""
        self.event: Event | None = None
        self._threshold = threshold
        self._hold_s = hold_s
        self._now_s = 0.0
        self._rising_s: float | None = None  # since when the score has been above the release
        self._held_s = 0.0  # for how long it has been above the threshold
        self._levels: deque[Level] = deque()
        self._flood_until_s = 0.0
        self._flood_low_db = 0.0

    @property
    def phase(self) -> Phase:
        if self.event is None:
            return Phase.QUIET
        return Phase.APPROACHING if self.event.passing_db is None else Phase.PASSING

    @property
    def onset_s(self) -> float | None:
        return self.event.start_s if self.event else self._rising_s

    def step(self, start_s: float, end_s: float, score: float, level_db: float) -> list[Record]:
        """Take the next window."""
        if start_s - self._now_s > LEVEL_S:
            self._cross_gap(start_s - self._now_s)
        new_s = min(end_s - self._now_s, end_s - start_s)  # a gap is no evidence
        self._now_s = end_s
        level = self._average_level(Level((start_s + end_s) / 2, level_db))

        supported = score >= RELEASE * self._threshold
        if not supported:
            self._rising_s = None
        elif self._rising_s is None:
            self._rising_s = start_s
        self._held_s = self._held_s + new_s if score >= self._threshold else 0.0

        if self.event:
            return self._follow(self.event, supported, score, level)
        return self._open_if_due(score, level)

    def close(self, end_s: float) -> list[Record]:
        """End the open event, if there is one."""
        records = self.closing_records(end_s)
        self.event = None
        return records

    def closing_records(self, end_s: float) -> list[Record]:
        """What `close` would return. The event stays open."""
        event = self.event
        if event is None:
            return []
        record = {
            "type": "bore",
            "start_s": event.start_s,
            "alert_s": event.alert_s,
            "passage_s": event.peak_s,
            "end_s": max(end_s, event.alert_s),
            "score": round(event.score, 4),
        }
        return [record]

    def fingerprint(self) -> list[float]:
        values = [self._rising_s, self._held_s]
        if self._now_s < self._flood_until_s:
            values += [self._flood_until_s, self._flood_low_db]
        if self.event:
            values += astuple(self.event)
        return [value or 0.0 for value in values]

    def snapshot(self) -> dict[str, Any]:
        return {
            "event": self.event and asdict(self.event),
            "now_s": self._now_s,
            "rising_s": self._rising_s,
            "held_s": self._held_s,
            "levels": [list(level) for level in self._levels],
            "flood_until_s": self._flood_until_s,
            "flood_low_db": self._flood_low_db,
        }

    def restore(self, snapshot: dict[str, Any], shift_s: float) -> None:
        self._now_s = snapshot["now_s"] + shift_s
        self._held_s = snapshot["held_s"]
        self._levels = deque(Level(at_s + shift_s, db) for at_s, db in snapshot["levels"])
        self._flood_until_s = snapshot["flood_until_s"] + shift_s
        self._flood_low_db = snapshot["flood_low_db"]
        if snapshot["rising_s"] is not None:
            self._rising_s = snapshot["rising_s"] + shift_s
        if snapshot["event"]:
            self.event = Event(**snapshot["event"])
            self.event.start_s += shift_s
            self.event.alert_s += shift_s
            self.event.supported_s += shift_s
            self.event.peak_s += shift_s

    def _cross_gap(self, gap_s: float) -> None:
        """What was only building up is over. An open event waits, or the same bore would be announced again."""
        self._rising_s = None
        self._held_s = 0.0
        if self.event:
            self.event.supported_s += gap_s

    def _average_level(self, latest: Level) -> Level:
        levels = self._levels
        levels.append(latest)
        while levels[0].at_s <= latest.at_s - LEVEL_S:
            levels.popleft()
        times_s, values_db = zip(*levels, strict=True)
        return Level(sum(times_s) / len(levels), sum(values_db) / len(levels))

    def _open_if_due(self, score: float, level: Level) -> list[Record]:
        """Announce a bore once the score has held, unless the sound is only the flood after the last one."""
        now_s = self._now_s
        self._flood_low_db = min(self._flood_low_db, level.db)
        is_flood = now_s < self._flood_until_s and level.db < self._flood_low_db + FLOOD_DB
        has_held = self._held_s > 0 and self._held_s >= self._hold_s - 1e-6
        if self._rising_s is None or not has_held or is_flood:
            return []
        self.event = Event(self._rising_s, now_s, score, supported_s=now_s, peak_db=level.db, peak_s=now_s)
        return [{"type": "bore_alert", "start_s": self._rising_s, "alert_s": now_s, "score": round(score, 4)}]

    def _follow(self, event: Event, supported: bool, score: float, level: Level) -> list[Record]:
        """Track the open event's loudest moment, and close the event once it is over."""
        now_s = self._now_s
        if supported:
            event.supported_s = now_s
            event.score = max(event.score, score)
        unsupported_s = now_s - event.supported_s

        # A loud moment counts as the front only near windows that sound like one: thunder in the flood does not.
        if level.db > event.peak_db and unsupported_s <= 3 * LEVEL_S:
            event.peak_db = level.db
            event.peak_s = max(level.at_s, event.alert_s)

        if event.passing_db is None:
            if now_s - event.peak_s >= PASSING_S + LEVEL_S / 2:
                event.passing_db = event.peak_db
        elif event.peak_db > event.passing_db + RESUME_DB:
            event.passing_db = None

        has_faded = level.db <= event.peak_db - OVER_DB
        if unsupported_s < (OVER_S if has_faded else OVER_ANYWAY_S):
            return []
        self._flood_until_s = now_s + FLOOD_S
        self._flood_low_db = level.db
        return self.close(now_s)
