"""Scoring: sums of Gaussian kernels, with one centre in each lane, and linear layers.

BLAS would round a row differently in batches of different sizes, and so block size would change a score.
"""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import kernel, summing_kernel
from monitor.dsp.simd import LANES, exp, load, new_rows, splat, store

GROUP = 4 * LANES  # centres taken together, in four independent sums
BATCH = 16  # points that share each group of centres while it is cached


def pack_centres(centres: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Lay (centres, features) and (centres, outputs) out for `rbf_scores`."""
    return _pack(centres), _pack(weights)


def _pack(table: Floats) -> Floats:
    """(centres, columns) as (groups, columns, GROUP). Zeros fill the last group, so its extra centres weigh nothing."""
    padded = np.pad(table, ((0, -len(table) % GROUP), (0, 0)))
    groups = padded.reshape(-1, GROUP, table.shape[1])
    return np.ascontiguousarray(groups.transpose(0, 2, 1), np.float32)


def rbf_scores(points: Floats, centres: Floats, weights: Floats) -> Floats:
    """(n, outputs): exp(−‖point − centre‖²) @ weights, for `points`, (n, features), and `pack_centres`' tables."""
    if points.shape[1] != centres.shape[1]:
        raise ValueError(f"expected {centres.shape[1]} features, not {points.shape[1]}")
    out = np.zeros((len(points), weights.shape[1]), np.float32)
    _rbf_scores(np.ascontiguousarray(points, np.float32), centres, weights, out)
    return out


def affine(rows: Floats, weights: Floats, bias: Floats) -> Floats:
    """(n, outputs): rows @ weights + bias, for shapes (n, features), (features, outputs) and (outputs,)."""
    if rows.shape[1] != len(weights):
        raise ValueError(f"expected {len(weights)} features, not {rows.shape[1]}")
    out = np.empty((len(rows), len(bias)), np.float32)
    _affine(np.ascontiguousarray(rows, np.float32), np.ascontiguousarray(weights), bias, out)
    return out


@summing_kernel
def _affine(rows: Floats, weights: Floats, bias: Floats, out: Floats) -> None:
    n_features, n_outputs = weights.shape
    for row in range(len(rows)):
        x = rows[row]
        totals = out[row]
        for output in range(n_outputs):
            totals[output] = bias[output]
        for feature in range(0, n_features - 3, 4):  # four features for each load and store of the totals
            w0 = weights[feature]
            w1 = weights[feature + 1]
            w2 = weights[feature + 2]
            w3 = weights[feature + 3]
            x0 = x[feature]
            x1 = x[feature + 1]
            x2 = x[feature + 2]
            x3 = x[feature + 3]
            for output in range(n_outputs):
                totals[output] += x0 * w0[output] + x1 * w1[output] + x2 * w2[output] + x3 * w3[output]
        for feature in range(n_features - n_features % 4, n_features):
            for output in range(n_outputs):
                totals[output] += x[feature] * weights[feature, output]


@kernel
def _rbf_scores(points: Floats, centres: Floats, weights: Floats, out: Floats) -> None:
    n_groups = len(centres)
    n_features = centres.shape[1]
    n_outputs = weights.shape[1]
    sums = new_rows(BATCH * n_outputs)
    for first in range(0, len(points), BATCH):
        count = min(BATCH, len(points) - first)
        for row in range(count * n_outputs):
            store(sums, row, splat(0.0))
        for group in range(n_groups):
            for point in range(count):
                exponent0 = splat(0.0)
                exponent1 = splat(0.0)
                exponent2 = splat(0.0)
                exponent3 = splat(0.0)
                for feature in range(n_features):
                    x = splat(points[np.uint64(first + point), feature])
                    row = 4 * (group * n_features + feature)
                    difference0 = x - load(centres, row)
                    difference1 = x - load(centres, row + 1)
                    difference2 = x - load(centres, row + 2)
                    difference3 = x - load(centres, row + 3)
                    exponent0 = exponent0 - difference0 * difference0
                    exponent1 = exponent1 - difference1 * difference1
                    exponent2 = exponent2 - difference2 * difference2
                    exponent3 = exponent3 - difference3 * difference3
                gaussian0 = exp(exponent0)
                gaussian1 = exp(exponent1)
                gaussian2 = exp(exponent2)
                gaussian3 = exp(exponent3)
                for output in range(n_outputs):
                    row = 4 * (group * n_outputs + output)
                    sum_row = point * n_outputs + output
                    total = load(sums, sum_row)
                    total = total + gaussian0 * load(weights, row)
                    total = total + gaussian1 * load(weights, row + 1)
                    total = total + gaussian2 * load(weights, row + 2)
                    total = total + gaussian3 * load(weights, row + 3)
                    store(sums, sum_row, total)
        for point in range(count):
            for output in range(n_outputs):
                for lane in range(LANES):
                    out[first + point, output] += sums[(point * n_outputs + output) * LANES + lane]
