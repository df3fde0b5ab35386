"""The windows that the emotion model and its speech gate learn from."""

import subprocess
import tempfile
import zlib
from pathlib import Path

import numpy as np

from models.recipes.data import FOLDS, cached, outdoor_folds, read_labels
from monitor.audio.file import read_mono
from monitor.core.arrays import Floats
from monitor.emotion.features.inputs import PROFILED, extract_all
from monitor.emotion.features.voice import FRONT as VOICE_FRONT
from monitor.emotion.training.augment import Take, takes_of
from monitor.pipeline.windows import windows_of
from monitor.simulate import rooms
from monitor.simulate.loops import RATE_HZ, at_speed

CORPORA = ("emodb", "cremad", "banglaser")
COPIES = {"emodb": 10, "cremad": 2, "banglaser": 6}  # altered copies of each clip
VOICES_AMONG = ("speech", "crowd")  # outdoor classes in which people may be talking


def clips(data: Path) -> list[dict[str, str]]:
    """Every clip's labels, with `corpus` and a `fold` that is the same for all of a speaker's clips."""
    rows = []
    for corpus in CORPORA:
        labels = read_labels(data / "speech" / corpus)
        speakers = sorted(
            {(row["sex"], row["speaker"]) for row in labels}, key=lambda s: (s[0], zlib.crc32(s[1].encode()))
        )
        folds = {speaker: str(place % FOLDS) for place, (_, speaker) in enumerate(speakers)}
        rows += [{**row, "corpus": corpus, "fold": folds[row["speaker"]]} for row in labels]
    return rows


def noises_of(data: Path, fold: int) -> list[Floats]:
    return [sound for name, sounds in outdoor_folds(data)[fold].items() if name not in VOICES_AMONG for sound in sounds]


@cached
def speech(data: Path, fold: int) -> list[Take]:
    noises, takes = noises_of(data, fold), list[Take]()
    for clip, row in enumerate(clips(data)):
        if row["fold"] == str(fold):
            samples = read_mono(data / "speech" / row["corpus"] / row["file"], RATE_HZ)
            speaker = zlib.crc32(f"{row['corpus']} {row['speaker']}".encode())
            takes += takes_of(clip, samples, PROFILED, COPIES[row["corpus"]], noises, speaker)
    return takes


@cached
def synthetic_speech(data: Path, fold: int) -> list[Take]:
    """espeak-ng reading numbers and made-up words. It shows the gate fluent speech in more languages."""
    languages = ("en-us en-gb de fr es it", "en-us cmn ru pt nl ar", "en-gb hi tr pl sv ko", "en-us vi fi el id sw")
    variants = ("m1 m5 f1 klatt", "m2 m6 f2 f5", "m3 m7 f3 klatt2", "m4 f4 klatt3 m8")
    rng, noises, takes = np.random.default_rng(fold), noises_of(data, fold), list[Take]()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "speech.wav")
        for clip in range(120):
            words = [
                str(rng.integers(100))
                if rng.random() < 0.4
                else "".join(
                    rng.choice(list("bdfghklmnprstvw")) + rng.choice(list("aeiou")) for _ in range(rng.integers(1, 4))
                )
                for _ in range(rng.integers(2, 14))
            ]
            speaker = rng.choice(languages[fold].split()) + rng.choice(["", *(f"+{v}" for v in variants[fold].split())])
            manner = ["-s", str(rng.integers(110, 220)), "-p", str(rng.integers(20, 90))]
            subprocess.run(["espeak-ng", "-v", speaker, *manner, "-w", str(path), " ".join(words)], check=True)
            takes += takes_of(clip, read_mono(path, RATE_HZ), ["voice"], 2, noises)
    return takes


@cached
def other_sounds(data: Path, fold: int) -> dict[str, Floats]:
    """Windows without speech: "outdoor" as recorded, the same "altered", and "synthetic" indoor sounds."""
    rng, noises = np.random.default_rng(fold), noises_of(data, fold)

    def altered(sound: Floats) -> Floats:
        if rng.random() < 0.5:  # a short burst between silences, as an utterance is
            start = rng.integers(max(1, len(sound) - RATE_HZ))
            sound = np.pad(sound[start : start + int(rng.uniform(0.3, 3) * RATE_HZ)], rng.integers(RATE_HZ, size=2))
        return sound if rng.random() < 0.15 else rooms.in_a_room(rng, sound, noises, least_ratio_db=0)

    def excerpt(sound: Floats) -> Floats:
        start = rng.integers(max(1, len(sound) - 6 * RATE_HZ))
        return at_speed(sound[start : start + 6 * RATE_HZ], rng.uniform(0.65, 1.35))

    def voice_table(sound: Floats) -> Floats:
        return extract_all(windows_of(sound, RATE_HZ, VOICE_FRONT), ["voice"])[0]["voice"]

    library = outdoor_folds(data)[fold]
    outdoor = [sound for name, sounds in library.items() if name != "speech" for sound in sounds]
    voiced = [sound for name in ("animals", "birds", "siren", "machinery", "other") for sound in library[name]]
    makers = [rooms.music] * 4 + [rooms.knocks] * 2 + [rooms.sweep, rooms.hiss]
    groups = {
        "outdoor": iter(outdoor),
        "altered": (altered(excerpt(sound)) for sound in noises * 6 + voiced * 20),
        "synthetic": (altered(make(rng, 4 * RATE_HZ)) for make in makers * 100),
    }
    return {name: np.concatenate([voice_table(sound) for sound in sounds]) for name, sounds in groups.items()}
