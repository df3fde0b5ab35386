"""Turns each window's score into one event for each bore. It is a state machine with hysteresis, and does no I/O."""

from collections import deque
from dataclasses import asdict, astuple, dataclass
from enum import Enum
from typing import Any, NamedTuple

from monitor.bore.flood import CONVINCING, FLOOD_S, FloodGuard
from monitor.core.records import Record

RELEASE = 0.4  # times the threshold: a score below this no longer supports an event
LEVEL_S = 6.0  # the level is averaged over this long
PASSING_S = 8.0  # without a new peak, the front is taken to be here
RESUME_DB = 2.0  # a peak this much higher shows that it was still approaching

# The level before an event is a low quantile of one level from each slot of the last few minutes.
SLOT_S = 10.0
BEFORE_S = 300.0
BEFORE_QUANTILE = 0.2

# Under gain control an event rises by less than RISEN_DB. It then passes midway between its best score and that
# score's fall to STRONG of it, which is waited for until FALL_S after the best.
RISEN_DB = 8.0
STRONG = 0.8
FALL_S = 45.0
SCORE_LAG_S = 6.0  # of its smoothing

# An event is over when it has been unsupported for OVER_S and is OVER_DB below its peak, or else for OVER_ANYWAY_S.
OVER_S = 45.0
OVER_DB = 6.0
OVER_ANYWAY_S = 150.0
STALLED_S = 300.0  # one that is not convincing is also over when it has been no louder and no likelier for this long


class Phase(Enum):
    """Where a source stands, for the dashboard."""

    LEARNING = "learning"
    QUIET = "quiet"
    APPROACHING = "approaching"
    PASSING = "passing"


class Level(NamedTuple):
    """A sound level, and the middle of the time that it was measured over."""

    at_s: float
    db: float  # as the model's method measures it
    sound_db: float | None = None  # of the whole sound, in dBFS, where it was measured


@dataclass
class Event:
    """A bore that has been announced."""

    start_s: float
    alert_s: float
    score: float  # the highest so far
    supported_s: float  # when the score was last above the release
    peak_db: float
    peak_s: float
    threshold: float  # that it crossed
    before_db: float
    best_s: float  # when the score was highest
    strong_s: float  # when it was last near that
    peak_sound_db: float | None  # at `peak_s`
    strong_sound_db: float | None  # at `strong_s`
    passing_db: float | None = None  # the peak when the front was taken to be here

    @property
    def has_risen(self) -> bool:
        """Whether the level rose enough to show when the front passed. Under gain control it does not."""
        return self.peak_db >= self.before_db + RISEN_DB

    def is_rising_at(self, at_s: float) -> bool:
        """Whether it was still growing louder, as when a recording ends before the front has come."""
        return at_s - self.peak_s < PASSING_S + LEVEL_S / 2 and self.peak_db >= self.before_db + RISEN_DB / 2

    @property
    def passage_s(self) -> float:
        """When the front passed, by the windows so far."""
        if self.has_risen:
            return self.peak_s
        return max((self.best_s + self.strong_s) / 2 - SCORE_LAG_S, self.alert_s)


