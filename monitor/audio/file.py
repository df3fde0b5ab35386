"""Audio files, decoded a few seconds at a time."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import av
import numpy as np
import soxr

from monitor.arrays import Floats
from monitor.audio.source import Block, Recording, check_format, select_channels
from monitor.dsp.mono import Downmix
from monitor.errors import MonitorError

SUFFIXES = frozenset({
    ".aac", ".aif", ".aifc", ".aiff", ".amr", ".au", ".bwf", ".caf", ".flac", ".m4a", ".mka", ".mkv", ".mov",
    ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".rf64", ".w64", ".wav", ".wave", ".webm", ".wma", ".wv",
})  # fmt: skip
BLOCK_VALUES = 1 << 19  # samples times channels in a block
TIMESTAMP_SLACK_S = 0.05  # containers round their timestamps; a larger jump is lost audio
MAX_MISSING_S = 24 * 3600
MAX_CLIP_S = 600  # of a file that is read whole
OPTIONS = {
    "protocol_whitelist": "file",  # no playlist may open the network
    "max_size": str(1 << 16),  # bytes in a WAV packet
    "max_probe_packets": "1",  # else FFmpeg searches megabytes of a WAV for disguised surround sound
    "analyzeduration": "100000",  # microseconds
}


class FileSource(Recording):
    """The first audio track of a file. Parts that cannot be decoded become gaps."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = os.fspath(path)
        blocks = self._decode()
        first = next(blocks, None)
        if first is None:
            raise MonitorError(f'"{self.name}" holds no audio. Check that it was recorded and copied whole.')
        self._blocks = chain([first], blocks)

    def _decode(self) -> Iterator[Block]:
        try:
            with av.open(f"file:{self.name}", container_options=OPTIONS, metadata_errors="replace") as container:
                if container.streams.audio:
                    yield from self._gather(_frames(container))
        except av.InvalidDataError:
            raise MonitorError(
                f'Cannot read "{self.name}": it is damaged or not audio. Give a WAV, FLAC, Ogg, MP3 or M4A file.'
            ) from None
        except av.FFmpegError as error:
            raise MonitorError(f'Cannot read "{self.name}": {error.strerror}. Check the path and the file.') from None

    def _gather(self, frames: Iterator[av.AudioFrame]) -> Iterator[Block]:
        """Join the codec's small frames into blocks, and place them by their timestamps."""
        first = next(frames, None)
        if first is None:
            return
        self.rate_hz: int = first.sample_rate
        self.channels: int = first.layout.nb_channels
        check_format(self.name, self.rate_hz, self.channels)
        fifo, converter, start, origin_s = (av.AudioFifo(), av.AudioResampler(format="flt"), 0, first.time or 0.0)
        allowance = MAX_MISSING_S * self.rate_hz
        for frame in chain([first], frames):
            if (frame.sample_rate, frame.layout.nb_channels) != (self.rate_hz, self.channels):
                raise MonitorError(
                    f'"{self.name}" changes its rate or channels after {start / self.rate_hz:.0f} s. '
                    "Split it there, or convert it to WAV."
                )
            jump_s = 0.0 if frame.time is None else frame.time - origin_s - (start + fifo.samples) / self.rate_hz
            missing = round(jump_s * self.rate_hz) if jump_s > TIMESTAMP_SLACK_S else 0
            allowance -= missing
            if allowance < 0:
                raise MonitorError(f'The timestamps of "{self.name}" skip more than a day. Convert it to WAV.')
            if missing or fifo.samples * self.channels >= BLOCK_VALUES:
                samples = self._drain(fifo, converter)
                yield Block(start, samples)
                start += len(samples) + missing
            frame.pts = None
            fifo.write(frame)
        yield Block(start, self._drain(fifo, converter))

    def _drain(self, fifo: av.AudioFifo, converter: av.AudioResampler) -> Floats:
        (frame,) = converter.resample(fifo.read())
        values = np.frombuffer(memoryview(frame.planes[0]), np.float32, frame.samples * self.channels)
        return values.reshape(-1, self.channels)


def _frames(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    for packet in container.demux(container.streams.audio[0]):
        try:
            yield from (frame for frame in packet.decode() if frame.samples)
        except av.InvalidDataError:
            continue  # the next frame's timestamp shows the hole


class JoinedFiles(Recording):
    """Files that are one recording, end to end. It takes the first one's name."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._first, self._rest = FileSource(paths[0]), paths[1:]
        self.name, self.started = self._first.name, self._first.started
        self.rate_hz, self.channels = self._first.rate_hz, self._first.channels
        self.parts: list[tuple[float, str]] = []  # (start_s, name) of each file reached so far
        self._blocks = self._join()

    def _join(self) -> Iterator[Block]:
        end = 0
        for file in chain([self._first], map(FileSource, self._rest)):
            if (file.rate_hz, file.channels) != (self.rate_hz, self.channels):
                raise MonitorError(
                    f'"{file.name}" differs from "{self.name}" in rate or channels, so they are not one recording. '
                    "Leave out --continuous."
                )
            offset = end
            self.parts.append((offset / self.rate_hz, file.name))
            for start, samples in file.blocks():
                end = offset + start + len(samples)
                yield Block(offset + start, samples)


def read_mono(path: Path, rate_hz: int, channel: int = 0) -> Floats:
    """The whole of a short file at this rate, its channels mixed as the pipeline mixes them."""
    source, parts = FileSource(path), []
    for start, samples in source.blocks():
        if start + len(samples) > MAX_CLIP_S * source.rate_hz:
            raise MonitorError(f'"{path}" is longer than {MAX_CLIP_S / 60:g} minutes. Cut it into clips.')
        parts.append(samples[:, select_channels(source, channel)])
    table = np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0)
    mono = (
        table[:, 0] if table.shape[1] == 1 else Downmix(source.rate_hz, table.shape[1]).push(table, last=True).samples
    )
    return np.asarray(soxr.resample(mono, source.rate_hz, rate_hz), np.float32)


def find_audio(path: Path) -> list[Path]:
    """The path itself, or the audio files below a folder, with `2.wav` before `10.wav`."""
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not file.is_dir()
    ]
    if not found:
        raise MonitorError(f'There is no audio file in "{path}". Give a folder of WAV, FLAC, Ogg, MP3 or M4A files.')
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), str(file).casefold()))
