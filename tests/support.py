import json
import os
import struct
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from monitor import assemble, demo
from monitor.audio.source import ArraySource
from monitor.config.schema import Config
from monitor.pipeline.pipeline import replay

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("MONITOR_DATA", ROOT.parent / "shared" / "data")).resolve()
MONITOR = [sys.executable, "-m", "monitor"]
RATE_HZ = 16_000


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def records(self, kind=None):
        return of_type([json.loads(line) for line in self.out.splitlines()], kind)

    def refused(self, status, *words):
        """Whether it ended with this status and one line that holds these words."""
        lines = [line for line in self.err.splitlines() if "Compiling" not in line]
        return self.status == status and len(lines) == 1 and all(word in lines[0] for word in words)


def of_type(records, kind):
    return [record for record in records if kind in (None, record["type"])]


def samples_of(source):
    samples = np.concatenate([block.samples for block in source.blocks()])
    return samples[:, 0] if source.channels == 1 else samples


@cache
def speech():
    return samples_of(demo.speech())


@cache
def bore(seed=0):
    return samples_of(demo.bore(seed))


def noise(seconds, seed=0, rate_hz=RATE_HZ, level=0.05):
    return np.random.default_rng(seed).normal(0, level, round(seconds * rate_hz)).astype(np.float32)


@cache
def detector(task):
    return assemble.detector(Config(task=task))


def detect(task, samples, rate_hz=RATE_HZ, **options):
    updates = replay(ArraySource("test", samples, rate_hz, **options), detector(task))
    return [record for update in updates for record in update.records]


def mean_pad(records):
    return np.mean(
        [[pad[name] for name in ("pleasure", "arousal", "dominance")] for pad in of_type(records, "pad")], axis=0
    )


def write(path, samples, rate_hz=RATE_HZ, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate_hz, **options)
    return path


def wait_for(condition, seconds=90):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def pcm(samples):
    return (np.asarray(samples).clip(-1, 0.9999) * 32768).round().astype("<i2").tobytes()


def wav_header(size=0, rate_hz=RATE_HZ):
    """Of 16-bit mono, declaring `size` bytes of audio."""
    fields = b"RIFF", size and size + 36, b"WAVEfmt ", 16, 1, 1, rate_hz, 2 * rate_hz, 2, 16, b"data", size
    return struct.pack("<4sI8sIHHIIHH4sI", *fields)


def piped(content, *arguments, prefix=(), source="-"):
    """`monitor run -` on these bytes, which it reads at full speed."""
    done = subprocess.run(
        [*prefix, *MONITOR, "run", source, *arguments], input=content, capture_output=True, timeout=200
    )
    return Result(done.returncode, done.stdout.decode(), done.stderr.decode())


def untimed(records):
    return [{key: value for key, value in record.items() if key not in ("source", "time")} for record in records]
