"""From a score a window to one event a bore: a state machine with hysteresis, and no I/O."""

from collections import deque
from dataclasses import astuple, dataclass
from enum import Enum

from monitor.pipeline.task import Record

RELEASE = 0.4  # times the threshold: a score below this no longer supports an event
LEVEL_S = 6.0  # the level is averaged over this long
PASSING_S = 8.0  # without a new peak, the front is taken to be here
RESUME_DB = 2.0  # a peak this much higher shows that it was still approaching
OVER_S, OVER_DB = 45.0, 6.0  # the event is over when unsupported this long, and this far below its peak,
OVER_ANYWAY_S = 150.0  # or when unsupported this long
FLOOD_S, FLOOD_DB = (1800.0, 8.0)  # for this long after it, a new alert needs this rise over the quietest moment since


class Phase(Enum):
    LEARNING = "learning"
    QUIET = "quiet"
    APPROACHING = "approaching"
    PASSING = "passing"


@dataclass
class Event:
    start_s: float
    alert_s: float
    score: float
    supported_s: float
    peak_db: float
    peak_s: float
    passing_db: float | None = None  # the peak when the front was taken to be here


class EventMachine:
    def __init__(self, threshold: float, hold_s: float) -> None:
        """An alert needs the score at or above `threshold` for `hold_s`."""
        self._threshold, self._hold_s = threshold, hold_s
        self.event: Event | None = None
        self._rising_s: float | None = None  # since when the score has been above the release
        self._held_s = self._now_s = 0.0
        self._levels: deque[tuple[float, float]] = deque()
        self._flood_until_s = self._flood_low_db = 0.0

    @property
    def phase(self) -> Phase:
        if self.event is None:
            return Phase.QUIET
        return Phase.APPROACHING if self.event.passing_db is None else Phase.PASSING

    @property
    def onset_s(self) -> float | None:
        return self.event.start_s if self.event else self._rising_s

    def state(self) -> list[float]:
        flood = (self._flood_until_s, self._flood_low_db) if self._now_s < self._flood_until_s else ()
        return [
            value or 0.0
            for value in (self._rising_s, self._held_s, *flood, *(astuple(self.event) if self.event else ()))
        ]

    def step(self, start_s: float, end_s: float, score: float, level_db: float) -> list[Record]:
        """Take the next window."""
        if start_s - self._now_s > LEVEL_S:  # what was building up before a long gap is over
            self._rising_s, self._held_s = None, 0.0
        heard_s, self._now_s = min(end_s - self._now_s, end_s - start_s), end_s  # a gap is no evidence
        self._levels.append(((start_s + end_s) / 2, level_db))
        while self._levels[0][0] <= self._levels[-1][0] - LEVEL_S:
            self._levels.popleft()
        level_s, level_db = (sum(column) / len(column) for column in zip(*self._levels, strict=True))
        supported = score >= RELEASE * self._threshold
        self._rising_s = None if not supported else start_s if self._rising_s is None else self._rising_s
        self._held_s = self._held_s + heard_s if score >= self._threshold else 0.0
        if self.event:
            return self._follow(self.event, supported, score, level_s, level_db)

        self._flood_low_db = min(self._flood_low_db, level_db)
        flood = end_s < self._flood_until_s and level_db < self._flood_low_db + FLOOD_DB
        if self._rising_s is None or not self._held_s or self._held_s < self._hold_s - 1e-6 or flood:
            return []
        self.event = Event(self._rising_s, end_s, score, end_s, level_db, end_s)
        return [{"type": "bore_alert", "start_s": self._rising_s, "alert_s": end_s, "score": round(score, 4)}]

    def close(self, end_s: float) -> list[Record]:
        """End the open event, if there is one."""
        event, self.event = self.event, None
        if event is None:
            return []
        times = {
            "start_s": event.start_s,
            "alert_s": event.alert_s,
            "passage_s": event.peak_s,
            "end_s": max(end_s, event.alert_s),
        }
        return [{"type": "bore", **times, "score": round(event.score, 4)}]

    def _follow(self, event: Event, supported: bool, score: float, level_s: float, level_db: float) -> list[Record]:
        now_s = self._now_s
        if supported:
            event.supported_s, event.score = now_s, max(event.score, score)
        # A loud moment counts as the front only near windows that sound like one: thunder in the flood does not.
        if level_db > event.peak_db and now_s - event.supported_s <= 3 * LEVEL_S:
            event.peak_db, event.peak_s = level_db, max(level_s, event.alert_s)
        if event.passing_db is None and now_s - event.peak_s >= PASSING_S + LEVEL_S / 2:
            event.passing_db = event.peak_db
        elif event.passing_db is not None and event.peak_db > event.passing_db + RESUME_DB:
            event.passing_db = None
        if now_s - event.supported_s < (OVER_S if level_db <= event.peak_db - OVER_DB else OVER_ANYWAY_S):
            return []
        self._flood_until_s, self._flood_low_db = now_s + FLOOD_S, level_db
        return self.close(now_s)
