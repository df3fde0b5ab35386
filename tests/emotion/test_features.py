import numpy as np
import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.audio.file import read_mono
from monitor.dsp.formants import CEILING_HZ
from monitor.dsp.frames import FrameStream
from monitor.dsp.pitch import VOICED
from monitor.emotion.features import fpfmn, inputs, teager
from monitor.estimators import ClipFeatures
from tests.support import noise, speech

ALL = ClipFeatures(["fpfmn", "teager", "voice", "contours"])


def check_against_praat(samples):
    rows, sound = FrameStream(fpfmn.FRONT).push(samples), parselmouth.Sound(samples.astype(float), 16000)
    times_s, (period, periodicity) = 0.02 + 0.01 * np.arange(len(rows)), rows[:, fpfmn.FRONT.voicing].T
    pitch = sound.to_pitch(0.01, 70, 600)
    theirs = np.array([pitch.get_value_at_time(time_s) for time_s in times_s])
    voiced = (periodicity > VOICED) & ~np.isnan(theirs)
    assert np.mean((periodicity > VOICED) == ~np.isnan(theirs)) > 0.8
    errors = np.abs(16000 / period[voiced] / theirs[voiced] - 1)
    assert np.median(errors) < 0.01
    assert np.mean(errors > 0.2) < 0.06
    formants = sound.to_formant_burg(0.01, 5, CEILING_HZ)
    for number, ours in enumerate(rows[voiced, fpfmn.FRONT.extra("formants")].T, 1):
        theirs = [formants.get_value_at_time(number, time_s) for time_s in times_s[voiced]]
        assert np.nanmedian(np.abs(ours / theirs - 1)) < 0.03


def test_pitch_and_formants_agree_with_praat():
    check_against_praat(speech())


def test_pitch_and_formants_agree_with_praat_on_real_voices(data):
    check_against_praat(
        np.concatenate([read_mono(path, 16000) for path in sorted(data.glob("speech/emodb/*.flac"))[::20]])
    )


def test_fpfmn_has_the_papers_group_sizes():
    names = list(ClipFeatures().get_feature_names_out())
    starts = [names.index(name) for name in ("speech rate", "F1 max", "mfcc 1 mean", "hurst max")]
    assert np.diff([*starts, len(set(names))]).tolist() == [14, 24, 60, 23]


def test_fpfmn_of_a_known_buzz():
    times_s = np.arange(48000) / 16000
    buzz = np.sin(2 * np.pi * 150 * np.outer(times_s, np.arange(1, 20))).sum(axis=1) * np.sin(4 * np.pi * times_s) ** 2
    found = dict(zip(fpfmn.NAMES, ClipFeatures().transform([buzz / 20])[0], strict=True))
    assert found["speech rate"] == pytest.approx(4, abs=0.4)
    assert found["F0 mean"] == pytest.approx(150, rel=0.03)


@pytest.mark.parametrize("hz", [200, 900, 3000])
def test_a_tones_teager_energy_lies_at_its_frequency(hz):
    spectrum = teager.marginal_spectrum(np.sin(2 * np.pi * hz * np.arange(16000) / 16000).astype(np.float32))
    assert spectrum.argmax() == np.searchsorted(teager.EDGES_HZ, hz) - 1


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(16000),
        np.ones(16000),
        noise(1),
        noise(0.12),
        np.eye(1, 16000, 8000)[0],
        np.sign(np.sin(np.arange(16000) / 9)),
    ],
    ids=["silence", "stuck", "unvoiced", "short", "click", "square"],
)
def test_nothing_gives_nan(samples):
    assert np.isfinite(ALL.transform([samples])).all()


def test_gain_does_not_matter():
    clip = speech()[20_000:52_000]
    loud, quiet = ALL.transform([clip, clip / 8])
    np.testing.assert_allclose(quiet, loud, rtol=0.02, atol=0.02)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 3000), max_size=8))
def test_block_size_changes_no_bit_of_the_extras(sizes):
    front, samples = inputs.front_for(inputs.INPUTS), speech()[24_000:40_000]
    stream = FrameStream(front)
    rows = np.concatenate([stream.push(block) for block in np.split(samples, np.cumsum(sizes, dtype=int))])
    np.testing.assert_array_equal(rows, FrameStream(front).push(samples))
