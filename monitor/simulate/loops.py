"""Seamless loops of sound, spliced from recordings or made from noise, and kept as spectra for filtering.

A `Spectrum` is the real FFT of one loop of LENGTH samples. A filter is (len(GRID_HZ),) gains in dB.
"""

import numpy as np
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage

from monitor.core.arrays import Doubles, Floats

RATE_HZ = 16_000
LENGTH = 40 * RATE_HZ
GRID_HZ = np.geomspace(5, RATE_HZ / 2, 400)  # filters are gains in dB at these frequencies
_BIN_HZ = fft.rfftfreq(LENGTH, 1 / RATE_HZ)
_BINS_PER_POINT = np.bincount(np.searchsorted(GRID_HZ[:-1], _BIN_HZ), minlength=len(GRID_HZ))

Spectrum = NDArray[np.complex64]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def amplitude(db: Doubles | float) -> Floats:
    """Decibels as factors."""
    return np.asarray(10 ** (np.asarray(db) / 20), np.float32)


def filtered(spectrum: Spectrum, gain_db: Doubles) -> Spectrum:
    return spectrum * np.repeat(amplitude(gain_db), _BINS_PER_POINT)


def at_level(spectrum: Spectrum, db: float = 0) -> Spectrum:
    """The same sound with its mean square `db` above 1."""
    parts = spectrum.view(np.float32)
    rms = np.sqrt(2 * float(np.einsum("i,i", parts, parts))) / LENGTH
    return spectrum * np.float32(amplitude(db) / max(rms, 1e-20))


def high_pass(hz: float, order: float) -> Doubles:
    """A Butterworth filter."""
    return np.asarray(-10 * np.log10(1 + (hz / GRID_HZ) ** (2 * order)))


def low_pass(hz: float, order: float) -> Doubles:
    """A Butterworth filter."""
    return np.asarray(-10 * np.log10(1 + (GRID_HZ / hz) ** (2 * order)))


def tilt(db_per_octave: float) -> Doubles:
    """A slope through 0 dB at 1 kHz, which is flat below 100 Hz."""
    return np.asarray(db_per_octave * np.log2(np.maximum(GRID_HZ, 100) / 1000))


def ripple(rng: Generator, db: float) -> Doubles:
    """A random smooth response, one value an octave."""
    return np.interp(np.linspace(0, 11, len(GRID_HZ)), np.arange(12), rng.normal(0, db, 12))


def _random_phasors(rng: Generator, count: int) -> NDArray[np.complex128]:
    return np.asarray(rng.normal(size=(count, 2)) @ [1, 1j])


def _from_harmonics(phasors: NDArray[np.complex128], length: int) -> Doubles:
    """(length,): one cycle of the wave that has these harmonics, and no DC."""
    return np.asarray(fft.irfft(np.concatenate([[0], phasors]), length))


def _modulated(spectrum: Spectrum, gains: Floats) -> Spectrum:
    """The sound in as many equal steps as there are gains, each times its own."""
    steps = fft.irfft(spectrum).reshape(len(gains), -1)
    return at_level(fft.rfft((steps * gains[:, None]).ravel()))


