"""A sound level meter: the A and C weightings of IEC 61672-1, and third octaves, a second at a time."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats, Ints
from monitor.dsp.filterbank import ENERGY, MOST, N_SECTIONS, SMOOTHED, WIDTH, FilterBank
from monitor.dsp.mono import CLIPPED, NOISY, POWER, SILENT_DB, SLICE_S, SLICES, Mono
from monitor.dsp.resample import Resampler

THIRDS_HZ = (
    25, 31.5, 40, 50, 63, 80, 100, 125, 160, 200, 250, 315, 400, 500, 630, 800, 1000, 1250, 1600, 2000, 2500, 3150,
    4000, 5000, 6300, 8000, 10000, 12500, 16000,
)  # fmt: skip
A, C, Z = range(3)  # the meter's filters
THIRDS = slice(3, None)
FAST_S = 0.125

# Low third octaves are filtered at a fraction of the source's rate.
MAX_CENTRE = 0.23  # of that rate. Nearer to its Nyquist, a band's lower slope would be too shallow for class 1
MIN_TIER_HZ = 4000  # a lower rate would save little, and move the levels by hundredths of a decibel
DECIMATOR_SPAN = 12  # flat to two thirds of that Nyquist, and 65 dB down at four thirds

_POLES_HZ = (20.598997, 107.65265, 737.86223, 12194.217)
_WIRE = [1.0, 0, 0, 1, 0, 0]  # a section that changes nothing
_CENTRES_HZ = 10 ** (np.arange(14, 14 + len(THIRDS_HZ)) / 10)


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


def _high_pass(rate_hz: float, *poles_hz: float) -> list[float]:
    poles = [(rate_hz - math.pi * hz) / (rate_hz + math.pi * hz) for hz in poles_hz]
    return [1, -2, 1, *np.poly(poles)]


def _low_pass(rate_hz: float) -> list[float]:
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


def _third_octave(rate_hz: float, centre_hz: float) -> Doubles:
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


def _with_unity_gain(sections: list[list[float]], at_hz: float, rate_hz: float) -> Doubles:
    scaled = np.array(sections, np.float64)
    delays = np.exp(-2j * np.pi * at_hz / rate_hz * np.arange(3))
    scaled[0, :3] /= np.abs(np.prod(scaled[:, :3] @ delays / (scaled[:, 3:] @ delays)))
    return scaled


def _filter(rate_hz: float, column: int) -> Doubles:
    """(sections, 6): the filter at this place in `Second.powers`."""
    if column >= THIRDS.start:
        return _third_octave(rate_hz, _CENTRES_HZ[column - THIRDS.start])
    sections = [_WIRE] * N_SECTIONS
    if column in (A, C):
        sections[:2] = [_high_pass(rate_hz, _POLES_HZ[0], _POLES_HZ[0]), _low_pass(rate_hz)]
    if column == A:
        sections[2] = _high_pass(rate_hz, _POLES_HZ[1], _POLES_HZ[2])
    return _with_unity_gain(sections, 1000, rate_hz)


def _count_filters(rate_hz: float) -> int:
    """The weightings, and the third octaves that the rate can hold."""
    return THIRDS.start + int(np.count_nonzero(rate_hz / 2 > _CENTRES_HZ * 10**0.05))


def design(rate_hz: float, columns: Sequence[int] = ()) -> Doubles:
    """(filters, sections, 6), as scipy's second-order sections: those at these places in `Second.powers`, or all."""
    return np.array([_filter(rate_hz, column) for column in columns or range(_count_filters(rate_hz))])


class Tier(NamedTuple):
    """Some of the meter's filters, which run at one rate."""

    decimation: int  # of the tier before, or of the source
    columns: list[int]  # the filters' places in `Second.powers`
    filters: Doubles  # as `design` gives them


@lru_cache(maxsize=16)
def tiers_for(rate_hz: int) -> list[Tier]:
    """The weightings and the highest third octaves at the source's rate, and then ever lower ones at lower rates."""
    order = [A, C, Z, *reversed(range(THIRDS.start, _count_filters(rate_hz)))]
    tiers = [Tier(1, order[:WIDTH], design(rate_hz, order[:WIDTH]))]
    tier_hz = float(rate_hz)
    for first in range(WIDTH, len(order), WIDTH):
        columns = order[first : first + WIDTH]
        needed_hz = max(_CENTRES_HZ[columns[0] - THIRDS.start] / MAX_CENTRE, MIN_TIER_HZ)
        decimation = max(int(tier_hz / needed_hz), 1)
        tier_hz /= decimation
        tiers.append(Tier(decimation, columns, design(tier_hz, columns)))
    return tiers


class _Slices(NamedTuple):
    """What the filters measured in each of some slices."""

    energies: Doubles  # (slices, filters): sums of squares, as at the source's rate
    fast: Doubles  # (slices,): the A-weighted power with the fast time weighting, at the end
    fast_most: Doubles  # (slices,): its highest
    lengths: Ints  # (slices,): samples

    def select(self, which: slice | Flags) -> "_Slices":
        return _Slices(self.energies[which], self.fast[which], self.fast_most[which], self.lengths[which])


