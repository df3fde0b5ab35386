"""The chunks of a WAV or RF64 file, for what FFmpeg does not tell: metadata, and whether the header is true."""

import struct
from pathlib import Path
from typing import Literal, NamedTuple

_MAX_CHUNKS, _MAX_CHUNK_BYTES = 64, 1 << 16
_UNKNOWN = range(0x7FFF0000, 0x80001000), range(0xFFFF0000, 1 << 32)  # what programs that write to a pipe declare
_PADDING = 1024  # bytes after the audio that are no chunk, and too few to be audio


class Wave(NamedTuple):
    chunks: dict[bytes, bytes]  # the beginning of each
    state: Literal["whole", "longer", "shorter"] = "whole"  # than the header says


def inspect(path: Path) -> Wave:
    """A file of another kind has no chunks."""
    found = Wave({})
    if not path.is_file():  # a pipe can be read only once
        return found
    total = path.stat().st_size
    with path.open("rb") as file:
        if file.read(12)[8:] != b"WAVE":
            return found
        last = b""
        for _ in range(_MAX_CHUNKS):
            if len(head := file.read(8)) < 8:
                break
            (name, size), left = struct.unpack("<4sI", head), total - file.tell()
            if last == b"data" and not (name.replace(b" ", b"").replace(b"_", b"").isalnum() and size <= left):
                return found._replace(state="longer") if left > _PADDING else found
            if name == b"data":
                if size == 0xFFFFFFFF and b"ds64" in found.chunks:
                    size = int.from_bytes(found.chunks[b"ds64"][8:16], "little")
                if size > left:
                    return found._replace(state="longer" if any(size in sizes for sizes in _UNKNOWN) else "shorter")
            found.chunks[name], last = file.read(0 if name == b"data" else min(size, _MAX_CHUNK_BYTES)), name
            file.seek(size + size % 2 - len(found.chunks[name]), 1)
    return found
