"""The methods that `monitor train --task emotion` offers. Each turns labelled windows into stages."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.arrays import Doubles, Floats
from monitor.emotion import contours, features
from monitor.emotion.estimators import VoiceModel
from monitor.emotion.inputs import Tables
from monitor.emotion.norms import WORD_PAD
from monitor.learn.classifiers import BackPropagationNet, PadSVM
from monitor.learn.cognitive_map import FuzzyCognitiveMap
from monitor.learn.grey import GraPcaLssvm
from monitor.learn.stages import Network

VOICE_SETS = ("voice", "contours")
VOICE_WEIGHTS = np.concatenate([np.full(len(features.NAMES), 1 / len(features.NAMES)), contours.WEIGHTS])


class Lessons(NamedTuple):
    """One row a window."""

    tables: Tables
    emotions: NDArray[np.str_]  # "" where there is none
    pad: Doubles
    speakers: NDArray[np.str_]

    def table(self, *names: str) -> Floats:
        return np.hstack([self.tables[name] for name in names])

    def with_classes(self) -> "Lessons | None":
        """The rows that have a class, if there are two classes or more."""
        rows = self.emotions != ""
        tables = {name: table[rows] for name, table in self.tables.items()}
        return (
            Lessons(tables, self.emotions[rows], self.pad[rows], self.speakers[rows])
            if len(set(self.emotions[rows])) > 1
            else None
        )


class Method(NamedTuple):
    sets: tuple[str, ...]
    copies: int  # of each clip, in simulated rooms
    fit: Callable[[Lessons], Network]  # with a stage "pad", and "logits" if there are classes, in sorted order


def _default(lessons: Lessons) -> Network:
    _, places, counts = np.unique(lessons.emotions, return_inverse=True, return_counts=True)
    model = VoiceModel(VOICE_WEIGHTS).fit(
        lessons.table(*VOICE_SETS), lessons.emotions, lessons.pad, counts[places] ** -0.75, lessons.speakers
    )
    return model.network("", *VOICE_SETS)


def _fpfmn(
    lessons: Lessons, *, gra: bool = True, pca: bool = True, source: Literal["features", "pad", "both"] = "features"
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


def _teager(lessons: Lessons, *, cognitive: bool) -> Network:
    """The paper has no PAD, so that comes from the default method."""
    network = (
        VoiceModel(VOICE_WEIGHTS)
        .fit(lessons.table(*VOICE_SETS), None, lessons.pad, groups=lessons.speakers)
        .network("", *VOICE_SETS)
    )
    if classed := lessons.with_classes():
        classifier = FuzzyCognitiveMap(WORD_PAD) if cognitive else BackPropagationNet()
        network |= classifier.fit(classed.table("teager"), classed.emotions).network("logits", "teager")
    return network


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
}
