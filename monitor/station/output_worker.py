"""Outputs, each on a thread of its own, so that a slow one delays neither the audio nor another."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from monitor.outputs.output import Output
from monitor.pipeline.pipeline import Update

TIMEOUT_S = 1.0  # for room in the queue: a backlog is read far faster than real time
MAX_WAITING = 100_000  # updates with records, once an output has stalled

log = logging.getLogger(__name__)


class OutputWorker:
    def __init__(self, output: Output, room: int, on_failure: Callable[[BaseException], None]) -> None:
        self._output, self._room, self._on_failure = output, room, on_failure
        self._queue: deque[Update] = deque()
        self._changed = threading.Condition()
        self._stalled = self._closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def put(self, update: Update) -> None:
        news = bool(update.records or update.progress)
        if not (news or self._output.wants_audio):
            return
        with self._changed:
            if len(self._queue) < self._room:
                self._stalled = False
            elif not self._stalled:
                self._stalled = not self._changed.wait_for(lambda: len(self._queue) < self._room, TIMEOUT_S)
            if self._stalled and (not news or len(self._queue) >= MAX_WAITING):
                return
            if self._stalled or not self._output.wants_audio:
                update = replace(update, heard=[], readings=[], seconds=[])
            self._queue.append(update)
            if len(self._queue) == MAX_WAITING:
                log.warning("%s has stalled, and misses records until it recovers.", type(self._output).__name__)
            self._changed.notify_all()

    def _work(self) -> None:
        tick_s, due = self._output.tick_s, 0.0
        try:
            while self._queue or not self._closed:
                with self._changed:
                    wait_s = None if tick_s is None else due - time.monotonic()
                    self._changed.wait_for(lambda: self._queue or self._closed, wait_s)
                    update = self._queue.popleft() if self._queue else None
                    self._changed.notify_all()
                if update:
                    self._output.write(update)
                if tick_s is not None and time.monotonic() >= due:
                    due = time.monotonic() + tick_s
                    self._output.tick()
            self._output.close()
        except BaseException as error:
            self._on_failure(error)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def join(self, timeout_s: float | None) -> None:
        self._thread.join(timeout_s)
