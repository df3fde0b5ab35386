"""Indoor sounds that are not speech, for the speech gate. Each function returns (length,) samples at RATE_HZ."""

import numpy as np
from numpy.random import Generator

from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops
from monitor.simulate.loops import RATE_HZ, log_uniform
from monitor.simulate.rooms import coloured


def music(rng: Generator, length: int) -> Floats:
    """Notes, chords, beeps or a hum, by chance."""
    out = np.zeros(length + 4 * RATE_HZ)
    beat = int(log_uniform(rng, 0.1, 2) * RATE_HZ)
    for _ in range(rng.integers(1, 4)):
        notes = _instrument(rng, beat)
        for at in range(0, length, beat):
            note = notes[rng.integers(len(notes))]
            out[at : at + len(note)] += note
    return out[:length].astype(np.float32)


def _instrument(rng: Generator, beat: int) -> list[Doubles]:
    """One note or five of a random timbre, each about `beat` samples long."""
    root_hz = log_uniform(rng, 50, 900)
    decay_s = log_uniform(rng, 0.1, 20)
    vibrato = rng.choice([0, 0, 0.01])
    partials = np.arange(1, rng.choice([1, 4, 12, 30]) + 1)
    strengths = rng.uniform(0.2, 1, len(partials)) / partials ** rng.uniform(0.5, 2)
    times_s = np.arange(int(beat * rng.uniform(0.4, 2))) / RATE_HZ
    fades = np.minimum(np.minimum(times_s, times_s[::-1]) / 0.01, 1)
    envelope = np.exp(-times_s / decay_s) * fades
    cycles = np.cumsum(1 + vibrato * np.sin(2 * np.pi * 5.5 * times_s)) / RATE_HZ
    semitones = rng.choice([0, 2, 4, 5, 7, 9, 12], rng.choice([1, 5]))
    notes = []
    for note_hz in root_hz * 2 ** (semitones / 12):
        below_nyquist = np.where(partials * note_hz < RATE_HZ / 2, strengths, 0)
        tone = np.sin(2 * np.pi * note_hz * np.outer(cycles, partials)) @ below_nyquist
        notes.append(envelope * tone)
    return notes


def knocks(rng: Generator, length: int) -> Floats:
    """Keys, steps, cutlery, breaths: bursts of coloured noise."""
    out = np.zeros(length + RATE_HZ, np.float32)
    per_second = log_uniform(rng, 0.5, 10)
    times_s = np.arange(RATE_HZ // 2) / RATE_HZ
    decay_s = log_uniform(rng, 0.004, 0.2)
    colour_db = loops.ripple(rng, 8) + loops.tilt(rng.uniform(-6, 1))
    count = 1 + rng.poisson(per_second * length / RATE_HZ)
    for at in rng.integers(length, size=count):
        burst = rng.normal(size=len(times_s)) * np.exp(-times_s / decay_s) * rng.uniform(0.2, 1)
        out[at : at + len(burst)] += coloured(burst, colour_db + loops.ripple(rng, 3))
    return out[:length]


def sweep(rng: Generator, length: int) -> Floats:
    """A gliding tone or buzz, as of an alarm or a test signal."""
    glide = loops.wander(rng, length, log_uniform(rng, 0.3, 8) * RATE_HZ) * rng.uniform(0, 0.4)
    pitch_hz = np.minimum(log_uniform(rng, 60, 2000) * np.exp(glide), 7000)
    cycles = np.cumsum(pitch_hz) / RATE_HZ
    drive = log_uniform(rng, 0.1, 20)
    bias = rng.random()
    return np.asarray(np.tanh(drive * (np.sin(2 * np.pi * cycles) + bias)), np.float32)
