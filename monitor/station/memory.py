"""Keeping a station's memory flat over months."""

import ctypes
import gc
import platform
import time

EVERY_S = 10.0


class Housekeeper:
    """Encoding a clip leaves tens of megabytes in PyAV's reference cycles, and in holes that glibc would keep."""

    def __init__(self) -> None:
        self._trim = ctypes.CDLL(None).malloc_trim if platform.libc_ver()[0] == "glibc" else None
        self._due = 0.0
        self.tidy()
        gc.freeze()  # a collection then passes over all that start-up made, and takes no time from a window

    def tidy(self) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + EVERY_S
            gc.collect()
            if self._trim:
                self._trim(0)

    def close(self) -> None:
        gc.unfreeze()
