import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from monitor.core.clock import Clock
from monitor.dsp import levels
from monitor.dsp.mono import Downmix
from monitor.dsp.resample import Resampler
from monitor.pipeline.calibration import save_scale, scale_of
from monitor.pipeline.levels import Minutes, Scale
from tests.servers import settings
from tests.support import noise, pcm, piped, wav_header, write

# IEC 61672-1: Hz, A, C, and the class 1 tolerance below and above.
WEIGHTINGS = [
    (31.5, -39.4, -3.0, 1.5, 1.5), (63, -26.2, -0.8, 1, 1), (125, -16.1, -0.2, 1, 1), (1000, 0, 0, 0.7, 0.7),
    (4000, 1.0, -0.8, 1, 1), (8000, -1.1, -3.0, 2.5, 1.5),
]  # fmt: skip


def tone(hz, seconds, rate_hz=16000, db=-20):
    times_s = np.arange(int(seconds * rate_hz)) / rate_hz
    amplitude = 10 ** (db / 20) * 2**0.5
    return (amplitude * np.sin(2 * np.pi * hz * times_s)).astype(np.float32)


def metered(samples, rate_hz, block=1 << 30):
    downmix = Downmix(rate_hz, 1)
    meter = levels.Meter(rate_hz)
    seconds = []
    for at in range(0, len(samples), block):
        seconds += meter.push(downmix.push(samples[at : at + block, None]))
    return seconds


@pytest.mark.parametrize("rate_hz", [8000, 16000, 22050, 32000, 44100, 48000, 96000, 384000])
def test_the_weightings_are_within_class_1(rate_hz):
    for hz, a, c, below, above in WEIGHTINGS:
        if hz >= rate_hz / 2:
            continue
        found = 10 * np.log10(metered(tone(hz, 2.1, rate_hz), rate_hz)[1].powers + 1e-30) + 20
        assert all(-below <= error <= above for error in found[:3] - [a, c, 0])
        band = levels.THIRDS_HZ.index(hz)
        thirds = found[levels.THIRDS]
        if band + 1 < len(thirds):
            assert thirds[band] == pytest.approx(0, abs=0.4)
            assert max(thirds[band - 1], thirds[band + 1]) < -13


@cache
def powers_by_scipy():
    """(filters,): the second second of `noise(2)`, with each tier's filters at that tier's rate."""
    samples = Downmix(16000, 1).push(noise(2)[:, None]).samples
    powers = np.zeros(len(levels.design(16000)))
    factor = 1
    for tier in levels.tiers_for(16000):
        if tier.decimation > 1:
            samples = Resampler(tier.decimation, 1, levels.DECIMATOR_SPAN).push(samples)
            factor *= tier.decimation
        outputs = [signal.sosfilt(sections, samples)[math.ceil(16000 / factor) :] for sections in tier.filters]
        powers[tier.columns] = np.square(outputs).sum(axis=1) * factor / 16000
    return powers


@given(st.integers(50, 40_000))
def test_the_filters_equal_scipy_at_any_block_size(block):
    powers = metered(noise(2), 16000, block)[1].powers
    np.testing.assert_allclose(powers, powers_by_scipy(), rtol=1e-6)
    np.testing.assert_array_equal(powers, metered(noise(2), 16000)[1].powers)


