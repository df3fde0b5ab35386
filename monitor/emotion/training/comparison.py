"""The comparisons of the GRA-PCA-LSSVM and fuzzy cognitive map papers, on whole clips as they had them."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from sklearn.model_selection import ShuffleSplit

from monitor.core.arrays import Floats, Ints
from monitor.emotion.norms import DIMENSIONS, WORD_PAD
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.targets import pad_targets
from monitor.learn.classifiers import BackPropagationNet, PadSVM
from monitor.learn.cognitive_map import FuzzyCognitiveMap
from monitor.learn.folds import group_folds
from monitor.learn.grey import GraPcaLssvm
from monitor.learn.metrics import agreement

SPLITS = ("random 2:1", "by speaker")
ABLATIONS = {
    "LSSVM": (False, False),
    "GRA-LSSVM": (True, False),
    "PCA-LSSVM": (False, True),
    "GRA-PCA-LSSVM": (True, True),
}
SOURCES: dict[str, Literal["features", "pad", "both"]] = {"FPFMN": "features", "predicted PAD": "pad", "both": "both"}
SVM_CLASSES, MAP_CLASSES = ("angry", "happy", "sad"), ("angry", "happy", "neutral")
STEPS = len(ABLATIONS) * len(DIMENSIONS) + len(SOURCES) + 2
MIN_CLIPS = 24

Guess = Callable[[Ints, Ints], Any]  # from the rows to learn from and those to predict


class Comparison:
    def __init__(self, clips: Sequence[Clip], fpfmn: Floats, teager: Floats, advance: Callable[[int], None]) -> None:
        self._clips, self._fpfmn, self._teager, self._advance = clips, fpfmn, teager, advance
        self._speakers, self._emotions = (
            np.array([clip.speaker for clip in clips]),
            np.array([clip.emotion for clip in clips]),
        )

    def regression(self) -> dict[str, dict[str, dict[str, float]]]:
        """By "method, dimension" and split, on the clips that people rated."""
        table = {}
        for dimension, ratings in zip(DIMENSIONS, np.array([clip.pad for clip in self._clips]).T, strict=True):
            for name, switches in ABLATIONS.items():

                def guess(train: Ints, test: Ints, ratings: Any = ratings, switches: Any = switches) -> Any:
                    return (
                        GraPcaLssvm(*switches)
                        .fit(self._fpfmn[train], ratings[train], self._speakers[train])
                        .predict(self._fpfmn[test])
                    )

                if results := self._held_out(np.flatnonzero(~np.isnan(ratings)), guess):
                    table[f"{name}, {dimension}"] = {
                        split: agreement(ratings[rows], found) for split, (rows, found) in results.items()
                    }
        return table

    def classification(self) -> dict[str, dict[str, float]]:
        """Accuracy by method and split, each on its paper's three emotions."""
        emotions, table = self._emotions, {}
        for name, source in SOURCES.items():

            def svm(train: Ints, test: Ints, source: Any = source) -> Any:
                pad = pad_targets([self._clips[row] for row in train])
                return (
                    PadSVM(source)
                    .fit(self._fpfmn[train], emotions[train], pad, self._speakers[train])
                    .predict(self._fpfmn[test])
                )

            table[f"SVM on {name} ({', '.join(SVM_CLASSES)})"] = self._accuracy(SVM_CLASSES, svm)
        for name, model in (
            ("fuzzy cognitive map", FuzzyCognitiveMap(WORD_PAD)),
            ("back-propagation", BackPropagationNet()),
        ):

            def net(train: Ints, test: Ints, model: Any = model) -> Any:
                return model.fit(self._teager[train], emotions[train]).predict(self._teager[test])

            table[f"{name} on Teager ({', '.join(MAP_CLASSES)})"] = self._accuracy(MAP_CLASSES, net)
        return {name: row for name, row in table.items() if row}

    def _accuracy(self, classes: Sequence[str], guess: Guess) -> dict[str, float]:
        rows = np.flatnonzero(np.isin(self._emotions, classes) & (set(classes) <= set(self._emotions)))
        return {
            split: round(float(np.mean(found == self._emotions[test])), 4)
            for split, (test, found) in self._held_out(rows, guess).items()
        }

    def _held_out(self, rows: Ints, guess: Guess) -> dict[str, tuple[Ints, Any]]:
        """The rows tested and their predictions, for each split: three random ones pooled, and five folds."""
        self._advance(1)
        if len(rows) < MIN_CLIPS:
            return {}
        folds = group_folds(self._speakers[rows], len(rows), 5)
        splits = (
            list(ShuffleSplit(3, test_size=1 / 3, random_state=0).split(rows)),
            [(folds != fold, folds == fold) for fold in np.unique(folds)],
        )
        return {
            name: (
                np.concatenate([rows[test] for _, test in split]),
                np.concatenate([guess(rows[train], rows[test]) for train, test in split]),
            )
            for name, split in zip(SPLITS, splits, strict=True)
        }
