import numpy as np
from sklearn.svm import SVC

from monitor.learn.lssvm import fit_lssvm
from monitor.learn.svm import extend_svm, fit_svm

POINTS = np.random.default_rng(0).normal([5, -3, 0], [2, 0.1, 1], (600, 3)).astype(np.float32)
UNIT = (POINTS - POINTS.mean(axis=0)) / POINTS.std(axis=0)
INSIDE = np.linalg.norm(UNIT, axis=1) < 1.4


def test_scoring_equals_scikit_learn():
    machine = fit_svm(POINTS, INSIDE, c=3, gamma=1.5)
    standard = (POINTS - machine.mean) / (POINTS.std(axis=0) + 1e-3)
    expected = SVC(C=3, gamma=0.5).fit(standard, INSIDE).decision_function(standard)
    np.testing.assert_allclose(machine(POINTS)[:, 0], expected, atol=5e-3)


def test_extending_learns_the_new_and_keeps_the_old():
    known, new = fit_svm(POINTS, INSIDE, c=3, gamma=1.5), POINTS[INSIDE][:50] + np.float32([14, 0, 0])
    extended = extend_svm(known, new, np.ones(50, bool), c=3, weight=4)
    assert (known(new) < 0).all()
    assert (extended(new) > 0).all()
    assert np.mean((extended(POINTS)[:, 0] > 0) == INSIDE) > 0.95


def test_the_lssvm_predicts_a_curve_and_cannot_predict_noise():
    targets = np.column_stack([np.sin(UNIT[:, 0]), np.random.default_rng(1).normal(size=600)])
    machine, held_out = fit_lssvm(POINTS, targets, np.ones(600), np.arange(600) % 3, n_centres=200, gamma=1)
    curve, chance = (np.corrcoef(held_out[:, column], targets[:, column])[0, 1] for column in range(2))
    assert curve > 0.97
    assert abs(chance) < 0.15
    assert np.abs(machine(POINTS)[:, 0] - targets[:, 0]).mean() < 0.15
