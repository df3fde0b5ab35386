"""The emotion task: a `pad` record for every window that holds speech."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.emotion.features.inputs import INPUTS, Tables, front_for
from monitor.emotion.features.voice import NAMES as VOICE_NAMES
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import CALIBRATED, OUTPUTS, Scorer
from monitor.learn.modelfile import Model
from monitor.pipeline.task import Processor, Result, Task
from monitor.pipeline.windows import Windows

SMOOTHING_S = 0.9  # two thirds of a change shows after 1 s, and the track forgets across a silence
FULL_SPEECH_S = 0.6  # of voice. A window with less, at the edge of an utterance, moves the track less.
_VOICED = VOICE_NAMES.index("voiced seconds")


class Reading(NamedTuple):
    end_s: float
    pad: Record | None  # None without speech


def pad_fields(values: Doubles, classes: Sequence[str]) -> Record:
    """From DIMENSIONS and then probabilities."""
    rounded = values.round(4).tolist()
    probabilities = dict(zip(classes, rounded[len(DIMENSIONS) :], strict=True))
    emotion = max(probabilities, key=probabilities.__getitem__)
    return {**dict(zip(DIMENSIONS, rounded, strict=False)), "emotion": emotion, "probabilities": probabilities}


class Track:
    """A running mean that fades with time."""

    def __init__(self) -> None:
        self._mean: Doubles | float = 0.0
        self._weight, self._heard_s = 0.0, -math.inf

    def add(self, end_s: float, values: Doubles, voice: Doubles) -> Doubles:
        """`voice` is the window's row of the "voice" features."""
        weight = min(max(float(voice[_VOICED]) ** 2 / FULL_SPEECH_S, 0.05), 1)
        self._weight = self._weight * math.exp((self._heard_s - end_s) / SMOOTHING_S) + weight
        self._mean, self._heard_s = self._mean + (values - self._mean) * weight / self._weight, end_s
        return np.asarray(self._mean)


class EmotionTask(Task):
    name = "emotion"
    lead_in_s, piece_s = 70.0, 1200.0  # a `level` record spans a minute

    def __init__(self, model: Model, profile: Tables | None = None, hop_s: float = 1.0) -> None:
        self.hop_s = hop_s
        self.scorer, self.profile = Scorer.from_model(model), profile
        if profile and not self.scorer.takes_profiles:
            raise MonitorError(f'"{model.origin}" takes no profile. Use the shipped model, or leave out the profile.')
        reads = self.scorer.reads(*OUTPUTS)
        self.speed = 1 / sum(1 / INPUTS[name].speed for name in reads)
        for name in reads:
            INPUTS[name].prepare()
        self.front = self.start("", Clock()).front
        self.columns = ["start_s", "end_s", *DIMENSIONS, "emotion", *(f"p_{name}" for name in self.scorer.classes)]

    @property
    def grid_s(self) -> float:
        assert self.front
        return round(self.hop_s * self.front.rate_hz) / self.front.rate_hz

    def start(self, name: str, clock: Clock) -> "EmotionProcessor":
        return EmotionProcessor(self.scorer.started(), self.profile)


class EmotionProcessor(Processor):
    def __init__(self, scorer: Scorer, profile: Tables | None) -> None:
        self._scorer, self._profile, self._track = scorer, profile, Track()
        self._first = {"voice", *scorer.reads("gate")}
        self._rest = set(scorer.reads(*(CALIBRATED if profile else OUTPUTS))).union(profile or ()) - self._first
        self.front = front_for(self._first | self._rest)

    def process(self, windows: Windows) -> Result:
        tables = {name: INPUTS[name].table(windows) for name in self._first}
        speech = self._scorer.is_speech(tables)
        spoken = Windows(windows.frames, windows.spans[speech], windows.times_s[speech])
        tables = {name: table[speech] for name, table in tables.items()}
        tables |= {name: INPUTS[name].table(spoken) for name in self._rest}  # the gate spares their cost
        records = {}
        scores = self._scorer.score(tables, self._profile)
        for (start_s, end_s), values, voice in zip(spoken.times_s.tolist(), scores, tables["voice"], strict=True):
            fields = pad_fields(self._track.add(end_s, values, voice), self._scorer.classes)
            records[end_s] = {"type": "pad", "start_s": start_s, "end_s": end_s, **fields}
        readings = [Reading(end_s, records.get(end_s)) for end_s in windows.times_s[:, 1].tolist()]
        return Result(list(records.values()), readings)
