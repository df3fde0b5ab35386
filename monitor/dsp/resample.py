"""A streaming polyphase resampler that holds nothing back.

soxr keeps up to 37 ms of a stream, so a window could not be judged until the block after its last. This filter is
causal instead: the sound comes out 1.5 ms late, and every output is there as soon as its input is.
"""

import math
from functools import lru_cache

import numpy as np

from monitor.arrays import Floats
from monitor.dsp.jit import kernel
from monitor.dsp.simd import LANES, load, load_at, new_rows, splat, store, transpose

SPAN = 48  # of the filter, in samples at the lower rate. It is flat to 7/8 of that Nyquist, and 90 dB down at 9/8
BETA = 9.0
MOST_PHASES = 1024  # an odd rate has thousands, and takes the nearest of these


@lru_cache(maxsize=16)
def _filters(up: int, down: int) -> Floats:
    """(phases, taps), the oldest sample's tap first. The taps are padded to whole vectors."""
    stretch, phases = max(down / up, 1), min(up, MOST_PHASES)
    taps = math.ceil(SPAN * stretch / LANES) * LANES
    ages = (np.arange(taps)[::-1] + np.arange(phases)[:, None] / phases) / stretch - SPAN / 2
    cutoff = 1 if down > up else 7 / 8  # images of a low rate would fall among the features
    window = np.i0(BETA * np.sqrt(np.maximum(1 - (2 * ages / SPAN) ** 2, 0))) * (ages < SPAN / 2)
    filters = np.sinc(cutoff * ages) * window
    aligned = new_rows(filters.size // LANES).reshape(filters.shape)
    aligned[:] = filters / filters.sum(axis=1, keepdims=True)
    return aligned


class Resampler:
    def __init__(self, from_hz: int, to_hz: int) -> None:
        shared = math.gcd(from_hz, to_hz)
        self._up, self._down = to_hz // shared, from_hz // shared
        self._filters = _filters(self._up, self._down)
        self._tail = np.zeros(self._filters.shape[1] - 1, np.float32)
        self._next = 0  # the next output's place after the tail, in 1/up of an input sample

    def push(self, samples: Floats) -> Floats:
        joined = np.concatenate([self._tail, samples])
        out = np.empty(max(-((self._next - len(samples) * self._up) // self._down), 0), np.float32)
        _convolve(joined, self._filters, self._next, self._up, self._down, out)
        self._next += len(out) * self._down - len(samples) * self._up
        self._tail = joined[len(samples) :].copy()
        return out


@kernel
def _convolve(samples: Floats, filters: Floats, place: int, up: int, down: int, out: Floats) -> None:
    """Each output's products are summed in the lanes of a vector, and a transpose then sums LANES outputs at once."""
    phases, rows = len(filters), filters.shape[1] // LANES
    sums, turned = new_rows(LANES), new_rows(LANES)
    at, phase, whole, part, scale = place // up, place % up, down // up, down % up, -(-(phases << 32) // up)
    for first in range(0, len(out), LANES):
        count = min(LANES, len(out) - first)
        for index in range(count):
            total, row = splat(0.0), (phase * scale >> 32) * rows
            for tap in range(rows):
                total = total + load_at(samples, at + tap * LANES) * load(filters, row + tap)
            store(sums, index, total)
            at, phase = at + whole, phase + part
            if phase >= up:
                at, phase = at + 1, phase - up
        transpose(sums, 0, LANES, count - 1, turned, 0)
        total = load(turned, 0)
        for lane in range(1, LANES):
            total = total + load(turned, lane)
        store(sums, 0, total)
        for index in range(count):
            out[np.uint64(first + index)] = sums[np.uint64(index)]
