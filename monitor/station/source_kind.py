"""Which kind of source a word on the command line, or in the settings, stands for."""

from pathlib import Path
from typing import Literal

from monitor.audio.file import SUFFIXES
from monitor.config.secrets import REFERENCE

Kind = Literal["device", "file", "folder", "stream", "pipe", "program"]


def kind_of(source: str) -> Kind:
    path = Path(source)
    if source == "-":
        return "pipe"
    if "://" in source or REFERENCE.match(source):
        return "stream"
    if source and path.is_dir():
        return "folder"
    if path.is_file() or path.suffix.lower() in SUFFIXES:
        return "file"
    return "folder" if path.is_absolute() or source.startswith(".") or source.endswith("/") else "device"
