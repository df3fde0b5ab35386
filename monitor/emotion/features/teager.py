"""The marginal Teager energy spectrum of a Hilbert–Huang transform, as the fuzzy cognitive map paper uses."""

from dataclasses import replace

import numpy as np
from scipy import fft

from monitor.core.arrays import Doubles, Floats
from monitor.dsp import emd
from monitor.emotion.features import voice
from monitor.pipeline.windows import Windows

FRONT = replace(voice.FRONT, extras=("waveform",))
MODES = 7
EDGES_HZ = np.geomspace(70, 7000, 25)
NAMES = [f"teager {hz:.0f}Hz" for hz in EDGES_HZ[:-1]]


def extract(windows: Windows) -> Floats:
    """(windows, 24): each band's share of the energy, as a logarithm."""
    samples = windows.frames[:, FRONT.extra("waveform")]
    return np.array([marginal_spectrum(samples[start:stop].ravel()) for start, stop in windows.spans], np.float32)


def marginal_spectrum(samples: Floats) -> Doubles:
    """Each mode's Teager energy, summed over time at the mode's instantaneous frequency."""
    modes, size = emd.modes(samples, MODES), fft.next_fast_len(len(samples))
    analytic = fft.ifft(fft.rfft(modes, size), size)[:, : len(samples)]  # positive frequencies alone
    hz = np.angle(analytic[:, 2:] * analytic[:, 1:-1].conj()) * FRONT.rate_hz / (2 * np.pi)
    energy = np.abs(modes[:, 1:-1] ** 2 - modes[:, 2:] * modes[:, :-2])
    bands = np.bincount(np.searchsorted(EDGES_HZ, hz.ravel()), energy.ravel(), len(EDGES_HZ) + 1)[1:-1]
    return np.asarray(np.log(bands / (bands.sum() + 1e-30) + 1e-7))
