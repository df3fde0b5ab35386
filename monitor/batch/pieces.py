"""Recordings, and the pieces of them that can be analysed apart."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime
from fractions import Fraction
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from monitor.audio.file import FileSource, guess_length_s
from monitor.audio.timestamps import recording_time
from monitor.bore.sound import FRONT
from monitor.config.schema import Config
from monitor.core.errors import MonitorError
from monitor.dsp.mono import SLICE_S
from monitor.pipeline.task import Task

FILE_S = 0.002  # to open a file


class File(NamedTuple):
    name: str  # as the user gave it
    path: Path  # whole, for workers
    length: int | None = None  # in samples, if it is known


class Recording(NamedTuple):
    name: str
    files: Sequence[File]
    started: datetime | None
    joined: bool
    cuts: Sequence[int] = ()  # the first sample of each piece but the first
    grid: int = 1  # a piece's lead-in begins at a multiple of this sample
    starts: Sequence[int] = (0,)  # of each file, where there are cuts


class Piece(NamedTuple):
    recording: Recording
    number: int
    cost_s: float  # a guess

    def alone(self) -> "Piece":
        """With only its own files, and those of the piece before, which hold its lead-in."""
        files, cuts, starts = self.recording.files, self.recording.cuts, self.recording.starts
        if not cuts:
            return self
        first = bisect_right(starts, cuts[self.number - 2]) - 1 if self.number > 1 else 0
        last = bisect_right(starts, cuts[self.number]) if self.number < len(cuts) else len(files)
        return self._replace(recording=self.recording._replace(files=files[first:last], starts=starts[first:last]))


def plan(paths: Sequence[Path], continuous: bool, detector: Task, config: Config) -> list[Piece | MonitorError]:
    """A file that cannot be read ends a continuous recording, and the files after it make a new one."""
    found: list[Piece | MonitorError] = []
    run: list[tuple[Path, _Format | None]] = []
    for path in paths:
        try:
            source = None
            if continuous or guess_length_s(path) > detector.piece_s / 8:
                source = _format_of(path)
            if continuous and run and (first := run[0][1]) and source and source[:2] != first[:2]:
                raise MonitorError(
                    f'"{path}" differs from "{run[0][0]}" in rate or channels, so they are not one recording. '
                    "Leave out --continuous."
                )
        except MonitorError as error:
            found += [*_pieces(run, continuous, detector, config), error]
            run = []
            continue
        run.append((path, source))
        if not continuous:
            found += _pieces([run.pop()], continuous, detector, config)
    return [*found, *_pieces(run, continuous, detector, config)]


class _Format(NamedTuple):
    rate_hz: int
    channels: int
    length: int | None


def _format_of(path: Path) -> _Format:
    source = FileSource(path, growing=True)
    return _Format(source.rate_hz, source.channels, source.length)


def _pieces(
    run: Sequence[tuple[Path, _Format | None]], joined: bool, detector: Task, config: Config
) -> Iterator[Piece]:
    if not run:
        return
    files = [File(str(path), path.absolute(), found and found.length) for path, found in run]
    whole = Recording(files[0].name, files, recording_time(run[0][0], config.site.timezone), joined)
    length_s = sum(guess_length_s(path) for path, _ in run)
    if (first := run[0][1]) and all(file.length for file in files) and detector.piece_s < math.inf:
        total, grid = sum(file.length or 0 for file in files), _grid(first.rate_hz, detector)
        step = math.ceil(detector.piece_s * first.rate_hz / grid) * grid
        if total < first.rate_hz * 100 * length_s:  # or the header lies
            length_s, starts = total / first.rate_hz, [0, *accumulate(file.length or 0 for file in files[:-1])]
            whole = whole._replace(cuts=range(step, total - step // 4, step), grid=grid, starts=starts)
    count = len(whole.cuts) + 1
    for number in range(count):
        yield Piece(whole, number, (length_s / detector.speed + FILE_S * len(files)) / count)


def _grid(rate_hz: int, task: Task) -> int:
    """The samples after which slices, frames, windows and the background's slots all begin together again."""
    lengths = round(task.grid_s * FRONT.rate_hz), FRONT.hop_length
    periods = (Fraction(length, FRONT.rate_hz) for length in lengths)
    return math.lcm(round(rate_hz * SLICE_S), *((period * rate_hz).numerator for period in periods))
