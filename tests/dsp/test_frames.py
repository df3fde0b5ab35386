from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import monitor
from monitor.dsp.frames import FrameStream, FrontEnd
from monitor.dsp.lpc import lpcc
from monitor.dsp.pitch import VOICED
from tests.support import noise

FRONT = FrontEnd(16000, 640, 160, 1024, 26, 13, 0.97, 0.0, 8000.0, pitch=True)


def check_blocks(sizes):
    samples = noise(1)
    blocks = np.split(samples, np.cumsum(sizes, dtype=int))
    stream = FrameStream(FRONT)
    rows = np.concatenate([stream.push(block) for block in blocks])
    np.testing.assert_array_equal(rows, FrameStream(FRONT).push(samples))


@given(st.lists(st.integers(0, 3000), max_size=20))
def test_block_size_changes_no_bit(sizes):
    check_blocks(sizes)


def test_rows_hold_the_public_mfcc_and_its_lagging_deltas():
    front = replace(FRONT, pitch=False)
    rows = FrameStream(front).push(noise(1))
    cepstra = monitor.mfcc(noise(1), 16000, frame_length=640, hop_length=160, n_fft=1024)
    deltas = monitor.delta(cepstra)
    np.testing.assert_allclose(rows[:, front.cepstra], cepstra, atol=1e-4)
    np.testing.assert_allclose(rows[2:, front.deltas], deltas[:-2], atol=1e-4)
    np.testing.assert_allclose(rows[6:, front.deltas2], monitor.delta(deltas)[2:-4], atol=1e-4)


@pytest.mark.parametrize("hz", [80, 123, 220, 440])
def test_pitch_of_a_buzz(hz):
    harmonics = np.arange(1, 4000 // hz)
    buzz = np.sin(2 * np.pi * hz * np.outer(np.arange(8000) / 16000, harmonics)) @ (0.1 / harmonics)
    rows = FrameStream(FRONT).push(buzz.astype(np.float32))
    period, periodicity = rows[:, FRONT.voicing].T
    np.testing.assert_allclose(16000 / period, hz, rtol=0.01)
    assert periodicity.min() > VOICED


@pytest.mark.parametrize("level", [0, 0.1])
def test_noise_and_silence_are_unvoiced_and_finite(level):
    rows = FrameStream(FRONT).push(noise(2, level=level))
    assert np.isfinite(rows).all()
    _, periodicity = rows[:, FRONT.voicing].T
    assert np.mean(periodicity > VOICED) < 0.05


def test_lpcc_of_a_known_all_pole_process():
    poles = np.array([0.8j, -0.8j, 0.5])
    samples = signal.lfilter([1], np.poly(poles).real, noise(4)).astype(np.float32)
    expected = [(poles**n).sum().real / n for n in range(1, 9)]
    np.testing.assert_allclose(lpcc(samples, 4096, 2048, 8, 0).mean(axis=0), expected, atol=0.015)
    assert not lpcc(np.zeros(600, np.float32), 256, 80, 12, 0.97).any()
