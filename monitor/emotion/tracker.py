"""Pleasure, arousal, dominance and an emotion class for every window that holds speech."""

import math
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from monitor.arrays import Doubles
from monitor.audio.source import Source
from monitor.emotion import features
from monitor.learn.modelfile import FeatureSet, Model
from monitor.task import Record, Verdict
from monitor.windows import Windows

FEATURES = FeatureSet("voice", 1, features.FRONT, features.NAMES)
DIMENSIONS = ("pleasure", "arousal", "dominance")
SMOOTHING_S = 0.9  # two thirds of a change shows after 1 s, and the track forgets across a silence


class Settings(BaseModel):
    """The model's "voice" machine gives DIMENSIONS, then a logit for each class. Its "gate" is positive for speech."""

    classes: list[str] = Field(min_length=1)


class Reading(NamedTuple):
    end_s: float
    pad: Record | None  # None without speech


class EmotionDetector:
    name = "emotion"

    def __init__(self, model: Model) -> None:
        model.feature_set([FEATURES])
        self.classes = model.read_settings(Settings).classes
        self.columns = ["start_s", "end_s", *DIMENSIONS, "emotion", *(f"p_{name}" for name in self.classes)]
        self.gate = model.machine("gate", 1)
        self.voice = model.machine("voice", len(DIMENSIONS) + len(self.classes))

    def start(self, source: Source) -> "Tracker":
        return Tracker(self)


class Tracker:
    front = FEATURES.front

    def __init__(self, detector: EmotionDetector) -> None:
        self._detector = detector
        self._track: Doubles = np.zeros(detector.voice.bias.size)
        self._heard_s = -math.inf

    def judge(self, windows: Windows) -> Verdict:
        table = features.describe(windows)
        speech = self._detector.gate(table)[:, 0] > 0
        outputs = iter(self._detector.voice(table[speech]).astype(np.float64))
        readings = [
            Reading(end_s, self._record(start_s, end_s, next(outputs)) if spoken else None)
            for (start_s, end_s), spoken in zip(windows.times_s.tolist(), speech, strict=True)
        ]
        return Verdict([reading.pad for reading in readings if reading.pad], readings)

    def finish(self, end_s: float) -> list[Record]:
        return []

    def _record(self, start_s: float, end_s: float, outputs: Doubles) -> Record:
        logits = outputs[len(DIMENSIONS) :]
        odds = np.exp(logits - logits.max())
        now = np.concatenate([outputs[: len(DIMENSIONS)].clip(-1, 1), odds / odds.sum()])
        self._track = now + (self._track - now) * math.exp((self._heard_s - end_s) / SMOOTHING_S)
        self._heard_s = end_s
        values = self._track.round(4).tolist()
        probabilities = dict(zip(self._detector.classes, values[len(DIMENSIONS) :], strict=True))
        return {
            "type": "pad",
            "start_s": start_s,
            "end_s": end_s,
            **dict(zip(DIMENSIONS, values, strict=False)),
            "emotion": max(probabilities, key=probabilities.__getitem__),
            "probabilities": probabilities,
        }
