"""A sound level meter: the A and C weightings of IEC 61672-1, and third octaves, a second at a time."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats
from monitor.dsp.jit import summing_kernel
from monitor.dsp.mono import CLIPPED, NOISY, POWER, SILENT_DB, SLICE_S, SLICES, Mono

THIRDS_HZ = (
    25, 31.5, 40, 50, 63, 80, 100, 125, 160, 200, 250, 315, 400, 500, 630, 800, 1000, 1250, 1600, 2000, 2500, 3150,
    4000, 5000, 6300, 8000, 10000, 12500, 16000,
)  # fmt: skip
A, C, Z = range(3)  # the meter's filters
THIRDS = slice(3, None)
N_FILTERS = 3 + len(THIRDS_HZ)
N_SECTIONS = 3
FAST_S = 0.125

_POLES_HZ = (20.598997, 107.65265, 737.86223, 12194.217)
_WIRE = [1.0, 0, 0, 1, 0, 0]  # a section that changes nothing
_FAST, _FAST_MOST, _LENGTH = range(N_FILTERS, N_FILTERS + 3)  # the columns of a slice's row, after the energies
_CACHE_LINE_DOUBLES = 8
_NEGLIGIBLE = 1e-60  # in silence, smaller values would fade into the slow subnormal numbers


class Second(NamedTuple):
    """One second of a source, measured. Powers are mean squares, with full scale at 1. Lost audio is left out."""

    start_s: float
    end_s: float
    heard_s: float
    powers: Doubles  # (filters,). A third octave that the rate cannot hold is left off the end
    fast: Doubles  # (slices,): the A-weighted power with the fast time weighting
    fast_most: float
    peak: float
    clipped: float  # the share of its slices
    silent: float  # the share of its slices that are digital silence
    rate_hz: int
    samples: Floats  # (samples,): the mix, with zeros for lost audio
    channel_powers: Floats  # (channels,)
    noisy: Flags  # (channels,): which are left out of the mix for their noise, at its end

    @property
    def is_whole(self) -> bool:
        """The first and the last second of a stream may be shorter."""
        return len(self.samples) == SLICES * round(self.rate_hz * SLICE_S)


def _high_pass(rate_hz: int, *poles_hz: float) -> list[float]:
    poles = [(rate_hz - math.pi * hz) / (rate_hz + math.pi * hz) for hz in poles_hz]
    return [1, -2, 1, *np.poly(poles)]


def _low_pass(rate_hz: int) -> list[float]:
    """The double pole at 12 kHz.

    The bilinear transform would miss by decibels at low rates, so the zeros are instead chosen to give the true gain
    at 0, a quarter of the rate and half of it.
    """
    poles = np.poly([math.exp(-2 * math.pi * _POLES_HZ[3] / rate_hz)] * 2)
    shares = np.array([0, 0.25, 0.5])
    gains = np.abs(np.polyval(poles, np.exp(2j * np.pi * shares))) / (1 + (shares * rate_hz / _POLES_HZ[3]) ** 2)
    outer = (gains[0] + gains[2]) / 2
    apart = math.sqrt(max(gains[1] ** 2 - (gains[0] - outer) ** 2, 0))
    return [(outer + apart) / 2, gains[0] - outer, (outer - apart) / 2, *poles]


def _third_octave(rate_hz: int, centre_hz: float) -> Doubles:
    """(sections, 6): a third-order Butterworth band-pass."""
    low = np.tan(np.pi * centre_hz * 10**-0.05 / rate_hz)
    high = np.tan(np.pi * centre_hz * 10**0.05 / rate_hz)
    half = (high - low) / 2 * np.exp(1j * np.pi * np.array([2 / 3, 1]))
    poles = half + np.outer([1, -1], np.sqrt(half**2 - low * high))
    digital = (1 + poles) / (1 - poles)
    pairs = [[pole, pole.conjugate()] for pole in digital[:, 0]]
    pairs.append(digital[:, 1])
    sections = [[1, 0, -1, *np.poly(pair).real] for pair in pairs]
    middle_hz = math.atan(math.sqrt(low * high)) * rate_hz / math.pi
    return _with_unity_gain(sections, middle_hz, rate_hz)


def _with_unity_gain(sections: list[list[float]], at_hz: float, rate_hz: int) -> Doubles:
    scaled = np.array(sections, np.float64)
    delays = np.exp(-2j * np.pi * at_hz / rate_hz * np.arange(3))
    scaled[0, :3] /= np.abs(np.prod(scaled[:, :3] @ delays / (scaled[:, 3:] @ delays)))
    return scaled


@lru_cache(maxsize=16)
def design(rate_hz: int) -> Doubles:
    """(filters, sections, 6), as scipy's second-order sections."""
    common = [_high_pass(rate_hz, _POLES_HZ[0], _POLES_HZ[0]), _low_pass(rate_hz)]
    a_weighting = [*common, _high_pass(rate_hz, _POLES_HZ[1], _POLES_HZ[2])]
    c_weighting = [*common, _WIRE]
    z_weighting = [_WIRE] * N_SECTIONS
    filters = [_with_unity_gain(sections, 1000, rate_hz) for sections in (a_weighting, c_weighting, z_weighting)]
    centres_hz = 10 ** (np.arange(14, 14 + len(THIRDS_HZ)) / 10)
    filters += [_third_octave(rate_hz, hz) for hz in centres_hz if hz * 10**0.05 < rate_hz / 2]
    return np.array(filters)


