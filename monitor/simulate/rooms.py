"""Sound as a microphone in a room picks it up.

Sounds are of shape (samples,), at RATE_HZ, and a `length` is in samples.
"""

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops, recorder
from monitor.simulate.loops import RATE_HZ, log_uniform


def coloured(samples: Floats | Doubles, gain_db: Doubles) -> Floats:
    """The sound through a filter on `loops.GRID_HZ`."""
    size = fft.next_fast_len(len(samples) + RATE_HZ // 8, real=True)
    gains = loops.amplitude(np.interp(fft.rfftfreq(size, 1 / RATE_HZ), loops.GRID_HZ, gain_db))
    return np.asarray(fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)], np.float32)


def hiss(rng: Generator, length: int) -> Floats:
    colour_db = loops.tilt(rng.uniform(-7, 1)) + loops.ripple(rng, 3)
    return coloured(rng.spawn(1)[0].standard_normal(length, np.float32), colour_db)


def mixed(samples: Floats, noise: Floats, ratio_db: float) -> Floats:
    """The sound with the noise `ratio_db` below it."""
    gain = samples.std() / (noise.std() + 1e-9) / loops.amplitude(ratio_db)
    return np.asarray(samples + noise * gain, np.float32)


def reverberant(rng: Generator, samples: Floats) -> Floats:
    """The sound in a room of random size, from a random distance."""
    decay_s = log_uniform(rng, 0.15, 0.8)
    times_s = np.arange(int(decay_s * RATE_HZ)) / RATE_HZ
    tail = coloured(rng.normal(size=len(times_s)), loops.low_pass(log_uniform(rng, 1500, 6000), 1))
    tail *= loops.amplitude(-60 * times_s / decay_s)
    tail[times_s <= 0.003] = 0  # before the first reflection
    tail *= loops.amplitude(-rng.uniform(-2, 15)) / np.linalg.norm(tail)
    tail[0] = 1  # the direct sound
    return np.asarray(signal.fftconvolve(samples, tail)[: len(samples)], np.float32)


def through_microphone(rng: Generator, samples: Floats, codec_share: float) -> Floats:
    """The sound through a random microphone and recorder, and for `codec_share` of the calls a codec."""
    microphone_db = recorder.response(rng, 300) + loops.ripple(rng, 2) + loops.tilt(rng.normal(0, 0.8))
    return recorder.record(rng, coloured(samples, microphone_db), codec_share)


def in_a_room(rng: Generator, samples: Floats, min_snr_db: float) -> Floats:
    """A random room, background noise, microphone and codec. One seed gives the same ones for any clip."""
    samples = loops.at_speed(samples, log_uniform(rng, 0.94, 1.06))
    if rng.random() < 0.55:
        samples = reverberant(rng, samples)
    if rng.random() < 0.6:
        samples = mixed(samples, hiss(rng, len(samples)), rng.uniform(min_snr_db + 5, 50))
    return through_microphone(rng, samples, codec_share=0.15)
