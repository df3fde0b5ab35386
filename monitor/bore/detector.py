"""The bore task: windows in, events out."""

import logging
from typing import NamedTuple

from monitor.audio.source import Source
from monitor.bore.classifier import Classifier, Smoother, margins_of
from monitor.bore.events import EventMachine, Phase
from monitor.bore.tides import TideTable, TideWatch
from monitor.learn.modelfile import Model
from monitor.task import Record, Verdict
from monitor.windows import Windows

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    end_s: float
    score: float
    threshold: float
    phase: Phase
    alert_s: float | None  # of the open event


class BoreDetector:
    name = "bore"

    def __init__(
        self, model: Model, *, hop_s: float = 1.0, sensitivity: float = 0.5, tides: TideTable | None = None
    ) -> None:
        self.classifier, self.hop_s, self._tides = Classifier.from_model(model), hop_s, tides
        self.threshold = self.classifier.rule.threshold(sensitivity)
        self.columns = ["start_s", "alert_s", "passage_s", "end_s", "score", *["expected", "predicted"] * bool(tides)]

    def start(self, source: Source) -> "Listener":
        if self._tides and source.started is None:
            log.warning(
                'The tide table is not used for "%s", whose time is unknown. Name files as in 20270321_140500.wav.',
                source.name,
            )
        return Listener(self, TideWatch(self._tides, source.started) if self._tides and source.started else None)


class Listener:
    def __init__(self, detector: BoreDetector, tides: TideWatch | None) -> None:
        classifier = detector.classifier
        self.front, self.tides = classifier.method.features.front, tides
        self._classifier, self._threshold = classifier, detector.threshold
        self._follow = classifier.method.follower(detector.hop_s)
        self._smoother = Smoother(classifier.rule.smoothing_s, detector.hop_s)
        self._events = EventMachine(detector.threshold, classifier.rule.hold_s)

    def judge(self, windows: Windows) -> Verdict:
        method, events, verdict = self._classifier.method, self._events, Verdict([], [])
        described = method.describe(windows)
        audible, levels_db = method.audible(described), method.level_db(described).tolist()
        features, eligible, readiness = self._follow(described[audible])
        smoothed = self._smoother.push(margins_of(self._classifier.machine, eligible, features[eligible]))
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

    def finish(self, end_s: float) -> list[Record]:
        return self._with_tides(self._events.close(end_s), end_s)

    def _with_tides(self, records: list[Record], now_s: float) -> list[Record]:
        return self.tides.review(records, now_s) if self.tides else records
