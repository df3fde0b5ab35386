"""Audio or video over a station's whole life: connections that begin and end, and the silences between them."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any

from monitor.audio.live.arrival import MAX_LAG_S, PACE_TOLERANCE
from monitor.audio.live.capture import OPENING_S, STALL_S, Connection
from monitor.audio.live.dropouts import steady_clock
from monitor.audio.live.source import Connected, Disconnected, Footage, LossState, SourceEvent, events_of
from monitor.audio.source import Block, Source

FIRST_RETRY_S = 1.0
LAST_RETRY_S = 10.0
CATCH_UP_S = 5.0  # that a lagging connection is given to show that it is catching up
PROBATION_S = 20.0  # for which the connection after a lagging one must keep pace
BURST_ARRIVES_S = 0.1  # after a connection's first samples, the rest of what was buffered with them
_POLL_S = 1.25  # longer than any block, so that a healthy source never times out

AnyCapture = Connection[Any]  # of blocks or of footage


class FiniteSource:
    """A source that is over when it ends."""

    age_s = 0.0
    lagging = False

    def __init__(self, source: Source) -> None:
        self._source = source
        self.origin = source.started.timestamp() if source.started else None

    def events(self) -> Iterator[SourceEvent]:
        return events_of(self._source)

    def start(self) -> None:
        """Its audio is there already."""

    def stop(self) -> None:
        self._source.stop()


class _LagWatch:
    """Tells a connection that has fallen behind for good from one that is catching up."""

    def __init__(self) -> None:
        self._since_s: float | None = None
        self._age_then_s = 0.0

    def is_hopeless(self, age_s: float, now_s: float) -> bool:
        if age_s <= MAX_LAG_S:
            self._since_s = None
            return False
        if self._since_s is not None:
            elapsed_s = now_s - self._since_s
            if elapsed_s < CATCH_UP_S:
                return False
            if age_s > self._age_then_s - elapsed_s / 2:
                return True
        self._since_s = now_s
        self._age_then_s = age_s
        return False


class ReconnectingSource:
    """A capture under a watchdog, opened again whenever it fails, freezes or falls behind.

    One that is `final`, as a pipe is, cannot be opened again: it is waited for, and the events end when it does.

    A new connection starts at age 0 even if the source is still too slow. So `lagging` stays true, while its audio is
    passed on, until it has kept pace for PROBATION_S.
    """

    capture: AnyCapture  # the latest, from `start` on

    def __init__(self, connect: Callable[[], AnyCapture], timeout_s: float = STALL_S, *, final: bool = False) -> None:
        self.origin: float | None = time.time()
        self.age_s = 0.0
        self.lagging = False
        self._connect = connect
        self._timeout_s = timeout_s
        self._final = final
        self._stopped = threading.Event()
        self._retry_s = FIRST_RETRY_S
        self._end_s = 0.0  # of the audio so far, on the timeline
        self._zero_s = steady_clock()  # when the timeline's second 0 was
        self._last_audio_s = self._zero_s  # when samples last came

    def start(self) -> None:
        self.capture = self._connect()
        self.capture.start()

    def stop(self) -> None:
        self._stopped.set()
        if hasattr(self, "capture"):
            self.capture.stop()

    def events(self) -> Iterator[SourceEvent]:
        try:
            while True:
                fell_behind = yield from self._follow(self.capture)
                self.capture.stop()
                if self._stopped.is_set():
                    return
                if self._final:
                    if self.capture.failure:
                        raise self.capture.failure
                    return
                if fell_behind:
                    self.lagging = True
                    yield from self._back_off(self._lag_reason(), "lagging")
                else:
                    yield from self._back_off(str(self.capture.stalled()), "disconnected")
                if self._stopped.is_set():
                    return
                self._reconnect()
        finally:
            self.capture.stop()

    def _follow(self, capture: AnyCapture) -> Generator[SourceEvent, None, bool]:
        """The events of one connection. Returns whether it was given up for lagging."""
        block = yield from self._next_block(capture, opening=True)
        if block is None:
            return False
        connected_s = steady_clock()
        at_s = 0.0
        if self._end_s:
            self._stopped.wait(BURST_ARRIVES_S)  # or else the buffered audio would also be counted in the gap
            at_s = round(max(self._end_s, capture.timing(block).origin_s - self._zero_s), 2)
        self._place(capture, block, at_s)
        yield Connected(capture.rate_hz, capture.channels, at_s)
        watch = _LagWatch()
        while block is not None:
            self._place(capture, block, at_s)
            now_s = steady_clock()
            if now_s - connected_s >= PROBATION_S and self.age_s < PACE_TOLERANCE * (now_s - connected_s):
                self.lagging = False
            yield block
            if not self._final and watch.is_hopeless(self.age_s, now_s):
                return True
            block = yield from self._next_block(capture, opening=False)
        return False

    def _next_block(self, capture: AnyCapture, opening: bool) -> Generator[SourceEvent, None, Block | Footage | None]:
        """Report a stall for as long as it lasts. Returns None if the capture has ended or is to be given up."""
        waited_s = 0.0  # counted in polls, so that a suspended process does not take its own sleep for a stall
        while True:
            try:
                block: Block | Footage | None = capture.read(_POLL_S)
            except EOFError:
                return None
            if block is not None:
                return block
            waited_s += _POLL_S
            report_s = self._timeout_s + capture.pause_s
            give_up_s = report_s
            if opening:
                report_s += _POLL_S
                give_up_s = max(give_up_s, OPENING_S)
            if waited_s >= report_s:
                yield self._lost(str(capture.stalled()), "disconnected")
            if waited_s >= give_up_s and not self._final:
                return None

    def _place(self, capture: AnyCapture, block: Block | Footage, at_s: float) -> None:
        """Set the timeline by this block of a connection that began at second `at_s`."""
        timing = capture.timing(block)
        self.age_s = timing.age_s
        self._zero_s = timing.origin_s - at_s
        self._end_s = at_s + capture.span_s(block)[1]
        self._last_audio_s = steady_clock()
        self._retry_s = FIRST_RETRY_S
        self._set_origin()

    def _lag_reason(self) -> str:
        return (
            f'"{self.capture.name}" is {self.age_s:.0f} s behind, and is opened again to catch up. '
            "Check the network's speed and this computer's load."
        )

    def _back_off(self, reason: str, state: LossState) -> Iterator[SourceEvent]:
        for _ in range(round(self._retry_s)):
            yield self._lost(reason, state)
            if self._stopped.wait(1):
                return
        self._retry_s = min(2 * self._retry_s, LAST_RETRY_S)

    def _reconnect(self) -> None:
        capture = self._connect()
        capture.continue_from(self.capture)
        self.capture = capture
        capture.start()
        if self._stopped.is_set():  # `stop` may have reached only the last one
            capture.stop()

    def _lost(self, reason: str, state: LossState) -> Disconnected:
        self._set_origin()
        return Disconnected(reason, steady_clock() - self._last_audio_s, state)

    def _set_origin(self) -> None:
        """It is worked out afresh each time, so that a step of the computer's clock shows at once."""
        self.origin = self._zero_s + time.time() - steady_clock()
