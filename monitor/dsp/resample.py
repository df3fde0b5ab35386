"""A streaming polyphase resampler that holds nothing back.

soxr keeps up to 37 ms of a stream, so a window could not be judged until the block after its last. This filter is
causal instead: the sound comes out 1 ms late, and every output is there as soon as its input is.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import cast

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import kernel
from monitor.dsp.simd import LANES, load, load_at, new_rows, splat, store, transpose

SPAN = 32  # of the filter, in samples at the lower rate. It is flat to 7/8 of that Nyquist, and 65 dB down at 9/8
CAUSAL_UP_TO_HZ = 16_000
BETA = 6.6
MAX_PHASES = 1024  # an odd rate has thousands, and takes the nearest of these


@lru_cache(maxsize=16)
def _filters(up: int, down: int) -> Floats:
    """(phases, taps), the oldest sample's tap first. The taps are padded to whole vectors."""
    stretch, phases = max(down / up, 1), min(up, MAX_PHASES)
    taps = math.ceil(SPAN * stretch / LANES) * LANES
    ages = (np.arange(taps)[::-1] + np.arange(phases)[:, None] / phases) / stretch - SPAN / 2
    cutoff = 1 if down > up else 7 / 8  # images of a low rate would fall among the features
    window = np.i0(BETA * np.sqrt(np.maximum(1 - (2 * ages / SPAN) ** 2, 0))) * (ages < SPAN / 2)
    filters = np.sinc(cutoff * ages) * window
    aligned = new_rows(filters.size // LANES).reshape(filters.shape)
    aligned[:] = filters / filters.sum(axis=1, keepdims=True)
    return aligned


def resampler(from_hz: int, to_hz: int) -> Callable[[Floats, bool], Floats]:
    """A function of each block, and of whether it is the last."""
    if from_hz == to_hz:
        return lambda samples, last: samples
    if to_hz > CAUSAL_UP_TO_HZ:  # the bore paper's 48 kHz features read bands that must stay truly empty
        import soxr

        return cast(Callable[[Floats, bool], Floats], soxr.ResampleStream(from_hz, to_hz, 1).resample_chunk)
    causal = Resampler(from_hz, to_hz)
    return lambda samples, last: causal.push(samples)


class Resampler:
    def __init__(self, from_hz: int, to_hz: int) -> None:
        shared = math.gcd(from_hz, to_hz)
        self._up, self._down = to_hz // shared, from_hz // shared
        self._filters = _filters(self._up, self._down)
        self._tail = np.zeros(self._filters.shape[1] - 1, np.float32)
        self._next = 0  # the next output's place after the tail, in 1/up of an input sample

    def push(self, samples: Floats) -> Floats:
        up, down, kept = self._up, self._down, len(self._tail)
        head = np.concatenate([self._tail, samples[:kept]])  # only the outputs that reach into the tail need a copy
        early, count = (max(-((self._next - length * up) // down), 0) for length in (len(head) - kept, len(samples)))
        out = np.empty(count, np.float32)
        _convolve(head, self._filters, self._next, up, down, out[:early])
        _convolve(
            np.ascontiguousarray(samples), self._filters, self._next + early * down - kept * up, up, down, out[early:]
        )
        self._next += count * down - len(samples) * up
        self._tail = (head if len(samples) < kept else samples)[-kept:].copy()
        return out


@kernel
def _convolve(samples: Floats, filters: Floats, place: int, up: int, down: int, out: Floats) -> None:
    """Each output's products are summed in the lanes of a vector, and a transpose then sums LANES outputs at once."""
    phases, rows = len(filters), filters.shape[1] // LANES
    sums, turned, places = new_rows(LANES), new_rows(LANES), np.empty(2 * LANES, np.int64)
    at, phase, whole, part, scale = place // up, place % up, down // up, down % up, -(-(phases << 32) // up)
    for first in range(0, len(out), LANES):
        count = min(LANES, len(out) - first)
        for index in range(LANES):  # lanes past the end repeat the last output
            places[index], places[LANES + index] = at, (phase * scale >> 32) * rows
            if first + index + 1 < len(out):
                at, phase = at + whole, phase + part
                if phase >= up:
                    at, phase = at + 1, phase - up
        for index in range(0, LANES, 4):  # four sums at a time keep the multipliers busy
            a = b = c = d = splat(0.0)
            i, j = index, LANES + index
            pa, pb, pc, pd = places[i], places[i + 1], places[i + 2], places[i + 3]
            ra, rb, rc, rd = places[j], places[j + 1], places[j + 2], places[j + 3]
            for tap in range(rows):
                a = a + load_at(samples, pa + tap * LANES) * load(filters, ra + tap)
                b = b + load_at(samples, pb + tap * LANES) * load(filters, rb + tap)
                c = c + load_at(samples, pc + tap * LANES) * load(filters, rc + tap)
                d = d + load_at(samples, pd + tap * LANES) * load(filters, rd + tap)
            store(sums, index, a)
            store(sums, index + 1, b)
            store(sums, index + 2, c)
            store(sums, index + 3, d)
        transpose(sums, 0, LANES, LANES - 1, turned, 0)
        total = load(turned, 0)
        for lane in range(1, LANES):
            total = total + load(turned, lane)
        store(sums, 0, total)
        for index in range(count):
            out[np.uint64(first + index)] = sums[np.uint64(index)]
