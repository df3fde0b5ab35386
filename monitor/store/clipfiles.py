"""Clips on disk: FLAC files whose names hold the time of their first sample, and their event."""

import hashlib
import io
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from monitor.config.schema import Store
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write
from monitor.store import database

RATE_HZ = 16_000
_SAMPLE_FORMATS = {"flac": "s32", "libmp3lame": "fltp", "libopus": "flt"}
_NAME = re.compile(r"(\d{8}T\d{6}\.\d{3}Z)_(\w+)\.flac")


class Clip(NamedTuple):
    path: Path
    began: float  # POSIX
    event: str


def listed(store: Path, kind: str = "clips") -> Iterator[Clip]:
    """Oldest first. Files of other names are not ours, and are never touched."""
    for path in sorted((store / kind).glob("*.flac")):
        if match := _NAME.fullmatch(path.name):
            yield Clip(path, began(path), match[2])


def began(path: Path) -> float:
    return datetime.fromisoformat(path.name.partition("_")[0]).timestamp()


def path_for(store: Path, began: float, event: str, kind: str = "clips") -> Path:
    time = f"{datetime.fromtimestamp(began, UTC):%Y%m%dT%H%M%S.%f}"[:-3]
    return store / kind / f"{time}Z_{event}.flac"


def find(store: Path, event: str) -> Path | None:
    return next((store / "clips").glob(f"*Z_{event}.flac"), None)


def source_tag(name: str) -> str:
    """Stands for the source in the names of its recent audio."""
    return hashlib.blake2s(name.casefold().encode(errors="replace"), digest_size=6).hexdigest()


def encode(samples: Floats, container: str = "flac", codec: str = "flac", bit_rate: int = 0) -> bytes:
    """A whole file of mono samples (n,) at RATE_HZ: "flac" and "flac", "mp3" and "libmp3lame", or "ogg" and "libopus".

    `bit_rate` is in bits a second. Opus may exceed it by a few percent.
    """
    import av

    frame = av.AudioFrame.from_ndarray(samples.clip(-1, 1)[None], format="flt", layout="mono")
    frame.sample_rate = RATE_HZ
    frame.pts = 0
    content = io.BytesIO()
    with av.open(content, "w", container) as file:
        stream = file.add_stream(codec, RATE_HZ, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = bit_rate
        stream.codec_context.format = av.AudioFormat(_SAMPLE_FORMATS[codec])
        file.mux(stream.encode(frame) + stream.encode(None))
    return content.getvalue()


def write(path: Path, samples: Floats) -> None:
    with suppress(OSError):  # `write_whole` then gives the message
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(exist_ok=True)
    atomic_write(path, encode(samples))


def prune(settings: Store, spared: set[str]) -> None:
    """Delete by age, then the oldest until there is room: recent audio first. Reviewed and `spared` events stay."""
    store, now = settings.path, time.time()
    with suppress(MonitorError, OSError):  # without the database, nobody can say which were reviewed
        for partial in store.glob("*/.*.flac.*.partial"):  # left by a power cut
            if partial.stat().st_mtime < now - 3600:
                partial.unlink()
        for clip in listed(store, "recent"):
            if clip.path.stat().st_mtime < now - 3600 * settings.recent_hours or _is_short_of_room(settings):
                clip.path.unlink()
        if not (clips := {clip: clip.path.stat() for clip in listed(store)}):
            return
        with database.opened(store) as connection:
            kept = spared | {row[0] for row in connection.execute("SELECT id FROM events WHERE verdict IS NOT NULL")}
        total = sum(status.st_size for status in clips.values())
        for clip, status in clips.items():
            stale = status.st_mtime < now - 86400 * settings.keep_days
            if clip.event not in kept and (stale or total > settings.clips_mb * 1e6 or _is_short_of_room(settings)):
                clip.path.unlink()
                total -= status.st_size


def _is_short_of_room(settings: Store) -> bool:
    return shutil.disk_usage(settings.path).free < settings.free_mb * 1e6
