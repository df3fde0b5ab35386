"""Speakers' turns from RTTM files, in place of the tracker's."""

import math
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.core.errors import MonitorError
from monitor.core.files import read_text

MAX_FILE_BYTES = 64 << 20
UNKNOWN = "unknown"  # the speaker of a window that no turn covers


class Turn(NamedTuple):
    """One SPEAKER line."""

    start_s: float
    end_s: float
    speaker: str
    channel: str


class Turns:
    """One recording's turns. They may overlap."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self.turns = sorted(turns)
        self._starts_s = np.array([turn.start_s for turn in self.turns])
        self._reached_s = np.maximum.accumulate([turn.end_s for turn in self.turns])  # the latest end so far

    def speaker(self, start_s: float, end_s: float, channel: int = 0) -> str:
        """Who speaks longest in this stretch. Turns of the given channel, counted from 1, come before all others."""
        first = np.searchsorted(self._reached_s, start_s, side="right")
        stop = np.searchsorted(self._starts_s, end_s)
        overlapping = [turn for turn in self.turns[first:stop] if turn.end_s > start_s]
        seconds: dict[str, float] = defaultdict(float)
        for turn in [turn for turn in overlapping if turn.channel == str(channel)] or overlapping:
            seconds[turn.speaker] += min(turn.end_s, end_s) - max(turn.start_s, start_s)
        return max(seconds, key=seconds.__getitem__, default=UNKNOWN)


def key_of(name: str) -> str:
    """A recording's name in the form in which it is matched with its name in RTTM."""
    return "_".join(name.casefold().split())


def find(recordings: dict[str, Turns], source: str) -> Turns | None:
    """The turns of a source, by its file's name with or without the extension."""
    path = Path(source)
    return recordings.get(key_of(path.name)) or recordings.get(key_of(path.stem))


def read(path: Path) -> dict[str, Turns]:
    """The turns in a file, or in a folder's .rttm files, by `key_of` their recording.

    A file about one recording also serves the recording that has the file's own name.
    """
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() == ".rttm")
    recordings: dict[str, Turns] = {}
    for file in files:
        found = {key: Turns(turns) for key, turns in _read_file(file).items()}
        if len(found) == 1:
            [recordings[key_of(file.stem)]] = found.values()
        for key, turns in found.items():
            recordings.setdefault(key, turns)
    if not recordings:
        raise MonitorError(f'"{path}" holds no SPEAKER lines of RTTM. Give an .rttm file, or a folder of them.')
    return recordings


def _read_file(path: Path) -> dict[str, list[Turn]]:
    turns = defaultdict(list)
    for number, line in enumerate(read_text(path, MAX_FILE_BYTES).splitlines(), 1):
        fields = line.split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        try:
            turns[key_of(fields[1])].append(_turn(fields))
        except (IndexError, ValueError):
            raise MonitorError(
                f'Line {number} of "{path}" is not a turn. '
                "Write it as: SPEAKER recording 1 start duration <NA> <NA> name <NA> <NA>"
            ) from None
    return turns


def _turn(fields: list[str]) -> Turn:
    start_s, duration_s = (float(field.replace(",", ".")) for field in fields[3:5])
    if not (0 <= start_s < math.inf and 0 <= duration_s < math.inf):
        raise ValueError("a time is negative, or not finite")
    return Turn(start_s, start_s + duration_s, speaker=fields[7], channel=fields[2])
