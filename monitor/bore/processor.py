"""The bore task: windows in, events out."""

import logging
import math
from typing import NamedTuple

import numpy as np

from monitor.bore.approach import MEMORY_S
from monitor.bore.classifier import Classifier, Smoother, margins_of
from monitor.bore.events import OVER_ANYWAY_S, EventMachine, Phase
from monitor.bore.methods import APPROACH
from monitor.bore.sound import lacks_bass
from monitor.bore.tides import TideTable, TideWatch
from monitor.core.clock import Clock
from monitor.dsp.resample import CAUSAL_UP_TO_HZ
from monitor.learn.modelfile import Model
from monitor.pipeline.task import Record, Result
from monitor.pipeline.windows import Windows

BASS_AFTER_S = 30.0
STALE_S = 600.0  # after a gap this long, the background is learnt afresh

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    end_s: float
    score: float
    threshold: float
    phase: Phase
    alert_s: float | None  # of the open event


class BoreTask:
    name = "bore"
    lead_in_s, piece_s, speed = 1.5 * MEMORY_S, 4 * 3600.0, 4000.0

    def __init__(
        self, model: Model, *, hop_s: float = 1.0, sensitivity: float = 0.5, tides: TideTable | None = None
    ) -> None:
        self.classifier, self.hop_s, self._tides = Classifier.from_model(model), hop_s, tides
        if self.classifier.method.features.front.rate_hz > CAUSAL_UP_TO_HZ:
            self.piece_s = math.inf  # its resampler holds samples back, so a piece has no sharp end
        self.threshold = self.classifier.rule.threshold(sensitivity)
        self.columns = ["start_s", "alert_s", "passage_s", "end_s", "score", *["expected", "predicted"] * bool(tides)]

    def start(self, name: str, clock: Clock) -> "BoreProcessor":
        if self._tides and clock.origin is None:
            log.warning(
                'The tide table is not used for "%s", whose time is unknown. Name files as in 20270321_140500.wav.',
                name,
            )
        return BoreProcessor(
            self, name, TideWatch(self._tides, clock) if self._tides and clock.origin is not None else None
        )


class BoreProcessor:
    def __init__(self, detector: BoreTask, name: str, tides: TideWatch | None) -> None:
        classifier = detector.classifier
        self.front, self.tides = classifier.method.features.front, tides
        self._classifier, self._threshold = classifier, detector.threshold
        self._events = EventMachine(detector.threshold, classifier.rule.hold_s)
        self._hop_s, self._heard_s = detector.hop_s, -math.inf
        self._name, self._windows, self._unwarned = name, 0, classifier.method is APPROACH
        self._background = np.empty(0, np.float32)

    @property
    def onset_s(self) -> float | None:
        return self._events.onset_s

    def process(self, windows: Windows) -> Result:
        if windows.times_s[0, 0] - self._heard_s > STALE_S:
            self._follow = self._classifier.method.follower(self._hop_s)
            self._smoother = Smoother(self._classifier.rule.smoothing_s, self._hop_s)
        self._heard_s = windows.times_s[-1, 1]
        method, events, verdict = self._classifier.method, self._events, Result([], [])
        described = method.extract(windows)
        audible, levels_db = method.audible(described), method.level_db(described).tolist()
        features, eligible, readiness, background = self._follow(described[audible], windows.times_s[audible, 0])
        self._background = background[-1] if len(background) else self._background
        self._check_bass(len(background))
        smoothed = self._smoother.push(margins_of(self._classifier.machine, eligible, features))
        scores = zip(map(self._classifier.rule.probability, smoothed), readiness, strict=True)
        for (start_s, end_s), heard, level_db in zip(windows.times_s.tolist(), audible, levels_db, strict=True):
            records = []
            if heard:
                score, ready = next(scores)
                records = events.step(start_s, end_s, score, level_db)
                phase, alert_s = (
                    events.phase if ready else Phase.LEARNING,
                    events.event.alert_s if events.event else None,
                )
                verdict.readings.append(Reading(end_s, score, self._threshold, phase, alert_s))
            verdict.records.extend(self._with_tides(records, end_s))
        return verdict

    def _check_bass(self, count: int) -> None:
        self._windows += count
        if self._unwarned and self._windows * self._hop_s > BASS_AFTER_S and lacks_bass(self._background):
            self._unwarned = False
            log.warning(
                'Warning: "%s" has almost no sound below 125 Hz, and without its rumble a bore is missed. '
                "Turn the recorder's low cut off, or train on this microphone.",
                self._name,
            )

    def state(self) -> list[float]:
        arrival = self.tides.next_arrival() if self.tides else None
        return [*self._background.tolist(), *self._events.state(), arrival.timestamp() if arrival else 0]

    def idle(self, position_s: float, for_s: float) -> list[Record]:
        """An event outlasts a short outage, so that it is not announced twice."""
        return self._with_tides(self._events.close(position_s) if for_s > OVER_ANYWAY_S else [], position_s + for_s)

    def finish(self, end_s: float) -> list[Record]:
        return self._with_tides(self._events.close(end_s), end_s)

    def _with_tides(self, records: list[Record], now_s: float) -> list[Record]:
        return self.tides.review(records, now_s) if self.tides else records
