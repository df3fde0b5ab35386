"""Setting up a command's process: a lean start, and its signals."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from monitor.terminal.messages import explain_compiling


def start_lean() -> None:
    """Load Numba for the commands that only listen, before NumPy is imported. It saves 0.15 s and 17 MB.

    A stream needs no pool of BLAS or PyTorch threads. And with its first kernel, Numba imports BLAS, cffi and YAML only
    to see whether they are there; no kernel uses them.
    """
    atexit.register(gc.freeze)  # or Python spends its last 0.2 s on collecting Numba's objects one by one
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    hidden = [name for name in ("scipy.linalg.cython_blas", "cffi", "yaml") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        from monitor.dsp.simd import new_rows

        explain_compiling()
        new_rows(1)
    finally:
        for name in hidden:
            del sys.modules[name]


@contextmanager
def stop_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C and SIGTERM call `stop`, so that the last records get out. A second one interrupts at once."""
    numbers = (signal.SIGINT, signal.SIGTERM)

    def on_first(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
        stop()

    previous = [signal.signal(number, on_first) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)


@contextmanager
def on_hang_up(stop: Callable[[], None]) -> Iterator[None]:
    """Closing the terminal calls `stop`. Under `nohup` it is still ignored."""
    if sys.platform == "win32" or signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        yield
        return
    previous = signal.signal(signal.SIGHUP, lambda *_: stop())
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, previous)
