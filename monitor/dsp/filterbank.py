"""Recursive filters side by side, one in each lane, and the energy that each lets through."""

import numpy as np

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.dsp.jit import helper, lean_kernel
from monitor.dsp.simd import DOUBLE_LANES, DoubleVec, if_less, load_doubles, splat_double, store_doubles

WIDTH = 8  # filters in a bank, on any CPU
N_SECTIONS = 3
ENERGY, SMOOTHED, MOST = range(3)  # the measures of a slice

_BAND_PASS = (1, 0, -1)  # the numerator of each section of a Butterworth band-pass
_NEGLIGIBLE = 1e-60  # in silence, smaller values would fade into the slow subnormal numbers
_SMOOTHED_ROW = 2 * (N_SECTIONS + 1)  # of the state. Before it lie two past values of the input and of each section

_Pair = tuple[DoubleVec, DoubleVec]


class FilterBank:
    """Up to WIDTH filters on one stream. How the stream's slices are split into blocks changes no bit of a result."""

    def __init__(self, filters: Doubles, decay: float = 0.0) -> None:
        """`filters` is (filters, N_SECTIONS, 6), as scipy's second-order sections.

        With a `decay` for each sample, the power of each output is also smoothed exponentially.
        """
        self._count = len(filters)
        self._decay = decay
        numerators = filters[:, :, :3] / filters[:, :, :1]
        self._is_general = decay > 0 or not np.allclose(numerators, _BAND_PASS, rtol=0, atol=1e-15)
        self._coefficients = np.zeros((N_SECTIONS, 4, WIDTH))  # b1, b2, a1 and a2, where b0 and a0 are 1
        self._coefficients[:, :2, : self._count] = numerators[:, :, 1:].transpose(1, 2, 0)
        self._coefficients[:, 2:, : self._count] = filters[:, :, 4:].transpose(1, 2, 0)
        power_gains = np.square(filters[:, :, 0].prod(axis=1))
        self._scales = np.outer([1, 1 - decay, 1 - decay], power_gains)  # (measures, filters): what the kernel omits
        self._state = np.zeros((_SMOOTHED_ROW + 1, WIDTH))

    def push(self, samples: Floats, stops: Ints) -> Doubles:
        """(slices, measures, filters), for the next (samples,) and the (slices,) indices at which its slices end.

        ENERGY is the sum of squares. SMOOTHED is the smoothed power at the slice's end, and MOST its highest.
        """
        out = np.empty((len(stops), 3, WIDTH))
        _filter(samples, stops, self._coefficients, self._is_general, self._decay, self._state, out)
        return out[:, :, : self._count] * self._scales


@lean_kernel
def _filter(
    samples: Floats, stops: Ints, coefficients: Doubles, is_general: bool, decay: float, state: Doubles, out: Doubles
) -> None:
    """Fill `out`, (slices, measures, WIDTH). Unless it `is_general`, all are band-passes, and nothing is smoothed."""
    start = 0
    for index in range(len(stops)):
        part = samples[start : stops[index]]
        for lane in range(0, WIDTH, DOUBLE_LANES):
            _filter_slice(part, coefficients, is_general, decay, state, lane, out[index])
        start = stops[index]


@helper
def _filter_slice(
    samples: Floats, coefficients: Doubles, is_general: bool, decay: float, state: Doubles, lane: int, out: Doubles
) -> None:
    """One vector of filters from `lane` on. They are in direct form I, where a sample waits least for the last."""
    numerator0 = _load_pair(coefficients, 0, lane)
    denominator0 = _load_pair(coefficients, 2, lane)
    numerator1 = _load_pair(coefficients, 4, lane)
    denominator1 = _load_pair(coefficients, 6, lane)
    numerator2 = _load_pair(coefficients, 8, lane)
    denominator2 = _load_pair(coefficients, 10, lane)
    inputs = _load_pair(state, 0, lane)  # each pair is the last value, and the one before
    outputs0 = _load_pair(state, 2, lane)
    outputs1 = _load_pair(state, 4, lane)
    outputs2 = _load_pair(state, 6, lane)
    smoothed = load_doubles(state, _SMOOTHED_ROW * WIDTH + lane)
    energy = splat_double(0.0)
    most = splat_double(0.0)
    for t in range(len(samples)):
        x = splat_double(samples[t])
        y0 = _section(x, inputs, outputs0, numerator0, denominator0, is_general)
        y1 = _section(y0, outputs0, outputs1, numerator1, denominator1, is_general)
        y2 = _section(y1, outputs1, outputs2, numerator2, denominator2, is_general)
        inputs = (x, inputs[0])
        outputs0 = (y0, outputs0[0])
        outputs1 = (y1, outputs1[0])
        outputs2 = (y2, outputs2[0])
        square = y2 * y2
        energy = energy + square
        if is_general:
            smoothed = splat_double(decay) * smoothed + square
            most = if_less(most, smoothed, smoothed, most)
    for row, value in enumerate(inputs + outputs0 + outputs1 + outputs2 + (smoothed,)):
        kept = if_less(value * value, splat_double(_NEGLIGIBLE**2), splat_double(0.0), value)
        store_doubles(state, row * WIDTH + lane, kept)
    store_doubles(out, ENERGY * WIDTH + lane, energy)
    store_doubles(out, SMOOTHED * WIDTH + lane, smoothed)
    store_doubles(out, MOST * WIDTH + lane, most)


@helper
def _load_pair(table: Doubles, row: int, lane: int) -> _Pair:
    """Two successive rows of a table that is WIDTH wide."""
    return load_doubles(table, row * WIDTH + lane), load_doubles(table, (row + 1) * WIDTH + lane)


@helper
def _section(x: DoubleVec, inputs: _Pair, outputs: _Pair, b: _Pair, a: _Pair, is_general: bool) -> DoubleVec:
    """The next output of a second-order section."""
    forward = x + b[1] * inputs[1] + b[0] * inputs[0] if is_general else x - inputs[1]
    return forward - a[1] * outputs[1] - a[0] * outputs[0]
