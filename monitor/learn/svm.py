"""Fitting scikit-learn's two-class SVM, and calibrating its margins."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.learn.machine import KernelMachine


def fit_svm(
    features: Floats, labels: Flags, *, c: float, gamma: float, balanced: bool = False, emphasis: Doubles | float = 1.0
) -> KernelMachine:
    """An RBF C-SVC on standardised features times `emphasis`. `gamma` is divided by their number."""
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = ((features.std(axis=0, dtype=np.float64) + 1e-3) / emphasis).astype(np.float32)
    svc = SVC(C=c, gamma=gamma / features.shape[1], cache_size=1000, class_weight="balanced" if balanced else None)
    return KernelMachine.from_svc(svc.fit((features - mean) / scale, labels), mean, scale)


def extend_svm(
    known: KernelMachine, features: Floats, labels: Flags, *, c: float, weight: float, stressed: Flags | bool = False
) -> KernelMachine:
    """Fit again on new rows together with a fitted SVM's support vectors, which are all that it kept of its data.

    `stressed` rows have their full weight, whatever their class.
    """
    points = np.concatenate([known.centres, (features - known.mean) / known.scale])
    # Most of any recording is negative. Weighed alike, those rows would push the boundary into the positives.
    balance = min(1, labels.sum() / max(np.sum(~labels), 1)) if labels.any() else 0.1
    weights = np.concatenate([np.ones(len(known.centres)), weight * np.where(labels | stressed, 1, balance)])
    svc = SVC(C=c, gamma=1.0, cache_size=1000).fit(points, np.concatenate([known.weights[:, 0] > 0, labels]), weights)
    return KernelMachine.from_svc(svc, known.mean, known.scale)


def side_by_side(machines: Sequence[KernelMachine]) -> KernelMachine:
    """One machine with the outputs of all, which must share their scaling. A shared centre is kept once."""
    centres, places = np.unique(np.concatenate([one.centres for one in machines]), axis=0, return_inverse=True)
    stacked = linalg.block_diag(*(one.weights for one in machines))
    weights = np.zeros((len(centres), stacked.shape[1]), np.float32)
    np.add.at(weights, places.ravel(), stacked)
    bias = np.concatenate([one.bias for one in machines])
    return KernelMachine(machines[0].mean, machines[0].scale, centres, weights, bias)


def platt(margins: Doubles, labels: Flags) -> tuple[float, float]:
    """The slope and offset that turn held-out margins into log odds."""
    fitted = LogisticRegression().fit(margins[:, None], labels)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
