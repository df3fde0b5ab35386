import numpy as np
from sklearn.svm import SVC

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
    known = fit_svm(POINTS, INSIDE, c=3, gamma=1.5)
    new = POINTS[INSIDE][:50] + np.float32([14, 0, 0])
    extended = extend_svm(known, new, np.ones(50, bool), c=3, weight=4)
    assert (known(new) < 0).all()
    assert (extended(new) > 0).all()
    assert np.mean((extended(POINTS)[:, 0] > 0) == INSIDE) > 0.95
