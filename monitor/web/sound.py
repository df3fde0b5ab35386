"""The routes of an event's clip: its sound and its picture."""

import re
from functools import lru_cache
from pathlib import Path

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from monitor.audio.file import FileSource
from monitor.config.schema import Store
from monitor.core.records import Record
from monitor.store import clipfiles, sharing
from monitor.web.archive import Archive, event_named
from monitor.web.jobs import JobQueue

CACHED = 6  # clips. A long one's sound is 2 MB
BIT_RATE = 32_000
LOW_HZ = 30
HIGH_HZ = 6500
ROWS = 192

_RANGE = re.compile(r"bytes=([0-9]{0,15})-([0-9]{0,15})")


def describe(clip: Path, settings: Store) -> Record:
    """The clip's length and the range of its picture. Raises `MonitorError` if it cannot be read."""
    length_s = (FileSource(clip).length or 0) / clipfiles.RATE_HZ
    return {"length_s": length_s, "scrambled": settings.scramble_speech, "low_hz": LOW_HZ, "high_hz": HIGH_HZ}


class Sounds:
    """Serves a clip as MP3 and as a picture, from the scrambled sound. Each is cached until the clip grows."""

    def __init__(self, archive: Archive, settings: Store, jobs: JobQueue) -> None:
        self._archive = archive
        self._settings = settings
        self._jobs = jobs
        self._picture = lru_cache(CACHED)(self._draw)
        self._mp3 = lru_cache(CACHED)(self._encode)

    async def picture(self, request: Request) -> Response:
        clip, version = await run_in_threadpool(self._clip, request)
        return Response(await self._jobs.run(lambda: self._picture(clip, version)), media_type="image/png")

    async def audio(self, request: Request) -> Response:
        clip, version = await run_in_threadpool(self._clip, request)
        mp3 = await self._jobs.run(lambda: self._mp3(clip, version))
        tag = f'"{version:x}"'
        is_same_version = request.headers.get("if-range", tag) == tag
        response = _part_of(mp3, request.headers.get("range", "") if is_same_version else "")
        response.headers["ETag"] = tag
        response.headers["Content-Disposition"] = f'inline; filename="{clip.stem}.mp3"'
        return response

    def _clip(self, request: Request) -> tuple[Path, int]:
        clip = self._archive.clip_of(event_named(request.path_params["event"]))
        return clip, clip.stat().st_mtime_ns

    def _draw(self, clip: Path, version: int) -> bytes:
        from monitor.outputs.report import figures

        return figures.spectrogram(sharing.samples(clip, self._settings), np.geomspace(LOW_HZ, HIGH_HZ, ROWS))

    def _encode(self, clip: Path, version: int) -> bytes:
        return clipfiles.for_player(sharing.samples(clip, self._settings), BIT_RATE)


def _part_of(mp3: bytes, wanted: str) -> Response:
    """The part that a Range header asks for, which Safari needs. Starlette does this only for files."""
    headers = {"Accept-Ranges": "bytes"}
    match = _RANGE.fullmatch(wanted)
    if not match or not any(match.groups()):
        return Response(mp3, 200, headers, "audio/mpeg")
    if not match[1]:
        span = range(max(len(mp3) - int(match[2]), 0), len(mp3))
    else:
        span = range(int(match[1]), min(int(match[2] or len(mp3)) + 1, len(mp3)))
    if not span:
        return Response(b"", 416, headers | {"Content-Range": f"bytes */{len(mp3)}"})
    headers["Content-Range"] = f"bytes {span[0]}-{span[-1]}/{len(mp3)}"
    return Response(mp3[span.start : span.stop], 206, headers, "audio/mpeg")
