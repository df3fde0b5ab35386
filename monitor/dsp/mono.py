"""Any number of channels to one, without DC, and unspoilt by a dead or inverted channel.

Everything is decided once per slice of 10 ms, counted from the start of the stream, so block size
changes nothing. A slice in which no channel holds finite numbers comes out as zeros, marked lost.
"""

from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.dsp.jit import summing_kernel

SLICE_S = 0.01
DC_SLICES = 50  # the DC estimate's memory: a high-pass filter at 0.3 Hz
MIX_SLICES = 1000  # the memory of each channel's power and polarity
DEAD, ALIVE = 1e-4, 1e-3  # a channel's power against the loudest one's, to drop it and to take it back
OPPOSED = 0.2  # the correlation with the loudest channel that sets a channel's sign
OVERFLOW = 1e20  # a mean square above this is garbage, not sound
CLIPPED = 0.99  # the top of 8-bit audio is 0.992
SILENT_DB = -110.0  # below any microphone's own noise

_SEEN, _DC, _POWER, _COVARIANCE, _SIGN, _USED = range(6)  # rows of the state, one column per channel


class Mono(NamedTuple):
    samples: Floats
    peaks: Floats  # per slice: the largest magnitude in any channel, before DC removal
    lost: Flags  # per slice


def level_db(samples: Floats) -> float:
    return float(10 * np.log10(np.mean(np.square(samples, dtype=np.float64)) + 1e-20))


class Downmix:
    def __init__(self, rate_hz: int, channels: int) -> None:
        self.slice_length = round(rate_hz * SLICE_S)
        self._state = np.zeros((6, channels))
        self._state[[_SIGN, _USED]] = 1
        self._tail = np.empty((0, channels), np.float32)

    def push(self, samples: Floats, *, last: bool = False) -> Mono:
        """Mix the slices that (samples, channels) completes. `last` takes the ragged end too."""
        step, total = self.slice_length, len(self._tail) + len(samples)
        usable = total if last else total - total % step
        slices = -(-usable // step)
        mono = Mono(np.zeros(usable, np.float32), np.zeros(slices, np.float32), np.zeros(slices, np.bool_))
        # Only the slice that straddles two blocks is copied.
        head, rest = np.concatenate([self._tail, samples[: step - len(self._tail)]]), samples[step - len(self._tail) :]
        for first, part in enumerate((head[:usable], rest[: max(usable - step, 0)])):
            flat = np.ascontiguousarray(part, np.float32).reshape(-1)
            flat.flags.writeable = False  # one compiled version then serves every source
            which = slice(first, first + -(-len(part) // step))
            _mix(flat, step, self._state, mono.samples[first * step :], mono.peaks[which], mono.lost[which])
        self._tail = rest[max(usable - step, 0) :].copy() if usable else head
        return mono


@summing_kernel
def _mix(samples: Floats, length: int, state: Doubles, out: Floats, peaks: Floats, lost: Flags) -> None:
    channels = state.shape[1]
    planes, sound = np.empty((channels, length), np.float32), np.empty(channels, np.bool_)
    for index in range(len(peaks)):
        block = samples[index * length * channels : (index + 1) * length * channels]
        n, loudest, highest = len(block) // channels, -1, np.int32(0)
        for c in range(channels):
            plane, total, squares, top = planes[c], 0.0, np.float32(0), np.int32(0)
            for i in range(n):
                plane[i] = block[np.uint64(i * channels + c)]
            for i in range(n):
                total += plane[i]
                squares += plane[i] * plane[i]
                top = max(top, np.int32(np.float32(plane[i]).view(np.int32) & 0x7FFFFFFF))  # orders as abs()
            sound[c] = squares < OVERFLOW * n
            if not sound[c]:
                continue
            highest = max(highest, top)
            state[_SEEN, c] += 1
            mean = total / n
            before = state[_DC, c] if state[_SEEN, c] > 1 and top else mean  # digital silence stays silent
            after = before + (mean - before) / min(state[_SEEN, c], DC_SLICES)
            state[_DC, c] = mean if abs(after - mean) < 1e-12 else after
            level, slope, squares = np.float32(before), np.float32((after - before) / n), np.float32(0)
            for i in range(n):
                plane[i] -= level + slope * np.float32(np.int32(i))
                squares += plane[i] * plane[i]
            state[_POWER, c] += (squares / n - state[_POWER, c]) / min(state[_SEEN, c], MIX_SLICES)
            if loudest < 0 or state[_POWER, c] > state[_POWER, loudest]:
                loudest = c
        peaks[index], lost[index] = np.int32(highest).view(np.float32), loudest < 0
        used = 0.0
        for c in range(channels):
            if sound[c]:
                product = np.float32(0)
                for i in range(n):
                    product += planes[c, i] * planes[loudest, i]
                covariance = state[_SIGN, loudest] * product / n
                state[_COVARIANCE, c] += (covariance - state[_COVARIANCE, c]) / min(state[_SEEN, c], MIX_SLICES)
                power, most = state[_POWER, c], state[_POWER, loudest]
                if c != loudest and state[_COVARIANCE, c] ** 2 > OPPOSED**2 * power * most:
                    state[_SIGN, c] = 1 if state[_COVARIANCE, c] > 0 else -1
                state[_USED, c] = power >= most * (DEAD if state[_USED, c] else ALIVE)
                used += state[_USED, c]
        target = out[index * length :]
        for c in range(channels):
            if sound[c] and state[_USED, c]:
                weight = np.float32(state[_SIGN, c] / used)
                for i in range(n):
                    target[i] += weight * planes[c, i]
