"""The least-squares support vector machine."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.validation import check_is_fitted, validate_data

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.learn.folds import group_folds
from monitor.learn.machine import KernelMachine

_BATCH_ROWS = 4096
_JITTER = 1e-5  # on the diagonal, so that equal centres leave the system solvable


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
        self.C = C
        self.gamma = gamma
        self.n_centres = n_centres
        self.emphasis = emphasis
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """`X` is (rows, features), and `y` is (rows,) or (rows, targets). The other two are (rows,)."""
        features, given_targets = validate_data(
            self, X, y, dtype=np.float32, multi_output=True, y_numeric=True, ensure_min_samples=2
        )
        n_rows = len(features)
        self._single_target = given_targets.ndim == 1
        targets = given_targets.reshape(n_rows, -1).astype(np.float64)
        weights = _row_weights(sample_weight, n_rows)
        mean, scale = self._scaling(features)
        points = (features - mean) / scale
        centres = self._draw_centres(points, weights)
        folds = group_folds(groups, n_rows)
        solution = _solve(points, centres, targets, weights, folds, np.atleast_1d(self.C))
        self.C_ = solution.c
        self.machine_ = KernelMachine(mean, scale, centres, solution.coefficients[:-1], solution.coefficients[-1])
        self.held_out_ = solution.held_out.reshape(given_targets.shape)
        return self

    def predict(self, X: ArrayLike) -> Doubles:
        """(rows,) or (rows, targets), as `y` was."""
        check_is_fitted(self)
        outputs = self.machine_(validate_data(self, X, dtype=np.float32, reset=False))
        if self._single_target:
            outputs = outputs[:, 0]
        return np.asarray(outputs, np.float64)

    def _scaling(self, features: Floats) -> tuple[Floats, Floats]:
        """The mean and the scale, each (features,), after which the kernel's γ is 1."""
        mean = features.mean(axis=0, dtype=np.float64)
        deviation = features.std(axis=0, dtype=np.float64) + 1e-6
        scale = np.ones_like(deviation) if self.emphasis is None else deviation / np.asarray(self.emphasis)
        total_variance = np.sum((deviation / scale) ** 2)
        scale *= np.sqrt(total_variance / self.gamma)
        return mean.astype(np.float32), scale.astype(np.float32)

    def _draw_centres(self, points: Floats, weights: Doubles) -> Floats:
        """(centres, features): rows of `points`, drawn by weight."""
        count = min(self.n_centres, int(np.count_nonzero(weights)))
        rng = np.random.default_rng(self.random_state)
        return points[rng.choice(len(points), count, replace=False, p=weights / weights.sum())]


def _row_weights(sample_weight: ArrayLike | None, n_rows: int) -> Doubles:
    """(n_rows,), with a mean of 1."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (n_rows,) or not weights.any():
        raise ValueError("sample_weight needs one weight for each row, not all of them zero")
    return np.asarray(weights / weights.mean())


class _Solution(NamedTuple):
    """The fit at the C that did best in cross-validation."""

    c: float
    coefficients: Floats  # (centres + 1, targets): each centre's weight, then the bias
    held_out: Doubles  # (rows, targets): each row's prediction from the other folds


def _design_matrix(points: Floats, centres: Floats) -> Doubles:
    """(points, centres + 1): the kernel's values, then a column of ones for the bias."""
    matrix = np.ones((len(points), len(centres) + 1))
    matrix[:, :-1] = rbf_kernel(points, centres, gamma=1)
    return matrix


def _solve(
    points: Floats, centres: Floats, targets: Doubles, weights: Doubles, folds: Ints, c_choices: Doubles
) -> _Solution:
    """Solve the normal equations for each fold and each C, and then for all rows at the best C.

    Rows are read a batch at a time. The equations without a fold are those of all rows less that fold's share.
    """
    size = len(centres) + 1
    penalty = rbf_kernel(centres.astype(np.float64), gamma=1) + _JITTER * np.eye(len(centres))
    penalty = np.pad(penalty, (0, 1))  # the bias goes unpenalised

    def regularised_solution(gram: Doubles, moment: Doubles, c: float) -> Doubles:
        factor = linalg.cho_factor(gram + penalty / c, check_finite=False)
        return np.asarray(linalg.cho_solve(factor, moment))

    fold_batches = []
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        fold_batches.append(np.array_split(rows, math.ceil(len(rows) / _BATCH_ROWS)))

    grams = np.zeros((len(fold_batches), size, size))
    moments = np.zeros((len(fold_batches), size, targets.shape[1]))
    for fold, batches in enumerate(fold_batches):
        for rows in batches:
            root_weights = np.sqrt(weights[rows, None])
            design = _design_matrix(points[rows], centres) * root_weights
            grams[fold] += design.T @ design
            moments[fold] += design.T @ (targets[rows] * root_weights)
    gram = grams.sum(axis=0)
    moment = moments.sum(axis=0)

    held_out = np.empty((len(c_choices), *targets.shape))
    for fold, batches in enumerate(fold_batches):
        solutions = np.array([regularised_solution(gram - grams[fold], moment - moments[fold], c) for c in c_choices])
        for rows in batches:
            held_out[:, rows] = _design_matrix(points[rows], centres) @ solutions
    errors = np.einsum("crt,r->c", (held_out - targets) ** 2, weights)  # over choices, rows and targets
    best = int(errors.argmin())
    coefficients = regularised_solution(gram, moment, c_choices[best])
    return _Solution(float(c_choices[best]), coefficients.astype(np.float32), held_out[best])
