"""The marginal Teager energy spectrum of a Hilbert–Huang transform, as the fuzzy cognitive map paper uses."""

from functools import lru_cache

import numpy as np
from scipy import fft

from monitor.core.arrays import Doubles, Floats
from monitor.dsp import emd
from monitor.dsp.jit import kernel
from monitor.dsp.simd import LANES, if_less, load_at, new_rows, splat, store
from monitor.emotion.features import raw
from monitor.pipeline.windows import Windows

FRONT = raw.FRONT
MODES = 7
EDGES_HZ = np.geomspace(70, 7000, 25)
NAMES = [f"teager {hz:.0f}Hz" for hz in EDGES_HZ[:-1]]

_COTANGENTS = (1 / np.tan(2 * np.pi * EDGES_HZ / FRONT.rate_hz)).astype(np.float32)  # of each edge's step in phase


def extract(windows: Windows) -> Floats:
    """(windows, 24)"""
    analyser_for = lru_cache(maxsize=1)(Analyser)
    waveforms = windows.each_framed_samples(FRONT.hop_length)
    return np.array([analyser_for(len(samples)).marginal_spectrum(samples) for samples in waveforms], np.float32)


class Analyser:
    """The work space for signals of one length, which is a frame or more."""

    def __init__(self, length: int) -> None:
        size = fft.next_fast_len(length)
        self._decomposer = emd.Decomposer(length, MODES)
        self._pairs = np.empty(((MODES + 1) // 2, size), np.complex64)  # two modes share each transform
        self._real = np.empty(length, np.float32)
        self._imaginary = np.empty(length, np.float32)
        self._hilbert = (-1j * np.sign(fft.fftfreq(size))).astype(np.complex64)
        self._has_nyquist = size % 2 == 0
        if self._has_nyquist:
            self._hilbert[size // 2] = 0

    def marginal_spectrum(self, samples: Floats) -> Doubles:
        """(24,): the natural log of each band's share of the Teager energy in (samples,).

        Each mode's energy is summed over time, at the mode's instantaneous frequency.
        """
        modes = self._decomposer.modes(samples)
        size = self._pairs.shape[1]
        self._pairs[:] = 0
        self._pairs.real[:, : len(samples)] = modes[::2]
        self._pairs.imag[: MODES // 2, : len(samples)] = modes[1::2]
        spectra = fft.fft(self._pairs, overwrite_x=True)

        # Against the other frequencies, 0 Hz and half the rate count twice in the analytic signal.
        offsets = (spectra[:, 0] / np.float32(size)).view(np.float32)  # (modes,)
        ripples = np.zeros_like(offsets)
        if self._has_nyquist:
            ripples = (spectra[:, size // 2] / np.float32(size)).view(np.float32)
        spectra *= self._hilbert
        transforms = fft.ifft(spectra, overwrite_x=True)

        energies = np.zeros((len(EDGES_HZ) + 1, LANES))
        for index, mode in enumerate(modes):
            pair = transforms[index // 2]
            self._real[:] = mode
            self._imaginary[:] = (pair.imag if index % 2 else pair.real)[: len(samples)]
            _add_energy(mode, self._real, self._imaginary, offsets[index], ripples[index], energies)
        bands = energies[1:-1].sum(axis=1)  # without what lies outside the edges
        return np.asarray(np.log(bands / (bands.sum() + 1e-30) + 1e-7))


@kernel
def _add_energy(mode: Doubles, real: Floats, imaginary: Floats, offset: float, ripple: float, out: Doubles) -> None:
    """Add each sample's energy to the row of `out`, (edges + 1, LANES), for the edges that its frequency exceeds.

    `real` and `imaginary` are the analytic signal, once the `offset` and the alternating `ripple` are added to `real`.
    """
    for i in range(len(mode)):
        real[i] += offset - ripple if i % 2 else offset + ripple
    bands = new_rows(1)
    for start in range(1, len(mode) - 1, LANES):
        first = min(start, len(mode) - 1 - LANES)  # a ragged end overlaps the vector before it
        real_now = load_at(real, first)
        real_next = load_at(real, first + 1)
        imaginary_now = load_at(imaginary, first)
        imaginary_next = load_at(imaginary, first + 1)
        cosine = real_next * real_now + imaginary_next * imaginary_now  # of the step in phase, but for a factor
        sine = imaginary_next * real_now - real_next * imaginary_now
        cotangent = if_less(splat(0.0), sine, cosine / sine, splat(np.inf))
        band = splat(0.0)
        for edge in range(len(_COTANGENTS)):
            band = if_less(cotangent, splat(_COTANGENTS[edge]), splat(edge + 1), band)
        store(bands, 0, band)
        for lane in range(start - first, LANES):
            before = np.uint64(first + lane - 1)
            now = mode[before + np.uint64(1)]
            out[np.uint32(bands[lane]), np.uint64(lane)] += abs(now * now - mode[before] * mode[before + np.uint64(2)])
