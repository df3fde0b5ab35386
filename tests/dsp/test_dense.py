"""The dense layer and the matrix logarithm, against NumPy."""

import numpy as np
import pytest

from monitor.dsp.dense import Dense
from monitor.dsp.matrix_log import matrix_log


@pytest.mark.parametrize(("n_rows", "n_inputs", "n_outputs"), [(0, 3, 2), (1, 1, 1), (7, 83, 33), (12, 40, 64)])
def test_a_layer_equals_the_product_and_a_row_does_not_depend_on_its_batch(n_rows, n_inputs, n_outputs):
    rng = np.random.default_rng(n_rows)
    rows = rng.standard_normal((n_rows, n_inputs), np.float32)
    weights = rng.standard_normal((n_inputs, n_outputs), np.float32)
    bias = rng.standard_normal(n_outputs, np.float32)
    layer = Dense(weights, bias)
    together = layer(rows)
    np.testing.assert_allclose(together, rows @ weights + bias, atol=1e-4)
    np.testing.assert_array_equal(Dense(weights, bias, rectified=True)(rows), together.clip(min=0))
    for row, expected in zip(rows, together, strict=True):
        np.testing.assert_array_equal(layer(row[None])[0], expected)


def test_a_layer_refuses_rows_of_another_width():
    with pytest.raises(ValueError, match="expected 3 features, not 4"):
        Dense(np.ones((3, 2), np.float32), np.ones(2, np.float32))(np.ones((1, 4), np.float32))


@pytest.mark.parametrize("largest", [0.02, 1.0, 200.0])
def test_the_matrix_logarithm_takes_the_log_of_each_eigenvalue(largest):
    axes, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(16, 16)))
    variances = np.geomspace(0.02, largest, 16)
    out = np.empty(136, np.float32)
    matrix_log((axes * variances @ axes.T).astype(np.float32), 0.02, out)
    expected = axes * np.log(variances) @ axes.T
    np.testing.assert_allclose(out, expected[np.triu_indices(16)], atol=2e-4)
