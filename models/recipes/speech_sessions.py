"""The windows that the emotion models learn from, in sessions: one speaker in one place.

Acted clips are strung into fluent talk and ordinary talk is cut into short utterances, and both go through the same
acoustics, so that neither the recording nor the pauses tell them apart.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from models.recipes.acoustics import DRY_DB, STEP, Acoustics, step_powers
from models.recipes.data import cached
from models.recipes.speech_labels import ORDINARY, TALK, clip_of, folder_of, labels_of
from models.recipes.voice_changes import MANNERS, Voice
from monitor.audio.file import read_mono
from monitor.core.arrays import Doubles, Floats, Ints
from monitor.emotion.features.inputs import PROFILED, Tables, extract_samples
from monitor.emotion.training.augment import MIN_SPEECH_S, speech_seconds, speech_steps
from monitor.simulate.loops import RATE_HZ, amplitude, at_speed, log_uniform

ROOMS = {  # how many times each clip is heard in a room
    "emodb": 8,
    "cremad": 2,
    "banglaser": 5,
    "indowave": 3,
    "javanese": 5,
    "librispeech": 4,
    "speechocean": 3,
    "ami": 12,
}
SESSION_CLIPS = 28  # about so many share a room
ROUGH_SHARE = 0.15  # of the rooms
UTTERANCE_S = 4  # about so long are the cuts of a long clip
MARGIN = RATE_HZ // 10  # samples that are kept round the speech of a clip


class Utterance(NamedTuple):
    """A clip, or a cut of one."""

    samples: Floats  # (samples,) at RATE_HZ
    clip: int  # its row among its corpus's labels
    emotion: str  # the acted one, or TALK, or one of the MANNERS


class Session(NamedTuple):
    """The windows of one speaker in one place. Every array is (windows,), and every table (windows, features)."""

    corpus: str
    speaker: str
    fold: int
    number: int  # 0 is the clips as they were recorded, each cut into windows alone, and the rest are in rooms
    tables: Tables
    times_s: Doubles  # (windows, 2): start and end
    clips: Ints  # of the utterance that has most of the window's speech
    emotions: NDArray[np.str_]  # of the same
    speech_s: Doubles  # judged by the level of the clips as they were recorded
    snr_db: Doubles  # against the added noise
    clarity_db: Doubles  # C50 of the added room

    def select(self, rows: NDArray[np.bool_] | Ints) -> "Session":
        session = Session._make(field[rows] if isinstance(field, np.ndarray) else field for field in self)
        return session._replace(tables={name: table[rows] for name, table in self.tables.items()})


def clips_by_speaker(data: Path, corpus: str, fold: int) -> dict[str, list[Utterance]]:
    """The fold's clips. A meeting's are its turns."""
    by_speaker = defaultdict(list)
    for clip, row in enumerate(labels_of(data, corpus)):
        if row["fold"] != str(fold):
            continue
        samples = read_mono(clip_of(data, row).path, RATE_HZ)
        if corpus != "ami":
            by_speaker[row["speaker"]].append(Utterance(samples, clip, row["emotion"]))
            continue
        for speaker, start_s, end_s in read_turns(folder_of(data, corpus) / row["rttm"]):
            if end_s - start_s >= 2 * MIN_SPEECH_S:
                turn = samples[int(start_s * RATE_HZ) : int(end_s * RATE_HZ)]
                by_speaker[speaker].append(Utterance(turn, clip, TALK))
    return dict(by_speaker)


def read_turns(path: Path) -> list[tuple[str, float, float]]:
    """Each speaker, start and end in an RTTM file."""
    lines = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
    return [(fields[7], float(fields[3]), float(fields[3]) + float(fields[4])) for fields in lines]


def as_recorded(corpus: str, speaker: str, fold: int, utterances: list[Utterance], names: Sequence[str]) -> Session:
    """The windows that `monitor analyze` would cut from each utterance alone."""
    parts = [extract_samples(each.samples, names) for each in utterances]
    counts = [len(part.times_s) for part in parts]
    speech_s = [
        speech_seconds(part.times_s, speech_steps(each.samples) / RATE_HZ)
        for part, each in zip(parts, utterances, strict=True)
    ]
    return Session(
        corpus,
        speaker,
        fold,
        0,
        tables={name: np.concatenate([part.tables[name] for part in parts]) for name in names},
        times_s=np.concatenate([part.times_s for part in parts]),
        clips=np.repeat([each.clip for each in utterances], counts),
        emotions=np.repeat([each.emotion for each in utterances], counts),
        speech_s=np.concatenate(speech_s),
        snr_db=np.full(sum(counts), DRY_DB),
        clarity_db=np.full(sum(counts), DRY_DB),
    )


def _trimmed(utterance: Utterance) -> Utterance:
    starts = speech_steps(utterance.samples)
    if not len(starts):
        return utterance
    return utterance._replace(samples=utterance.samples[max(starts[0] - MARGIN, 0) : starts[-1] + 2 * MARGIN])


def cuts(utterance: Utterance) -> list[Utterance]:
    """A long utterance, parted at its quietest moment near every UTTERANCE_S."""
    powers = step_powers(utterance.samples)
    second = RATE_HZ // STEP
    edges = [0]
    for middle in range(UTTERANCE_S * second, len(powers) - 2 * second, UTTERANCE_S * second):
        edges.append(middle - second + int(powers[middle - second : middle + second].argmin()))
    edges.append(len(powers))
    return [utterance._replace(samples=utterance.samples[a * STEP : b * STEP]) for a, b in pairwise(edges)]


def _in_manners(rng: Generator, utterances: list[Utterance]) -> list[Utterance]:
    """Each utterance, resynthesised as it was and in one other manner."""
    others = [name for name in MANNERS if name != TALK]
    said = []
    for utterance in utterances:
        voice = Voice(utterance.samples)
        if voice.has_pitch:
            for name in (TALK, str(rng.choice(others))):
                said.append(Utterance(voice.speak(rng, MANNERS[name]), utterance.clip, name))
    return said


def _strung(rng: Generator, utterances: list[Utterance]) -> tuple[Floats, list[Doubles]]:
    """The utterances in a row, in a slightly other voice, and the starts of each one's steps of speech in seconds."""
    speed = log_uniform(rng, 0.92, 1.08)
    long_pause_chance = rng.choice([0.15, 0.4, 0.8])
    is_levelled = rng.random() < 0.4  # as by automatic gain control
    parts = [np.zeros(rng.integers(RATE_HZ), np.float32)]
    starts_s = []
    for utterance in utterances:
        samples = at_speed(utterance.samples, speed) * amplitude(rng.normal(0, 1.5))
        if is_levelled:
            samples = samples / (np.abs(samples).max() + np.float32(1e-6))
        starts_s.append((sum(map(len, parts)) + speech_steps(samples)) / RATE_HZ)
        pause_s = rng.uniform(0.5, 2.5) if rng.random() < long_pause_chance else rng.uniform(0, 0.2)
        parts += [samples, np.zeros(int(pause_s * RATE_HZ), np.float32)]
    return np.concatenate(parts), starts_s


