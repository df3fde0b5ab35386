"""Keeping a station's memory small, and flat over months."""

import ctypes
import gc
import mmap
import platform
import re
from contextlib import suppress
from pathlib import Path

from monitor.outputs.output import Output
from monitor.pipeline.update import Update

# An entry of /proc/self/smaps for a part of a shared library that cannot be written, and still equals its file.
_UNCHANGED_PART = re.compile(
    rb"^(?P<start>[0-9a-f]+)-(?P<stop>[0-9a-f]+) r-[-x]p .*\.so[.0-9]*\n"
    rb"(?:[A-Z].*\n)*?Anonymous: +0 kB\n(?:[A-Z].*\n)*?Swap: +0 kB\n",
    re.MULTILINE,
)
_M_ARENA_MAX = -8  # from glibc's malloc.h


def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_one_heap() -> None:
    """glibc would give each new thread its own heap, and `malloc_trim` leaves the free end of those."""
    if libc := _glibc():
        libc.mallopt(_M_ARENA_MAX, 1)


def library_ranges(smaps: bytes) -> list[range]:
    """The addresses of the libraries' code and constants, from the text of /proc/self/smaps."""
    return [range(int(part["start"], 16), int(part["stop"], 16)) for part in _UNCHANGED_PART.finditer(smaps)]


def _release_libraries(libc: ctypes.CDLL) -> None:
    """Starting reads 70 MB of LLVM and much of FFmpeg, which then lie idle. Linux maps any page again that is used."""
    with suppress(OSError):
        for addresses in library_ranges(Path("/proc/self/smaps").read_bytes()):
            libc.madvise(ctypes.c_void_p(addresses.start), ctypes.c_size_t(len(addresses)), mmap.MADV_DONTNEED)


class Housekeeper(Output):
    """Encoding a clip leaves tens of megabytes in PyAV's reference cycles, and in holes that glibc would keep.

    It takes over the garbage collector, so it is for a process that is the station's own, and not for the library.
    """

    tick_s = 10.0

    def __init__(self) -> None:
        self._libc = _glibc()
        self.tick()
        gc.freeze()  # a collection then passes over all that start-up made, and takes no time from a window
        if self._libc:
            _release_libraries(self._libc)

    def write(self, update: Update) -> None:
        """It only ticks."""

    def tick(self) -> None:
        gc.collect()
        if self._libc:
            self._libc.malloc_trim(0)

    def close(self) -> None:
        gc.unfreeze()
