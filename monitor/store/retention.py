"""Deleting clips and recent audio by age, and to make room."""

import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from monitor.config.schema import Store
from monitor.store import clipfiles, reviews

DAY_S = 86400.0
LATEST_KEPT = 2  # of the last day's clips: a hook may want them, or a restart may continue them
ABANDONED_S = 3600.0  # a partial file this old was left by a power cut


class _File(NamedTuple):
    """A clip, or a file of recent audio."""

    sounded: float  # POSIX. A recorder's clock that runs ahead does not put it later than `written`
    written: float
    size: int  # in bytes
    path: Path
    event: str


def prune(settings: Store, spared: Collection[str] = ()) -> int:
    """Returns the number of files that were deleted early because the disk is short of room.

    Age counts from when a file was written, so that last year's recordings keep their clips for long enough to be
    reviewed. Room is made by deleting the oldest sound, so that those clips never push out newer ones. Reviewed clips
    stay, and do not count towards `clips_mb`. So do the clips of the `spared` events, but they count.
    """
    now = time.time()
    store = settings.path
    _delete_abandoned(store, now)

    recent = []
    for file in _files(store, "recent"):
        if file.written < now - 3600 * settings.recent_hours:
            _delete(file)
        else:
            recent.append(file)

    clips = _files(store, "clips")
    reviewed = reviews.marked_events(store, [clip.event for clip in clips])
    clips = [clip for clip in clips if clip.event not in reviewed]
    latest = [clip.event for clip in clips[-LATEST_KEPT:] if clip.sounded > now - min(settings.keep_days, 1) * DAY_S]
    deletable = [clip for clip in clips if clip.event not in spared and clip.event not in latest]
    total_size = sum(clip.size for clip in clips)

    young = []
    for clip in deletable:
        if clip.written < now - DAY_S * settings.keep_days and _delete(clip):
            total_size -= clip.size
        else:
            young.append(clip)

    within_limit = []
    for clip in young:
        if total_size > settings.clips_mb * 1e6 and _delete(clip):
            total_size -= clip.size
        else:
            within_limit.append(clip)

    deleted_early = 0
    for file in [*recent, *within_limit]:
        if not _is_short_of_room(settings):
            break
        if _delete(file):
            deleted_early += 1
    return deleted_early


def _files(store: Path, kind: str) -> list[_File]:
    """The oldest sound first."""
    files = []
    with suppress(OSError):
        for clip in clipfiles.listed(store, kind):
            with suppress(OSError):  # another station may have deleted it
                status = clip.path.stat()
                sounded = min(clip.began, status.st_mtime)
                files.append(_File(sounded, status.st_mtime, status.st_size, clip.path, clip.event))
    return sorted(files)


def _delete(file: _File) -> bool:
    try:
        file.path.unlink(missing_ok=True)
    except OSError:
        return False
    return True


def _delete_abandoned(store: Path, now: float) -> None:
    for kind in ("clips", "recent"):
        with suppress(OSError):
            for partial in (store / kind).glob(".*Z_*.flac.*.partial"):
                if partial.stat().st_mtime < now - ABANDONED_S:
                    partial.unlink()


def _is_short_of_room(settings: Store) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(settings.path).free < settings.free_mb * 1e6
    return False
