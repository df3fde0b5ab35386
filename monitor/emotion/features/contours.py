"""How a voice moves through a window: what varies together, how it rises and falls, and which gestures it makes.

The spectrum is taken about its own mean, so the microphone's colour drops out along with its gain.
"""

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import DB
from monitor.dsp.pitch import VOICED
from monitor.dsp.rbf import affine
from monitor.dsp.spectrum import dct_matrix
from monitor.emotion.features.voice import FRONT
from monitor.pipeline.windows import Windows

LAGS = (1, 3, 8, 20)  # in frames
PLACES = (0.05, 0.35, 0.65, 0.95)  # through the speech
STRIDES, TAPS, GESTURES = (2, 6), 5, 192  # a gesture is a pattern over TAPS frames, each a stride apart
_BANDS, _RIPPLES = 20, (0, 3, 6, 9, 13, 18, 24, 31)
_DEEMPHASIS = np.geomspace(8, 0.1, FRONT.n_mels)
_PAIRS = np.triu_indices(16)
_COSINES = dct_matrix(_BANDS)

# Each group's size, and its weight in the kernel against 1 for all of `features`.
GROUPS = {
    "covariance": (len(_PAIRS[0]), 0.25),
    "ripple": (len(_RIPPLES), 0.08),
    "change": (len(LAGS) * 3 * 8, 0.25),
    "course": (len(PLACES) * 6, 0.1),
    "gesture": (len(STRIDES) * GESTURES, 0.6),
}
NAMES = [f"{group} {index}" for group, (size, _) in GROUPS.items() for index in range(size)]
WEIGHTS = np.concatenate([np.full(size, weight / size) for size, weight in GROUPS.values()])


def _gestures(seed: int) -> Floats:
    """Random sparse mixtures of smooth patterns in time and frequency. Learnt ones measured no better."""
    random = np.random.RandomState(seed)  # whose stream NumPy has frozen
    mixtures = random.normal(size=(GESTURES, TAPS, 15)) * (random.rand(GESTURES, TAPS, 15) < 0.08)
    mixtures[:, 0, 0] += 1e-3
    mixtures /= np.linalg.norm(mixtures, axis=(1, 2), keepdims=True)
    in_time = dct_matrix(TAPS) * np.array([1, 1.5, 2, 2, 1.5])[:, None]
    across = np.zeros((15, _BANDS + 3))  # fine detail is fainter in speech, and is turned up
    across[:12, :_BANDS], across[12:, _BANDS:] = _COSINES[:12] * np.arange(1, 13)[:, None] ** 0.8 / 4, 0.7 * np.eye(3)
    patterns = np.einsum("gtc,tk,cf->kfg", mixtures, in_time, across, optimize=True)
    return np.ascontiguousarray(patterns.reshape(-1, GESTURES), np.float32)


_GESTURES = [_gestures(seed) for seed in range(len(STRIDES))]
_THRESHOLD = np.full(GESTURES, -0.4, np.float32)


def extract(windows: Windows) -> Floats:
    """(windows, len(NAMES))"""
    return np.array([_extract(windows.frames[start:stop]) for start, stop in windows.spans], np.float32)


def loudness(windows: Windows) -> Floats:
    """(windows, 1) in dB. It depends on gain, so it means something only against a profile."""
    return np.array([[DB * _levels(windows.frames[start:stop])[1]] for start, stop in windows.spans], np.float32)


def _levels(frames: Floats) -> tuple[Doubles, float]:
    """Each frame's log power with pre-emphasis roughly undone, and that of the loud ones."""
    levels = np.log((np.exp(frames[:, FRONT.bands]) * _DEEMPHASIS).sum(axis=1))
    return levels, float(np.sort(levels)[-1 - len(levels) // 30])


def _pooled(table: Doubles, columns: int) -> Doubles:
    size = table.shape[1] // columns
    return np.asarray(sum(table[:, first::size] for first in range(size)) / size)


def _extract(frames: Floats) -> Doubles:
    (levels, top), (period, periodicity) = _levels(frames), frames[:, FRONT.voicing].T.astype(np.float64)
    active = 0.5 + 0.5 * np.tanh(levels - top + 6) + 1e-6
    active /= active.sum()
    voicing = 0.5 + 0.5 * np.tanh((periodicity - VOICED) / 0.08)
    voiced = (active * voicing + 1e-9) / (active * voicing + 1e-9).sum()
    semitones = 12 * np.log2(FRONT.rate_hz / period / 100)
    raw = frames[:, FRONT.bands].astype(np.float64)
    bands = np.maximum(raw - top, -14)
    bands = _pooled(bands - active @ bands, _BANDS) / 2
    source = np.column_stack([4 * periodicity, voicing * np.clip(semitones - voiced @ semitones, -8, 8) / 3])

    tracks = np.hstack([_pooled(bands, 10), source])
    tracks = np.hstack([tracks, 3 * np.gradient(tracks[:, [0, 2, 5, 8]], axis=0)])
    tracks -= active @ tracks
    spreads, axes = np.linalg.eigh((tracks.T * active) @ tracks + 0.02 * np.eye(tracks.shape[1]))
    columns = [((axes * np.log(spreads)) @ axes.T)[_PAIRS]]  # its logarithm, in which distances are even

    columns.append(np.add.reduceat(voiced @ np.abs(raw[:, 1:-1] - (raw[:, 2:] + raw[:, :-2]) / 2), _RIPPLES))

    tracks = np.hstack([bands @ _COSINES[:6].T, source])
    for lag in np.minimum(LAGS, len(frames) - 1):
        change, weights = tracks[lag:] - tracks[:-lag], active[lag:] * active[:-lag]
        weights, squares = weights / weights.sum(), change * change
        size = np.sqrt(weights @ squares + 1e-4)
        columns += [np.log(weights @ np.abs(change) + 0.01), np.arcsinh(weights @ (squares * change) / size**3)]
        columns.append(weights @ change / size)

    nearness = active * np.exp(-(((np.cumsum(active) - np.array(PLACES)[:, None]) / 0.15) ** 2)) + 1e-9
    columns.append((nearness @ np.hstack([_pooled(bands, 4), source]) / nearness.sum(axis=1, keepdims=True)).ravel())

    tracks = np.column_stack([bands, source, voicing * semitones / 8]).astype(np.float32)
    for stride, patterns in zip(STRIDES, _GESTURES, strict=True):
        taps = np.arange(0, len(frames), 2)[:, None] + stride * (np.arange(TAPS) - TAPS // 2)
        matches = affine(tracks[taps.clip(0, len(frames) - 1)].reshape(len(taps), -1), patterns, _THRESHOLD)
        columns.append(np.sqrt(np.einsum("t,tg->g", active[::2] / active[::2].sum(), np.maximum(matches, 0))))
    return np.concatenate(columns)
