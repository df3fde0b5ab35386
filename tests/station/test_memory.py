import platform
from pathlib import Path

import pytest
from numba import njit

from monitor.station.memory import Housekeeper, library_ranges


def entry(start, permissions, path, anonymous_kb=0, swap_kb=0):
    """One mapping, as /proc/self/smaps gives it."""
    header = f"{start:x}-{start + 4096:x} {permissions} 00000000 fe:00 17    {path}\n"
    return f"{header}Rss: 4 kB\nAnonymous: {anonymous_kb:8} kB\nSwap: {swap_kb:8} kB\nVmFlags: rd mr\n"


def test_only_the_libraries_unchanged_pages_are_given_back():
    compiler = "/my venv/llvmlite/binding/libllvmlite.so"
    entries = [
        entry(0x1000, "r-xp", compiler),
        entry(0x2000, "r--p", compiler, anonymous_kb=4),  # relocated when it was loaded
        entry(0x3000, "r--p", compiler, swap_kb=4),
        entry(0x4000, "rw-p", compiler),
        entry(0x5000, "r-xp", "/data.so/model.safetensors"),
        entry(0x6000, "r-xp", ""),
        entry(0x7000, "r--p", "/usr/lib/libc.so.6"),
    ]
    assert library_ranges("".join(entries).encode()) == [range(0x1000, 0x2000), range(0x7000, 0x8000)]


def resident_file_kb():
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields["RssFile"].split()[0])


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it needs Linux with glibc")
def test_the_compiler_leaves_memory_and_still_works():
    assert njit(lambda: 1)() == 1
    before_kb = resident_file_kb()
    Housekeeper().close()
    assert resident_file_kb() < before_kb - 5000
    assert njit(lambda: 2)() == 2
