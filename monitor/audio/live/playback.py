"""A recording played against the clock, as if it were live."""

import threading
import time
from collections.abc import Iterator

from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block, Source


class Playback:
    def __init__(self, source: Source, pace: BlockSchedule, speed: float = 1.0) -> None:
        self.name, self.started = source.name, source.started
        self.rate_hz, self.channels = source.rate_hz, source.channels
        self._source, self._pace, self._speed = source, pace, speed
        self._stopped = threading.Event()

    def blocks(self) -> Iterator[Block]:
        """Each block comes when its last sample is due."""
        began = time.monotonic()
        for start, samples in self._source.blocks():
            at, end = start, start + len(samples)
            while at < end:
                upto = min(self._pace.after(at, self.rate_hz), end)
                if self._stopped.wait(began + upto / (self.rate_hz * self._speed) - time.monotonic()):
                    return
                yield Block(at, samples[at - start : upto - start])
                at = upto

    def stop(self) -> None:
        self._stopped.set()
