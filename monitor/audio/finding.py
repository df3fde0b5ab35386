"""Which files are audio, and finding them below a folder."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from monitor.core.errors import MonitorError, UsageError

SUFFIXES = frozenset({
    ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".bwf", ".caf", ".flac", ".m4a", ".mka", ".mkv", ".mov",
    ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".rf64", ".w64", ".wav", ".wave", ".webm", ".wma", ".wv",
})  # fmt: skip
_SYSTEM_FOLDERS = ("$RECYCLE.BIN", "System Volume Information", "__MACOSX", "@eaDir")


def is_audio_name(name: str, suffixes: frozenset[str] = SUFFIXES) -> bool:
    """Hidden files are left out, and with them the ones that rsync is still writing."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in suffixes


def is_searched_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _SYSTEM_FOLDERS


def audio_below(folder: Path, suffixes: frozenset[str] = SUFFIXES) -> Iterator[str]:
    """The audio files at any depth, without hidden ones, in no order."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if is_searched_folder(name)]
        for name in names:
            if is_audio_name(name, suffixes):
                yield os.path.join(parent, name)  # noqa: PTH118 (a Path for each of a year's files is slow)


def natural(path: object) -> str:
    """A key that puts `2.wav` before `10.wav`."""
    return re.sub(r"\d+", lambda run: run[0].zfill(20), str(path).casefold())


def find_audio(path: Path) -> list[Path]:
    """The path itself, or the audio files below a folder, in natural order."""
    files = find_files(path, SUFFIXES)
    if not files:
        raise MonitorError(f'There is no audio file in "{path}". Give a folder of WAV, FLAC, Ogg, MP3 or M4A files.')
    return files


def find_files(path: Path, suffixes: frozenset[str]) -> list[Path]:
    """The path itself, or the files below a folder that have these suffixes, in natural order."""
    if re.match(r"\w{3,}:[/\\]", str(path)) and not path.exists():  # it may hold a password, so it is not quoted
        raise UsageError("That is an address, and not a file. Download it first, or listen with `monitor run`.")
    if not path.exists() and (matches := glob.glob(str(path))):  # noqa: PTH207 (Windows' shells expand no wildcard)
        return [file for match in sorted(matches, key=natural) for file in find_files(Path(match), suffixes)]
    if not path.is_dir():
        return [path]
    found = map(Path, audio_below(path, suffixes))
    files = [file for file in found if not file.is_fifo()]  # reading one would never end
    return sorted(files, key=natural)
