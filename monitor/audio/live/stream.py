"""Capture from an RTSP or HTTP stream, a link to one, or an HLS playlist."""

import re
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from email.message import Message
from itertools import chain
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

import av

from monitor.audio import wave
from monitor.audio.decoding import QUICK_PROBE, BlockBuilder, frames_of, peek
from monitor.audio.live import web
from monitor.audio.live.capture import OPENING_S, Capture
from monitor.audio.live.dropouts import steady_clock
from monitor.audio.live.schedule import BlockSchedule
from monitor.core.errors import MonitorError

if TYPE_CHECKING:
    from monitor.audio.live.hls import HlsReader

MAX_LINKS = 4  # playlists that lead to one another
READ_BYTES = 1 << 15
BYTES_OPTIONS = QUICK_PROBE | {"protocol_whitelist": "none"}  # nothing in the bytes may make FFmpeg open anything
WAVE_OPTIONS = {
    "ignore_length": "1",  # a header cannot know how long a stream will last
    "max_size": "8000",  # bytes in a packet. At most rates it divides a second, so no window waits for the next
}
RTSP_OPTIONS = QUICK_PROBE | {
    "protocol_whitelist": "tcp,tls,rtp,udp,crypto",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, so it is only for a camera that has nothing else
    "allowed_media_types": "audio",
    "tls_verify": "1",
}
_RTSP_STATUSES: dict[type, int] = {
    av.HTTPBadRequestError: 400,
    av.HTTPUnauthorizedError: 401,
    av.HTTPForbiddenError: 403,
    av.HTTPNotFoundError: 404,
}
_RAW_FORMATS = {  # content types without a header: FFmpeg's format, and the rate if none is stated
    "audio/basic": ("mulaw", "8000"),
    "audio/pcmu": ("mulaw", "8000"),
    "audio/pcma": ("alaw", "8000"),
    "audio/l16": ("s16be", ""),
    "audio/l24": ("s24be", ""),
}
_PLAYLIST_START = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*(#EXT|\[playlist|https?://|rtsps?://)")
_PLAYLIST_TYPE = re.compile(r"mpegurl|scpls")


class _ByteReader:
    """Chunks of bytes as a file for FFmpeg. An exception cannot pass through FFmpeg, so it is kept in `failure`."""

    def __init__(self, chunks: Iterator[bytes], stopped: threading.Event) -> None:
        self.failure: Exception | None = None
        self._chunks = filter(None, chunks)
        self._stopped = stopped
        self._rest = memoryview(b"")

    def read(self, size: int, /) -> bytes:
        if self._stopped.is_set():
            return b""
        if not self._rest:
            try:
                self._rest = memoryview(next(self._chunks, b""))
            except Exception as error:
                self.failure = error
        content = bytes(self._rest[:size])
        self._rest = self._rest[size:]
        return content


class Stream(Capture):
    """A stream on the network. The address may hold a password, so only `name` is ever shown."""

    remedy = web.NETWORK_REMEDY
    burst_s = 30.0

    def __init__(self, name: str, address: str, schedule: BlockSchedule, buffer_s: float, timeout_s: float) -> None:
        super().__init__(name, schedule, buffer_s)
        self._address = address
        self._timeout_s = timeout_s + 2  # it only ends the thread: the watchdog does not wait for it
        self._playlist: HlsReader | None = None
        self._last_segment: int | None = None  # of HLS, as an earlier connection left it

    def continue_from(self, previous: Capture) -> None:
        if isinstance(previous, Stream):
            playlist = previous._playlist
            self._last_segment = playlist.last_sequence if playlist else previous._last_segment

    def _run(self) -> None:
        client = web.HttpClient(self.name, self._timeout_s)
        address = self._address
        for _ in range(MAX_LINKS):
            if urlsplit(address).scheme in ("rtsp", "rtsps"):
                self._read_rtsp(address)
                return
            with client.open(address) as response:
                head = self._head(client, response)
                if not _is_playlist(head, response):
                    self._read_body(client, response, head)
                    return
                text = (head + client.read_all(response)).decode("utf-8-sig", "replace")
            if "#EXT-X-" in text:
                self._read_hls(client, response.address, text)
                return
            address = urljoin(response.address, self._first_link(text))
        raise web.cannot_read(self.name, "its playlists only lead to one another. Give the stream's own address.")

    @staticmethod
    def _head(client: web.HttpClient, response: web.Response) -> bytes:
        """Enough of the body to tell what it is."""
        head = b""
        while len(head) < wave.HEAD_BYTES and (more := client.read_some(response, READ_BYTES)):
            head += more
        return head

    def _first_link(self, text: str) -> str:
        """The first entry of an M3U or PLS playlist."""
        pattern = r"(?im)^\s*File\d+\s*=\s*(\S.*)" if "[playlist]" in text.lower() else r"(?m)^\s*([^#\s].*)"
        entry = re.search(pattern, text)
        if not entry:
            raise web.cannot_read(self.name, "its playlist is empty. Check that the recorder is sending.")
        return entry[1].strip()

    def _read_body(self, client: web.HttpClient, response: web.Response, head: bytes) -> None:
        container_format, options = self._format_of(head, response.headers)
        rest = iter(lambda: client.read_some(response, READ_BYTES), b"")
        try:
            self._read_bytes(chain([head], rest), self._fits_clock, container_format, options)
        except av.FFmpegError:
            if self._ring:
                raise web.cannot_read(self.name, f"its audio is damaged. {self.remedy}") from None
            what = "a web page" if response.headers.get_content_type() == "text/html" else "no known kind of audio"
            raise web.cannot_read(self.name, f"the server sends {what}. Give the address of the audio.") from None

    def _format_of(self, head: bytes, headers: Message) -> tuple[str | None, dict[str, str]]:
        """FFmpeg's name for the format, unless it can find that out itself, and the format's options."""
        if wave.is_wave(head):
            return "wav", WAVE_OPTIONS
        content_type = headers.get_content_type()
        if content_type not in _RAW_FORMATS or head.startswith(b".snd"):  # an AU file is audio/basic too
            return None, {}
        container_format, usual_rate = _RAW_FORMATS[content_type]
        rate = str(headers.get_param("rate", usual_rate))
        channels = str(headers.get_param("channels", "1"))
        if not rate.isdigit() or not channels.isdigit():
            raise web.cannot_read(self.name, f"it is {content_type} of no stated rate. Have the server send WAV.")
        return container_format, {"sample_rate": rate, "ch_layout": f"{channels} channels"}

    def _read_hls(self, client: web.HttpClient, address: str, text: str) -> None:
        from monitor.audio.live.hls import HlsReader

        playlist = HlsReader(client, address, text, self._stopped)
        playlist.last_sequence = self._last_segment
        self._playlist = playlist
        self.pause_s = playlist.pause_s
        try:
            # The reader lets no segment go missing, so no jump of a timestamp is a loss.
            self._read_bytes(playlist.chunks(), lambda end_s: False, None, {})
        except av.FFmpegError:
            raise web.cannot_read(self.name, "its segments are damaged or not audio. Check the server.") from None

    def _read_bytes(
        self,
        chunks: Iterator[bytes],
        is_loss: Callable[[float], bool],
        container_format: str | None,
        options: dict[str, str],
    ) -> None:
        reader = _ByteReader(chunks, self._stopped)
        try:
            with av.open(reader, "r", container_format, container_options=BYTES_OPTIONS | options) as container:
                self._decode(container, is_loss)
        except (av.FFmpegError, MonitorError):
            if not reader.failure:  # else this only follows from it
                raise
        if reader.failure:
            raise reader.failure

    def _read_rtsp(self, address: str) -> None:
        if urlsplit(address).scheme == "rtsps":
            self._check_certificate(address)
        options = RTSP_OPTIONS | {"ca_file": web.authorities_file()}
        try:
            with av.open(address, "r", container_options=options, timeout=(OPENING_S, self._timeout_s)) as container:
                self._decode(container, self._fits_clock)
        except av.FFmpegError as error:
            raise web.cannot_read(self.name, self._rtsp_fault(error)) from None

    def _rtsp_fault(self, error: av.FFmpegError) -> str:
        if type(error) in _RTSP_STATUSES:
            return web.refusal(_RTSP_STATUSES[type(error)])
        if isinstance(error, av.ExitError | TimeoutError):
            return web.network_fault(TimeoutError())
        if isinstance(error, av.InvalidDataError) and not self._ring:
            return "it offers no audio over RTSP. Check the port, and turn audio on at the recorder or camera."
        return f"{error.strerror}. {self.remedy}"

    def _check_certificate(self, address: str) -> None:
        """FFmpeg checks it too, but cannot say what is wrong with it."""
        url = urlsplit(address)
        context = web.tls_context(web.authorities_file())
        try:
            with socket.create_connection((url.hostname, url.port or 322), OPENING_S) as connection:
                context.wrap_socket(connection, server_hostname=url.hostname).close()
        except ssl.SSLCertVerificationError as error:
            raise web.cannot_read(self.name, web.network_fault(error)) from None
        except OSError:
            return  # FFmpeg may still manage an old camera's TLS, and otherwise reports the fault

    def _fits_clock(self, end_s: float) -> bool:
        """Audio can have been lost only if the time for it has passed."""
        return self._clock.could_have_sounded(end_s, steady_clock())

    def _decode(self, container: av.container.InputContainer, is_loss: Callable[[float], bool]) -> None:
        first, frames = peek(frames_of(container))
        if first is None:
            raise MonitorError(f'"{self.name}" carries no audio. Turn audio on at the recorder or camera.')
        builder = BlockBuilder(self.name, first, is_loss)
        self.rate_hz = builder.rate_hz
        self.channels = builder.channels
        self._deliver_all(builder.blocks(frames, self._block_end))


def _is_playlist(head: bytes, response: web.Response) -> bool:
    if _PLAYLIST_START.match(head):
        return True
    is_named_so = urlsplit(response.address).path.lower().endswith((".m3u", ".m3u8", ".pls"))
    is_typed_so = bool(_PLAYLIST_TYPE.search(response.headers.get_content_type()))
    return (is_named_so or is_typed_so) and head[: wave.HEAD_BYTES].isascii() and b"\0" not in head
