"""Capture of video from a stream on the network: RTSP, HLS, MJPEG, or a container over HTTP."""

import io
import struct
from email.message import Message
from functools import partial

import av

from monitor.audio.live import web
from monitor.audio.live.network import BYTES_OPTIONS, READ_BYTES, NetworkConnection
from monitor.audio.live.source import Footage
from monitor.audio.live.stream import Stream
from monitor.video.live.capture import VideoCapture
from monitor.video.live.sound import BUFFER_S, SCHEDULE, LiveSound, SeparateSound

MAX_HEAD_BYTES = 1 << 16  # that are searched for an MP4's index
MAX_WHOLE_BYTES = 256 << 20  # of an MP4 that can be read only once it is all there
_BOX_HEADER = struct.Struct(">I4s")  # an MP4 is a row of boxes, each with its size and its name


class VideoStream(VideoCapture, NetworkConnection[Footage]):
    """The first video track of a stream, and its sound if that is wanted."""

    remedy = "Check the camera, the network and the address."

    def __init__(self, name: str, address: str, timeout_s: float, *, with_sound: bool) -> None:
        super().__init__(name, with_sound=with_sound)
        self._aim_at(address, timeout_s, "video+audio" if with_sound else "video")

    def _format_of(self, head: bytes, headers: Message) -> tuple[str | None, dict[str, str]]:
        if headers.get_content_maintype() == "multipart":
            return "mpjpeg", {}
        if headers.get_content_maintype() == "image" and "Content-Length" in headers:
            raise web.cannot_read(self.name, "the server sends one still picture. Give the address of its video.")
        return None, {}

    def _read_body(self, client: web.HttpClient, response: web.Response, head: bytes) -> None:
        """An MP4 with its index at the end, as most programs write it, is first fetched into memory."""
        is_index_last = _is_index_last(head)
        while is_index_last is None and len(head) < MAX_HEAD_BYTES and (more := client.read_some(response, READ_BYTES)):
            head += more
            is_index_last = _is_index_last(head)
        if not is_index_last:
            super()._read_body(client, response, head)
            return
        if (response.length or 0) > MAX_WHOLE_BYTES:
            raise web.cannot_read(self.name, "it is a large MP4 file, and no stream. Download it, and give the file.")
        content = io.BytesIO(head + client.read_all(response, MAX_WHOLE_BYTES))
        try:
            with av.open(content, "r", "mp4", container_options=BYTES_OPTIONS) as container:
                self._decode(container, self._fits_clock)
        except av.FFmpegError:
            raise web.cannot_read(self.name, f"its video is damaged. {self.remedy}") from None

    def _separate_sound(self) -> LiveSound | None:
        """HLS may give the sound a playlist of its own. The stream's own address leads to it, with any password."""
        if not self._playlist or not self._playlist.has_separate_sound:
            return None
        return SeparateSound(partial(Stream, self.name, self._address, SCHEDULE, BUFFER_S, self._timeout_s))


def _is_index_last(head: bytes) -> bool | None:
    """Whether these bytes begin an MP4 whose frames come before its index. None if they are too few to tell."""
    if head[4:8] != b"ftyp":
        return False
    at = 0
    while at + _BOX_HEADER.size <= len(head):
        size, name = _BOX_HEADER.unpack_from(head, at)
        if name in (b"mdat", b"moov") or size < _BOX_HEADER.size:
            return bool(name == b"mdat")
        at += size
    return None
