"""The first three formants, by linear prediction of the band below CEILING_HZ of a frame's power spectrum."""

from functools import cache

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import kernel
from monitor.dsp.lpc import levinson

CEILING_HZ = 5250  # five formants lie below about 5000 Hz in men, and 5500 Hz in women
ORDER = 10
LOWEST_HZ = 90


@cache
def lag_table(rate_hz: int, n_fft: int) -> Floats:
    """(ORDER + 1, bins): the power spectrum times this is the autocorrelation as if sampled at twice the ceiling."""
    top = round(CEILING_HZ * n_fft / rate_hz)
    table = np.cos(np.pi * np.outer(np.arange(ORDER + 1), np.arange(top + 1)) / top)
    table[:, [0, -1]] /= 2
    return table.astype(np.float32)


@kernel
def from_lags(lags: Floats, out: Floats) -> None:
    """Each row of `out` gets F1 to F3 in Hz: the angles of the predictor's poles. A missing one is the ceiling."""
    row, predictor, poles = np.empty(ORDER + 1), np.empty(ORDER + 1), np.empty(ORDER, np.complex128)
    for index in range(len(out)):
        for k in range(ORDER + 1):
            row[k] = lags[index, k]
        row[0] *= 1 + 1e-6  # above the rounding of float32, which could make the predictor unstable
        for k in range(3):
            out[index, k] = CEILING_HZ
        if not levinson(row, predictor):
            continue
        for k in range(ORDER):
            poles[k] = 0.9 * np.exp(2j * np.pi * (k + 0.4) / ORDER)
        for _ in range(60):  # Durand and Kerner
            moved = 0.0
            for k in range(ORDER):
                value, others = 1 + 0j, 1 + 0j
                for j in range(ORDER):
                    value = value * poles[k] - predictor[j + 1]
                    others *= poles[k] - poles[j] if j != k else 1
                step = value * others.conjugate() / (others.real**2 + others.imag**2 + 1e-300)
                poles[k] -= step
                moved += step.real**2 + step.imag**2
            if moved < 1e-12:
                break
        for pole in poles:
            hz = np.arctan2(pole.imag, pole.real) / np.pi * CEILING_HZ
            if hz > LOWEST_HZ:
                for k in range(3):  # keep the three lowest, in order
                    out[index, k], hz = min(out[index, k], hz), max(out[index, k], hz)
