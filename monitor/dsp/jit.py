"""The decorators that turn a function into machine code."""

import gc
import logging
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event  # where Numba's manual puts its Event API
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger(__name__)


@cache
def _package_checksum(folder: Path) -> int:
    checksum = 0
    for path in sorted(folder.glob("*.py")):
        checksum = zlib.crc32(path.read_bytes(), checksum)
    return checksum


# Numba notices an edit only in a kernel's own file, though it compiles callees into the kernel.
# Checksums of this package and of the kernel's own, in the cache's file names, keep an upgrade from running old code.
_CHECKSUM = _package_checksum(Path(__file__).parent)

# We give Numba two options that its manual omits, and tests/dsp/test_jit.py checks both.
# `no_cfunc_wrapper` leaves out each function's entry point for C, which would take a tenth of the time to compile.
# `_nrt=False` turns off reference counting, which would slow the MFCCs by 5 to 13%. See `register_jitable`'s docstring.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _compile(function: F, **options: object) -> F:
    own_checksum = _package_checksum(Path(function.__code__.co_filename).parent)
    function.__qualname__ += f"_{_CHECKSUM:08x}_{own_checksum:08x}"
    try:
        compiled = njit(cache=True, nogil=True, **_OPTIONS, **options)(function)
    except RuntimeError:
        log.debug("No folder is writable, so %s is compiled at every start.", function.__name__)
        compiled = njit(nogil=True, **_OPTIONS, **options)(function)
    _PAUSE.kernels.add(compiled)
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first call, cache on disk and release the GIL."""
    return _compile(function)


def lean_kernel(function: F) -> F:
    """A kernel that neither makes nor returns an array. It counts no references, so it compiles and starts sooner."""
    return _compile(function, _nrt=False)


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be regrouped into vectors. Equal inputs still give equal outputs."""
    return _compile(function, fastmath={"reassoc", "contract"})


def helper(function: F) -> F:
    """A part of a kernel, which is inlined into it. It is not for Python to call, and it must not allocate."""
    decorate = register_jitable(forceinline=True, _nrt=False, **_OPTIONS)
    return cast(F, decorate(function))


def pasted(function: F) -> F:
    """A few lines that are pasted into the caller, and so may return arrays. In a loop, that should be a lean kernel.

    Numba compiles a helper by itself, and then again within each function above it. So a part that only calls
    large helpers is better pasted.
    """
    return cast(F, njit(inline="always", **_OPTIONS)(function))


class _CollectorPause(event.Listener):  # type: ignore[misc]
    """Stops Python's garbage collector while one of our kernels compiles, where it would take an eighth of the time.

    Numba sends these events under its compiler's lock, so those of two threads do not mix.
    """

    def __init__(self) -> None:
        self.kernels: set[object] = set()
        self._paused_for: object = None

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in self.kernels and gc.isenabled():
            self._paused_for = compiling.data["dispatcher"]
            gc.disable()

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] is self._paused_for:
            self._paused_for = None
            gc.enable()


_PAUSE = _CollectorPause()
event.register("numba:compile", _PAUSE)


class _FirstCompileListener(event.Listener):  # type: ignore[misc]
    """Calls `notify` when Numba first starts to compile, and never again."""

    def __init__(self, notify: Callable[[], None]) -> None:
        self._notify = notify
        self._notified = False

    def on_start(self, _: object) -> None:
        if not self._notified:
            self._notified = True
            self._notify()

    def on_end(self, _: object) -> None:
        """Numba requires this method."""


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call `notify` once, if a kernel turns out not to be in the cache."""
    event.register("numba:compile", _FirstCompileListener(notify))
