"""Messages for the person at the terminal, on stderr."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from monitor.core.printable import printable


def say(message: str) -> None:
    with suppress(OSError):  # a full disk under the log must not stop a station
        print(f"monitor: {printable(message)}\n", end="", file=sys.stderr, flush=True)


class _Sayer(logging.Handler):
    def __init__(self, speak: Callable[[str], None] = say) -> None:
        super().__init__()
        self._speak = speak

    def emit(self, record: logging.LogRecord) -> None:
        self._speak(record.getMessage())


@contextmanager
def messages_to(speak: Callable[[str], None]) -> Iterator[None]:
    logger = logging.getLogger("monitor")
    before, logger.handlers = logger.handlers, [_Sayer(speak)]
    try:
        yield
    finally:
        logger.handlers = before


def show_messages() -> None:
    """Put the library's warnings on stderr, and explain the wait if kernels must be compiled."""
    from monitor.dsp.jit import on_first_compile

    logging.getLogger("monitor").handlers = [_Sayer()]
    logging.getLogger("monitor").setLevel(logging.INFO)
    on_first_compile(lambda: say("Compiling the signal processing. This takes a few seconds, and only once."))
