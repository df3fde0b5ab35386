"""A dense layer. BLAS would round a row differently in batches of different sizes, and block size would then matter."""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import helper, lean_kernel
from monitor.dsp.simd import LANES, Vec, if_less, load, new_rows, splat, store

# The sums of TILE rows and PANEL outputs stay in registers. NEON and AVX2 have room for these eight vectors too.
TILE = 4
PANEL = 2 * LANES


class Dense:
    """rows @ weights + bias, with the weights laid out once in the order in which the kernel reads them."""

    def __init__(self, weights: Floats, bias: Floats, *, rectified: bool = False) -> None:
        """`weights` is (inputs, outputs) and `bias` is (outputs,). A `rectified` layer gives nothing below 0."""
        self._n_inputs, self._n_outputs = weights.shape
        self._floor = 0.0 if rectified else -np.inf
        table = np.pad(np.vstack([bias, weights]), ((0, 0), (0, -self._n_outputs % PANEL)))
        self._padded_width = table.shape[1]
        self._panels = new_rows(table.size // LANES)  # (panels, 1 + inputs, PANEL), each with its bias first
        self._panels[:] = table.reshape(len(table), -1, PANEL).transpose(1, 0, 2).ravel()

    def __call__(self, rows: Floats) -> Floats:
        """From (n, inputs) to (n, outputs). A row's result does not depend on the other rows."""
        if rows.shape[1] != self._n_inputs:
            raise ValueError(f"expected {self._n_inputs} features, not {rows.shape[1]}")
        out = np.empty((len(rows), self._padded_width), np.float32)
        _apply(np.ascontiguousarray(rows, np.float32), self._panels, self._floor, out)
        return np.ascontiguousarray(out[:, : self._n_outputs])


@helper
def _write(out: Floats, row: int, panel: int, low: Vec, high: Vec, floor: Vec) -> None:
    """Write one panel of a row of `out`, (n, panels × PANEL)."""
    first = (row * out.shape[1] + panel * PANEL) // LANES
    store(out, first, if_less(low, floor, floor, low))
    store(out, first + 1, if_less(high, floor, floor, high))


@lean_kernel
def _apply(rows: Floats, panels: Floats, floor: float, out: Floats) -> None:
    n_inputs = rows.shape[1]
    last = len(rows) - 1
    for panel in range(out.shape[1] // PANEL):
        first = 2 * panel * (n_inputs + 1)
        for row0 in range(0, len(rows), TILE):
            # The last row fills up a ragged tile.
            row1 = min(row0 + 1, last)
            row2 = min(row0 + 2, last)
            row3 = min(row0 + 3, last)
            low0 = low1 = low2 = low3 = load(panels, first)
            high0 = high1 = high2 = high3 = load(panels, first + 1)
            for column in range(n_inputs):
                low_weights = load(panels, first + 2 * column + 2)
                high_weights = load(panels, first + 2 * column + 3)
                x0 = splat(rows[row0, column])
                x1 = splat(rows[row1, column])
                x2 = splat(rows[row2, column])
                x3 = splat(rows[row3, column])
                low0 = low0 + x0 * low_weights
                low1 = low1 + x1 * low_weights
                low2 = low2 + x2 * low_weights
                low3 = low3 + x3 * low_weights
                high0 = high0 + x0 * high_weights
                high1 = high1 + x1 * high_weights
                high2 = high2 + x2 * high_weights
                high3 = high3 + x3 * high_weights
            _write(out, row0, panel, low0, high0, splat(floor))
            _write(out, row1, panel, low1, high1, splat(floor))
            _write(out, row2, panel, low2, high2, splat(floor))
            _write(out, row3, panel, low3, high3, splat(floor))
