"""A window of speech as one vector: spectrum, pitch, voice quality and rhythm. None depends on gain.

Frames count by soft weights, for being loud enough to be speech and for being voiced, so a small change
in the audio makes a small change in the vector.
"""

from itertools import pairwise

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import DB, FrontEnd
from monitor.dsp.pitch import VOICED
from monitor.pipeline.windows import Windows

FRONT = FrontEnd(
    rate_hz=16_000, frame_length=640, hop_length=160, n_fft=1024, n_mels=40, n_coefficients=17,
    preemphasis=0.97, low_hz=50.0, high_hz=7000.0, pitch=True,
)  # fmt: skip
FRAME_HZ = FRONT.rate_hz / FRONT.hop_length

ZONE_EDGES_HZ = (50, 250, 500, 1000, 2000, 3500, 7000)
RHYTHM_EDGES_HZ = (0.5, 2, 3.5, 6, 10, 18, 50)
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
LAGS = (5, 12)  # in frames, for how far the spectrum moves

_ZONES = np.searchsorted(FRONT.band_centres_hz, ZONE_EDGES_HZ[:-1])
_RHYTHM_FFT = 256
_RHYTHMS = np.searchsorted(np.fft.rfftfreq(_RHYTHM_FFT, 1 / FRAME_HZ), RHYTHM_EDGES_HZ[:-1])

_ZONE_NAMES = [f"{low}-{high}Hz" for low, high in pairwise(ZONE_EDGES_HZ)]
_TRACKS = [*(f"mfcc {i}" for i in range(1, FRONT.n_coefficients)), *(f"share {zone}" for zone in _ZONE_NAMES)]
_CONTOURS = ("pitch", "pitch slope", "periodicity", "level", "level slope", "brightness", "flux", "mfcc 1", "mfcc 2")
NAMES = [
    *(f"voiced {statistic} {track}" for statistic in ("mean", "deviation") for track in _TRACKS),
    *(f"unvoiced mean {track}" for track in _TRACKS[:4] + _TRACKS[-6:]),
    *(f"{name} deviation {i}" for name in ("delta", "delta-delta") for i in range(13)),
    *(f"{contour} {name}" for contour in _CONTOURS for name in ("median", "5%", "25%", "75%", "95%")),
    *(f"{name} with {contour}" for name in ("pitch", "level") for contour in ("time", "brightness", "periodicity")),
    "pitch with level",
    *(f"rhythm {name} {low}Hz" for name in ("level", "voicing", "brightness") for low in RHYTHM_EDGES_HZ[:-1]),
    *(f"movement {lag} {name}" for lag in LAGS for name in ("tilt", "formants", "detail")),
    *(f"depth {zone}" for zone in _ZONE_NAMES),
    *("active share", "voiced share", "voiced seconds", "tracked seconds", "onsets", "jitter", "shimmer", "held pitch"),
]  # fmt: skip


def extract(windows: Windows) -> Floats:
    """(windows, len(NAMES))"""
    return np.array([_extract(windows.frames[start:stop]) for start, stop in windows.spans], np.float32)


def _step(x: Doubles) -> Doubles:
    return 0.5 + 0.5 * np.tanh(x)


def _mean(table: Doubles, weights: Doubles) -> Doubles:
    return np.asarray(np.einsum("t,t...->...", weights, table) / weights.sum())


def _quantiles(values: Doubles, weights: Doubles) -> Doubles:
    """The weighted median, then the other QUANTILES' distances from it."""
    order = values.argsort()
    ranks = np.cumsum(weights[order]) - weights[order] / 2
    low, lower, median, upper, high = np.interp(np.multiply(QUANTILES, weights.sum()), ranks, values[order])
    return np.array([median, median - low, median - lower, upper - median, high - median])


def _change(values: Doubles, lag: int = 1) -> Doubles:
    change = np.zeros_like(values)
    change[lag:] = values[lag:] - values[:-lag]
    return change


