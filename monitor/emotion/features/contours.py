"""How a voice moves through a window: what varies together, how it rises and falls, and which gestures it makes.

The spectrum is taken about its own mean, so the microphone's colour drops out along with its gain.
"""

from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import DB
from monitor.dsp.rbf import affine
from monitor.dsp.spectrum import dct_matrix
from monitor.emotion.features.voice import FRONT, semitones_of, soft_step, voicing_of
from monitor.pipeline.windows import Windows

LAGS = (1, 3, 8, 20)  # in frames
PLACES = (0.05, 0.35, 0.65, 0.95)  # as shares of the way through the speech
GESTURES = 192  # for each stride. A gesture is a pattern over TAPS frames, each a stride apart
TAPS = 5
STRIDES = (2, 6)  # in frames

_BANDS = 20  # pairs of mel bands
_RIPPLES = (0, 3, 6, 9, 13, 18, 24, 31)  # the first mel band of each group
_DEEMPHASIS = np.geomspace(8, 0.1, FRONT.n_mels)
_PAIRS = np.triu_indices(16)
_COSINES = dct_matrix(_BANDS)

# Each group's size, and its weight in the kernel against 1 for all of the "voice" set. Model files store the names.
GROUPS = {
    "covariance": (len(_PAIRS[0]), 0.25),
    "ripple": (len(_RIPPLES), 0.08),
    "change": (len(LAGS) * 3 * 8, 0.25),
    "course": (len(PLACES) * 6, 0.1),
    "gesture": (len(STRIDES) * GESTURES, 0.6),
}
NAMES = [f"{group} {index}" for group, (size, _) in GROUPS.items() for index in range(size)]
WEIGHTS = np.concatenate([np.full(size, weight / size) for size, weight in GROUPS.values()])


def _gesture_patterns(seed: int) -> Floats:
    """(TAPS × 23, GESTURES): random sparse mixtures of smooth patterns in time and frequency.

    Learnt ones measured no better. The 23 are _BANDS bands and three measures of the glottal source.
    """
    random = np.random.RandomState(seed)  # whose stream NumPy has frozen
    mixtures = random.normal(size=(GESTURES, TAPS, 15))
    mixtures[random.rand(GESTURES, TAPS, 15) >= 0.08] = 0
    mixtures[:, 0, 0] += 1e-3
    mixtures /= np.linalg.norm(mixtures, axis=(1, 2), keepdims=True)

    in_time = dct_matrix(TAPS) * np.array([1, 1.5, 2, 2, 1.5])[:, None]
    in_frequency = np.zeros((15, _BANDS + 3))
    gains = np.arange(1, 13)[:, None] ** 0.8  # fine detail is fainter in speech, and is turned up
    in_frequency[:12, :_BANDS] = _COSINES[:12] * gains / 4
    in_frequency[12:, _BANDS:] = 0.7 * np.eye(3)

    patterns = np.einsum("gtc,tk,cf->kfg", mixtures, in_time, in_frequency, optimize=True)
    return np.ascontiguousarray(patterns.reshape(-1, GESTURES), np.float32)


_PATTERNS = [_gesture_patterns(seed) for seed in range(len(STRIDES))]
_THRESHOLD = np.full(GESTURES, -0.4, np.float32)


class _Tracks(NamedTuple):
    """What is measured of each frame of a window. The units are scaled to vary about equally."""

    mel: Doubles  # (frames, 40), in natural log power
    bands: Doubles  # (frames, _BANDS), about their means
    source: Doubles  # (frames, 2): periodicity, and pitch about its mean
    pitch: Doubles  # (frames,), and 0 where there is none
    active: Doubles  # (frames,): weights that add up to 1, for being loud enough to be speech
    voiced: Doubles  # (frames,): the same, for being voiced as well


def extract(windows: Windows) -> Floats:
    """(windows, len(NAMES))"""
    return np.array([_extract(frames) for frames in windows.each_frames()], np.float32)


def loudness(windows: Windows) -> Floats:
    """(windows, 1) in dB. It depends on gain, so it means something only against a profile."""
    return np.array([[DB * _top_level(_levels(frames))] for frames in windows.each_frames()], np.float32)


def _levels(frames: Floats) -> Doubles:
    """(frames,): natural log power, with pre-emphasis roughly undone."""
    powers = np.exp(frames[:, FRONT.bands]) * _DEEMPHASIS
    return np.asarray(np.log(powers.sum(axis=1)))


