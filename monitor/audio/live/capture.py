"""One connection to a live source: a thread that reads it into a ring buffer."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from monitor.audio.live.arrival import MIN_STEP_S, ArrivalClock
from monitor.audio.live.dropouts import steady_clock
from monitor.audio.live.ring import RingBuffer
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block
from monitor.core.errors import MonitorError

STALL_S = 6.0  # a frozen source still claims to be there: only the lack of samples shows it
OPENING_S = 20.0  # the longest wait for the first samples
MAX_READ_S = 4  # of audio in one block, when the reader is behind


class Timing(NamedTuple):
    """When a block's audio sounded."""

    origin_s: float  # of the capture's sample 0, by `steady_clock`
    age_s: float  # of the block's last sample


class Capture:
    """Reads a live source from `start` on. Once `wait` has returned, it is also a `Source`.

    A subclass implements `_run`, which sets `rate_hz` and `channels` and then calls `_deliver` or `_deliver_all`.
    """

    remedy = ""  # what the user is told to do when the source stops delivering
    burst_s = 3.0  # how much old audio the source may send at once on connecting
    pause_s = 0.0  # how long a healthy source may pause between deliveries
    started: datetime | None = None

    def __init__(self, name: str, schedule: BlockSchedule, buffer_s: float) -> None:
        self.name = name
        self.rate_hz = 0
        self.channels = 0
        self.failure: MonitorError | None = None
        self._schedule = schedule
        self._buffer_s = buffer_s
        self._clock = ArrivalClock(self.burst_s)
        self._origin_s = 0.0
        self._earlier_origins: deque[tuple[int, float]] = deque()  # each holds for the samples before its position
        self._ring: RingBuffer | None = None
        self._position = 0
        self._ended = False
        self._stopped = threading.Event()
        self._begun = threading.Event()

    def continue_from(self, previous: "Capture") -> None:
        """Before `start`: take over whatever the source's last connection has learnt."""

    def start(self) -> None:
        """Open the source, on a thread of its own. It never waits."""
        threading.Thread(target=self._work, name=f"capture {self.name}", daemon=True).start()

    def wait(self, timeout_s: float = OPENING_S) -> None:
        """Return once the first samples are there, and otherwise raise the reason."""
        if not self._begun.wait(timeout_s) or not self._ring:
            raise self.stalled()

    def read(self, timeout_s: float) -> Block | None:
        """The next samples, or None after the timeout. `EOFError` once it has ended and all are read."""
        ended = self._ended or self._stopped.is_set()
        deadline_s = time.monotonic() + timeout_s
        if self._begun.wait(timeout_s) and self._ring:
            block = self._ring.read(MAX_READ_S * self.rate_hz, deadline_s - time.monotonic())
            if block:
                return block
        if ended:
            raise EOFError
        return None

    def timing(self, block: Block) -> Timing:
        """When the block that was just read sounded. Its age includes the time that it spent in the buffer."""
        origin_s = self._origin_s
        while self._earlier_origins and self._earlier_origins[0][0] <= block.start:
            self._earlier_origins.popleft()
        if self._earlier_origins:
            origin_s = self._earlier_origins[0][1]
        if self._clock.is_ahead:
            return Timing(origin_s, 0.0)
        sounded_s = origin_s + (block.start + len(block.samples)) / self.rate_hz
        return Timing(origin_s, max(steady_clock() - sounded_s, 0.0))

    def blocks(self) -> Iterator[Block]:
        """The audio until `stop`. If the source ends or stalls first, that is an error."""
        try:
            while block := self.read(STALL_S + self.pause_s) or self.read(0):
                yield block
        except EOFError:
            if self._stopped.is_set():
                return
        self.stop()
        raise self.stalled()

    def stalled(self) -> MonitorError:
        """Why no audio is coming."""
        what = "stopped delivering audio" if self._ring else "delivers no audio"
        return self.failure or MonitorError(f'"{self.name}" {what}. {self.remedy}')

    def stop(self) -> None:
        """End the capture. This does not wait for its thread, which may be in a call that nothing can interrupt."""
        self._stopped.set()
        self._close()

    def _run(self) -> None:
        """On the thread: set the format, and deliver until the source ends or `_stopped` is set."""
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
            self._close()

    def _close(self) -> None:
        if self._ring:
            self._ring.close()
        self._begun.set()

    def _block_end(self, position: int) -> int:
        """The sample at which the block that begins at `position` is due."""
        return self._schedule.after(position, self.rate_hz)

    def _deliver(self, block: Block, origin_s: float, *, wait: bool) -> bool:
        """Put a block in the buffer, and say whether it had to wait for room. `origin_s` is when sample 0 sounded."""
        if self._ring is None:
            self._origin_s = origin_s
            self._ring = RingBuffer(round(self._buffer_s * self.rate_hz), self.channels)
        if origin_s > self._origin_s + MIN_STEP_S:  # time was lost, but not before the audio that is still buffered
            self._earlier_origins.append((block.start, self._origin_s))
        self._origin_s = origin_s
        missing = block.start - self._position
        self._position = block.start + len(block.samples)
        waited = False
        for first in range(0, len(block.samples), self.rate_hz):
            waited |= self._ring.write(block.samples[first : first + self.rate_hz], missing, wait=wait)
            missing = 0
            self._begun.set()
        return waited

    def _deliver_all(self, blocks: Iterable[Block]) -> None:
        """Put each block in the buffer, waiting for room. The audio is timed by when the blocks arrive."""
        held_up = False
        for block in blocks:
            if self._stopped.is_set():
                return
            end_s = (block.start + len(block.samples)) / self.rate_hz
            self._clock.arrived(end_s, steady_clock(), held_up)
            held_up = self._deliver(block, self._clock.origin_s, wait=True)
