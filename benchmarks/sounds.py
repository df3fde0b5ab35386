"""What the benchmarks listen to: real recordings where the data folder is present, and else the demo's sound.

The folder is MONITOR_DATA, which `make bench` sets to its DATA.
"""

import itertools
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from benchmarks.support import RATE_HZ
from models.recipes.data import Labels, read_labels
from monitor.audio.file import read_mono
from monitor.audio.source import Source
from monitor.core.arrays import Floats
from monitor.demo import sounds as demo

DATA = Path(os.environ.get("MONITOR_DATA") or Path(__file__).parents[2] / "shared" / "data").resolve()
LENGTH_S = 600  # of a real sound, after which it repeats
SCENE_S = 20  # the most that is taken of one outdoor recording
LOUD_CLASSES = ("rain", "wind", "train", "surf", "traffic", "thunder", "aircraft", "waterfall", "crowd", "birds")
ACTORS = ("03", "08", "11", "16")  # of EMO-DB: two men and two women
ACTORS_GAIN = np.float32(0.25)  # their clips are at full scale, and the meetings are quiet
PAUSE_S = 0.4  # between two turns
FULL_SCALE = 32767

Pcm = NDArray[np.int16]


class Sound(NamedTuple):
    """One channel at RATE_HZ."""

    name: str  # for a table's heading
    pcm: Pcm  # (samples,)

    def part(self, start_s: float, seconds: float) -> "Sound":
        """The sound repeats after its end."""
        start = round(start_s * RATE_HZ)
        positions = np.arange(start, start + round(seconds * RATE_HZ))
        return Sound(self.name, self.pcm.take(positions, mode="wrap"))

    def floats(self, rate_hz: int = RATE_HZ) -> Floats:
        """(samples,) at this rate, full scale at 1."""
        return np.asarray(soxr.resample(self.pcm / np.float32(FULL_SCALE), RATE_HZ, rate_hz), np.float32)

    def write(self, path: Path, seconds: int, subtype: str = "PCM_16") -> Path:
        """A WAV file of this length."""
        file_format = "RF64" if seconds > 25_000 else "WAV"  # a WAV file holds at most 4 GB
        length = seconds * RATE_HZ
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(path, "w", RATE_HZ, 1, subtype, format=file_format) as file:
            for start in range(0, length, len(self.pcm)):
                file.write(self.pcm[: length - start])
        return path

    def encode(self, path: Path, codec: str, bits_per_second: int = 0) -> Path:
        """A file of the whole sound, in one of FFmpeg's codecs."""
        frame = av.AudioFrame.from_ndarray(self.pcm[None], format="s16", layout="mono")
        frame.sample_rate = RATE_HZ
        frame.pts = 0
        with av.open(path, "w") as container:
            stream = container.add_stream(codec, RATE_HZ, layout="mono")
            assert isinstance(stream, av.AudioStream)
            stream.bit_rate = bits_per_second
            container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
        return path


def has_data() -> bool:
    return (DATA / "outdoor" / "labels.csv").is_file()


@cache
def outdoors() -> Sound:
    """Rain, wind, trains and other loud scenes in turn, each at the level at which it was recorded."""
    if not has_data():
        return bore()
    rows = read_labels(DATA / "outdoor")
    rows.sort(key=lambda row: float(row["seconds"]) < SCENE_S)
    by_class = [[row for row in rows if row["class"] == name] for name in LOUD_CLASSES]
    scenes = (_read("outdoor", row)[: SCENE_S * RATE_HZ] for row in _in_turn(by_class))
    return Sound("real outdoor scenes", _joined(scenes))


@cache
def conversation() -> Sound:
    """Four actors take turns with emotional sentences, and between their rounds come pieces of real meetings."""
    if not has_data():
        return _of_demo("the demo's synthetic speech", demo.speech())
    acted = read_labels(DATA / "speech/emodb")
    turns = iter(_in_turn([row for row in acted if row["speaker"] == actor] for actor in ACTORS))
    pause = np.zeros(round(PAUSE_S * RATE_HZ), np.float32)
    parts = []
    for meeting in read_labels(DATA / "talk/ami"):
        for turn in itertools.islice(turns, 12):
            parts += [_read("speech/emodb", turn) * ACTORS_GAIN, pause]
        parts.append(_read("talk/ami", meeting))
    return Sound("real conversations", _joined(parts))


@cache
def bore() -> Sound:
    """No bore has been recorded, so this is always the demo's. It passes at `monitor.demo.sounds.PASSAGE_S`."""
    return _of_demo("the demo's simulated bore", demo.bore())


def for_task(task: str) -> Sound:
    return outdoors() if task == "bore" else conversation()


def _in_turn(groups: Iterable[list[Labels]]) -> list[Labels]:
    """The first of each group, then the second of each, until one runs out."""
    return [row for rows in zip(*groups, strict=False) for row in rows]


def _read(corpus: str, row: Labels) -> Floats:
    """(samples,) at RATE_HZ."""
    return read_mono(DATA / corpus / row["file"], RATE_HZ)


def _joined(parts: Iterable[Floats]) -> Pcm:
    """(samples,): the first LENGTH_S of them."""
    taken = []
    wanted = LENGTH_S * RATE_HZ
    for part in parts:
        taken.append(_as_pcm(part[:wanted]))
        wanted -= len(taken[-1])
        if not wanted:
            break
    return np.concatenate(taken)


def _of_demo(name: str, source: Source) -> Sound:
    samples = np.concatenate([block.samples[:, 0] for block in source.blocks()])
    return Sound(name, _as_pcm(soxr.resample(samples, source.rate_hz, RATE_HZ)))


def _as_pcm(samples: Floats) -> Pcm:
    return np.asarray((samples.clip(-1, 1) * FULL_SCALE).round(), np.int16)
