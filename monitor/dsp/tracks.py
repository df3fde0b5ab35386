"""Vector arithmetic on the tracks of one window. A track has one value for each frame, and a frame is in each lane.

Tracks are the rows of one float32 table, and are named by their row. The last frame is repeated to fill its vector,
and MAX_LAG zeros follow. A track of weights is 0 beyond the last frame, so a weighted sum needs no special ending.
"""

from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.dsp.jit import helper, kernel, lean_kernel
from monitor.dsp.simd import LANES, Vec, exp, if_less, lane_sum, load, load_at, new_rows, splat, store, transposed

MAX_LAG = 32  # frames, by which a kernel may look ahead

_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)


@helper
def vectors(tracks: Floats) -> range:
    """The first frame of each of a track's vectors."""
    return range(0, tracks.shape[1] - MAX_LAG, LANES)


@helper
def at(tracks: Floats, track: int, frame: int) -> Vec:
    """A track's values from any frame on."""
    return load_at(tracks, track * tracks.shape[1] + frame)


@helper
def put(tracks: Floats, track: int, frame: int, values: Vec) -> None:
    """Write one of a track's `vectors`."""
    store(tracks, np.uint64(track * tracks.shape[1] + frame) // np.uint64(LANES), values)


@helper
def frame_numbers(frame: int) -> Vec:
    """frame, frame + 1, ..."""
    return load(_LANE_NUMBERS, 0) + splat(frame)


@helper
def put_weights(tracks: Floats, track: int, frame: int, n_frames: int, weights: Vec) -> None:
    """`put`, but with 0 beyond the last frame."""
    put(tracks, track, frame, if_less(frame_numbers(frame), splat(n_frames), weights, splat(0.0)))


@kernel
def new_tracks(n_tracks: int, n_frames: int) -> Floats:
    """A table whose frames are yet to be written."""
    n_vectors = (n_frames + MAX_LAG + LANES - 1) // LANES
    rows = new_rows(n_tracks * n_vectors)
    for track in range(1, n_tracks + 1):
        for row in range(track * n_vectors - MAX_LAG // LANES, track * n_vectors):
            store(rows, row, splat(0.0))
    return rows.reshape(n_tracks, n_vectors * LANES)


@lean_kernel
def fill_tracks(frames: Floats, n_columns: int, tracks: Floats) -> None:
    """Make the first tracks the first columns of the contiguous (frames, width). There must be at least LANES."""
    width = frames.shape[1]
    for frame in vectors(tracks):
        for start in range(0, n_columns, LANES):
            column = min(start, n_columns - LANES)  # a ragged end overlaps the tile before it
            tile = transposed(frames, frame * width + column, width, len(frames) - 1 - frame)
            for row in range(LANES):
                put(tracks, column + row, frame, tile[row])


@helper
def larger(a: Vec, b: Vec) -> Vec:
    return if_less(a, b, b, a)


@helper
def smaller(a: Vec, b: Vec) -> Vec:
    return if_less(b, a, b, a)


@helper
def magnitude(x: Vec) -> Vec:
    return larger(x, splat(0.0) - x)


@helper
def soft_step(x: Vec) -> Vec:
    """(1 + tanh x) / 2, which goes from 0, well below zero, to 1 well above it."""
    odds = exp(splat(-2.0) * magnitude(x))
    return if_less(x, splat(0.0), odds, splat(1.0)) / (splat(1.0) + odds)


@helper
def total(tracks: Floats, weights: int) -> float:
    """The sum of a track of weights."""
    sums = splat(0.0)
    for frame in vectors(tracks):
        sums = sums + at(tracks, weights, frame)
    return float(lane_sum(sums))


@helper
def dot(tracks: Floats, track: int, weights: int) -> float:
    """A track's weighted sum, which is its mean if the weights add up to 1."""
    sums = splat(0.0)
    for frame in vectors(tracks):
        sums = sums + at(tracks, track, frame) * at(tracks, weights, frame)
    return float(lane_sum(sums))


@helper
def dot_of_product(tracks: Floats, first: int, second: int, weights: int) -> float:
    """The weighted sum of two tracks' product, which is their covariance if they are centred."""
    sums = splat(0.0)
    for frame in vectors(tracks):
        sums = sums + at(tracks, first, frame) * at(tracks, second, frame) * at(tracks, weights, frame)
    return float(lane_sum(sums))


@helper
def normalise(tracks: Floats, weights: int) -> float:
    """Make a track of weights add up to 1, and return what they added up to before."""
    before = total(tracks, weights)
    for frame in vectors(tracks):
        put(tracks, weights, frame, at(tracks, weights, frame) * splat(1 / before))
    return before


@helper
def centre(tracks: Floats, track: int, weights: int, target: int) -> float:
    """Write a track less its mean to `target`, and return that mean. The weights add up to 1."""
    mean = dot(tracks, track, weights)
    for frame in vectors(tracks):
        put(tracks, target, frame, at(tracks, track, frame) - splat(mean))
    return mean


@helper
def change(tracks: Floats, track: int, lag: int, target: int) -> None:
    """Write each frame's value less that `lag` frames before, or 0 where there is none. Track 0 cannot be read."""
    for frame in vectors(tracks):
        difference = at(tracks, track, frame) - at(tracks, track, frame - lag)
        put(tracks, target, frame, if_less(frame_numbers(frame), splat(lag), splat(0.0), difference))


class Mixtures(NamedTuple):
    """Weighted sums of a few tracks each: a matrix without its zeros."""

    bounds: Ints  # (mixtures + 1,): where each one's terms begin, and where the last one's end
    sources: Ints  # (terms,): the tracks
    factors: Floats  # (terms,)

    @classmethod
    def of(cls, matrix: Doubles, first_track: int) -> "Mixtures":
        """From (mixtures, tracks), whose columns stand for the tracks from `first_track` on."""
        rows, columns = np.nonzero(matrix)
        bounds = np.searchsorted(rows, np.arange(len(matrix) + 1))
        return cls(bounds, first_track + columns, matrix[rows, columns].astype(np.float32))


@helper
def mixed_pair(tracks: Floats, mixtures: Mixtures, index: int, frame: int) -> tuple[Vec, Vec]:
    """Two vectors of one mixture, from this frame on. Two sums at once hide the processor's latency."""
    first = splat(0.0)
    second = splat(0.0)
    for term in range(np.uint64(mixtures.bounds[index]), np.uint64(mixtures.bounds[index + 1])):
        factor = splat(mixtures.factors[term])
        first = first + factor * at(tracks, mixtures.sources[term], frame)
        second = second + factor * at(tracks, mixtures.sources[term], frame + LANES)
    return first, second


@lean_kernel
def mix(tracks: Floats, bounds: Ints, sources: Ints, factors: Floats, first_target: int) -> None:
    """Write some `Mixtures` to the tracks from `first_target` on. Numba takes bare arrays faster than a tuple."""
    mixtures = Mixtures(bounds, sources, factors)
    for index in range(len(bounds) - 1):
        for frame in range(0, tracks.shape[1] - MAX_LAG, 2 * LANES):
            first, second = mixed_pair(tracks, mixtures, index, frame)
            put(tracks, first_target + index, frame, first)
            put(tracks, first_target + index, frame + LANES, second)
