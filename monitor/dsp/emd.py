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
    """Add half the natural cubic spline through the maxima of `sign * x` to `total`. False if there are too few.

    `x` and `total` are (samples,). `knots`, (samples + 2,), and `work`, (3, samples + 2), are scratch space.
    """
    last = 1
    for i in range(1, len(x) - 1):
        knots[last] = i  # it stays only if it is a maximum; a branch here would often be mispredicted
        rose = sign * (x[i] - x[i - 1]) > 0
        falls = sign * (x[i] - x[i + 1]) >= 0
        last += rose & falls
    if last < 3:
        return False
    knots[0] = 0
    knots[last] = len(x) - 1
    heights = work[0]
    curvatures = work[1]  # the spline's second derivative at each knot
    ratios = work[2]
    for k in range(last + 1):
        inner = min(max(k, 1), last - 1)  # the ends are level with their neighbours
        heights[k] = x[knots[inner]]

    # Thomas's algorithm solves the tridiagonal system for the curvatures.
    curvatures[0] = 0
    curvatures[last] = 0
    ratios[0] = 0
    for k in range(1, last):
        left = knots[k] - knots[k - 1]
        right = knots[k + 1] - knots[k]
        pivot = 2 * (left + right) - left * ratios[k - 1]
        slope_change = (heights[k + 1] - heights[k]) / right - (heights[k] - heights[k - 1]) / left
        curvature = (6 * slope_change - left * curvatures[k - 1]) / pivot
        ratios[k] = right / pivot
        curvatures[k] = curvature
    for k in range(last - 1, 0, -1):
        curvatures[k] -= ratios[k] * curvatures[k + 1]

    for k in range(last):
        width = knots[k + 1] - knots[k]
        slope = (heights[k + 1] - heights[k]) / width - width * (2 * curvatures[k] + curvatures[k + 1]) / 6
        cubic = (curvatures[k + 1] - curvatures[k]) / (6 * width)
        start = knots[k]
        height = heights[k]
        quadratic = curvatures[k] / 2
        for t in range(width):
            total[np.uint64(start + t)] += 0.5 * (height + t * (slope + t * (quadratic + t * cubic)))
    total[-1] += 0.5 * heights[last]
    return True


@kernel
def _decompose(residual: Doubles, out: Doubles) -> None:
    """Move one mode after another from `residual`, (samples,), into `out`, (modes, samples)."""
    n = len(residual)
    knots = np.empty(n + 2, np.int64)
    work = np.empty((3, n + 2))
    for mode in out:
        for i in range(n):
            mode[i] = residual[i]
        for sift in range(SIFTS):
            mean_envelope = np.zeros(n)
            oscillates = _add_half_envelope(mode, 1.0, knots, work, mean_envelope)
            if oscillates:
                oscillates = _add_half_envelope(mode, -1.0, knots, work, mean_envelope)
            if not oscillates:
                if sift == 0:  # what is left is a trend
                    for i in range(n):
                        mode[i] = 0
                    return
                break
            for i in range(n):
                mode[i] -= mean_envelope[i]
        for i in range(n):
            residual[i] -= mode[i]
