"""The windows that the emotion model and its speech gate learn from."""

import subprocess
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from models.recipes.data import FOLDS, Labels, cached, outdoor_folds, read_labels
from monitor.core.arrays import Floats
from monitor.emotion.features import voice
from monitor.emotion.features.inputs import PROFILED, extract_all
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.training.augment import Variant, variants_of
from monitor.emotion.training.corpus import Clip
from monitor.pipeline.windows import windows_of
from monitor.simulate import rooms
from monitor.simulate.loops import RATE_HZ, at_speed

CORPORA = ("emodb", "cremad", "banglaser")
AUGMENTATIONS = {"emodb": 10, "cremad": 2, "banglaser": 6}  # of each clip
MAY_HOLD_SPEECH = ("speech", "crowd")  # outdoor classes
VOICE_LIKE = ("animals", "birds", "siren", "machinery", "other")  # outdoor classes

SYNTHETIC_CLIPS = 120  # in a fold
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


def speech_labels(data: Path) -> list[Labels]:
    """Every clip's labels, with `corpus` and a `fold` that is the same for all of a speaker's clips.

    A clip's index here is its number throughout the recipes.
    """
    rows = []
    for corpus in CORPORA:
        labels = read_labels(data / "speech" / corpus)
        order = {row["speaker"]: (row["sex"], zlib.crc32(row["speaker"].encode())) for row in labels}
        speakers = sorted(order, key=order.__getitem__)
        folds = {speaker: str(place % FOLDS) for place, speaker in enumerate(speakers)}
        rows += [{**row, "corpus": corpus, "fold": folds[row["speaker"]]} for row in labels]
    return rows


def clip_of(data: Path, row: Labels) -> Clip:
    """A row of `speech_labels` as training takes it."""
    return Clip(
        path=data / "speech" / row["corpus"] / row["file"],
        speaker=f"{row['corpus']} {row['speaker']}",
        emotion=row["emotion"],
        pad=tuple(float(row[name] or "nan") for name in DIMENSIONS),
        sex=row["sex"],
        language=row["language"],
    )


def noises_of(data: Path, fold: int) -> list[Floats]:
    """The fold's outdoor recordings in which nobody talks, each (samples,) at RATE_HZ."""
    by_class = outdoor_folds(data)[fold]
    return [sound for name, sounds in by_class.items() if name not in MAY_HOLD_SPEECH for sound in sounds]


def seeded_variants(
    clip: Clip, number: int, names: Sequence[str], augmentations: int, noises: Sequence[Floats]
) -> Iterator[Variant]:
    """The variants of the clip with this number, in the same rooms whichever feature sets are asked for."""
    speaker = zlib.crc32(clip.speaker.encode())
    return variants_of(clip.path, names, augmentations, clip=number, noises=noises, speaker=speaker)


@cached
def speech(data: Path, fold: int) -> list[Variant]:
    """The variants of every clip in the fold."""
    noises = noises_of(data, fold)
    variants: list[Variant] = []
    for number, row in enumerate(speech_labels(data)):
        if row["fold"] == str(fold):
            variants += seeded_variants(clip_of(data, row), number, PROFILED, AUGMENTATIONS[row["corpus"]], noises)
    return variants


@cached
def synthetic_speech(data: Path, fold: int) -> list[Variant]:
    """espeak-ng reading numbers and made-up words. It shows the gate fluent speech in more languages."""
    rng = np.random.default_rng(fold)
    noises = noises_of(data, fold)
    variants: list[Variant] = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        for number in range(SYNTHETIC_CLIPS):
            text = " ".join(_random_word(rng) for _ in range(rng.integers(2, 14)))
            speaker = rng.choice(ESPEAK_LANGUAGES[fold]) + rng.choice(ESPEAK_VARIANTS[fold])
            words_a_minute = rng.integers(110, 220)
            pitch = rng.integers(20, 90)
            manner = ["-v", speaker, "-s", str(words_a_minute), "-p", str(pitch)]
            subprocess.run(["espeak-ng", *manner, "-w", str(path), text], check=True)
            variants += variants_of(path, ["voice"], 2, clip=number, noises=noises)
    return variants


def _random_word(rng: Generator) -> str:
    if rng.random() < 0.4:
        return str(rng.integers(100))
    word = ""
    for _ in range(rng.integers(1, 4)):
        word += rng.choice(list("bdfghklmnprstvw"))
        word += rng.choice(list("aeiou"))
    return word


@cached
def other_sounds(data: Path, fold: int) -> dict[str, Floats]:
    """The (windows, features) "voice" tables of sounds without speech.

    They are "outdoor" as recorded, the same "altered", and "synthetic" indoor sounds.
    """
    rng = np.random.default_rng(fold)
    noises = noises_of(data, fold)
    by_class = outdoor_folds(data)[fold]
    outdoor = [sound for name, sounds in by_class.items() if name != "speech" for sound in sounds]
    voice_like = [sound for name in VOICE_LIKE for sound in by_class[name]]
    makers = [rooms.music] * 4 + [rooms.knocks] * 2 + [rooms.sweep, rooms.hiss]
    groups = {
        "outdoor": iter(outdoor),
        "altered": (_augment(rng, _excerpt(rng, sound), noises) for sound in noises * 6 + voice_like * 20),
        "synthetic": (_augment(rng, make(rng, 4 * RATE_HZ), noises) for make in makers * 100),
    }
    return {name: np.concatenate([_voice_table(sound) for sound in sounds]) for name, sounds in groups.items()}


def _excerpt(rng: Generator, sound: Floats) -> Floats:
    """Up to 6 s of it, at another speed."""
    start = rng.integers(max(1, len(sound) - 6 * RATE_HZ))
    return at_speed(sound[start : start + 6 * RATE_HZ], rng.uniform(0.65, 1.35))


def _augment(rng: Generator, sound: Floats, noises: Sequence[Floats]) -> Floats:
    if rng.random() < 0.5:  # a short burst between silences, as an utterance is
        start = rng.integers(max(1, len(sound) - RATE_HZ))
        length = int(rng.uniform(0.3, 3) * RATE_HZ)
        silences = rng.integers(RATE_HZ, size=2)
        sound = np.pad(sound[start : start + length], silences)
    if rng.random() < 0.15:
        return sound
    return rooms.in_a_room(rng, sound, noises, least_ratio_db=0)


def _voice_table(sound: Floats) -> Floats:
    windows = windows_of(sound, RATE_HZ, voice.FRONT)
    return extract_all(windows, ["voice"]).tables["voice"]
