import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.dsp.mono import NOISY, SLICES, Downmix
from monitor.simulate import faults
from tests.support import RATE_HZ, bore, detect, noise, of_type

SOUND = noise(3)
NOISES = {
    "white": lambda rng, length: faults.hiss(rng, length, RATE_HZ, -26),
    "pink": lambda rng, length: faults.hiss(rng, length, RATE_HZ, -26, exponent=1),
    "hum": lambda rng, length: faults.hum(rng, length, RATE_HZ, -26, 60, harmonics=3),
    "buzz": lambda rng, length: faults.hum(rng, length, RATE_HZ, -26, 50, harmonics=40),
    "clipping": lambda rng, length: faults.hiss(rng, length, RATE_HZ, 10).clip(-1, 1),
}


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


def test_a_channel_that_is_stuck_at_full_scale_does_not_read_as_clipping():
    assert mix(SOUND, np.ones_like(SOUND)).peaks.max() < 0.5


def spoilt(sound, kind, start_s, end_s):
    samples = sound.copy()
    span = slice(start_s * RATE_HZ, end_s * RATE_HZ)
    samples[span] += NOISES[kind](np.random.default_rng(0), len(samples[span]))
    return samples


def seconds_left_out(mono, channel):
    return np.flatnonzero(mono.channels[::SLICES, NOISY, channel]).tolist()


@pytest.mark.parametrize("kind", NOISES)
def test_a_noisy_channel_is_left_out_until_it_recovers(kind):
    river = bore()[: 30 * RATE_HZ]
    mono = mix(spoilt(river, kind, 5, 20), river)
    left_out = seconds_left_out(mono, 0)
    assert left_out[0] <= 9
    assert left_out == list(range(left_out[0], left_out[-1] + 1))
    assert 20 <= left_out[-1] <= 21
    assert seconds_left_out(mono, 1) == []
    np.testing.assert_allclose(mono.samples[9 * RATE_HZ :], mix(river).samples[9 * RATE_HZ :], atol=1e-3)
    assert mono.peaks[9 * SLICES : 20 * SLICES].max() < 0.1


@pytest.mark.parametrize("kind", ["white", "buzz"])
@pytest.mark.parametrize("start_s", [0, 40])
def test_a_noisy_channel_does_not_hide_a_bore(kind, start_s):
    stereo = np.column_stack([bore(), spoilt(bore(), kind, start_s, 190)])
    (alert,) = of_type(detect("bore", stereo), "bore_alert")
    assert alert["alert_s"] < 85


@pytest.mark.parametrize("rest", [0, 1e-4], ids=["silence", "faint hiss"])
def test_a_channel_that_cuts_out_and_comes_back_never_changes_the_level(rest):
    river = noise(150, level=0.003)
    failing = river.copy()
    failing[10 * RATE_HZ : 130 * RATE_HZ] = rest * np.random.default_rng(1).standard_normal(120 * RATE_HZ)
    heard = mix(failing, river).samples.reshape(150, -1).std(axis=1)
    np.testing.assert_allclose(heard, river.reshape(150, -1).std(axis=1), rtol=0.05)


def test_speakers_who_take_turns_on_two_channels_lose_no_sound():
    turns = np.arange(8 * RATE_HZ) // RATE_HZ % 2
    first = np.where(turns == 0, noise(8), 0)
    second = np.where(turns == 1, noise(8, 1), 0)
    heard = mix(first, second).samples.reshape(8 * SLICES, -1).std(axis=1)
    assert heard.min() > 0.25 * noise(8).std()


def test_a_bore_that_is_louder_on_one_channel_stays_in():
    river = np.resize(bore(1)[: 20 * RATE_HZ], len(bore()))
    assert not mix(bore() * 3, river).channels[:, NOISY].any()


def test_two_microphones_at_one_steady_river_both_stay_in():
    """Its noise is nearly pink, and surges a little at one of them."""
    rng = np.random.default_rng(0)
    times_s = np.arange(40 * RATE_HZ) / RATE_HZ
    surge = 1 + 0.25 * np.sin(2 * np.pi * times_s / 4)
    steady = faults.hiss(rng, len(times_s), RATE_HZ, -46, exponent=1)
    surging = surge * faults.hiss(rng, len(times_s), RATE_HZ, -46, exponent=1)
    assert not mix(steady, surging).channels[:, NOISY].any()


def test_the_only_channel_with_a_signal_stays_in():
    spare = faults.converter_noise(np.random.default_rng(0), 10 * RATE_HZ, 8)
    assert not mix(noise(10, level=0.002), spare).channels[:, NOISY].any()


def test_a_calibrator_on_one_channel_stays_in():
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(10 * RATE_HZ) / RATE_HZ)
    assert not mix(tone + noise(10, level=1e-4), bore()[: 10 * RATE_HZ]).channels[:, NOISY].any()


@settings(max_examples=15)
@given(st.integers(50, 100_000))
def test_block_size_does_not_change_what_is_left_out(block):
    river = bore()[: 9 * RATE_HZ + 77]
    stereo = np.column_stack([river, spoilt(river, "white", 1, 5)])
    downmix = Downmix(RATE_HZ, 2)
    parts = [downmix.push(stereo[at : at + block]) for at in range(0, len(stereo), block)]
    parts.append(downmix.push(stereo[:0], last=True))
    whole = mix(*stereo.T)
    assert seconds_left_out(whole, 1)
    np.testing.assert_array_equal(np.concatenate([part.samples for part in parts]), whole.samples)


@pytest.mark.parametrize("block_length", [16000, 24000, 56000])
def test_a_source_may_fill_its_array_again_after_each_block(block_length):
    hum = NOISES["hum"](np.random.default_rng(0), 21 * 16000)
    channels = np.column_stack([bore()[: len(hum)], hum]).astype(np.float32)
    expected = Downmix(16000, 2).push(channels)
    downmix = Downmix(16000, 2)
    reused = np.empty((block_length, 2), np.float32)
    parts = []
    for block in np.split(channels, len(channels) // block_length):
        reused[:] = block
        parts.append(downmix.push(reused).samples)
    assert expected.channels[-1, NOISY, 1]
    np.testing.assert_array_equal(np.concatenate(parts), expected.samples)
