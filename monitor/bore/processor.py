"""The bore task: windows in, events out."""

import logging
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.bore.background import MEMORY_S, SLOT_S
from monitor.bore.classifier import Classifier, Scorer, margins_of
from monitor.bore.due import DueWatch, due_threshold
from monitor.bore.events import RELEASE, Event, Phase
from monitor.bore.flood import CONVINCING
from monitor.bore.loudness import Loudness
from monitor.bore.masking import MaskingDetector
from monitor.bore.sound import FRONT
from monitor.bore.tide_watch import TideWatch
from monitor.bore.tides import TideTable
from monitor.core.arrays import Floats
from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.learn.modelfile import Model
from monitor.pipeline.expectations import Expectation
from monitor.pipeline.task import Processor, Result, Snapshot, Task
from monitor.pipeline.update import Health
from monitor.pipeline.windows import Windows

STALE_S = 600.0  # after a gap this long, an open event is over and the background is learnt afresh

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    """One window, for the dashboard."""

    end_s: float
    score: float
    threshold: float
    phase: Phase
    alert_s: float | None  # of the open event


class BoreTask(Task):
    """A bore model with its threshold, and perhaps a tide table."""

    name = "bore"
    lead_in_s = 1.5 * MEMORY_S
    piece_s = 4 * 3600.0
    speed = 4000.0

    def __init__(
        self, model: Model, *, hop_s: float = 1.0, sensitivity: float = 0.5, tides: TideTable | None = None
    ) -> None:
        self.classifier = Classifier.from_model(model)
        self.sensitivity = sensitivity
        self.threshold = self.classifier.rule.threshold(sensitivity)
        self.hop_s = hop_s
        self.front = self.classifier.method.features.front
        self.loudness = Loudness(self.front)
        self.columns = ["start_s", "alert_s", "passage_s", "end_s", "score"]
        if tides:
            self.columns += ["expected", "predicted"]
        self.columns += ["passage_time", "peak_db", "unit"]
        self._tides = tides

    @property
    def grid_s(self) -> float:
        """The length of one slot of the background."""
        whole_samples_s = round(self.hop_s * FRONT.rate_hz) / FRONT.rate_hz
        return whole_samples_s * round(SLOT_S / self.hop_s)

    def start(self, name: str, clock: Clock) -> "BoreProcessor":
        if self._tides and clock.origin is not None:
            return BoreProcessor(self, TideWatch(self._tides))
        if self._tides:
            log.warning(
                'The tide table is not used for "%s", whose time is unknown. Name files as in 20270321_140500.wav.',
                name,
            )
        return BoreProcessor(self, None)

    def checks(self) -> dict[str, Callable[[], str]]:
        return {"tide table": self._tides.check} if self._tides else {}


