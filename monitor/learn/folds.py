"""Folds for cross-validation."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold

from monitor.core.arrays import Ints

FOLDS = 4


def group_folds(groups: ArrayLike | None, n_rows: int, folds: int = FOLDS) -> Ints:
    """(n_rows,): each row's fold, from 0, which is the same throughout a group.

    The folds have equal numbers of groups, give or take one. With fewer groups than folds, the last folds are empty.
    With no groups or only one, each row is a group of its own, and the rows are shuffled.
    """
    group_of_row = _number_groups(groups, n_rows)
    n_groups = int(group_of_row.max(initial=0)) + 1
    fold_of_group = np.zeros(n_groups, np.int64)
    if min(folds, n_groups) > 1:
        # GroupKFold sees each group once, so that it balances groups and not rows. It starts from the highest
        # label, so the labels run backwards to put the first group in the first fold.
        labels = np.arange(n_groups)[::-1]
        splits = GroupKFold(min(folds, n_groups)).split(labels, groups=labels)
        for fold, (_, held_out) in enumerate(splits):
            fold_of_group[held_out] = fold
    return fold_of_group[group_of_row]


def _number_groups(groups: ArrayLike | None, n_rows: int) -> Ints:
    """(n_rows,): the number of each row's group, from 0, in order of name."""
    if groups is not None:
        names, numbers = np.unique(np.asarray(groups), return_inverse=True)
        if len(names) > 1:
            return np.asarray(numbers, np.int64)
    return np.random.default_rng(0).permutation(n_rows)
