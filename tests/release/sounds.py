"""The sounds that the first release was given. They are too large to keep, so they are made again each time.

A followed folder knows its files by their content. So only whole numbers and NumPy's frozen generator are used,
which give the same bytes on every computer.
"""

import wave
from pathlib import Path

import numpy as np

RATE_HZ = 16_000
RIVER_S = 48
PASSAGE_S = 42
PART_S = 24  # the length of each of the recorder's files


def rumble(seconds, seed):
    """Low noise, (samples,) int64, with an RMS of about 1,000."""
    samples = np.random.RandomState(seed).randint(-8, 9, seconds * RATE_HZ, np.int64)
    for width in (23, 17, 11):
        samples = np.convolve(samples, np.ones(width, np.int64), "same")
    return samples * 4 // 15


def river(seed=0):
    """A quiet river and then a bore, (samples,) int16. Its steps are coarse, so that its clip is small."""
    distance_ms = np.abs(np.arange(RIVER_S * RATE_HZ) // 16 - 1000 * PASSAGE_S)
    gain = 1000 + np.maximum(22_000 - distance_ms, 0) ** 2 // 24_000
    steps = (rumble(RIVER_S, seed) * gain + 500_000) // 1_000_000
    return (128 * steps).astype(np.int16)


def hum(seconds, seed):
    """An engine, (samples,) int16."""
    sawtooth = np.arange(seconds * RATE_HZ) % (100 + seed) * 40 - 2000
    return (sawtooth + rumble(seconds, seed) // 8).astype(np.int16)


def write(path, samples):
    """Write (samples,) int16 as a WAV file, and return its path."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE_HZ)
        file.writeframes(samples.astype("<i2").tobytes())
    return path


def record(folder, names, seed=0):
    """Write the river into a folder as a recorder does, in files of these names."""
    parts = river(seed).reshape(-1, PART_S * RATE_HZ)
    for name, part in zip(names, parts, strict=True):
        write(Path(folder, name), part)
