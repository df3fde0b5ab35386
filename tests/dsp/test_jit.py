"""What the kernels assume of Numba. A failure here after an upgrade points at monitor/dsp/jit.py."""

import gc

import numpy as np
import pytest
from numba import TypingError, njit
from numba.extending import overload, register_jitable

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


@pytest.fixture
def own_cache(monkeypatch, tmp_path):
    """An empty cache, so that a test's kernels are really compiled."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))


def test_a_lean_kernel_counts_no_references_and_has_no_entry_point_for_c(own_cache):
    def total(values):
        return values[0] + values[1:][0]

    plain = njit(total)
    lean = jit.lean_kernel(total)
    assert plain(np.ones(2)) == lean(np.ones(2)) == 2
    (signature,) = lean.signatures
    for mark in ("NRT_", "cfunc."):
        assert mark in plain.inspect_llvm(signature)
        assert mark not in lean.inspect_llvm(signature)


def test_the_collector_pauses_only_while_a_kernel_compiles_even_if_that_fails(own_cache):
    collecting = []

    def untypable():
        """Numba finds no implementation of this."""

    @overload(untypable)
    def note_the_collector():
        collecting.append(gc.isenabled())

    with pytest.raises(TypingError):
        jit.kernel(lambda: untypable())()
    assert set(collecting) == {False}
    assert gc.isenabled()

    with pytest.raises(TypingError):
        njit(lambda: untypable())()
    assert collecting[-1]


def test_a_collector_that_was_off_stays_off(own_cache):
    gc.disable()
    try:
        jit.kernel(lambda: 1)()
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_the_first_compilation_is_announced_once():
    announcements = []
    jit.on_first_compile(lambda: announcements.append("compiling"))
    assert announcements == []
    njit(lambda: 1)()
    njit(lambda: 2)()
    assert announcements == ["compiling"]
