"""Scoring: sums of Gaussian kernels, with one centre in each lane, and linear layers.

BLAS would round a row differently in batches of different sizes, and so block size would change a score.
"""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import kernel, summing_kernel
from monitor.dsp.simd import LANES, exp, load, new_rows, splat, store

GROUP = 4 * LANES  # centres taken together, in four independent sums


def pack_centres(centres: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Lay both out as (groups, columns, GROUP). The centres that fill the last group weigh nothing."""

    def pack(table: Floats) -> Floats:
        padded = np.pad(table, ((0, -len(table) % GROUP), (0, 0)))
        return np.ascontiguousarray(padded.reshape(-1, GROUP, table.shape[1]).transpose(0, 2, 1), np.float32)

    return pack(centres), pack(weights)


def rbf_scores(points: Floats, centres: Floats, weights: Floats) -> Floats:
    """exp(−‖point − centre‖²) @ weights for each row of `points`, given the tables of `pack_centres`."""
    if points.shape[1] != centres.shape[1]:
        raise ValueError(f"expected {centres.shape[1]} features, not {points.shape[1]}")
    out = np.zeros((len(points), weights.shape[1]), np.float32)
    _score(np.ascontiguousarray(points, np.float32), centres, weights, out)
    return out


def affine(rows: Floats, weights: Floats, bias: Floats) -> Floats:
    """rows @ weights + bias"""
    if rows.shape[1] != len(weights):
        raise ValueError(f"expected {len(weights)} features, not {rows.shape[1]}")
    out = np.empty((len(rows), len(bias)), np.float32)
    _affine(np.ascontiguousarray(rows, np.float32), np.ascontiguousarray(weights), bias, out)
    return out


@summing_kernel
def _affine(rows: Floats, weights: Floats, bias: Floats, out: Floats) -> None:
    n_features, width = weights.shape
    for row in range(len(rows)):
        x, total = rows[row], out[row]
        for column in range(width):
            total[column] = bias[column]
        for at in range(0, n_features - 3, 4):  # four features for each load and store of the totals
            a, b, c, d = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
            xa, xb, xc, xd = x[at], x[at + 1], x[at + 2], x[at + 3]
            for column in range(width):
                total[column] += xa * a[column] + xb * b[column] + xc * c[column] + xd * d[column]
        for at in range(n_features - n_features % 4, n_features):
            for column in range(width):
                total[column] += x[at] * weights[at, column]


@kernel
def _score(points: Floats, centres: Floats, weights: Floats, out: Floats) -> None:
    n_groups, n_features, n_outputs, batch = len(centres), centres.shape[1], weights.shape[1], 16
    sums = new_rows(batch * n_outputs)
    for first in range(0, len(points), batch):  # a batch shares each group of centres while it is cached
        count = min(batch, len(points) - first)
        for row in range(count * n_outputs):
            store(sums, row, splat(0.0))
        for group in range(n_groups):
            for point in range(count):
                a = b = c = d = splat(0.0)
                for feature in range(n_features):
                    x, row = (splat(points[np.uint64(first + point), feature]), 4 * (group * n_features + feature))
                    da, db = x - load(centres, row), x - load(centres, row + 1)
                    dc, dd = x - load(centres, row + 2), x - load(centres, row + 3)
                    a, b, c, d = a - da * da, b - db * db, c - dc * dc, d - dd * dd
                a, b, c, d = exp(a), exp(b), exp(c), exp(d)
                for output in range(n_outputs):
                    row, at = 4 * (group * n_outputs + output), point * n_outputs + output
                    total = load(sums, at) + a * load(weights, row) + b * load(weights, row + 1)
                    store(sums, at, total + c * load(weights, row + 2) + d * load(weights, row + 3))
        for point in range(count):
            for output in range(n_outputs):
                for lane in range(LANES):
                    out[first + point, output] += sums[(point * n_outputs + output) * LANES + lane]
