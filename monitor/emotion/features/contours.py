"""How a voice moves through a window: what varies together, how it rises and falls, and which gestures it makes.

The spectrum is taken about its own mean, so the microphone's colour drops out along with its gain.
The kernels work on a table of tracks: see `dsp.tracks`.
"""

import math

import numpy as np

from monitor.core.arrays import Doubles, Floats
from monitor.dsp.frames import DB
from monitor.dsp.jit import lean_kernel
from monitor.dsp.matrix_log import matrix_log
from monitor.dsp.simd import exp, lane_sum, splat
from monitor.dsp.spectrum import dct_matrix
from monitor.dsp.tracks import (
    Mixtures,
    at,
    centre,
    dot,
    dot_of_product,
    larger,
    magnitude,
    mix,
    normalise,
    put,
    put_weights,
    smaller,
    soft_step,
    vectors,
)
from monitor.emotion.features import common, gestures
from monitor.pipeline.windows import Windows

LAGS = (1, 3, 8, 20)  # in frames
PLACES = (0.05, 0.35, 0.65, 0.95)  # as shares of the way through the speech

_N_BANDS = 20  # pairs of mel bands
_RIPPLES = (0, 3, 6, 9, 13, 18, 24, 31, 38)  # the bounds of groups of the mel bands that have two neighbours
_N_COVARYING = 16  # ten groups of bands, the two tracks of the source, and the slopes of the _SLOPING groups
_SLOPING = (0, 2, 5, 8)
_LEAST_VARIANCE = 0.02
_N_CHANGING = 8  # six cosines of the bands, and the source
_N_COURSES = 6  # four groups of bands, and the source

