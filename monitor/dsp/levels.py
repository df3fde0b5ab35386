"""A sound level meter: the A and C weightings of IEC 61672-1, and third octaves, a second at a time."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import summing_kernel
from monitor.dsp.mono import CLIPPED, SLICE_S, Mono

THIRDS_HZ = (
    25, 31.5, 40, 50, 63, 80, 100, 125, 160, 200, 250, 315, 400, 500, 630, 800, 1000, 1250, 1600, 2000, 2500, 3150,
    4000, 5000, 6300, 8000, 10000, 12500, 16000,
)  # fmt: skip
A, C, Z, THIRDS = 0, 1, 2, slice(3, None)  # the meter's filters
N_FILTERS, N_SECTIONS = 3 + len(THIRDS_HZ), 3
FAST_S = 0.125
SLICES = round(1 / SLICE_S)
_POLES_HZ = (20.598997, 107.65265, 737.86223, 12194.217)


class Second(NamedTuple):
    """Powers are mean squares, with full scale at 1. Lost audio is left out."""

    start_s: float
    end_s: float
    heard_s: float
    powers: Doubles  # by filter. A third octave that the rate cannot hold is left off the end
    fast: Doubles  # the A-weighted power with the fast time weighting, every 10 ms
    fast_most: float
    peak: float
    clipped: float  # the share of its slices


def _high_pass(rate_hz: int, *poles_hz: float) -> list[float]:
    poles = [(rate_hz - math.pi * hz) / (rate_hz + math.pi * hz) for hz in poles_hz]
    return [1, -2, 1, *np.poly(poles)]


def _low_pass(rate_hz: int) -> list[float]:
    """The double pole at 12 kHz. The bilinear transform would miss by decibels at low rates, so the zeros are
    instead chosen to give the true gain at 0, a quarter of the rate and half of it.
    """
    poles = np.poly([math.exp(-2 * math.pi * _POLES_HZ[3] / rate_hz)] * 2)
    shares = np.array([0, 0.25, 0.5])
    gains = np.abs(np.polyval(poles, np.exp(2j * np.pi * shares))) / (1 + (shares * rate_hz / _POLES_HZ[3]) ** 2)
    outer = (gains[0] + gains[2]) / 2
    apart = math.sqrt(max(gains[1] ** 2 - (gains[0] - outer) ** 2, 0))
    return [(outer + apart) / 2, gains[0] - outer, (outer - apart) / 2, *poles]


def _third_octave(rate_hz: int, centre_hz: float) -> tuple[list[list[float]], float]:
    """A third-order Butterworth band-pass, and the frequency at which its gain is 1."""
    low, high = np.tan(np.pi * centre_hz * 10 ** np.array([-0.05, 0.05]) / rate_hz)
    half = (high - low) / 2 * np.exp(1j * np.pi * np.array([2 / 3, 1]))
    poles = half + np.outer([1, -1], np.sqrt(half**2 - low * high))
    digital = (1 + poles) / (1 - poles)
    pairs = [[pole, pole.conjugate()] for pole in digital[:, 0]] + [digital[:, 1]]
    return [[1, 0, -1, *np.poly(pair).real] for pair in pairs], math.atan(math.sqrt(low * high)) * rate_hz / math.pi


@lru_cache(maxsize=16)
def design(rate_hz: int) -> Doubles:
    """(filters, sections, 6), as scipy's second-order sections."""
    wire = [1.0, 0, 0, 1, 0, 0]
    common = [_high_pass(rate_hz, _POLES_HZ[0], _POLES_HZ[0]), _low_pass(rate_hz)]
    filters = [([*common, _high_pass(rate_hz, *_POLES_HZ[1:3])], 1e3), ([*common, wire], 1e3), ([wire] * 3, 1e3)]
    centres_hz = 10 ** (np.arange(14, 14 + len(THIRDS_HZ)) / 10)
    filters += [_third_octave(rate_hz, hz) for hz in centres_hz if hz * 10**0.05 < rate_hz / 2]
    sections = np.array([parts for parts, _ in filters], np.float64)
    for parts, (_, unity_hz) in zip(sections, filters, strict=True):
        delays = np.exp(-2j * np.pi * unity_hz / rate_hz * np.arange(3))
        parts[0, :3] /= np.abs(np.prod(parts[:, :3] @ delays / (parts[:, 3:] @ delays)))
    return sections


