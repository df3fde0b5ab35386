"""Pitch and periodicity of LANES frames, from the power spectrum that the MFCCs already paid for.

The transform of the magnitude spectrum is an autocorrelation in which formants count for less than in
the plain one. Its best peak, corrected for the window, gives the period.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Floats
from monitor.dsp import fft
from monitor.dsp.jit import helper
from monitor.dsp.simd import if_less, load, splat, sqrt, store

LOWEST_HZ, HIGHEST_HZ = 60, 600
VOICED = 0.33  # the periodicity above which a frame has a pitch
OCTAVE_COST = 0.05  # twice the period fits as well as the period, so the shorter lag is favoured


class PitchTables(NamedTuple):
    weights: Floats  # per bin: undo pre-emphasis, and keep the band of the clear harmonics
    gains: Floats  # per lag: undo the window's taper
    costs: Floats  # per lag: the octave cost, or a prohibitive one above HIGHEST_HZ


def emphasis_gain(hz: NDArray[Any], rate_hz: int, preemphasis: float) -> NDArray[Any]:
    return np.asarray(np.maximum(np.abs(1 - preemphasis * np.exp(-2j * np.pi * hz / rate_hz)), 0.03))


def pitch_tables(rate_hz: int, window: Floats, n_fft: int, preemphasis: float) -> PitchTables:
    hz = np.fft.rfftfreq(n_fft, 1 / rate_hz)
    weights = np.clip(hz / LOWEST_HZ - 0.5, 0, 1) / (1 + (hz / 1500) ** 4) / emphasis_gain(hz, rate_hz, preemphasis)
    lags = np.arange(min(rate_hz // LOWEST_HZ + 2, len(window) // 2))
    taper = np.fft.irfft(np.abs(np.fft.rfft(window, n_fft)))[lags]
    shortest = rate_hz / HIGHEST_HZ
    costs = np.where(lags < shortest, 10, OCTAVE_COST * np.log2(np.maximum(lags, 1) / shortest))
    gains = np.sqrt(taper[0] / taper)  # half the correction: all of it would favour noise at long lags
    return PitchTables(*(table.astype(np.float32) for table in (weights, gains, costs)))


@helper
def track(
    power: Floats, z: Floats, n_fft: int, fourier: fft.FftTables, tables: PitchTables, out: Floats, row: int
) -> None:
    """Write the period in samples to out[row] and the periodicity, about 0 to 1, to out[row + 1].

    `n_fft` must be even. `z` and `power` are overwritten.
    """
    weights, gains, costs = tables
    for k in range(len(weights)):
        magnitude = sqrt(load(power, k)) * splat(weights[k])
        store(z, k, magnitude)
        store(z, n_fft - k if k else 0, magnitude)
    fft.transform(z, n_fft, fourier)
    for lag in range(n_fft // 4 + 1):
        value, _, mirror, _ = fft.bin_pair(z, lag, fourier.rows, fourier.turns)
        store(power, lag, value)
        store(power, n_fft // 2 - lag, mirror)
    scale = splat(1.0) / (load(power, 0) + splat(1e-30))
    none = splat(-10.0)
    best, period, periodicity = splat(-1.0), splat(len(gains)), splat(0.0)
    for lag in range(1, len(gains) - 1):
        before, here, after = load(power, lag - 1), load(power, lag), load(power, lag + 1)
        shift = splat(0.5) * (after - before) / (here + here - before - after)  # the top of the parabola
        height = (here + splat(0.25) * (after - before) * shift) * scale * splat(gains[lag])
        merit = if_less(before, here, if_less(after, here, height - splat(costs[lag]), none), none)
        period = if_less(best, merit, splat(lag) + shift, period)
        periodicity = if_less(best, merit, height, periodicity)
        best = if_less(best, merit, merit, best)
    store(out, row, period)
    store(out, row + 1, periodicity)
