"""Audio files, decoded a few seconds at a time."""

import logging
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from pathlib import Path

import av
import numpy as np

from monitor.audio import triggered, wave
from monitor.audio.decoding import MAX_MISSING_S, QUICK_PROBE, BlockBuilder, frames_of, peek
from monitor.audio.mono import MonoStream
from monitor.audio.pcm import Pcm, plain_pcm, read_blocks
from monitor.audio.source import Block, Recording, Source, check_format
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError

BLOCK_VALUES = 1 << 19  # samples in a mono block. With more channels, it has twice as many in all
MAX_CLIP_S = 600  # of a file that is read whole
LABEL_SLACK_S = 1.0  # by which a label may overshoot its file
RUN_UP_S = 0.5  # decoded ahead of a seek's target, for codecs whose frames depend on earlier ones
OPTIONS = QUICK_PROBE | {"protocol_whitelist": "file"}  # no playlist may open the network
WAVE_PACKET_BYTES = 1 << 18
GROWING_PACKET_BYTES = 1 << 14  # such a file is opened often, and FFmpeg searches all of the first packet each time

log = logging.getLogger(__name__)


class FileSource(Recording):
    """The first audio track of a file, from sample `skip` on. Parts that cannot be decoded become gaps.

    So does the quiet that a triggered recorder left out, unless the file is wanted `as_stored`.

    `length` is the number of samples, where the format states it and can be entered at any sample. A `growing` file
    is still being written: it gets no warning for ending early, and must be a regular file, so that it never blocks.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        skip: int = 0,
        *,
        growing: bool = False,
        name: str = "",
        block_values: int = BLOCK_VALUES,
        as_stored: bool = False,
    ) -> None:
        self.name = name or os.fspath(path)
        self._path = Path(path)
        self._growing = growing
        self._block_values = block_values
        self._as_stored = as_stored
        self.origin_s = 0.0  # the timestamp of sample 0, which places it beside a video track
        self.stretches: list[triggered.Stretch] = []  # of a triggered file
        self._stored_length: int | None = None  # as the header says
        self._stored_end = 0  # the sample up to which the file has been decoded
        self._blocks = self._decode(skip)
        first = next(self._blocks, None)
        if not hasattr(self, "rate_hz"):
            raise MonitorError(f'"{self.name}" holds no audio. Check that it was recorded and copied whole.')
        if first:
            self._blocks = chain([first], self._blocks)

    @property
    def length(self) -> int | None:
        return self.stretches[-1].end if self.stretches else self._stored_length

    def _decode(self, skip: int) -> Iterator[Block]:
        try:
            if self._growing and not stat.S_ISREG(self._path.stat().st_mode):
                raise MonitorError(f'Cannot read "{self.name}": it is not a regular file. Move it out of the folder.')
            header = wave.inspect(self._path)
            if not self._as_stored:
                self.stretches = self._find_stretches(header)
            if self.stretches:
                stored = self._stored_blocks(header, triggered.stored_position(self.stretches, skip))
                yield from triggered.expanded(stored, self.stretches)
            else:
                yield from self._stored_blocks(header, skip)
        except av.InvalidDataError:
            raise MonitorError(
                f'Cannot read "{self.name}": it is damaged or not audio. Give a WAV, FLAC, Ogg, MP3 or M4A file.'
            ) from None
        except (av.FFmpegError, OSError) as error:
            raise MonitorError(f'Cannot read "{self.name}": {error.strerror}. Check the path and the file.') from None
        if self._stored_end and not self._growing:
            self._warn_of_losses(header)

    def _stored_blocks(self, header: wave.Wave, skip: int) -> Iterator[Block]:
        """The blocks as they are stored, from sample `skip` on."""
        if pcm := plain_pcm(header):
            yield from self._read_pcm(pcm, skip)
        else:
            with av.open(f"file:{self._path}", container_options=self._options(header)) as container:
                yield from self._read(container, skip, states_length=header.state != "longer")

    def _read_pcm(self, pcm: Pcm, skip: int) -> Iterator[Block]:
        check_format(self.name, pcm.rate_hz, pcm.channels)
        self.rate_hz = pcm.rate_hz
        self.channels = pcm.channels
        self._stored_length = pcm.length
        packet_length = self._packet_bytes // (pcm.channels * pcm.sample_bytes)
        for block in read_blocks(self._path, pcm, skip, max(self._block_length, packet_length)):
            self._stored_end = block.start + len(block.samples)
            yield block

    @property
    def _block_length(self) -> int:
        """A task's cost for a block is the same in stereo, so that has as many samples in each channel."""
        return self._block_values // self.channels * min(self.channels, 2)

    @property
    def _packet_bytes(self) -> int:
        """How much of a WAV file is read at once, however small a block was asked for."""
        return GROWING_PACKET_BYTES if self._growing else WAVE_PACKET_BYTES

    def _find_stretches(self, header: wave.Wave) -> list[triggered.Stretch]:
        """It is empty unless the file has markers."""
        if not triggered.may_be_triggered(self._path, header):
            return []
        status = self._path.stat()
        stretches = _stretches_of(self._path.absolute(), self.name, status.st_size, status.st_mtime_ns)
        return stretches if len(stretches) > 1 else []

    def _warn_of_losses(self, header: wave.Wave) -> None:
        ends_early = self._stored_length is not None and self._stored_end < self._stored_length - self.rate_hz // 10
        if ends_early or header.state == "shorter":
            end = self.stretches[-1].end if self.stretches else self._stored_end
            log.warning(
                'Warning: "%s" is truncated, and was read as far as it goes: %.1f s.', self.name, end / self.rate_hz
            )
        if triggered.is_named_triggered(self._path) and self._path.suffix.lower() not in triggered.LOSSLESS_SUFFIXES:
            log.warning(
                'Warning: "%s" is named as a triggered recording, but its format cannot keep the lengths of the '
                "pauses, so its later times may be early. Use the recorder's own WAV file.",
                self.name,
            )

    def _options(self, header: wave.Wave) -> dict[str, str]:
        """PyAV warns of every option that the file's own format does not know."""
        options = dict(OPTIONS)
        if header.is_wave:
            options["max_size"] = str(self._packet_bytes)
        if header.state == "longer":
            options["ignore_length"] = "1"
        return options

    def _read(self, container: av.container.InputContainer, skip: int, states_length: bool) -> Iterator[Block]:
        first, frames = peek(frames_of(container))
        if first is None:
            return
        builder = BlockBuilder(self.name, first)
        self.rate_hz = builder.rate_hz
        self.channels = builder.channels
        self.origin_s = builder.origin_s
        stream = container.streams.audio[0]
        tick_s = stream.time_base or Fraction(1, self.rate_hz)
        is_lossless = stream.codec_context.name.startswith(("pcm_", "flac"))
        if states_length and stream.duration and is_lossless and container.format.name in ("wav", "w64", "flac"):
            self._stored_length = round(stream.duration * tick_s * self.rate_hz)
        start = 0
        target_s = skip / self.rate_hz - RUN_UP_S
        if target_s > 0:
            with suppress(av.FFmpegError):  # then it is read from the start
                container.seek(int((builder.origin_s + target_s) / tick_s), stream=stream)
                landed, frames = peek(frames_of(container))
                if landed:
                    start = round(((landed.time or 0) - builder.origin_s) * self.rate_hz)
        block_length = self._block_length
        for block in builder.blocks(frames, lambda position: position + block_length, start):
            self._stored_end = block.start + len(block.samples)
            if self._stored_end > skip:
                unwanted = max(skip - block.start, 0)
                yield Block(block.start + unwanted, block.samples[unwanted:])


