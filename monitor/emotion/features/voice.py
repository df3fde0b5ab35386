"""A window of speech as one vector: spectrum, pitch, voice quality and rhythm. None depends on gain.

Frames count by soft weights, for being loud enough to be speech and for being voiced, so a small change
in the audio makes a small change in the vector. The kernels work on a table of tracks: see `dsp.tracks`.
"""

import math
from functools import cache
from itertools import pairwise

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.dense import Dense
from monitor.dsp.frames import DB
from monitor.dsp.jit import helper, lean_kernel
from monitor.dsp.simd import exp, if_less, lane_sum, log, splat
from monitor.dsp.tracks import (
    at,
    centre,
    change,
    dot,
    dot_of_product,
    frame_numbers,
    larger,
    magnitude,
    normalise,
    put,
    put_weights,
    smaller,
    soft_step,
    vectors,
)
from monitor.emotion.features import common
from monitor.emotion.features.common import FRAME_HZ, FRONT
from monitor.pipeline.windows import Windows

ZONE_EDGES_HZ = (50, 250, 500, 1000, 2000, 3500, 7000)  # a zone is a group of mel bands
RHYTHM_EDGES_HZ = (0.5, 2, 3.5, 6, 10, 18, 50)
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
LAGS = (5, 12)  # in frames, for how far the spectrum moves

_ZONES = np.append(np.searchsorted(FRONT.band_centres_hz, ZONE_EDGES_HZ[:-1]), FRONT.n_mels)  # their bands' bounds
_N_ZONES = len(_ZONES) - 1
_ZONE_WEIGHTS = np.array([8, 8, 4, 1, 0.5, 0.1])  # they roughly undo pre-emphasis
_ZONE_BRIGHTNESS = np.array([-1 / 3, -1 / 3, -1 / 3, 1 / 2, 1 / 2, 0])  # 1 to 3.5 kHz against what is below
_RHYTHM_FFT = 256
_RHYTHMS = np.searchsorted(np.fft.rfftfreq(_RHYTHM_FFT, 1 / FRAME_HZ), RHYTHM_EDGES_HZ[:-1])  # each one's first bin
_N_MFCCS = FRONT.n_coefficients - 1  # the first depends on gain
_MOVEMENTS = (1, 2, 7, 17)  # the bounds of the MFCCs that stand for tilt, formants and detail
_DELTAS = 13  # the MFCCs whose Δ and ΔΔ are used
_MIN_WEIGHT = 1e-6
_EXP_SHIFT = 5.0  # the vector `exp` takes nothing above 0, and this stands for 87 dB over the loud frames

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
    # _rhythms
    *(f"rhythm {name} {low}Hz" for name in ("level", "voicing", "brightness") for low in RHYTHM_EDGES_HZ[:-1]),
    # _movements
    *(f"movement {lag} {name}" for lag in LAGS for name in ("tilt", "formants", "detail")),
    # _depths
    *(f"depth {zone}" for zone in _ZONE_NAMES),
    # _voice_quality
    *("active share", "voiced share", "voiced seconds", "tracked seconds", "onsets", "jitter", "shimmer", "held pitch"),
]


def _columns(first_name: str, next_name: str) -> slice:
    return slice(NAMES.index(first_name), NAMES.index(next_name))


_DISTRIBUTION_COLUMNS = _columns("pitch median", "pitch with time")
_CORRELATION_COLUMNS = _columns("pitch with time", "rhythm level 0.5Hz")
_RHYTHM_COLUMNS = _columns("rhythm level 0.5Hz", "movement 5 tilt")
_MOVEMENT_COLUMNS = _columns("movement 5 tilt", "depth 50-250Hz")
_DEPTH_COLUMNS = _columns("depth 50-250Hz", "active share")

