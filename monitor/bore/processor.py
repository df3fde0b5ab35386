"""The bore task: windows in, events out."""

import logging
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.bore.background import MEMORY_S, SLOT_S
from monitor.bore.classifier import Classifier, Scorer, margins_of
from monitor.bore.events import Phase
from monitor.bore.methods import APPROACH
from monitor.bore.sound import FRONT, lacks_bass
from monitor.bore.tides import TideTable, TideWatch
from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.learn.modelfile import Model
from monitor.pipeline.task import Processor, Result, Snapshot, Task
from monitor.pipeline.windows import Windows

BASS_AFTER_S = 30.0  # of audio, until the background shows a low cut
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
        self.columns = ["start_s", "alert_s", "passage_s", "end_s", "score"]
        if tides:
            self.columns += ["expected", "predicted"]
        self._tides = tides

    @property
    def grid_s(self) -> float:
        """One slot of the background."""
        whole_samples_s = round(self.hop_s * FRONT.rate_hz) / FRONT.rate_hz
        return whole_samples_s * round(SLOT_S / self.hop_s)

    def start(self, name: str, clock: Clock) -> "BoreProcessor":
        if self._tides is None:
            return BoreProcessor(self, name, None)
        if clock.origin is None:
            log.warning(
                'The tide table is not used for "%s", whose time is unknown. Name files as in 20270321_140500.wav.',
                name,
            )
            return BoreProcessor(self, name, None)
        return BoreProcessor(self, name, TideWatch(self._tides))

    def checks(self) -> dict[str, Callable[[], str]]:
        return {"tide table": self._tides.check} if self._tides else {}


class BoreProcessor(Processor):
    """One source's background, smoothed score and open event."""

    def __init__(self, task: BoreTask, name: str, tides: TideWatch | None) -> None:
        self._task = task
        self._classifier = task.classifier
        self._name = name
        self._tides = tides
        self._events = task.classifier.rule.event_machine(task.sensitivity)
        self._last_end_s = -math.inf  # of the last window
        self._is_suspended = False  # a long outage has closed the event, but its audio may only be held up
        self._background = np.empty(0, np.float32)  # dB in each band
        self._audible_s = 0.0
        self._checks_bass = task.classifier.method is APPROACH
        self._start_afresh()

    @property
    def onset_s(self) -> float | None:
        return None if self._is_suspended else self._events.onset_s

    @property
    def open_event(self) -> str | None:
        return "bore" if self._events.event and not self._is_suspended else None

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
            self._check_bass(len(evidence.background))
        margins = margins_of(self._classifier.machine, evidence.eligible, evidence.features)
        scores = iter(self._scorer.push(margins))
        readiness = iter(evidence.ready.tolist())

        # Step the event machine through them. A silent window has no score, but the tide table still sees time pass.
        levels_db = method.level_db(rows).tolist()
        for (start_s, end_s), is_audible, level_db in zip(windows.times_s.tolist(), audible, levels_db, strict=True):
            records = []
            if is_audible:
                score = next(scores)
                records = self._events.step(start_s, end_s, score, level_db)
                result.readings.append(self._reading(end_s, score, next(readiness)))
            result.records.extend(self._with_tides(records, end_s))
        return result

    def idle(self, position_s: float, for_s: float) -> list[Record]:
        """Close the open event only after an outage of STALE_S, so that one bore is not announced twice.

        Nothing is forgotten yet: the audio may only be held up, and then comes with no such gap.
        """
        records = []
        if for_s > STALE_S and self._events.event and not self._is_suspended:
            records = self._events.closing_records(position_s)
            self._is_suspended = True
        return self._with_tides(records, position_s + for_s)

    def finish(self, end_s: float) -> list[Record]:
        records = self._events.close(end_s)
        return self._with_tides([] if self._is_suspended else records, end_s)

    def fingerprint(self) -> list[float]:
        arrival = self._tides.next_arrival(self.clock) if self._tides else None
        return [*self._background.tolist(), *self._events.fingerprint(), arrival or 0.0]

    def maintain(self, now_s: float) -> list[Record]:
        return self._tides.maintain(now_s, self.clock) if self._tides else []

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
            "is_suspended": self._is_suspended,
            "tides": self._tides and self._tides.snapshot(),
        }

    def restore(self, snapshot: Snapshot, shift_s: float) -> None:
        """An open event is kept even if the model has been replaced."""
        self._events.restore(snapshot["events"], shift_s)
        self._is_suspended = snapshot.get("is_suspended", False)
        if self._tides and snapshot["tides"]:
            self._tides.restore(snapshot["tides"])
        if snapshot["last_end_s"] is not None:
            self._last_end_s = snapshot["last_end_s"] + shift_s
        features = self._classifier.method.features
        if snapshot["features"] == [features.name, features.revision]:
            self._follower.restore(snapshot["follower"])
            self._scorer.smoother.smoothed = snapshot["margin"]

    def _start_afresh(self) -> None:
        self._follower = self._classifier.method.follower(self._task.hop_s)
        self._scorer = Scorer(self._classifier.rule, self._task.hop_s)

    def _reading(self, end_s: float, score: float, is_ready: bool) -> Reading:
        event = self._events.event
        phase = self._events.phase if is_ready or event else Phase.LEARNING
        return Reading(end_s, score, self._task.threshold, phase, event.alert_s if event else None)

    def _check_bass(self, windows: int) -> None:
        self._audible_s += windows * self._task.hop_s
        if self._checks_bass and self._audible_s > BASS_AFTER_S and lacks_bass(self._background):
            self._checks_bass = False
            log.warning(
                'Warning: "%s" has almost no sound below 125 Hz, and without its rumble a bore is missed. '
                "Turn the recorder's low cut off, or train on this microphone.",
                self._name,
            )

    def _with_tides(self, records: list[Record], now_s: float) -> list[Record]:
        """The records, with what the tide table adds to them, if there is one."""
        return self._tides.review(records, now_s, self.clock) if self._tides else records
