"""A recording played against the clock, as if it were live."""

import threading
import time
from collections.abc import Iterator

from monitor.audio.source import Block, Source

BLOCK_S = 0.05


class Playback:
    def __init__(self, source: Source, speed: float = 1.0) -> None:
        self.name, self.started = source.name, source.started
        self.rate_hz, self.channels = source.rate_hz, source.channels
        self._source, self._speed = source, speed
        self._stopped = threading.Event()

    def blocks(self) -> Iterator[Block]:
        """Each block comes when its last sample is due."""
        per_second = self.rate_hz * self._speed
        step, began = round(per_second * BLOCK_S), time.monotonic()
        for start, samples in self._source.blocks():
            for at in range(0, len(samples), step):
                part = samples[at : at + step]
                if self._stopped.wait(began + (start + at + len(part)) / per_second - time.monotonic()):
                    return
                yield Block(start + at, part)

    def stop(self) -> None:
        self._stopped.set()
