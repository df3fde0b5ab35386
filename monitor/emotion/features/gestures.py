"""How strongly a voice makes each of some gestures. A gesture is a pattern over TAPS frames, each a stride apart.

The patterns are random sparse mixtures of smooth shapes in time, on tracks that are smooth in frequency.
Learnt ones measured no better. They are judged at every other frame.
"""

import math

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.jit import lean_kernel
from monitor.dsp.simd import LANES, lane_sum, splat
from monitor.dsp.spectrum import dct_matrix
from monitor.dsp.tracks import MAX_LAG, Mixtures, at, larger, mixed_pair, new_tracks, normalise, put, vectors

COUNT = 192  # for each stride
TAPS = 5
STRIDES = (2, 6)  # in frames. They are even, so the taps too lie on every other frame
N_TRACKS = 15
THRESHOLD = 0.4

_SHAPES = (dct_matrix(TAPS) * np.array([1, 1.5, 2, 2, 1.5])[:, None]).astype(np.float32)  # (shapes, TAPS)
_MARGIN = max(STRIDES) // 2 * (TAPS // 2)  # how far the taps reach, in judged frames

# The tracks of the judged frames.
_WEIGHTS = 0
_INPUTS = 1  # with a _MARGIN at each end
_SHAPED = _INPUTS + N_TRACKS  # (shapes, N_TRACKS): how much each input has of each shape
_N_JUDGED_TRACKS = _SHAPED + TAPS * N_TRACKS


def _patterns(seed: int) -> Mixtures:
    random = np.random.RandomState(seed)  # whose stream NumPy has frozen
    mixtures = random.normal(size=(COUNT, TAPS, N_TRACKS))
    mixtures[random.rand(COUNT, TAPS, N_TRACKS) >= 0.08] = 0
    mixtures[:, 0, 0] += 1e-3
    mixtures /= np.linalg.norm(mixtures, axis=(1, 2), keepdims=True)
    return Mixtures.of(mixtures.reshape(COUNT, -1), _SHAPED)


_PATTERNS = [_patterns(seed) for seed in range(len(STRIDES))]


def measure(tracks: Floats, weights: Floats, n_frames: int, out: Floats) -> None:
    """Fill `out`, (strides × COUNT,), from N_TRACKS tracks and a track of weights."""
    judged = new_tracks(_N_JUDGED_TRACKS, (n_frames + 1) // 2)
    _take_every_other(tracks, weights, n_frames, judged)
    for index, stride in enumerate(STRIDES):
        _match(judged, stride // 2, *_PATTERNS[index], out[index * COUNT :])


@lean_kernel
def _take_every_other(tracks: Floats, weights: Floats, n_frames: int, judged: Floats) -> None:
    """The first and last frames stand in for those beyond them."""
    length = judged.shape[1] - MAX_LAG
    for place in range(length):
        judged[_WEIGHTS, place] = weights[min(2 * place, n_frames)]
    normalise(judged, _WEIGHTS)
    for place in range(length + 2 * _MARGIN):
        frame = min(max(2 * (place - _MARGIN), 0), n_frames - 1)
        for track in range(N_TRACKS):
            judged[_INPUTS + track, place] = tracks[track, frame]


@lean_kernel
def _match(judged: Floats, step: int, bounds: Ints, sources: Ints, factors: Floats, out: Floats) -> None:
    """Fill `out`, (COUNT,), for taps that are `step` judged frames apart. The patterns are `Mixtures`."""
    first_tap = _MARGIN - step * (TAPS // 2)
    for shape in range(TAPS):
        for track in range(N_TRACKS):
            for place in vectors(judged):
                sums = splat(0.0)
                for tap in range(TAPS):
                    tapped = at(judged, _INPUTS + track, place + first_tap + tap * step)
                    sums = sums + splat(_SHAPES[shape, tap]) * tapped
                put(judged, _SHAPED + shape * N_TRACKS + track, place, sums)

    patterns = Mixtures(bounds, sources, factors)
    for gesture in range(COUNT):
        sums = splat(0.0)
        for place in range(0, judged.shape[1] - MAX_LAG, 2 * LANES):
            first, second = mixed_pair(judged, patterns, gesture, place)
            sums = sums + larger(first - splat(THRESHOLD), splat(0.0)) * at(judged, _WEIGHTS, place)
            sums = sums + larger(second - splat(THRESHOLD), splat(0.0)) * at(judged, _WEIGHTS, place + LANES)
        out[gesture] = math.sqrt(lane_sum(sums))
