"""The sound of live video: a track of the same connection, or a capture of its own."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import av

from monitor.audio.decoding import BlockBuilder, peek
from monitor.audio.live.capture import MAX_READ_S, OPENING_S, Capture
from monitor.audio.live.reconnecting import LAST_RETRY_S
from monitor.audio.live.ring import RingBuffer
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.live.source import Sound
from monitor.audio.source import Block
from monitor.video.sound import SoundTrack

SCHEDULE = BlockSchedule(step_s=0.1)
BUFFER_S = 30.0  # longer than the pictures' buffer, so that no sound is lost while its picture waits


class LiveSound:
    """No sound. Its kinds give what has come up to a picture's end, and never wait."""

    fault = ""  # why none comes, with the remedy

    def start(self) -> None:
        """Begin to capture."""

    def until(self, end_s: float, origin_s: float) -> list[Sound]:
        """The sound up to second `end_s` of the pictures, whose second 0 was at `origin_s` by `steady_clock`."""
        return []

    def stop(self) -> None:
        """Any thread may call it."""


class OwnSound(LiveSound):
    """An audio track that comes between the pictures. Their timestamps say how the two lie."""

    def __init__(self, name: str, pictures_origin_s: Callable[[], float | None]) -> None:
        """`pictures_origin_s` gives the timestamp of the pictures' second 0."""
        self._name = name
        self._pictures_origin_s = pictures_origin_s
        self._track: SoundTrack | None = None
        self._offset_s = 0.0  # the pictures' second at which sample 0 lies

    def fill(self, frames: Iterator[av.AudioFrame], is_loss: Callable[[float], bool]) -> None:
        """On the capture's thread: buffer the frames until they end. `is_loss` takes a second of the pictures."""
        first, frames = peek(frames)
        if first is None:
            return
        builder = BlockBuilder(self._name, first, lambda at_s: is_loss(self._offset_s + at_s))
        ring = RingBuffer(round(BUFFER_S * builder.rate_hz), builder.channels)
        track = SoundTrack(builder.rate_hz, partial(ring.read, MAX_READ_S * builder.rate_hz, 0.0))
        position = 0
        for block in builder.blocks(frames, partial(SCHEDULE.after, rate_hz=builder.rate_hz)):
            ring.write(block.samples, block.start - position)
            position = block.start + len(block.samples)
            origin_s = self._pictures_origin_s()
            if origin_s is not None:
                self._offset_s = builder.origin_s - origin_s
                self._track = track

    def until(self, end_s: float, origin_s: float) -> list[Sound]:
        return self._track.until(end_s, self._offset_s) if self._track else []


class SeparateSound(LiveSound):
    """A microphone, or a stream's audio at another address. It lies where it arrives, and is reopened if it fails."""

    def __init__(self, connect: Callable[[], Capture]) -> None:
        self._connect = connect
        self._capture = connect()
        self._track: SoundTrack | None = None
        self._origin_s = 0.0  # when its sample 0 sounded
        self._first: Block | None = None  # which was read to learn that
        self._end_s = 0.0  # of the latest picture
        self._heard_s = math.inf  # and of the latest by which a block had come, or the capture was opened
        self._is_stopped = False

    def start(self) -> None:
        self._capture.start()
        if self._is_stopped:  # `stop` may have reached only the last capture
            self._capture.stop()

    def until(self, end_s: float, origin_s: float) -> list[Sound]:
        self._end_s = end_s
        self._heard_s = min(self._heard_s, end_s)
        sounds = []
        if self._track is None and (first := self._read()):
            self._first = first
            self._track = SoundTrack(self._capture.rate_hz, self._read)
        if self._track:
            sounds = self._track.until(end_s, self._origin_s - origin_s)
        patience_s = LAST_RETRY_S if self._capture.failure else OPENING_S + self._capture.pause_s
        if end_s - self._heard_s > patience_s:
            self._reconnect()
        return sounds

    def stop(self) -> None:
        self._is_stopped = True
        self._capture.stop()

    def _read(self) -> Block | None:
        first = self._first
        if first:
            self._first = None
            return first
        try:
            block = self._capture.read(0.0)
        except EOFError:
            self.fault = str(self._capture.stalled())
            return None
        if block:
            self.fault = ""
            self._origin_s = self._capture.timing(block).origin_s
            self._heard_s = self._end_s
        return block

    def _reconnect(self) -> None:
        previous = self._capture
        self.fault = str(previous.stalled())
        previous.stop()
        self._capture = self._connect()
        self._capture.continue_from(previous)
        self._track = None
        self._heard_s = self._end_s
        self.start()
