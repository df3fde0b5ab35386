"""Video files and still images, decoded a picture at a time."""

import logging
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

import av

from monitor.audio.decoding import QUICK_PROBE
from monitor.audio.file import FileSource
from monitor.audio.finding import find_files
from monitor.audio.live.source import Footage, Sound
from monitor.core.errors import MonitorError
from monitor.core.pictures import Picture
from monitor.video.decoding import PictureDecoder, video_track
from monitor.video.formats import SUFFIXES
from monitor.video.sound import SoundTrack

OPTIONS = {"protocol_whitelist": "file"}  # no playlist may open the network
PICTURES_AHEAD = 10
SHORT_BY_S = 1.0  # a file that ends this long before its header says is truncated

log = logging.getLogger(__name__)


class VideoFile:
    """The first video track of a file. Second 0 is its first frame, and a still image is one picture."""

    def __init__(self, path: str | os.PathLike[str], name: str = "", *, reads_ahead: bool = False) -> None:
        """If it `reads_ahead`, a second core decodes the next pictures while this one is used."""
        self.name = name or os.fspath(path)
        self._origin_s = 0.0  # the timestamp of second 0
        self._has_sound = False
        self._path = Path(path)
        self._reads_ahead = reads_ahead
        pictures = self._decode()
        first = next(pictures, None)
        if first is None:
            raise MonitorError(f'"{self.name}" holds no picture. Check that it was recorded and copied whole.')
        self._pictures = chain([first], pictures)

    def pictures(self) -> Iterator[Picture]:
        """They can be read once."""
        return self._pictures

    def footage(self, *, with_sound: bool) -> Iterator[Footage]:
        """The pictures, each with its sound if that is wanted. They go on where the sound fails."""
        sound = _FileSound(self._path, self.name, self._origin_s)
        fault = "" if self._has_sound or not with_sound else f'"{self.name}" has no sound track.'
        for picture in self._pictures:
            sounds = []
            if with_sound and not fault:
                try:
                    sounds = sound.until(picture.end_s)
                except MonitorError as error:
                    fault = str(error)
            yield Footage(picture, sounds, fault)

    def _decode(self) -> Iterator[Picture]:
        try:
            with av.open(f"file:{self._path}", container_options=OPTIONS) as container:
                yield from self._read(container)
        except (av.InvalidDataError, av.EOFError):
            raise MonitorError(
                f'Cannot read "{self.name}": it is damaged or not video. Give an MP4, MOV, MKV, WebM or AVI file.'
            ) from None
        except (av.FFmpegError, OSError) as error:
            raise MonitorError(f'Cannot read "{self.name}": {error.strerror}. Check the path and the file.') from None

    def _read(self, container: av.container.InputContainer) -> Iterator[Picture]:
        track = video_track(container)
        if track is None:
            raise MonitorError(f'"{self.name}" holds no video. Give a video file, or choose a task that listens.')
        self._has_sound = bool(container.streams.audio)
        decoder = PictureDecoder(track)
        pictures = _pictures_of(container, track, decoder)
        first = next(pictures, None)
        if first is None:
            return
        self._origin_s = decoder.origin_s or 0.0
        end_s = first.end_s
        yield first
        with _read_ahead(pictures) if self._reads_ahead else nullcontext(pictures) as rest:
            for picture in rest:
                end_s = picture.end_s
                yield picture
        if end_s < _stated_length_s(container, track) - SHORT_BY_S:
            log.warning('Warning: "%s" is truncated, and was read as far as it goes: %.1f s.', self.name, end_s)
        elif decoder.damaged:
            log.warning('Warning: %d frame(s) of "%s" are damaged, and were left out.', decoder.damaged, self.name)


class _FileSound:
    """A video file's sound. It is opened when it is first wanted, and read apart from the pictures.

    So the order in which the file stores the two changes nothing.
    """

    def __init__(self, path: Path, name: str, pictures_origin_s: float) -> None:
        self._path = path
        self._name = name
        self._pictures_origin_s = pictures_origin_s
        self._origin_s = 0.0
        self._track: SoundTrack | None = None

    def until(self, end_s: float) -> list[Sound]:
        if self._track is None:
            source = FileSource(self._path, name=self._name)
            self._track = SoundTrack(source.rate_hz, partial(next, source.blocks(), None))
            self._origin_s = source.origin_s - self._pictures_origin_s
        return self._track.until(end_s, self._origin_s)


def _pictures_of(
    container: av.container.InputContainer, track: av.VideoStream, decoder: PictureDecoder
) -> Iterator[Picture]:
    """As far as the container can be read."""
    try:
        for packet in container.demux(track):
            yield from decoder.push(packet)
    except av.InvalidDataError:
        decoder.damaged += 1
        yield from decoder.push(av.Packet())
    yield from decoder.finish()


@contextmanager
def _read_ahead(pictures: Iterator[Picture]) -> Iterator[Iterator[Picture]]:
    """The same pictures, from a thread that has ended when the block does.

    The decoder's own threads would use more cores, but a damaged file's pictures then depend on their number.
    """

    def in_order() -> Iterator[Picture]:
        coming = deque(thread.submit(next, pictures, None) for _ in range(PICTURES_AHEAD))
        while picture := coming.popleft().result():
            coming.append(thread.submit(next, pictures, None))
            yield picture

    with ThreadPoolExecutor(1, "decoder") as thread:
        yield in_order()


def _stated_length_s(container: av.container.InputContainer, track: av.VideoStream) -> float:
    """The track's length as the header gives it, or 0. The container's own may be that of a longer sound track."""
    if container.duration_estimation_method != "stream":
        return 0.0
    if track.duration and track.time_base:
        return float(track.duration * track.time_base)
    if container.duration and len(container.streams) == 1:
        return (container.duration - (container.start_time or 0)) / av.time_base
    return 0.0


def guess_length_s(path: Path) -> float:
    """A file's length from its header, for sharing out work. It is 0 if that cannot be read."""
    if not path.is_file():  # a pipe can be read only once
        return 0.0
    try:
        with av.open(f"file:{path}", container_options=OPTIONS | QUICK_PROBE) as container:
            return (container.duration or 0) / av.time_base
    except (av.FFmpegError, OSError):
        return 0.0


def find_videos(path: Path) -> list[Path]:
    """The path itself, or the video files below a folder, in natural order."""
    files = find_files(path, SUFFIXES)
    if not files:
        raise MonitorError(f'There is no video file in "{path}". Give a folder of MP4, MOV, MKV, WebM or AVI files.')
    return files


def read_pictures(path: str | os.PathLike[str]) -> Iterator[Picture]:
    """A file's pictures: five a second, grey and upright. Video that is lost leaves a gap in their times."""
    return VideoFile(path).pictures()
