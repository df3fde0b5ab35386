"""Audio over a station's whole life: connections that begin and end, and the silences between them."""

import threading
import time
from collections.abc import Callable, Iterator

from monitor.audio.live.capture import OPENING_S, STALL_S, Capture
from monitor.audio.live.dropouts import steady_clock
from monitor.audio.live.source import Connected, Disconnected, SourceEvent
from monitor.audio.source import Source

FIRST_RETRY_S, LAST_RETRY_S = 1.0, 10.0
_LOOK_S = 1.25  # longer than any block, so that a healthy source never times out


class FiniteSource:
    """A source that is over when it ends."""

    age_s = 0.0
    lagging = False

    def __init__(self, source: Source) -> None:
        self._source, self.origin = source, source.started.timestamp() if source.started else None

    def events(self) -> Iterator[SourceEvent]:
        yield Connected(self._source.rate_hz, self._source.channels, 0.0)
        yield from self._source.blocks()

    def start(self) -> None:
        """Its audio is there already."""

    def stop(self) -> None:
        self._source.stop()


class ReconnectingSource:
    """A capture under a watchdog, opened again whenever it fails. One that is `final`, as a pipe is, is waited for."""

    def __init__(self, connect: Callable[[], Capture], timeout_s: float = STALL_S, *, final: bool = False) -> None:
        self._connect, self._timeout_s, self._final = connect, timeout_s, final
        self._stopped = threading.Event()
        self.age_s = 0.0
        self.lagging = False
        self._zero_s = self._heard_s = steady_clock()  # second 0, and when samples last came
        self._end_s, self._retry_s = 0.0, FIRST_RETRY_S
        self.origin: float | None = time.time()

    def start(self) -> None:
        self.capture = self._connect()

    def events(self) -> Iterator[SourceEvent]:
        try:
            while True:
                yield from self._follow(self.capture)
                self.capture.stop()
                if self._final and self.capture.failure:
                    raise self.capture.failure
                if self._final or self._stopped.is_set():
                    return
                yield from self._wait(str(self.capture.stalled()))
        finally:
            self.capture.stop()

    def _follow(self, capture: Capture) -> Iterator[SourceEvent]:
        # Counting waits rather than seconds keeps a suspended process from mistaking its own sleep for a stall.
        at_s, waited_s = None, 0.0
        while self._final or waited_s < max(self._timeout_s, OPENING_S * (at_s is None)):
            try:
                block = capture.read(_LOOK_S)
            except EOFError:
                return
            if block is None:
                waited_s += _LOOK_S
                if waited_s >= self._timeout_s + _LOOK_S * (at_s is None):
                    yield self._lost(str(capture.stalled()))
                continue
            opened = at_s is None
            if at_s is None:
                at_s = round(max(self._end_s, capture.origin_s - self._zero_s), 2) if self._end_s else 0.0
            waited_s, self._retry_s, self._heard_s = 0.0, FIRST_RETRY_S, steady_clock()
            self._zero_s = capture.origin_s - at_s
            self._end_s = at_s + (block.start + len(block.samples)) / capture.rate_hz
            self._set_clock()
            if opened:
                yield Connected(capture.rate_hz, capture.channels, at_s)
            yield block

    def _wait(self, reason: str) -> Iterator[SourceEvent]:
        for _ in range(round(self._retry_s)):
            if self._stopped.is_set():
                return
            yield self._lost(reason)
            self._stopped.wait(1)
        self._retry_s = min(2 * self._retry_s, LAST_RETRY_S)
        if not self._stopped.is_set():
            self.capture = self._connect()
        if self._stopped.is_set():
            self.capture.stop()

    def _lost(self, reason: str) -> Disconnected:
        self._set_clock()
        return Disconnected(reason, steady_clock() - self._heard_s)

    def _set_clock(self) -> None:
        """Worked out afresh each time, so that a step of the computer's clock shows at once."""
        self.origin = self._zero_s + time.time() - steady_clock()

    def stop(self) -> None:
        self._stopped.set()
        self.capture.stop()
