"""Fitting scikit-learn's two-class SVM, and calibrating its margins.

`features` is always (rows, features), and `labels` is (rows,), true for the positive class.
"""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, optimize
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.dsp.rbf import pack_centres, rbf_scores
from monitor.learn.machine import KernelMachine

CACHE_MB = 1000  # for libsvm's kernel values
TOLERANCE = 0.02  # of margin, in a correction
JOINING_SHORTFALL = 0.05
MAX_JOINING = 700  # points in one round
MAX_ROUNDS = 8
MAX_STEPS = 300


def standardisation(features: Floats, emphasis: Doubles | float) -> tuple[Floats, Floats]:
    """The mean and the scale, each (features,), that give each feature a deviation of `emphasis`."""
    mean = features.mean(axis=0, dtype=np.float64)
    deviation = features.std(axis=0, dtype=np.float64) + 1e-3
    return mean.astype(np.float32), (deviation / emphasis).astype(np.float32)


def gaussian_kernel(points: Floats, centres: Floats) -> Floats:
    """(points, centres): exp(−‖point − centre‖²). It is built in place, since it may fill most of the memory."""
    kernel: Floats = points @ centres.T
    kernel *= 2
    kernel -= np.square(points).sum(axis=1)[:, None]
    kernel -= np.square(centres).sum(axis=1)
    return np.exp(kernel, out=kernel)


def fit_svm(
    features: Floats, labels: Flags, *, c: float, gamma: float, balanced: bool = False, emphasis: Doubles | float = 1.0
) -> KernelMachine:
    """An RBF C-SVC on standardised features times `emphasis`, (features,). `gamma` is divided by their number."""
    mean, scale = standardisation(features, emphasis)
    class_weight = "balanced" if balanced else None
    svc = SVC(C=c, gamma=gamma / features.shape[1], cache_size=CACHE_MB, class_weight=class_weight)
    svc.fit((features - mean) / scale, labels)
    return KernelMachine.from_svc(svc, mean, scale)


def adapt_svm(
    known: KernelMachine, features: Floats, labels: Flags, *, costs: Doubles, keeping_cost: float, boundary: float
) -> KernelMachine:
    """A fitted SVM plus the smallest correction that puts new rows a margin of 1 from `boundary`, each on its side.

    The correction is a sum of kernels with no bias, so far from the new rows nothing changes. The SVM's support
    vectors stand for its own data, and each is held back from moving towards the boundary. Each unit of margin that
    a row falls short costs its `costs`, (rows,), and each that a support vector loses costs `keeping_cost`.
    """
    n_known = len(known.centres)
    points = np.concatenate([known.centres, (features - known.mean) / known.scale])
    margins = known(points * known.scale + known.mean)[:, 0]
    signs = np.where(np.concatenate([margins[:n_known] > boundary, labels]), 1.0, -1.0)
    shortfalls = 1 - signs * (margins - boundary)
    shortfalls[:n_known] = np.minimum(shortfalls[:n_known], 0)
    limits = np.concatenate([np.full(n_known, keeping_cost), costs])

    weights = _correction(points, signs, shortfalls, limits)
    weights[:n_known] += known.weights[:, 0]
    used = weights != 0
    return KernelMachine(known.mean, known.scale, points[used], weights[used, None].astype(np.float32), known.bias)


def _correction(points: Floats, signs: Doubles, shortfalls: Doubles, limits: Doubles) -> Doubles:
    """(rows,): each point's weight. Points join the problem only once they fall short, so it stays small."""
    multipliers = np.zeros(len(points))
    gains = np.zeros(len(points))
    active = np.zeros(len(points), np.bool_)
    for _ in range(MAX_ROUNDS):
        wanting = np.where(active, 0, shortfalls - gains)
        joining = np.argsort(-wanting)[: min(np.sum(wanting > JOINING_SHORTFALL), MAX_JOINING)]
        if not len(joining):
            break
        active[joining] = True
        multipliers[active] = _solve_dual(
            points[active], signs[active], shortfalls[active], limits[active], multipliers[active]
        )
        used = multipliers > 0
        weights = (signs * multipliers)[used, None].astype(np.float32)
        gains = signs * rbf_scores(points, *pack_centres(points[used], weights))[:, 0]
    return signs * multipliers


def _solve_dual(points: Floats, signs: Doubles, shortfalls: Doubles, limits: Doubles, start: Doubles) -> Doubles:
    """(rows,): the multipliers of an SVM with no bias, whose rows each ask for their own margin. libsvm cannot."""
    kernel = gaussian_kernel(points, points)

    def loss_and_gradient(multipliers: Doubles) -> tuple[float, Doubles]:
        gains = signs * (kernel @ (signs * multipliers).astype(np.float32))
        return float(multipliers @ (gains / 2 - shortfalls)), gains - shortfalls

    options = {"gtol": TOLERANCE, "maxiter": MAX_STEPS}
    bounds = optimize.Bounds(0, limits)
    solution = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return np.asarray(solution.x)


def merge_outputs(machines: Sequence[KernelMachine]) -> KernelMachine:
    """One machine with the outputs of all, which must share their scaling. A shared centre is kept once."""
    all_centres = np.concatenate([machine.centres for machine in machines])
    all_weights = linalg.block_diag(*(machine.weights for machine in machines))
    centres, centre_indices = np.unique(all_centres, axis=0, return_inverse=True)
    weights = np.zeros((len(centres), all_weights.shape[1]), np.float32)
    np.add.at(weights, centre_indices.ravel(), all_weights)
    bias = np.concatenate([machine.bias for machine in machines])
    return KernelMachine(machines[0].mean, machines[0].scale, centres, weights, bias)


def platt(margins: Doubles, labels: Flags, weights: Doubles | None = None) -> tuple[float, float]:
    """Platt scaling: the slope and offset that turn held-out margins, (rows,), into log odds."""
    fitted = LogisticRegression().fit(margins[:, None], labels, sample_weight=weights)
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