# The tracks. The first are the _CONTOURS, in their order.
_PITCH = common.N_COMMON  # in semitones
_GLIDE = _PITCH + 1  # in semitones a frame
_PERIODICITY = _PITCH + 2
_LEVEL_DB = _PITCH + 3  # against the loud frames, and at least −40
_LEVEL_SLOPE_DB = _PITCH + 4  # over two frames
_BRIGHTNESS_DB = _PITCH + 5
_FLUX = _PITCH + 6
_MFCC_1 = _PITCH + 7
_MFCC_2 = _PITCH + 8
_ZONES_DB = _PITCH + 9  # one for each zone, against the window's strongest band
_SHARES_DB = _ZONES_DB + _N_ZONES  # the same, against the whole frame
_TIME_S = _SHARES_DB + _N_ZONES
# These are weights, which add up to 1.
_ACTIVE = _TIME_S + 1  # loud enough to be speech
_VOICED = _TIME_S + 2
_UNVOICED = _TIME_S + 3
_TRACKED = _TIME_S + 4  # voiced, with no octave jump from the frame before
_SCRATCH = _TIME_S + 5
_N_TRACKS = _SCRATCH + 5

_SPECTRUM = np.append(common.MFCCS + 1 + np.arange(_N_MFCCS), _SHARES_DB + np.arange(_N_ZONES))
_UNVOICED_SPECTRUM = np.append(np.arange(4), _N_MFCCS + np.arange(_N_ZONES))  # places in _SPECTRUM
_DYNAMICS = np.append(common.DELTAS + np.arange(_DELTAS), common.DELTAS2 + np.arange(_DELTAS))
_CONTOUR_WEIGHTS = np.array([_TRACKED, _TRACKED, _ACTIVE, _ACTIVE, _ACTIVE, _VOICED, _ACTIVE, _VOICED, _VOICED])
_CORRELATED = (_PITCH, _LEVEL_DB, _TIME_S, _BRIGHTNESS_DB, _PERIODICITY)
_CORRELATIONS = ((0, 2), (0, 3), (0, 4), (1, 2), (1, 3), (1, 4), (0, 1))  # places in _CORRELATED


def extract(windows: Windows) -> Floats:
    """(windows, len(NAMES))"""
    table = np.empty((len(windows.spans), len(NAMES)), np.float32)
    envelopes = np.zeros((len(table), 3, _RHYTHM_FFT), np.float32)
    for index, frames in enumerate(windows.each_frames()):
        _extract(frames, table[index], envelopes[index])
    table[:, _RHYTHM_COLUMNS] = _rhythms(envelopes)
    return table


def _extract(frames: Floats, row: Floats, envelopes: Floats) -> None:
    """Fill in all of a window's row but its rhythms, and write the `_envelopes` for those."""
    n_frames = len(frames)
    tracks = common.tracks_of(frames, _N_TRACKS, with_deltas=True)
    _measure_spectrum(tracks, n_frames)
    floor_db, top_db = common.floor_and_top(tracks[_LEVEL_DB, :n_frames])
    n_active, n_voiced, n_tracked = _measure_voice(tracks, n_frames, floor_db, top_db)

    _timbre(tracks, row)
    _distributions(tracks, tracks[_PITCH:_ZONES_DB, :n_frames].argsort(), row[_DISTRIBUTION_COLUMNS])
    _correlations(tracks, row[_CORRELATION_COLUMNS])
    _envelopes(tracks, n_frames, n_active, n_voiced, envelopes)
    _movements(tracks, n_frames, row[_MOVEMENT_COLUMNS])
    row[_DEPTH_COLUMNS] = _depths(tracks[_ZONES_DB:_SHARES_DB, :n_frames])
    _voice_quality(tracks, n_frames, n_active, n_voiced, n_tracked, row[_DEPTH_COLUMNS.stop :])


