import numpy as np
import pytest

from monitor.dsp.mono import Downmix
from tests.support import noise

SOUND = noise(3)


def mix(*channels):
    return Downmix(16000, len(channels)).push(np.column_stack(channels).astype(np.float32), last=True)


@pytest.mark.parametrize(
    "channels",
    [
        (SOUND + 0.3,), (SOUND, SOUND), (SOUND, -SOUND), (SOUND, 0 * SOUND), (0 * SOUND + 0.5, SOUND),
        (SOUND, noise(3, 1) / 1000), (SOUND, SOUND * np.nan), (SOUND, 0 * SOUND, -SOUND + 0.1, SOUND),
    ],
    ids=["offset", "copy", "inverted", "dead", "stuck", "hiss", "nan", "four"],
)  # fmt: skip
def test_a_faulty_channel_does_not_spoil_the_mix(channels):
    np.testing.assert_allclose(mix(*channels).samples, mix(SOUND).samples, atol=1e-6)


def test_two_live_channels_are_both_heard():
    mixed = mix(SOUND, noise(3, 1)).samples
    assert min(abs(np.corrcoef(mixed, channel)[0, 1]) for channel in (SOUND, noise(3, 1))) > 0.6


def test_keeps_the_rumble():
    hum = 0.1 * np.sin(2 * np.pi * 25 * np.arange(48000) / 16000)
    assert mix(hum).samples[16000:].std() == pytest.approx(hum.std(), rel=0.02)


@pytest.mark.parametrize("garbage", [np.nan, np.inf, 1e30])
def test_garbage_is_lost_and_poisons_nothing(garbage):
    samples = SOUND.copy()
    samples[1650] = garbage
    mono = mix(samples)
    assert np.flatnonzero(mono.lost).tolist() == [10]
    np.testing.assert_allclose(mono.samples[16000:], mix(SOUND).samples[16000:], atol=1e-3)


def test_peaks_are_the_raw_magnitudes_of_any_channel():
    samples = SOUND.copy()
    samples[500] = -1
    assert mix(SOUND, samples).peaks[3] == 1
