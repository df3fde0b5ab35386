"""Which files make one recording, and what each says of itself."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from monitor.audio import wave
from monitor.audio.file import FileSource
from monitor.audio.timeline import TimelineFile
from monitor.audio.timestamps import Start, TimeReader
from monitor.core.errors import MonitorError
from monitor.pipeline.calibration import stated_scale
from monitor.pipeline.levels import Scale


class Header(NamedTuple):
    """What a file says of itself."""

    path: Path
    start: Start | None
    scale: Scale
    rate_hz: int = 0  # 0 where its audio has not been opened
    channels: int = 0
    length: int | None = None  # in samples

    @classmethod
    def of(cls, path: Path, times: TimeReader) -> "Header":
        """From its name and metadata alone."""
        chunks = wave.inspect_if_readable(path)
        return cls(path, times.start(path, chunks), stated_scale(path, chunks))

    def with_format(self) -> "Header":
        source = FileSource(self.path, growing=True)  # a truncated file is warned of when it is read, and not now
        return self._replace(rate_hz=source.rate_hz, channels=source.channels, length=source.length)


def continuous_recordings(paths: Sequence[Path], times: TimeReader) -> Iterator[list[Header] | MonitorError]:
    """A file that cannot be read ends the recording, and the files after it make a new one."""
    recording: list[Header] = []
    for unopened in _in_order([Header.of(path, times) for path in paths]):
        try:
            header = unopened.with_format()
            if recording:
                _check_same_format(header, recording[0])
        except MonitorError as error:
            if recording:
                yield recording
            yield error
            recording = []
            continue
        if recording and _begins_anew(header, recording[0]):
            yield recording
            recording = []
        recording.append(header)
    if recording:
        yield recording


def on_timeline(headers: Sequence[Header], times: TimeReader) -> tuple[datetime | None, list[TimelineFile]]:
    """When a recording began, and its files with the samples at which their own times put them."""
    first = headers[0]
    files = [TimelineFile(str(header.path), header.path.absolute(), header.length) for header in headers]
    if first.start is None:
        return None, files
    started = times.earlier_reading(first.path, first.start)
    began = started.timestamp()
    for number, header in enumerate(headers[1:], start=1):
        if header.start:
            began = header.start.posix_after(began)
            due = round((began - started.timestamp()) * first.rate_hz)
            files[number] = files[number]._replace(due=due, precision_s=header.start.precision_s)
    return started, files


def _in_order(headers: list[Header]) -> list[Header]:
    """By their times, if all have one. A file of a repeated hour stays after the file that it was given after."""
    keyed = []
    began = 0.0
    for header in headers:
        if header.start is None:
            return headers
        began = header.start.posix_after(began)
        keyed.append((began, header))
    return [header for _, header in sorted(keyed, key=lambda pair: pair[0])]


def _begins_anew(header: Header, first: Header) -> bool:
    """Whether the file begins a new recording: it has another calibration, or a time where the first had none."""
    return header.scale != first.scale or (first.start is None and header.start is not None)


def _check_same_format(header: Header, first: Header) -> None:
    if header.rate_hz != first.rate_hz or header.channels != first.channels:
        raise MonitorError(
            f'"{header.path}" differs from "{first.path}" in rate or channels, so they are not one recording. '
            "Leave out --continuous."
        )
