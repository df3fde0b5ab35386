"""What a broken microphone or recorder gives. Each function returns (length,) samples, with full scale at 1."""

import numpy as np
from numpy.random import Generator

from monitor.core.arrays import Doubles, Floats


def at_level(samples: Doubles | Floats, level_db: float) -> Floats:
    """Scale to this level in dBFS."""
    rms = np.sqrt(np.mean(np.square(samples, dtype=np.float64)))
    return np.asarray(samples * (10 ** (level_db / 20) / rms), np.float32)


def converter_noise(rng: Generator, length: int, steps: int, bits: int = 16) -> Floats:
    """Whole numbers from -steps to steps."""
    return np.asarray(rng.integers(-steps, steps + 1, length) / 2 ** (bits - 1), np.float32)


def hiss(rng: Generator, length: int, rate_hz: int, level_db: float, exponent: float = 0) -> Floats:
    """Noise whose power falls as 1 / frequency ** exponent above 20 Hz: 0 is white, 1 is pink and 2 is brown."""
    samples = rng.standard_normal(length)
    if exponent:
        hz = np.maximum(np.fft.rfftfreq(length, 1 / rate_hz), 20)
        samples = np.fft.irfft(np.fft.rfft(samples) / hz ** (exponent / 2), length)
    return at_level(samples, level_db)


def hum(rng: Generator, length: int, rate_hz: int, level_db: float, mains_hz: float = 50, harmonics: int = 5) -> Floats:
    """The mains and its harmonics, wandering by 0.03 Hz as a grid does. With dozens of harmonics it is a buzz."""
    times_s = np.arange(length) / rate_hz
    turns = mains_hz * times_s + 0.2 * np.sin(2 * np.pi * times_s / 40)
    points = 8192
    cycle = np.zeros(points)
    for number in range(1, harmonics + 1):
        cycle += np.sin(2 * np.pi * (number * np.arange(points) / points + rng.random())) / number
    return at_level(np.interp(turns % 1 * points, np.arange(points + 1), np.append(cycle, cycle[0])), level_db)


def repeating(sound: Floats, length: int, period: int) -> Floats:
    """The last `period` samples of a sound, over and over."""
    return np.resize(sound[-period:], length)


def dropouts(sound: Floats, rate_hz: int, silent_s: float, cycle_s: float) -> Floats:
    """A sound with digital silence at the start of each cycle."""
    is_silent = np.arange(len(sound)) / rate_hz % cycle_s < silent_s
    return np.where(is_silent, np.float32(0), sound)
