"""The decorators that turn a function into machine code."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger(__name__)

# Numba notices an edit only in a kernel's own file, though it compiles callees into the kernel.
# A checksum of this package in the cache's file names keeps an upgrade from running old code.
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def _compile(function: F, *, cache: bool, **options: object) -> F:
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    if cache:
        try:
            compiled.enable_caching()
        except RuntimeError:
            log.debug("No folder is writable, so %s is compiled at every start.", function.__name__)
    return cast(F, compiled)


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call `notify` once, if a kernel turns out not to be in the cache."""
    pending = [notify]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if pending:
                pending.pop()()

        def on_end(self, _: object) -> None:
            """Numba requires it."""

    event.register("numba:compile", Listener())


def kernel(function: F) -> F:
    """Compile on first call, cache on disk and release the GIL."""
    return _compile(function, cache=True)


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be regrouped into vectors. Equal inputs still give equal outputs."""
    return _compile(function, cache=True, fastmath={"reassoc", "contract"})


def helper(function: F) -> F:
    """A part of a kernel, which Python cannot call. It allocates nothing, and so counts no references."""
    return _compile(function, cache=False, no_cpython_wrapper=True, forceinline=True, _nrt=False)
