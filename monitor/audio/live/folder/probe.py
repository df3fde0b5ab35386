"""A look into one file: how much audio it holds by now, when that began, and what tells it from other files."""

import hashlib
import stat
import zlib
from collections import deque
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from monitor.audio import wave
from monitor.audio.file import OPTIONS, FileSource
from monitor.audio.live.folder.part import SILENT, Part, Stamp
from monitor.audio.metadata import stated_full_scales
from monitor.audio.source import Block
from monitor.audio.timeline import place
from monitor.audio.timestamps import TimeReader
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError

DIGEST_LENGTH = 4096  # samples
HELD_BACK_S = 0.25  # of a compressed file that may be growing, whose last frame may be half written
MIN_UNWRITTEN_S = 0.5  # fewer zeros than this at the end of a file are simply its sound
_BLOCK_VALUES = 1 << 16
_CHECKED_FROM_BYTES = 1 << 14
_PAGE_BYTES = 1 << 12
_STRIDE_BYTES = 1 << 16


class SpecialFileError(MonitorError):
    """A pipe or a device, which would block whoever opened it."""


class Probe:
    """One file at one moment. The constructor and every method read it, and may raise `MonitorError` or `OSError`."""

    def __init__(self, folder: Path, name: str, known_length: int = 0) -> None:
        """`known_length` is how many samples it had at the last look."""
        self.name = name
        self._path = folder / name
        status = self._path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise SpecialFileError(f'Cannot read "{self._path}": it is not a regular file. Move it out of the folder.')
        self.stamp = Stamp(status.st_size, status.st_mtime_ns, status.st_ino)
        source = self._open(0)
        self.rate_hz = source.rate_hz
        self.channels = source.channels
        first = next(source.blocks(), None)
        self._decoded = [[first]] if first else []  # stretches of the file
        header = wave.inspect(self._path)
        self._header = header
        is_stated = header.is_wave and header.state == "whole"
        stated_length = source.length if is_stated else None
        self.length = stated_length or self._find_length(known_length)  # in samples
        self.is_whole = is_stated if header.is_wave else self.length == source.length  # as its header promises
        self.sound_end = self.length - self._count_last_zeros(header)  # the sample after which there are only zeros
        self.firm_end = self.sound_end  # what follows may still change
        if not self.is_whole and not header.is_wave:
            self.firm_end = max(self.length - round(HELD_BACK_S * self.rate_hz), 0)
        self.head = self.digest_before(min(DIGEST_LENGTH, self.length))

    def part(self, end: int, started: float | None) -> Part:
        """The file up to this sample. `started` is its date, if it has one."""
        undated = self.stamp.changed - end / self.rate_hz
        return Part(
            self.name,
            self.rate_hz,
            self.channels,
            skip=0,
            end=end,
            origin=undated if started is None else started,
            is_dated=started is not None,
            stamp=self.stamp if end == self.length else Stamp(inode=self.stamp.inode),
            size=self.stamp.size,
            check=byte_check(self._path, self.stamp.size),
            head=self.head,
            tail=self.digest_before(min(end, self.sound_end)),
            silent_from=self.sound_end if end > self.sound_end else None,
            full_scale_db=next(iter(stated_full_scales(self._path, self._header)), None),
        )

    def dates(self, times: TimeReader) -> list[float]:
        """When it began, in POSIX time. A local time in the hour that autumn repeats has two readings."""
        start = times.start(self._path, self._header)
        return [reading.timestamp() for reading in start.readings] if start else []

    def holds(self, known: Part) -> bool:
        """Whether it begins with the audio of a known file, as far as both go. Its format may be another."""
        if known.check and self.stamp.size >= known.size and byte_check(self._path, known.size) == known.check:
            return not known.head or known.head == self.head
        if not known.head:  # the first release kept none
            return not known.check and known.name == self.name and self.stamp.size >= known.size
        if known.head != self.head:
            return False
        known_end = known.end if known.silent_from is None else known.silent_from
        if not known.tail or self.sound_end < known_end:
            return True
        return self.digest_before(known_end) == known.tail

    def digest_before(self, end: int) -> str:
        """Of the last samples before this one, decoded. So a WAV file and its FLAC have the same."""
        pieces = self._samples_between(max(end - DIGEST_LENGTH, 0), end)
        if not pieces:
            return SILENT
        samples = np.concatenate(pieces)
        if (samples == samples[:1]).all():
            return SILENT
        return hashlib.blake2s(samples.tobytes(), digest_size=8).hexdigest()

    def _open(self, skip: int) -> FileSource:
        return FileSource(self._path, skip, growing=True, block_values=_BLOCK_VALUES)

    def _find_length(self, known_length: int) -> int:
        """By decoding its end, since the header of a growing file says too much or too little."""
        skip = max((known_length or self._guess_length()) - 2 * DIGEST_LENGTH, 0)
        while True:
            last_blocks: deque[Block] = deque(maxlen=2)
            try:
                last_blocks.extend(self._open(skip).blocks())
            except MonitorError:
                if not last_blocks and not skip:
                    raise
            if last_blocks:
                self._decoded.append(list(last_blocks))
                return _end_of(last_blocks[-1])
            if not skip:
                return 0
            skip = skip // 2 if skip > 60 * self.rate_hz else 0

    def _guess_length(self) -> int:
        """A second short of what the container says, which may be an estimate."""
        with suppress(av.FFmpegError), av.open(f"file:{self._path}", container_options=OPTIONS) as container:
            return round(((container.duration or 0) / av.time_base - 1) * self.rate_hz)
        return 0

    def _samples_between(self, start: int, end: int) -> list[Floats]:
        """Each of shape (n, channels). What has been decoded already is not decoded again."""
        covering = [blocks for blocks in self._decoded if blocks[0].start <= start and end <= _end_of(blocks[-1])]
        blocks = covering[0] if covering else self._open(start).blocks()
        return [samples[max(start - first, 0) :] for first, samples in place(blocks, 0, stop=end)]

    def _count_last_zeros(self, header: wave.Wave) -> int:
        """A recorder or an upload may give a WAV file its whole size first, and fill it in later."""
        frame_bytes = header.format.frame_bytes
        if not frame_bytes:
            return 0
        zeros = min(_last_zero_bytes(self._path, self.stamp.size) // frame_bytes, self.length)
        return zeros if zeros >= MIN_UNWRITTEN_S * self.rate_hz else 0


def _end_of(block: Block) -> int:
    return block.start + len(block.samples)


def byte_check(path: Path, size: int) -> int:
    """A checksum of some of a file's first `size` bytes, or 0. It avoids the header, which recorders rewrite."""
    if size <= _CHECKED_FROM_BYTES:
        return 0
    check = 0
    with path.open("rb") as file:
        for eighths in range(2, 8):
            file.seek(size * eighths // 8)
            check = zlib.crc32(file.read(1024), check)
    return check


def _last_zero_bytes(path: Path, size: int) -> int:
    """It steps back by strides, as there may be gigabytes of them."""
    with path.open("rb") as file:
        start = max(size - _PAGE_BYTES, 0)
        while start:
            file.seek(start)
            if file.read(min(_PAGE_BYTES, size - start)).strip(b"\0"):
                break
            start = max(start - _STRIDE_BYTES, 0)
        file.seek(start)
        written = file.read(min(_STRIDE_BYTES + _PAGE_BYTES, size - start)).rstrip(b"\0")
    return size - start - len(written)
