"""Audio files, decoded a few seconds at a time."""

import glob
import logging
import os
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from monitor.audio import wave
from monitor.audio.decoding import Gatherer, frames_of, peek
from monitor.audio.source import Block, Recording, select_channels
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError, UsageError
from monitor.dsp.mono import Downmix

SUFFIXES = frozenset({
    ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".bwf", ".caf", ".flac", ".m4a", ".mka", ".mkv", ".mov",
    ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".rf64", ".w64", ".wav", ".wave", ".webm", ".wma", ".wv",
})  # fmt: skip
_SYSTEM_FOLDERS = ("$RECYCLE.BIN", "System Volume Information", "__MACOSX", "@eaDir")
BLOCK_VALUES = 1 << 19  # samples times channels in a block
MAX_CLIP_S = 600  # of a file that is read whole
RUN_UP_S = 0.5  # decoded ahead of a seek's target, for codecs whose frames depend on earlier ones
OPTIONS = {
    "protocol_whitelist": "file",  # no playlist may open the network
    "max_size": str(1 << 18),  # bytes in a WAV packet
    "max_probe_packets": "1",  # else FFmpeg searches megabytes of a WAV for disguised surround sound
    "analyzeduration": "100000",  # microseconds
}

log = logging.getLogger(__name__)


class FileSource(Recording):
    """The first audio track of a file, from sample `skip` on. Parts that cannot be decoded become gaps.

    `length` is the number of samples, where the format states it and can be entered at any sample.
    """

    length: int | None = None

    def __init__(
        self,
        path: str | os.PathLike[str],
        skip: int = 0,
        *,
        growing: bool = False,
        name: str = "",
        block_values: int = BLOCK_VALUES,
    ) -> None:
        self._block_values = block_values
        self._path, self.name, self._growing = Path(path), name or os.fspath(path), growing
        blocks = self._decode(skip)
        first = next(blocks, None)
        if not hasattr(self, "rate_hz"):
            raise MonitorError(f'"{self.name}" holds no audio. Check that it was recorded and copied whole.')
        self._blocks = chain([first] if first else [], blocks)

    def _decode(self, skip: int) -> Iterator[Block]:
        try:
            state = wave.inspect(self._path).state
            options = OPTIONS | {"ignore_length": str(int(state == "longer"))}
            with av.open(f"file:{self._path}", container_options=options) as container:
                end = yield from self._read(container, skip, stated=state != "longer")
        except av.InvalidDataError:
            raise MonitorError(
                f'Cannot read "{self.name}": it is damaged or not audio. Give a WAV, FLAC, Ogg, MP3 or M4A file.'
            ) from None
        except (av.FFmpegError, OSError) as error:
            raise MonitorError(f'Cannot read "{self.name}": {error.strerror}. Check the path and the file.') from None
        if end and not self._growing and (state == "shorter" or end < (self.length or 0) - self.rate_hz // 10):
            log.warning(
                'Warning: "%s" is truncated, and was read as far as it goes: %.1f s.', self.name, end / self.rate_hz
            )

    def _read(self, container: av.container.InputContainer, skip: int, stated: bool) -> Generator[Block, None, int]:
        first, frames = peek(frames_of(container))
        if first is None:
            return 0
        gatherer, stream, start = Gatherer(self.name, first), container.streams.audio[0], 0
        self.rate_hz, self.channels = gatherer.rate_hz, gatherer.channels
        tick_s = stream.time_base or Fraction(1, self.rate_hz)
        lossless = stream.codec_context.name.startswith(("pcm_", "flac"))
        if stated and stream.duration and container.format.name in ("wav", "w64", "flac") and lossless:
            self.length = round(stream.duration * tick_s * self.rate_hz)
        if (target_s := skip / self.rate_hz - RUN_UP_S) > 0:
            with suppress(av.FFmpegError):  # then it is read from the start
                container.seek(int((gatherer.origin_s + target_s) / tick_s), stream=stream)
                landed, frames = peek(frames_of(container))
                start = round(((landed.time or 0) - gatherer.origin_s) * self.rate_hz) if landed else 0
        end = 0
        for block in gatherer.blocks(frames, lambda at: at + self._block_values // self.channels, start):
            if (end := block.start + len(block.samples)) > skip:
                yield Block(max(block.start, skip), block.samples[max(skip - block.start, 0) :])
        return end


def guess_length_s(path: Path) -> float:
    """From its size alone, for sharing out work."""
    per_second = {".wav": 64_000, ".flac": 32_000}.get(path.suffix.lower(), 8_000)
    try:
        return path.stat().st_size / per_second
    except OSError:
        return 0.0


def read_mono(path: Path, rate_hz: int, channel: int = 0, most_s: float = MAX_CLIP_S) -> Floats:
    """The whole of a short file at this rate, its channels mixed as the pipeline mixes them."""
    import soxr

    source, parts = FileSource(path), []
    for start, samples in source.blocks():
        if start + len(samples) > most_s * source.rate_hz:
            raise MonitorError(f'"{path}" is longer than {most_s / 60:g} minutes. Cut it into clips.')
        parts.append(samples[:, select_channels(source, channel)])
    table = np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)
    mono = (
        table[:, 0] if table.shape[1] == 1 else Downmix(source.rate_hz, table.shape[1]).push(table, last=True).samples
    )
    return np.asarray(soxr.resample(mono, source.rate_hz, rate_hz), np.float32)


def audio_below(folder: Path) -> Iterator[str]:
    """The audio files at any depth, without hidden ones, in no order."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".") and name not in _SYSTEM_FOLDERS]
        for name in names:
            if not name.startswith(".") and name[name.rfind(".") :].lower() in SUFFIXES:
                yield os.path.join(parent, name)  # noqa: PTH118 (a Path for each of a year's files is slow)


def natural(path: object) -> str:
    """A key that puts `2.wav` before `10.wav`."""
    return re.sub(r"\d+", lambda run: run[0].zfill(20), str(path).casefold())


def find_audio(path: Path) -> list[Path]:
    """The path itself, or the audio files below a folder, in natural order."""
    if re.match(r"\w{3,}:[/\\]", str(path)) and not path.exists():  # it may hold a password, so it is not quoted
        raise UsageError("That is an address, and not a file. Download it first, or listen with `monitor run`.")
    if not path.exists() and (matches := glob.glob(str(path))):  # noqa: PTH207 (Windows' shells expand no wildcard)
        return [file for match in sorted(matches, key=natural) for file in find_audio(Path(match))]
    if not path.is_dir():
        return [path]
    if not (found := sorted(map(Path, audio_below(path)), key=natural)):
        raise MonitorError(f'There is no audio file in "{path}". Give a folder of WAV, FLAC, Ogg, MP3 or M4A files.')
    return found
