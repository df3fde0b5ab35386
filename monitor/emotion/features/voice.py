"""A window of speech as one vector: spectrum, pitch, voice quality and rhythm. None depends on gain.

Frames count by soft weights, for being loud enough to be speech and for being voiced, so a small change
in the audio makes a small change in the vector.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import DB, FrontEnd
from monitor.dsp.pitch import VOICED
from monitor.pipeline.windows import Windows

FRONT = FrontEnd(
    rate_hz=16_000,
    frame_length=640,
    hop_length=160,
    n_fft=1024,
    n_mels=40,
    n_coefficients=17,
    preemphasis=0.97,
    low_hz=50.0,
    high_hz=7000.0,
    pitch=True,
)
FRAME_HZ = FRONT.rate_hz / FRONT.hop_length

ZONE_EDGES_HZ = (50, 250, 500, 1000, 2000, 3500, 7000)  # a zone is a group of mel bands
RHYTHM_EDGES_HZ = (0.5, 2, 3.5, 6, 10, 18, 50)
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
LAGS = (5, 12)  # in frames, for how far the spectrum moves

_ZONES = np.searchsorted(FRONT.band_centres_hz, ZONE_EDGES_HZ[:-1])  # each one's first band
_ZONE_WEIGHTS = [8, 8, 4, 1, 0.5, 0.1]  # they roughly undo pre-emphasis
_RHYTHM_FFT = 256
_RHYTHMS = np.searchsorted(np.fft.rfftfreq(_RHYTHM_FFT, 1 / FRAME_HZ), RHYTHM_EDGES_HZ[:-1])  # each one's first bin
_DELTAS = 13  # the MFCCs whose Δ and ΔΔ are used
_MIN_WEIGHT = 1e-6

_ZONE_NAMES = [f"{low}-{high}Hz" for low, high in pairwise(ZONE_EDGES_HZ)]
_TRACKS = [*(f"mfcc {i}" for i in range(1, FRONT.n_coefficients)), *(f"share {zone}" for zone in _ZONE_NAMES)]
_CONTOURS = ("pitch", "pitch slope", "periodicity", "level", "level slope", "brightness", "flux", "mfcc 1", "mfcc 2")
NAMES = [
    # _timbre
    *(f"voiced {statistic} {track}" for statistic in ("mean", "deviation") for track in _TRACKS),
    *(f"unvoiced mean {track}" for track in _TRACKS[:4] + _TRACKS[-6:]),
    *(f"{name} deviation {i}" for name in ("delta", "delta-delta") for i in range(_DELTAS)),
    # _distributions
    *(f"{contour} {name}" for contour in _CONTOURS for name in ("median", "5%", "25%", "75%", "95%")),
    # _correlations
    *(f"{name} with {contour}" for name in ("pitch", "level") for contour in ("time", "brightness", "periodicity")),
    "pitch with level",
    # _modulation
    *(f"rhythm {name} {low}Hz" for name in ("level", "voicing", "brightness") for low in RHYTHM_EDGES_HZ[:-1]),
    *(f"movement {lag} {name}" for lag in LAGS for name in ("tilt", "formants", "detail")),
    *(f"depth {zone}" for zone in _ZONE_NAMES),
    # _voice_quality
    *("active share", "voiced share", "voiced seconds", "tracked seconds", "onsets", "jitter", "shimmer", "held pitch"),
]


class _Tracks(NamedTuple):
    """What is measured of each frame of a window. An array is (frames,) unless it says otherwise."""

    cepstra: Doubles  # (frames, 17)
    dynamics: Doubles  # (frames, 26): the squares of Δ and ΔΔ
    zone_powers: Doubles  # (frames, zones), against the window's strongest band
    zones_db: Doubles  # (frames, zones): the same in dB
    level_db: Doubles  # against the loud frames, and at least −40
    brightness_db: Doubles  # 1 to 3.5 kHz against what is below
    periodicity: Doubles  # about 0 to 1
    semitones: Doubles  # above 100 Hz
    glide: Doubles  # in semitones a frame
    # The rest are weights, from 0 to 1.
    active: Doubles  # loud enough to be speech
    voiced: Doubles
    unvoiced: Doubles
    tracked: Doubles  # voiced, with no octave jump from the frame before


def extract(windows: Windows) -> Floats:
    """(windows, len(NAMES))"""
    return np.array([_extract(frames) for frames in windows.each_frames()], np.float32)


def semitones_of(period: Doubles) -> Doubles:
    """From a period in samples to a pitch in semitones above 100 Hz."""
    return np.asarray(12 * np.log2(FRONT.rate_hz / period / 100))


def soft_step(x: Doubles) -> Doubles:
    """From 0, well below zero, to 1 well above it."""
    return 0.5 + 0.5 * np.tanh(x)


def voicing_of(periodicity: Doubles) -> Doubles:
    """How surely each frame is voiced, from 0 to 1."""
    return soft_step((periodicity - VOICED) / 0.08)


def _extract(frames: Floats) -> Doubles:
    tracks = _measure(frames.astype(np.float64))
    return np.concatenate(
        [
            *_timbre(tracks),
            *_distributions(tracks),
            *_correlations(tracks),
            *_modulation(tracks),
            _voice_quality(tracks),
        ]
    )


def _measure(frames: Doubles) -> _Tracks:
    bands = frames[:, FRONT.bands]
    zone_powers = np.add.reduceat(np.exp(bands - bands.max()), _ZONES, axis=1) + 1e-7
    zones_db = DB * np.log(zone_powers)

    level_db = DB * np.log(np.einsum("tz,z->t", zone_powers, _ZONE_WEIGHTS))
    ordered_db = np.sort(level_db)
    floor_db = ordered_db[len(frames) // 10]
    top_db = ordered_db[-1 - len(frames) // 30]
    level_db -= top_db
    threshold_db = max(-28, min(floor_db - top_db + 6, -8))
    active = soft_step((level_db - threshold_db) / 4) + _MIN_WEIGHT

    period, periodicity = frames[:, FRONT.voicing].T
    voicing = voicing_of(periodicity)
    voiced = active * voicing + _MIN_WEIGHT
    semitones = semitones_of(period)
    glide = _change(semitones)
    smooth = soft_step((1.5 - np.abs(glide)) / 0.5)

    deltas = frames[:, FRONT.deltas][:, :_DELTAS]
    deltas2 = frames[:, FRONT.deltas2][:, :_DELTAS]
    return _Tracks(
        cepstra=frames[:, FRONT.cepstra],
        dynamics=np.hstack([deltas, deltas2]) ** 2,
        zone_powers=zone_powers,
        zones_db=zones_db,
        level_db=np.maximum(level_db, -40),
        brightness_db=zones_db[:, 3:5].mean(axis=1) - zones_db[:, :3].mean(axis=1),
        periodicity=periodicity,
        semitones=semitones,
        glide=glide,
        active=active,
        voiced=voiced,
        unvoiced=active * (1 - voicing) + _MIN_WEIGHT,
        tracked=voiced * np.roll(voiced, 1) * smooth + _MIN_WEIGHT,
    )


def _timbre(tracks: _Tracks) -> list[Doubles]:
    """The mean and log deviation of the voiced spectrum, how the unvoiced one differs, and how fast they change."""
    total_db = DB * np.log(tracks.zone_powers.sum(axis=1, keepdims=True))
    spectrum = np.hstack([tracks.cepstra[:, 1:], tracks.zones_db - total_db])
    voiced_mean = _mean(spectrum, tracks.voiced)
    voiced_variance = _mean((spectrum - voiced_mean) ** 2, tracks.voiced)
    unvoiced_shift = _mean(spectrum, tracks.unvoiced) - voiced_mean
    dynamics = _mean(np.minimum(tracks.dynamics, 25), tracks.active)
    return [
        voiced_mean,
        0.5 * np.log(voiced_variance + 0.05),
        unvoiced_shift[:4],
        unvoiced_shift[-6:],
        0.5 * np.log(dynamics + 1e-4),
    ]


def _distributions(tracks: _Tracks) -> list[Doubles]:
    """The quantiles of each of the _CONTOURS."""
    flux = np.log(tracks.dynamics[:, 1:_DELTAS].sum(axis=1) + 1e-3)
    return [
        _quantiles(tracks.semitones, tracks.tracked),
        _quantiles(tracks.glide, tracks.tracked),
        _quantiles(tracks.periodicity, tracks.active),
        _quantiles(tracks.level_db, tracks.active),
        _quantiles(_change(tracks.level_db, 2), tracks.active),
        _quantiles(tracks.brightness_db, tracks.voiced),
        _quantiles(flux, tracks.active),
        _quantiles(tracks.cepstra[:, 1], tracks.voiced),
        _quantiles(tracks.cepstra[:, 2], tracks.voiced),
    ]


def _correlations(tracks: _Tracks) -> list[Doubles]:
    """Of pitch and level with time, brightness and periodicity, and with each other."""
    times_s = np.arange(len(tracks.semitones)) / FRAME_HZ
    series = np.column_stack([tracks.semitones, tracks.level_db, times_s, tracks.brightness_db, tracks.periodicity])
    series -= _mean(series, tracks.tracked)
    weights = tracks.tracked / tracks.tracked.sum()
    covariance = np.einsum("t,ti,tj->ij", weights, series, series) + 1e-4 * np.eye(5)
    variances = covariance.diagonal()
    correlation = covariance / np.sqrt(np.outer(variances, variances))
    return [correlation[:2, 2:].ravel(), correlation[0, 1:2]]


def _modulation(tracks: _Tracks) -> list[Doubles]:
    """The rhythm of three envelopes, how far the spectrum moves in each of the LAGS, and each zone's range in dB."""
    envelopes = np.array([10 ** (tracks.level_db / 40), tracks.voiced, tracks.brightness_db * tracks.active / 20])
    envelopes -= envelopes.mean(axis=1, keepdims=True)
    spectra = np.abs(np.fft.rfft(envelopes, _RHYTHM_FFT)) ** 2
    rhythms = np.add.reduceat(spectra, _RHYTHMS, axis=1).ravel() / tracks.active.sum()

    movements = []
    for lag in LAGS:
        both_voiced = tracks.voiced * np.roll(tracks.voiced, lag)
        squares = _mean(_change(tracks.cepstra[:, 1:], lag) ** 2, both_voiced)
        movements.append(np.add.reduceat(squares, [0, 1, 6]))  # tilt, formants and detail

    ordered_db = np.sort(tracks.zones_db, axis=0)
    depths_db = ordered_db[-1 - len(ordered_db) // 20] - ordered_db[len(ordered_db) // 10]
    return [
        0.5 * np.log(rhythms + 1e-2),
        0.5 * np.log(np.concatenate(movements) + 0.1),
        np.minimum(depths_db, 35),
    ]


def _voice_quality(tracks: _Tracks) -> Doubles:
    """How much voice there is, and how steady it is. Seconds are given as their square roots."""
    onsets = np.abs(_change(tracks.voiced, 3)).sum()
    jitter = _mean(np.abs(_change(tracks.glide)).clip(max=2), tracks.tracked)
    shimmer = _mean(np.abs(_change(_change(tracks.level_db))), tracks.tracked)
    is_held = np.abs(_change(tracks.semitones, 6)) < 0.15
    return np.array(
        [
            tracks.active.mean(),
            tracks.voiced.sum() / tracks.active.sum(),
            np.sqrt(tracks.voiced.sum() / FRAME_HZ),
            np.sqrt(tracks.tracked.sum() / FRAME_HZ),
            onsets / tracks.active.sum(),
            np.log(jitter + 0.02),
            np.log(shimmer + 0.02),
            _mean(is_held.astype(np.float64), tracks.tracked),
        ]
    )


def _mean(table: Doubles, weights: Doubles) -> Doubles:
    """The weighted mean over frames, which are the first axis."""
    return np.asarray(np.einsum("t,t...->...", weights, table) / weights.sum())


def _quantiles(values: Doubles, weights: Doubles) -> Doubles:
    """(5,): the weighted median, and then the other QUANTILES' distances from it."""
    order = values.argsort()
    ranks = np.cumsum(weights[order]) - weights[order] / 2
    low, lower, median, upper, high = np.interp(np.multiply(QUANTILES, weights.sum()), ranks, values[order])
    return np.array([median, median - low, median - lower, upper - median, high - median])


def _change(values: Doubles, lag: int = 1) -> Doubles:
    """Each frame's values less those `lag` frames before, or 0 where there are none."""
    change = np.zeros_like(values)
    change[lag:] = values[lag:] - values[:-lag]
    return change
