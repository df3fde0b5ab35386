"""The preallocated buffer between the capture thread and the pipeline."""

import threading
from collections import deque

import numpy as np

from monitor.audio.source import Block
from monitor.core.arrays import Floats


class RingBuffer:
    """One writer, one reader. Unless it asks to wait for room, the writer overwrites the oldest samples.

    Blocks carry their place in the stream, so whatever was overwritten or skipped shows as a gap.
    """

    def __init__(self, capacity: int, channels: int) -> None:
        self._data = np.zeros((capacity, channels), np.float32)  # (capacity, channels)
        self._written = 0  # samples that have entered the buffer
        self._read = 0  # and that have left it
        self._base = 0  # the sample that lies at the start of the array
        self._skips: deque[tuple[int, int]] = deque()  # (value of _written, samples missing before it)
        self._skipped = 0  # the missing samples that the reader has passed
        self._closed = False
        self._changed = threading.Condition()

    def write(self, samples: Floats, missing: int = 0, *, wait: bool = False) -> bool:
        """Append (n, channels), and say whether it waited for room. `missing` samples were lost just before them."""
        capacity = len(self._data)
        kept = samples[-capacity:]
        with self._changed:
            waited = wait and not self._has_room(len(kept))
            if waited:
                self._changed.wait_for(lambda: self._has_room(len(kept)) or self._closed)
            if self._closed:
                return waited
            if self._written == self._read:  # so a reader that keeps up leaves most of the memory untouched
                self._base = self._written
            if missing:
                self._skips.append((self._written, missing))
            self._written += len(samples)
            at = (self._written - len(kept) - self._base) % capacity
            head = min(len(kept), capacity - at)
            self._data[at : at + head] = kept[:head]
            self._data[: len(kept) - head] = kept[head:]
            self._changed.notify_all()
            return waited

    def _has_room(self, count: int) -> bool:
        return self._written - self._read + count <= len(self._data)

    def read(self, limit: int, timeout_s: float) -> Block | None:
        """The oldest unread samples, at most `limit`. None after `timeout_s`, or once closed and empty."""
        capacity = len(self._data)
        with self._changed:
            self._changed.wait_for(lambda: self._written > self._read or self._closed, timeout_s)
            if self._written == self._read:
                return None
            begin = max(self._read, self._written - capacity)
            while self._skips and self._skips[0][0] <= begin:
                self._skipped += self._skips.popleft()[1]
            end = self._skips[0][0] if self._skips else self._written
            at = (begin - self._base) % capacity
            samples = self._data[at : at + min(end - begin, limit)].copy()
            self._read = begin + len(samples)
            self._changed.notify_all()
            return Block(begin + self._skipped, samples)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
