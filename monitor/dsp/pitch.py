"""Pitch and periodicity of LANES frames, from the power spectrum that was computed for the MFCCs.

The transform of the magnitude spectrum is an autocorrelation in which formants count for less than in
the plain one. Its best peak, corrected for the window, gives the period.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Floats
from monitor.dsp import fft
from monitor.dsp.jit import helper, pasted
from monitor.dsp.simd import if_less, load, splat, sqrt, store

LOWEST_HZ = 60
HIGHEST_HZ = 600
HARMONICS_UP_TO_HZ = 1500  # higher ones are seldom clear
VOICED = 0.33  # the periodicity above which a frame has a pitch
OCTAVE_COST = 0.05  # twice the period fits as well as the period, so the shorter lag is favoured
_PROHIBITIVE_COST = 10.0


class PitchTables(NamedTuple):
    """How the pitch tracker weighs each bin of the spectrum and each lag of the autocorrelation."""

    weights: Floats  # (bins,): undo pre-emphasis, and keep the band of the clear harmonics
    gains: Floats  # (lags,): undo the window's taper
    costs: Floats  # (lags,): the octave cost, or a prohibitive one above HIGHEST_HZ


def emphasis_gain(hz: NDArray[Any], rate_hz: int, preemphasis: float) -> NDArray[Any]:
    """The amplitude gain of pre-emphasis at each frequency. It is at least 0.03, so that it can be divided by."""
    response = 1 - preemphasis * np.exp(-2j * np.pi * hz / rate_hz)
    return np.asarray(np.maximum(np.abs(response), 0.03))


def pitch_tables(rate_hz: int, window: Floats, n_fft: int, preemphasis: float) -> PitchTables:
    hz = np.fft.rfftfreq(n_fft, 1 / rate_hz)
    high_pass = np.clip(hz / LOWEST_HZ - 0.5, 0, 1)
    band_pass = high_pass / (1 + (hz / HARMONICS_UP_TO_HZ) ** 4)
    weights = band_pass / emphasis_gain(hz, rate_hz, preemphasis)

    lags = np.arange(min(rate_hz // LOWEST_HZ + 2, len(window) // 2))
    taper = np.fft.irfft(np.abs(np.fft.rfft(window, n_fft)))[lags]
    gains = np.sqrt(taper[0] / taper)  # half the correction: all of it would favour noise at long lags

    shortest = rate_hz / HIGHEST_HZ
    octaves = np.log2(np.maximum(lags, 1) / shortest)
    costs = np.where(lags < shortest, _PROHIBITIVE_COST, OCTAVE_COST * octaves)
    return PitchTables(weights.astype(np.float32), gains.astype(np.float32), costs.astype(np.float32))


@pasted
def track(
    power: Floats, z: Floats, n_fft: int, fft_tables: fft.FftTables, tables: PitchTables, out: Floats, row: int
) -> None:
    """Write the period in samples to out[row] and the periodicity, about 0 to 1, to out[row + 1].

    `n_fft` must be even. `power`, (n_fft // 2 + 1 rows), and the FFT's work space `z` are overwritten.
    """
    _weigh_magnitudes(power, tables.weights, n_fft, z)
    fft.transform(z, n_fft, fft_tables)
    _read_correlation(z, n_fft, fft_tables, power)
    _choose_period(power, tables.gains, tables.costs, out, row)


@helper
def _weigh_magnitudes(power: Floats, weights: Floats, n_fft: int, z: Floats) -> None:
    """Write the weighted magnitude spectrum and its mirror image to `z`, (n_fft rows)."""
    for k in range(len(weights)):
        magnitude = sqrt(load(power, k)) * splat(weights[k])
        store(z, k, magnitude)
        store(z, n_fft - k if k else 0, magnitude)


@helper
def _read_correlation(z: Floats, n_fft: int, fft_tables: fft.FftTables, correlation: Floats) -> None:
    """Write the real parts of the transform in `z` to `correlation`, (n_fft // 2 + 1 rows)."""
    for lag in range(n_fft // 4 + 1):
        value, _, mirror, _ = fft.bin_pair(z, lag, fft_tables.bin_rows, fft_tables.split_twiddles)
        store(correlation, lag, value)
        store(correlation, n_fft // 2 - lag, mirror)


@helper
def _choose_period(correlation: Floats, gains: Floats, costs: Floats, out: Floats, row: int) -> None:
    """Write the best peak's lag to out[row], and its height to out[row + 1]."""
    scale = splat(1.0) / (load(correlation, 0) + splat(1e-30))
    no_peak = splat(-_PROHIBITIVE_COST)
    best_score = splat(-1.0)
    period = splat(len(gains))
    periodicity = splat(0.0)
    for lag in range(1, len(gains) - 1):
        before = load(correlation, lag - 1)
        here = load(correlation, lag)
        after = load(correlation, lag + 1)
        shift = splat(0.5) * (after - before) / (here + here - before - after)  # to the top of the parabola
        height = (here + splat(0.25) * (after - before) * shift) * scale * splat(gains[lag])
        score = height - splat(costs[lag])
        score = if_less(after, here, score, no_peak)
        score = if_less(before, here, score, no_peak)
        period = if_less(best_score, score, splat(lag) + shift, period)
        periodicity = if_less(best_score, score, height, periodicity)
        best_score = if_less(best_score, score, score, best_score)
    store(out, row, period)
    store(out, row + 1, periodicity)
