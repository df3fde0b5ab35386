"""Scoring: sums of Gaussian kernels, with one centre in each lane.

BLAS would round a row differently in batches of different sizes, and so block size would change a score.
"""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import helper, kernel
from monitor.dsp.simd import LANES, Vec, exp, load, new_rows, splat, store

GROUP = 4 * LANES  # centres taken together, in four independent sums
BATCH = 64  # points that share each group of centres while it is cached

_Group = tuple[Vec, Vec, Vec, Vec]  # one value for each centre of a group


def pack_centres(centres: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Lay (centres, features) and (centres, outputs) out for `rbf_scores`."""
    return _pack(centres), _pack(weights)


def _pack(table: Floats) -> Floats:
    """(centres, columns) as (groups, columns, GROUP). Zeros fill the last group, so its extra centres weigh nothing."""
    padded = np.pad(table, ((0, -len(table) % GROUP), (0, 0)))
    groups = padded.reshape(-1, GROUP, table.shape[1])
    packed = new_rows(groups.size // LANES).reshape(len(groups), table.shape[1], GROUP)
    packed[:] = groups.transpose(0, 2, 1)
    return packed


def rbf_scores(points: Floats, centres: Floats, weights: Floats) -> Floats:
    """(n, outputs): exp(−‖point − centre‖²) @ weights, for `points`, (n, features), and `pack_centres`' tables."""
    if points.shape[1] != centres.shape[1]:
        raise ValueError(f"expected {centres.shape[1]} features, not {points.shape[1]}")
    out = np.zeros((len(points), weights.shape[1]), np.float32)
    _rbf_scores(np.ascontiguousarray(points, np.float32), centres, weights, out)
    return out


@kernel
def _rbf_scores(points: Floats, centres: Floats, weights: Floats, out: Floats) -> None:
    n_outputs = weights.shape[1]
    sums = new_rows(BATCH * n_outputs)
    for first in range(0, len(points), BATCH):
        batch = points[first : first + BATCH]
        for row in range(len(batch) * n_outputs):
            store(sums, row, splat(0.0))
        for group in range(len(centres)):
            for point in range(0, len(batch), 2):
                other = min(point + 1, len(batch) - 1)
                exponents, other_exponents = _exponents(batch[point], batch[other], centres[group])
                _add_gaussians(exponents, weights[group], sums, point * n_outputs)
                if other > point:
                    _add_gaussians(other_exponents, weights[group], sums, other * n_outputs)
        for point in range(len(batch)):
            for output in range(n_outputs):
                for lane in range(LANES):
                    out[first + point, output] += sums[(point * n_outputs + output) * LANES + lane]


@helper
def _exponents(point: Floats, other: Floats, centres: Floats) -> tuple[_Group, _Group]:
    """−‖point − centre‖² for two points and one group of (features, GROUP) centres. The two share each load."""
    zero = splat(0.0)
    exponents = (zero, zero, zero, zero)
    other_exponents = exponents
    for feature in range(len(point)):
        row = 4 * feature
        values = (load(centres, row), load(centres, row + 1), load(centres, row + 2), load(centres, row + 3))
        exponents = _less_squares(exponents, splat(point[feature]), values)
        other_exponents = _less_squares(other_exponents, splat(other[feature]), values)
    return exponents, other_exponents


@helper
def _less_squares(totals: _Group, x: Vec, values: _Group) -> _Group:
    """totals − (x − values)²"""
    difference0 = x - values[0]
    difference1 = x - values[1]
    difference2 = x - values[2]
    difference3 = x - values[3]
    return (
        totals[0] - difference0 * difference0,
        totals[1] - difference1 * difference1,
        totals[2] - difference2 * difference2,
        totals[3] - difference3 * difference3,
    )


@helper
def _add_gaussians(exponents: _Group, weights: Floats, sums: Floats, first_row: int) -> None:
    """Add one group's Gaussians, times its (outputs, GROUP) weights, to a row of `sums` for each output."""
    gaussian0 = exp(exponents[0])
    gaussian1 = exp(exponents[1])
    gaussian2 = exp(exponents[2])
    gaussian3 = exp(exponents[3])
    for output in range(len(weights)):
        total = load(sums, first_row + output)
        total = total + gaussian0 * load(weights, 4 * output)
        total = total + gaussian1 * load(weights, 4 * output + 1)
        total = total + gaussian2 * load(weights, 4 * output + 2)
        total = total + gaussian3 * load(weights, 4 * output + 3)
        store(sums, first_row + output, total)
