"""Empirical mode decomposition (Huang et al., 1998)."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import helper, kernel, summing_kernel
from monitor.dsp.simd import DOUBLE_LANES, load_doubles, splat_double, store_doubles

Positions: TypeAlias = NDArray[np.int32]  # of samples

SIFTS = 8  # a fixed number keeps each mode's band steady from one signal to the next

_MAXIMUM = 1  # the marks of samples. Others have 0
_MINIMUM = 2
_WORD = 8  # marks, which are passed over together if all are 0
_LANE_NUMBERS = np.arange(DOUBLE_LANES, dtype=np.float64)


class Decomposer:
    """Decomposes signals of one length. It keeps its memory between them, since fresh pages cost a third as much again.

    The first axis of each of its tables is the upper and the lower envelope.
    """

    def __init__(self, length: int, n_modes: int) -> None:
        self._modes = np.empty((n_modes, length))
        self._residual = np.empty(length)
        most_knots = length // 2 + 4
        self._marks = np.zeros(length + -length % _WORD, np.uint8)
        self._words = self._marks.view(np.uint64)
        self._extrema = np.empty(len(self._marks) + 1, np.int32)
        self._knots = np.empty((2, most_knots), np.int32)
        self._heights = np.empty((2, most_knots))
        self._slopes = np.empty((2, most_knots))  # of the straight line to the next knot
        self._ratios = np.empty((2, most_knots))
        self._curvatures = np.empty((2, most_knots))  # the spline's second derivative at each knot
        self._envelopes = np.empty((2, length + DOUBLE_LANES))

    def modes(self, samples: Floats) -> Doubles:
        """(modes, samples), from the fastest oscillation to the slowest. Those that the signal lacks are zero.

        The next call overwrites them.
        """
        self._residual[:] = samples
        for index, mode in enumerate(self._modes):
            mode[:] = self._residual
            if not self._sift(mode):  # what is left is a trend
                self._modes[index:] = 0
                break
            for _ in range(SIFTS - 1):
                if not self._sift(mode):
                    break
            self._residual -= mode
        return self._modes

    def _sift(self, x: Doubles) -> bool:
        """Subtract the mean of the natural cubic splines through the maxima and the minima, if there are enough."""
        lasts = _find_knots(x, self._marks, self._words, self._extrema, self._knots)
        if min(lasts) < 3:
            return False
        for side, last in enumerate(lasts):
            _measure_knots(x, self._knots[side, : last + 1], self._heights[side], self._slopes[side])
        _find_curvatures(self._knots, self._slopes, *lasts, self._ratios, self._curvatures)
        for side, last in enumerate(lasts):
            knots = self._knots[side, : last + 1]
            _draw(knots, self._heights[side], self._slopes[side], self._curvatures[side], self._envelopes[side])
        _subtract_mean(self._envelopes, x)
        return True


@kernel
def _find_knots(
    x: Doubles, marks: NDArray[np.uint8], words: NDArray[np.uint64], extrema: Positions, knots: Positions
) -> tuple[int, int]:
    """Write each envelope's knots, which are its extrema and both ends, and return the index of each one's last.

    Every candidate is written, and stays only if it counts, since a branch would often be mispredicted.
    """
    for i in range(len(x) - 2):
        is_maximum = (x[i + 1] > x[i]) & (x[i + 1] >= x[i + 2])
        is_minimum = (x[i + 1] < x[i]) & (x[i + 1] <= x[i + 2])
        marks[i + 1] = (_MAXIMUM if is_maximum else 0) | (_MINIMUM if is_minimum else 0)
    count = 0
    for word in range(len(words)):
        if words[word]:
            for place in range(_WORD):
                extrema[np.uint64(count)] = word * _WORD + place
                count += marks[np.uint64(word * _WORD + place)] != 0

    last_upper = 1
    last_lower = 1
    for index in range(count):
        extremum = np.uint32(extrema[index])
        knots[0, np.uint64(last_upper)] = extremum
        knots[1, np.uint64(last_lower)] = extremum
        last_upper += marks[extremum] == _MAXIMUM
        last_lower += marks[extremum] == _MINIMUM
    knots[0, 0] = 0
    knots[1, 0] = 0
    knots[0, last_upper] = len(x) - 1
    knots[1, last_lower] = len(x) - 1
    return last_upper, last_lower


@kernel
def _measure_knots(x: Doubles, knots: Positions, heights: Doubles, slopes: Doubles) -> None:
    last = len(knots) - 1
    for k in range(last):
        heights[k] = x[np.uint32(knots[k])]
    heights[0] = heights[1]  # the ends are level with their neighbours
    heights[last] = heights[last - 1]
    for k in range(last):
        slopes[k] = (heights[k + 1] - heights[k]) / (knots[k + 1] - knots[k])


@helper
def _eliminate(
    knots: Positions, slopes: Doubles, side: int, k: int, ratio: float, curvature: float
) -> tuple[float, float]:
    """The ratio and the provisional curvature of knot k + 1, from those of knot k."""
    left = float(knots[side, k + 1] - knots[side, k])
    right = float(knots[side, k + 2] - knots[side, k + 1])
    scale = 1 / (2 * (left + right) - left * ratio)
    return right * scale, (6 * (slopes[side, k + 1] - slopes[side, k]) - left * curvature) * scale


@summing_kernel
def _find_curvatures(
    knots: Positions, slopes: Doubles, last_upper: int, last_lower: int, ratios: Doubles, curvatures: Doubles
) -> None:
    """Solve both tridiagonal systems by Thomas's algorithm. Each goes on while the other waits for a division."""
    upper = (0.0, 0.0)
    lower = (0.0, 0.0)
    for k in range(max(last_upper, last_lower) - 1):
        if k < last_upper - 1:
            upper = _eliminate(knots, slopes, 0, k, *upper)
            ratios[0, k + 1], curvatures[0, k + 1] = upper
        if k < last_lower - 1:
            lower = _eliminate(knots, slopes, 1, k, *lower)
            ratios[1, k + 1], curvatures[1, k + 1] = lower
    for side in range(2):
        last = last_lower if side else last_upper
        curvature = 0.0
        curvatures[side, 0] = 0
        curvatures[side, last] = 0
        for k in range(last - 1, 0, -1):
            curvature = curvatures[side, np.uint64(k)] - ratios[side, np.uint64(k)] * curvature
            curvatures[side, np.uint64(k)] = curvature


@kernel
def _draw(knots: Positions, heights: Doubles, slopes: Doubles, curvatures: Doubles, out: Doubles) -> None:
    """Write the spline. A piece's last vector runs over into the next piece, which then overwrites it."""
    last = len(knots) - 1
    for k in range(last):
        width = knots[k + 1] - knots[k]
        constant = splat_double(heights[k])
        linear = splat_double(slopes[k] - width * (2 * curvatures[k] + curvatures[k + 1]) * (1 / 6))
        quadratic = splat_double(curvatures[k] / 2)
        cubic = splat_double((curvatures[k + 1] - curvatures[k]) / (6 * width))
        t = load_doubles(_LANE_NUMBERS, 0)
        position = knots[k]
        stop = knots[k + 1]
        while position < stop:
            store_doubles(out, position, constant + t * (linear + t * (quadratic + t * cubic)))
            t = t + splat_double(DOUBLE_LANES)
            position += DOUBLE_LANES
    out[knots[last]] = heights[last]


@kernel
def _subtract_mean(envelopes: Doubles, x: Doubles) -> None:
    for i in range(len(x)):
        x[i] -= 0.5 * (envelopes[0, i] + envelopes[1, i])
