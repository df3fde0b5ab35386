import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.dsp.resample import SPAN, Resampler
from tests.support import noise

RATES_HZ = [8000, 11025, 22050, 32000, 44100, 44101, 48000, 192000]


def resampled_tone(hz, rate_hz):
    """(16000,): one second of a tone, made at `rate_hz` and resampled to 16 kHz."""
    times_s = np.arange(rate_hz) / rate_hz
    tone = np.sin(2 * np.pi * hz * times_s).astype(np.float32)
    return Resampler(rate_hz, 16000).push(tone)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_tones_pass_unchanged_but_for_the_delay_and_nothing_aliases(rate_hz):
    lower_hz = min(rate_hz, 16000)
    delay_s = SPAN / 2 / lower_hz
    for hz in (50, 0.35 * lower_hz):
        expected = np.sin(2 * np.pi * hz * (np.arange(16000) / 16000 - delay_s))
        np.testing.assert_allclose(resampled_tone(hz, rate_hz)[200:], expected[200:], atol=1e-3)
    if rate_hz > 20_000:
        assert np.abs(resampled_tone(9100, rate_hz)[200:]).max() < 2e-3


@given(st.sampled_from(RATES_HZ), st.lists(st.integers(0, 3000), max_size=8))
def test_block_size_changes_nothing_and_nothing_is_held_back(rate_hz, cuts):
    samples = noise(1)[:3000]
    resampler = Resampler(rate_hz, 16000)
    parts = [resampler.push(block) for block in np.split(samples, sorted(cuts))]
    joined = np.concatenate(parts)
    np.testing.assert_array_equal(joined, Resampler(rate_hz, 16000).push(samples))
    assert len(joined) == math.ceil(3000 * 16000 / rate_hz)


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_a_long_block_that_fills_every_lane_equals_its_short_parts(rate_hz):
    samples = noise(4)
    resampler = Resampler(rate_hz, 16000)
    parts = [resampler.push(block) for block in np.array_split(samples, 171)]
    np.testing.assert_array_equal(np.concatenate(parts), Resampler(rate_hz, 16000).push(samples))
