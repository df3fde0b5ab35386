"""What the speech gate learns from besides the sessions: sounds that are not speech, single words, synthetic voices.

Sounds are (samples,) at RATE_HZ.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from models.recipes.acoustics import Acoustics, all_indoor_sounds, indoor_sounds, loud_power, montage
from models.recipes.data import cached, outdoor_folds
from models.recipes.speech_labels import TALK
from models.recipes.speech_sessions import Session, Utterance, as_recorded, clips_by_speaker, cuts, in_a_room
from models.recipes.voice_changes import Voice
from monitor.audio.file import read_mono
from monitor.core.arrays import Doubles, Floats
from monitor.emotion.features.inputs import PROFILED, Tables, extract_samples
from monitor.emotion.training.augment import speech_seconds, speech_steps
from monitor.simulate import indoor, loops, rooms
from monitor.simulate.loops import RATE_HZ, amplitude, at_speed, log_uniform

LAUGHS = ("Amusement", "laughing")  # classes of EmoGator, and of the household sounds
MAYBE_LAUGHS = ("Elation",)
HOUSEHOLD_VOICES = ("crying-baby", "coughing", "sneezing", "cat", "snoring", "breathing", "door-wood-creaks")
OUTDOOR_VOICES = ("animals", "birds", "siren", "machinery", "other")

SYNTHETIC_VOICES = 30  # in a fold
ESPEAK_LANGUAGES = (  # by fold
    ("en-us", "en-gb", "de", "fr", "es", "it"),
    ("en-us", "cmn", "ru", "pt", "nl", "ar"),
    ("en-gb", "hi", "tr", "pl", "sv", "ko"),
    ("en-us", "vi", "fi", "el", "id", "sw"),
)
ESPEAK_VARIANTS = (  # by fold
    ("", "+m1", "+m5", "+f1", "+klatt"),
    ("", "+m2", "+m6", "+f2", "+f5"),
    ("", "+m3", "+m7", "+f3", "+klatt2"),
    ("", "+m4", "+f4", "+klatt3", "+m8"),
)


class Sounds(NamedTuple):
    """The windows of some sounds of one kind, none of which is speech."""

    group: str  # such as "household" or "song": a key of `speech_gate.SHARES`
    kind: str  # its class in its labels
    is_altered: bool
    tables: Tables
    sound_s: Doubles  # (windows,): how long the sound is heard in each


def sounds_of(group: str, kind: str, is_altered: bool, pairs: list[tuple[Floats, Floats]]) -> Sounds:
    """From pairs of a sound alone, and as it was picked up."""
    parts = [extract_samples(recorded, PROFILED) for _, recorded in pairs]
    tables = {name: np.concatenate([part.tables[name] for part in parts]) for name in PROFILED}
    sound_s = [
        speech_seconds(part.times_s, speech_steps(alone) / RATE_HZ)
        for part, (alone, _) in zip(parts, pairs, strict=True)
    ]
    return Sounds(group, kind, is_altered, tables, np.concatenate(sound_s))


def _altered(rng: Generator, sounds: list[Floats], seconds: int, acoustics: Acoustics) -> list[tuple[Floats, Floats]]:
    """About so many seconds of excerpts, at other speeds, a few in each room, and each also without its room."""
    pairs = []
    for _ in range(max(seconds // 10, 1)):
        parts: list[Floats] = []
        while sum(map(len, parts)) < 8 * RATE_HZ:
            sound = sounds[rng.integers(len(sounds))]
            length = int(rng.uniform(1, 7) * RATE_HZ)
            start = rng.integers(max(len(sound) - length, 1))
            excerpt = at_speed(sound[start : start + length], log_uniform(rng, 0.8, 1.2))
            pause = int(rng.choice([0.1, 2]) * rng.random() * RATE_HZ)
            parts.append(np.pad(excerpt / (np.abs(excerpt).max() + np.float32(1e-4)), (0, pause)))
        alone = np.concatenate(parts)
        pairs.append((alone, acoustics.record(rng, alone, rough=rng.random() < 0.1).samples))
    return pairs


def _drums(rng: Generator, length: int) -> Floats:
    """A bar of a bass drum, a snare and a cymbal, over and over."""
    beat = int(rng.uniform(0.17, 0.4) * RATE_HZ)
    times_s = np.arange(beat) / RATE_HZ
    bar = np.zeros((8, beat))
    for colour_db, decay_s, chance in (
        (loops.low_pass(120, 2) + 20, 0.08, 0.4),
        (loops.high_pass(200, 1) + loops.tilt(-2), 0.06, 0.3),
        (loops.high_pass(5000, 2) - 6, 0.03, 0.9),
    ):
        hit = rooms.coloured(rng.normal(size=beat), colour_db) * np.exp(-times_s / decay_s)
        bar[rng.random(8) < chance] += hit
    return np.resize(bar, length).astype(np.float32)


def _sung(rng: Generator, utterances: list[Utterance], acoustics: Acoustics) -> Iterator[Floats]:
    """Speech made to sing, mostly over music."""
    for utterance in utterances:
        voice = Voice(utterance.samples)
        if not voice.has_pitch:
            continue
        sung = voice.sing(rng)
        if rng.random() < 0.5:
            sung = rooms.reverberant(rng, sung)
        if rng.random() < 0.75:
            band = at_speed(montage(rng, acoustics.music, 2 * len(sung)), log_uniform(rng, 0.7, 1.3))[: len(sung)]
            if rng.random() < 0.6:
                band = rooms.mixed(band, _drums(rng, len(band)), rng.uniform(-5, 8))
            sung = sung + band * np.sqrt(loud_power(sung) / loud_power(band)) / amplitude(rng.uniform(-3, 12))
        yield np.asarray(sung, np.float32)


def _some_speech(rng: Generator, data: Path, fold: int, count: int) -> list[Utterance]:
    """So many short utterances of readers and of actors."""
    speakers = [clips_by_speaker(data, corpus, fold).values() for corpus in ("librispeech", "emodb", "banglaser")]
    utterances = [cut for corpus in speakers for clips in corpus for clip in clips for cut in cuts(clip)]
    return [utterances[index] for index in rng.integers(len(utterances), size=count)]


@cached
def other_sounds(data: Path, fold: int) -> list[Sounds]:
    """The fold's recordings as they are and altered, and sounds that are made up."""
    rng = np.random.default_rng(fold)
    acoustics = Acoustics(data, fold)
    outdoor = {kind: sounds for kind, sounds in outdoor_folds(data)[fold].items() if kind != "speech"}
    real = {
        "household": indoor_sounds(data, "household", fold),
        "bursts": indoor_sounds(data, "emogator", fold),
        "outdoor": outdoor,
    }
    real |= {kind: {kind: sounds} for kind, sounds in indoor_sounds(data, "music", fold).items()}

    altered_s = {"household": 50, "bursts": 330, "outdoor": 30, "song": 700, "instrumental": 500}  # of each class
    found = []
    for group, by_kind in real.items():
        for kind, sounds in by_kind.items():
            found.append(sounds_of(group, kind, False, [(sound, sound) for sound in sounds]))
            factor = 5 if kind in (*HOUSEHOLD_VOICES, *OUTDOOR_VOICES, "laughing") else 1
            found.append(sounds_of(group, kind, True, _altered(rng, sounds, factor * altered_s[group], acoustics)))

    sung = list(_sung(rng, _some_speech(rng, data, fold, 160), acoustics))
    found.append(sounds_of("sung", "sung", False, [(sound, sound) for sound in sung]))
    found.append(sounds_of("sung", "sung", True, _altered(rng, sung, 900, acoustics)))

    makers = [indoor.music] * 3 + [indoor.knocks] * 2 + [indoor.sweep, rooms.hiss, _drums]
    synthetic = [make(rng, 4 * RATE_HZ) for make in makers * 16]
    synthetic += [np.full(3 * RATE_HZ, level, np.float32) for level in (0, 1e-3, 0.3)]
    found.append(sounds_of("synthetic", "synthetic", False, [(sound, sound) for sound in synthetic]))
    found.append(sounds_of("synthetic", "synthetic", True, _altered(rng, synthetic, 600, acoustics)))
    return found


