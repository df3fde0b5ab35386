"""The emotion task: a `pad` record for every window that holds speech."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.dsp.frames import FrontEnd
from monitor.emotion.features import voice
from monitor.emotion.features.inputs import INPUTS, Tables, front_for, seconds_per_second
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.scorer import OUTPUTS, Scorer
from monitor.learn.modelfile import Model
from monitor.pipeline.task import Processor, Result, Task
from monitor.pipeline.windows import Windows

SMOOTHING_S = 0.9  # two thirds of a change shows after 1 s, and the track forgets across a silence
FULL_SPEECH_S = 0.6  # of voice. A window with less, at the edge of an utterance, moves the track less
MIN_WEIGHT = 0.05
DIGITS = 4

_ROOT_VOICED_S = voice.NAMES.index("voiced seconds")  # the feature is their square root

FeatureLookup = Callable[[str, Ints], Floats]  # from a feature set's name and some windows' indices to their rows


class Reading(NamedTuple):
    """One window, for the dashboard."""

    end_s: float
    pad: Record | None  # None without speech


def pad_fields(scores: Doubles, classes: Iterable[str]) -> Record:
    """A record's fields from (3 + classes,) scores: DIMENSIONS, and then each class's probability."""
    rounded = scores.round(DIGITS).tolist()
    pad = dict(zip(DIMENSIONS, rounded[: len(DIMENSIONS)], strict=True))
    probabilities = dict(zip(classes, rounded[len(DIMENSIONS) :], strict=True))
    likeliest = max(probabilities, key=probabilities.__getitem__)
    return {**pad, "emotion": likeliest, "probabilities": probabilities}


def scores_of(record: Record) -> Doubles:
    """(3 + classes,): the inverse of `pad_fields`."""
    pad = [record[name] for name in DIMENSIONS]
    return np.array([*pad, *record["probabilities"].values()])


class Smoother:
    """A running mean of windows' scores, which fades with time."""

    def __init__(self) -> None:
        self._mean: Doubles | float = 0.0
        self._weight = 0.0
        self._last_end_s = -math.inf

    def add(self, end_s: float, scores: Doubles, voiced_s: float) -> Doubles:
        """The mean after a window that has this much voice. It has the shape of `scores`."""
        weight = min(max(voiced_s / FULL_SPEECH_S, MIN_WEIGHT), 1)
        fading = math.exp((self._last_end_s - end_s) / SMOOTHING_S)
        self._weight = self._weight * fading + weight
        self._mean = self._mean + (scores - self._mean) * weight / self._weight
        self._last_end_s = end_s
        return np.asarray(self._mean)


class EmotionProcessor(Processor):
    """Gates, scores and smooths the windows of one source or clip. Live audio and evaluation both use it."""

    def __init__(self, scorer: Scorer, profile: Tables | None = None) -> None:
        self._scorer = scorer.for_new_stream()
        self._profile = profile
        self._smoother = Smoother()
        self._gate_sets = {"voice", *scorer.feature_sets("gate")}  # the smoother reads "voice"
        self._other_sets = feature_sets_of(scorer, profile) - self._gate_sets

    def process(self, windows: Windows) -> Result:
        def extract(name: str, indices: Ints) -> Floats:
            return INPUTS[name].table(windows.select(indices))

        return self.process_features(windows.times_s, extract)

    def process_features(self, times_s: Doubles, features: FeatureLookup) -> Result:
        """Take the next windows, whose starts and ends are (windows, 2). Only speech is asked for all its features."""
        every_window = np.arange(len(times_s))
        gate_tables = {name: features(name, every_window) for name in self._gate_sets}
        speech = np.flatnonzero(self._scorer.is_speech(gate_tables))
        tables = {name: table[speech] for name, table in gate_tables.items()}
        tables |= {name: features(name, speech) for name in self._other_sets}
        scores = self._scorer.score(tables, self._profile)

        records = {}
        for row, index in enumerate(speech.tolist()):
            start_s, end_s = times_s[index].tolist()
            voiced_s = float(tables["voice"][row, _ROOT_VOICED_S]) ** 2
            smoothed = self._smoother.add(end_s, scores[row], voiced_s)
            fields = pad_fields(smoothed, self._scorer.classes)
            records[index] = {"type": "pad", "start_s": start_s, "end_s": end_s, **fields}
        readings = [Reading(end_s, records.get(index)) for index, end_s in enumerate(times_s[:, 1].tolist())]
        return Result(list(records.values()), readings)


def feature_sets_of(scorer: Scorer, profile: Tables | None = None) -> set[str]:
    """The names of all that an `EmotionProcessor` reads."""
    names = {"voice", *scorer.feature_sets("gate", *scorer.outputs(profile))}
    return names.union(profile or ())


class EmotionTask(Task):
    """An emotion model, and perhaps a speaker's profile."""

    name = "emotion"
    front: FrontEnd

    def __init__(self, model: Model, profile: Tables | None = None, hop_s: float = 1.0) -> None:
        self.scorer = Scorer.from_model(model)
        if profile and not self.scorer.takes_profiles:
            raise MonitorError(f'"{model.origin}" takes no profile. Use the shipped model, or leave out the profile.')
        self.profile = profile
        self.hop_s = hop_s
        names = feature_sets_of(self.scorer, profile)
        for name in names:
            INPUTS[name].prepare()
        self.front = front_for(names)
        self.speed = 1 / seconds_per_second(self.scorer.feature_sets(*OUTPUTS))
        probabilities = [f"p_{name}" for name in self.scorer.classes]
        self.columns = ["start_s", "end_s", *DIMENSIONS, "emotion", *probabilities]

    @property
    def grid_s(self) -> float:
        return round(self.hop_s * self.front.rate_hz) / self.front.rate_hz

    def start(self, name: str, clock: Clock) -> EmotionProcessor:
        return EmotionProcessor(self.scorer, self.profile)
