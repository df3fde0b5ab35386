"""The chunks of a WAV or RF64 file, for what FFmpeg does not tell: metadata, and whether the header is true."""

import struct
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

HEAD_BYTES = 12
_MAX_CHUNKS = 64
_MAX_CHUNK_BYTES = 1 << 16
_UNKNOWN_SIZES = (range(0x7FFF0000, 0x80001000), range(0xFFFF0000, 1 << 32))  # declared by programs that write to pipes
_PADDING = 1024  # bytes after the audio that are no chunk, and too few to be audio


class Wave(NamedTuple):
    """What a file's chunks say."""

    chunks: dict[bytes, bytes]  # the beginning of each, by its name
    state: Literal["whole", "longer", "shorter"] = "whole"  # the audio's length, against what the header says
    is_wave: bool = True


def is_wave(head: bytes) -> bool:
    """Whether these first bytes begin a WAV or RF64 file."""
    return head[8:HEAD_BYTES] == b"WAVE"


def inspect(path: Path) -> Wave:
    """A file of another kind has no chunks. Nor has a pipe, which can be read only once."""
    if path.is_file():
        with path.open("rb") as file:
            if is_wave(file.read(HEAD_BYTES)):
                return _read_chunks(file, path.stat().st_size)
    return Wave({}, is_wave=False)


def _read_chunks(file: BinaryIO, file_size: int) -> Wave:
    chunks: dict[bytes, bytes] = {}
    previous = b""
    for _ in range(_MAX_CHUNKS):
        header = file.read(8)
        if len(header) < 8:
            break
        name, size = struct.unpack("<4sI", header)
        remaining = file_size - file.tell()
        is_chunk = name.replace(b" ", b"").replace(b"_", b"").isalnum() and size <= remaining
        if previous == b"data" and not is_chunk:
            return Wave(chunks, "longer" if remaining > _PADDING else "whole")
        if name == b"data":
            if size == 0xFFFFFFFF and b"ds64" in chunks:
                size = int.from_bytes(chunks[b"ds64"][8:16], "little")
            if size > remaining:
                is_unknown = any(size in sizes for sizes in _UNKNOWN_SIZES)
                return Wave(chunks, "longer" if is_unknown else "shorter")
            chunks[name] = b""
        else:
            chunks[name] = file.read(min(size, _MAX_CHUNK_BYTES))
        previous = name
        file.seek(size + size % 2 - len(chunks[name]), 1)
    return Wave(chunks)