# Each group's size, and its weight in the kernel against 1 for all of the "voice" set. Model files store the names.
GROUPS = {
    "covariance": (_N_COVARYING * (_N_COVARYING + 1) // 2, 0.25),
    "ripple": (len(_RIPPLES) - 1, 0.08),
    "change": (len(LAGS) * 3 * _N_CHANGING, 0.25),
    "course": (len(PLACES) * _N_COURSES, 0.1),
    "gesture": (len(gestures.STRIDES) * gestures.COUNT, 0.6),
}
NAMES = [f"{group} {index}" for group, (size, _) in GROUPS.items() for index in range(size)]
WEIGHTS = np.concatenate([np.full(size, weight / size) for size, weight in GROUPS.values()])
_STARTS = {group: NAMES.index(f"{group} 0") for group in GROUPS}

# The tracks. Their units are scaled to vary about equally.
_ACTIVE = common.N_COMMON  # weights that add up to 1, for being loud enough to be speech
_VOICED = _ACTIVE + 1  # the same, for being voiced as well
_SCRATCH = _ACTIVE + 2
_PROGRESS = _ACTIVE + 3  # the share of the speech that has passed
_BANDS = _ACTIVE + 4  # about their means
_SOURCE = _BANDS + _N_BANDS  # periodicity, and pitch about its mean
_PITCH = _SOURCE + 2  # 0 where there is none
# The rest are mixtures of those, from the bands on.
_GESTURING = _PITCH + 1
_CHANGING = _GESTURING + gestures.N_TRACKS
_COURSES = _CHANGING + _N_CHANGING
_COVARYING = _COURSES + _N_COURSES
_N_TRACKS = _COVARYING + _N_COVARYING


def _mixtures() -> Mixtures:
    """The tracks from _GESTURING on, but for the slopes."""
    bands, source, pitch = np.split(np.eye(_N_BANDS + 3), [_N_BANDS, _N_BANDS + 2])
    cosines = dct_matrix(_N_BANDS) @ bands

    def grouped(count: int) -> Doubles:
        return np.asarray(bands.reshape(count, -1, _N_BANDS + 3).mean(axis=1))

    gains = np.arange(1, 13)[:, None] ** 0.8  # fine detail is fainter in speech, and is turned up
    gesturing = [cosines[:12] * gains / 4, 0.7 * source, 0.7 * pitch]
    changing = [cosines[:6], source]
    courses = [grouped(4), source]
    covarying = [grouped(10), source]
    return Mixtures.of(np.vstack([*gesturing, *changing, *courses, *covarying]), _BANDS)


_MIXTURES = _mixtures()


def extract(windows: Windows) -> Floats:
    """(windows, len(NAMES))"""
    table = np.empty((len(windows.spans), len(NAMES)), np.float32)
    for index, frames in enumerate(windows.each_frames()):
        _extract(frames, table[index])
    return table


def loudness(windows: Windows) -> Floats:
    """(windows, 1) in dB. It depends on gain, so it means something only against a profile."""
    frames, places = common.shared_frames(windows)
    levels = common.tracks_of(frames)[common.LEVEL]
    return np.array([[DB * _top(levels[place])] for place in places], np.float32)


def _top(levels: Floats) -> float:
    _, top = common.floor_and_top(levels)
    return top


def _extract(frames: Floats, row: Floats) -> None:
    n_frames = len(frames)
    tracks = common.tracks_of(frames, _N_TRACKS)
    _measure(tracks, n_frames, _top(tracks[common.LEVEL, :n_frames]))
    mix(tracks, *_MIXTURES, _GESTURING)

    covariance = np.empty((_N_COVARYING, _N_COVARYING), np.float32)
    _covariance(tracks, n_frames, covariance)
    matrix_log(covariance, _LEAST_VARIANCE, row[: _STARTS["ripple"]])  # distances are even in the logarithm
    _ripple(tracks, row[_STARTS["ripple"] :])
    _changes(tracks, n_frames, row[_STARTS["change"] :])
    _courses(tracks, n_frames, row[_STARTS["course"] :])
    gestures.measure(tracks[_GESTURING:_CHANGING], tracks[_ACTIVE], n_frames, row[_STARTS["gesture"] :])


@lean_kernel
def _measure(tracks: Floats, n_frames: int, top: float) -> None:
    """Write the tracks up to _PITCH. `top` is the level of the loud frames."""
    for frame in vectors(tracks):
        active = soft_step(at(tracks, common.LEVEL, frame) - splat(top - 6)) + splat(1e-6)
        put_weights(tracks, _ACTIVE, frame, n_frames, active)
    normalise(tracks, _ACTIVE)
    for frame in vectors(tracks):
        voiced = at(tracks, _ACTIVE, frame) * at(tracks, common.VOICING, frame) + splat(1e-9)
        put_weights(tracks, _VOICED, frame, n_frames, voiced)
    normalise(tracks, _VOICED)

    mean_semitones = splat(dot(tracks, common.SEMITONES, _VOICED))
    for frame in vectors(tracks):
        voicing = at(tracks, common.VOICING, frame)
        semitones = at(tracks, common.SEMITONES, frame)
        intonation = smaller(larger(semitones - mean_semitones, splat(-8.0)), splat(8.0))
        put(tracks, _SOURCE, frame, splat(4.0) * at(tracks, common.PERIODICITY, frame))
        put(tracks, _SOURCE + 1, frame, voicing * intonation / splat(3.0))
        put(tracks, _PITCH, frame, voicing * semitones / splat(8.0))

    for band in range(_N_BANDS):
        for frame in vectors(tracks):
            lower = larger(at(tracks, 2 * band, frame) - splat(top), splat(-14.0))
            upper = larger(at(tracks, 2 * band + 1, frame) - splat(top), splat(-14.0))
            put(tracks, _BANDS + band, frame, (lower + upper) / splat(4.0))
        centre(tracks, _BANDS + band, _ACTIVE, _BANDS + band)


@lean_kernel
def _covariance(tracks: Floats, n_frames: int, out: Floats) -> None:
    """Add the slopes to the _COVARYING tracks, and write their covariance to `out`, (tracks, tracks)."""
    last = n_frames - 1
    slope = _N_TRACKS - len(_SLOPING)
    for group in _SLOPING:
        track = _COVARYING + group
        for frame in vectors(tracks):
            put(tracks, slope, frame, splat(1.5) * (at(tracks, track, frame + 1) - at(tracks, track, frame - 1)))
        tracks[slope, 0] = 3 * (tracks[track, 1] - tracks[track, 0])
        tracks[slope, last] = 3 * (tracks[track, last] - tracks[track, last - 1])
        slope += 1

    for row in range(_N_COVARYING):
        centre(tracks, _COVARYING + row, _ACTIVE, _COVARYING + row)
        for column in range(row + 1):
            out[row, column] = dot_of_product(tracks, _COVARYING + row, _COVARYING + column, _ACTIVE)
            out[column, row] = out[row, column]
        out[row, row] += _LEAST_VARIANCE


@lean_kernel
def _ripple(tracks: Floats, out: Floats) -> None:
    """How far bands stand out from their neighbours, as harmonics make them do."""
    for group in range(len(_RIPPLES) - 1):
        sums = splat(0.0)
        for below in range(_RIPPLES[group], _RIPPLES[group + 1]):
            for frame in vectors(tracks):
                neighbours = (at(tracks, below, frame) + at(tracks, below + 2, frame)) / splat(2.0)
                sums = sums + magnitude(at(tracks, below + 1, frame) - neighbours) * at(tracks, _VOICED, frame)
        out[group] = lane_sum(sums)


@lean_kernel
def _changes(tracks: Floats, n_frames: int, out: Floats) -> None:
    """For each of the LAGS: the size, the skew and the drift of the change in each _CHANGING track."""
    for index in range(len(LAGS)):
        lag = min(LAGS[index], n_frames - 1)
        for frame in vectors(tracks):
            put(tracks, _SCRATCH, frame, at(tracks, _ACTIVE, frame) * at(tracks, _ACTIVE, frame + lag))
        normalise(tracks, _SCRATCH)
        for place in range(_N_CHANGING):
            sizes = splat(0.0)
            changes = splat(0.0)
            squares = splat(0.0)
            cubes = splat(0.0)
            for frame in vectors(tracks):
                change = at(tracks, _CHANGING + place, frame + lag) - at(tracks, _CHANGING + place, frame)
                weighted = change * at(tracks, _SCRATCH, frame)
                sizes = sizes + magnitude(weighted)
                changes = changes + weighted
                squares = squares + weighted * change
                cubes = cubes + weighted * change * change
            rms = math.sqrt(lane_sum(squares) + 1e-4)
            column = 3 * _N_CHANGING * index + place
            out[column] = math.log(lane_sum(sizes) + 0.01)
            out[column + _N_CHANGING] = math.asinh(lane_sum(cubes) / (rms * rms * rms))
            out[column + 2 * _N_CHANGING] = lane_sum(changes) / rms


@lean_kernel
def _courses(tracks: Floats, n_frames: int, out: Floats) -> None:
    """The mean of each of the _COURSES around each of the PLACES."""
    progress = 0.0
    for frame in range(tracks.shape[1]):
        progress += tracks[_ACTIVE, frame]
        tracks[_PROGRESS, frame] = progress
    for index in range(len(PLACES)):
        for frame in vectors(tracks):
            distance = (at(tracks, _PROGRESS, frame) - splat(PLACES[index])) / splat(0.15)
            nearness = at(tracks, _ACTIVE, frame) * exp(splat(0.0) - distance * distance) + splat(1e-9)
            put_weights(tracks, _SCRATCH, frame, n_frames, nearness)
        normalise(tracks, _SCRATCH)
        for place in range(_N_COURSES):
            out[index * _N_COURSES + place] = dot(tracks, _COURSES + place, _SCRATCH)
