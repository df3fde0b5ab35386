"""One connection to a live source: a thread that reads it into a buffer."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from monitor.audio.live.arrival import MIN_STEP_S, ArrivalClock
from monitor.audio.live.dropouts import steady_clock
from monitor.audio.live.ring import RingBuffer
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Block
from monitor.core.errors import MonitorError

STALL_S = 6.0  # a frozen source still claims to be there: only the lack of samples shows it
OPENING_S = 20.0  # the longest wait for the first samples
MAX_READ_S = 4  # of audio in one block, when the reader is behind

Item = TypeVar("Item")  # what a connection delivers at once


class Timing(NamedTuple):
    """When a block's audio sounded, or a picture was taken."""

    origin_s: float  # of the connection's second 0, by `steady_clock`
    age_s: float  # of the block's or the picture's end


class Connection(Generic[Item]):
    """One opening of a live source, of audio or of video. Its thread reads the source from `start` on."""

    medium = "audio"  # what it delivers, for messages
    remedy = ""  # what the user is told to do when the source stops delivering
    burst_s = 3.0  # how much of the past the source may send at once on connecting
    pause_s = 0.0  # how long a healthy source may pause between deliveries

    def __init__(self, name: str) -> None:
        self.name = name
        self.rate_hz = 0  # these two are those of audio, once it has come
        self.channels = 0
        self.failure: MonitorError | None = None
        self._clock = ArrivalClock(self.burst_s)
        self._origin_s = 0.0
        self._earlier_origins: deque[tuple[float, float]] = deque()  # each holds for what starts before its second
        self._has_delivered = False
        self._ended = False
        self._stopped = threading.Event()
        self._begun = threading.Event()

    def continue_from(self, previous: "Connection[Any]") -> None:
        """Before `start`: take over whatever the source's last connection has learnt."""

    def start(self) -> None:
        """Open the source, on a thread of its own. It never waits."""
        threading.Thread(target=self._work, name=f"capture {self.name}", daemon=True).start()

    def wait(self, timeout_s: float = OPENING_S) -> None:
        """Return once there is something to read, and otherwise raise the reason."""
        if not self._begun.wait(timeout_s) or not self._has_delivered:
            raise self.stalled()

    def read(self, timeout_s: float) -> Item | None:
        """What comes next, or None after the timeout. `EOFError` once it has ended and all is read."""
        ended = self._ended or self._stopped.is_set()
        deadline_s = time.monotonic() + timeout_s
        if self._begun.wait(timeout_s) and (item := self._take(deadline_s - time.monotonic())):
            return item
        if ended:
            raise EOFError
        return None

    def span_s(self, item: Item) -> tuple[float, float]:
        """The connection's seconds at which it starts and ends."""
        raise NotImplementedError

    def timing(self, item: Item) -> Timing:
        """When what was just read happened. Its age includes the time that it spent in the buffer."""
        start_s, end_s = self.span_s(item)
        origin_s = self._origin_s
        while self._earlier_origins and self._earlier_origins[0][0] <= start_s:
            self._earlier_origins.popleft()
        if self._earlier_origins:
            origin_s = self._earlier_origins[0][1]
        if self._clock.is_ahead:
            return Timing(origin_s, 0.0)
        return Timing(origin_s, max(steady_clock() - (origin_s + end_s), 0.0))

    def items(self) -> Iterator[Item]:
        """All that comes until `stop`. If the source ends or stalls first, that is an error."""
        try:
            while item := self.read(STALL_S + self.pause_s) or self.read(0):
                yield item
        except EOFError:
            if self._stopped.is_set():
                return
        self.stop()
        raise self.stalled()

    def stalled(self) -> MonitorError:
        """Why nothing is coming."""
        what = "stopped delivering" if self._has_delivered else "delivers no"
        return self.failure or MonitorError(f'"{self.name}" {what} {self.medium}. {self.remedy}')

    def stop(self) -> None:
        """End the connection. This does not wait for its thread, which may be in a call that nothing can interrupt."""
        self._stopped.set()
        self._close()

    def _run(self) -> None:
        """On the thread: deliver until the source ends or `_stopped` is set."""
        raise NotImplementedError

    def _take(self, timeout_s: float) -> Item | None:
        """The oldest that is in the buffer. None after the timeout, or once the buffer is closed and empty."""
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
        """Wake whatever waits."""
        self._begun.set()

    def _note_delivery(self, start_s: float, origin_s: float) -> None:
        """Something that starts at this second is about to enter the buffer. `origin_s` is when second 0 was."""
        if self._has_delivered and origin_s > self._origin_s + MIN_STEP_S:
            # Time was lost, but not before what is still buffered.
            self._earlier_origins.append((start_s, self._origin_s))
        self._origin_s = origin_s
        self._has_delivered = True

    def _fits_clock(self, end_s: float) -> bool:
        """The source can have lost all up to this second only if the time for that has passed."""
        return self._clock.could_have_sounded(end_s, steady_clock())


class Capture(Connection[Block]):
    """A connection that reads audio into a ring buffer. Once `wait` has returned, it is also a `Source`.

    A subclass implements `_run`, which sets `rate_hz` and `channels` and then calls `_deliver` or `_deliver_all`.
    """

    started: datetime | None = None

    def __init__(self, name: str, schedule: BlockSchedule, buffer_s: float) -> None:
        super().__init__(name)
        self._schedule = schedule
        self._buffer_s = buffer_s
        self._ring: RingBuffer | None = None
        self._position = 0

    def span_s(self, item: Block) -> tuple[float, float]:
        return item.start / self.rate_hz, (item.start + len(item.samples)) / self.rate_hz

    def blocks(self) -> Iterator[Block]:
        return self.items()

    def _take(self, timeout_s: float) -> Block | None:
        return self._ring.read(MAX_READ_S * self.rate_hz, timeout_s) if self._ring else None

    def _close(self) -> None:
        if self._ring:
            self._ring.close()
        super()._close()

    def _block_end(self, position: int) -> int:
        """The sample at which the block that begins at `position` is due."""
        return self._schedule.after(position, self.rate_hz)

    def _deliver(self, block: Block, origin_s: float, *, wait: bool) -> bool:
        """Put a block in the buffer, and say whether it had to wait for room. `origin_s` is when sample 0 sounded."""
        if self._ring is None:
            self._ring = RingBuffer(round(self._buffer_s * self.rate_hz), self.channels)
        self._note_delivery(block.start / self.rate_hz, origin_s)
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
            _, end_s = self.span_s(block)
            self._clock.arrived(end_s, steady_clock(), held_up)
            held_up = self._deliver(block, self._clock.origin_s, wait=True)
