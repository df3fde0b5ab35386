"""What a microphone hears while nobody speaks: the real pauses of meetings, and simulated room tone.

Sounds are (samples,) at RATE_HZ.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator

from models.recipes.acoustics import all_indoor_sounds, loud_power, montage
from models.recipes.data import cached
from models.recipes.gate_sounds import Sounds, sounds_of
from models.recipes.speech_labels import clip_of, folder_of, labels_of
from models.recipes.speech_sessions import MARGIN, read_turns
from monitor.audio.file import read_mono
from monitor.core.arrays import Floats
from monitor.simulate import indoor, loops, recorder, rooms
from monitor.simulate.loops import RATE_HZ, amplitude, at_speed, log_uniform

# The fold of each piece of AMI, in the order of its labels. Pieces that share a speaker share a fold.
MEETING_FOLDS = (0, 0, 0, 0, 1, 2, 2, 3, 3, 2)
LENGTH = 6 * RATE_HZ  # of each sound that is made
VARIANTS_PER_PAUSE_S = 4  # sounds that are made for each second of real pauses
ROOM_TONES = 160  # in a fold


def _pauses(data: Path, fold: int) -> Iterator[Floats]:
    """The stretches of the fold's meetings that lie outside every turn, and last a second or more."""
    for row, row_fold in zip(labels_of(data, "ami"), MEETING_FOLDS, strict=True):
        if row_fold != fold:
            continue
        samples = read_mono(clip_of(data, row).path, RATE_HZ)
        is_pause = np.ones(len(samples), np.bool_)
        for _, start_s, end_s in read_turns(folder_of(data, "ami") / row["rttm"]):
            is_pause[max(int(start_s * RATE_HZ) - MARGIN, 0) : int(end_s * RATE_HZ) + MARGIN] = False
        edges = np.flatnonzero(np.diff(is_pause, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            if stop - start >= RATE_HZ:
                yield samples[start:stop]


def _rumble(rng: Generator) -> Floats:
    """Air on a microphone, or a table that is leant on."""
    colour_db = loops.low_pass(log_uniform(rng, 40, 250), rng.uniform(1, 3)) + loops.ripple(rng, 3)
    swell = amplitude(rng.uniform(2, 12) * loops.wander(rng, LENGTH, log_uniform(rng, 0.1, 3) * RATE_HZ))
    return rooms.coloured(rng.normal(size=LENGTH) * swell, colour_db)


def _rustle(rng: Generator) -> Floats:
    """Paper or cloth if it swells quickly, and breaths if slowly."""
    colour_db = loops.tilt(rng.uniform(-5, 2)) + loops.ripple(rng, 6)
    swell_db = rng.uniform(5, 14) * loops.wander(rng, LENGTH, log_uniform(rng, 0.1, 2) * RATE_HZ)
    crackle_db = rng.uniform(0, 6) * loops.wander(rng, LENGTH, log_uniform(rng, 0.01, 0.05) * RATE_HZ)
    return rooms.coloured(rng.normal(size=LENGTH) * amplitude(swell_db + crackle_db), colour_db)


def _room_tone(rng: Generator, household: list[Floats]) -> Floats:
    """Hiss with some small sounds in it, and often a rumble."""
    tone = rooms.hiss(rng, LENGTH)
    floor = loud_power(tone)
    for sound in (_rustle(rng), indoor.knocks(rng, LENGTH), montage(rng, household, LENGTH)):
        if rng.random() < 0.6:
            in_room = rooms.reverberant(rng, sound)
            tone += in_room * np.sqrt(floor / loud_power(in_room)) * amplitude(rng.uniform(-6, 15))
    if rng.random() < 0.7:
        tone = rooms.mixed(tone, _rumble(rng), rng.uniform(-25, 5))
    return tone


def _variant_of(rng: Generator, pauses: list[Floats]) -> Floats:
    """Some of the pauses, at another speed."""
    return at_speed(montage(rng, pauses, 2 * LENGTH), log_uniform(rng, 0.75, 1.3))[:LENGTH]


def _picked_up(rng: Generator, samples: Floats) -> Floats:
    """Through a random microphone, and now and then a codec."""
    microphone_db = loops.ripple(rng, 3) + loops.tilt(rng.normal(0, 1))
    if rng.random() < 0.4:
        microphone_db = microphone_db + recorder.response(rng, 300)
    return recorder.record(rng, rooms.coloured(samples, microphone_db), codec_share=0.15)


@cached
def quiet_sounds(data: Path, fold: int) -> list[Sounds]:
    """The pauses of the fold's meetings, altered, and room tone that is made up."""
    rng = np.random.default_rng([fold, 3])
    pauses = list(_pauses(data, fold))
    household = all_indoor_sounds(data, "household", fold)
    n_variants = VARIANTS_PER_PAUSE_S * sum(map(len, pauses)) // RATE_HZ
    made = {
        "meeting pauses": [_variant_of(rng, pauses) for _ in range(n_variants)],
        "room tone": [_room_tone(rng, household) for _ in range(ROOM_TONES)],
    }
    return [
        sounds_of(group, group, True, [(sound, _picked_up(rng, sound)) for sound in sounds])
        for group, sounds in made.items()
        if sounds
    ]