class Meter:
    """Takes a stream's `Mono` in order. Its seconds are counted from second 0, wherever it joins."""

    def __init__(self, rate_hz: int, start_s: float = 0.0) -> None:
        sections, self._step = design(rate_hz), round(rate_hz * SLICE_S)
        self._used, self._rate_hz, self._start_s = len(sections), rate_hz, start_s
        self._bank = np.zeros((N_SECTIONS, 8, N_FILTERS))  # six coefficients, and two states
        self._bank[:, :6, : len(sections)] = sections.transpose(1, 2, 0)
        self._fast, self._decay = np.zeros(1), math.exp(-1 / (FAST_S * rate_hz))
        # Of the open second, a slice each: see `_filter`. Those before the start count as lost, and as empty.
        self._rows = np.zeros((round(start_s * rate_hz / self._step) % SLICES, N_FILTERS + 4))
        self._rows[:, -1] = np.nan
        self._done = 0  # samples in earlier seconds

    def push(self, mono: Mono, *, last: bool = False) -> list[Second]:
        """The seconds that this completes. One that was wholly lost is left out."""
        rows = np.zeros((len(mono.lost), N_FILTERS + 4))
        _filter(mono.samples, self._step, self._bank.reshape(-1), self._fast, self._decay, rows)
        rows[:, -1] = np.where(mono.lost, np.nan, mono.peaks)
        rows, seconds = np.concatenate([self._rows, rows]), []
        whole = len(rows) if last else len(rows) - len(rows) % SLICES
        for at in range(0, whole, SLICES):
            second, begin = rows[at : at + SLICES], self._done
            self._done += int(second[:, -2].sum())
            if len(heard := second[second[:, -1] >= 0]):
                totals, most = heard.sum(axis=0), heard[:, -3:].max(axis=0)
                seconds.append(Second(
                    self._start_s + begin / self._rate_hz, self._start_s + self._done / self._rate_hz,
                    totals[-2] / self._rate_hz, totals[: self._used] / totals[-2], heard[:, -4], most[0], most[2],
                    np.count_nonzero(heard[:, -1] >= CLIPPED) / len(heard),
                ))  # fmt: skip
        self._rows = rows[whole:]
        return seconds


@summing_kernel
def _filter(samples: Floats, step: int, bank: Doubles, fast: Doubles, decay: float, out: Doubles) -> None:
    """A row a slice: each filter's energy, the fast power at its end and at its highest, and its length.

    The filters lie side by side at fixed distances in one array, which lets the compiler run them as vectors.
    """
    n, weighted = N_FILTERS, np.empty(step)
    work = np.zeros(len(bank) + 2 * n)
    for i in range(len(bank)):
        work[i] = bank[i]
    for index in range(len(out)):
        part, row = samples[index * step : (index + 1) * step], out[index]
        for t in range(len(part)):
            for f in range(N_FILTERS):
                x = np.float64(part[t])
                for section in range(N_SECTIONS):
                    at = 8 * n * section + f
                    y = work[at] * x + work[at + 6 * n]
                    work[at + 6 * n] = work[at + n] * x + work[at + 7 * n] - work[at + 4 * n] * y
                    work[at + 7 * n] = work[at + 2 * n] * x - work[at + 5 * n] * y
                    x = y
                work[8 * n * N_SECTIONS + f] += x * x
                work[8 * n * N_SECTIONS + n + f] = x
            weighted[t] = work[8 * n * N_SECTIONS + n + A]
        power, most = fast[0], 0.0
        for t in range(len(part)):
            power = decay * power + (1 - decay) * weighted[t] ** 2
            most = max(most, power)
        for f in range(N_FILTERS):
            row[f], work[8 * n * N_SECTIONS + f] = work[8 * n * N_SECTIONS + f], 0
        fast[0], row[n], row[n + 1], row[n + 2] = power if power > 1e-60 else 0, power, most, len(part)
        for i in range(len(bank)):  # in silence, states would fade into the slow subnormal numbers
            work[i] = work[i] if abs(work[i]) > 1e-60 else 0
    for i in range(len(bank)):
        bank[i] = work[i]
