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
QUICK_PROBE = {
    "max_probe_packets": "1",  # else FFmpeg searches megabytes of a WAV for disguised surround sound
    "analyzeduration": "100000",  # microseconds
}
_INTEGER_FORMATS = {"s16": (np.int16, 2.0**-15), "s32": (np.int32, 2.0**-31)}  # NumPy scales these faster than FFmpeg


def frames_of(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    """The frames of the first audio track, if there is one."""
    if not container.streams.audio:
        return
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            continue  # the next frame's timestamp shows the gap
        for frame in frames:
            if frame.samples:
                yield frame


def peek(frames: Iterator[av.AudioFrame]) -> tuple[av.AudioFrame | None, Iterator[av.AudioFrame]]:
    """The first frame, and all of them."""
    first = next(frames, None)
    if first is None:
        return None, frames
    return first, chain([first], frames)


class BlockBuilder:
    """Joins frames into blocks, and places them by their timestamps. The first frame sets the format and the origin.

    A file's timestamps are believed. A live source passes `is_loss`, which is given the second to which a timestamp
    jumps, and says whether the audio up to there can really be missing. If it cannot, the audio simply goes on.
    """

    def __init__(self, name: str, first: av.AudioFrame, is_loss: Callable[[float], bool] | None = None) -> None:
        self.rate_hz = first.sample_rate
        self.channels = first.layout.nb_channels
        check_format(name, self.rate_hz, self.channels)
        self.origin_s = first.time or 0.0  # the timestamp of sample 0
        self._name = name
        self._is_loss = is_loss
        self._missing_s = 0.0
        self._fifo = av.AudioFifo()
        self._converter = av.AudioResampler(format="flt")

    def blocks(self, frames: Iterable[av.AudioFrame], due: Callable[[int], int], start: int = 0) -> Iterator[Block]:
        """A block that begins at sample `n` is complete once it reaches sample `due(n)`."""
        end = start
        limit = due(start)
        rate_hz = self.rate_hz
        channels = self.channels
        gather = self._fifo.write
        try:
            for frame in frames:  # a frame takes only microseconds to decode, so the usual one costs no further call
                if frame.sample_rate != rate_hz or frame.layout.nb_channels != channels:
                    raise self._format_change(end)
                time_s = frame.time
                missing = 0
                if time_s is not None and abs(time_s - self.origin_s - end / rate_hz) > TIMESTAMP_SLACK_S:
                    missing = self._missing_before(time_s, end)
                if missing:
                    if end > start:
                        yield Block(start, self._drain())
                    end += missing
                    start = end
                    limit = due(start)
                frame.pts = None  # else the FIFO checks it
                gather(frame)
                end += frame.samples
                if end >= limit:
                    yield Block(start, self._drain())
                    start = end
                    limit = due(start)
        except (av.FFmpegError, MonitorError):
            if end > start:  # what came before the failure still counts
                yield Block(start, self._drain())
            raise
        if end > start:
            yield Block(start, self._drain())

    def _format_change(self, position: int) -> MonitorError:
        change = f'"{self._name}" changes its rate or channels after {position / self.rate_hz:.0f} s.'
        is_live = self._is_loss is not None
        remedy = "Check the recorder's settings." if is_live else "Split it there, or convert it to WAV."
        return MonitorError(f"{change} {remedy}")

    def _missing_before(self, time_s: float, position: int) -> int:
        """How many samples were lost between `position` and a frame whose timestamp has jumped to `time_s`."""
        position_s = position / self.rate_hz
        jump_s = time_s - self.origin_s - position_s
        if self._is_loss and (jump_s < 0 or not self._is_loss(position_s + jump_s)):
            self.origin_s += jump_s
            return 0
        if jump_s < 0:
            return 0
        self._missing_s += jump_s
        if self._missing_s > MAX_MISSING_S and not self._is_loss:
            raise MonitorError(f'The timestamps of "{self._name}" skip more than a day. Convert it to WAV.')
        return round(jump_s * self.rate_hz)

    def _drain(self) -> Floats:
        """All that has been gathered, as (n, channels)."""
        frame = self._fifo.read()
        assert frame
        count = frame.samples * self.channels
        sample_format = frame.format.packed.name if self.channels == 1 else frame.format.name
        if sample_format in _INTEGER_FORMATS:
            dtype, scale = _INTEGER_FORMATS[sample_format]
            integers = np.frombuffer(memoryview(frame.planes[0]), dtype, count)
            scaled: Floats = np.multiply(integers, scale, dtype=np.float32)
            return scaled.reshape(-1, self.channels)
        if sample_format != "flt":
            (frame,) = self._converter.resample(frame)
        return np.frombuffer(memoryview(frame.planes[0]), np.float32, count).reshape(-1, self.channels)