@cached
def backed(data: Path, fold: int) -> list[Sounds]:
    """Voices under a band that is about as loud as they are. Real songs are few, and these have many more singers."""
    rng = np.random.default_rng([fold, 2])
    acoustics = Acoustics(data, fold)
    music = all_indoor_sounds(data, "music", fold)
    voices = [utterance.samples for utterance in _some_speech(rng, data, fold, 400)]
    pairs = []
    length = 6 * RATE_HZ
    for _ in range(500):
        voice = at_speed(montage(rng, voices, 2 * length), log_uniform(rng, 0.85, 1.3))[:length]
        if rng.random() < 0.5:
            voice = rooms.reverberant(rng, voice)
        band = at_speed(montage(rng, music, 2 * length), log_uniform(rng, 0.7, 1.4))[:length]
        if rng.random() < 0.6:
            band = rooms.mixed(band, _drums(rng, length), rng.uniform(-6, 8))
        song = voice + band * np.sqrt(loud_power(voice) / loud_power(band)) / amplitude(rng.uniform(-4, 6))
        song = rooms.coloured(song, loops.ripple(rng, 3) + loops.tilt(rng.normal(0, 1)))
        pairs.append((song, acoustics.record(rng, song).samples if rng.random() < 0.2 else song))
    return [sounds_of("backed", "backed", True, pairs)]


