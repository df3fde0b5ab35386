"""Any number of channels to one, without DC, and unspoilt by a dead, inverted or noisy channel.

Everything is decided once per slice of 10 ms or once per second, counted from the start of the stream, so block size
changes nothing. A slice in which no channel holds finite numbers comes out as zeros, marked lost.
"""

from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.dsp.channels import FIFTHS, ChannelGuard
from monitor.dsp.interference import FAINT_DB
from monitor.dsp.jit import helper, summing_kernel

SLICE_S = 0.01
SLICES = round(1 / SLICE_S)  # in a second
DC_SLICES = 50  # the DC estimate's memory: a high-pass filter at 0.3 Hz
MIX_SLICES = 1000  # the memory of each channel's power and polarity
DEAD = 1e-4  # a channel's power against the loudest one's, to drop it
ALIVE = 1e-3  # the same, to take it back
FAINT = 10 ** (FAINT_DB / 10)  # a channel has cut out if its power is under this and has fallen by CUT_OUT
CUT_OUT = 1e-2  # a slice's power against both the channel's usual power and the loudest channel's slice
CUT_OUT_SLICES = 10  # in a row
CUT_IN = 0.1  # a slice's power against the loudest channel's slice, to take it back
OPPOSED = 0.2  # the correlation with the loudest channel that sets a channel's sign
OVERFLOW = 1e20  # a mean square above this is garbage, not sound
CLIPPED = 0.99  # the top of 8-bit audio is 0.992
SILENT_DB = -110.0  # below any microphone's own noise

_SEEN, _DC, _POWER, _COVARIANCE, _SIGN, _USED, _NOISY, _CUT = range(8)  # rows of the state, a column per channel
POWER, TREBLE, NOISY = range(3)  # of `Mono.channels`


class Mono(NamedTuple):
    """The mix of some whole slices. Full scale is 1."""

    samples: Floats  # (samples,)
    peaks: Floats  # (slices,): the largest magnitude in any channel of the mix, before DC removal
    lost: Flags  # (slices,)
    channels: Floats  # (slices, 3, channels): POWER and TREBLE as `ChannelGuard` takes them, and NOISY as 0 or 1


def level_db(samples: Floats) -> float:
    """In dBFS."""
    return float(10 * np.log10(np.mean(np.square(samples, dtype=np.float64)) + 1e-20))


