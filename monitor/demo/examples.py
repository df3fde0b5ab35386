"""The synthetic recordings that the manual's walk-throughs use, as `monitor demo --save` writes them."""

import io
import wave
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from monitor.audio.source import ArraySource
from monitor.core.arrays import Floats
from monitor.core.errors import UsageError
from monitor.core.files import atomic_write
from monitor.demo import sounds
from monitor.simulate.loops import RATE_HZ

FIRST_PASSAGE = datetime(2026, 9, 28, 13, 20)  # with no zone, as a recorder names its files
MINUTES_UPSTREAM = {"mouth": 0, "pagoda": 15, "ferry": 33}  # when the bore passes each microphone
TRAINING_DAYS = {"first-week": range(1, 5), "second-week": range(8, 10)}
LABEL_S = (65.0, 145.0)  # around the loudest moment


def save(folder: Path) -> None:
    """Write them all into a new or empty folder."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f'"{folder}" is not an empty folder, so it is left alone. Give --save a new name.')
    _save_river(folder / "river")
    _write_wav(folder / "conversation.wav", _samples(sounds.conversation()))
    for week, days in TRAINING_DAYS.items():
        for day in days:
            _save_labelled(folder / week / f"day{day}-morning.wav", sounds.bore(seed=day), "bore")
            _save_labelled(folder / week / f"day{day}-evening.wav", sounds.sluice(seed=day), "sluice")


def _save_river(folder: Path) -> None:
    """One bore, in a dated file for each microphone."""
    for seed, (place, minutes) in enumerate(MINUTES_UPSTREAM.items()):
        start = FIRST_PASSAGE + timedelta(minutes=minutes, seconds=-sounds.PASSAGE_S)
        _write_wav(folder / place / f"{start:%Y%m%d_%H%M%S}.wav", _samples(sounds.bore(seed)))


def _save_labelled(path: Path, source: ArraySource, label: str) -> None:
    """A recording, and beside it a label as Audacity exports one."""
    _write_wav(path, _samples(source))
    start_s, end_s = LABEL_S
    atomic_write(path.with_suffix(".txt"), f"{start_s}\t{end_s}\t{label}\n".encode())


def _samples(source: ArraySource) -> Floats:
    """(samples, channels)."""
    return np.concatenate([block.samples for block in source.blocks()])


def _write_wav(path: Path, samples: Floats) -> None:
    """Write (samples, channels) at RATE_HZ in 16 bits."""
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setnchannels(samples.shape[1])
        file.setsampwidth(2)
        file.setframerate(RATE_HZ)
        file.writeframes((samples.clip(-1, 1) * 32767).round().astype(np.int16).tobytes())
    path.parent.mkdir(parents=True, exist_ok=True)
    atomic_write(path, content.getvalue())
