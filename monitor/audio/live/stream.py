"""Capture of audio from a stream on the network."""

from collections.abc import Callable
from email.message import Message

import av

from monitor.audio import wave
from monitor.audio.decoding import BlockBuilder, frames_of, peek
from monitor.audio.live import web
from monitor.audio.live.capture import Capture
from monitor.audio.live.network import NetworkConnection
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block
from monitor.core.errors import MonitorError

WAVE_OPTIONS = {
    "ignore_length": "1",  # a header cannot know how long a stream will last
    "max_size": "8000",  # bytes in a packet. At most rates it divides a second, so no window waits for the next
}
_RAW_FORMATS = {  # content types without a header: FFmpeg's format, and the rate if none is stated
    "audio/basic": ("mulaw", "8000"),
    "audio/pcmu": ("mulaw", "8000"),
    "audio/pcma": ("alaw", "8000"),
    "audio/l16": ("s16be", ""),
    "audio/l24": ("s24be", ""),
}


class Stream(NetworkConnection[Block], Capture):
    """The first audio track of a stream."""

    def __init__(self, name: str, address: str, schedule: BlockSchedule, buffer_s: float, timeout_s: float) -> None:
        super().__init__(name, schedule, buffer_s)
        self._aim_at(address, timeout_s, "audio")

    def _format_of(self, head: bytes, headers: Message) -> tuple[str | None, dict[str, str]]:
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

    def _decode(self, container: av.container.InputContainer, is_loss: Callable[[float], bool]) -> None:
        first, frames = peek(frames_of(container))
        if first is None:
            raise MonitorError(f'"{self.name}" carries no audio. Turn audio on at the recorder or camera.')
        builder = BlockBuilder(self.name, first, is_loss)
        self.rate_hz = builder.rate_hz
        self.channels = builder.channels
        self._deliver_all(builder.blocks(frames, self._block_end))
