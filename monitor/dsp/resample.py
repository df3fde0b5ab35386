"""A streaming polyphase resampler that holds nothing back.

soxr keeps up to 37 ms of a stream, so a window could not be scored until the block after its last. This filter is
causal instead: the sound comes out 1 ms late, and every output is there as soon as its input is.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import cast

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.jit import helper, kernel
from monitor.dsp.simd import LANES, load, new_rows, prefetch, splat, store, store_at, transpose, transposed

SPAN = 32  # of the filter, in samples at the lower rate. It is flat to 7/8 of that Nyquist, and 65 dB down at 9/8
CAUSAL_UP_TO_HZ = 16_000
KAISER_BETA = 6.6
MAX_PHASES = 1024  # an odd rate has thousands, and takes the nearest of these
GROUP = 8  # neighbouring outputs that are summed together, and so share each load of their inputs
MIN_RUN = 160  # outputs in a lane. Each lane also reads a filter's length of the run before its own


@lru_cache(maxsize=16)
def _filters(up: int, down: int, span: int) -> tuple[Floats, int]:
    """A Kaiser-windowed sinc as (phases, margin + taps + margin), with the oldest sample's tap first, and its taps.

    The margins are zeros, as wide as the distance between the inputs of a group's first and last outputs.
    """
    stretch = max(down / up, 1)  # input samples to one at the lower rate
    n_phases = min(up, MAX_PHASES)
    n_taps = math.ceil(span * stretch)
    delays = np.arange(n_taps)[::-1] + np.arange(n_phases)[:, None] / n_phases  # in input samples
    times = delays / stretch - span / 2  # from the filter's centre, in samples at the lower rate
    kaiser = np.i0(KAISER_BETA * np.sqrt(np.maximum(1 - (2 * times / span) ** 2, 0)))
    window = np.where(times < span / 2, kaiser, 0)
    cutoff = 1 if down > up else 7 / 8  # images of a low rate would fall among the features
    filters = np.sinc(cutoff * times) * window
    margin = math.ceil((GROUP - 1) * down / up)
    padded = np.zeros((n_phases, margin + n_taps + margin), np.float32)
    padded[:, margin:-margin] = filters / filters.sum(axis=1, keepdims=True)
    return padded, n_taps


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

    def __init__(self, from_hz: int, to_hz: int, span: int = SPAN) -> None:
        """A shorter `span` is quicker, and widens the band between what passes and what is stopped."""
        divisor = math.gcd(from_hz, to_hz)
        self._up = to_hz // divisor
        self._down = from_hz // divisor
        self._filters, self._n_taps = _filters(self._up, self._down, span)
        self._tail = np.zeros(self._n_taps - 1, np.float32)  # (taps − 1,): the latest input
        self._position = 0  # of the next output after the tail, in 1/up of an input sample

    def push(self, samples: Floats) -> Floats:
        """(outputs,): all that `samples`, (inputs,), completes."""
        up = self._up
        down = self._down
        tail_length = len(self._tail)
        count = self._count_outputs(len(samples))
        out = np.empty(count + LANES, np.float32)  # the kernel writes whole vectors

        # Only the first outputs reach back into the tail, so only their input is copied.
        head = np.concatenate([self._tail, samples[:tail_length]])
        n_early = self._count_outputs(len(head) - tail_length)
        _convolve(head, self._filters, self._n_taps, self._position, up, down, n_early, out)
        position = self._position + n_early * down - tail_length * up
        samples = np.ascontiguousarray(samples)
        _convolve(samples, self._filters, self._n_taps, position, up, down, count - n_early, out[n_early:])

        self._position += count * down - len(samples) * up
        latest = head if len(samples) < tail_length else samples
        self._tail = latest[-tail_length:].copy()
        return out[:count]

    def _count_outputs(self, n_inputs: int) -> int:
        """How many outputs the next `n_inputs` samples complete."""
        distance = n_inputs * self._up - self._position
        return max((distance + self._down - 1) // self._down, 0)


@kernel
def _convolve(
    samples: Floats, filters: Floats, n_taps: int, position: int, up: int, down: int, count: int, out: Floats
) -> None:
    """Write `count` outputs, and the rest of their last vector.

    The first output's oldest tap is at `position` in `samples`, counted in 1/up of a sample.
    Each lane makes its own run of outputs. A run is a whole number of the ratio's periods, so all lanes need the same
    tap at the same time. Every output adds its products oldest first, whichever lane and group it falls in.
    """
    period = up * LANES // math.gcd(up, LANES)
    run = min(_round_up(MIN_RUN, period), _round_up(count, LANES))
    if run == 0:
        return
    stride = run * down // up  # from one lane's inputs to the next one's
    starts = np.empty(run, np.int64)
    first_taps = np.empty(run, np.int64)
    _plan_run(filters, n_taps, position % up, up, down, starts, first_taps)
    n_rows = _round_up(starts[run - 1] + n_taps, LANES)
    inputs = new_rows(n_rows)
    sums = new_rows(run)
    for first in range(0, count, LANES * run):
        start = position // up + first // run * stride
        _gather(samples, start, stride, n_rows, inputs)
        for group in range(0, run, GROUP):
            for ahead in range(group * stride // run, (group + GROUP) * stride // run):  # the next batch's inputs
                prefetch(samples, start + LANES * (stride + ahead))
            _sum_group(inputs, filters.reshape(-1), n_taps, starts, first_taps, group, sums)
        _scatter(sums, run, out[first : _round_up(count, LANES)])


@helper
def _round_up(count: int, unit: int) -> int:
    return (count + unit - 1) // unit * unit


@helper
def _plan_run(filters: Floats, n_taps: int, phase: int, up: int, down: int, starts: Ints, first_taps: Ints) -> None:
    """For each output of a run, give its oldest input, and the flat index in `filters` of that input's tap."""
    n_phases, width = filters.shape
    margin = (width - n_taps) // 2
    for output in range(len(starts)):
        position = phase + output * down
        starts[output] = position // up
        first_taps[output] = position % up * n_phases // up * width + margin


