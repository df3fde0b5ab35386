"""A clip's sound for anything outside the store: hooks, the report, a web page. See docs/store.md.

Whatever plays, draws or sends a clip gets it from here, and never from the clip's own file.
"""

import threading
import time
from contextlib import suppress
from pathlib import Path

from monitor.audio.file import read_mono
from monitor.config.schema import Store
from monitor.core.arrays import Floats
from monitor.store import clipfiles
from monitor.store.clipfiles import RATE_HZ
from monitor.store.history import LONGEST_S
from monitor.store.scramble import scrambled

COPIES = "scrambled"  # the store's folder of copies for programs
COPY_KEPT_S = 86400.0

_writing = threading.Lock()  # two hooks may ask for one copy at once


def samples(clip: Path, settings: Store) -> Floats:
    """The clip as (n,) samples at RATE_HZ, scrambled unless the settings say not to. It may raise `MonitorError`."""
    original = read_mono(clip, RATE_HZ, most_s=2 * LONGEST_S)
    return scrambled(original, RATE_HZ) if settings.scramble_speech else original


def file(clip: Path, settings: Store) -> Path:
    """The same as a FLAC file, which stays for COPY_KEPT_S. It may raise `MonitorError`."""
    if not settings.scramble_speech:
        return clip
    copy = settings.path / COPIES / clip.name
    sound = samples(clip, settings)
    with _writing:
        clipfiles.write(copy, sound)
    return copy


def delete_old_copies(store: Path) -> None:
    """Also those whose clip has been deleted, and any that a power cut left unfinished."""
    oldest = time.time() - COPY_KEPT_S
    with suppress(OSError):
        for copy in clipfiles.listed(store, COPIES):
            if copy.path.stat().st_mtime < oldest or not clipfiles.find(store, copy.event):
                copy.path.unlink()
        for partial in (store / COPIES).glob(".*Z_*.flac.*.partial"):
            if partial.stat().st_mtime < oldest:
                partial.unlink()
