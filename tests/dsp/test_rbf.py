import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from monitor.dsp.rbf import pack_centres, rbf_scores


def check(n_centres, n_features, n_outputs, n_points):
    rng = np.random.default_rng(n_centres)
    centres = rng.normal(0, 0.6, (n_centres, n_features)).astype(np.float32)
    points = rng.normal(0, 0.6, (n_points, n_features)).astype(np.float32)
    points[:1] *= 1000  # far from every centre
    weights = rng.normal(size=(n_centres, n_outputs)).astype(np.float32)
    packed = pack_centres(centres, weights)
    scores = rbf_scores(points, *packed)
    differences = points[:, None].astype(float) - centres
    expected = np.exp(-(differences**2).sum(axis=2)) @ weights
    np.testing.assert_allclose(scores, expected, atol=2e-5)
    np.testing.assert_array_equal(rbf_scores(points[-1:], *packed), scores[-1:])


@given(st.integers(1, 200), st.integers(1, 12), st.integers(1, 8), st.integers(0, 40))
def test_equals_the_formula_whatever_the_batch(n_centres, n_features, n_outputs, n_points):
    check(n_centres, n_features, n_outputs, n_points)
