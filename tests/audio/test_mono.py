import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.audio.file import read_mono
from monitor.audio.mono import MonoStream
from monitor.audio.source import Block
from monitor.core.errors import MonitorError
from tests.support import noise, write


def converted(blocks, rate_hz, channels, channel=0):
    stream = MonoStream(rate_hz, channels, 16000, channel)
    chunks = [chunk for block in blocks for chunk in stream.push(block)]
    chunks.append(stream.finish())
    return np.concatenate([chunk.samples for chunk in chunks])


@given(st.sampled_from([8000, 16000, 44100]), st.integers(50, 9000))
def test_block_size_changes_nothing(rate_hz, length):
    samples = noise(1).reshape(-1, 2)
    blocks = [Block(start, samples[start : start + length]) for start in range(0, len(samples), length)]
    np.testing.assert_array_equal(converted(blocks, rate_hz, 2), converted([Block(0, samples)], rate_hz, 2))


def test_a_gap_is_silence_and_later_samples_keep_their_places():
    second = noise(1, rate_hz=48000)[:, None]
    samples = converted([Block(0, second), Block(3 * 48000, second)], 48000, 1)
    assert len(samples) == 4 * 16000
    assert not samples[16100:48000].any()
    assert samples[48100:].all()


@pytest.mark.parametrize(("rate_hz", "channels", "channel"), [(8000, 1, 0), (48000, 2, 0), (16000, 2, 2)])
def test_a_file_is_read_as_live_audio_is(rate_hz, channels, channel):
    samples = noise(2).reshape(-1, channels)
    path = write("a.wav", samples, rate_hz, subtype="FLOAT")
    live = converted([Block(0, samples)], rate_hz, channels, channel)
    np.testing.assert_array_equal(read_mono(path, 16000, channel), live)


def test_a_channel_that_is_not_there_is_refused():
    with pytest.raises(MonitorError, match=r'"a\.wav" has no channel 2'):
        read_mono(write("a.wav", noise(1)), 16000, 2)