@lean_kernel
def _measure_spectrum(tracks: Floats, n_frames: int) -> None:
    """Write the tracks that depend on no weight. The level is not yet set against the loud frames."""
    peak = tracks[common.PEAK, 0]
    for frame in range(n_frames):
        peak = max(peak, tracks[common.PEAK, frame])

    for frame in vectors(tracks):
        whole_power = splat(0.0)
        level_power = splat(0.0)
        brightness_db = splat(0.0)
        for zone in range(_N_ZONES):
            power = splat(1e-7)
            for band in range(_ZONES[zone], _ZONES[zone + 1]):
                power = power + exp(at(tracks, band, frame) - splat(peak))
            zone_db = splat(DB) * log(power)
            put(tracks, _ZONES_DB + zone, frame, zone_db)
            whole_power = whole_power + power
            level_power = level_power + power * splat(_ZONE_WEIGHTS[zone])
            brightness_db = brightness_db + zone_db * splat(_ZONE_BRIGHTNESS[zone])
        whole_db = splat(DB) * log(whole_power)
        for zone in range(_N_ZONES):
            put(tracks, _SHARES_DB + zone, frame, at(tracks, _ZONES_DB + zone, frame) - whole_db)
        put(tracks, _LEVEL_DB, frame, splat(DB) * log(level_power))
        put(tracks, _BRIGHTNESS_DB, frame, brightness_db)

        flux = splat(1e-3)
        for track in range(common.DELTAS + 1, common.DELTAS + _DELTAS):
            flux = flux + at(tracks, track, frame) * at(tracks, track, frame)
        put(tracks, _FLUX, frame, log(flux))
        put(tracks, _PITCH, frame, at(tracks, common.SEMITONES, frame))
        put(tracks, _PERIODICITY, frame, at(tracks, common.PERIODICITY, frame))
        put(tracks, _MFCC_1, frame, at(tracks, common.MFCCS + 1, frame))
        put(tracks, _MFCC_2, frame, at(tracks, common.MFCCS + 2, frame))
        put(tracks, _TIME_S, frame, frame_numbers(frame) / splat(FRAME_HZ))
    change(tracks, _PITCH, 1, _GLIDE)


@lean_kernel
def _measure_voice(tracks: Floats, n_frames: int, floor_db: float, top_db: float) -> tuple[float, float, float]:
    """Write the remaining tracks, and return how many frames are active, voiced and tracked, by their weights."""
    threshold_db = max(-28.0, min(floor_db - top_db + 6, -8.0))
    least = splat(_MIN_WEIGHT)
    for frame in vectors(tracks):
        level_db = at(tracks, _LEVEL_DB, frame) - splat(top_db)
        active = soft_step((level_db - splat(threshold_db)) / splat(4.0)) + least
        odds = common.voicing_odds(tracks, frame)
        put(tracks, _LEVEL_DB, frame, larger(level_db, splat(-40.0)))
        put_weights(tracks, _ACTIVE, frame, n_frames, active)
        put_weights(tracks, _VOICED, frame, n_frames, active * at(tracks, common.VOICING, frame) + least)
        put_weights(tracks, _UNVOICED, frame, n_frames, active * soft_step(splat(0.0) - odds) + least)
    change(tracks, _LEVEL_DB, 2, _LEVEL_SLOPE_DB)

    last_voiced = splat(tracks[_VOICED, n_frames - 1])  # it stands in for the frame before the first
    for frame in vectors(tracks):
        before = if_less(frame_numbers(frame), splat(1.0), last_voiced, at(tracks, _VOICED, frame - 1))
        smooth = soft_step((splat(1.5) - magnitude(at(tracks, _GLIDE, frame))) / splat(0.5))
        put_weights(tracks, _TRACKED, frame, n_frames, at(tracks, _VOICED, frame) * before * smooth + least)
    normalise(tracks, _UNVOICED)
    return normalise(tracks, _ACTIVE), normalise(tracks, _VOICED), normalise(tracks, _TRACKED)


@lean_kernel
def _timbre(tracks: Floats, out: Floats) -> None:
    """The mean and log deviation of the voiced spectrum, how the unvoiced one differs, and how fast they change."""
    size = len(_SPECTRUM)
    for place in range(size):
        out[place] = centre(tracks, _SPECTRUM[place], _VOICED, _SCRATCH)
        out[size + place] = 0.5 * math.log(dot_of_product(tracks, _SCRATCH, _SCRATCH, _VOICED) + 0.05)

    column = 2 * size
    for chosen in _UNVOICED_SPECTRUM:
        out[column] = dot(tracks, _SPECTRUM[chosen], _UNVOICED) - out[chosen]
        column += 1
    for track in _DYNAMICS:
        sums = splat(0.0)
        for frame in vectors(tracks):
            square = at(tracks, track, frame) * at(tracks, track, frame)
            sums = sums + smaller(square, splat(25.0)) * at(tracks, _ACTIVE, frame)
        out[column] = 0.5 * math.log(lane_sum(sums) + 1e-4)
        column += 1