@lru_cache(maxsize=16)
def _stretches_of(path: Path, name: str, size: int, changed_ns: int) -> list[triggered.Stretch]:
    """It reads the whole file, so the answer is kept for as long as the size and the time of change stay."""
    source = FileSource(path, growing=True, name=name, as_stored=True)
    stretches = triggered.find_stretches(source.blocks())
    if stretches[-1].start - stretches[-1].stored_start > MAX_MISSING_S * source.rate_hz:
        raise MonitorError(f'"{name}" leaves out more than a day. Expand it with the AudioMoth Configuration App.')
    return stretches


def true_seconds(path: Path, labelled_s: Sequence[float]) -> list[float]:
    """From the seconds that an editor shows to the recording's. Only a triggered file has two kinds.

    If any lies beyond the file as it is stored, they are the recording's already.
    """
    if not labelled_s or not triggered.may_be_triggered(path, wave.inspect_if_readable(path)):
        return list(labelled_s)
    source = FileSource(path, growing=True)
    if not source.stretches:
        return list(labelled_s)
    last = source.stretches[-1]
    if max(labelled_s) > (last.stored_start + last.length) / source.rate_hz + LABEL_SLACK_S:
        return list(labelled_s)
    positions = [triggered.true_position(source.stretches, round(at_s * source.rate_hz)) for at_s in labelled_s]
    return [position / source.rate_hz for position in positions]


def guess_length_s(path: Path) -> float:
    """A file's length from its size alone, for sharing out work."""
    bytes_per_second = {".wav": 64_000, ".flac": 32_000}.get(path.suffix.lower(), 8_000)
    try:
        return path.stat().st_size / bytes_per_second
    except OSError:
        return 0.0


def read_mono(path: Path, rate_hz: int, channel: int = 0, most_s: float = MAX_CLIP_S) -> Floats:
    """The whole of a short file as (n,) samples at this rate, mixed and resampled as live audio is. Gaps are silent."""
    return mono_of(FileSource(path), rate_hz, channel, most_s)


def mono_of(source: Source, rate_hz: int, channel: int = 0, most_s: float = MAX_CLIP_S) -> Floats:
    """As `read_mono`, of any short source that has audio."""
    blocks = []
    for block in source.blocks():
        if block.start + len(block.samples) > most_s * source.rate_hz:
            raise MonitorError(f'"{source.name}" is longer than {most_s / 60:g} minutes. Cut it into clips.')
        blocks.append(block)
    if source.channels == 1 and channel <= 1 and source.rate_hz == rate_hz:
        return _joined(blocks)
    stream = MonoStream(source.rate_hz, source.channels, rate_hz, channel, name=source.name)
    chunks = [chunk for block in blocks for chunk in stream.push(block)]
    chunks.append(stream.finish())
    return np.concatenate([chunk.samples for chunk in chunks])


def _joined(blocks: list[Block]) -> Floats:
    """Blocks of one channel as (n,) samples, unchanged but for those that are not numbers."""
    last = blocks[-1]
    joined = np.zeros(last.start + len(last.samples), np.float32)
    for start, samples in blocks:
        joined[start : start + len(samples)] = samples[:, 0]
    return np.nan_to_num(joined, copy=False, posinf=0, neginf=0)
