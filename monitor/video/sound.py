"""The sound that goes with pictures: a file's or a stream's own track, or a microphone beside a camera."""

import math
from collections.abc import Callable

from monitor.audio.live.source import Sound
from monitor.audio.source import Block

MAX_SKEW_S = 0.5  # by which the clocks of sound and pictures may drift apart, before the sound is placed anew
MAX_LATE_S = 10.0  # sound from longer before a picture is dropped


class SoundTrack:
    """Hands out sound as far as the pictures have got. It never waits for any."""

    def __init__(self, rate_hz: int, read: Callable[[], Block | None]) -> None:
        """`read` gives the next block, or None if there is none for now."""
        self._rate_hz = rate_hz
        self._read = read
        self._held: Block | None = None  # it lies ahead of the pictures
        self._origin_s = math.inf
        self._first: int | None = None  # the first sample that was handed out since the sound was placed

    def until(self, end_s: float, origin_s: float) -> list[Sound]:
        """The sound up to second `end_s` of the pictures, given that its sample 0 lies at their second `origin_s`."""
        if abs(origin_s - self._origin_s) > MAX_SKEW_S:
            self._origin_s = origin_s
            self._first = None
        earliest = math.ceil((max(end_s - MAX_LATE_S, 0.0) - self._origin_s) * self._rate_hz)
        stop = math.ceil((end_s - self._origin_s) * self._rate_hz)
        sounds = []
        while block := self._next_before(stop):
            late = max(earliest - block.start, 0)
            if late < len(block.samples):
                sounds.append(self._placed(Block(block.start + late, block.samples[late:])))
        return sounds

    def _next_before(self, stop: int) -> Block | None:
        block = self._held or self._read()
        self._held = None
        if block is None:
            return None
        count = stop - block.start
        if count <= 0:
            self._held = block
            return None
        if count < len(block.samples):
            self._held = Block(stop, block.samples[count:])
        return Block(block.start, block.samples[:count])

    def _placed(self, block: Block) -> Sound:
        if self._first is None:
            self._first = block.start
        at_s = self._origin_s + self._first / self._rate_hz
        return Sound(self._rate_hz, at_s, Block(block.start - self._first, block.samples))