@helper
def _gather(samples: Floats, start: int, stride: int, n_rows: int, rows: Floats) -> None:
    """rows[row, lane] = samples[start + lane * stride + row]. Past the end of `samples` it is some finite number."""
    for row in range(0, n_rows, LANES):
        remaining = len(samples) - start - row
        n_whole = (remaining - LANES) // stride + 1  # lanes that have all of this tile
        if n_whole > 0:
            transpose(samples, start + row, stride, n_whole - 1, rows, row)
        else:
            for i in range(LANES):
                store(rows, row + i, splat(0.0))
        for lane in range(max(n_whole, 0), LANES):
            for i in range(min(remaining - lane * stride, LANES)):
                rows[(row + i) * LANES + lane] = samples[start + row + lane * stride + i]


@helper
def _sum_group(
    inputs: Floats, taps: Floats, n_taps: int, starts: Ints, first_taps: Ints, first: int, sums: Floats
) -> None:
    """Write GROUP rows of `sums` from `first` on. An input that an output does not need meets a zero of the margin."""
    start = starts[first]
    taps0 = taps[first_taps[first] :]
    taps1 = taps[first_taps[first + 1] - (starts[first + 1] - start) :]
    taps2 = taps[first_taps[first + 2] - (starts[first + 2] - start) :]
    taps3 = taps[first_taps[first + 3] - (starts[first + 3] - start) :]
    taps4 = taps[first_taps[first + 4] - (starts[first + 4] - start) :]
    taps5 = taps[first_taps[first + 5] - (starts[first + 5] - start) :]
    taps6 = taps[first_taps[first + 6] - (starts[first + 6] - start) :]
    taps7 = taps[first_taps[first + 7] - (starts[first + 7] - start) :]
    sum0 = splat(0.0)
    sum1 = splat(0.0)
    sum2 = splat(0.0)
    sum3 = splat(0.0)
    sum4 = splat(0.0)
    sum5 = splat(0.0)
    sum6 = splat(0.0)
    sum7 = splat(0.0)
    for i in range(starts[first + GROUP - 1] + n_taps - start):
        x = load(inputs, start + i)
        sum0 = sum0 + x * splat(taps0[i])
        sum1 = sum1 + x * splat(taps1[i])
        sum2 = sum2 + x * splat(taps2[i])
        sum3 = sum3 + x * splat(taps3[i])
        sum4 = sum4 + x * splat(taps4[i])
        sum5 = sum5 + x * splat(taps5[i])
        sum6 = sum6 + x * splat(taps6[i])
        sum7 = sum7 + x * splat(taps7[i])
    store(sums, first, sum0)
    store(sums, first + 1, sum1)
    store(sums, first + 2, sum2)
    store(sums, first + 3, sum3)
    store(sums, first + 4, sum4)
    store(sums, first + 5, sum5)
    store(sums, first + 6, sum6)
    store(sums, first + 7, sum7)


@helper
def _scatter(sums: Floats, run: int, out: Floats) -> None:
    """out[lane * run + row] = sums[row, lane], as far as `out` goes. It must end with a whole vector."""
    for row in range(0, run, LANES):
        tile = transposed(sums, row * LANES, LANES, LANES - 1)
        for lane in range(LANES):
            if lane * run + row < len(out):
                store_at(out, lane * run + row, tile[lane])
