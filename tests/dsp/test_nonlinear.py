"""Against systems whose values are known."""

import numpy as np
import pytest
from scipy.integrate import odeint

from monitor.dsp import emd, nonlinear
from tests.support import noise


def test_the_logistic_map():
    series = [0.3]
    for _ in range(3000):
        series.append(4 * series[-1] * (1 - series[-1]))
    dimension, entropy, lyapunov = nonlinear.attractor(np.float32(series), 1, 2, 0.05, 2)
    assert (dimension, entropy, lyapunov) == pytest.approx((1, np.log(2), np.log(2)), rel=0.1)


def test_the_lorenz_system():
    def flow(state, _):
        x, y, z = state
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    step_s = 0.02
    trajectory = odeint(flow, [1, 1, 1], np.arange(12000) * step_s)
    series = np.float32(trajectory[1000:, 0])
    lag = nonlinear.delay(series, 40)
    dimension, _, lyapunov = nonlinear.attractor(series, lag, 5, 0.15, 150)
    assert lag * step_s == pytest.approx(0.17, abs=0.04)
    assert dimension == pytest.approx(2.05, abs=0.15)
    assert lyapunov / step_s == pytest.approx(0.906, rel=0.2)


@pytest.mark.parametrize("exponent", [0.3, 0.5, 0.8])
def test_fractional_noise(exponent):
    lags = np.arange(8193.0)
    covariance = (np.abs(lags + 1) ** (2 * exponent) + np.abs(lags - 1) ** (2 * exponent)) / 2 - lags ** (2 * exponent)
    spectrum = np.fft.fft([*covariance, *covariance[-2:0:-1]]).real
    complex_noise = np.random.default_rng(0).normal(size=(9, 16384, 2)) @ [1, 1j]
    series = np.fft.fft(np.sqrt(spectrum) * complex_noise).real
    estimates = [nonlinear.hurst(np.float32(row[:8192])) for row in series]
    assert np.mean(estimates) == pytest.approx(exponent, abs=0.06)


def test_a_cycle_is_a_line_without_chaos():
    series = np.float32(np.sin(np.arange(2000) * 0.21))
    dimension, entropy, lyapunov = nonlinear.attractor(series, 7, 3, 0.2, 10)
    assert (dimension, entropy, lyapunov) == pytest.approx((1, 0, 0), abs=0.05)


@pytest.mark.parametrize("value", [np.nan, np.inf, 3e38])
def test_a_series_that_overflows_stays_within_the_histogram(value):
    series = noise(0.02)
    series[[5, 9]] = value, -value
    assert 0 <= nonlinear.delay(series, 16) <= 16


def test_emd_separates_two_tones_and_loses_nothing():
    fast = np.sin(np.arange(8000) * 0.5)
    slow = np.sin(np.arange(8000) * 0.04)
    modes = emd.Decomposer(8000, 4).modes(np.float32(fast + slow))
    np.testing.assert_allclose(modes[:2, 600:-600], [fast[600:-600], slow[600:-600]], atol=0.06)
    samples = noise(0.5)
    residual = samples - emd.Decomposer(len(samples), 12).modes(samples).sum(axis=0)
    assert residual.std() < 0.05 * samples.std()
