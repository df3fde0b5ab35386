"""The class nodes of a fuzzy cognitive map coming to rest, with one example in each lane."""

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import helper, kernel
from monitor.dsp.simd import LANES, Vec, if_less, load, new_rows, splat, store

STEPS = 12  # a node's links add up to under a half, so each step halves the error
GROUP = 2 * LANES  # examples taken together
SPAN = 20  # vectors of examples that settle together, within the first-level cache


@helper
def _tanh(x: Vec) -> Vec:
    """Lambert's continued fraction, within 1e-4."""
    x = if_less(x, splat(-4.97), splat(-4.97), if_less(x, splat(4.97), x, splat(4.97)))
    s = x * x
    above = x * (splat(135135.0) + s * (splat(17325.0) + s * (splat(378.0) + s)))
    return above / (splat(135135.0) + s * (splat(62370.0) + s * (splat(3150.0) + s * splat(28.0))))


@kernel
def settle(drive: Floats, links: Floats) -> None:
    """Replace (maps, classes, examples) by states = tanh(drive + links' share of the states). Examples fill GROUPs."""
    count, width = len(links), drive.shape[2] // LANES
    before, after = new_rows(count * SPAN), new_rows(count * SPAN)
    for one in drive:
        for first in range(0, width, SPAN):
            span = min(SPAN, width - first)
            for node in range(count):
                for at in range(span):
                    store(before, node * SPAN + at, _tanh(load(one, node * width + first + at)))
            for _ in range(STEPS):
                for node in range(count):
                    for at in range(0, span, 2):
                        a, b = load(one, node * width + first + at), load(one, node * width + first + at + 1)
                        for other in range(count):
                            weight, theirs = splat(links[np.uint64(other), np.uint64(node)]), other * SPAN + at
                            a, b = a + weight * load(before, theirs), b + weight * load(before, theirs + 1)
                        store(after, node * SPAN + at, _tanh(a))
                        store(after, node * SPAN + at + 1, _tanh(b))
                before, after = after, before
            for node in range(count):
                for at in range(span):
                    store(one, node * width + first + at, load(before, node * SPAN + at))


def columns(table: Floats | Doubles) -> Floats:
    """(examples, n) as (n, examples), padded with zeros to whole GROUPs."""
    return np.ascontiguousarray(np.pad(table, ((0, -len(table) % GROUP), (0, 0))).T, np.float32)
