"""A streaming polyphase resampler that holds nothing back.

soxr keeps up to 37 ms of a stream, so a window could not be scored until the block after its last. This filter is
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
KAISER_BETA = 6.6
MAX_PHASES = 1024  # an odd rate has thousands, and takes the nearest of these


@lru_cache(maxsize=16)
def _filters(up: int, down: int) -> Floats:
    """(phases, taps) of a Kaiser-windowed sinc, the oldest sample's tap first. The taps are padded to whole vectors."""
    stretch = max(down / up, 1)  # input samples to one at the lower rate
    n_phases = min(up, MAX_PHASES)
    n_taps = math.ceil(SPAN * stretch / LANES) * LANES
    delays = np.arange(n_taps)[::-1] + np.arange(n_phases)[:, None] / n_phases  # in input samples
    times = delays / stretch - SPAN / 2  # from the filter's centre, in samples at the lower rate
    kaiser = np.i0(KAISER_BETA * np.sqrt(np.maximum(1 - (2 * times / SPAN) ** 2, 0)))
    window = np.where(times < SPAN / 2, kaiser, 0)
    cutoff = 1 if down > up else 7 / 8  # images of a low rate would fall among the features
    filters = np.sinc(cutoff * times) * window
    aligned = new_rows(filters.size // LANES).reshape(filters.shape)
    aligned[:] = filters / filters.sum(axis=1, keepdims=True)
    return aligned


def resampler(from_hz: int, to_hz: int) -> Callable[[Floats, bool], Floats]:
    """A function that resamples one stream. It takes each block, (samples,), and whether that block is the last."""
    if from_hz == to_hz:
        return lambda samples, last: samples
    if to_hz > CAUSAL_UP_TO_HZ:  # features at such a rate read high bands that must stay truly empty
        import soxr

        stream = soxr.ResampleStream(from_hz, to_hz, 1)
        return cast(Callable[[Floats, bool], Floats], stream.resample_chunk)
    causal = Resampler(from_hz, to_hz)
    return lambda samples, last: causal.push(samples)


class Resampler:
    """The causal resampler of one mono stream. Block size changes no bit of its output."""

    def __init__(self, from_hz: int, to_hz: int) -> None:
        divisor = math.gcd(from_hz, to_hz)
        self._up = to_hz // divisor
        self._down = from_hz // divisor
        self._filters = _filters(self._up, self._down)
        self._tail = np.zeros(self._filters.shape[1] - 1, np.float32)  # (taps − 1,): the latest input
        self._position = 0  # of the next output after the tail, in 1/up of an input sample

    def push(self, samples: Floats) -> Floats:
        """(outputs,): all that `samples`, (inputs,), completes."""
        up = self._up
        down = self._down
        tail_length = len(self._tail)
        out = np.empty(self._count_outputs(len(samples)), np.float32)

        # Only the first outputs reach back into the tail, so only their input is copied.
        head = np.concatenate([self._tail, samples[:tail_length]])
        n_early = self._count_outputs(len(head) - tail_length)
        _convolve(head, self._filters, self._position, up, down, out[:n_early])
        position = self._position + n_early * down - tail_length * up
        _convolve(np.ascontiguousarray(samples), self._filters, position, up, down, out[n_early:])

        self._position += len(out) * down - len(samples) * up
        latest = head if len(samples) < tail_length else samples
        self._tail = latest[-tail_length:].copy()
        return out

    def _count_outputs(self, n_inputs: int) -> int:
        """How many outputs the next `n_inputs` samples complete."""
        distance = n_inputs * self._up - self._position
        return max((distance + self._down - 1) // self._down, 0)


@kernel
def _convolve(samples: Floats, filters: Floats, position: int, up: int, down: int, out: Floats) -> None:
    """Fill `out`. The first output's oldest tap is at `position` in `samples`, counted in 1/up of a sample.

    Each output's products are summed in the lanes of a vector, and a transpose then sums LANES outputs at once.
    """
    n_phases = len(filters)
    rows_per_filter = filters.shape[1] // LANES
    sums = new_rows(LANES)
    transposed = new_rows(LANES)
    offsets = np.empty(2 * LANES, np.int64)  # each output's first sample, then each output's first row of `filters`
    start = position // up
    phase = position % up
    start_step = down // up
    phase_step = down % up
    filters_per_phase = ((n_phases << 32) + up - 1) // up  # in fixed point, with 32 bits of fraction
    for first in range(0, len(out), LANES):
        count = min(LANES, len(out) - first)
        for lane in range(LANES):
            offsets[lane] = start
            offsets[LANES + lane] = (phase * filters_per_phase >> 32) * rows_per_filter
            if first + lane + 1 < len(out):  # lanes past the end repeat the last output
                start += start_step
                phase += phase_step
                if phase >= up:
                    start += 1
                    phase -= up
        for lane in range(0, LANES, 4):  # four sums at a time keep the multipliers busy
            start0 = offsets[lane]
            start1 = offsets[lane + 1]
            start2 = offsets[lane + 2]
            start3 = offsets[lane + 3]
            filter0 = offsets[LANES + lane]
            filter1 = offsets[LANES + lane + 1]
            filter2 = offsets[LANES + lane + 2]
            filter3 = offsets[LANES + lane + 3]
            sum0 = splat(0.0)
            sum1 = splat(0.0)
            sum2 = splat(0.0)
            sum3 = splat(0.0)
            for row in range(rows_per_filter):
                sum0 = sum0 + load_at(samples, start0 + row * LANES) * load(filters, filter0 + row)
                sum1 = sum1 + load_at(samples, start1 + row * LANES) * load(filters, filter1 + row)
                sum2 = sum2 + load_at(samples, start2 + row * LANES) * load(filters, filter2 + row)
                sum3 = sum3 + load_at(samples, start3 + row * LANES) * load(filters, filter3 + row)
            store(sums, lane, sum0)
            store(sums, lane + 1, sum1)
            store(sums, lane + 2, sum2)
            store(sums, lane + 3, sum3)
        transpose(sums, 0, LANES, LANES - 1, transposed, 0)
        total = load(transposed, 0)
        for row in range(1, LANES):
            total = total + load(transposed, row)
        store(sums, 0, total)
        for lane in range(count):
            out[np.uint64(first + lane)] = sums[np.uint64(lane)]
