"""The methods that `monitor train --task emotion` offers. Each turns labelled windows into stages."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.core.errors import MonitorError
from monitor.emotion.features import contours, voice, whisper
from monitor.emotion.features.inputs import Tables
from monitor.emotion.norms import DIMENSIONS, WORD_PAD
from monitor.emotion.training.estimators import VoiceModel
from monitor.learn.classifiers import BackPropagationNet, PadSVM
from monitor.learn.cognitive_map import FuzzyCognitiveMap
from monitor.learn.folds import group_folds
from monitor.learn.grey import GraPcaLssvm
from monitor.learn.neural import CLASSIFIERS, TRACKERS, Schedule
from monitor.learn.stages import Network, Neural, Stage, needed

if TYPE_CHECKING:
    from monitor.learn.neural.datasets import Course

HELD_OUT = 10  # one speaker in so many decides when a network stops learning
VOICE_SETS = ("voice", "contours")
VOICE_WEIGHTS = np.concatenate([np.full(len(voice.NAMES), 1 / len(voice.NAMES)), contours.WEIGHTS])
WHISPER_SETS = ("whisper-small", *VOICE_SETS)
PROSODY = 0.15  # the voice sets' weight in the kernel, against 1 for Whisper's


def voice_model(sets: tuple[str, ...]) -> VoiceModel:
    """For VOICE_SETS or WHISPER_SETS."""
    if sets == VOICE_SETS:
        return VoiceModel(VOICE_WEIGHTS)
    weights = np.full(whisper.WIDTH, 1 / whisper.WIDTH), PROSODY * VOICE_WEIGHTS / VOICE_WEIGHTS.sum()
    return VoiceModel(np.concatenate(weights), n_components=384)


class TrainingSet(NamedTuple):
    """One row a window."""

    tables: Tables
    emotions: NDArray[np.str_]  # "" where there is none
    pad: Doubles
    speakers: NDArray[np.str_]
    takes: Ints  # the windows of a take are together, and in order

    def table(self, *names: str) -> Floats:
        return np.hstack([self.tables[name] for name in names])

    def with_classes(self) -> "TrainingSet | None":
        """The rows that have a class, if there are two classes or more."""
        rows = self.emotions != ""
        if len(set(self.emotions[rows])) < 2:
            return None
        if rows.all():
            return self
        tables = {name: table[rows] for name, table in self.tables.items()}
        return TrainingSet(tables, self.emotions[rows], self.pad[rows], self.speakers[rows], self.takes[rows])


class Method(NamedTuple):
    sets: tuple[str, ...]
    copies: int  # of each clip, in simulated rooms
    fit: Callable[..., Network]  # with a stage "pad", and "logits" if there are classes, in sorted order
    schedule: Schedule | None = None  # of a neural network. `fit` takes it after the lessons


def _default(lessons: TrainingSet, sets: tuple[str, ...] = VOICE_SETS) -> Network:
    _, places, counts = np.unique(lessons.emotions, return_inverse=True, return_counts=True)
    model = voice_model(sets).fit(
        lessons.table(*sets), lessons.emotions, lessons.pad, counts[places] ** -0.75, lessons.speakers
    )
    return model.network("", *sets)


def _fpfmn(
    lessons: TrainingSet, *, gra: bool = True, pca: bool = True, source: Literal["features", "pad", "both"] = "features"
) -> Network:
    network, regressor = {}, GraPcaLssvm(gra, pca)
    if classed := lessons.with_classes():
        classifier = PadSVM(source, regressor).fit(
            classed.table("fpfmn"), classed.emotions, classed.pad, classed.speakers
        )
        network = classifier.network("logits", "fpfmn")
    if "pad" not in network:
        network |= regressor.fit(lessons.table("fpfmn"), lessons.pad, lessons.speakers).network("pad", "fpfmn")
    return network


def _default_pad(lessons: TrainingSet) -> Network:
    """For the papers that have classes and no PAD."""
    model = voice_model(VOICE_SETS).fit(lessons.table(*VOICE_SETS), None, lessons.pad, groups=lessons.speakers)
    return model.network("", *VOICE_SETS)


def _teager(lessons: TrainingSet, *, cognitive: bool) -> Network:
    network = _default_pad(lessons)
    if classed := lessons.with_classes():
        classifier = FuzzyCognitiveMap(WORD_PAD) if cognitive else BackPropagationNet()
        network |= classifier.fit(classed.table("teager"), classed.emotions).network("logits", "teager")
    return network


def _learn(kind: str, n_outputs: int, course: "Course", schedule: Schedule) -> Neural:
    from monitor.learn.neural import fitting

    held = group_folds(course.speakers, len(course.lengths), HELD_OUT) == 0
    return Neural(kind, fitting.fit(kind, n_outputs, course, held, schedule), np.zeros(n_outputs, np.float32))


def _waveform(kind: str, lessons: TrainingSet, schedule: Schedule) -> Network:
    from monitor.learn.neural import datasets

    if not (classed := lessons.with_classes()):
        raise MonitorError(f"{kind} learns classes, and these clips have fewer than two. Label them with emotions.")
    classes, places = np.unique(classed.emotions, return_inverse=True)
    course = datasets.Classes(classed.tables["waveform"], places.astype(np.int64), classed.speakers)
    net = _learn(kind, len(classes), course, schedule)
    return _default_pad(lessons) | {"logits": Stage(net, ("waveform",))}


def _pictures(kind: str, lessons: TrainingSet, schedule: Schedule) -> Network:
    """The paper has no classes, so those come from the default method."""
    from monitor.learn.neural import datasets

    course = datasets.Tracks(lessons.tables["pictures"], lessons.pad, lessons.takes, lessons.speakers)
    net = _learn(kind, len(DIMENSIONS), course, schedule)
    return needed(_default(lessons), "logits") | {"pad": Stage(net, ("pictures",))}


METHODS = {
    "default": Method(VOICE_SETS, 2, _default),
    "lssvm": Method(("fpfmn",), 0, partial(_fpfmn, gra=False, pca=False)),
    "gra-lssvm": Method(("fpfmn",), 0, partial(_fpfmn, pca=False)),
    "pca-lssvm": Method(("fpfmn",), 0, partial(_fpfmn, gra=False)),
    "gra-pca-lssvm": Method(("fpfmn",), 0, _fpfmn),
    "svm-pad": Method(("fpfmn",), 0, partial(_fpfmn, source="pad")),
    "svm-both": Method(("fpfmn",), 0, partial(_fpfmn, source="both")),
    "fcm": Method((*VOICE_SETS, "teager"), 0, partial(_teager, cognitive=True)),
    "backprop": Method((*VOICE_SETS, "teager"), 0, partial(_teager, cognitive=False)),
    "whisper": Method(WHISPER_SETS, 1, partial(_default, sets=WHISPER_SETS)),
    **{kind: Method((*VOICE_SETS, "waveform"), 0, partial(_waveform, kind), Schedule(28)) for kind in CLASSIFIERS},
    **{kind: Method((*VOICE_SETS, "pictures"), 0, partial(_pictures, kind), Schedule(30)) for kind in TRACKERS},
}
