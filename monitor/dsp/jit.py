"""The decorators that turn a function into machine code."""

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


def _compile(function: F, **options: object) -> F:
    own_checksum = _package_checksum(Path(function.__code__.co_filename).parent)
    function.__qualname__ += f"_{_CHECKSUM:08x}_{own_checksum:08x}"
    try:
        compiled = njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    except RuntimeError:
        log.debug("No folder is writable, so %s is compiled at every start.", function.__name__)
        compiled = njit(nogil=True, error_model="numpy", **options)(function)
    return cast(F, compiled)


def kernel(function: F) -> F:
    """Compile on first call, cache on disk and release the GIL."""
    return _compile(function)


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be regrouped into vectors. Equal inputs still give equal outputs."""
    return _compile(function, fastmath={"reassoc", "contract"})


def helper(function: F) -> F:
    """A part of a kernel, which is inlined into it. It is not for Python to call, and it must not allocate."""
    # `_nrt=False` turns off reference counting, which would slow the MFCCs by 5 to 13%. It is the only private
    # option that we give Numba. The docstring of `register_jitable` describes it, and tests/dsp/test_jit.py checks it.
    decorate = register_jitable(forceinline=True, error_model="numpy", _nrt=False)
    return cast(F, decorate(function))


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
