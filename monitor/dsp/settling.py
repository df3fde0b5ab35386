"""The class nodes of a fuzzy cognitive map, iterated to their fixed point, with one example in each lane."""

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import helper, kernel
from monitor.dsp.simd import LANES, Vec, if_less, load, new_rows, splat, store

STEPS = 12  # a node's links add up to under a half, so each step halves the error
GROUP = 2 * LANES  # examples taken together
SPAN = 20  # vectors of examples that settle together, within the first-level cache
_TANH_LIMIT = 4.97  # where the continued fraction reaches 1


@helper
def _tanh(x: Vec) -> Vec:
    """Lambert's continued fraction, within 1e-4."""
    capped = if_less(x, splat(_TANH_LIMIT), x, splat(_TANH_LIMIT))
    x = if_less(x, splat(-_TANH_LIMIT), splat(-_TANH_LIMIT), capped)
    square = x * x
    numerator = x * (splat(135135.0) + square * (splat(17325.0) + square * (splat(378.0) + square)))
    denominator = splat(135135.0) + square * (splat(62370.0) + square * (splat(3150.0) + square * splat(28.0)))
    return numerator / denominator


@kernel
def settle(drives: Floats, links: Floats) -> None:
    """Replace each drive by the states, from −1 to 1, that solve states = tanh(drive + links.T @ states).

    `drives` is (maps, classes, examples), with the examples in whole GROUPs. `links` is (classes, classes).
    """
    n_nodes = len(links)
    n_vectors = drives.shape[2] // LANES
    states = new_rows(n_nodes * SPAN)
    next_states = new_rows(n_nodes * SPAN)
    for drive in drives:
        for first in range(0, n_vectors, SPAN):
            span = min(SPAN, n_vectors - first)
            for node in range(n_nodes):
                for vector in range(span):
                    store(states, node * SPAN + vector, _tanh(load(drive, node * n_vectors + first + vector)))
            for _ in range(STEPS):
                for node in range(n_nodes):
                    for vector in range(0, span, 2):
                        drive_row = node * n_vectors + first + vector
                        total0 = load(drive, drive_row)
                        total1 = load(drive, drive_row + 1)
                        for other in range(n_nodes):
                            weight = splat(links[np.uint64(other), np.uint64(node)])
                            other_row = other * SPAN + vector
                            total0 = total0 + weight * load(states, other_row)
                            total1 = total1 + weight * load(states, other_row + 1)
                        store(next_states, node * SPAN + vector, _tanh(total0))
                        store(next_states, node * SPAN + vector + 1, _tanh(total1))
                spare = states
                states = next_states
                next_states = spare
            for node in range(n_nodes):
                for vector in range(span):
                    store(drive, node * n_vectors + first + vector, load(states, node * SPAN + vector))


def columns(table: Floats | Doubles) -> Floats:
    """(examples, n) as (n, examples), padded with zeros to whole GROUPs."""
    padded = np.pad(table, ((0, -len(table) % GROUP), (0, 0)))
    return np.ascontiguousarray(padded.T, np.float32)
