"""Sound as a microphone in a room hears it, and sounds of a room that are not speech."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops, recorder
from monitor.simulate.loops import RATE_HZ, log_uniform


def coloured(samples: Floats | Doubles, gain_db: Doubles) -> Floats:
    size = fft.next_fast_len(len(samples) + RATE_HZ // 8, real=True)
    gains = loops.amplitude(np.interp(fft.rfftfreq(size, 1 / RATE_HZ), loops.GRID_HZ, gain_db))
    return np.asarray(fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)], np.float32)


def hiss(rng: Generator, length: int) -> Floats:
    colour_db = loops.tilt(rng.uniform(-7, 1)) + loops.ripple(rng, 3)
    return coloured(rng.spawn(1)[0].standard_normal(length, np.float32), colour_db)


def mixed(samples: Floats, noise: Floats, ratio_db: float) -> Floats:
    return np.asarray(samples + noise * (samples.std() / (noise.std() + 1e-9) / loops.amplitude(ratio_db)), np.float32)


def reverberant(rng: Generator, samples: Floats) -> Floats:
    decay_s = log_uniform(rng, 0.15, 0.8)
    times_s = np.arange(int(decay_s * RATE_HZ)) / RATE_HZ
    tail = coloured(rng.normal(size=len(times_s)), loops.low_pass(log_uniform(rng, 1500, 6000), 1))
    tail *= loops.amplitude(-60 * times_s / decay_s) * (times_s > 0.003)
    tail *= loops.amplitude(-rng.uniform(-2, 15)) / np.linalg.norm(tail)
    tail[0] = 1
    return np.asarray(signal.fftconvolve(samples, tail)[: len(samples)], np.float32)


def in_a_room(rng: Generator, samples: Floats, noises: Sequence[Floats], least_ratio_db: float) -> Floats:
    """A random room, background noise, microphone and codec. One seed gives the same ones for any clip."""
    samples = loops.at_speed(samples, log_uniform(rng, 0.94, 1.06))
    if rng.random() < 0.55:
        samples = reverberant(rng, samples)
    if noises and rng.random() < 0.5:
        noise = noises[int(rng.integers(len(noises)))]
        noise = noise.take(rng.integers(len(noise)) + np.arange(len(samples)), mode="wrap")
        samples = mixed(samples, noise, rng.uniform(least_ratio_db, 40))
    if rng.random() < 0.6:
        samples = mixed(samples, hiss(rng, len(samples)), rng.uniform(least_ratio_db + 5, 50))
    microphone_db = recorder.response(rng, 300) + loops.ripple(rng, 2) + loops.tilt(rng.normal(0, 0.8))
    return recorder.record(rng, coloured(samples, microphone_db), codec_share=0.15)


def music(rng: Generator, length: int) -> Floats:
    """Notes, chords, beeps or a hum, by chance."""
    out, beat = np.zeros(length + 4 * RATE_HZ), int(log_uniform(rng, 0.1, 2) * RATE_HZ)
    for _ in range(rng.integers(1, 4)):
        root_hz, decay_s, vibrato = (log_uniform(rng, 50, 900), log_uniform(rng, 0.1, 20), rng.choice([0, 0, 0.01]))
        partials = np.arange(1, rng.choice([1, 4, 12, 30]) + 1)
        strengths = rng.uniform(0.2, 1, len(partials)) / partials ** rng.uniform(0.5, 2)
        times_s = np.arange(int(beat * rng.uniform(0.4, 2))) / RATE_HZ
        envelope = np.exp(-times_s / decay_s) * np.minimum(np.minimum(times_s, times_s[::-1]) / 0.01, 1)
        cycles = np.cumsum(1 + vibrato * np.sin(2 * np.pi * 5.5 * times_s)) / RATE_HZ
        notes_hz = root_hz * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 12], rng.choice([1, 5])) / 12)
        notes = [
            np.sin(2 * np.pi * hz * np.outer(cycles, partials)) @ (strengths * (partials * hz < RATE_HZ / 2))
            for hz in notes_hz
        ]
        for at in range(0, length, beat):
            out[at : at + len(times_s)] += envelope * notes[rng.integers(len(notes))]
    return out[:length].astype(np.float32)


def knocks(rng: Generator, length: int) -> Floats:
    """Keys, steps, cutlery, breaths: bursts of coloured noise."""
    out, rate = np.zeros(length + RATE_HZ, np.float32), log_uniform(rng, 0.5, 10)
    times_s, decay_s = np.arange(RATE_HZ // 2) / RATE_HZ, log_uniform(rng, 0.004, 0.2)
    colour_db = loops.ripple(rng, 8) + loops.tilt(rng.uniform(-6, 1))
    for at in rng.integers(length, size=1 + rng.poisson(rate * length / RATE_HZ)):
        burst = rng.normal(size=len(times_s)) * np.exp(-times_s / decay_s) * rng.uniform(0.2, 1)
        out[at : at + len(burst)] += coloured(burst, colour_db + loops.ripple(rng, 3))
    return out[:length]


def sweep(rng: Generator, length: int) -> Floats:
    """A gliding tone or buzz, as of an alarm or a test signal."""
    glide = loops.wander(rng, length, log_uniform(rng, 0.3, 8) * RATE_HZ) * rng.uniform(0, 0.4)
    cycles = np.cumsum(np.minimum(log_uniform(rng, 60, 2000) * np.exp(glide), 7000)) / RATE_HZ
    return np.asarray(np.tanh(log_uniform(rng, 0.1, 20) * (np.sin(2 * np.pi * cycles) + rng.random())), np.float32)
