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
from monitor.learn import stages
from monitor.learn.classifiers import BackPropagationNet, PadSVM
from monitor.learn.cognitive_map import FuzzyCognitiveMap
from monitor.learn.folds import group_folds
from monitor.learn.grey import GraPcaLssvm
from monitor.learn.neural import CLASSIFIERS, REGRESSORS, Schedule
from monitor.learn.stages import Network, Neural, Stage

if TYPE_CHECKING:
    from monitor.learn.neural.datasets import Dataset

VALIDATION_FOLDS = 10  # one speaker in so many decides when a network stops learning
BALANCE = 0.75  # a window's weight is its class's size to the minus this

VOICE_SETS = ("voice", "contours")
VOICE_WEIGHTS = np.concatenate([np.full(len(voice.NAMES), 1 / len(voice.NAMES)), contours.WEIGHTS])
WHISPER_SETS = ("whisper-small", *VOICE_SETS)
PROSODY_WEIGHT = 0.15  # of the voice sets in the kernel, against 1 for Whisper's
WHISPER_WEIGHTS = np.concatenate(
    [np.full(whisper.WIDTH, 1 / whisper.WIDTH), PROSODY_WEIGHT * VOICE_WEIGHTS / VOICE_WEIGHTS.sum()]
)


class TrainingSet(NamedTuple):
    """Labelled windows. Those of one variant of a clip are together, and in order."""

    tables: Tables
    emotions: NDArray[np.str_]  # (windows,), and "" where there is none
    pad: Doubles  # (windows, 3), from −1 to 1
    speakers: NDArray[np.str_]  # (windows,)
    variants: Ints  # (windows,): a number for the variant that each comes from

    def table(self, *names: str) -> Floats:
        """(windows, features): these feature sets side by side."""
        return np.hstack([self.tables[name] for name in names])

    def with_classes(self) -> "TrainingSet | None":
        """The rows that have a class, if there are two classes or more."""
        rows = self.emotions != ""
        if len(set(self.emotions[rows])) < 2:
            return None
        if rows.all():
            return self
        tables = {name: table[rows] for name, table in self.tables.items()}
        return TrainingSet(tables, self.emotions[rows], self.pad[rows], self.speakers[rows], self.variants[rows])


class Method(NamedTuple):
    """A way to fit a model."""

    sets: tuple[str, ...]  # the feature sets that it reads
    learner: Callable[..., Network]  # takes a `TrainingSet`, and then the schedule if there is one
    augmentations: int = 0  # of each clip, in simulated rooms
    schedule: Schedule | None = None  # of a neural network
    calibrated: bool = False  # whether its logits give true probabilities, with no temperature scaling

    def fit(self, training_set: TrainingSet) -> Network:
        """The fitted stages. They include "pad", and "logits" for the classes in sorted order, if there are any."""
        if self.schedule:
            return self.learner(training_set, self.schedule)
        return self.learner(training_set)


def _default(training_set: TrainingSet, sets: tuple[str, ...] = VOICE_SETS) -> Network:
    model = VoiceModel(VOICE_WEIGHTS) if sets == VOICE_SETS else VoiceModel(WHISPER_WEIGHTS, n_components=384)
    _, class_of_row, class_sizes = np.unique(training_set.emotions, return_inverse=True, return_counts=True)
    model.fit(
        training_set.table(*sets),
        training_set.emotions,
        pad=training_set.pad,
        sample_weight=class_sizes[class_of_row] ** -BALANCE,
        groups=training_set.speakers,
    )
    return model.network("", *sets)


def _default_pad(training_set: TrainingSet) -> Network:
    """The default method's stages for PAD alone, for the papers' methods that give only classes."""
    features = training_set.table(*VOICE_SETS)
    model = VoiceModel(VOICE_WEIGHTS).fit(features, None, pad=training_set.pad, groups=training_set.speakers)
    return model.network("", *VOICE_SETS)


