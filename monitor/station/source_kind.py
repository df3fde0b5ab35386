"""Which kind of source a word on the command line, or in the settings, stands for."""

import os
import re
import stat
from pathlib import Path
from typing import Literal

from monitor.audio.finding import SUFFIXES
from monitor.audio.live import portaudio
from monitor.config.fields import BarePath
from monitor.config.secrets import is_address, looks_like_address
from monitor.core.errors import UsageError
from monitor.video.formats import SUFFIXES as VIDEO_SUFFIXES
from monitor.video.live.cameras import is_camera_word

Kind = Literal["device", "camera", "file", "folder", "stream", "pipe", "program"]


def kind_of(source: str) -> Kind:
    """A mistyped address, or a word that names both a path and a device, is refused."""
    if source == "-":
        return "pipe"
    if is_address(source):
        return "stream"
    if is_camera_word(source):
        return "camera"
    if kind := _kind_on_disk(source):
        _refuse_if_device(Path(source).name if isinstance(source, BarePath) else source)
        return kind
    if looks_like_address(source.removeprefix(portaudio.PREFIX)):  # it may hold a password, so it is not quoted
        raise UsageError(
            "A source looks like a mistyped address. Write it as rtsp://USER:PASSWORD@HOST/PATH, "
            "or with rtsps, http or https."
        )
    if source.startswith(portaudio.PREFIX):
        return "device"
    path = Path(source)
    if path.suffix.lower() in SUFFIXES | VIDEO_SUFFIXES:
        return "file"
    if path.is_absolute() or source.startswith(".") or source.endswith("/"):
        return "folder"
    return "device"


def _refuse_if_device(word: str) -> None:
    """For a word that names a file or folder: refuse it if it is also a device's name, or whole words of one."""
    if re.search(r"[/\\]|^\.", word) or Path(word).suffix.lower() in SUFFIXES | VIDEO_SUFFIXES:
        return
    from monitor.audio.live.device import device_names

    names = device_names()
    pattern = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE)
    if any(map(pattern.search, names)) or (names and word == "default"):
        raise UsageError(
            f'"{word}" is both an input device and a file or folder. '
            f'Write "{portaudio.PREFIX}{word}" for the device, or "./{word}" for the other.'
        )


def _kind_on_disk(source: str) -> Kind | None:
    try:
        mode = os.stat(source).st_mode  # noqa: PTH116 (a Path takes "" for the current folder)
    except (OSError, ValueError):
        return None
    if stat.S_ISDIR(mode):
        return "folder"
    if stat.S_ISREG(mode):
        return "file"
    return "pipe"  # whatever else it is, opening or reading it may block
