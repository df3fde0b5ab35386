"""Capture of video from standard input or a named pipe, in a container such as MPEG-TS or Matroska."""

import io

import av

from monitor.audio.live.network import BYTES_OPTIONS
from monitor.audio.live.pipe import Pipe, open_pipe
from monitor.core.errors import MonitorError
from monitor.video.live.capture import VideoCapture


class _Unseekable:
    """A pipe as a file for FFmpeg, which would otherwise try to seek in it."""

    def __init__(self, file: io.FileIO) -> None:
        self.read = file.read


class VideoPipe(VideoCapture):
    """A pipe, given by its descriptor or its path."""

    remedy = Pipe.remedy

    def __init__(self, name: str, pipe: int | str, *, with_sound: bool) -> None:
        super().__init__(name, with_sound=with_sound)
        self._pipe = pipe

    def _run(self) -> None:
        fault = MonitorError(
            f'"{self.name}" gives no video that can be read as it comes. '
            "Send MPEG-TS or Matroska, as in `ffmpeg -i a.mp4 -f matroska -`."
        )
        try:
            with (
                open_pipe(self.name, self._pipe) as file,
                av.open(_Unseekable(file), "r", container_options=BYTES_OPTIONS) as container,
            ):
                self._decode(container, lambda end_s: True)
        except av.FFmpegError:
            raise fault from None
        if not self._has_delivered and not self._stopped.is_set():
            raise fault
