"""Sounds, records and ways to run the command, for all the tests."""

import json
import os
import struct
import subprocess
import sys
import time
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from monitor import assemble
from monitor.audio.source import ArraySource
from monitor.config.loading import from_table
from monitor.demo import sounds
from monitor.pipeline.pipeline import replay

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("MONITOR_DATA", ROOT.parent / "shared" / "data")).resolve()
MONITOR = [sys.executable, "-m", "monitor"]
RATE_HZ = 16_000


class Result(NamedTuple):
    """How a command ended, and what it printed."""

    status: int
    out: str
    err: str

    def records(self, kind=None):
        return of_type([json.loads(line) for line in self.out.splitlines()], kind)

    def refused(self, status, *words):
        """Whether it ended with this status and one line that holds these words."""
        lines = [line for line in self.err.splitlines() if "Compiling" not in line]
        if self.status != status or len(lines) != 1:
            return False
        return all(word in lines[0] for word in words)


def of_type(records, kind):
    """The records of one type, or all of them if it is None."""
    return [record for record in records if kind in (None, record["type"])]


def samples_of(source):
    """(samples,) for one channel, and otherwise (samples, channels)."""
    samples = np.concatenate([block.samples for block in source.blocks()])
    return samples[:, 0] if source.channels == 1 else samples


@cache
def speech():
    """The demo's speech, (samples,) at RATE_HZ."""
    return samples_of(sounds.speech())


@cache
def bore(seed=0):
    """The demo's simulated bore, (samples,) at RATE_HZ."""
    return samples_of(sounds.bore(seed))


def noise(seconds, seed=0, rate_hz=RATE_HZ, level=0.05):
    """White noise, (samples,), whose RMS is `level`."""
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate_hz)).astype(np.float32)


@cache
def loaded_task(task):
    return assemble.load_task(from_table({"task": task}))


def detect(task, samples, rate_hz=RATE_HZ, **options):
    updates = replay(ArraySource("test", samples, rate_hz, **options), loaded_task(task))
    return [record for update in updates for record in update.records]


def mean_pad(records):
    """(3,): pleasure, arousal and dominance."""
    rows = [[pad["pleasure"], pad["arousal"], pad["dominance"]] for pad in of_type(records, "pad")]
    return np.mean(rows, axis=0)


def has_whisper():
    """Whether Whisper's real weights can be used without a download."""
    if not find_spec("torch"):
        return False
    from monitor.learn.neural import whisper_weights

    return whisper_weights.local_weights("small") is not None


def write(path, samples, rate_hz=RATE_HZ, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate_hz, **options)
    return path


def wait_for(condition, seconds=90):
    """Return the condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def pcm(samples):
    """As 16-bit little-endian bytes."""
    scaled = np.asarray(samples).clip(-1, 0.9999) * 32768
    return scaled.round().astype("<i2").tobytes()


def wav_header(size=0, rate_hz=RATE_HZ):
    """The header of 16-bit mono, declaring `size` bytes of audio. With 0 it declares no size, as on a pipe."""
    riff_size = size + 36 if size else 0
    riff = struct.pack("<4sI4s", b"RIFF", riff_size, b"WAVE")
    sample_format = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, rate_hz, 2 * rate_hz, 2, 16)
    return riff + sample_format + struct.pack("<4sI", b"data", size)


def piped(content, *arguments, prefix=(), source="-"):
    """`monitor run -` on these bytes, which it reads at full speed."""
    command = [*prefix, *MONITOR, "run", source, *arguments]
    done = subprocess.run(command, input=content, capture_output=True, timeout=200)
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())


def untimed(records):
    """Without the fields that depend on where and when the sound was heard."""
    timed = ("source", "time", "passage_time")
    return [{key: value for key, value in record.items() if key not in timed} for record in records]
