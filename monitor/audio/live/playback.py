"""A recording played against the clock, as if it were live."""

import threading
import time
from collections.abc import Iterator

from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block, Source


class Playback:
    """A source that gives another's audio at `speed` times real time, in the blocks of a live one."""

    def __init__(self, source: Source, schedule: BlockSchedule, speed: float = 1.0) -> None:
        self.name = source.name
        self.started = source.started
        self.rate_hz = source.rate_hz
        self.channels = source.channels
        self._source = source
        self._schedule = schedule
        self._speed = speed
        self._stopped = threading.Event()

    def blocks(self) -> Iterator[Block]:
        """Each block comes when its last sample is due."""
        began_s = time.monotonic()
        for start, samples in self._source.blocks():
            position = start
            end = start + len(samples)
            while position < end:
                block_end = min(self._schedule.after(position, self.rate_hz), end)
                due_s = began_s + block_end / (self.rate_hz * self._speed)
                if self._stopped.wait(due_s - time.monotonic()):
                    return
                yield Block(position, samples[position - start : block_end - start])
                position = block_end

    def stop(self) -> None:
        self._stopped.set()