def wander(rng: Generator, count: int, period: float) -> Doubles:
    """(count,) of smooth noise of unit variance that takes about `period` steps to change, and joins its own start."""
    cycles = np.arange(1, count // 2 + 1) * period / count
    curve = _from_harmonics(_random_phasors(rng, len(cycles)) / (1 + (3 * cycles) ** 2), count)
    return np.asarray(curve / curve.std())


def noise(rng: Generator, gain_db: Doubles) -> Spectrum:
    """White noise through a filter."""
    white = rng.standard_normal(2 * len(_BIN_HZ), np.float32).view(np.complex64)
    return at_level(filtered(white, gain_db + high_pass(12, 4)))


def surging(rng: Generator, spectrum: Spectrum, depth_db: float, period_s: float) -> Spectrum:
    """The sound with its level wandering by `depth_db`."""
    step = 32  # samples
    level_db = depth_db * wander(rng, LENGTH // step, period_s * RATE_HZ / step)
    return _modulated(spectrum, amplitude(level_db))


def echoed(rng: Generator, spectrum: Spectrum, copies: int) -> Spectrum:
    """Several such sources at once: the loop over itself at random offsets."""
    if copies == 1:
        return spectrum
    loop = fft.irfft(spectrum)
    shifts = rng.integers(LENGTH, size=copies)
    return at_level(fft.rfft(sum(np.roll(loop, shift) for shift in shifts)))


def following(spectrum: Spectrum, leader: Spectrum, depth: float) -> Spectrum:
    """The sound swelling and sinking with the leader, `depth` times as much in dB."""
    power = np.square(fft.irfft(leader)).reshape(-1, 160).mean(axis=1)
    gains = ndimage.gaussian_filter1d(power, 15, mode="wrap") ** np.float32(depth / 2)
    return _modulated(spectrum, gains)


def at_speed(samples: Floats, speed: float) -> Floats:
    """(samples,) played so many times as fast, which also moves their pitch."""
    if speed == 1:
        return samples
    return np.asarray(soxr.resample(samples, RATE_HZ * speed, RATE_HZ), np.float32)


def _excerpt(rng: Generator, samples: Floats, length: int) -> Floats:
    start = rng.integers(max(len(samples) - length, 0) + 1)
    return samples[start : start + length]


def splice(rng: Generator, recordings: list[Floats], speed: float = 1) -> Spectrum:
    """Cross-fade random stretches of the recordings, each played `speed` times as fast and equally loud."""
    sources = [at_speed(_excerpt(rng, sound, int(LENGTH * speed)), speed) for sound in recordings]
    loop = np.zeros(2 * LENGTH, np.float32)
    fade = min(int(rng.uniform(0.1, 1) * RATE_HZ), min(map(len, sources)) // 4)
    ramp = np.sin(np.linspace(0, np.pi / 2, fade, dtype=np.float32))
    at = 0
    while at < LENGTH:
        source = sources[rng.integers(len(sources))]
        length = min(int(len(source) * rng.uniform(0.6, 1)), LENGTH - at + fade)
        start = rng.integers(len(source) - length + 1)
        stretch = source[start : start + length] / (source.std() + np.float32(1e-9))
        stretch[:fade] *= ramp
        stretch[-fade:] *= ramp[::-1]
        loop[at : at + length] += stretch
        at += length - fade
    wrapped = loop[:LENGTH] + loop[LENGTH:]
    return at_level(filtered(fft.rfft(wrapped), high_pass(12, 4)))


def rumble_shape(rng: Generator, peak_hz: float) -> Doubles:
    """A filter with the peak that clouds of bubbles make. Its true form is unknown, so one of three is drawn."""
    octaves = np.log2(GRID_HZ / peak_hz)
    form = rng.random()
    if form < 0.3:  # a bell
        return np.asarray(np.maximum(-10 / np.log(10) * (octaves / rng.uniform(0.3, 0.9)) ** 2, -90))
    if form < 0.7:  # one resonance, or a few alike
        detuning = rng.uniform(0.6, 3) * 2 * np.sinh(octaves * np.log(2))
        return np.asarray(-10 * np.log10(1 + detuning ** (2 * rng.integers(1, 4))))
    width = log_uniform(rng, 1, 1.8)  # a plateau with uneven sides
    low_side = high_pass(peak_hz / width, rng.uniform(1, 4))
    high_side = low_pass(peak_hz * width, log_uniform(rng, 1, 4))
    return low_side + high_side


def white_water(rng: Generator) -> Spectrum:
    """Breaking water without a recording: a broad roar that surges."""
    shape = high_pass(log_uniform(rng, 80, 500), 1)
    shape += low_pass(log_uniform(rng, 400, 2500), rng.uniform(0.6, 1.3))
    shape += ripple(rng, 1.5)
    return surging(rng, noise(rng, shape), depth_db=rng.uniform(0.3, 2.5), period_s=log_uniform(rng, 0.3, 5))


def microphone_wind(rng: Generator) -> Spectrum:
    """Turbulence on the capsule: bass that buffets within gusts."""
    shape = low_pass(log_uniform(rng, 15, 150), rng.uniform(1, 2.5))
    buffets = surging(rng, noise(rng, shape), depth_db=rng.uniform(2.5, 7), period_s=log_uniform(rng, 0.08, 0.6))
    return surging(rng, buffets, depth_db=rng.uniform(2, 7), period_s=log_uniform(rng, 2, 12))


def motor(rng: Generator) -> Spectrum:
    """A boat's or a locomotive's diesel: harmonics of the firing rate over broad noise."""
    step = 800  # samples at one firing rate
    table_length = 4096
    mean_hz = log_uniform(rng, 18, 130)
    unsteadiness = log_uniform(rng, 0.001, 0.02)
    firing_hz = mean_hz * (1 + unsteadiness * wander(rng, LENGTH // step, 100))
    cycles = np.cumsum(np.repeat(firing_hz / RATE_HZ, step))
    n_harmonics = int(3000 / firing_hz.max()) - 1
    table = _from_harmonics(_random_phasors(rng, n_harmonics), table_length).astype(np.float32)
    tones = fft.rfft(table[(cycles * table_length).astype(np.int64) % table_length])
    shape = low_pass(log_uniform(rng, 70, 500), rng.uniform(0.7, 1.8))
    broad = at_level(noise(rng, shape + tilt(1.5)), rng.uniform(-15, 0))
    return at_level(at_level(filtered(tones, shape)) + broad)
