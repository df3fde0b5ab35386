"""Plain WAV files, read without FFmpeg, which takes longer to open a short one than a task takes to analyse it.

The samples are those that FFmpeg gives, bit for bit. Any file that is at all unusual is left to it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.audio.source import Block
from monitor.audio.wave import FLOATS, INTEGERS, Wave
from monitor.core.arrays import Floats

_PLAIN = {(INTEGERS, 16), (INTEGERS, 24), (INTEGERS, 32), (FLOATS, 32)}
_READ_VALUES = 1 << 16  # at once, so that they are still in the cache when they are converted


class Pcm(NamedTuple):
    """Where a file's samples lie, and of what kind they are."""

    rate_hz: int
    channels: int
    sample_bytes: int
    is_float: bool
    offset: int  # in bytes
    length: int  # in samples of one channel


def plain_pcm(header: Wave) -> Pcm | None:
    """The file's layout, or None unless it is whole and holds 16-, 24- or 32-bit integers or 32-bit floats."""
    stated = header.format
    if header.state != "whole" or not header.audio_offset or not stated.is_plain:
        return None
    if (stated.encoding, stated.bits) not in _PLAIN or stated.frame_bytes != stated.channels * stated.bits // 8:
        return None
    if not 0 < stated.frame_bytes <= header.audio_bytes:
        return None
    is_float = stated.encoding == FLOATS
    length = header.audio_bytes // stated.frame_bytes
    return Pcm(stated.rate_hz, stated.channels, stated.bits // 8, is_float, header.audio_offset, length)


def read_blocks(path: Path, pcm: Pcm, skip: int, block_length: int) -> Iterator[Block]:
    """From sample `skip` on. They end early if the file has shrunk."""
    frame_bytes = pcm.channels * pcm.sample_bytes
    read_length = max(_READ_VALUES // pcm.channels, 1)
    buffer = np.zeros(1 + read_length * frame_bytes, np.uint8)
    with path.open("rb") as file:
        file.seek(pcm.offset + min(skip, pcm.length) * frame_bytes)
        for start in range(skip, pcm.length, block_length):
            samples = np.empty((min(block_length, pcm.length - start), pcm.channels), np.float32)
            for filled in range(0, len(samples), read_length):
                part = samples[filled : filled + read_length]
                count = file.readinto(buffer[: len(part) * frame_bytes].data) // frame_bytes
                _convert(buffer, pcm, part[:count].reshape(-1))
                if count < len(part):
                    if filled + count:
                        yield Block(start, samples[: filled + count])
                    return
            yield Block(start, samples)


def _convert(buffer: NDArray[np.uint8], pcm: Pcm, out: Floats) -> None:
    """Fill `out`, (values,), from the start of `buffer`, which has a byte to spare."""
    if pcm.is_float:
        out[:] = np.frombuffer(buffer, "<f4", len(out))
    elif pcm.sample_bytes == 3:
        with_next_byte = np.ndarray(len(out), "<i4", buffer, strides=(3,)).copy()
        with_next_byte <<= 8
        out[:] = with_next_byte
        out *= 2.0**-31
    else:
        out[:] = np.frombuffer(buffer, f"<i{pcm.sample_bytes}", len(out))
        out *= 2.0 ** (1 - 8 * pcm.sample_bytes)
