"""From FFmpeg's small frames to blocks, for files, streams and pipes alike."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import av
import numpy as np

from monitor.audio.source import Block, check_format
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError

TIMESTAMP_SLACK_S = 0.05  # containers round their timestamps; a larger jump is lost audio
MAX_MISSING_S = 24 * 3600
_PLAIN = {"flt": ("f4", 0.0), "s16": ("i2", 2.0**-15), "s32": ("i4", 2.0**-31)}  # NumPy scales these the faster


def frames_of(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    """Those of the first audio track, if there is one."""
    for packet in container.demux(container.streams.audio[0]) if container.streams.audio else ():
        try:
            yield from (frame for frame in packet.decode() if frame.samples)
        except av.InvalidDataError:
            continue  # the next frame's timestamp shows the hole


class Gatherer:
    """Joins frames into blocks, and places them by their timestamps. The first frame sets the format and the origin."""

    def __init__(self, name: str, first: av.AudioFrame) -> None:
        self.rate_hz, self.channels = first.sample_rate, first.layout.nb_channels
        check_format(name, self.rate_hz, self.channels)
        self._name, self.origin_s = name, first.time or 0.0
        self._fifo, self._converter = av.AudioFifo(), av.AudioResampler(format="flt")

    def blocks(self, frames: Iterable[av.AudioFrame], due: Callable[[int], int], start: int = 0) -> Iterator[Block]:
        """A block that begins at sample `n` is complete once it reaches sample `due(n)`."""
        allowance, end, limit = MAX_MISSING_S * self.rate_hz, start, due(start)
        try:
            for frame in frames:
                if (frame.sample_rate, frame.layout.nb_channels) != (self.rate_hz, self.channels):
                    raise MonitorError(
                        f'"{self._name}" changes its rate or channels after {end / self.rate_hz:.0f} s. '
                        "Split it there, or convert it to WAV."
                    )
                time_s = frame.time
                jump_s = 0.0 if time_s is None else time_s - self.origin_s - end / self.rate_hz
                if jump_s > TIMESTAMP_SLACK_S:
                    if (allowance := allowance - round(jump_s * self.rate_hz)) < 0:
                        raise MonitorError(f'The timestamps of "{self._name}" skip more than a day. Convert it to WAV.')
                    if end > start:
                        yield Block(start, self._drain())
                    start = end = end + round(jump_s * self.rate_hz)
                    limit = due(start)
                frame.pts, end = None, end + frame.samples
                self._fifo.write(frame)
                if end >= limit:
                    yield Block(start, self._drain())
                    start, limit = end, due(end)
        except (av.FFmpegError, MonitorError):
            if end > start:  # what was heard before the failure still counts
                yield Block(start, self._drain())
            raise
        if end > start:
            yield Block(start, self._drain())

    def _drain(self) -> Floats:
        frame = self._fifo.read()
        assert frame
        if frame.format.name not in _PLAIN:
            (frame,) = self._converter.resample(frame)
        kind, scale = _PLAIN[frame.format.name]
        values = np.frombuffer(memoryview(frame.planes[0]), kind, frame.samples * self.channels)
        return (
            np.multiply(values, scale, dtype=np.float32).reshape(-1, self.channels)
            if scale
            else values.reshape(-1, self.channels)
        )


def peek(frames: Iterator[av.AudioFrame]) -> tuple[av.AudioFrame | None, Iterator[av.AudioFrame]]:
    """The first frame, and all of them."""
    first = next(frames, None)
    return first, chain([first] if first else [], frames)
