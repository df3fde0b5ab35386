"""Capture from an RTSP or HTTP stream."""

import os

import av

from monitor.audio.decoding import BlockBuilder, frames_of, peek
from monitor.audio.live.capture import OPENING_S, Capture
from monitor.audio.live.schedule import BlockSchedule
from monitor.core.errors import MonitorError

SCHEMES = ("http", "https", "rtsp", "rtsps")
OPTIONS = {
    "protocol_whitelist": "http,https,tcp,tls,rtp,udp,crypto,httpproxy",  # no playlist may open a file
    "rtsp_transport": "tcp",  # UDP loses packets
    "allowed_media_types": "audio",
    "tls_verify": "1",
    "ignore_length": "1",  # a WAV header cannot know how long a stream will last
    "max_size": "8000",  # bytes in a WAV packet. At most rates it divides a second, so no window waits for the next
    "max_probe_packets": "1",
    "analyzeduration": "100000",
}


class Stream(Capture):
    """The address may hold a password, so only `name` is ever shown."""

    remedy = "Check the recorder, the network, the address and the password."
    burst_s = 30.0

    def __init__(self, name: str, address: str, pace: BlockSchedule, buffer_s: float, timeout_s: float) -> None:
        self._address, self._timeout_s = address, timeout_s
        super().__init__(name, pace, buffer_s)

    def _run(self) -> None:
        import certifi

        options = OPTIONS | {"ca_file": os.environ.get("SSL_CERT_FILE") or certifi.where()}
        timeouts = (OPENING_S, self._timeout_s + 2)  # they end this thread; the watchdog does not wait for them
        try:
            with av.open(self._address, container_options=options, timeout=timeouts) as feed:
                first, frames = peek(frames_of(feed))
                if first is None:
                    raise MonitorError(f'"{self.name}" carries no audio. Turn audio on at the recorder or camera.')
                gatherer = BlockBuilder(self.name, first)
                self.rate_hz, self.channels = gatherer.rate_hz, gatherer.channels
                self._deliver_all(gatherer.blocks(frames, lambda at: self._pace.after(at, self.rate_hz)))
        except av.FFmpegError as error:
            cause = "it timed out" if isinstance(error, av.ExitError) else error.strerror
            raise MonitorError(f'Cannot read "{self.name}": {cause}. {self.remedy}') from None
