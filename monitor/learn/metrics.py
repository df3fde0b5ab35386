"""Measures of agreement."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import mean_absolute_error, r2_score

from monitor.core.arrays import Doubles


def concordance(truth: Doubles, predicted: Doubles) -> float:
    """Lin's concordance correlation coefficient (CCC): Pearson's r, less for a wrong mean or spread."""
    spread = truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2
    return float(2 * np.cov(truth, predicted, bias=True)[0, 1] / spread) if spread else 0.0


def agreement(truth: Doubles, predicted: Doubles) -> dict[str, float]:
    r = np.corrcoef(truth, predicted)[0, 1] if truth.std() and predicted.std() else 0.0
    values = (concordance(truth, predicted), r, r2_score(truth, predicted), mean_absolute_error(truth, predicted))
    return {name: round(float(value), 4) for name, value in zip(("ccc", "r", "r2", "mae"), values, strict=True)}


def mean_recall(truth: Sequence[str], guesses: Sequence[str]) -> float:
    """Unweighted average recall (UAR), over the classes in `truth`."""
    labels, right = np.array(truth), np.array(truth) == np.array(guesses)
    return round(float(np.mean([right[labels == name].mean() for name in set(truth)])), 4)
