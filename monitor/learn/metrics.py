"""Measures of agreement between the truth and a prediction, each of shape (examples,)."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import mean_absolute_error, r2_score, recall_score

from monitor.core.arrays import Doubles

DIGITS = 4


def concordance(truth: Doubles, predicted: Doubles) -> float:
    """Lin's concordance correlation coefficient (CCC): Pearson's r, less for a wrong mean or spread."""
    spread = truth.var() + predicted.var() + (truth.mean() - predicted.mean()) ** 2
    if not spread:
        return 0.0
    covariance = np.cov(truth, predicted, bias=True)[0, 1]
    return float(2 * covariance / spread)


def concordance_of_means(
    truth: float, predicted: float, truth_squared: float, predicted_squared: float, product: float
) -> float:
    """Lin's CCC, from the means of those five."""
    spread = truth_squared + predicted_squared - 2 * truth * predicted
    return 2 * (product - truth * predicted) / spread if spread > 1e-12 else 0.0


def correlation(truth: Doubles, predicted: Doubles) -> float:
    """Pearson's r, or 0 if either side is constant."""
    if not truth.std() or not predicted.std():
        return 0.0
    return float(np.corrcoef(truth, predicted)[0, 1])


def agreement(truth: Doubles, predicted: Doubles) -> dict[str, float]:
    """The measures that are reported for a regression, rounded."""
    measures = {
        "ccc": concordance(truth, predicted),
        "r": correlation(truth, predicted),
        "r2": r2_score(truth, predicted),
        "mae": mean_absolute_error(truth, predicted),
    }
    return {name: round(float(value), DIGITS) for name, value in measures.items()}


def mean_recall(truth: Sequence[str], predicted: Sequence[str]) -> float:
    """Unweighted average recall (UAR) over the classes in `truth`, from 0 to 1, rounded."""
    recall = recall_score(truth, predicted, labels=sorted(set(truth)), average="macro")
    return round(float(recall), DIGITS)
