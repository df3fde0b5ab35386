"""Measured rooms, real noise and music, microphones and codecs. Speech and other sounds all go through the same ones.

Sounds are (samples,) at RATE_HZ.
"""

import zlib
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import signal

from models.recipes.data import FOLDS, outdoor_folds, read_labels
from monitor.audio.file import read_mono
from monitor.core.arrays import Doubles, Floats
from monitor.simulate import loops, rooms
from monitor.simulate.loops import RATE_HZ

MAY_HOLD_SPEECH = ("speech", "crowd")  # outdoor classes
DRY_DB = 40.0  # the clarity of no room, and the signal-to-noise ratio of no noise
STEP = RATE_HZ // 50  # samples whose level is measured together

_SPEECH_BAND = signal.butter(1, (250, 4000), "bandpass", fs=RATE_HZ, output="sos")
_DIRECT = RATE_HZ // 400  # samples after the peak of an impulse response
_EARLY = RATE_HZ // 20


class Recording(NamedTuple):
    """A sound as it was picked up, and how well."""

    samples: Floats
    noise: Doubles  # (steps,): the power of the added noise in the speech band, against that of the sound when loud
    clarity_db: float  # C50: the room's first 50 ms against the rest


@cache
def indoor_sounds(data: Path, name: str, fold: int) -> dict[str, list[Floats]]:
    """The fold's sounds of one indoor folder, by class. No person or original recording is in two folds."""
    folder = data / "indoor" / name
    rows = read_labels(folder)
    fold_of_origin: dict[str, int] = {}
    assigned: Counter[str] = Counter()
    sounds = defaultdict(list)
    for row in sorted(rows, key=lambda row: zlib.crc32(row["file"].encode())):
        origin = row.get("recording") or row.get("speaker") or row["file"]
        kind = row.get("class", "")
        if origin not in fold_of_origin:
            fold_of_origin[origin] = assigned[kind] % FOLDS
            assigned[kind] += 1
        if fold_of_origin[origin] == fold:
            sounds[kind or row["category"]].append(read_mono(folder / row["file"], RATE_HZ))
    return dict(sounds)


def all_indoor_sounds(data: Path, name: str, fold: int) -> list[Floats]:
    """Those of every class together."""
    return [sound for sounds in indoor_sounds(data, name, fold).values() for sound in sounds]


def step_powers(samples: Floats) -> Doubles:
    """(steps,): the power of each STEP in the speech band."""
    count = len(samples) // STEP
    in_band = signal.sosfilt(_SPEECH_BAND, samples[: count * STEP])
    return np.asarray(np.mean(in_band.reshape(count, STEP) ** 2, axis=1) + 1e-14)


def loud_power(samples: Floats) -> float:
    """The mean power of the louder half of the steps, in the speech band."""
    powers = step_powers(samples)
    return float(powers[powers >= np.median(powers)].mean())


def montage(rng: Generator, sounds: list[Floats], length: int) -> Floats:
    """So many samples of random sounds in a row, each as loud as the others."""
    parts: list[Floats] = []
    while sum(map(len, parts)) < length:
        sound = sounds[rng.integers(len(sounds))]
        sound = np.roll(sound, rng.integers(len(sound)))[:length]
        parts.append(sound / (sound.std() + np.float32(1e-6)))
    return np.concatenate(parts)[:length]


class Acoustics:
    """One fold's rooms and backgrounds."""

    def __init__(self, data: Path, fold: int) -> None:
        self.rooms = indoor_sounds(data, "rooms", fold)
        self.music = indoor_sounds(data, "music", fold)["instrumental"]
        self.household = all_indoor_sounds(data, "household", fold)
        by_class = outdoor_folds(data)[fold]
        self.outdoor = [sound for name, sounds in by_class.items() if name not in MAY_HOLD_SPEECH for sound in sounds]

    def record(self, rng: Generator, samples: Floats, *, rough: bool = False) -> Recording:
        """A random room, background, microphone and codec. A `rough` place is noisy, or a hall."""
        clarity_db = DRY_DB
        in_hall = rough and rng.random() < 0.3
        if in_hall or rng.random() < 0.6:
            response = self._room(rng, in_hall)
            samples = signal.oaconvolve(samples, response)[: len(samples)]
            late = np.sum(response[_EARLY:] ** 2)
            clarity_db = min(float(10 * np.log10(np.sum(response[:_EARLY] ** 2) / (late + 1e-12))), DRY_DB)

        power = loud_power(samples)
        noise = np.zeros_like(samples)
        for background, ratio_db in self._backgrounds(rng, len(samples), noisy=rough and not in_hall):
            noise += background * np.sqrt(power / step_powers(background).mean()) / loops.amplitude(ratio_db)

        stored = rooms.through_microphone(rng, samples + noise, codec_share=0.25)
        return Recording(stored, step_powers(noise) / power, clarity_db)

    def _room(self, rng: Generator, in_hall: bool) -> Floats:
        """A measured impulse response, from its direct sound on. Nearer the microphone, the rest of it is weaker."""
        responses = self.rooms["large" if in_hall else "room"]
        response = responses[rng.integers(len(responses))]
        arrival = int(np.argmax(np.abs(response) > np.abs(response).max() / 2))
        response = loops.at_speed(response[max(arrival - _DIRECT, 0) :], rng.uniform(0.85, 1.2)).copy()
        if rng.random() < 0.7:
            response[: 2 * _DIRECT] = 0
            response *= loops.amplitude(-rng.uniform(-6, 15)) / np.linalg.norm(response)
            response[_DIRECT] = 1
        return response

    def _backgrounds(self, rng: Generator, length: int, noisy: bool) -> list[tuple[Floats, float]]:
        """Some noises, each with how far it is below the sound, in dB."""
        chosen = []
        if rng.random() < 0.6:
            chosen.append((rooms.hiss(rng, length), rng.uniform(14, 50)))
        if noisy or rng.random() < 0.55:
            kind = rng.choice(["outdoor", "household", "music", "hiss"], p=[0.35, 0.25, 0.3, 0.1])
            sound = rooms.hiss(rng, length) if kind == "hiss" else montage(rng, getattr(self, kind), length)
            min_ratio_db = 4 if kind == "music" else -3  # under louder music, a voice is more likely part of a song
            chosen.append((sound, rng.uniform(min_ratio_db, 10) if noisy else rng.uniform(10, 35)))
        return chosen
