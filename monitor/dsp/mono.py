"""Any number of channels to one, without DC, and unspoilt by a dead, inverted or noisy channel.

Everything is decided once per slice of 10 ms or once per second, counted from the start of the stream, so block size
changes nothing. A slice in which no channel holds finite numbers comes out as zeros, marked lost.
"""

from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.dsp.channels import FIFTHS, ChannelGuard
from monitor.dsp.interference import FAINT_DB
from monitor.dsp.jit import summing_kernel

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
            samples=np.zeros(length, np.float32),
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
        while len(samples):
            part = samples[: screening.room]
            samples = samples[len(part) :]
            stop = self._mix(part, mono, first)
            screening.add(part, mono.channels[first:stop, :NOISY])
            self._state[_NOISY] = screening.guard.noisy
            first = stop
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
        self._before = np.zeros((SLICES * slice_length, channels), np.float32)
        self._latest = np.zeros_like(self._before)
        self._energies = np.zeros((SLICES, 2, channels))
        self._slice_length = slice_length
        self._slices = 0

    @property
    def room(self) -> int:
        """The samples that the open second still lacks."""
        return (SLICES - self._slices) * self._slice_length

    def add(self, samples: Floats, energies: Floats) -> None:
        start = self._slices * self._slice_length
        self._latest[start : start + len(samples)] = samples
        self._energies[self._slices : self._slices + len(energies)] = energies
        self._slices += len(energies)
        if self._slices < SLICES:
            return
        finished = self._latest
        self.guard.judge(self._before, finished, self._energies.reshape(FIFTHS, SLICES // FIFTHS, 2, -1).sum(axis=1))
        self._latest = self._before
        self._before = finished
        self._slices = 0


@summing_kernel
def _mix(
    samples: Floats, length: int, state: Doubles, first: int, out: Floats, peaks: Floats, lost: Flags, measures: Floats
) -> None:
    """Mix interleaved samples, in slices of this length, into the arrays of a `Mono` from slice `first` on."""
    channels = state.shape[1]
    planes = np.empty((channels, length), np.float32)
    sound = np.empty(channels, np.bool_)
    tops = np.empty(channels, np.int32)  # each channel's peak, as the bits of a float32, which order as abs() does
    for number in range(-(-len(samples) // (length * channels))):
        index = first + number
        block = samples[number * length * channels : (number + 1) * length * channels]
        n = len(block) // channels
        loudest = -1
        strongest = 0.0  # this slice's power, in the channel of the mix that has most

        # Take each channel's DC away, and measure it.
        for c in range(channels):
            plane = planes[c]
            total = 0.0
            squares = np.float32(0)
            top = np.int32(0)
            for i in range(n):
                plane[i] = block[np.uint64(i * channels + c)]
            for i in range(n):
                total += plane[i]
                squares += plane[i] * plane[i]
                top = max(top, np.int32(np.float32(plane[i]).view(np.int32) & 0x7FFFFFFF))
            measures[index, NOISY, c] = state[_NOISY, c]
            sound[c] = squares < OVERFLOW * n
            if not sound[c]:
                continue
            tops[c] = top
            state[_SEEN, c] += 1
            mean = total / n
            before = state[_DC, c] if state[_SEEN, c] > 1 and top else mean  # digital silence stays silent
            after = before + (mean - before) / min(state[_SEEN, c], DC_SLICES)
            state[_DC, c] = mean if abs(after - mean) < 1e-12 else after
            level = np.float32(before)
            slope = np.float32((after - before) / n)
            squares = np.float32(0)
            for i in range(n):
                plane[i] -= level + slope * np.float32(np.int32(i))
                squares += plane[i] * plane[i]
            measures[index, POWER, c] = squares / n
            if channels > 1:
                treble = np.float32(0)
                for i in range(n - 1):
                    step = plane[i + 1] - plane[i]
                    treble += step * step
                measures[index, TREBLE, c] = treble / n
            if state[_NOISY, c]:  # it will come back with no memory of its noise
                sound[c] = False
                state[_POWER, c] = 0
                state[_COVARIANCE, c] = 0
                continue
            state[_POWER, c] += (squares / n - state[_POWER, c]) / min(state[_SEEN, c], MIX_SLICES)
            if loudest < 0 or state[_POWER, c] > state[_POWER, loudest]:
                loudest = c
            if state[_USED, c]:
                strongest = max(strongest, squares / n)

        # Choose the channels and their signs.
        used = 0.0
        highest = np.int32(0)
        for c in range(channels):
            if not sound[c]:
                continue
            product = np.float32(0)
            for i in range(n):
                product += planes[c, i] * planes[loudest, i]
            covariance = state[_SIGN, loudest] * product / n
            state[_COVARIANCE, c] += (covariance - state[_COVARIANCE, c]) / min(state[_SEEN, c], MIX_SLICES)
            power = state[_POWER, c]
            most = state[_POWER, loudest]
            if c != loudest and state[_COVARIANCE, c] ** 2 > OPPOSED**2 * power * most:
                state[_SIGN, c] = 1 if state[_COVARIANCE, c] > 0 else -1
            state[_USED, c] = power >= most * (DEAD if state[_USED, c] else ALIVE)

            # The average takes minutes to show that a channel has cut out, and the mix would be too quiet meanwhile.
            present = measures[index, POWER, c]
            if state[_CUT, c] < CUT_OUT_SLICES:
                has_fallen = present < min(FAINT, CUT_OUT * power, CUT_OUT * strongest)
                state[_CUT, c] = state[_CUT, c] + 1 if has_fallen else 0
            elif present > CUT_IN * strongest or present > FAINT / CUT_IN:
                state[_CUT, c] = 0
            sound[c] = state[_CUT, c] < CUT_OUT_SLICES
            if sound[c] and state[_USED, c]:
                used += 1
                highest = max(highest, tops[c])
        peaks[index] = np.int32(highest).view(np.float32)
        lost[index] = loudest < 0

        target = out[index * length :]
        for c in range(channels):
            if sound[c] and state[_USED, c]:
                weight = np.float32(state[_SIGN, c] / used)
                for i in range(n):
                    target[i] += weight * planes[c, i]
