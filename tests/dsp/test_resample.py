import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.dsp.resample import SPAN, Resampler
from tests.support import noise

RATES_HZ = [8000, 11025, 22050, 32000, 44100, 44101, 48000, 192000]


@pytest.mark.parametrize("rate_hz", RATES_HZ)
def test_tones_pass_unchanged_but_for_the_delay_and_nothing_folds_back(rate_hz):
    times_s, lower_hz = np.arange(rate_hz) / rate_hz, min(rate_hz, 16000)
    for hz in (50, 0.35 * lower_hz):
        out = Resampler(rate_hz, 16000).push(np.sin(2 * np.pi * hz * times_s).astype("f"))
        wanted = np.sin(2 * np.pi * hz * (np.arange(16000) / 16000 - SPAN / 2 / lower_hz))
        np.testing.assert_allclose(out[200:], wanted[200:], atol=1e-3)
    if rate_hz > 20_000:
        assert np.abs(Resampler(rate_hz, 16000).push(np.sin(2 * np.pi * 9100 * times_s).astype("f"))[200:]).max() < 2e-3


@given(st.sampled_from(RATES_HZ), st.lists(st.integers(0, 3000), max_size=8))
def test_block_size_changes_nothing_and_nothing_is_held_back(rate_hz, cuts):
    samples, resampler = noise(1)[:3000], Resampler(rate_hz, 16000)
    parts = [resampler.push(part) for part in np.split(samples, sorted(cuts))]
    np.testing.assert_array_equal(np.concatenate(parts), Resampler(rate_hz, 16000).push(samples))
    assert sum(map(len, parts)) == -(-3000 * 16000 // rate_hz)