def in_a_room(
    rng: Generator, like: Session, utterances: list[Utterance], acoustics: Acoustics, *, rough: bool = False
) -> Session:
    """A session of these utterances, with the speaker, number and feature sets of `like`."""
    samples, starts_s = _strung(rng, utterances)
    recording = acoustics.record(rng, samples, rough=rough)
    names = list(like.tables)
    tables, times_s = extract_samples(recording.samples, names)

    speech_s = np.array([speech_seconds(times_s, starts) for starts in starts_s])  # (utterances, windows)
    owners = speech_s.argmax(axis=0)
    noise = [recording.noise[start:stop].mean() for start, stop in (times_s * RATE_HZ / STEP).astype(int)]
    return like._replace(
        tables=tables,
        times_s=times_s,
        clips=np.array([utterance.clip for utterance in utterances])[owners],
        emotions=np.array([utterance.emotion for utterance in utterances])[owners],
        speech_s=speech_s.sum(axis=0),
        snr_db=np.minimum(-10 * np.log10(noise), DRY_DB),
        clarity_db=np.full(len(times_s), recording.clarity_db),
    )


def sessions_of(
    corpus: str, speaker: str, fold: int, clips: list[Utterance], names: Sequence[str], rooms: int, acoustics: Acoustics
) -> Iterator[Session]:
    """A speaker's clips as they were recorded, and then so many times in rooms.

    Every second time, ordinary talk is also said in other MANNERS.
    """
    recorded = as_recorded(corpus, speaker, fold, clips, names)
    yield recorded
    utterances = [cut for clip in clips for cut in cuts(_trimmed(clip))]
    for number in range(1, rooms + 1):
        rng = np.random.default_rng([zlib.crc32(f"{corpus} {speaker}".encode()), number])
        said = _in_manners(rng, utterances) if corpus in ORDINARY and number % 2 == 0 else utterances
        if not said:
            continue
        for chosen in np.array_split(rng.permutation(len(said)), max(round(len(said) / SESSION_CLIPS), 1)):
            # A mood lasts, and so few windows hold two.
            places = {each.emotion: rng.random() for each in said}
            in_order = sorted((said[index] for index in chosen), key=lambda each: places[each.emotion])
            rough = rng.random() < ROUGH_SHARE
            yield in_a_room(rng, recorded._replace(number=number), in_order, acoustics, rough=rough)


@cached
def sessions(data: Path, corpus: str, fold: int) -> list[Session]:
    """Those of every speaker in the fold, with the embedded model's features."""
    acoustics = Acoustics(data, fold)
    return [
        session
        for speaker, clips in clips_by_speaker(data, corpus, fold).items()
        for session in sessions_of(corpus, speaker, fold, clips, PROFILED, ROOMS[corpus], acoustics)
    ]


@cached
def meetings(data: Path, names: tuple[str, ...]) -> list[Session]:
    """The meetings as they were recorded, uncut: a session for each speaker in each, of the windows that are theirs."""
    found = []
    for clip, row in enumerate(labels_of(data, "ami")):
        whole = Utterance(read_mono(clip_of(data, row).path, RATE_HZ), clip, TALK)
        session = as_recorded("ami", "", 0, [whole], names)
        spoken_s: dict[str, Doubles] = defaultdict(lambda: np.zeros(1))
        for speaker, start_s, end_s in read_turns(folder_of(data, "ami") / row["rttm"]):
            spoken_s[speaker] = spoken_s[speaker] + np.diff(session.times_s.clip(start_s, end_s))[:, 0]
        table = np.array(list(spoken_s.values()))  # (speakers, windows)
        session = session._replace(speech_s=table.max(axis=0))
        for place, speaker in enumerate(spoken_s):
            found.append(session._replace(speaker=speaker).select(table.argmax(axis=0) == place))
    return [session for session in found if len(session.clips)]
