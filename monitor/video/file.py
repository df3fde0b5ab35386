"""Video files and still images, decoded a picture at a time."""

import logging
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av

from monitor.core.errors import MonitorError
from monitor.core.pictures import Picture
from monitor.video.decoding import PictureDecoder, video_track

SUFFIXES = frozenset({
    ".3g2", ".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg",
    ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m",
})  # fmt: skip
OPTIONS = {"protocol_whitelist": "file"}  # no playlist may open the network
SHORT_BY_S = 1.0  # a file that ends this long before its header says is truncated

log = logging.getLogger(__name__)


class VideoFile:
    """The first video track of a file. Second 0 is its first frame, and a still image is one picture."""

    def __init__(self, path: str | os.PathLike[str], name: str = "") -> None:
        self.name = name or os.fspath(path)
        self.length_s: float | None = None  # as its header says
        self.origin_s = 0.0  # the timestamp of second 0
        self._path = Path(path)
        pictures = self._decode()
        first = next(pictures, None)
        if first is None:
            raise MonitorError(f'"{self.name}" holds no picture. Check that it was recorded and copied whole.')
        self._pictures = chain([first], pictures)

    def pictures(self) -> Iterator[Picture]:
        """They can be read once."""
        return self._pictures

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
        if track.duration and track.time_base:
            self.length_s = float(track.duration * track.time_base)
        decoder = PictureDecoder(track)
        end_s = 0.0
        for packet in container.demux(track):
            for picture in decoder.push(packet):
                if not end_s:
                    self.origin_s = decoder.origin_s or 0.0
                end_s = picture.end_s
                yield picture
        yield from decoder.finish()


def read_pictures(path: str | os.PathLike[str]) -> Iterator[Picture]:
    """A file's pictures: five a second, grey and upright. Video that is lost leaves a gap in their times."""
    return VideoFile(path).pictures()
