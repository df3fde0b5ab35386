"""Single key presses, without waiting for them."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

ReadKeys = Callable[[], str]  # returns the keys that were pressed since its last call


def no_keys() -> str:
    return ""


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def keyboard() -> Iterator[ReadKeys]:
        yield lambda: msvcrt.getwch() if msvcrt.kbhit() else ""

else:
    import select
    import termios
    import tty

    @contextmanager
    def keyboard() -> Iterator[ReadKeys]:
        """The keys of the terminal that stdout shows on, since stdin may be the audio. Ctrl-C stays a signal."""
        try:
            terminal = os.dup(0) if os.isatty(0) else os.open(os.ttyname(1), os.O_RDONLY | os.O_NOCTTY)
        except OSError:
            yield no_keys
            return

        def read_keys() -> str:
            ready, _, _ = select.select([terminal], [], [], 0)
            return os.read(terminal, 64).decode(errors="ignore") if ready else ""

        saved = termios.tcgetattr(terminal)
        tty.setcbreak(terminal)
        try:
            yield read_keys
        finally:
            with suppress(termios.error):  # the terminal may be gone
                termios.tcsetattr(terminal, termios.TCSAFLUSH, saved)
            os.close(terminal)
