import tracemalloc

import numpy as np
import pytest
import python_speech_features as reference
from hypothesis import given
from hypothesis import strategies as st

import monitor
from tests.support import noise, speech

TOLERANCE = 5e-3


def error(samples, rate_hz, frame, hop, n_fft, n_mels=26, n_coefficients=13, preemphasis=0.97):
    """The 99.9th percentile of the difference from python_speech_features."""
    ours = monitor.mfcc(
        samples,
        rate_hz,
        frame_length=frame,
        hop_length=hop,
        n_fft=n_fft,
        n_mels=n_mels,
        n_coefficients=n_coefficients,
        preemphasis=preemphasis,
    )
    theirs = reference.mfcc(
        np.asarray(samples, float),
        rate_hz,
        winlen=frame / rate_hz,
        winstep=hop / rate_hz,
        numcep=n_coefficients,
        nfilt=n_mels,
        nfft=n_fft,
        preemph=preemphasis,
        ceplifter=0,
        appendEnergy=False,
        winfunc=np.hamming,
    )
    assert ours.shape == (1 + (len(samples) - frame) // hop, n_coefficients)
    return np.percentile(np.abs(ours - theirs[: len(ours)]), 99.9)


@pytest.mark.parametrize(
    "shape",
    [
        (48000, 256, 80, 256),
        (16000, 400, 160, 512),
        (16000, 400, 160, 400),
        (22050, 551, 220, 551),
        (44100, 1103, 441, 2048),
        (48000, 1200, 480, 1200),
        (48000, 4096, 5000, 8192),
    ],
)
def test_equals_the_reference(shape):
    assert error(noise(2), *shape) < TOLERANCE
    assert error(speech()[:100_000], *shape) < TOLERANCE


@pytest.mark.parametrize("odd", [1, 3, 35])
def test_equals_the_reference_with_every_mix_of_passes(odd):
    """Each power of two has its own order of radices, and its own division into cached blocks."""
    sizes = [odd << twos for twos in range(1, 15) if odd << twos <= 16384]
    for n_fft in sizes:
        assert error(noise(2)[: n_fft + 20 * 7], 16000, n_fft, 7, n_fft) < TOLERANCE, n_fft


def test_a_frame_does_not_depend_on_how_many_follow_it():
    """Whole vectors of frames are written out in another way than the last few."""
    samples = noise(1)
    for n_coefficients in (1, 3, 13, 16, 17, 26):
        shape = {"frame_length": 400, "hop_length": 160, "n_fft": 512, "n_coefficients": n_coefficients}
        whole = monitor.mfcc(samples, 16000, **shape)
        for frames in (1, 15, 16, 17, 32, 33, 48):
            part = monitor.mfcc(samples[: 400 + 160 * (frames - 1)], 16000, **shape)
            np.testing.assert_array_equal(part, whole[:frames])


@given(st.data())
def test_equals_the_reference_at_any_size(data):
    n_fft = data.draw(st.integers(2, 700))
    frame = data.draw(st.integers(1, n_fft))
    hop = data.draw(st.integers(1, 300))
    n_mels = data.draw(st.integers(1, 60))
    length = frame + data.draw(st.integers(0, 40 * hop))
    n_coefficients = data.draw(st.integers(1, n_mels))
    preemphasis = data.draw(st.sampled_from([0, 0.5, 0.97]))
    assert error(noise(1)[:length], 16000, frame, hop, n_fft, n_mels, n_coefficients, preemphasis) < TOLERANCE


@pytest.mark.parametrize("dtype", ["int16", "int32", "float64", ">f4", "uint8"])
def test_takes_any_number_type_at_face_value(dtype):
    assert error((128 + noise(1, level=20)).astype(dtype), 16000, 400, 160, 512) < TOLERANCE


@pytest.mark.parametrize("level", [0, 1e-9, 1e9])
def test_silent_faint_and_huge_signals(level):
    assert error(noise(1) * level, 48000, 256, 80, 256) < TOLERANCE


def test_strided_read_only_and_list_input():
    stereo = noise(1).reshape(-1, 2)
    stereo.flags.writeable = False
    for samples in (stereo[:, 1], stereo.ravel(), stereo[:, 0].tolist()):
        assert error(samples, 16000, 400, 160, 512) < TOLERANCE


@pytest.mark.parametrize("length", [0, 1, 399])
def test_less_than_a_frame_gives_no_rows(length):
    assert monitor.mfcc(np.zeros(length), 16000, frame_length=400, hop_length=160, n_fft=512).shape == (0, 13)


def test_nan_reaches_only_the_frames_that_hold_it():
    samples = noise(1)
    samples[1000] = np.nan
    found = monitor.mfcc(samples, 16000, frame_length=400, hop_length=160, n_fft=512)
    assert np.flatnonzero(np.isnan(found).any(axis=1)).tolist() == [4, 5, 6]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_does_not_copy_the_signal(dtype):
    samples = noise(60, level=1000).astype(dtype)
    shape = {"frame_length": 400, "hop_length": 160, "n_fft": 512}
    monitor.mfcc(samples, 16000, **shape)  # compiling would count towards the peak
    tracemalloc.start()
    out = monitor.mfcc(samples, 16000, **shape)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes + samples.nbytes / 8


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("frame_length", 513),
        ("frame_length", 400.5),
        ("hop_length", 0),
        ("n_fft", 10**9),
        ("n_coefficients", 27),
        ("preemphasis", float("nan")),
        ("rate_hz", -1),
        ("samples", np.zeros((9, 2))),
    ],
)
def test_a_bad_argument_names_itself(name, value):
    arguments = {"samples": noise(1), "rate_hz": 16000, "frame_length": 400, "hop_length": 160, "n_fft": 512}
    with pytest.raises(ValueError, match=name):
        monitor.mfcc(**arguments | {name: value})


@given(st.integers(1, 40), st.integers(1, 20), st.integers(1, 5))
def test_delta_equals_the_reference(frames, columns, width):
    table = noise(1, level=5)[: frames * columns].reshape(frames, columns)
    np.testing.assert_allclose(monitor.delta(table, width), reference.delta(table, width), atol=1e-5)
