import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.learn.folds import group_folds


@given(st.lists(st.integers(0, 60), min_size=2, max_size=200).filter(lambda g: len(set(g)) > 1), st.integers(1, 10))
def test_groups_go_to_the_folds_in_turn_whatever_their_size(groups, folds):
    """The published figures and the shipped models were made with these folds."""
    ranks = {group: rank for rank, group in enumerate(sorted(set(groups)))}
    expected = [ranks[group] % folds for group in groups]
    assert group_folds(groups, len(groups), folds).tolist() == expected


@pytest.mark.parametrize("groups", [None, ["one speaker"] * 22])
def test_without_two_groups_the_rows_are_shuffled_into_even_folds(groups):
    folds = group_folds(groups, 22, 4)
    assert np.bincount(folds).tolist() == [6, 6, 5, 5]
    assert folds.tolist() != (np.arange(22) % 4).tolist()
    assert folds.tolist() == group_folds(groups, 22, 4).tolist()


@pytest.mark.parametrize("n_rows", [0, 1, 2])
def test_fewer_rows_than_folds_have_a_fold_each(n_rows):
    assert sorted(group_folds(None, n_rows, 4)) == list(range(n_rows))
