"""A frozen linear layer in 8-bit integers, which processors with VNNI multiply about four times as fast as floats.

Each output has its own scale of weights, and each row of inputs its own scale and offset, so a row's result does not
depend on the other rows. A transformer has a few very large values, which would leave the rest few levels. So inputs
and weights are first turned by the same Hadamard matrix, which spreads those out and keeps every product.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from monitor.core.arrays import Floats
from monitor.dsp.jit import helper, kernel
from monitor.dsp.simd import LANES, load, new_rows, splat, store
from monitor.dsp.tracks import larger, smaller

_GROUP = 16  # vectors that one Hadamard matrix mixes
_LEAST_STEP = 1e-12
_TYPICAL_ROWS = 100  # for which oneDNN lays the weights out


def is_supported() -> bool:
    """Whether the processor has VNNI. Without that, oneDNN's sums of 8-bit products can overflow."""
    capabilities = torch.cpu.get_capabilities()
    has_vnni = capabilities.get("avx512_vnni") or capabilities.get("avx_vnni")
    return bool(has_vnni) and hasattr(torch.ops.onednn, "qlinear_pointwise")


class QuantisedLinear:
    """rows @ weight.T + bias. It calls the oneDNN operators that PyTorch's compiler uses for quantised layers."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        """`weight` is (outputs, inputs), and `bias` is (outputs,)."""
        n_outputs, n_inputs = weight.shape
        self._width = n_inputs + -n_inputs % (_GROUP * LANES)
        levels = np.empty((n_outputs, self._width), np.int8)
        scales = np.empty(n_outputs, np.float32)
        _quantise_weights(weight.contiguous().numpy(), levels, scales)
        self._scales = torch.from_numpy(scales)
        self._sums = levels.sum(axis=1, dtype=np.int32).astype(np.float32) * scales  # what an offset of 1 gives
        self._packed = torch.ops.onednn.qlinear_prepack(torch.from_numpy(levels), [_TYPICAL_ROWS, self._width])
        self._zero_points = torch.zeros(n_outputs, dtype=torch.int64)
        self._bias = bias.numpy().copy()

    def __call__(self, rows: Tensor) -> Tensor:
        """From (n, inputs) to (n, outputs), both float32."""
        levels = torch.empty((len(rows), self._width), dtype=torch.uint8)
        lows = np.empty(len(rows), np.float32)
        steps = np.empty(len(rows), np.float32)
        _quantise_inputs(rows.contiguous().numpy(), levels.numpy(), lows, steps)
        out: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self._scales, self._zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )
        _restore(out.numpy(), lows, steps, self._sums, self._bias)
        return out


@helper
def _mix_four(rows: Floats, first: int, step: int) -> None:
    """Apply the orthonormal Hadamard matrix of order 4 to four rows that are `step` apart."""
    a = load(rows, first) * splat(0.5)
    b = load(rows, first + step) * splat(0.5)
    c = load(rows, first + 2 * step) * splat(0.5)
    d = load(rows, first + 3 * step) * splat(0.5)
    store(rows, first, (a + b) + (c + d))
    store(rows, first + step, (a - b) + (c - d))
    store(rows, first + 2 * step, (a + b) - (c + d))
    store(rows, first + 3 * step, (a - b) - (c - d))


@helper
def _turn(values: Floats, out: Floats, extremes: Floats) -> tuple[float, float]:
    """Write the values to `out`, padded and turned, and return the lowest and highest. `extremes` is (2 rows)."""
    for i in range(len(values)):
        out[i] = values[i]
    for i in range(len(values), len(out)):
        out[i] = 0
    lows = splat(0.0)
    highs = splat(0.0)
    for group in range(0, len(out) // LANES, _GROUP):
        for i in range(4):
            _mix_four(out, group + 4 * i, 1)
        for i in range(4):
            _mix_four(out, group + i, 4)
        for i in range(_GROUP):
            lows = smaller(lows, load(out, group + i))
            highs = larger(highs, load(out, group + i))
    store(extremes, 0, lows)
    store(extremes, 1, highs)
    low = extremes[0]
    high = extremes[0]
    for extreme in extremes:
        low = min(low, extreme)
        high = max(high, extreme)
    return low, high


@kernel
def _quantise_weights(weight: Floats, levels: NDArray[np.int8], scales: Floats) -> None:
    """A turned weight is its level times its output's scale."""
    turned = new_rows(levels.shape[1] // LANES)
    extremes = new_rows(2)
    for output in range(len(weight)):
        low, high = _turn(weight[output], turned, extremes)
        scales[output] = max(-low, high) / 127 + _LEAST_STEP
        factor = np.float32(1) / scales[output]
        for column in range(len(turned)):
            levels[output, column] = np.int32(np.rint(turned[column] * factor))


@kernel
def _quantise_inputs(rows: Floats, levels: NDArray[np.uint8], lows: Floats, steps: Floats) -> None:
    """A turned input is its row's low, plus its level times its row's step."""
    turned = new_rows(levels.shape[1] // LANES)
    extremes = new_rows(2)
    for row in range(len(rows)):
        low, high = _turn(rows[row], turned, extremes)
        lows[row] = low
        steps[row] = (high - low) / 255 + _LEAST_STEP
        factor = np.float32(1) / steps[row]
        for column in range(len(turned)):
            levels[row, column] = np.int32((turned[column] - low) * factor + np.float32(0.5))


@kernel
def _restore(out: Floats, lows: Floats, steps: Floats, sums: Floats, bias: Floats) -> None:
    """Turn the products of the levels into those of the inputs, and add the bias."""
    for row in range(len(out)):
        low = lows[row]
        step = steps[row]
        for column in range(out.shape[1]):
            out[row, column] = out[row, column] * step + low * sums[column] + bias[column]
