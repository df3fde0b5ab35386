"""An output on a thread of its own, so that a slow one delays neither the audio nor another output."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from monitor.outputs.output import Output
from monitor.pipeline.update import Update

TIMEOUT_S = 1.0  # for room in the queue: a backlog is read far faster than real time
MAX_WAITING = 100_000  # updates with news, once an output has stalled

log = logging.getLogger(__name__)


class OutputWorker:
    """A bounded queue, and the thread that empties it into one output."""

    def __init__(self, output: Output, room: int, on_failure: Callable[[BaseException], None]) -> None:
        """Once `room` updates wait for longer than TIMEOUT_S, the output has stalled, and misses audio."""
        self.output = output
        self._room = room
        self._on_failure = on_failure
        self._queue: deque[Update] = deque()
        self._changed = threading.Condition()
        self._is_stalled = False
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name=type(output).__name__, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def put(self, update: Update, *, wait: bool = True) -> None:
        """Queue the update. A stalled output gets only those with something to store, and without their audio."""
        if not update.has_news and not self.output.wants_audio:
            return
        with self._changed:
            if self._has_room():
                self._is_stalled = False
            elif wait and not self._is_stalled:
                self._is_stalled = not self._changed.wait_for(self._has_room, TIMEOUT_S)
            if self._is_closed or len(self._queue) >= MAX_WAITING:
                return
            if self._is_stalled and not (update.records or update.repeats or update.progress):
                return
            if self._is_stalled or not self.output.wants_audio:
                update = replace(update, audio=(), readings=(), seconds=())
            self._queue.append(update)
            if len(self._queue) == MAX_WAITING:
                log.warning("%s has stalled, and misses records until it recovers.", type(self.output).__name__)
            self._changed.notify_all()

    def close(self) -> None:
        """Take no more. The output is closed once it has had what waits."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def join(self, timeout_s: float | None) -> bool:
        """Whether the output has been closed."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _has_room(self) -> bool:
        return len(self._queue) < self._room or self._is_closed

    def _work(self) -> None:
        for step in (self._write_all, self.output.close):
            try:
                step()
            except BaseException as error:
                self.close()
                self._on_failure(error)

    def _write_all(self) -> None:
        tick_s = self.output.tick_s
        tick_due = 0.0
        while self._queue or not self._is_closed:
            update = self._next(None if tick_s is None else tick_due - time.monotonic())
            if update:
                self.output.write(update)
            if tick_s is not None and time.monotonic() >= tick_due:
                tick_due = time.monotonic() + tick_s
                self.output.tick()

    def _next(self, timeout_s: float | None) -> Update | None:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._is_closed, timeout_s)
            if not self._queue:
                return None
            self._changed.notify_all()
            return self._queue.popleft()
