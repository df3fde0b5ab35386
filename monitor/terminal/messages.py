"""Messages for the person at the terminal, on stderr."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from monitor.core.printable import printable

Show = Callable[[str, bool], None]  # takes a message, and whether it is a warning

_COMPILING = "Compiling the signal processing for first use. Allow 20 s, or a few minutes on a small computer."

log = logging.getLogger(__name__)


def say(message: str) -> None:
    """Print one line, in one write, so that threads do not tear each other's."""
    with suppress(OSError):  # a full disk under the log must not stop a station
        print(f"monitor: {printable(message)}\n", end="", file=sys.stderr, flush=True)


class _MessageHandler(logging.Handler):
    """Gives each log record to a `Show`."""

    def __init__(self, show: Show) -> None:
        super().__init__()
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        self._show(record.getMessage(), record.levelno >= logging.WARNING)


@contextmanager
def messages_to(show: Show) -> Iterator[None]:
    """Meanwhile the library's messages go to `show`, and nowhere else."""
    logger = logging.getLogger("monitor")
    before = logger.handlers
    logger.handlers = [_MessageHandler(show)]
    try:
        yield
    finally:
        logger.handlers = before


def log_to_stderr() -> None:
    """Put the library's messages on stderr."""
    logger = logging.getLogger("monitor")
    logger.handlers = [_MessageHandler(lambda text, _: say(text))]
    logger.setLevel(logging.INFO)


def explain_compiling() -> None:
    """Explain the wait, if kernels turn out to need compiling. This imports Numba."""
    from monitor.dsp.jit import on_first_compile

    on_first_compile(lambda: log.info(_COMPILING))


def show_messages() -> None:
    """Both of those, as most commands begin."""
    log_to_stderr()
    explain_compiling()
