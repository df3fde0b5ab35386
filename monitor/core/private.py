"""Folders and files that only their owner can read, whatever the umask."""

import os
import stat
from contextlib import suppress
from pathlib import Path

FOLDER_MODE = 0o700
FILE_MODE = 0o600
_OTHERS = stat.S_IRWXG | stat.S_IRWXO


def make_folder(path: Path) -> None:
    """Make the folder and any missing parent. One that exists is left as it is, since it may hold other things.

    It may raise `OSError`.
    """
    for folder in [*reversed(path.parents), path]:
        if not folder.is_dir():
            folder.mkdir(FOLDER_MODE, exist_ok=True)


def create_file(path: Path) -> None:
    """Make an empty file. One that exists is not opened, since closing it would free this process's locks on it.

    It may raise `OSError`.
    """
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, FILE_MODE))


def tighten(path: Path) -> None:
    """Take away others' access to one of our files or folders, if it exists and its file system allows that."""
    with suppress(OSError):
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & _OTHERS:
            path.chmod(mode & ~_OTHERS)
