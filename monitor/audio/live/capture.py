"""One connection to a live source: a thread that reads it into a ring buffer."""

import threading
import time
from collections.abc import Iterable, Iterator
from datetime import datetime

from monitor.audio.live.dropouts import DropoutCounter, steady_clock
from monitor.audio.live.ring import RingBuffer
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block
from monitor.core.errors import MonitorError

STALL_S = 6.0  # a frozen source still claims to be there: only the lack of samples shows it
OPENING_S = 20.0
MAX_DRIFT = 0.005


class Capture:
    """It captures from the moment it is made. Once `wait` has returned, it is also a `Source`."""

    remedy = ""  # for when it stops delivering
    burst_s = 3.0  # of buffered audio that it may send at once on connecting
    started: datetime | None = None

    def __init__(self, name: str, pace: BlockSchedule, buffer_s: float) -> None:
        self.name, self._pace, self._buffer_s = name, pace, buffer_s
        self.rate_hz = self.channels = 0
        self.origin_s = 0.0  # of sample 0, by `steady_clock`
        self.failure: MonitorError | None = None
        self._ring: RingBuffer | None = None
        self._position, self._stopped, self._ended = 0, False, False
        self._begun = threading.Event()
        threading.Thread(target=self._work, daemon=True).start()

    def _run(self) -> None:
        """On the thread: set the format, and `_deliver` until the source ends or `_stopped`."""
        raise NotImplementedError

    def _work(self) -> None:
        try:
            self._run()
        except MonitorError as error:
            self.failure = error
        except Exception as error:  # its words may quote an address with a password
            self.failure = MonitorError(f'Reading "{self.name}" failed ({type(error).__name__}). {self.remedy}')
        finally:
            self._ended = True
            if self._ring:
                self._ring.close()
            self._begun.set()

    def _deliver(self, block: Block, origin_s: float, *, wait: bool) -> None:
        self._ring = self._ring or RingBuffer(round(self._buffer_s * self.rate_hz), self.channels)
        self.origin_s, missing, self._position = (
            origin_s,
            block.start - self._position,
            block.start + len(block.samples),
        )
        for at in range(0, len(block.samples), self.rate_hz):
            self._ring.write(block.samples[at : at + self.rate_hz], 0 if at else missing, wait=wait)
        self._begun.set()

    def _deliver_all(self, blocks: Iterable[Block]) -> None:
        """For a source that can be kept waiting. Audio that comes late moves the clock, and is not taken for a gap."""
        losses, slipped, earliest_s = DropoutCounter(self.rate_hz), 0, None
        for block in blocks:
            if self._stopped:
                return
            slipped += losses.missing_before(block.start + len(block.samples) - self._position, steady_clock(), False)
            earliest_s = losses.origin_s - self.burst_s if earliest_s is None else earliest_s
            # What comes faster than any drift or buffer explains is a recording, and its times run on ahead.
            floor_s = earliest_s - MAX_DRIFT * block.start / self.rate_hz
            self._deliver(block, max(losses.origin_s + slipped / self.rate_hz, floor_s), wait=True)

    def read(self, timeout_s: float) -> Block | None:
        """The next samples, or None after the timeout. `EOFError` once it has ended and all are read."""
        ended = self._ended or self._stopped
        began = time.monotonic()
        ring = self._ring if self._begun.wait(timeout_s) else None
        if ring and (block := ring.read(4 * self.rate_hz, timeout_s - (time.monotonic() - began))):
            return block
        if ended:
            raise EOFError
        return None

    def stalled(self) -> MonitorError:
        what = "stopped delivering audio" if self._ring else "delivers no audio"
        return self.failure or MonitorError(f'"{self.name}" {what}. {self.remedy}')

    def wait(self, timeout_s: float = OPENING_S) -> None:
        """Until the first samples are there."""
        if not self._begun.wait(timeout_s) or not self._ring:
            raise self.stalled()

    def blocks(self) -> Iterator[Block]:
        try:
            while block := self.read(STALL_S) or self.read(0):
                yield block
        except EOFError:
            if self._stopped:
                return
        self.stop()
        raise self.stalled()

    def stop(self) -> None:
        self._stopped = True
        if self._ring:
            self._ring.close()
        self._begun.set()