class BoreProcessor(Processor):
    """One source's background, smoothed score and open event, and whether it hears well enough."""

    def __init__(self, task: BoreTask, tides: TideWatch | None) -> None:
        self._task = task
        self._classifier = task.classifier
        self._tides = tides
        self._events = task.classifier.rule.event_machine(task.sensitivity)
        self._last_end_s = -math.inf  # of the last window
        self._is_suspended = False  # a long outage has closed the event, but its audio may only be held up
        self._background = np.empty(0, np.float32)  # dB in each band
        self._due = DueWatch()
        self._masking = MaskingDetector()
        self._start_afresh()

    @property
    def onset_s(self) -> float | None:
        return None if self._is_suspended else self._events.onset_s

    @property
    def open_event(self) -> str | None:
        return "bore" if self._events.event and not self._is_suspended else None

    @property
    def masking(self) -> str:
        return self._masking.reason

    def process(self, windows: Windows) -> Result:
        result = Result([], [])
        if windows.times_s[0, 0] - self._last_end_s > STALE_S and self._last_end_s > -math.inf:
            result.records.extend(self.finish(self._last_end_s))
            self._start_afresh()
        self._is_suspended = False
        self._last_end_s = float(windows.times_s[-1, 1])

        # Score the windows that are not digital silence. The follower compares each with the background.
        method = self._classifier.method
        rows = method.extract(windows)
        audible = method.audible(rows)
        evidence = self._follower(rows[audible], windows.times_s[audible, 0])
        if len(evidence.background):
            self._background = evidence.background[-1]
        margins = margins_of(self._classifier.machine, evidence.eligible, evidence.features)
        scores = iter(self._scorer.push(margins))
        readiness = iter(evidence.ready.tolist())

        # Step the event machine through them. A silent window has no score, but the tide table still sees time pass.
        levels_db = method.level_db(rows).tolist()
        floors_db = self._task.loudness.floors_db(windows)
        for index, end_s in enumerate(windows.times_s[:, 1].tolist()):
            records = []
            if audible[index]:
                score = next(scores)
                records = self._step_events(windows, index, score, levels_db[index])
                records += self._step_masking(end_s, floors_db[index])
                result.readings.append(self._reading(end_s, score, next(readiness)))
            result.records.extend(self._completed(records, end_s))
        return result

    def idle(self, position_s: float, for_s: float) -> list[Record]:
        """Close the open event only after an outage of STALE_S, so that one bore is not announced twice.

        Nothing is forgotten yet: the audio may only be held up, and then comes with no such gap.
        """
        records = []
        if for_s > STALE_S and self._events.event and not self._is_suspended:
            records = self._events.closing_records(position_s)
            self._is_suspended = True
        return self._completed(records, position_s + for_s)

    def finish(self, end_s: float) -> list[Record]:
        records = self._events.close(end_s)
        return self._completed([] if self._is_suspended else records, end_s)

    def fingerprint(self) -> list[float]:
        arrival = self._tides.next_arrival(self.clock) if self._tides else None
        is_due = self._due_at(self._last_end_s) is not None
        states = [*self._events.fingerprint(), *self._masking.fingerprint(), arrival or 0.0, float(is_due)]
        return [*self._background.tolist(), *states]

    def maintain(self, now_s: float) -> list[Record]:
        self._masking.keeps_day = True
        return self._tides.maintain(now_s, self.clock) if self._tides else []

    def review_health(self, health: Health, now_s: float) -> list[Record]:
        """Report that a bore is due and cannot be heard, unless it has already been alerted."""
        due = None if self.open_event else self._due_at(now_s)
        can_hear = not health.is_lost and health.state != "masked"
        if not self._due.is_unwatched(due, self.clock.posix(now_s), can_hear=can_hear):
            return []
        assert due
        predicted = self.clock.local(round(due.middle)).isoformat()
        return [
            {
                "type": "bore_unwatched",
                "start_s": now_s,
                "predicted": predicted,
                "state": health.state,
                "reason": health.reason,
            }
        ]

    def remark(self) -> str:
        if self._tides is None:
            return ""
        arrival = self._tides.next_arrival(self.clock)
        if arrival is None:
            return "the tide table has run out"
        return f"next bore predicted {self.clock.local(arrival):%b %d %H:%M}"

    def discard(self, last_s: float) -> None:
        """Forget a dead microphone's noise. Against that background, the river would sound like an approach."""
        self._follower.discard(last_s)
        self._events.discard(last_s)
        self._masking.discard(last_s)
        if self._events.event is None:
            self._scorer = Scorer(self._classifier.rule, self._task.hop_s)

    def snapshot(self) -> Snapshot:
        features = self._classifier.method.features
        return {
            "features": [features.name, features.revision],
            "last_end_s": self._last_end_s if self._last_end_s > -math.inf else None,
            "follower": self._follower.snapshot(),
            "margin": self._scorer.smoother.smoothed,
            "events": self._events.snapshot(),
            "due": self._due.snapshot(),
            "masking": self._masking.snapshot(),
            "is_suspended": self._is_suspended,
            "tides": self._tides and self._tides.snapshot(),
        }

    def restore(self, snapshot: Snapshot, shift_s: float) -> None:
        """Take up a snapshot. An open event is kept even if the model has been replaced."""
        self._events.restore(snapshot["events"], shift_s)
        self._is_suspended = snapshot.get("is_suspended", False)
        if self._tides and snapshot["tides"]:
            self._tides.restore(snapshot["tides"])
        if snapshot["last_end_s"] is not None:
            self._last_end_s = snapshot["last_end_s"] + shift_s
        if "due" in snapshot:
            self._due.restore(snapshot["due"])
        features = self._classifier.method.features
        if snapshot["features"] == [features.name, features.revision]:
            self._follower.restore(snapshot["follower"], shift_s)
            self._scorer.smoother.smoothed = snapshot["margin"]
            if "masking" in snapshot:
                self._masking.restore(snapshot["masking"], self._task.loudness.columns)

    def _start_afresh(self) -> None:
        self._follower = self._classifier.method.follower(self._task.hop_s)
        self._scorer = Scorer(self._classifier.rule, self._task.hop_s)

    def _reading(self, end_s: float, score: float, is_ready: bool) -> Reading:
        event = self._events.event
        phase = self._events.phase if is_ready or event else Phase.LEARNING
        return Reading(end_s, score, self._events.threshold, phase, event.alert_s if event else None)

    def _step_events(self, windows: Windows, index: int, score: float, level_db: float) -> list[Record]:
        start_s, end_s = windows.times_s[index].tolist()
        due = self._due_at(end_s)
        lowered = None if due is None else due_threshold(self._task.threshold, self._classifier.rule, due)
        sound_db = None
        if self._events.event or score >= RELEASE * (lowered or self._task.threshold):  # no other window needs it
            sound_db = self._task.loudness.sound_db(windows, index)
        records = self._events.step(start_s, end_s, score, level_db, sound_db=sound_db, due_threshold=lowered)
        if bore := self._convincing_event():
            self._due.note_bore(self.clock.posix(bore.alert_s), self.clock.posix(bore.passage_s))
        return records

    def _step_masking(self, end_s: float, floors_db: Floats) -> list[Record]:
        is_approaching = self._events.phase is Phase.APPROACHING
        has_bore = self._convincing_event() is not None
        return self._masking.step(end_s, floors_db, is_approaching=is_approaching, has_bore=has_bore)

    def _convincing_event(self) -> Event | None:
        event = self._events.event
        return event if event and event.score >= CONVINCING else None

    def _due_at(self, now_s: float) -> Expectation | None:
        """The bore that the tide table or a forecast expects at that time, unless it has already passed."""
        if self.clock.origin is None:
            return None
        now = self.clock.posix(now_s)
        expectations = self.expectations.all()
        if self._tides:
            expectations += self._tides.expectations(now)
        return self._due.due(expectations, now) if expectations else None

    def _completed(self, records: list[Record], now_s: float) -> list[Record]:
        """The records, with what the clock, the calibration and the tide table add to them."""
        for record in records:
            if record["type"] == "bore":
                self._describe_passage(record)
        return self._tides.review(records, now_s, self.clock) if self._tides else records

    def _describe_passage(self, bore: Record) -> None:
        peak_dbfs = bore.pop("peak_db")
        if self.clock.origin is not None:
            bore["passage_time"] = self.clock.isoformat(self.clock.posix(bore["passage_s"]))
        if peak_dbfs is not None:
            bore["peak_db"] = round(self.scale.db(10 ** (peak_dbfs / 10)), 1)
            bore["unit"] = self.scale.unit