@helper
def _quantiles(values: Floats, weights: Floats, order: Ints, out: Floats) -> None:
    """Write the QUANTILES to `out`. A value stands at the middle of its weight, and `order` sorts the values."""
    place = 0
    rank = 0.5 * weights[order[0]]
    rank_before = -1.0
    for index in range(len(QUANTILES)):
        quantile = QUANTILES[index]
        while rank < quantile and place < len(order) - 1:
            rank_before = rank
            rank += 0.5 * (weights[order[place]] + weights[order[place + 1]])
            place += 1
        below = values[order[max(place - 1, 0)]]
        share = min((quantile - rank_before) / (rank - rank_before), 1.0)
        out[index] = below + share * (values[order[place]] - below)


@lean_kernel
def _distributions(tracks: Floats, orders: Ints, out: Floats) -> None:
    """Each contour's weighted median, and its other QUANTILES' distances from that. `orders` is (contours, frames)."""
    for contour in range(len(orders)):
        five = out[5 * contour :]
        _quantiles(tracks[_PITCH + contour], tracks[_CONTOUR_WEIGHTS[contour]], orders[contour], five)
        median = five[2]
        five[4] -= median
        five[3] -= median
        five[2] = median - five[1]
        five[1] = median - five[0]
        five[0] = median


@lean_kernel
def _correlations(tracks: Floats, out: Floats) -> None:
    """Of pitch and level with time, brightness and periodicity, and with each other."""
    for place in range(len(_CORRELATED)):
        centre(tracks, _CORRELATED[place], _TRACKED, _SCRATCH + place)
    for column in range(len(_CORRELATIONS)):
        first = _SCRATCH + _CORRELATIONS[column][0]
        second = _SCRATCH + _CORRELATIONS[column][1]
        first_variance = dot_of_product(tracks, first, first, _TRACKED) + 1e-4
        second_variance = dot_of_product(tracks, second, second, _TRACKED) + 1e-4
        out[column] = dot_of_product(tracks, first, second, _TRACKED) / math.sqrt(first_variance * second_variance)


@lean_kernel
def _envelopes(tracks: Floats, n_frames: int, n_active: float, n_voiced: float, out: Floats) -> None:
    """Write those of level, voicing and brightness to `out`, (3, _RHYTHM_FFT), centred and scaled by √n_active."""
    even = _SCRATCH + 3
    for frame in vectors(tracks):
        level = at(tracks, _LEVEL_DB, frame) / splat(4 * DB)
        root_amplitude = exp(level - splat(_EXP_SHIFT)) * splat(math.exp(_EXP_SHIFT))
        brightness_db = at(tracks, _BRIGHTNESS_DB, frame) * at(tracks, _ACTIVE, frame) * splat(n_active)
        put(tracks, _SCRATCH, frame, root_amplitude)
        put(tracks, _SCRATCH + 1, frame, at(tracks, _VOICED, frame) * splat(n_voiced))
        put(tracks, _SCRATCH + 2, frame, brightness_db / splat(20.0))
        put_weights(tracks, even, frame, n_frames, splat(1 / n_frames))
    scale = 1 / math.sqrt(n_active)
    for envelope in range(3):
        mean = dot(tracks, _SCRATCH + envelope, even)
        for frame in range(min(n_frames, _RHYTHM_FFT)):
            out[envelope, frame] = (tracks[_SCRATCH + envelope, frame] - mean) * scale


@cache
def _fourier() -> Dense:
    """From an envelope to the real and imaginary part of each bin of its spectrum."""
    parts = np.ascontiguousarray(np.fft.rfft(np.eye(_RHYTHM_FFT))).view(np.float64).astype(np.float32)
    return Dense(parts, np.zeros(parts.shape[1], np.float32))


