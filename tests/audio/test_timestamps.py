import struct
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from monitor.audio.timestamps import recording_time
from tests.support import noise, write

START = "2024-09-18T13:15:00+08:00"


def bext(day, time, samples):
    """A BWF chunk's name and content. `samples` count from midnight."""
    return b"bext", bytes(320) + struct.pack("<10s8sQ", day, time, samples) + bytes(256)


@pytest.mark.parametrize(
    ("name", "chunks", "expected"),
    [
        ("20240918_131500.WAV", [], START),
        ("S4A01_2024-09-18 13.15.07.wav", [], "2024-09-18T13:15:07+08:00"),
        ("bank_202409181315.wav", [], START),
        ("20240918T051500Z.wav", [], START),
        ("20200101_000000.wav", [(b"guan", b"GUANO|Version:1.0\nTimestamp: 2024-09-18T05:15:00Z\n!")], START),
        ("a.wav", [(b"odd ", b"x"), (b"guan", b"GUANO|Version:1.0\r\nTimestamp:2024-09-18 13:15:00")], START),
        ("a.wav", [bext(b"2024-09-18", b"13:20:00", 16000 * 47700)], START),
        ("a.wav", [bext(b"2024:09:18", b"13-15-00", 0)], START),
        ("20240918_131500.wav", [bext(b"", b"", 0)], START),
        ("take-20241399_131500.wav", [], None),
        ("a.wav", [], None),
    ],
)  # fmt: skip
def test_start_time(name, chunks, expected):
    path = Path(write(name, noise(5)))
    with path.open("ab") as file:
        for kind, content in chunks:
            padding = bytes(len(content) % 2)
            file.write(kind + struct.pack("<I", len(content)) + content + padding)
    time = recording_time(path, ZoneInfo("Asia/Shanghai"))
    assert (time and time.isoformat()) == expected
