"""A reduced SVM (Lee and Mangasarian, 2001), for more rows than libsvm can take.

It learns from every row, with a squared hinge loss, but only a few thousand of them become its support vectors. So
its size, and the time that it takes to score a window, are chosen and do not grow with the data.
"""

import numpy as np
from scipy import linalg

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.learn.machine import KernelMachine
from monitor.learn.svm import gaussian_kernel, standardisation

NEWTON_STEPS = 3
TRIAL_SHARE = 0.2  # of the centres, in a first fit that shows which rows are hard
RIDGE = 2e-3  # keeps the equations solvable where two centres nearly coincide


def fit_reduced_svm(
    features: Floats, labels: Flags, *, c: float, gamma: float, n_centres: int, emphasis: Doubles | float = 1.0
) -> KernelMachine:
    """An RBF SVM on standardised (rows, features) times `emphasis`. `gamma` is divided by their number."""
    mean, scale = standardisation(features, emphasis * np.sqrt(gamma / features.shape[1]))
    points = (features - mean) / scale
    signs = np.where(labels, 1, -1).astype(np.float32)

    shuffled = np.random.default_rng(0).permutation(len(points))
    trial_centres = points[shuffled[: max(round(TRIAL_SHARE * n_centres), 1)]]
    _, is_hard = _solve(points, signs, trial_centres, c, np.ones(len(points), np.bool_))
    hard_first = shuffled[np.argsort(~is_hard[shuffled], kind="stable")]
    centres = points[hard_first[:n_centres]]
    solution, _ = _solve(points, signs, centres, c, is_hard)
    return KernelMachine(mean, scale, centres, solution[:-1, None], solution[-1:])


def _solve(points: Floats, signs: Floats, centres: Floats, c: float, is_hard: Flags) -> tuple[Floats, Flags]:
    """The (centres + 1,) weights and bias, and which rows are left inside the margin. `is_hard` is a first guess."""
    kernel = gaussian_kernel(points, centres)
    kernel_mean = kernel.mean(axis=0)
    kernel -= kernel_mean  # or float32 would lose the small differences between its columns
    penalty = (gaussian_kernel(centres, centres) + RIDGE * np.eye(len(centres))) / (2 * c)
    for _ in range(NEWTON_STEPS):
        hard = kernel[is_hard]
        hard_mean = hard.mean(axis=0)
        hard -= hard_mean
        weights = linalg.solve(hard.T @ hard + penalty, hard.T @ signs[is_hard], assume_a="pos").astype(np.float32)
        bias = signs[is_hard].mean() - hard_mean @ weights
        is_hard = signs * (kernel @ weights + bias) < 1
    return np.append(weights, bias - kernel_mean @ weights), is_hard
