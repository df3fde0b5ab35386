"""Fitting scikit-learn's two-class SVM, and calibrating its margins.

`features` is always (rows, features), and `labels` is (rows,), true for the positive class.
"""

from collections.abc import Sequence

import numpy as np
from scipy import linalg
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.learn.machine import KernelMachine

CACHE_MB = 1000  # for libsvm's kernel values


def fit_svm(
    features: Floats, labels: Flags, *, c: float, gamma: float, balanced: bool = False, emphasis: Doubles | float = 1.0
) -> KernelMachine:
    """An RBF C-SVC on standardised features times `emphasis`, (features,). `gamma` is divided by their number."""
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    deviation = features.std(axis=0, dtype=np.float64) + 1e-3
    scale = (deviation / emphasis).astype(np.float32)
    class_weight = "balanced" if balanced else None
    svc = SVC(C=c, gamma=gamma / features.shape[1], cache_size=CACHE_MB, class_weight=class_weight)
    svc.fit((features - mean) / scale, labels)
    return KernelMachine.from_svc(svc, mean, scale)


def extend_svm(
    known: KernelMachine, features: Floats, labels: Flags, *, c: float, weight: float, stressed: Flags | bool = False
) -> KernelMachine:
    """Fit again on new rows together with a fitted SVM's support vectors, which are all that it kept of its data.

    A new positive row weighs `weight` times as much as a support vector. A new negative row weighs less, unless
    it is marked in `stressed`, (rows,).
    """
    # Most of any recording is negative. Weighed alike, those rows would push the boundary into the positives.
    negative_share = 0.1
    if labels.any():
        negative_share = min(1, labels.sum() / max(np.sum(~labels), 1))
    new_weights = weight * np.where(labels | stressed, 1, negative_share)
    new_points = (features - known.mean) / known.scale
    known_labels = known.weights[:, 0] > 0

    svc = SVC(C=c, gamma=1.0, cache_size=CACHE_MB)
    svc.fit(
        np.concatenate([known.centres, new_points]),
        np.concatenate([known_labels, labels]),
        sample_weight=np.concatenate([np.ones(len(known.centres)), new_weights]),
    )
    return KernelMachine.from_svc(svc, known.mean, known.scale)


def merge_outputs(machines: Sequence[KernelMachine]) -> KernelMachine:
    """One machine with the outputs of all, which must share their scaling. A shared centre is kept once."""
    all_centres = np.concatenate([machine.centres for machine in machines])
    all_weights = linalg.block_diag(*(machine.weights for machine in machines))
    centres, centre_indices = np.unique(all_centres, axis=0, return_inverse=True)
    weights = np.zeros((len(centres), all_weights.shape[1]), np.float32)
    np.add.at(weights, centre_indices.ravel(), all_weights)
    bias = np.concatenate([machine.bias for machine in machines])
    return KernelMachine(machines[0].mean, machines[0].scale, centres, weights, bias)


def platt(margins: Doubles, labels: Flags) -> tuple[float, float]:
    """Platt scaling: the slope and offset that turn held-out margins, (rows,), into log odds."""
    fitted = LogisticRegression().fit(margins[:, None], labels)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