def _random_word(rng: Generator) -> str:
    if rng.random() < 0.4:
        return str(rng.integers(100))
    word = ""
    for _ in range(rng.integers(1, 4)):
        word += rng.choice(list("bdfghklmnprstvw"))
        word += rng.choice(list("aeiou"))
    return word


def _espeak(rng: Generator, fold: int) -> list[Utterance]:
    """One of espeak-ng's voices reading numbers and made-up words. It shows the gate more languages."""
    speaker = rng.choice(ESPEAK_LANGUAGES[fold]) + rng.choice(ESPEAK_VARIANTS[fold])
    manner = ["-v", speaker, "-s", str(rng.integers(110, 220)), "-p", str(rng.integers(20, 90))]
    text = " ".join(_random_word(rng) for _ in range(14))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        subprocess.run(["espeak-ng", *manner, "-w", str(path), text], check=True)
        return cuts(Utterance(read_mono(path, RATE_HZ), 0, TALK))


def _few_words(rng: Generator, utterance: Utterance) -> Utterance:
    """Half a second to a second and a half of it."""
    starts = speech_steps(utterance.samples)
    start = starts[rng.integers(len(starts) // 2 + 1)]
    words = utterance.samples[start : start + int(rng.uniform(0.5, 1.5) * RATE_HZ)]
    ramp = np.arange(len(words), dtype=np.float32) / (RATE_HZ // 25)
    return utterance._replace(samples=words * np.minimum(np.minimum(ramp, ramp[::-1]), 1))


@cached
def other_speech(data: Path, fold: int) -> list[Session]:
    """Synthetic voices, and a few words at a time, each as they are and in a room."""
    rng = np.random.default_rng([fold, 1])
    acoustics = Acoustics(data, fold)
    groups = [("espeak", _espeak(rng, fold)) for _ in range(SYNTHETIC_VOICES)]
    words = [_few_words(rng, utterance) for utterance in _some_speech(rng, data, fold, 400)]
    groups += [("words", words[first : first + 10]) for first in range(0, len(words), 10)]

    found = []
    for name, utterances in groups:
        recorded = as_recorded(name, "", fold, utterances, PROFILED)
        found += [recorded, in_a_room(rng, recorded._replace(number=1), utterances, acoustics)]
    return found
