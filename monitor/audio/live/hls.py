"""Following an HLS playlist from its live edge.

FFmpeg's own reader starts three segments back, looks for a new segment up to a whole segment late, and does not say
how long the segments are, which the watchdog must know.
"""

import base64
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urljoin

import av
import m3u8

from monitor.audio.live.web import HttpClient, cannot_read
from monitor.core.errors import MonitorError

POLL_S = 1.0
TRIES = 3  # of one request, once the stream is under way
MAX_SEGMENT_BYTES = 128 << 20
LATEST_RELOAD = 1.5  # target durations, within which RFC 8216 has a server publish the next segment

T = TypeVar("T")


class HlsReader:
    """Gives a playlist's segments in order, each once, as the bytes of one stream.

    `last_sequence` is the number of the last segment that was read. If an earlier connection sets it, a playlist that
    has frozen or ended is not played again.
    """

    def __init__(self, client: HttpClient, address: str, text: str, stopped: threading.Event, medium: str) -> None:
        """`medium` is "audio" or "video"."""
        self.has_separate_sound = False  # in a playlist of its own
        self._medium = medium
        self.last_sequence: int | None = None
        self._client = client
        self._stopped = stopped
        self._address = address
        self._base = address  # for the playlist's relative addresses. A redirect moves it
        self._playlist = self._parse(text)
        self._is_under_way = False
        self._header = b""  # fragmented MP4's initialisation section
        if self._playlist.is_variant:
            self._choose_variant()
            self._reload()

    @property
    def pause_s(self) -> float:
        """The longest that a healthy stream goes without a new segment."""
        return LATEST_RELOAD * float(self._playlist.target_duration or 0)

    def chunks(self) -> Iterator[bytes]:
        while True:
            for segment in self._new_segments():
                if not segment.gap_tag:
                    yield from self._read(segment)
                self.last_sequence = segment.media_sequence
                self._is_under_way = True
            if self._playlist.is_endlist:
                raise cannot_read(self._client.name, "its playlist has ended. Check that the recorder is sending.")
            if self._stopped.wait(min(POLL_S, self.pause_s / 6 or POLL_S)):
                return
            self._with_retries(self._reload)

    def _choose_variant(self) -> None:
        """The first variant that can have the medium. Its audio may have a playlist of its own."""
        variants = self._playlist.playlists
        if self._medium == "video":
            variants = [variant for variant in variants if variant.stream_info.resolution] or variants
        variant = variants[0]
        tracks = [media for media in variant.media if media.type == "AUDIO"]
        tracks.sort(key=lambda media: media.default != "YES")
        self.has_separate_sound = bool(tracks and tracks[0].uri)
        chosen = tracks[0] if self.has_separate_sound and self._medium == "audio" else variant
        self._address = urljoin(self._address, chosen.uri)

    def _new_segments(self) -> list[Any]:
        segments = [segment for segment in self._playlist.segments if segment.uri]
        if not segments:
            return []
        last = self.last_sequence
        newest = segments[-1]
        if not self._is_under_way:
            if self._playlist.is_endlist:
                return segments if last is None else []
            return [] if newest.media_sequence == last else [newest]
        assert last is not None
        has_restarted = newest.media_sequence < last - len(segments)  # a stale copy is never that far back
        if has_restarted or segments[0].media_sequence > last + 1:
            why = f"its playlist skipped some {self._medium}. Check the recorder and the network."
            raise cannot_read(self._client.name, why)
        return [segment for segment in segments if segment.media_sequence > last]

    def _parse(self, text: str) -> Any:
        try:
            return m3u8.loads(text)
        except (ValueError, LookupError, TypeError, m3u8.ParseError):
            raise cannot_read(self._client.name, "its playlist is damaged. Check the server.") from None

    def _reload(self) -> None:
        with self._client.open(self._address) as response:
            self._playlist = self._parse(self._client.read_all(response).decode("utf-8-sig", "replace"))
            self._base = response.address

    def _with_retries(self, request: Callable[[], T]) -> T:
        """One failed request loses no audio, since the server keeps the last few segments."""
        if self._is_under_way:
            for _ in range(TRIES - 1):
                try:
                    return request()
                except MonitorError:
                    if self._stopped.wait(POLL_S):
                        raise
        return request()

    def _read(self, segment: Any) -> Iterator[bytes]:
        section = segment.init_section
        if section and not self._header:
            self._header = self._fetch(section.uri, _byte_range(section.byterange, 0))
            yield self._header
        content = self._with_retries(partial(self._fetch, segment.uri, self._range_of(segment)))
        if segment.key and segment.key.method != "NONE":
            content = self._decrypt(content, segment)
        yield content

    def _range_of(self, wanted: Any) -> range | None:
        """A range without an offset begins where that of the segment before it ends."""
        if not wanted.byterange:
            return None
        found = None
        for segment in self._playlist.segments:
            found = _byte_range(segment.byterange, found.stop if found else 0)
            if segment is wanted:
                break
        return found

    def _fetch(self, uri: str, part: range | None = None) -> bytes:
        headers = {"Range": f"bytes={part.start}-{part.stop - 1}"} if part else {}
        with self._client.open(urljoin(self._base, uri), headers) as response:
            content = self._client.read_all(response, MAX_SEGMENT_BYTES)
            if part and response.status != 206:  # the server sent the whole file
                return content[part.start : part.stop]
            return content

    def _decrypt(self, content: bytes, segment: Any) -> bytes:
        """AES-128, by FFmpeg's `crypto` protocol."""
        if segment.key.method != "AES-128":
            raise cannot_read(self._client.name, f"its {self._medium} is copy-protected. Turn that off at the server.")
        options = {
            "protocol_whitelist": "crypto,data",
            "key": self._with_retries(partial(self._fetch, segment.key.uri)).hex(),
            "iv": f"{int(segment.key.iv, 16) if segment.key.iv else segment.media_sequence:032x}",
        }
        address = "crypto:data:application/octet-stream;base64," + base64.b64encode(content).decode()
        try:
            with av.open(address, "r", format="data", container_options=options) as container:
                return b"".join(bytes(packet) for packet in container.demux())
        except av.FFmpegError:
            raise cannot_read(self._client.name, "a segment cannot be decrypted. Check the server's key.") from None


def _byte_range(text: str | None, default_start: int) -> range | None:
    """From HLS's `LENGTH@OFFSET`."""
    if not text:
        return None
    length, _, offset = text.partition("@")
    start = int(offset) if offset else default_start
    return range(start, start + int(length))