@pytest.mark.parametrize("rate_hz", [8000, 44100, 48000])
def test_the_lower_rates_measure_what_the_source_s_rate_would(rate_hz):
    click = np.zeros(2 * rate_hz, np.float32)
    click[rate_hz // 10] = 0.5
    mono = Downmix(rate_hz, 1).push(click[:, None]).samples
    expected = [np.sum(signal.sosfilt(sections, mono) ** 2) / rate_hz for sections in levels.design(rate_hz)]
    found = sum(second.powers for second in metered(click, rate_hz))
    assert np.abs(10 * np.log10(found / expected)).max() < 0.03


@pytest.mark.parametrize("rate_hz", [44100, 48000])
def test_no_tone_leaks_or_folds_into_a_distant_third_octave_at_a_lower_rate(rate_hz):
    lower_tiers = levels.tiers_for(rate_hz)[1:]
    columns = np.concatenate([tier.columns for tier in lower_tiers])
    centres_hz = np.array(levels.THIRDS_HZ)[columns - levels.THIRDS.start]
    for hz in np.geomspace(25, 0.49 * rate_hz, 40):
        sound = tone(hz, 2, rate_hz, db=0) * np.hanning(2 * rate_hz).astype(np.float32)
        mono = Downmix(rate_hz, 1).push(sound[:, None])._replace(samples=sound)  # without the DC filter's own traces
        powers = sum(second.powers for second in levels.Meter(rate_hz).push(mono))
        losses_db = -10 * np.log10(powers[columns] / powers[levels.Z])
        ratios = np.maximum(hz / centres_hz, centres_hz / hz)
        for ratio, least_db in [(1.9, 40.5), (3.1, 60), (5.4, 70)]:
            assert (losses_db[ratios >= ratio] > least_db).all()


@pytest.mark.parametrize(("burst_s", "response_db"), [(0.2, -1.0), (0.002, -18.0)])
def test_the_fast_weighting_meets_the_standard_s_tone_bursts(burst_s, response_db):
    second = metered(np.pad(tone(4000, burst_s, 48000), (9000, 48000)), 48000)[0]
    assert 10 * np.log10(second.fast_most) + 20 - 1.0 == pytest.approx(response_db, abs=0.5)


def test_minutes_follow_the_clock_and_calibration_turns_them_into_db(cli):
    sound = np.concatenate([tone(1000, 30), tone(1000, 12, db=-10), tone(1000, 48, db=-40)])
    name = write("20270321_140030Z.wav", sound)
    first, second = cli("analyze", name, "--task", "bore", "--levels").records("level")
    assert first["end_s"] == 30
    assert second["time"][14:19] == "01:00"
    assert second["unit"] == "dBFS"
    wanted = {"laeq": -17.0, "lzeq": -17.0, "lafmax": -10, "l10": -10, "l90": -40}
    assert {key: second[key] for key in wanted} == pytest.approx(wanted, abs=0.1)

    settings(sources=[{"name": "bank", "source": "-", "task": "bore"}])
    recording = write("tone.wav", np.append(noise(2), tone(1000, 6, db=-30)))
    assert "full scale is 124.0" in cli("calibrate", recording).err
    minutes = piped(wav_header() + pcm(tone(1000, 5)), "--levels", source="bank").records("level")
    assert minutes[-1]["laeq"] == pytest.approx(104, abs=0.1)
    assert minutes[-1]["unit"] == "dB"


def test_deaf_seconds_are_not_counted_as_heard():
    seconds = metered(noise(5), 16000)
    minutes = Minutes(Scale())
    assert minutes.push(seconds[:3], Clock(0.0)) == []
    (record,) = minutes.push(seconds[3:], Clock(0.0), deaf=True, flush=True)
    assert record["end_s"] == 5
    assert record["heard_s"] == 3


def test_the_calibration_is_private(tmp_path):
    folder = tmp_path / "station" / "store"
    save_scale(folder, "Bank", 0, 120)
    assert scale_of(folder, "bank", 0) == Scale(120)
    assert folder.stat().st_mode & 0o777 == 0o700
    assert (folder / "calibration.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("sound", "words"),
    [(noise(9), "no pure tone"), (noise(9) * 0, "no pure tone"), (tone(1000, 9, db=3).clip(-1, 1), "clipping"),
     (tone(1000, 2), "shorter"), (tone(1000, 9) * np.geomspace(1, 0.1, 144_000), "steady")],
)  # fmt: skip
def test_a_bad_tone_is_refused(cli, sound, words):
    assert cli("calibrate", "--tone", write("a.wav", sound)).refused(1, words)
