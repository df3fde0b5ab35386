"""Capture of WAV or raw PCM from standard input or a named pipe.

FFmpeg's demuxers wait for a whole packet, and stop at the length in a WAV header. Here each read is decoded at once.
"""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

import av

from monitor.audio import wave
from monitor.audio.decoding import BlockBuilder, peek
from monitor.audio.live.capture import Capture
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import check_format
from monitor.core.errors import MonitorError, UsageError

ENCODINGS = {"u8": 1, "s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8}  # and their bytes
_WAVE_ENCODINGS = {  # by format tag and bits
    (1, 8): "u8", (1, 16): "s16le", (1, 24): "s24le", (1, 32): "s32le", (3, 32): "f32le", (3, 64): "f64le",
}  # fmt: skip
_MAX_HEADER_BYTES = 1 << 20


class RawFormat(NamedTuple):
    """The format of raw samples."""

    rate_hz: int | None  # without it, only WAV is accepted
    channels: int
    encoding: str


class Pipe(Capture):
    """A pipe, given by its descriptor or its path. A path is opened on the thread, since that waits for a writer."""

    remedy = "Check the program that writes to it."

    def __init__(
        self, name: str, raw: RawFormat, schedule: BlockSchedule, buffer_s: float, pipe: int | str = 0
    ) -> None:
        super().__init__(name, schedule, buffer_s)
        self._raw = raw
        self._pipe = pipe
        self._subject = "Standard input" if pipe == 0 else f'"{name}"'

    def _run(self) -> None:
        with open_pipe(self.name, self._pipe) as file:
            self._read(file)

    def _read(self, file: io.FileIO) -> None:
        head = _read_exactly(file, wave.HEAD_BYTES)
        if not head:
            raise MonitorError(f"{self._subject} was empty. {self.remedy}")
        pcm = self._raw
        if wave.is_wave(head):
            pcm = self._wave_format(file)
            head = b""
        if pcm.rate_hz is None:
            raise UsageError(
                f"{self._subject} is not WAV. "
                "For raw PCM, state its format: --rate 48000 --channels 1 --encoding s16le."
            )
        check_format(self.name, pcm.rate_hz, pcm.channels)
        self.rate_hz = pcm.rate_hz
        self.channels = pcm.channels
        first, frames = peek(self._frames(file, pcm, head))
        if first:
            self._deliver_all(BlockBuilder(self.name, first).blocks(frames, self._block_end))

    def _wave_format(self, file: io.FileIO) -> RawFormat:
        """Read the chunks before the audio."""
        stated = wave.SampleFormat.parse(b"")
        while len(header := _read_exactly(file, 8)) == 8:
            name, size = struct.unpack("<4sI", header)
            if name == b"data" and (encoding := _WAVE_ENCODINGS.get((stated.encoding, stated.bits))):
                return RawFormat(stated.rate_hz, stated.channels, encoding)
            if size > _MAX_HEADER_BYTES:
                break
            content = _read_exactly(file, size + size % 2)
            if name == b"fmt ":
                stated = wave.SampleFormat.parse(content)
        raise MonitorError(f"{self._subject} is WAV that is damaged or compressed. Send integer or floating-point PCM.")

    def _frames(self, file: io.FileIO, pcm: RawFormat, content: bytes) -> Iterator[av.AudioFrame]:
        """Decode `content`, and then each read as it comes."""
        codec = av.CodecContext.create(f"pcm_{pcm.encoding}", "r")
        assert isinstance(codec, av.AudioCodecContext)
        codec.sample_rate = self.rate_hz
        codec.layout = f"{pcm.channels} channels"
        sample_bytes = pcm.channels * ENCODINGS[pcm.encoding]
        while True:
            whole = len(content) - len(content) % sample_bytes
            if whole:
                yield from codec.decode(av.Packet(content[:whole]))
            more = file.read(1 << 16)
            if not more:
                return
            content = content[whole:] + more


def open_pipe(name: str, pipe: int | str) -> io.FileIO:
    """From a descriptor or a path. It is unbuffered, since a buffer's lock would hang the exit."""
    try:
        return io.FileIO(pipe, closefd=isinstance(pipe, str))
    except OSError as error:
        raise MonitorError(f'Cannot read "{name}": {error.strerror}. Check the pipe.') from None


def _read_exactly(file: io.FileIO, size: int) -> bytes:
    """Fewer bytes only at the end."""
    content = b""
    while len(content) < size and (more := file.read(size - len(content))):
        content += more
    return content
