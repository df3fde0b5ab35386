"""A video file played against the clock, as if it were live."""

import threading
import time
from collections.abc import Iterator
from datetime import datetime

from monitor.audio.live.source import Connected, Footage, SourceEvent, Waiting

MAX_WAIT_S = 1.0  # without an event, so that a gap in the file is not taken for a blocked source


class VideoPlayback:
    """A live source that gives each picture when it is due, and is over when they end."""

    age_s = 0.0
    lagging = False

    def __init__(self, footage: Iterator[Footage], started: datetime | None) -> None:
        self.origin = started.timestamp() if started else None
        self._footage = footage
        self._stopped = threading.Event()

    def events(self) -> Iterator[SourceEvent]:
        yield Connected(0, 0, 0.0)
        began_s = time.monotonic()
        for footage in self._footage:
            due_s = began_s + footage.picture.start_s
            while due_s - time.monotonic() > MAX_WAIT_S and not self._stopped.wait(MAX_WAIT_S):
                yield Waiting()
            if self._stopped.wait(due_s - time.monotonic()):
                return
            yield footage

    def start(self) -> None:
        """Its pictures are there already."""

    def stop(self) -> None:
        self._stopped.set()
