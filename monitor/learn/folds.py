"""Dealing rows into folds for cross-validation."""

import numpy as np
from numpy.typing import ArrayLike

from monitor.core.arrays import Ints

FOLDS = 4


def group_folds(groups: ArrayLike | None, n_rows: int, folds: int = FOLDS) -> Ints:
    """A fold for each row, the same throughout a group. With fewer than two groups, each row is its own."""
    if groups is not None:
        names, places = np.unique(np.asarray(groups), return_inverse=True)
        if len(names) > 1:
            return np.asarray(places % folds, np.int64)
    return np.random.default_rng(0).permutation(n_rows) % folds
