"""The comparisons of the GRA-PCA-LSSVM and fuzzy cognitive map papers, on whole clips as they had them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import PredefinedSplit, ShuffleSplit

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.emotion.norms import DIMENSIONS, WORD_PAD
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.targets import pad_targets
from monitor.learn.classifiers import BackPropagationNet, PadSVM
from monitor.learn.cognitive_map import FuzzyCognitiveMap
from monitor.learn.folds import group_folds
from monitor.learn.grey import GraPcaLssvm
from monitor.learn.metrics import agreement

SvmSource = Literal["features", "pad", "both"]
Predictor = Callable[[Ints, Ints], NDArray[Any]]  # from the clips to learn from and those to predict, by index

SPLITS = ("random 2:1", "by speaker")
ABLATIONS = {  # whether each has GRA, and PCA
    "LSSVM": (False, False),
    "GRA-LSSVM": (True, False),
    "PCA-LSSVM": (False, True),
    "GRA-PCA-LSSVM": (True, True),
}
SVM_SOURCES: dict[str, SvmSource] = {"FPFMN": "features", "predicted PAD": "pad", "both": "both"}
SVM_CLASSES = ("angry", "happy", "sad")
TEAGER_MODELS: dict[str, Callable[[], Any]] = {
    "fuzzy cognitive map": partial(FuzzyCognitiveMap, WORD_PAD),
    "back-propagation": BackPropagationNet,
}
TEAGER_CLASSES = ("angry", "happy", "neutral")
STEPS = len(ABLATIONS) * len(DIMENSIONS) + len(SVM_SOURCES) + len(TEAGER_MODELS)
MIN_CLIPS = 24
SHUFFLES = 3
FOLDS = 5


class _HeldOut(NamedTuple):
    """The pooled tests of one way to split the clips."""

    clips: Ints  # (tests,), by index
    predictions: NDArray[Any]  # (tests,)


class Comparison:
    """The papers' methods, each fitted and tested on both SPLITS. `advance` is told of each of the STEPS."""

    def __init__(self, clips: Sequence[Clip], fpfmn: Floats, teager: Floats, advance: Callable[[int], None]) -> None:
        """`fpfmn` is (clips, 121), and `teager` is (clips, 24)."""
        self._clips = clips
        self._fpfmn = fpfmn
        self._teager = teager
        self._advance = advance
        self._speakers = np.array([clip.speaker for clip in clips])
        self._emotions = np.array([clip.emotion for clip in clips])

    def regression(self) -> dict[str, dict[str, dict[str, float]]]:
        """Agreement by "method, dimension" and split, on the clips that people rated."""
        table: dict[str, dict[str, dict[str, float]]] = {}
        for place, dimension in enumerate(DIMENSIONS):
            ratings = np.array([clip.pad[place] for clip in self._clips])
            rated = np.flatnonzero(~np.isnan(ratings))
            for name, (gra, pca) in ABLATIONS.items():
                predict = partial(self._predict_ratings, GraPcaLssvm(gra, pca), ratings)
                for split, held_out in self._test(rated, predict).items():
                    row = table.setdefault(f"{name}, {dimension}", {})
                    row[split] = agreement(ratings[held_out.clips], held_out.predictions)
        return table

    def classification(self) -> dict[str, dict[str, float]]:
        """Accuracy by method and split, each on its paper's three emotions."""
        table = {}
        for name, source in SVM_SOURCES.items():
            title = f"SVM on {name} ({', '.join(SVM_CLASSES)})"
            table[title] = self._accuracy(SVM_CLASSES, partial(self._predict_by_svm, source))
        for name, make_model in TEAGER_MODELS.items():
            title = f"{name} on Teager ({', '.join(TEAGER_CLASSES)})"
            table[title] = self._accuracy(TEAGER_CLASSES, partial(self._predict_from_teager, make_model()))
        return {title: row for title, row in table.items() if row}

    def _predict_ratings(self, model: GraPcaLssvm, ratings: Doubles, train: Ints, test: Ints) -> NDArray[Any]:
        model.fit(self._fpfmn[train], ratings[train], self._speakers[train])
        return np.asarray(model.predict(self._fpfmn[test]))

    def _predict_by_svm(self, source: SvmSource, train: Ints, test: Ints) -> NDArray[Any]:
        pad = pad_targets([self._clips[index] for index in train])
        model = PadSVM(source).fit(self._fpfmn[train], self._emotions[train], pad, self._speakers[train])
        return np.asarray(model.predict(self._fpfmn[test]))

    def _predict_from_teager(self, model: Any, train: Ints, test: Ints) -> NDArray[Any]:
        model.fit(self._teager[train], self._emotions[train])
        return np.asarray(model.predict(self._teager[test]))

    def _accuracy(self, classes: Sequence[str], predict: Predictor) -> dict[str, float]:
        """By split. It is empty unless the clips have all of these classes."""
        chosen = np.empty(0, np.int64)
        if set(classes) <= set(self._emotions):
            chosen = np.flatnonzero(np.isin(self._emotions, classes))
        accuracies = {}
        for split, held_out in self._test(chosen, predict).items():
            correct = held_out.predictions == self._emotions[held_out.clips]
            accuracies[split] = round(float(correct.mean()), 4)
        return accuracies

    def _test(self, chosen: Ints, predict: Predictor) -> dict[str, _HeldOut]:
        """By split, among the clips with these indices. It is empty if they are too few."""
        self._advance(1)
        if len(chosen) < MIN_CLIPS:
            return {}
        at_random = ShuffleSplit(SHUFFLES, test_size=1 / 3, random_state=0)
        by_speaker = PredefinedSplit(group_folds(self._speakers[chosen], len(chosen), FOLDS))
        results = {}
        for split, splitter in zip(SPLITS, (at_random, by_speaker), strict=True):
            tested = []
            predictions = []
            for train, test in splitter.split(chosen):
                tested.append(chosen[test])
                predictions.append(predict(chosen[train], chosen[test]))
            results[split] = _HeldOut(np.concatenate(tested), np.concatenate(predictions))
        return results
