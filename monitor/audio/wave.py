"""The chunks of a WAV or RF64 file, for what FFmpeg does not tell: metadata, and whether the header is true."""

import struct
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

HEAD_BYTES = 12
_MAX_CHUNKS = 64
_TAG_BYTES = 1 << 14  # at the start of a file of another kind, in which a converter puts the comment
_MAX_CHUNK_BYTES = 1 << 16
_UNKNOWN_SIZES = (range(0x7FFF0000, 0x80001000), range(0xFFFF0000, 1 << 32))  # declared by programs that write to pipes
_PADDING = 1024  # bytes after the audio that are no chunk, and too few to be audio
_LITTLE_ENDIAN = (b"RIFF", b"RF64")
_AUDIO_CHUNKS = [b"fmt ", b"data"]
_COMMENT_CHUNKS = (b"LIST", b"id3 ", b"ID3 ")

State = Literal["whole", "longer", "shorter"]  # the audio's length, against what the header says


class Wave(NamedTuple):
    """What a file's chunks say."""

    chunks: dict[bytes, bytes]  # the beginning of each, by its name
    state: State = "whole"
    is_wave: bool = True
    comments: bytes = b""  # the bytes that hold its comment, if it has one
    audio_bytes: int = 0  # as the header says
    audio_offset: int = 0  # of the first of them. It is 0 unless one `fmt ` chunk is followed by one `data` chunk

    @property
    def length_s(self) -> float:
        """As the header says, or else 0."""
        bytes_per_second = int.from_bytes(self.chunks.get(b"fmt ", b"")[8:12], "little")
        return self.audio_bytes / bytes_per_second if bytes_per_second else 0.0

    @property
    def rate_hz(self) -> int:
        """0 if it is not stated."""
        return int.from_bytes(self.chunks.get(b"fmt ", b"")[4:8], "little")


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