class _Filters:
    """All of the meter's filters, on one stream."""

    def __init__(self, rate_hz: int, slice_length: int) -> None:
        self._tiers = tiers_for(rate_hz)
        self._slice_length = slice_length
        self._n_filters = _count_filters(rate_hz)
        self._banks = [FilterBank(self._tiers[0].filters, decay=math.exp(-1 / (FAST_S * rate_hz)))]
        self._banks += [FilterBank(tier.filters) for tier in self._tiers[1:]]
        self._decimators = [Resampler(tier.decimation, 1, DECIMATOR_SPAN) for tier in self._tiers]
        self._done = 0  # samples

    def push(self, samples: Floats) -> _Slices:
        """Take (samples,) in whole slices. Only the last of a stream may be shorter."""
        edges = np.append(np.arange(0, len(samples), self._slice_length), len(samples))
        positions = self._done + edges
        self._done += len(samples)
        energies = np.empty((len(edges) - 1, self._n_filters))
        measures = []
        factor = 1  # the source's rate over the tier's
        for tier, decimator, bank in zip(self._tiers, self._decimators, self._banks, strict=True):
            if tier.decimation > 1:
                samples = decimator.push(samples)
                factor *= tier.decimation
            counts = (positions + (factor - 1)) // factor  # of the tier's samples before each edge
            measures.append(bank.push(samples, counts[1:] - counts[0]))
            energies[:, tier.columns] = factor * measures[-1][:, ENERGY]
        return _Slices(energies, measures[0][:, SMOOTHED, A].copy(), measures[0][:, MOST, A], edges[1:] - edges[:-1])


class Meter:
    """Takes a stream's `Mono` in order. Its seconds are counted from second 0, wherever it joins."""

    def __init__(self, rate_hz: int, start_s: float = 0.0) -> None:
        self._rate_hz = rate_hz
        self._start_s = start_s
        self._slice_length = round(rate_hz * SLICE_S)
        self._filters = _Filters(rate_hz, self._slice_length)
        self._parts: list[Mono] = []  # of the open second
        self._missing = SLICES - round(start_s * rate_hz / self._slice_length) % SLICES  # its slices to come
        self._done = 0  # samples in earlier seconds

    def push(self, mono: Mono, *, last: bool = False) -> list[Second]:
        """The seconds that this completes. One that was wholly lost is left out."""
        seconds = []
        count = len(mono.lost)
        if count >= self._missing:
            stop = count - (count - self._missing) % SLICES
            self._parts.append(self._cut(mono, 0, self._missing))
            whole_seconds = self._cut(mono, self._missing, stop)
            mono = self._cut(mono, stop, count)
            seconds += self._close()
            seconds += self._measure(whole_seconds)
        if len(mono.lost):
            self._parts.append(mono)
            self._missing -= len(mono.lost)
        if last and self._parts:
            seconds += self._close()
        return seconds

    def _cut(self, mono: Mono, first: int, stop: int) -> Mono:
        samples = mono.samples[first * self._slice_length : stop * self._slice_length]
        return Mono(samples, mono.peaks[first:stop], mono.lost[first:stop], mono.channels[first:stop])

    def _close(self) -> list[Second]:
        """End the open second."""
        mono = Mono(*map(np.concatenate, zip(*self._parts, strict=True)))
        self._parts = []
        self._missing = SLICES
        return self._measure(mono)

    def _measure(self, mono: Mono) -> list[Second]:
        """Filter some seconds together. Only the last may be short."""
        if not len(mono.lost):
            return []
        slices = self._filters.push(mono.samples)
        seconds = []
        for first in range(0, len(mono.lost), SLICES):
            part = self._cut(mono, first, first + SLICES)
            if not part.lost.all():
                seconds.append(self._second(part, slices.select(slice(first, first + SLICES))))
            self._done += len(part.samples)
        return seconds

    def _second(self, mono: Mono, slices: _Slices) -> Second:
        peaks = mono.peaks
        if mono.lost.any():
            peaks = peaks[~mono.lost]
            slices = slices.select(~mono.lost)
        n_heard = int(slices.lengths.sum())
        return Second(
            start_s=self._start_s + self._done / self._rate_hz,
            end_s=self._start_s + (self._done + len(mono.samples)) / self._rate_hz,
            heard_s=n_heard / self._rate_hz,
            powers=slices.energies.sum(axis=0) / n_heard,
            fast=slices.fast,
            fast_most=float(slices.fast_most.max()),
            peak=float(peaks.max()),
            clipped=np.count_nonzero(peaks >= CLIPPED) / len(peaks),
            silent=np.count_nonzero(peaks < 10 ** (SILENT_DB / 20)) / len(peaks),
            rate_hz=self._rate_hz,
            samples=mono.samples,
            channel_powers=mono.channels[:, POWER].sum(axis=0) / len(peaks),
            noisy=mono.channels[-1, NOISY] > 0,
        )
