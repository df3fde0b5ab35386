"""Single key presses, without waiting for them."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str]]:
        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""

else:
    import select
    import termios
    import tty

    @contextmanager
    def keyboard() -> Iterator[Callable[[], str]]:
        """Yields a function that returns the keys pressed since its last call. Ctrl-C stays a signal."""
        if not os.isatty(0):
            yield str
            return
        saved = termios.tcgetattr(0)
        tty.setcbreak(0)
        try:
            yield lambda: os.read(0, 64).decode(errors="ignore") if select.select([0], [], [], 0)[0] else ""
        finally:
            with suppress(termios.error):  # the terminal may be gone
                termios.tcsetattr(0, termios.TCSAFLUSH, saved)
