"""The comparisons of the paper (see paper.py): each of its features with each of its classifiers."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from monitor.bore import paper
from monitor.bore.paper import ORDER
from monitor.bore.training.paper_samples import Samples
from monitor.core.arrays import Flags, Floats, Ints
from monitor.learn.classifiers import back_propagation

FOLDS = 4
SPLITS = ("70/30", "4-fold", "by recording")
MAX_ITERATIONS = 2_000_000  # libsvm needs a bound where the classes overlap

# The [first, stop) columns of `Samples.features`, in units of ORDER.
FEATURES = {
    "MFCC (12)": (0, 1),
    "Δ (12)": (1, 2),
    "ΔΔ (12)": (2, 3),
    "MFCC + Δ (24)": (0, 2),
    "MFCC + Δ + ΔΔ (36)": (0, 3),
    "the 36 without endpoint detection": (3, 6),
    "LPCC (12)": (6, 7),
    "LPCC + Δ + ΔΔ (36)": (6, 9),
}
# Each takes the number of features. The paper's γ are for 12.
CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "linear": lambda size: SVC(C=paper.C, kernel="linear", max_iter=MAX_ITERATIONS),
    "cubic": lambda size: SVC(C=paper.C, kernel="poly", gamma=0.064 * ORDER / size, coef0=0, max_iter=MAX_ITERATIONS),
    "RBF": lambda size: SVC(C=paper.C, gamma=1 / size),
    "back-propagation": lambda size: back_propagation(),
}

Accuracies = dict[str, float | None]  # by split. None where the samples cannot be split so
Split = Sequence[tuple[Ints, Ints]]  # for each fold, the rows to learn from and the rows to test


def compare(samples: Samples, advance: Callable[[int], None]) -> dict[str, dict[str, Accuracies]]:
    """Accuracy by features, classifier and split. `advance` is called for each pair of the first two."""
    splits = dict(zip(SPLITS, _splits(samples), strict=True))
    table: dict[str, dict[str, Accuracies]] = {}
    for name, (first, stop) in FEATURES.items():
        features = samples.features[:, first * ORDER : stop * ORDER]
        table[name] = {}
        for kind, make in CLASSIFIERS.items():
            model = make_pipeline(StandardScaler(), make(features.shape[1]))
            accuracies = {title: _accuracy(model, features, samples.is_bore, split) for title, split in splits.items()}
            table[name][kind] = accuracies
            advance(1)
    return table


def _splits(samples: Samples) -> list[Split]:
    """In the order of SPLITS."""
    labels = samples.is_bore
    shuffled = list(StratifiedShuffleSplit(1, test_size=0.3, random_state=0).split(labels, labels))
    shuffled_folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(labels, labels))
    by_recording = []
    if len(set(samples.groups)) >= FOLDS:
        by_recording = list(StratifiedGroupKFold(FOLDS).split(labels, labels, samples.groups))
    return [shuffled, shuffled_folds, by_recording]


def _accuracy(model: Any, features: Floats, labels: Flags, split: Split) -> float | None:
    if not split or any(len(set(labels[train])) < 2 or not len(test) for train, test in split):
        return None
    right = []
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):  # both budgets are fixed on purpose
        for train, test in split:
            model.fit(features[train], labels[train])
            right.append(model.predict(features[test]) == labels[test])
    return round(float(np.concatenate(right).mean()), 4)
