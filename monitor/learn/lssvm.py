"""A least-squares SVM on a sample of centres (Nyström), so that memory and model size do not grow with the data."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import rbf_kernel

from monitor.arrays import Doubles, Floats, Ints
from monitor.learn.machine import KernelMachine

_BATCH = 4096


class Fit(NamedTuple):
    machine: KernelMachine
    held_out: Doubles  # each row's outputs from the machine fitted without its fold


def fit_lssvm(
    features: Floats, targets: Doubles, weights: Doubles, folds: Ints, *, n_centres: int, gamma: float, seed: int = 0
) -> Fit:
    """Fit (n, outputs) targets. `gamma` is per standardised feature, and the folds choose the ridge."""
    weights = weights / weights.mean()
    mean = features.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = ((features.std(axis=0, dtype=np.float64) + 1e-6) * np.sqrt(features.shape[1] / gamma)).astype(np.float32)
    points = (features - mean) / scale
    chosen = np.random.default_rng(seed).choice(
        len(points), min(n_centres, len(points)), False, weights / weights.sum()
    )
    centres = points[chosen]
    penalty = np.pad(rbf_kernel(centres.astype(np.float64), gamma=1) + 1e-4 * np.eye(len(centres)), (0, 1))

    def design(rows: Ints) -> Doubles:
        return np.pad(rbf_kernel(points[rows], centres, gamma=1), ((0, 0), (0, 1)), constant_values=1).astype(
            np.float64
        )

    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    batches = [np.array_split(part, -(-len(part) // _BATCH)) for part in parts]
    grams, moments = (np.zeros((len(parts), *penalty.shape)), np.zeros((len(parts), len(penalty), targets.shape[1])))
    for fold in range(len(parts)):
        for rows in batches[fold]:
            roots = np.sqrt(weights[rows, None])
            weighted = design(rows) * roots
            grams[fold] += weighted.T @ weighted
            moments[fold] += weighted.T @ (targets[rows] * roots)
    gram, moment = grams.sum(axis=0), moments.sum(axis=0)

    ridges = (0.1, 1.0, 10.0)
    held_out = np.empty((len(ridges), *targets.shape))
    for fold in range(len(parts)):
        solutions = np.array([
            linalg.cho_solve(linalg.cho_factor(gram - grams[fold] + ridge * penalty), moment - moments[fold])
            for ridge in ridges
        ])  # fmt: skip
        for rows in batches[fold]:
            held_out[:, rows] = design(rows) @ solutions
    best = int(np.einsum("rno,n->r", (held_out - targets) ** 2, weights).argmin())
    solution = linalg.cho_solve(linalg.cho_factor(gram + ridges[best] * penalty), moment).astype(np.float32)
    return Fit(KernelMachine(mean, scale, centres, solution[:-1], solution[-1]), held_out[best])
