"""Empirical mode decomposition (Huang et al., 1998)."""

import numpy as np

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.dsp.jit import helper, kernel

SIFTS = 8  # a fixed number keeps each mode's band steady from one signal to the next


def modes(samples: Floats, count: int) -> Doubles:
    """(count, samples), from the fastest oscillation to the slowest. Those that the signal lacks are zero."""
    out = np.zeros((count, len(samples)))
    _decompose(samples.astype(np.float64), out)
    return out


@helper
def _add_half_envelope(x: Doubles, sign: float, knots: Ints, work: Doubles, total: Doubles) -> bool:
    """Add half the natural cubic spline through the maxima of `sign * x`. False if there are too few."""
    n = 1
    for i in range(1, len(x) - 1):
        knots[n] = i
        n += (sign * (x[i] - x[i - 1]) > 0) & (sign * (x[i] - x[i + 1]) >= 0)
    if n < 3:
        return False
    knots[0], knots[n] = 0, len(x) - 1
    heights, bends, ratios = work[0], work[1], work[2]
    for k in range(n + 1):
        heights[k] = x[knots[min(max(k, 1), n - 1)]]  # the ends are level with their neighbours
    bends[0] = bends[n] = ratios[0] = 0
    for k in range(1, n):
        left, right = knots[k] - knots[k - 1], knots[k + 1] - knots[k]
        pivot = 2 * (left + right) - left * ratios[k - 1]
        change = (heights[k + 1] - heights[k]) / right - (heights[k] - heights[k - 1]) / left
        ratios[k], bends[k] = right / pivot, (6 * change - left * bends[k - 1]) / pivot
    for k in range(n - 1, 0, -1):
        bends[k] -= ratios[k] * bends[k + 1]
    for k in range(n):
        width = knots[k + 1] - knots[k]
        slope = (heights[k + 1] - heights[k]) / width - width * (2 * bends[k] + bends[k + 1]) / 6
        twist = (bends[k + 1] - bends[k]) / (6 * width)
        for t in range(width):
            total[knots[k] + t] += 0.5 * (heights[k] + t * (slope + t * (bends[k] / 2 + t * twist)))
    total[-1] += 0.5 * heights[n]
    return True


@kernel
def _decompose(rest: Doubles, out: Doubles) -> None:
    n = len(rest)
    knots, work = np.empty(n + 2, np.int64), np.empty((3, n + 2))
    for mode in out:
        for i in range(n):
            mode[i] = rest[i]
        for sift in range(SIFTS):
            middle = np.zeros(n)
            if not (
                _add_half_envelope(mode, 1, knots, work, middle) and _add_half_envelope(mode, -1, knots, work, middle)
            ):
                if sift == 0:  # what is left is a trend
                    for i in range(n):
                        mode[i] = 0
                    return
                break
            for i in range(n):
                mode[i] -= middle[i]
        for i in range(n):
            rest[i] -= mode[i]
