"""The first three formants, by linear prediction of the band below CEILING_HZ of a frame's power spectrum."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.jit import helper, kernel
from monitor.dsp.lpc import levinson

COUNT = 3
CEILING_HZ = 5250  # five formants lie below about 5000 Hz in men, and 5500 Hz in women
ORDER = 10
LOWEST_HZ = 90
MAX_ITERATIONS = 60  # of the search for the poles


@cache
def lag_table(rate_hz: int, n_fft: int) -> Floats:
    """(ORDER + 1, bins): the power spectrum times this is the autocorrelation as if sampled at twice the ceiling."""
    top_bin = round(CEILING_HZ * n_fft / rate_hz)
    table = np.cos(np.pi * np.outer(np.arange(ORDER + 1), np.arange(top_bin + 1)) / top_bin)
    table[:, [0, -1]] /= 2
    return table.astype(np.float32)


@helper
def _find_poles(predictor: Doubles, poles: NDArray[np.complex128]) -> None:
    """Fill `poles`, (ORDER,), from `predictor`, (ORDER + 1,), by the method of Durand and Kerner."""
    for k in range(ORDER):
        poles[k] = 0.9 * np.exp(2j * np.pi * (k + 0.4) / ORDER)
    for _ in range(MAX_ITERATIONS):
        moved = 0.0
        for k in range(ORDER):
            polynomial = 1 + 0j
            differences = 1 + 0j  # their product, from this pole to each other one
            for j in range(ORDER):
                polynomial = polynomial * poles[k] - predictor[j + 1]
                if j != k:
                    differences *= poles[k] - poles[j]
            step = polynomial * differences.conjugate() / (differences.real**2 + differences.imag**2 + 1e-300)
            poles[k] -= step
            moved += step.real**2 + step.imag**2
        if moved < 1e-12:
            break


@kernel
def from_lags(lags: Floats, out: Floats) -> None:
    """From autocorrelations, (frames, ORDER + 1), fill `out`, (frames, COUNT), with F1 to F3 in Hz.

    They are the angles of the predictor's poles. A missing formant is given as the ceiling.
    """
    autocorrelation = np.empty(ORDER + 1)
    predictor = np.empty(ORDER + 1)
    poles = np.empty(ORDER, np.complex128)
    for frame in range(len(out)):
        for k in range(ORDER + 1):
            autocorrelation[k] = lags[frame, k]
        autocorrelation[0] *= 1 + 1e-6  # above the rounding of float32, which could make the predictor unstable
        for k in range(COUNT):
            out[frame, k] = CEILING_HZ
        if not levinson(autocorrelation, predictor):
            continue
        _find_poles(predictor, poles)
        for pole in poles:
            hz = np.arctan2(pole.imag, pole.real) / np.pi * CEILING_HZ
            if hz > LOWEST_HZ:
                for k in range(COUNT):  # an insertion sort that keeps the lowest
                    kept_hz = out[frame, k]
                    out[frame, k] = min(kept_hz, hz)
                    hz = max(kept_hz, hz)
