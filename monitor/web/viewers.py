"""The clients of the two streams. Each has its own bounded queue, so that a stalled one delays nobody."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress

from monitor.core.records import Record

MAX_BEHIND_BYTES = 1 << 20


class Viewer:
    """One client. It is made on the server's thread, and any one other thread may `put`."""

    def __init__(self, wants: Callable[[Record], bool] = lambda record: True) -> None:
        self.wants = wants
        self.loop = asyncio.get_running_loop()
        self.woken = asyncio.Event()
        self.dropped = asyncio.Event()  # it has fallen too far behind
        self.is_ending = False  # it gets what waits, and nothing more
        self._waiting: deque[bytes] = deque()
        self._put_bytes = 0
        self._taken_bytes = 0

    @property
    def is_behind(self) -> bool:
        return self._put_bytes - self._taken_bytes > MAX_BEHIND_BYTES

    def put(self, message: bytes) -> None:
        if not self.is_behind and not self.is_ending:
            self._put_bytes += len(message)
            self._waiting.append(message)
        else:
            self.is_ending = True  # or it would get later messages without this one

    def take(self) -> bytes:
        """Remove and return all the messages that wait."""
        messages = b"".join(self._waiting.popleft() for _ in range(len(self._waiting)))
        self._taken_bytes += len(messages)
        return messages


def wake(viewers: Iterable[Viewer]) -> None:
    """Have the server send what was put. It never waits."""
    by_loop: dict[asyncio.AbstractEventLoop, list[Viewer]] = {}
    for viewer in viewers:
        by_loop.setdefault(viewer.loop, []).append(viewer)
    for loop, its_viewers in by_loop.items():
        with suppress(RuntimeError):  # that server has stopped
            loop.call_soon_threadsafe(_wake, its_viewers)


def _wake(viewers: list[Viewer]) -> None:
    for viewer in viewers:
        viewer.woken.set()
        if viewer.is_behind and viewer.is_ending:
            viewer.dropped.set()
