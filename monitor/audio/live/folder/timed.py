"""Calls to a disk that may hang, as a failing card or a lost network share does."""

import threading
from collections.abc import Callable
from typing import TypeVar

from monitor.core.errors import MonitorError

TIMEOUT_S = 10.0
MAX_HUNG = 8  # threads that are left behind. With so many, it is the disk that is at fault and not a file

T = TypeVar("T")


class Stopped(Exception):
    """The source was stopped while it waited."""


class HungError(MonitorError):
    """Reading a file was given up."""


class TimedCalls:
    """Runs each call on a thread of its own, so that the caller can give it up, or be stopped."""

    def __init__(self) -> None:
        self.is_stopped = False
        self._changed = threading.Condition()
        self._hung: list[threading.Thread] = []

    def stop(self) -> None:
        with self._changed:
            self.is_stopped = True
            self._changed.notify_all()

    def sleep(self, for_s: float) -> None:
        with self._changed:
            if self._changed.wait_for(lambda: self.is_stopped, for_s):
                raise Stopped

    def read(self, name: str, work: Callable[[], T]) -> T:
        """What `work` returns or raises. If it hangs on the file of this name, that is a `HungError`."""
        self._hung = [thread for thread in self._hung if thread.is_alive()]
        try:
            return self.call(work, TIMEOUT_S if len(self._hung) < MAX_HUNG else None)
        except TimeoutError:
            raise HungError(f'Reading "{name}" has hung. Check its disk or network share.') from None

    def call(self, work: Callable[[], T], timeout_s: float | None = None) -> T:
        """What `work` returns or raises."""
        results: list[T] = []
        errors: list[BaseException] = []

        def run() -> None:
            try:
                results.append(work())
            except BaseException as error:
                errors.append(error)
            with self._changed:
                self._changed.notify_all()

        if self.is_stopped:
            raise Stopped
        thread = threading.Thread(target=run, name="folder read", daemon=True)
        thread.start()
        with self._changed:
            self._changed.wait_for(lambda: results or errors or self.is_stopped, timeout_s)
        if errors:
            raise errors[0]
        if results:
            return results[0]
        if self.is_stopped:
            raise Stopped
        self._hung.append(thread)
        raise TimeoutError
