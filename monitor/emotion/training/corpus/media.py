"""The kinds of file that a corpus's labels may be about."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from monitor.audio.finding import audio_below, find_audio, is_audio_name
from monitor.audio.segment import length_up_to_s


class Media(NamedTuple):
    """How the files of one kind are known, found and measured."""

    name: str  # for messages
    flag: str  # the option that gives their folder
    is_name: Callable[[str], bool]  # whether a file of this name is one
    below: Callable[[Path], Iterable[str]]  # those in a folder, at any depth
    find: Callable[[Path], list[Path]]  # the same in natural order. It raises if there is none
    length_up_to_s: Callable[[Path, float], float]  # a file's length, or that limit if it is longer


AUDIO = Media("audio", "--audio", is_audio_name, audio_below, find_audio, length_up_to_s)
