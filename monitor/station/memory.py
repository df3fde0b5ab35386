"""Keeping a station's memory flat over months."""

import ctypes
import gc
import platform

from monitor.outputs.output import Output
from monitor.pipeline.update import Update


class Housekeeper(Output):
    """Encoding a clip leaves tens of megabytes in PyAV's reference cycles, and in holes that glibc would keep.

    It takes over the garbage collector, so it is for a process that is the station's own, and not for the library.
    """

    tick_s = 10.0

    def __init__(self) -> None:
        self._trim = ctypes.CDLL(None).malloc_trim if platform.libc_ver()[0] == "glibc" else None
        self.tick()
        gc.freeze()  # a collection then passes over all that start-up made, and takes no time from a window

    def write(self, update: Update) -> None:
        """It only ticks."""

    def tick(self) -> None:
        gc.collect()
        if self._trim:
            self._trim(0)

    def close(self) -> None:
        gc.unfreeze()