def _fpfmn(
    training_set: TrainingSet,
    *,
    gra: bool = True,
    pca: bool = True,
    source: Literal["features", "pad", "both"] = "features",
) -> Network:
    """The GRA-PCA-LSSVM paper's stages. `source` is what its classifier reads, which may be the regressor's PAD."""
    regressor = GraPcaLssvm(gra, pca)
    network: Network = {}
    labelled = training_set.with_classes()
    if labelled:
        classifier = PadSVM(source, regressor)
        classifier.fit(labelled.table("fpfmn"), labelled.emotions, labelled.pad, labelled.speakers)
        network = classifier.network("logits", "fpfmn")
    if "pad" not in network:
        regressor.fit(training_set.table("fpfmn"), training_set.pad, training_set.speakers)
        network |= regressor.network("pad", "fpfmn")
    return network


def _teager(training_set: TrainingSet, *, cognitive_map: bool) -> Network:
    network = _default_pad(training_set)
    labelled = training_set.with_classes()
    if labelled:
        classifier = FuzzyCognitiveMap(WORD_PAD) if cognitive_map else BackPropagationNet()
        classifier.fit(labelled.table("teager"), labelled.emotions)
        network |= classifier.network("logits", "teager")
    return network


def _fit_network(kind: str, n_outputs: int, dataset: "Dataset", schedule: Schedule) -> Neural:
    from monitor.learn.neural import fitting

    held_out = group_folds(dataset.speakers, len(dataset.lengths), VALIDATION_FOLDS) == 0
    parameters = fitting.fit(kind, n_outputs, dataset, held_out, schedule)
    return Neural(kind, parameters, np.zeros(n_outputs, np.float32))


def _waveform(kind: str, training_set: TrainingSet, schedule: Schedule) -> Network:
    from monitor.learn.neural import datasets

    labelled = training_set.with_classes()
    if not labelled:
        raise MonitorError(f"{kind} learns classes, and these clips have fewer than two. Label them with emotions.")
    classes, class_of_row = np.unique(labelled.emotions, return_inverse=True)
    dataset = datasets.WaveformDataset(labelled.tables["waveform"], class_of_row.astype(np.int64), labelled.speakers)
    classifier = _fit_network(kind, len(classes), dataset, schedule)
    return _default_pad(training_set) | {"logits": Stage(classifier, ("waveform",))}


def _logmel(kind: str, training_set: TrainingSet, schedule: Schedule) -> Network:
    """A network for PAD. Its paper has no classes, so those come from the default method."""
    from monitor.learn.neural import datasets

    rows = training_set.tables["pictures"]
    dataset = datasets.LogMelDataset(rows, training_set.pad, training_set.variants, training_set.speakers)
    regressor = _fit_network(kind, len(DIMENSIONS), dataset, schedule)
    classifier = stages.subnetwork(_default(training_set), "logits")
    return classifier | {"pad": Stage(regressor, ("pictures",))}


METHODS = {
    "default": Method(VOICE_SETS, _default, augmentations=2, calibrated=True),
    "lssvm": Method(("fpfmn",), partial(_fpfmn, gra=False, pca=False)),
    "gra-lssvm": Method(("fpfmn",), partial(_fpfmn, pca=False)),
    "pca-lssvm": Method(("fpfmn",), partial(_fpfmn, gra=False)),
    "gra-pca-lssvm": Method(("fpfmn",), _fpfmn),
    "svm-pad": Method(("fpfmn",), partial(_fpfmn, source="pad")),
    "svm-both": Method(("fpfmn",), partial(_fpfmn, source="both")),
    "fcm": Method((*VOICE_SETS, "teager"), partial(_teager, cognitive_map=True)),
    "backprop": Method((*VOICE_SETS, "teager"), partial(_teager, cognitive_map=False)),
    "whisper": Method(WHISPER_SETS, partial(_default, sets=WHISPER_SETS), augmentations=1, calibrated=True),
}
for _kind in CLASSIFIERS:
    METHODS[_kind] = Method((*VOICE_SETS, "waveform"), partial(_waveform, _kind), schedule=Schedule(epochs=28))
for _kind in REGRESSORS:
    METHODS[_kind] = Method((*VOICE_SETS, "pictures"), partial(_logmel, _kind), schedule=Schedule(epochs=30))