def _rhythms(envelopes: Floats) -> Floats:
    """(windows, 3 × rhythms): the log amplitude of each rhythm, from (windows, 3, _RHYTHM_FFT) envelopes."""
    parts = _fourier()(envelopes.reshape(-1, _RHYTHM_FFT))
    powers = np.add.reduceat(parts * parts, 2 * _RHYTHMS, axis=1)
    return np.asarray(0.5 * np.log(powers + 1e-2).reshape(-1, 3 * len(_RHYTHMS)))


@lean_kernel
def _movements(tracks: Floats, n_frames: int, out: Floats) -> None:
    """How far the voiced spectrum's tilt, formants and detail move in each of the LAGS."""
    column = 0
    for lag in LAGS:
        weight = 0.0  # of the pairs of frames, among which the window's end counts as coming before its start
        for frame in range(min(lag, n_frames)):
            weight += tracks[_VOICED, frame] * tracks[_VOICED, (frame - lag) % n_frames]
        for frame in vectors(tracks):
            both_voiced = at(tracks, _VOICED, frame) * at(tracks, _VOICED, frame + lag)
            put(tracks, _SCRATCH, frame, both_voiced)
            weight += lane_sum(both_voiced)
        for group in range(len(_MOVEMENTS) - 1):
            sums = splat(0.0)
            for track in range(common.MFCCS + _MOVEMENTS[group], common.MFCCS + _MOVEMENTS[group + 1]):
                for frame in vectors(tracks):
                    moved = at(tracks, track, frame + lag) - at(tracks, track, frame)
                    sums = sums + moved * moved * at(tracks, _SCRATCH, frame)
            out[column] = 0.5 * math.log(lane_sum(sums) / weight + 0.1)
            column += 1


def _depths(zones_db: Floats) -> Floats:
    """(zones,): each one's range in dB, from (zones, frames)."""
    n_frames = zones_db.shape[1]
    ordered_db = np.sort(zones_db)
    return np.asarray(np.minimum(ordered_db[:, -1 - n_frames // 20] - ordered_db[:, n_frames // 10], 35))


@lean_kernel
def _voice_quality(
    tracks: Floats, n_frames: int, n_active: float, n_voiced: float, n_tracked: float, out: Floats
) -> None:
    """How much voice there is, and how steady it is. Seconds are given as their square roots."""
    onset = _SCRATCH
    wobble = _SCRATCH + 1
    level_step = _SCRATCH + 2
    flutter = _SCRATCH + 3
    drift = _SCRATCH + 4
    change(tracks, _VOICED, 3, onset)
    change(tracks, _GLIDE, 1, wobble)
    change(tracks, _LEVEL_DB, 1, level_step)
    change(tracks, level_step, 1, flutter)
    change(tracks, _PITCH, 6, drift)

    onsets = splat(0.0)
    jitter = splat(0.0)
    shimmer = splat(0.0)
    held = splat(0.0)
    for frame in vectors(tracks):
        tracked = at(tracks, _TRACKED, frame)
        onsets = onsets + if_less(
            frame_numbers(frame), splat(n_frames), magnitude(at(tracks, onset, frame)), splat(0.0)
        )
        jitter = jitter + tracked * smaller(magnitude(at(tracks, wobble, frame)), splat(2.0))
        shimmer = shimmer + tracked * magnitude(at(tracks, flutter, frame))
        held = held + if_less(magnitude(at(tracks, drift, frame)), splat(0.15), tracked, splat(0.0))

    out[0] = n_active / n_frames
    out[1] = n_voiced / n_active
    out[2] = math.sqrt(n_voiced / FRAME_HZ)
    out[3] = math.sqrt(n_tracked / FRAME_HZ)
    out[4] = lane_sum(onsets) * n_voiced / n_active
    out[5] = math.log(lane_sum(jitter) + 0.02)
    out[6] = math.log(lane_sum(shimmer) + 0.02)
    out[7] = lane_sum(held)
