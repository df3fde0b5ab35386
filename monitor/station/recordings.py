"""One source's recordings as a live source: each at its clock time, with an outage between those that do not meet."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from monitor.audio.file import FileSource, guess_length_s
from monitor.audio.live.capture import STALL_S
from monitor.audio.live.source import Connected, Disconnected, SourceEvent
from monitor.audio.source import Block
from monitor.audio.timeline import DatedFile
from monitor.audio.timestamps import TimeReader
from monitor.core.errors import MonitorError

BLOCK_S = 4.0  # no source is further ahead of the others, so a forecast reaches its detector in time
JOIN_S = 2.0  # a file that is dated this near the end of the last one continues it
MIN_NOTICE_S = 10.0  # between two notices of an outage. The interval grows as the outage lasts
MAX_NOTICE_S = 600.0
_NO_RECORDING = "There is no recording of this time."


def dated(paths: Sequence[Path], times: TimeReader, on_failure: Callable[[MonitorError], None]) -> list[DatedFile]:
    """The files with their clock times, in order. One that states no time is reported and left out."""
    files = []
    undated = []
    began = 0.0
    for path in paths:
        if start := times.start(path):
            began = start.posix_after(began)
            files.append(DatedFile(began, path))
        elif not path.exists():
            on_failure(MonitorError(f'There is no file "{path}". Check the path.'))
        else:
            undated.append(path)
    if undated:
        others = f", like {len(undated) - 1} more," if len(undated) > 1 else ""
        remedy = "Name files as in 20270321_140500.wav."
        on_failure(MonitorError(f'"{undated[0]}"{others} has no clock time, and is left out. {remedy}'))
    return sorted(files)


class Recordings:
    """A `LiveSource` that never waits. Audio that an earlier file has covered is skipped."""

    age_s = 0.0
    lagging = False

    def __init__(self, files: Sequence[DatedFile], on_failure: Callable[[MonitorError], None]) -> None:
        """The files are in order of time. One that fails is reported, and the rest of it is an outage."""
        self.origin = files[0].began  # each file corrects it for the drift of its recorder
        self.began = self.origin
        self.ended = files[-1].began + guess_length_s(files[-1].path)  # roughly
        self._files = files
        self._on_failure = on_failure
        self._connection: Connected | None = None
        self._heard = 0  # samples of that connection

    def start(self) -> None:
        """The files are read by `events`."""

    def stop(self) -> None:
        """Its reader simply stops."""

    def events(self) -> Iterator[SourceEvent]:
        for file in self._files:
            try:
                yield from self._events_of(file)
            except MonitorError as error:
                self._on_failure(error)

    @property
    def _end_s(self) -> float:
        return self._connection.at_s + self._heard / self._connection.rate_hz if self._connection else 0.0

    def _events_of(self, file: DatedFile) -> Iterator[SourceEvent]:
        source = FileSource(file.path)
        pause_s = file.began - self.origin - self._end_s
        skip = round(-pause_s * source.rate_hz) if pause_s < -JOIN_S else 0
        if abs(pause_s) <= JOIN_S:
            self.origin += pause_s
        if pause_s > JOIN_S:
            yield from _outage(pause_s)
            yield self._connect(source, self._end_s + pause_s)
        elif not self._has_format_of(source):
            yield self._connect(source, self._end_s)

        first = self._heard - skip  # where the file's sample 0 lies in the connection
        length = round(BLOCK_S * source.rate_hz)
        for start, samples in source.blocks():
            for offset in range(max(skip - start, 0), len(samples), length):
                block = Block(first + start + offset, samples[offset : offset + length])
                self._heard = block.start + len(block.samples)
                yield block

    def _has_format_of(self, source: FileSource) -> bool:
        connection = self._connection
        return connection is not None and (connection.rate_hz, connection.channels) == (source.rate_hz, source.channels)

    def _connect(self, source: FileSource, at_s: float) -> Connected:
        self._connection = Connected(source.rate_hz, source.channels, at_s)
        self._heard = 0
        return self._connection


def _outage(length_s: float) -> Iterator[Disconnected]:
    """Notices of a pause. As with a live source, the first comes only after STALL_S."""
    for_s = STALL_S
    while for_s < length_s:
        yield Disconnected(_NO_RECORDING, for_s)
        for_s += min(max(for_s / 10, MIN_NOTICE_S), MAX_NOTICE_S)
    if length_s > STALL_S:
        yield Disconnected(_NO_RECORDING, length_s)