def _top_level(levels: Doubles) -> float:
    """The level that one frame in 30 exceeds."""
    return float(np.sort(levels)[-1 - len(levels) // 30])


def _pooled(table: Doubles, columns: int) -> Doubles:
    """(frames, columns): the means of neighbouring columns."""
    size = table.shape[1] // columns
    return np.asarray(sum(table[:, first::size] for first in range(size)) / size)


def _extract(frames: Floats) -> Doubles:
    tracks = _measure(frames)
    return np.concatenate(
        [_covariance(tracks), _ripple(tracks), *_changes(tracks), _trajectory(tracks), *_gestures(tracks)]
    )


def _measure(frames: Floats) -> _Tracks:
    levels = _levels(frames)
    top = _top_level(levels)
    active = soft_step(levels - top + 6) + 1e-6
    active /= active.sum()

    period, periodicity = frames[:, FRONT.voicing].T.astype(np.float64)
    voicing = voicing_of(periodicity)
    voiced = active * voicing + 1e-9
    voiced /= voiced.sum()
    semitones = semitones_of(period)
    intonation = np.clip(semitones - voiced @ semitones, -8, 8)

    mel = frames[:, FRONT.bands].astype(np.float64)
    floored = np.maximum(mel - top, -14)
    return _Tracks(
        mel=mel,
        bands=_pooled(floored - active @ floored, _BANDS) / 2,
        source=np.column_stack([4 * periodicity, voicing * intonation / 3]),
        pitch=voicing * semitones / 8,
        active=active,
        voiced=voiced,
    )


def _covariance(tracks: _Tracks) -> Doubles:
    """The upper triangle of the matrix logarithm of 16 series' covariance. Distances are even in that."""
    series = np.hstack([_pooled(tracks.bands, 10), tracks.source])
    slopes = np.gradient(series[:, [0, 2, 5, 8]], axis=0)
    series = np.hstack([series, 3 * slopes])
    series -= tracks.active @ series
    covariance = (series.T * tracks.active) @ series + 0.02 * np.eye(series.shape[1])
    variances, axes = np.linalg.eigh(covariance)
    logarithm = (axes * np.log(variances)) @ axes.T
    return np.asarray(logarithm[_PAIRS])


def _ripple(tracks: _Tracks) -> Doubles:
    """How far bands stand out from their neighbours, as harmonics make them do."""
    neighbours = (tracks.mel[:, 2:] + tracks.mel[:, :-2]) / 2
    ripple = tracks.voiced @ np.abs(tracks.mel[:, 1:-1] - neighbours)
    return np.asarray(np.add.reduceat(ripple, _RIPPLES))


def _changes(tracks: _Tracks) -> list[Doubles]:
    """For each of the LAGS: the size, skew and drift of the change in 8 series."""
    series = np.hstack([tracks.bands @ _COSINES[:6].T, tracks.source])
    features = []
    for lag in np.minimum(LAGS, len(series) - 1):
        change = series[lag:] - series[:-lag]
        squares = change * change
        weights = tracks.active[lag:] * tracks.active[:-lag]
        weights /= weights.sum()
        rms = np.sqrt(weights @ squares + 1e-4)
        size = np.log(weights @ np.abs(change) + 0.01)
        skew = np.arcsinh(weights @ (squares * change) / rms**3)
        drift = weights @ change / rms
        features += [size, skew, drift]
    return features


def _trajectory(tracks: _Tracks) -> Doubles:
    """The means of 6 series around each of the PLACES."""
    distances = np.cumsum(tracks.active) - np.array(PLACES)[:, None]
    weights = tracks.active * np.exp(-((distances / 0.15) ** 2)) + 1e-9
    series = np.hstack([_pooled(tracks.bands, 4), tracks.source])
    means = weights @ series / weights.sum(axis=1, keepdims=True)
    return np.asarray(means.ravel())


def _gestures(tracks: _Tracks) -> list[Doubles]:
    """For each of the STRIDES: how strongly each gesture is made, judged at every other frame."""
    series = np.column_stack([tracks.bands, tracks.source, tracks.pitch]).astype(np.float32)
    centres = np.arange(0, len(series), 2)
    weights = tracks.active[::2] / tracks.active[::2].sum()
    features = []
    for stride, patterns in zip(STRIDES, _PATTERNS, strict=True):
        taps = centres[:, None] + stride * (np.arange(TAPS) - TAPS // 2)
        patches = series[taps.clip(0, len(series) - 1)].reshape(len(centres), -1)
        matches = np.maximum(affine(patches, patterns, _THRESHOLD), 0)
        features.append(np.sqrt(np.einsum("t,tg->g", weights, matches)))
    return features
