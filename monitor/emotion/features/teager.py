"""The marginal Teager energy spectrum of a Hilbert–Huang transform, as the fuzzy cognitive map paper uses."""

import numpy as np
from scipy import fft

from monitor.core.arrays import Doubles, Floats
from monitor.dsp import emd
from monitor.emotion.features import raw
from monitor.pipeline.windows import Windows

FRONT = raw.FRONT
MODES = 7
EDGES_HZ = np.geomspace(70, 7000, 25)
NAMES = [f"teager {hz:.0f}Hz" for hz in EDGES_HZ[:-1]]


def extract(windows: Windows) -> Floats:
    """(windows, 24)"""
    waveforms = windows.each_framed_samples(FRONT.hop_length)
    return np.array([marginal_spectrum(samples) for samples in waveforms], np.float32)


def marginal_spectrum(samples: Floats) -> Doubles:
    """(24,): the natural log of each band's share of the Teager energy in (samples,).

    Each mode's energy is summed over time, at the mode's instantaneous frequency.
    """
    modes = emd.modes(samples, MODES)
    size = fft.next_fast_len(len(samples))
    analytic = fft.ifft(fft.rfft(modes, size), size)[:, : len(samples)]  # positive frequencies alone
    hz = np.angle(analytic[:, 2:] * analytic[:, 1:-1].conj()) * FRONT.rate_hz / (2 * np.pi)
    energy = np.abs(modes[:, 1:-1] ** 2 - modes[:, 2:] * modes[:, :-2])
    band_indices = np.searchsorted(EDGES_HZ, hz.ravel())
    bands = np.bincount(band_indices, energy.ravel(), len(EDGES_HZ) + 1)[1:-1]  # without what lies outside the edges
    return np.asarray(np.log(bands / (bands.sum() + 1e-30) + 1e-7))
