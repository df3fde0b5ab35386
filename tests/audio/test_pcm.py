"""Plain WAV files are read without FFmpeg, and must give what FFmpeg gives."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio import file, pcm, wave
from monitor.audio.file import FileSource
from monitor.core.errors import MonitorError
from tests.support import noise, write

PLAIN = ["PCM_16", "PCM_24", "PCM_32", "FLOAT"]
AUDIO = np.random.default_rng(0).bytes(1200)


def is_plain(path):
    return pcm.plain_pcm(wave.inspect(Path(path))) is not None


def reading(path, skip=0, **options):
    """All that a caller learns of a file, or its error."""
    try:
        source = FileSource(path, skip, **options)
        blocks = list(source.blocks())
    except MonitorError as error:
        return str(error)
    starts = np.cumsum([skip] + [len(block.samples) for block in blocks])
    assert [block.start for block in blocks] == starts[:-1].tolist()
    return source.rate_hz, source.channels, source.length, b"".join(block.samples.tobytes() for block in blocks)


def reading_by_ffmpeg(path, skip=0):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(file, "plain_pcm", lambda header: None)
        return reading(path, skip)


def chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


def format_chunk(encoding=1, channels=1, rate_hz=16000, frame_bytes=2, bits=16, extra=b""):
    fields = struct.pack("<HHIIHH", encoding, channels, rate_hz, rate_hz * frame_bytes, frame_bytes, bits)
    return chunk(b"fmt ", fields + extra)


@given(
    subtype=st.sampled_from(PLAIN),
    layout=st.sampled_from(["WAV", "WAVEX", "RF64"]),
    channels=st.integers(1, 6),
    length=st.sampled_from([1, 2, 333, 30_001, 70_000]),
    skip=st.sampled_from([0, 1, 332, 20_000]),
    block_values=st.sampled_from([1000, 1 << 19]),
)
def test_the_samples_are_ffmpegs_to_the_bit(subtype, layout, channels, length, skip, block_values):
    samples = np.random.default_rng(length).uniform(-1, 1, (length, channels))
    samples[0] = -1
    soundfile.write("a.wav", samples, 16000, subtype, format=layout)
    assert is_plain("a.wav")
    assert reading("a.wav", skip, block_values=block_values, growing=True) == reading_by_ffmpeg("a.wav", skip)


@pytest.mark.parametrize(
    ("chunks", "plain"),
    [
        ([chunk(b"JUNK", b"odd"), format_chunk(), chunk(b"data", AUDIO), chunk(b"guan", b"GUANO")], True),
        ([format_chunk(extra=b"\0\0"), chunk(b"data", AUDIO)], True),
        ([format_chunk(channels=2, frame_bytes=4), chunk(b"data", AUDIO + b"ab")], True),
        ([format_chunk(rate_hz=4000), chunk(b"data", AUDIO)], True),
        ([format_chunk(channels=100, frame_bytes=200), chunk(b"data", AUDIO)], True),
        ([format_chunk(frame_bytes=4, bits=32, extra=b"\2\0\1\0"), chunk(b"data", AUDIO)], False),
        ([format_chunk(frame_bytes=4, bits=24), chunk(b"data", AUDIO)], False),
        ([format_chunk(encoding=7, frame_bytes=1, bits=8), chunk(b"data", AUDIO)], False),
        ([format_chunk(channels=0, frame_bytes=0), chunk(b"data", AUDIO)], False),
        ([format_chunk(), chunk(b"data", AUDIO), chunk(b"data", AUDIO)], False),
        ([chunk(b"data", AUDIO), format_chunk()], False),
        ([format_chunk(), chunk(b"data", b"")], False),
        ([format_chunk(), chunk(b"data", AUDIO)[:-100]], False),
        ([format_chunk(), chunk(b"data", AUDIO), AUDIO], False),
    ],
)
def test_an_unusual_file_is_read_as_ffmpeg_reads_it(chunks, plain):
    Path("a.wav").write_bytes(chunk(b"RIFF", b"WAVE" + b"".join(chunks)))
    assert is_plain("a.wav") == plain
    assert reading("a.wav") == reading_by_ffmpeg("a.wav")


def test_a_file_that_shrinks_while_it_is_read_is_said_to_be_truncated(caplog):
    write("a.wav", noise(10), subtype="PCM_16")
    source = FileSource("a.wav", block_values=16000)
    os.truncate("a.wav", Path("a.wav").stat().st_size - 2 * 10_000 - 1)
    assert sum(len(block.samples) for block in source.blocks()) == 149_999
    assert "truncated" in caplog.text