class Downmix:
    """Mixes one stream, block by block."""

    def __init__(self, rate_hz: int, channels: int) -> None:
        self.slice_length = round(rate_hz * SLICE_S)
        self._state = np.zeros((8, channels))
        self._state[[_SIGN, _USED]] = 1
        self._tail = np.empty((0, channels), np.float32)  # less than a slice, which waits for the next block
        self._screening = _Screening(rate_hz, self.slice_length, channels) if channels > 1 else None

    def push(self, samples: Floats, *, last: bool = False) -> Mono:
        """Mix the slices that (samples, channels) completes. `last` takes the ragged end too."""
        parts = self._whole_slices(samples, last)
        length = sum(map(len, parts))
        slices = -(-length // self.slice_length)
        mono = Mono(
            samples=np.empty(length, np.float32),
            peaks=np.zeros(slices, np.float32),
            lost=np.zeros(slices, np.bool_),
            channels=np.zeros((slices, 3, self._state.shape[1]), np.float32),
        )
        done = 0
        for part in parts:
            if self._screening:
                done = self._mix_screened(self._screening, part, mono, done)
            else:
                done = self._mix(part, mono, done)
        return mono

    def _whole_slices(self, samples: Floats, last: bool) -> list[Floats]:
        """The samples to mix now, keeping the rest. Only a slice that straddles two blocks is copied."""
        parts = []
        if len(self._tail):
            missing = self.slice_length - len(self._tail)
            self._tail = np.concatenate([self._tail, samples[:missing]])
            if len(self._tail) < self.slice_length and not last:
                return []
            parts.append(self._tail)
            samples = samples[missing:]
        usable = len(samples) if last else len(samples) - len(samples) % self.slice_length
        self._tail = samples[usable:].copy()
        return [*parts, samples[:usable]]

    def _mix_screened(self, screening: "_Screening", samples: Floats, mono: Mono, first: int) -> int:
        """As `_mix`, but stopping at the end of each second to have the channels judged."""
        samples = np.asarray(samples, np.float32)
        while len(samples):
            part = samples[: screening.room]
            samples = samples[len(part) :]
            stop = self._mix(part, mono, first)
            screening.add(part, mono.channels[first:stop, :NOISY])
            self._state[_NOISY] = screening.guard.noisy
            first = stop
        screening.let_go()
        return first

    def _mix(self, samples: Floats, mono: Mono, first: int) -> int:
        """Mix into `mono` from slice `first` on, and return the slice after the last."""
        flat = np.ascontiguousarray(samples, np.float32).reshape(-1)
        flat.flags.writeable = False  # one compiled version then serves every source
        _mix(flat, self.slice_length, self._state, first, *mono)
        return first + -(-len(samples) // self.slice_length)


class _Screening:
    """Gathers whole seconds of all channels for a `ChannelGuard`."""

    def __init__(self, rate_hz: int, slice_length: int, channels: int) -> None:
        self.guard = ChannelGuard(rate_hz, channels)
        self._latest = np.zeros((SLICES * slice_length, channels), np.float32)  # the open second
        self._kept = np.zeros_like(self._latest)
        self._before = self._kept  # the last whole second. Until `let_go`, it may lie in the source's own array
        self._energies = np.zeros((SLICES, 2, channels))
        self._slice_length = slice_length
        self._slices = 0

    @property
    def room(self) -> int:
        """The samples that the open second still lacks."""
        return (SLICES - self._slices) * self._slice_length

    def add(self, samples: Floats, energies: Floats) -> None:
        """Take the next slices' (samples, channels), and their (slices, 2, channels) power and treble."""
        second = samples
        if len(samples) < len(self._latest):
            start = self._slices * self._slice_length
            self._latest[start : start + len(samples)] = samples
            second = self._latest
        self._energies[self._slices : self._slices + len(energies)] = energies
        self._slices += len(energies)
        if self._slices < SLICES:
            return
        self.guard.judge(self._before, second, self._energies.reshape(FIFTHS, SLICES // FIFTHS, 2, -1).sum(axis=1))
        if second is self._latest:
            self._latest = self._kept
            self._kept = second
        self._before = second
        self._slices = 0

    def let_go(self) -> None:
        """Copy what is still needed of the source's array, which it may fill again."""
        if self._before is not self._kept:
            self._kept[:] = self._before
            self._before = self._kept


@summing_kernel
def _mix(
    samples: Floats, length: int, state: Doubles, first: int, out: Floats, peaks: Floats, lost: Flags, measures: Floats
) -> None:
    """Mix interleaved samples, in slices of this length, into the arrays of a `Mono` from slice `first` on."""
    channels = state.shape[1]
    planes = np.empty((channels, length), np.float32)
    tops = np.empty(channels, np.float32)
    sound = np.empty(channels, np.bool_)
    for number in range(-(-len(samples) // (length * channels))):
        index = first + number
        block = samples[number * length * channels : (number + 1) * length * channels]
        n = len(block) // channels
        loudest = _measure_channels(block, state, planes, tops, sound, measures[index])
        lost[index] = loudest < 0
        _choose_channels(planes, n, loudest, measures[index, POWER], state, sound)
        peaks[index] = _add_channels(planes, state, tops, sound, out[index * length : index * length + n])


@helper
def _measure_channels(
    block: Floats, state: Doubles, planes: Floats, tops: Floats, sound: Flags, measures: Floats
) -> int:
    """Part one slice into `planes`, (channels, samples), without DC. Returns the loudest channel, or else -1.

    Each channel's peak goes into `tops`, and whether it holds sound into `sound`. `measures` is (3, channels).
    """
    channels = len(planes)
    n = len(block) // channels
    _part_channels(block, planes)
    loudest = -1
    for c in range(channels):
        plane = planes[c][:n]
        mean, squares, top = _survey(plane)
        measures[NOISY, c] = state[_NOISY, c]
        sound[c] = squares < OVERFLOW * n
        if not sound[c]:
            continue
        tops[c] = top
        state[_SEEN, c] += 1
        before = state[_DC, c] if state[_SEEN, c] > 1 and top else mean  # digital silence stays silent
        after = before + (mean - before) / min(state[_SEEN, c], DC_SLICES)
        state[_DC, c] = mean if abs(after - mean) < 1e-12 else after
        power = _remove_ramp(plane, before, after)
        measures[POWER, c] = power
        if channels > 1:
            measures[TREBLE, c] = _treble(plane)
        if state[_NOISY, c]:  # it will come back with no memory of its noise
            sound[c] = False
            state[_POWER, c] = 0
            state[_COVARIANCE, c] = 0
            continue
        state[_POWER, c] += (power - state[_POWER, c]) / min(state[_SEEN, c], MIX_SLICES)
        if loudest < 0 or state[_POWER, c] > state[_POWER, loudest]:
            loudest = c
    return loudest


@helper
def _choose_channels(planes: Floats, n: int, loudest: int, powers: Floats, state: Doubles, sound: Flags) -> None:
    """Set each channel's sign, and leave in `sound` only those to mix. `powers`, (channels,), are this slice's."""
    strongest = 0.0  # in the channels of the mix
    for c in range(len(planes)):
        if sound[c] and state[_USED, c]:
            strongest = max(strongest, powers[c])
    for c in range(len(planes)):
        if not sound[c]:
            continue
        present = powers[c]
        product = present if c == loudest else _mean_product(planes[c][:n], planes[loudest])
        covariance = state[_SIGN, loudest] * product
        state[_COVARIANCE, c] += (covariance - state[_COVARIANCE, c]) / min(state[_SEEN, c], MIX_SLICES)
        power = state[_POWER, c]
        most = state[_POWER, loudest]
        if c != loudest and state[_COVARIANCE, c] ** 2 > OPPOSED**2 * power * most:
            state[_SIGN, c] = 1 if state[_COVARIANCE, c] > 0 else -1
        state[_USED, c] = power >= most * (DEAD if state[_USED, c] else ALIVE)

        # The average takes minutes to show that a channel has cut out, and the mix would be too quiet meanwhile.
        if state[_CUT, c] < CUT_OUT_SLICES:
            has_fallen = present < FAINT and present < CUT_OUT * min(power, strongest)
            state[_CUT, c] = state[_CUT, c] + 1 if has_fallen else 0
        elif present > CUT_IN * strongest or present > FAINT / CUT_IN:
            state[_CUT, c] = 0
        sound[c] = state[_CUT, c] < CUT_OUT_SLICES and state[_USED, c] != 0


@helper
def _add_channels(planes: Floats, state: Doubles, tops: Floats, chosen: Flags, out: Floats) -> float:
    """Write the mean of the chosen channels to `out`, (samples,), and return their peak."""
    count = 0.0
    for c in range(len(planes)):
        if chosen[c]:
            count += 1
    for i in range(len(out)):
        out[i] = 0
    peak = 0.0
    for c in range(len(planes)):
        if chosen[c]:
            peak = max(peak, tops[c])
            weight = np.float32(state[_SIGN, c] / count)
            plane = planes[c]
            for i in range(len(out)):
                out[i] += weight * plane[i]
    return peak


@helper
def _part_channels(block: Floats, planes: Floats) -> None:
    """Copy interleaved samples into `planes`, (channels, samples). The compiler reads a fixed stride in vectors."""
    channels = len(planes)
    if channels == 2:
        left = planes[0]
        right = planes[1]
        for i in range(len(block) // 2):
            left[i] = block[2 * i]
            right[i] = block[2 * i + 1]
    elif channels == 1:
        for i in range(len(block)):
            planes[0, i] = block[i]
    else:
        for i in range(len(block) // channels):
            for c in range(channels):
                planes[c, i] = block[np.uint64(channels * i + c)]


@helper
def _survey(plane: Floats) -> tuple[float, np.float32, np.float32]:
    """The mean, the sum of squares and the largest magnitude."""
    total = 0.0
    squares = np.float32(0)
    top = np.int32(0)  # the bits of a float32, which order as abs() does
    for i in range(len(plane)):
        total += plane[i]
        squares += plane[i] * plane[i]
        top = max(top, np.int32(np.float32(plane[i]).view(np.int32) & 0x7FFFFFFF))
    return total / len(plane), squares, np.int32(top).view(np.float32)


@helper
def _remove_ramp(plane: Floats, first: float, end: float) -> float:
    """Take away a straight line from `first` to `end`, and return the mean square of the rest."""
    level = np.float32(first)
    slope = np.float32((end - first) / len(plane))
    squares = np.float32(0)
    for i in range(len(plane)):
        plane[i] -= level + slope * np.float32(np.int32(i))
        squares += plane[i] * plane[i]
    return float(squares / len(plane))


@helper
def _treble(plane: Floats) -> float:
    """The power of the steps from sample to sample."""
    later = plane[1:]
    squares = np.float32(0)
    for i in range(len(later)):
        step = later[i] - plane[i]
        squares += step * step
    return float(squares / len(plane))


@helper
def _mean_product(plane: Floats, other: Floats) -> float:
    products = np.float32(0)
    for i in range(len(plane)):
        products += plane[i] * other[i]
    return float(products / len(plane))
