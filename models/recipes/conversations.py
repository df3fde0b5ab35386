"""Conversations spliced from labelled clips, to learn voices from and to measure who speaks when."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import signal

from models.recipes.data import read_labels
from monitor.audio.file import read_mono
from monitor.core.arrays import Doubles, Floats, Ints
from monitor.simulate import loops, rooms
from monitor.simulate.loops import RATE_HZ

CORPORA = (
    "speech/cremad",
    "speech/banglaser",
    "speech/emodb",
    "speech/indowave",
    "talk/librispeech",
    "talk/speechocean",
)
STEP = RATE_HZ // 50  # samples of which one person, or nobody, is said to speak
NOBODY = -1
PAUSE_S = (0.05, 0.8)  # between two clips
LEVEL_SPREAD_DB = 3.0  # of one clip against another
CODEC_SHARE = 0.1

Split = Literal["train", "tune", "test"]


class Clip(NamedTuple):
    """One recorded utterance."""

    path: Path
    emotion: str  # empty in ordinary talk


class Person(NamedTuple):
    """One speaker of one corpus."""

    corpus: str
    name: str
    sex: str
    clips: tuple[Clip, ...]

    @property
    def seed(self) -> int:
        return zlib.crc32(f"{self.corpus}/{self.name}".encode())

    def calm(self) -> "Person":
        """With only the clips that are neutral, or ordinary talk."""
        return self._replace(clips=tuple(clip for clip in self.clips if clip.emotion in ("", "neutral")))

    @property
    def split(self) -> Split:
        """EMO-DB is held out whole to choose settings, and IndoWave to test. So is a tenth of the rest for each."""
        if self.corpus == "speech/emodb":
            return "tune"
        if self.corpus == "speech/indowave":
            return "test"
        held_out: dict[int, Split] = {0: "tune", 1: "test"}
        return held_out.get(self.seed % 10, "train")


class Conversation(NamedTuple):
    """Audio, and who speaks in it."""

    samples: Floats  # (samples,) at RATE_HZ
    speakers: Ints  # (steps,): the number of the person who speaks in each STEP, or NOBODY

    def speech_s(self, times_s: Doubles) -> Doubles:
        """(windows, people): how long each person speaks in windows with these (windows, 2) starts and ends."""
        speaks = self.speakers[:, None] == np.arange(self.speakers.max() + 1)
        so_far = np.pad(speaks.cumsum(axis=0), ((1, 0), (0, 0)))
        steps = np.minimum(times_s * RATE_HZ // STEP, len(speaks)).astype(np.int64)
        return np.asarray((so_far[steps[:, 1]] - so_far[steps[:, 0]]) * STEP / RATE_HZ)


@cache
def people(data: Path) -> list[Person]:
    found = []
    for corpus in CORPORA:
        rows_by_name = defaultdict(list)
        for row in read_labels(data / corpus):
            rows_by_name[row["speaker"]].append(row)
        for name, rows in sorted(rows_by_name.items()):
            clips = tuple(Clip(data / corpus / row["file"], row.get("emotion", "")) for row in rows)
            found.append(Person(corpus, name, rows[0]["sex"], clips))
    return found


@lru_cache(maxsize=2000)
def read(path: Path) -> Floats:
    return read_mono(path, RATE_HZ)


def splice(rng: Generator, utterances: Sequence[tuple[int, Floats]]) -> Conversation:
    """Utterances in a row, with pauses between. Each is the number of its speaker and its (samples,)."""
    sounds = []
    speakers = []
    for number, samples in utterances:
        steps = samples[: len(samples) // STEP * STEP].reshape(-1, STEP)
        powers = steps.var(axis=1)
        floor, top = np.percentile(powers, [10, 95])
        is_speech = powers > max(top / 300, min(4 * floor, top / 10))
        gain = 0.1 * loops.amplitude(rng.normal(0, LEVEL_SPREAD_DB)) / np.sqrt(top + 1e-12)
        pause = round(rng.uniform(*PAUSE_S) * RATE_HZ / STEP)
        sounds += [(steps.ravel() - steps.mean()) * gain, np.zeros(pause * STEP)]
        speakers += [np.where(is_speech, number, NOBODY), np.full(pause, NOBODY)]
    return Conversation(np.concatenate(sounds, dtype=np.float32), np.concatenate(speakers))


def converse(rng: Generator, group: Sequence[Person], turns: int) -> Conversation:
    """The people take turns of one to three clips, with one emotion a turn. Nobody says a clip twice."""
    unsaid = [[person.clips[index] for index in rng.permutation(len(person.clips))] for person in group]
    utterances = []
    speaker = 0
    for _ in range(turns):
        if not unsaid[speaker]:
            break
        emotion = unsaid[speaker][0].emotion
        alike = [clip for clip in unsaid[speaker] if clip.emotion == emotion]
        longest = 3 if emotion else 1
        for clip in alike[: rng.integers(1, longest + 1)]:
            unsaid[speaker].remove(clip)
            utterances.append((speaker, read(clip.path)))
        speaker = (speaker + int(rng.integers(1, max(len(group), 2)))) % len(group)
    return splice(rng, utterances)


def room_responses(data: Path, split: Split) -> list[Floats]:
    """Measured impulse responses, each (samples,). A quarter of them are kept for the test."""
    folder = data / "indoor" / "rooms"
    rows = [row for row in read_labels(folder) if row["class"] == "room"]
    chosen = [row for row in rows if (zlib.crc32(row["file"][:6].encode()) % 4 == 0) == (split == "test")]
    return [read(folder / row["file"]) for row in chosen]


def reverberant(samples: Floats, response: Floats, direct_db: float) -> Floats:
    """The sound in a measured room, with its direct path so much stronger than the reverberation."""
    response = response * loops.amplitude(-direct_db) / np.linalg.norm(response)
    return np.asarray(samples + signal.oaconvolve(samples, response)[: len(samples)], np.float32)


def in_one_room(rng: Generator, conversation: Conversation, responses: Sequence[Floats]) -> Conversation:
    """Everybody in the same place of one room, with one noise, microphone and codec, so that only voices differ."""
    response = responses[int(rng.integers(len(responses)))]
    samples = reverberant(conversation.samples, response, direct_db=rng.uniform(-3, 12))
    samples = rooms.mixed(samples, rooms.hiss(rng, len(samples)), rng.uniform(15, 40))
    return conversation._replace(samples=rooms.through_microphone(rng, samples, CODEC_SHARE))