def _extract(frames: Floats) -> Doubles:
    rows, tiny = frames.astype(np.float64), 1e-6
    bands, cepstra, (period, periodicity) = (rows[:, FRONT.bands], rows[:, FRONT.cepstra], rows[:, FRONT.voicing].T)
    power = np.add.reduceat(np.exp(bands - bands.max()), _ZONES, axis=1) + 1e-7
    zones = DB * np.log(power)
    level = DB * np.log(np.einsum("tz,z->t", power, [8, 8, 4, 1, 0.5, 0.1]))  # roughly undoes pre-emphasis
    floor, top = np.sort(level)[[len(level) // 10, -1 - len(level) // 30]]
    level -= top

    active = _step((level - max(-28, min(floor - top + 6, -8))) / 4) + tiny
    voicing = _step((periodicity - VOICED) / 0.08)
    voiced, unvoiced = active * voicing + tiny, active * (1 - voicing) + tiny
    semitones = 12 * np.log2(FRONT.rate_hz / period / 100)
    glide = _change(semitones)
    tracked = voiced * np.roll(voiced, 1) * _step((1.5 - np.abs(glide)) / 0.5) + tiny  # no octave jump
    brightness = zones[:, 3:5].mean(axis=1) - zones[:, :3].mean(axis=1)

    tracks = np.hstack([cepstra[:, 1:], zones - DB * np.log(power.sum(axis=1, keepdims=True))])
    centre = _mean(tracks, voiced)
    apart = _mean(tracks, unvoiced) - centre
    dynamics = np.hstack([rows[:, FRONT.deltas][:, :13], rows[:, FRONT.deltas2][:, :13]]) ** 2
    flux = np.log(dynamics[:, 1:13].sum(axis=1) + 1e-3)
    loud = np.maximum(level, -40)
    contours = [
        (semitones, tracked), (glide, tracked), (periodicity, active), (loud, active), (_change(loud, 2), active),
        (brightness, voiced), (flux, active), (cepstra[:, 1], voiced), (cepstra[:, 2], voiced),
    ]  # fmt: skip

    series = np.column_stack([semitones, loud, np.arange(len(rows)) / FRAME_HZ, brightness, periodicity])
    series -= _mean(series, tracked)
    covariance = np.einsum("t,ti,tj->ij", tracked / tracked.sum(), series, series) + 1e-4 * np.eye(5)
    correlation = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))

    envelopes = np.array([10 ** (loud / 40), voiced, brightness * active / 20])
    rhythms = np.abs(np.fft.rfft(envelopes - envelopes.mean(axis=1, keepdims=True), _RHYTHM_FFT)) ** 2
    movements = [
        np.add.reduceat(_mean(_change(cepstra[:, 1:], lag) ** 2, voiced * np.roll(voiced, lag)), [0, 1, 6])
        for lag in LAGS
    ]
    ordered = np.sort(zones, axis=0)
    return np.concatenate([
        centre,
        0.5 * np.log(_mean((tracks - centre) ** 2, voiced) + 0.05),
        apart[:4],
        apart[-6:],
        0.5 * np.log(_mean(np.minimum(dynamics, 25), active) + 1e-4),
        *(_quantiles(*contour) for contour in contours),
        correlation[:2, 2:].ravel(),
        correlation[0, 1:2],
        0.5 * np.log(np.add.reduceat(rhythms, _RHYTHMS, axis=1).ravel() / active.sum() + 1e-2),
        0.5 * np.log(np.concatenate(movements) + 0.1),
        np.minimum(ordered[-1 - len(level) // 20] - ordered[len(level) // 10], 35),
        [
            active.mean(),
            voiced.sum() / active.sum(),
            np.sqrt(voiced.sum() / FRAME_HZ),
            np.sqrt(tracked.sum() / FRAME_HZ),
            np.abs(_change(voiced, 3)).sum() / active.sum(),
            np.log(_mean(np.abs(_change(glide)).clip(max=2), tracked) + 0.02),
            np.log(_mean(np.abs(_change(_change(loud))), tracked) + 0.02),
            _mean((np.abs(_change(semitones, 6)) < 0.15).astype(np.float64), tracked),
        ],
    ])  # fmt: skip