class Meter:
    """Takes a stream's `Mono` in order. Its seconds are counted from second 0, wherever it joins."""

    def __init__(self, rate_hz: int, start_s: float = 0.0) -> None:
        sections = design(rate_hz)
        self._rate_hz = rate_hz
        self._start_s = start_s
        self._slice_length = round(rate_hz * SLICE_S)
        self._n_filters = len(sections)
        self._bank = np.zeros((N_SECTIONS, 8, N_FILTERS))  # six coefficients, and two states
        self._bank[:, :6, : len(sections)] = sections.transpose(1, 2, 0)
        self._fast = np.zeros(1)
        self._decay = math.exp(-1 / (FAST_S * rate_hz))
        self._parts: list[Mono] = []  # of the open second
        self._missing = SLICES - round(start_s * rate_hz / self._slice_length) % SLICES  # its slices to come
        self._done = 0  # samples in earlier seconds

    def push(self, mono: Mono, *, last: bool = False) -> list[Second]:
        """The seconds that this completes. One that was wholly lost is left out."""
        seconds = []
        while len(mono.lost) >= self._missing:
            self._parts.append(self._cut(mono, 0, self._missing))
            mono = self._cut(mono, self._missing, len(mono.lost))
            seconds.append(self._close())
        if len(mono.lost):
            self._parts.append(mono)
            self._missing -= len(mono.lost)
        if last and self._parts:
            seconds.append(self._close())
        return [second for second in seconds if second is not None]

    def _cut(self, mono: Mono, first: int, stop: int) -> Mono:
        samples = mono.samples[first * self._slice_length : stop * self._slice_length]
        return Mono(samples, mono.peaks[first:stop], mono.lost[first:stop], mono.channels[first:stop])

    def _close(self) -> Second | None:
        mono = Mono(*map(np.concatenate, zip(*self._parts, strict=True)))
        self._parts = []
        self._missing = SLICES
        start = self._done
        self._done += len(mono.samples)
        rows = np.zeros((len(mono.lost), N_FILTERS + 3))
        _filter(mono.samples, self._slice_length, self._bank.reshape(-1), self._fast, self._decay, rows)
        heard = ~mono.lost
        rows = rows[heard]
        if not len(rows):
            return None
        peaks = mono.peaks[heard]
        totals = rows.sum(axis=0)
        return Second(
            start_s=self._start_s + start / self._rate_hz,
            end_s=self._start_s + self._done / self._rate_hz,
            heard_s=totals[_LENGTH] / self._rate_hz,
            powers=totals[: self._n_filters] / totals[_LENGTH],
            fast=rows[:, _FAST],
            fast_most=rows[:, _FAST_MOST].max(),
            peak=float(peaks.max()),
            clipped=np.count_nonzero(peaks >= CLIPPED) / len(peaks),
            silent=np.count_nonzero(peaks < 10 ** (SILENT_DB / 20)) / len(peaks),
            rate_hz=self._rate_hz,
            samples=mono.samples,
            channel_powers=mono.channels[:, POWER].sum(axis=0) / len(peaks),
            noisy=mono.channels[-1, NOISY] > 0,
        )


@summing_kernel
def _filter(samples: Floats, step: int, bank: Doubles, fast: Doubles, decay: float, out: Doubles) -> None:
    """A row a slice: each filter's energy, the fast power at its end and at its highest, and its length.

    The filters lie side by side at fixed distances in one array, which lets the compiler run them as vectors.
    """
    n = N_FILTERS
    energies = 8 * n * N_SECTIONS  # where they begin in `work`, after the bank
    outputs = energies + n
    weighted = np.empty(step)
    memory = np.zeros(len(bank) + 2 * n + _CACHE_LINE_DOUBLES)
    skip = -np.int64(memory.ctypes.data // 8) % _CACHE_LINE_DOUBLES
    work = memory[skip:]  # vectors that straddle two cache lines take twice as long
    for i in range(len(bank)):
        work[i] = bank[i]
    for index in range(len(out)):
        part = samples[index * step : (index + 1) * step]
        for t in range(len(part)):
            for f in range(N_FILTERS):
                x = np.float64(part[t])
                for section in range(N_SECTIONS):
                    at = 8 * n * section + f
                    y = work[at] * x + work[at + 6 * n]
                    work[at + 6 * n] = work[at + n] * x + work[at + 7 * n] - work[at + 4 * n] * y
                    work[at + 7 * n] = work[at + 2 * n] * x - work[at + 5 * n] * y
                    x = y
                work[energies + f] += x * x
                work[outputs + f] = x
            weighted[t] = work[outputs + A]
        power = fast[0]
        most = 0.0
        for t in range(len(part)):
            power = decay * power + (1 - decay) * weighted[t] ** 2
            most = max(most, power)
        fast[0] = power if power > _NEGLIGIBLE else 0
        row = out[index]
        for f in range(N_FILTERS):
            row[f] = work[energies + f]
            work[energies + f] = 0
        row[_FAST] = power
        row[_FAST_MOST] = most
        row[_LENGTH] = len(part)
        for i in range(len(bank)):
            work[i] = work[i] if abs(work[i]) > _NEGLIGIBLE else 0
    for i in range(len(bank)):
        bank[i] = work[i]
