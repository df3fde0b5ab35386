"""Files on one timeline: end to end, or each at its clock time."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from monitor.audio.decoding import MAX_MISSING_S
from monitor.audio.file import FileSource
from monitor.audio.source import Block, Recording
from monitor.core.errors import MonitorError


class TimelineFile(NamedTuple):
    """One of the files that are joined end to end."""

    name: str  # as the user gave it
    path: Path
    length: int | None = None  # in samples, if its header states it


class JoinedFiles(Recording):
    """Files of one format end to end, from sample `skip` on. What a truncated file lacks is a gap.

    Blocks count their samples from the start of the timeline, where the first file begins at sample `start`.
    """

    def __init__(self, files: Sequence[TimelineFile], start: int = 0, skip: int = 0) -> None:
        self.name = files[0].name
        self._starts: list[int] = []  # the first sample of each file that has been reached
        self._files = files
        self._skip = skip
        for file in files[:-1]:
            if file.length is None or start + file.length > skip:
                break
            self._starts.append(start)
            start += file.length
        first = self._open(files[len(self._starts)], start)
        self.rate_hz = first.rate_hz
        self.channels = first.channels
        self._blocks = self._join(first, start)

    def locate(self, at_s: float) -> tuple[str, float]:
        """The name of the file that holds a second which has been read, and the second within that file."""
        index = bisect_right(self._starts, at_s, key=lambda start: start / self.rate_hz) - 1
        index = max(index, 0)
        return self._files[index].name, at_s - self._starts[index] / self.rate_hz

    def _open(self, file: TimelineFile, start: int) -> FileSource:
        return FileSource(file.path, max(self._skip - start, 0), name=file.name)

    def _join(self, first: FileSource, start: int) -> Iterator[Block]:
        for number, file in enumerate(self._files[len(self._starts) :]):
            self._starts.append(start)
            source = self._open(file, start) if number else first
            length = 0
            for block in source.blocks():
                length = block.start + len(block.samples)
                yield Block(start + block.start, block.samples)
            missing = (file.length or 0) - length
            if 0 < missing <= MAX_MISSING_S * self.rate_hz:  # with more, it is the header that is wrong
                length += missing
            start += length


def place(blocks: Iterable[Block], shift: int, stop: int | None = None) -> Iterator[Block]:
    """A file's blocks up to its sample `stop`, on a timeline where its sample 0 is at `shift`."""
    for start, samples in blocks:
        if stop is not None and start + len(samples) >= stop:
            if start < stop:
                yield Block(shift + start, samples[: stop - start])
            return
        yield Block(shift + start, samples)


def follows_on(end_s: float, start_s: float, *, max_overlap_s: float, max_pause_s: float) -> bool:
    """Whether a file that starts at this clock time continues the audio that ended at that one."""
    return -max_overlap_s < start_s - end_s < max_pause_s


class DatedFile(NamedTuple):
    """A file whose clock time is known."""

    began: float  # the POSIX time of its first sample
    path: Path
    channel: int = 0  # the one to use, from 1. 0 mixes them all


class Excerpt(Recording):
    """What a dated file holds between two POSIX times. Its sample 0 is at `began`."""

    def __init__(self, file: DatedFile, from_s: float, to_s: float) -> None:
        source = FileSource(file.path, growing=True)
        self.name = source.name
        self.rate_hz = source.rate_hz
        self.channels = source.channels
        self.channel = file.channel
        self.began = max(file.began, from_s)
        skip = round((self.began - file.began) * self.rate_hz)
        if skip:
            source = FileSource(file.path, skip, growing=True)
        self._blocks = place(source.blocks(), -skip, stop=round((to_s - file.began) * self.rate_hz))


def excerpts(files: Iterable[DatedFile], from_s: float, to_s: float) -> Iterator[Excerpt]:
    """What the files hold between two POSIX times, in order. A file that can no longer be opened is left out."""
    ordered = sorted(file for file in files if file.began < to_s)
    first = bisect_right(ordered, from_s, key=lambda file: file.began) - 1
    for file in ordered[max(first, 0) :]:
        try:
            yield Excerpt(file, from_s, to_s)
        except MonitorError:
            continue
