"""What the kernels assume of Numba. A failure here after an upgrade points at monitor/dsp/jit.py."""

import numpy as np
from numba import TypingError, njit
from numba.extending import register_jitable

from monitor.dsp import jit


def can_allocate(decorator):
    """Whether a function with this decorator can make an array, which takes Numba's reference counting."""

    @decorator
    def allocate():
        return np.empty(3).size

    try:
        return njit(lambda: allocate())() == 3
    except (TypingError, RuntimeError):
        return False


def test_helpers_are_compiled_without_reference_counting():
    assert can_allocate(register_jitable)
    assert not can_allocate(jit.helper), "Numba no longer obeys _nrt=False, so the kernels may be slower"


def test_the_cache_is_named_by_the_checksum_of_the_whole_package(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "_CHECKSUM", 0xABCD0123)

    @jit.kernel
    def double(value):
        return 2 * value

    assert double(2) == 4
    assert len(list(tmp_path.rglob("*abcd0123*.nbi"))) == 1


def test_the_first_compilation_is_announced_once():
    announcements = []
    jit.on_first_compile(lambda: announcements.append("compiling"))
    assert announcements == []
    njit(lambda: 1)()
    njit(lambda: 2)()
    assert announcements == ["compiling"]
