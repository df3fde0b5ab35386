"""Capture of WAV or raw PCM from standard input.

FFmpeg's demuxers wait for a whole packet, and stop at the length in a WAV header. Here each read is decoded at once.
"""

import io
import struct
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import av

from monitor.audio.decoding import BlockBuilder, peek
from monitor.audio.live.capture import Capture
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import check_format
from monitor.core.errors import MonitorError, UsageError

ENCODINGS = {"u8": 1, "s16le": 2, "s24le": 3, "s32le": 4, "f32le": 4, "f64le": 8}  # and their bytes
_MAX_HEADER_BYTES = 1 << 20


class Pcm(NamedTuple):
    rate_hz: int | None  # without it, only WAV is accepted
    channels: int
    encoding: str


class Pipe(Capture):
    remedy = "Check the program that writes to it."

    def __init__(self, name: str, raw: Pcm, pace: BlockSchedule, buffer_s: float, descriptor: int = 0) -> None:
        self._raw, self._file = raw, io.FileIO(descriptor, closefd=False)  # unbuffered: a lock would hang the exit
        super().__init__(name, pace, buffer_s)

    def _exactly(self, size: int) -> bytes:
        content = b""
        while len(content) < size and (more := self._file.read(size - len(content))):
            content += more
        return content

    def _run(self) -> None:
        head, pcm = self._exactly(12), self._raw
        if head[8:] == b"WAVE":
            head, pcm = b"", self._wave_format()
        elif not head:
            raise MonitorError(f"Standard input was empty. {self.remedy}")
        elif pcm.rate_hz is None:
            raise UsageError(
                "Standard input is not WAV. For raw PCM, state its format: --rate 48000 --channels 1 --encoding s16le."
            )
        self.rate_hz, self.channels = pcm.rate_hz or 0, pcm.channels
        check_format(self.name, self.rate_hz, self.channels)
        first, frames = peek(self._frames(pcm, head))
        if first:
            self._deliver_all(
                BlockBuilder(self.name, first).blocks(frames, lambda at: self._pace.after(at, self.rate_hz))
            )

    def _wave_format(self) -> Pcm:
        pcm = None
        while len(head := self._exactly(8)) == 8:
            name, size = struct.unpack("<4sI", head)
            if name == b"data" and pcm:
                return pcm
            if size > _MAX_HEADER_BYTES:
                break
            content = self._exactly(size + size % 2)
            if name == b"fmt " and len(content) >= 16:
                tag, channels, rate_hz, _, _, bits = struct.unpack_from("<HHIIHH", content)
                tag = int.from_bytes(content[24:26], "little") if tag == 0xFFFE else tag  # an extensible header
                encoding = "u8" if (tag, bits) == (1, 8) else f"{ {1: 's', 3: 'f'}.get(tag) }{bits}le"
                pcm = Pcm(rate_hz, channels, encoding) if encoding in ENCODINGS else None
        raise MonitorError("The WAV on standard input is damaged or compressed. Send integer or floating-point PCM.")

    def _frames(self, pcm: Pcm, content: bytes) -> Iterator[av.AudioFrame]:
        codec = av.CodecContext.create(f"pcm_{pcm.encoding}", "r")
        assert isinstance(codec, av.AudioCodecContext)
        codec.sample_rate, codec.layout = self.rate_hz, f"{pcm.channels} channels"
        size = pcm.channels * ENCODINGS[pcm.encoding]
        for more in chain([b""], iter(lambda: self._file.read(1 << 16), b"")):
            content += more
            if whole := len(content) - len(content) % size:
                yield from codec.decode(av.Packet(content[:whole]))
                content = content[whole:]
