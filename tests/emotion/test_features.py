import numpy as np
import parselmouth
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.audio.file import read_mono
from monitor.dsp import emd
from monitor.dsp.formants import CEILING_HZ
from monitor.dsp.frames import FrameStream
from monitor.dsp.pitch import VOICED
from monitor.emotion.features import fpfmn, inputs, teager
from monitor.estimators import ClipFeatures, VoiceModel
from monitor.pipeline.windows import windows_of
from tests.support import noise, speech

ALL = ClipFeatures(["fpfmn", "teager", "voice", "contours"])


def check_against_praat(samples):
    frames = FrameStream(fpfmn.FRONT).push(samples)
    times_s = 0.02 + 0.01 * np.arange(len(frames))
    period, periodicity = frames[:, fpfmn.FRONT.voicing].T
    sound = parselmouth.Sound(samples.astype(float), 16000)

    pitch = sound.to_pitch(0.01, 70, 600)
    their_hz = np.array([pitch.get_value_at_time(time_s) for time_s in times_s])
    we_find_voice = periodicity > VOICED
    they_find_voice = ~np.isnan(their_hz)
    assert np.mean(we_find_voice == they_find_voice) > 0.8
    voiced = we_find_voice & they_find_voice
    errors = np.abs(16000 / period[voiced] / their_hz[voiced] - 1)
    assert np.median(errors) < 0.01
    assert np.mean(errors > 0.2) < 0.06

    formants = sound.to_formant_burg(0.01, 5, CEILING_HZ)
    for number, our_hz in enumerate(frames[voiced, fpfmn.FRONT.extra("formants")].T, 1):
        their_hz = [formants.get_value_at_time(number, time_s) for time_s in times_s[voiced]]
        assert np.nanmedian(np.abs(our_hz / their_hz - 1)) < 0.03


def test_pitch_and_formants_agree_with_praat():
    check_against_praat(speech())


def test_pitch_and_formants_agree_with_praat_on_real_voices(data):
    paths = sorted(data.glob("speech/emodb/*.flac"))[::20]
    check_against_praat(np.concatenate([read_mono(path, 16000) for path in paths]))


def test_fpfmn_has_the_papers_group_sizes():
    names = list(ClipFeatures().get_feature_names_out())
    starts = [names.index(name) for name in ("speech rate", "F1 max", "mfcc 1 mean", "hurst max")]
    assert np.diff([*starts, len(set(names))]).tolist() == [14, 24, 60, 23]


def test_fpfmn_of_a_known_buzz():
    times_s = np.arange(48000) / 16000
    harmonics = np.sin(2 * np.pi * 150 * np.outer(times_s, np.arange(1, 20)))
    buzz = harmonics.sum(axis=1) * np.sin(4 * np.pi * times_s) ** 2
    found = dict(zip(fpfmn.NAMES, ClipFeatures().transform([buzz / 20])[0], strict=True))
    assert found["speech rate"] == pytest.approx(4, abs=0.4)
    assert found["F0 mean"] == pytest.approx(150, rel=0.03)


@pytest.mark.parametrize("hz", [200, 900, 3000])
def test_a_tones_teager_energy_lies_at_its_frequency(hz):
    tone = np.sin(2 * np.pi * hz * np.arange(16000) / 16000)
    spectrum = teager.Analyser(len(tone)).marginal_spectrum(tone.astype(np.float32))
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


def test_a_windows_features_do_not_depend_on_those_beside_it():
    windows = next(windows_of(speech()[:80_000], 16000, inputs.front_for(ALL.sets)))
    assert len(windows.spans) > 2
    for name in [*ALL.sets, "loudness"]:
        table = inputs.INPUTS[name].table
        alone = [table(windows.select(np.array([index]))) for index in range(len(windows.spans))]
        np.testing.assert_array_equal(np.vstack(alone), table(windows), err_msg=name)


@pytest.mark.parametrize("length", [1000, 1125])
def test_the_teager_spectrum_is_that_of_the_plain_formulas(length):
    samples = speech()[30_000 : 30_000 + length] + np.float32(0.1)
    modes = emd.Decomposer(length, teager.MODES).modes(samples)
    analytic = np.fft.ifft(np.fft.rfft(modes), length)
    hz = np.angle(analytic[:, 2:] * analytic[:, 1:-1].conj()) * 16000 / (2 * np.pi)
    energy = np.abs(modes[:, 1:-1] ** 2 - modes[:, 2:] * modes[:, :-2])
    bands, _ = np.histogram(hz, teager.EDGES_HZ, weights=energy)
    expected = np.log(bands / bands.sum() + 1e-7)
    np.testing.assert_allclose(teager.Analyser(length).marginal_spectrum(samples), expected, atol=0.01)


def test_gain_does_not_matter():
    clip = speech()[20_000:52_000]
    loud, quiet = ALL.transform([clip, clip / 8])
    np.testing.assert_allclose(quiet, loud, rtol=0.02, atol=0.02)


@settings(max_examples=10)
@given(st.lists(st.integers(0, 3000), max_size=8))
def test_block_size_changes_no_bit_of_the_extras(sizes):
    front = inputs.front_for(inputs.INPUTS)
    samples = speech()[24_000:40_000]
    stream = FrameStream(front)
    rows = np.concatenate([stream.push(block) for block in np.split(samples, np.cumsum(sizes, dtype=int))])
    np.testing.assert_array_equal(rows, FrameStream(front).push(samples))


@pytest.mark.parametrize("rate_hz", [8000, 16000, 48000])
def test_a_clips_features_are_those_of_live_audio(rate_hz):
    samples = speech()[20_000 : 20_000 + 2 * rate_hz]
    windows = windows_of(samples, rate_hz, inputs.front_for(ALL.sets))
    live = inputs.extract_all(windows, ALL.sets).tables
    whole = ClipFeatures(ALL.sets, rate_hz).transform([samples])
    np.testing.assert_array_equal(whole, np.hstack(list(live.values())))


@pytest.mark.parametrize(
    ("sets", "message"),
    [(["voice", "fpfm"], 'unknown feature set "fpfm". Did you mean "fpfmn"'), ("voice", "a list"), ([], "a list")],
)
def test_wrong_feature_sets_are_named(sets, message):
    with pytest.raises(ValueError, match=message):
        ClipFeatures(sets).transform([noise(1)])
    with pytest.raises(ValueError, match=message):
        ClipFeatures(sets).get_feature_names_out()


@pytest.mark.parametrize("seconds", [0, 0.05, 0.105])
def test_a_clip_that_is_too_short_is_named(seconds):
    with pytest.raises(ValueError, match="clip 1 is too short"):
        ClipFeatures().transform([noise(1), noise(seconds)])


def test_a_model_says_what_it_was_not_taught():
    features = np.random.default_rng(0).normal(size=(40, 5))
    with pytest.raises(ValueError, match="without PAD"):
        VoiceModel().fit(features, ["angry", "sad"] * 20).predict_pad(features)
    with pytest.raises(ValueError, match="without classes"):
        VoiceModel().fit(features, None, pad=features[:, :3]).predict(features)
