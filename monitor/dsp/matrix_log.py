"""The logarithm of a small covariance matrix, without its eigenvectors.

log A is the integral of (I − (I + t (A − I))⁻¹) / t for t from 0 to 1. Gauss and Legendre's rule turns that into a
sum of inverses, and each lane finds one of them. That is several times faster than LAPACK's eigendecomposition.
"""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import helper, kernel
from monitor.dsp.simd import LANES, lane_sum, load, new_rows, splat, store

N_NODES = 32  # the error is below 1e-4 while the trace is at most 20,000 times the least eigenvalue

_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(N_NODES)  # for the span from −1 to 1
_NODES = ((_ROOTS + 1) / 2).astype(np.float32)
_NODE_WEIGHTS = (_WEIGHTS / (_ROOTS + 1)).astype(np.float32)  # with the division by t


@helper
def _invert(rows: Floats, size: int) -> None:
    """Invert each lane's matrix, (size × size rows), in place. It is positive definite, so it needs no pivoting."""
    for pivot in range(size):
        scale = splat(1.0) / load(rows, pivot * size + pivot)
        store(rows, pivot * size + pivot, splat(1.0))
        for column in range(size):
            store(rows, pivot * size + column, scale * load(rows, pivot * size + column))
        for row in range(size):
            if row == pivot:
                continue
            factor = load(rows, row * size + pivot)
            store(rows, row * size + pivot, splat(0.0))
            for column in range(size):
                rest = load(rows, row * size + column) - factor * load(rows, pivot * size + column)
                store(rows, row * size + column, rest)


@kernel
def matrix_log(matrix: Floats, least: float, out: Floats) -> None:
    """Write the upper triangle of the logarithm, row by row, to `out`, (size × (size + 1) / 2,).

    `matrix` is symmetric, (size, size), and has no eigenvalue below `least`, which is positive.
    """
    size = len(matrix)
    trace = 0.0
    for row in range(size):
        trace += matrix[row, row]
    scale = np.sqrt(least * trace)  # the rule is best where the eigenvalues lie evenly about 1
    rows = new_rows(size * size)
    out[:] = 0
    for group in range(N_NODES // LANES):
        nodes = load(_NODES, group)
        for row in range(size):
            for column in range(size):
                store(rows, row * size + column, nodes * splat(matrix[row, column] / scale))
            store(rows, row * size + row, load(rows, row * size + row) + (splat(1.0) - nodes))
        _invert(rows, size)
        index = 0
        for row in range(size):
            store(rows, row * size + row, load(rows, row * size + row) - splat(1.0))
            if group == 0:
                out[index] = np.log(scale)
            for column in range(row, size):
                out[index] -= lane_sum(load(_NODE_WEIGHTS, group) * load(rows, row * size + column))
                index += 1
