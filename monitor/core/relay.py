"""Keeping a blocked log from blocking the station."""

import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

MAX_WAITING = 1000  # messages. Later ones are dropped
CLOSING_S = 2.0

_logger = logging.getLogger("monitor")


class _Relay(logging.Handler):
    """Takes the place of the logger's handlers, and hands them its messages from a thread of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.target = logging.Logger(_logger.name)  # the logger as it was
        self.target.handlers = _logger.handlers
        self.target.propagate = _logger.propagate
        self.target.parent = _logger.parent
        self.waiting: queue.Queue[logging.LogRecord | None] = queue.Queue()

    def emit(self, record: logging.LogRecord) -> None:
        if self.waiting.qsize() < MAX_WAITING:
            self.waiting.put(record)

    def work(self) -> None:
        while record := self.waiting.get():
            with suppress(Exception):  # there is nowhere left to say it
                self.target.handle(record)


@contextmanager
def relayed() -> Iterator[threading.Thread | None]:
    """Meanwhile, no thread waits for a message to be written, as it would on a full pipe.

    Yields the thread that does, unless they are being relayed already.
    """
    if any(isinstance(handler, _Relay) for handler in _logger.handlers):
        yield None
        return
    relay = _Relay()
    thread = threading.Thread(target=relay.work, name="messages", daemon=True)
    thread.start()
    _logger.handlers = [relay]
    _logger.propagate = False
    try:
        yield thread
    finally:
        _logger.handlers = relay.target.handlers
        _logger.propagate = relay.target.propagate
        relay.waiting.put(None)
        thread.join(CLOSING_S)
