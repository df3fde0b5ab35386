"""The chunks of a WAV or RF64 file, for what FFmpeg does not tell: metadata, and whether the header is true."""

import struct
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

HEAD_BYTES = 12
INTEGERS = 1  # the encodings of plain PCM
FLOATS = 3
_EXTENSIBLE = 0xFFFE  # the encoding is then the first two bytes of a GUID
_GUID_END = bytes.fromhex("000000001000800000aa00389b71")
_FIELDS = struct.Struct("<HHIIHH")  # those that every `fmt ` chunk has
_MAX_CHUNKS = 64
_TAG_BYTES = 1 << 14  # at the start of a file of another kind, in which a converter puts the comment
_MAX_CHUNK_BYTES = 1 << 16
_UNKNOWN_SIZES = (range(0x7FFF0000, 0x80001000), range(0xFFFF0000, 1 << 32))  # declared by programs that write to pipes
_PADDING = 1024  # bytes after the audio that are no chunk, and too few to be audio
_LITTLE_ENDIAN = (b"RIFF", b"RF64")
_AUDIO_CHUNKS = [b"fmt ", b"data"]
_COMMENT_CHUNKS = (b"LIST", b"id3 ", b"ID3 ")

State = Literal["whole", "longer", "shorter"]  # the audio's length, against what the header says


class SampleFormat(NamedTuple):
    """The fields of a `fmt ` chunk. Those that a damaged one lacks are 0."""

    encoding: int  # such as INTEGERS or FLOATS
    channels: int
    rate_hz: int
    bytes_per_second: int
    frame_bytes: int  # of one sample of every channel
    bits: int  # of one sample
    is_plain: bool  # no further field changes how the samples are read

    @classmethod
    def parse(cls, chunk: bytes) -> "SampleFormat":
        encoding, channels, rate_hz, bytes_per_second, frame_bytes, bits = _FIELDS.unpack_from(chunk.ljust(16, b"\0"))
        is_plain = not any(chunk[_FIELDS.size :])  # Adobe Audition marks its own kind of float there
        if encoding == _EXTENSIBLE:
            encoding = int.from_bytes(chunk[24:26], "little")
            is_plain = chunk[26:40] == _GUID_END
        return cls(encoding, channels, rate_hz, bytes_per_second, frame_bytes, bits, is_plain)


class Wave(NamedTuple):
    """What a file's chunks say."""

    chunks: dict[bytes, bytes]  # the beginning of each, by its name
    state: State = "whole"
    is_wave: bool = True
    comments: bytes = b""  # the bytes that hold its comment, if it has one
    audio_bytes: int = 0  # as the header says
    audio_offset: int = 0  # of the first of them. It is 0 unless one `fmt ` chunk is followed by one `data` chunk

    @property
    def format(self) -> SampleFormat:
        return SampleFormat.parse(self.chunks.get(b"fmt ", b""))

    @property
    def length_s(self) -> float:
        """As the header says, or else 0."""
        bytes_per_second = self.format.bytes_per_second
        return self.audio_bytes / bytes_per_second if bytes_per_second else 0.0


def is_wave(head: bytes) -> bool:
    """Whether these first bytes begin a WAV or RF64 file."""
    return head[8:HEAD_BYTES] == b"WAVE"


def inspect(path: Path) -> Wave:
    """A file of another kind has no chunks. Nor has a pipe, which can be read only once."""
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
            if is_wave(head):
                header = _read_chunks(file, path.stat().st_size)
                return header if head.startswith(_LITTLE_ENDIAN) else header._replace(audio_offset=0)
            return Wave({}, is_wave=False, comments=file.read(_TAG_BYTES))
    return Wave({}, is_wave=False)


def inspect_if_readable(path: Path) -> Wave:
    """A file that cannot be opened has no chunks. Whoever reads its audio reports that."""
    try:
        return inspect(path)
    except OSError:
        return Wave({}, is_wave=False)


def _read_chunks(file: BinaryIO, file_size: int) -> Wave:
    chunks: dict[bytes, bytes] = {}
    state: State = "whole"
    comments = b""
    audio_bytes = 0
    audio_offset = 0
    order = []
    previous = b""
    for _ in range(_MAX_CHUNKS):
        header = file.read(8)
        if len(header) < 8:
            break
        name, size = struct.unpack("<4sI", header)
        remaining = file_size - file.tell()
        is_chunk = name.replace(b" ", b"").replace(b"_", b"").isalnum() and size <= remaining
        if previous == b"data" and not is_chunk:
            state = "longer" if remaining > _PADDING else "whole"
            break
        if name == b"data":
            if size == 0xFFFFFFFF and b"ds64" in chunks:
                size = int.from_bytes(chunks[b"ds64"][8:16], "little")
            if size > remaining:
                is_unknown = any(size in sizes for sizes in _UNKNOWN_SIZES)
                state = "longer" if is_unknown else "shorter"
                break
            audio_bytes = size
            audio_offset = file.tell()
            chunks[name] = b""
        else:
            chunks[name] = file.read(min(size, _MAX_CHUNK_BYTES))
        if name in _COMMENT_CHUNKS:
            comments += chunks[name]
        if name in _AUDIO_CHUNKS:
            order.append(name)
        previous = name
        file.seek(size + size % 2 - len(chunks[name]), 1)
    if order != _AUDIO_CHUNKS:
        audio_offset = 0
    return Wave(chunks, state, comments=comments, audio_bytes=audio_bytes, audio_offset=audio_offset)