class EventMachine:
    """Opens an event when the score has held, and closes it when the sound has died away."""

    def __init__(self, threshold: float, hold_s: float) -> None:
        """An alert needs the score at or above `threshold` for `hold_s`."""
        self.event: Event | None = None
        self.threshold = threshold  # as it stood at the last window
        self._usual_threshold = threshold
        self._hold_s = hold_s
        self._now_s = 0.0
        self._rising_s: float | None = None  # since when the score has been above the release
        self._held_s = 0.0  # for how long it has been above the threshold
        self._levels: deque[Level] = deque()  # of the last LEVEL_S
        self._earlier: deque[Level] = deque()  # of the last BEFORE_S
        self._flood: FloodGuard | None = None

    @property
    def phase(self) -> Phase:
        event = self.event
        if event is None:
            return Phase.QUIET
        if event.has_risen:
            return Phase.APPROACHING if event.passing_db is None else Phase.PASSING
        return Phase.APPROACHING if event.strong_s == self._now_s else Phase.PASSING

    @property
    def onset_s(self) -> float | None:
        return self.event.start_s if self.event else self._rising_s

    def step(
        self,
        start_s: float,
        end_s: float,
        score: float,
        level_db: float,
        *,
        sound_db: float | None = None,
        due_threshold: float | None = None,
    ) -> list[Record]:
        """Take the next window. `sound_db` gives a bore its `peak_db`. `due_threshold` is given while a bore is due."""
        if start_s - self._now_s > LEVEL_S:
            self._cross_gap(start_s - self._now_s)
        new_s = min(end_s - self._now_s, end_s - start_s)  # a gap is no evidence
        self._now_s = end_s
        level = self._average_level(Level((start_s + end_s) / 2, level_db, sound_db))
        self._remember(level)

        unguarded = self._usual_threshold if due_threshold is None else due_threshold
        if self.event:
            unguarded = self.event.threshold
        self.threshold = max(unguarded, self._follow_flood(level, is_due=due_threshold is not None))
        supported = score >= RELEASE * unguarded
        if not supported:
            self._rising_s = None
        elif self._rising_s is None:
            self._rising_s = start_s
        self._held_s = self._held_s + new_s if score >= self.threshold else 0.0

        if self.event:
            return self._follow(self.event, supported, score, level)
        return self._open_if_held(score, unguarded, level)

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
        goes_by_level = event.has_risen or event.is_rising_at(end_s)
        record = {
            "type": "bore",
            "start_s": event.start_s,
            "alert_s": event.alert_s,
            "passage_s": event.peak_s if goes_by_level else event.passage_s,
            "end_s": max(end_s, event.alert_s),
            "score": round(event.score, 4),
            "peak_db": event.peak_sound_db if goes_by_level else event.strong_sound_db,
        }
        return [record]

    def discard(self, last_s: float) -> None:
        """Forget the levels of the last so many seconds, which came from a faulty microphone."""
        since_s = self._now_s - last_s
        self._earlier = deque(level for level in self._earlier if level.at_s < since_s)
        if self._flood:
            self._flood.discard(since_s)

    def fingerprint(self) -> list[float]:
        values = [self._rising_s, self._held_s]
        if self._flood:
            values += astuple(self._flood)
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
            "earlier": [[level.at_s, level.db] for level in self._earlier],
            "flood": self._flood and asdict(self._flood),
        }

    def restore(self, snapshot: dict[str, Any], shift_s: float) -> None:
        """Take up a snapshot. One from the first release lacks some of the fields."""
        self._now_s = snapshot["now_s"] + shift_s
        self._held_s = snapshot["held_s"]
        self._levels = deque(Level(at_s + shift_s, *rest) for at_s, *rest in snapshot["levels"])
        self._earlier = deque(Level(at_s + shift_s, db) for at_s, db in snapshot.get("earlier", []))
        if snapshot["rising_s"] is not None:
            self._rising_s = snapshot["rising_s"] + shift_s
        if snapshot.get("flood"):
            self._flood = FloodGuard(**_shifted(snapshot["flood"], shift_s))
        if snapshot["event"]:
            fields = _shifted(snapshot["event"], shift_s)
            peak = Level(fields["peak_s"], fields["peak_db"])
            defaults = self._new_event(fields["start_s"], fields["score"], self._usual_threshold, peak)
            defaults.before_db = peak.db - RISEN_DB
            self.event = Event(**asdict(defaults) | fields)

    def _cross_gap(self, gap_s: float) -> None:
        """A gap ends a rise in the score. An open event stays open, or its bore would be announced again."""
        self._rising_s = None
        self._held_s = 0.0
        if self.event:
            self.event.supported_s += gap_s
        if self._flood:
            self._flood.calm_since_s = None

    def _average_level(self, latest: Level) -> Level:
        levels = self._levels
        levels.append(latest)
        while levels[0].at_s <= latest.at_s - LEVEL_S:
            levels.popleft()
        times_s, values_db, _ = zip(*levels, strict=True)
        return Level(sum(times_s) / len(levels), sum(values_db) / len(levels))

    def _loudest_sound_db(self) -> float | None:
        """The highest `sound_db` in the last LEVEL_S."""
        return max((level.sound_db for level in self._levels if level.sound_db is not None), default=None)

    def _remember(self, level: Level) -> None:
        earlier = self._earlier
        if earlier and earlier[-1].at_s // SLOT_S == level.at_s // SLOT_S:
            return
        earlier.append(level)
        while earlier[0].at_s < level.at_s - BEFORE_S:
            earlier.popleft()

    def _follow_flood(self, level: Level, *, is_due: bool) -> float:
        """Give the level to the flood guard, and return the score that it requires of a new alert."""
        if self._flood and self._now_s >= self._flood.until_s:
            self._flood = None
        if self._flood is None or self.event:
            return 0.0
        self._flood.follow(self._now_s, level.db)
        return self._flood.least_score(self._now_s, level.db, is_due=is_due)

    def _open_if_held(self, score: float, threshold: float, level: Level) -> list[Record]:
        has_held = self._held_s > 0 and self._held_s >= self._hold_s - 1e-6
        if self._rising_s is None or not has_held:
            return []
        self.event = self._new_event(self._rising_s, score, threshold, level)
        return [{"type": "bore_alert", "start_s": self._rising_s, "alert_s": self._now_s, "score": round(score, 4)}]

    def _new_event(self, start_s: float, score: float, threshold: float, level: Level) -> Event:
        now_s = self._now_s
        earlier_db = sorted(earlier.db for earlier in self._earlier or [level])
        return Event(
            start_s=start_s,
            alert_s=now_s,
            score=score,
            supported_s=now_s,
            peak_db=level.db,
            peak_s=now_s,
            threshold=threshold,
            before_db=earlier_db[int(BEFORE_QUANTILE * len(earlier_db))],
            best_s=now_s,
            strong_s=now_s,
            peak_sound_db=self._loudest_sound_db(),
            strong_sound_db=self._loudest_sound_db(),
        )

    def _follow(self, event: Event, supported: bool, score: float, level: Level) -> list[Record]:
        """Track the open event's best score and loudest moment, and close the event once it is over."""
        now_s = self._now_s
        if supported:
            event.supported_s = now_s
        if score > event.score:
            event.score = score
            event.best_s = now_s
        if score >= STRONG * event.score and now_s - event.best_s <= FALL_S:
            event.strong_s = now_s
            event.strong_sound_db = self._loudest_sound_db()
        self._follow_peak(event, level)
        if not self._is_over(event, level):
            return []
        peak_db = event.peak_db if event.has_risen else None
        self._flood = FloodGuard(now_s + FLOOD_S, event.peak_s, event.score, event.before_db, peak_db, level.db)
        self._rising_s = None
        self._held_s = 0.0
        return self.close(now_s)

    def _follow_peak(self, event: Event, level: Level) -> None:
        # A loud moment counts as the front only near windows that sound like one: thunder in the flood does not.
        if level.db > event.peak_db and self._now_s - event.supported_s <= 3 * LEVEL_S:
            event.peak_db = level.db
            event.peak_s = max(level.at_s, event.alert_s)
            event.peak_sound_db = self._loudest_sound_db()

        if event.passing_db is None:
            if self._now_s - event.peak_s >= PASSING_S + LEVEL_S / 2:
                event.passing_db = event.peak_db
        elif event.peak_db > event.passing_db + RESUME_DB:
            event.passing_db = None

    def _is_over(self, event: Event, level: Level) -> bool:
        """A false alarm that lingers must end too, or it would take in the bore that follows it."""
        has_faded = level.db <= event.peak_db - OVER_DB
        if self._now_s - event.supported_s >= (OVER_S if has_faded else OVER_ANYWAY_S):
            return True
        return event.score < CONVINCING and self._now_s - max(event.best_s, event.peak_s) >= STALLED_S


def _shifted(fields: dict[str, Any], shift_s: float) -> dict[str, Any]:
    """The fields, with those that are seconds moved to another timeline."""
    moved = {name: value + shift_s for name, value in fields.items() if name.endswith("_s") and value is not None}
    return fields | moved
