"""Opening an RTSP or HTTP stream, a link to one, or an HLS playlist, for its audio or for its video."""

import re
import socket
import ssl
from collections.abc import Callable, Iterator
from email.message import Message
from itertools import chain
from threading import Event
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

import av

from monitor.audio import wave
from monitor.audio.decoding import QUICK_PROBE
from monitor.audio.live import web
from monitor.audio.live.capture import OPENING_S, Connection, Item
from monitor.core.errors import MonitorError

if TYPE_CHECKING:
    from monitor.audio.live.hls import HlsReader

MAX_LINKS = 4  # playlists that lead to one another
READ_BYTES = 1 << 15
BYTES_OPTIONS = QUICK_PROBE | {"protocol_whitelist": "none"}  # nothing in the bytes may make FFmpeg open anything
RTSP_OPTIONS = QUICK_PROBE | {
    "protocol_whitelist": "tcp,tls,rtp,udp,crypto",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, so it is only for a camera that has nothing else
    "tls_verify": "1",
}
_RTSP_STATUSES: dict[type, int] = {
    av.HTTPBadRequestError: 400,
    av.HTTPUnauthorizedError: 401,
    av.HTTPForbiddenError: 403,
    av.HTTPNotFoundError: 404,
}
_PLAYLIST_START = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*(#EXT|\[playlist|https?://|rtsps?://)")
_PLAYLIST_TYPE = re.compile(r"mpegurl|scpls")


class _ByteReader:
    """Chunks of bytes as a file for FFmpeg. An exception cannot pass through FFmpeg, so it is kept in `failure`."""

    def __init__(self, chunks: Iterator[bytes], stopped: Event) -> None:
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


class NetworkConnection(Connection[Item]):
    """A stream on the network. The address may hold a password, so only `name` is ever shown.

    A subclass calls `_aim_at`, and implements `_format_of` and `_decode`.
    """

    remedy = web.NETWORK_REMEDY
    burst_s = 30.0
    _playlist: "HlsReader | None" = None
    _last_segment: int | None = None  # of HLS, as an earlier connection left it

    def continue_from(self, previous: Connection[Any]) -> None:
        if isinstance(previous, NetworkConnection):
            playlist = previous._playlist
            self._last_segment = playlist.last_sequence if playlist else previous._last_segment

    def _aim_at(self, address: str, timeout_s: float, media: str) -> None:
        """`media` are the kinds of track that an RTSP server is asked for, such as "video+audio"."""
        self._address = address
        self._timeout_s = timeout_s + 2  # it only ends the thread: the watchdog does not wait for it
        self._media = media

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
            if self._has_delivered:
                raise web.cannot_read(self.name, f"its {self.medium} is damaged. {self.remedy}") from None
            is_page = response.headers.get_content_type() == "text/html"
            what = "a web page" if is_page else f"no known kind of {self.medium}"
            why = f"the server sends {what}. Give the address of the {self.medium}."
            raise web.cannot_read(self.name, why) from None

    def _format_of(self, head: bytes, headers: Message) -> tuple[str | None, dict[str, str]]:
        """FFmpeg's name for the format, unless it can find that out itself, and the format's options."""
        raise NotImplementedError

    def _read_hls(self, client: web.HttpClient, address: str, text: str) -> None:
        from monitor.audio.live.hls import HlsReader

        playlist = HlsReader(client, address, text, self._stopped, self.medium)
        playlist.last_sequence = self._last_segment
        self._playlist = playlist
        self.pause_s = playlist.pause_s
        try:
            # The reader lets no segment go missing, so no jump of a timestamp is a loss.
            self._read_bytes(playlist.chunks(), lambda end_s: False, None, {})
        except av.FFmpegError:
            why = f"its segments are damaged or not {self.medium}. Check the server."
            raise web.cannot_read(self.name, why) from None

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
        options = RTSP_OPTIONS | {"ca_file": web.authorities_file(), "allowed_media_types": self._media}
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
        if isinstance(error, av.InvalidDataError) and not self._has_delivered:
            remedy = f"Check the port, and turn {self.medium} on at the recorder or camera."
            return f"it offers no {self.medium} over RTSP. {remedy}"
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

    def _decode(self, container: av.container.InputContainer, is_loss: Callable[[float], bool]) -> None:
        """Deliver what the container holds. See `BlockBuilder` for `is_loss`."""
        raise NotImplementedError


def _is_playlist(head: bytes, response: web.Response) -> bool:
    if _PLAYLIST_START.match(head):
        return True
    is_named_so = urlsplit(response.address).path.lower().endswith((".m3u", ".m3u8", ".pls"))
    is_typed_so = bool(_PLAYLIST_TYPE.search(response.headers.get_content_type()))
    return (is_named_so or is_typed_so) and head[: wave.HEAD_BYTES].isascii() and b"\0" not in head
