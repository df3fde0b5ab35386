"""The least-squares support vector machine."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.validation import check_is_fitted, validate_data

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.learn.folds import group_folds
from monitor.learn.machine import KernelMachine

_BATCH = 4096


class LSSVM(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Regression with an RBF kernel, for one target or several.

    Up to `n_centres` rows it solves [[0, 1ᵀ], [1, K + I/C]] [b; α] = [0; y]. Beyond, the kernels sit on a
    sample of that many rows (Nyström), so neither memory nor the model grows with the data.

    The kernel is exp(−gamma ‖x − y‖² / total variance), after each feature is scaled to a deviation of
    `emphasis`, unless that is None. Cross-validation by `groups` chooses among several `C`, and leaves each
    row's prediction from the other folds in `held_out_`.
    """

    def __init__(
        self,
        C: float | Sequence[float] = (0.1, 1.0, 10.0),
        gamma: float = 0.5,
        n_centres: int = 3000,
        emphasis: ArrayLike | None = 1.0,
        random_state: int = 0,
    ) -> None:
        self.C, self.gamma, self.n_centres, self.emphasis, self.random_state = (
            C,
            gamma,
            n_centres,
            emphasis,
            random_state,
        )

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        features, wanted = validate_data(
            self, X, y, dtype=np.float32, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        self._flat, targets = wanted.ndim == 1, wanted.reshape(len(wanted), -1).astype(np.float64)
        weights = np.ones(len(targets)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        if weights.shape != (len(targets),) or not weights.any():
            raise ValueError("sample_weight needs one weight for each row, not all of them zero")
        weights = weights / weights.mean()
        mean, deviation = features.mean(axis=0, dtype=np.float64), features.std(axis=0, dtype=np.float64) + 1e-6
        scale = np.ones_like(deviation) if self.emphasis is None else deviation / np.asarray(self.emphasis)
        scale *= np.sqrt(np.sum((deviation / scale) ** 2) / self.gamma)
        mean, scale = mean.astype(np.float32), scale.astype(np.float32)
        points = (features - mean) / scale
        count = min(self.n_centres, int(np.count_nonzero(weights)))
        centres = points[
            np.random.default_rng(self.random_state).choice(len(points), count, False, weights / weights.sum())
        ]
        self.C_, solution, held_out = _solve(
            points, centres, targets, weights, group_folds(groups, len(points)), np.atleast_1d(self.C)
        )
        self.machine_ = KernelMachine(mean, scale, centres, solution[:-1], solution[-1])
        self.held_out_ = held_out.reshape(wanted.shape)
        return self

    def predict(self, X: ArrayLike) -> Doubles:
        check_is_fitted(self)
        outputs = self.machine_(validate_data(self, X, dtype=np.float32, reset=False))
        return np.asarray(outputs[:, 0] if self._flat else outputs, np.float64)


def _solve(
    points: Floats, centres: Floats, targets: Doubles, weights: Doubles, folds: Ints, choices: Doubles
) -> tuple[float, Floats, Doubles]:
    """The best C, its weights with the bias last, and its held-out predictions. Rows are read a batch at a time."""
    penalty = np.pad(rbf_kernel(centres.astype(np.float64), gamma=1) + 1e-5 * np.eye(len(centres)), (0, 1))

    def design(rows: Ints) -> Doubles:
        matrix = np.ones((len(rows), len(penalty)))
        matrix[:, :-1] = rbf_kernel(points[rows], centres, gamma=1)
        return matrix

    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    batches = [np.array_split(part, -(-len(part) // _BATCH)) for part in parts]
    grams, moments = np.zeros((len(parts), *penalty.shape)), np.zeros((len(parts), len(penalty), targets.shape[1]))
    for fold in range(len(parts)):
        for rows in batches[fold]:
            roots = np.sqrt(weights[rows, None])
            weighted = design(rows) * roots
            grams[fold] += weighted.T @ weighted
            moments[fold] += weighted.T @ (targets[rows] * roots)
    gram, moment = grams.sum(axis=0), moments.sum(axis=0)

    def solve(matrix: Doubles, right: Doubles, c: float) -> Doubles:
        return np.asarray(linalg.cho_solve(linalg.cho_factor(matrix + penalty / c, check_finite=False), right))

    held_out = np.empty((len(choices), *targets.shape))
    for fold in range(len(parts)):
        solutions = np.array([solve(gram - grams[fold], moment - moments[fold], c) for c in choices])
        for rows in batches[fold]:
            held_out[:, rows] = design(rows) @ solutions
    best = int(np.einsum("rno,n->r", (held_out - targets) ** 2, weights).argmin())
    return float(choices[best]), solve(gram, moment, choices[best]).astype(np.float32), held_out[best]
