"""What one 2 s window sounds like beneath the voices: the levels and texture of its quietest frames.

Speech, music and birdsong have pauses, and a bore has none. So each zone of the spectrum is measured in the third
of the frames where that zone is quietest, which is called its floor. Only the levels depend on gain.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from monitor.bore import sound
from monitor.bore.sound import BAND_EDGES, N_BANDS
from monitor.core.arrays import Floats, Ints
from monitor.dsp.frames import DB
from monitor.dsp.jit import helper, lean_kernel
from monitor.dsp.simd import LANES, if_less, lane_sum, load, load_at, new_rows, splat, store, store_at, transposed
from monitor.pipeline.windows import Windows

FRONT = replace(sound.FRONT, pitch=False)  # beside a crowd, pitch only tells of the crowd

# A camera passes the three zones from 340 to 3,200 Hz.
ZONE_EDGES_HZ = (35, 170, 340, 700, 1500, 3200, 7000)
ZONE_EDGES = np.searchsorted(FRONT.band_centres_hz, ZONE_EDGES_HZ)  # as mel bands
ZONES = [f"{low}-{high}Hz" for low, high in pairwise(ZONE_EDGES_HZ)]
N_ZONES = len(ZONES)

ZONE_MEASURES = (
    "dips",  # how far the zone's level falls under its median
    "peaks",  # how far it rises over that
    "flicker",  # how fast it changes
    "swell",  # how far its mean over 0.3 s wanders
    "floor flicker",  # how fast it changes in the quiet frames
    "floor sparkle",  # how much its mel bands move on their own there
    "floor tones",  # how far they stand out from their neighbours there
    "glide",  # how slowly the mel bands move, as whistles and bubbles do
    "fast coupling",  # how often its level moves as the next zone's does
    "slow coupling",  # the correlation of those two levels
    "floor coupling",  # the correlation of their fast changes, in the quiet frames
)
N_MEASURES = len(ZONE_MEASURES)
_DIPS, _PEAKS, _FLICKER, _SWELL, _FLOOR_FLICKER, _SPARKLE, _TONES, _GLIDE = range(8)
_FAST_COUPLING, _SLOW_COUPLING, _FLOOR_COUPLING = range(8, N_MEASURES)
N_COEFFICIENTS = FRONT.n_coefficients
TEXTURE_NAMES = [
    *(f"{name} {zone}" for zone in ZONES for name in ZONE_MEASURES),
    *(f"mfcc {i}" for i in range(1, N_COEFFICIENTS)),
    *(f"delta deviation {i}" for i in range(N_COEFFICIENTS)),
    "rhythm",
]

# The columns of a window's row. Levels are in dB.
LEVELS = slice(0, N_BANDS)  # each band's floor
ZONE_LEVELS = slice(LEVELS.stop, LEVELS.stop + N_ZONES)  # each zone's floor
ZONE_MEANS = slice(ZONE_LEVELS.stop, ZONE_LEVELS.stop + N_ZONES)  # each zone's level over all frames
TEXTURE = slice(ZONE_MEANS.stop, ZONE_MEANS.stop + len(TEXTURE_NAMES))
SPECTRUM = slice(TEXTURE.stop, TEXTURE.stop + FRONT.n_mels)  # each mel band's floor, per bin

QUIET_SHARE = 0.3  # of the frames
LAG = 2  # frames this far apart share a third of their samples
GLIDE_LAG = 4  # and these none
SWELL_FRAMES = 15  # 0.3 s
MIN_BEAT = 5  # frames
MAX_BEAT = 40
_TINY = 1e-6  # in a sum of squares, so that silence divides by no zero
_ZERO = np.float32(0)

# A kernel can read numbers, but not slices.
_ZONE_LEVELS_AT = ZONE_LEVELS.start
_ZONE_MEANS_AT = ZONE_MEANS.start
_TEXTURE_AT = TEXTURE.start
_SPECTRUM_AT = SPECTRUM.start
_CEPSTRA_AT = FRONT.cepstra.start
_DELTAS_AT = FRONT.deltas.start
_N_MELS = FRONT.n_mels
_N_COLUMNS = -(-FRONT.deltas.stop // LANES) * LANES  # of a frame that are read, in whole vectors
_LOG_WIDTHS = np.log(FRONT.band_widths)


def extract(windows: Windows) -> Floats:
    """(windows, SPECTRUM.stop)"""
    frames, spans = sound.without_dropouts(windows.frames, windows.spans, ZONE_EDGES[3])
    rows = np.empty((len(spans), SPECTRUM.stop), np.float32)
    longest = int((spans[:, 1] - spans[:, 0]).max(initial=0))
    n_vectors = (longest + MAX_BEAT) // LANES + 2
    work = new_rows((_N_COLUMNS + 2 * N_ZONES + 4) * n_vectors).reshape(-1, n_vectors * LANES)
    work[:] = 0
    _extract(np.ascontiguousarray(frames), spans, BAND_EDGES, ZONE_EDGES, _LOG_WIDTHS, work, rows)
    return rows


def level_db(rows: Floats) -> Floats:
    """(windows,): the mean floor of the zones up to 3,200 Hz."""
    return np.asarray(rows[:, ZONE_LEVELS][:, :-1].mean(axis=1))


@lean_kernel
def _extract(frames: Floats, spans: Ints, bands: Ints, zones: Ints, widths: Floats, work: Floats, out: Floats) -> None:
    """Fill a row of `out` for each span. A frame begins with its mel bands' log powers, and `widths` are logs too.

    Each row of `work` holds a *series*: one value for each of a window's `n` frames, and then finite padding. Sums
    run over whole vectors, and their *weights* are a series that is zero in the padding.
    """
    window = work[:_N_COLUMNS]  # the frames' columns
    envelopes = work[_N_COLUMNS : _N_COLUMNS + N_ZONES]  # each zone's level
    changes = work[_N_COLUMNS + N_ZONES : _N_COLUMNS + 2 * N_ZONES]
    every = work[-4]  # the weights of a mean over all frames
    quiet = work[-3]  # and over one zone's quiet frames
    spare = work[-2]
    ranks = work[-1]
    for index in range(len(spans)):
        row = out[index]
        texture = row[_TEXTURE_AT:_SPECTRUM_AT]
        floors = row[_SPECTRUM_AT:]  # log power, until the end
        n = spans[index, 1] - spans[index, 0]
        _turn(frames, spans[index, 0], n, window)
        for t in range(len(every)):
            every[t] = 1 / n if t < n else 0
        for zone in range(N_ZONES):
            _follow_zone(window[zones[zone] : zones[zone + 1]], n, envelopes[zone], changes[zone])

        for zone in range(N_ZONES):
            envelope = envelopes[zone]
            other = zone + 1 if zone + 2 < N_ZONES else zone - 1  # so that no zone of a camera leans on the treble
            low = zones[zone] if zone else 0
            high = zones[zone + 1] if zone + 1 < N_ZONES else _N_MELS
            measures = texture[zone * N_MEASURES :]
            n_quiet = _find_quiet(envelope, changes[zone], n, spare, ranks, quiet, measures)
            _measure_level(envelope, changes[zone], every, quiet, n, measures)
            _measure_bands(window[low:high], envelope, every, quiet, n, floors[low:high], measures)
            measures[_FAST_COUPLING] = _agreement(changes[zone], changes[other], n)
            measures[_SLOW_COUPLING] = _correlation(envelope, envelopes[other], every, n, n, True)
            measures[_FLOOR_COUPLING] = _correlation(changes[zone], changes[other], quiet, n, n_quiet, False)
            row[_ZONE_MEANS_AT + zone] = DB * _dot(envelope, every, n)

        _measure_cepstra(window, every, n, texture[N_ZONES * N_MEASURES :])
        texture[-1] = _rhythm(changes[3], changes[4], n, spare)
        _mean_levels(floors, bands, row)
        _mean_levels(floors, zones, row[_ZONE_LEVELS_AT:])
        for band in range(_N_MELS):
            floors[band] = DB * (floors[band] - widths[band])
        for zone in range(N_ZONES):
            texture[zone * N_MEASURES + _TONES] = _tones(floors, zones[zone], zones[zone + 1])


@helper
def _dot(series: Floats, weights: Floats, n: int) -> np.float32:
    total = splat(0.0)
    for t in range(0, n, LANES):
        total = total + load_at(series, t) * load_at(weights, t)
    return np.float32(lane_sum(total))


@helper
def _moment(first: Floats, second: Floats, weights: Floats, n: int, centre: np.float32, other: np.float32) -> float:
    """The weighted sum of (first − centre) × (second − other)."""
    total = splat(0.0)
    for t in range(0, n, LANES):
        product = (load_at(first, t) - splat(centre)) * (load_at(second, t) - splat(other))
        total = total + product * load_at(weights, t)
    return float(lane_sum(total))


@helper
def _variance(series: Floats, weights: Floats, n: int) -> float:
    mean = _dot(series, weights, n)
    return _moment(series, series, weights, n, mean, mean)


@helper
def _turn(frames: Floats, start: int, n: int, window: Floats) -> None:
    """Copy `n` frames from `start` on into `window`, (columns, frames)."""
    width = frames.shape[1]
    for t in range(0, n, LANES):
        for column in range(0, _N_COLUMNS, LANES):
            tile = transposed(frames, (start + t) * width + column, width, n - 1 - t)
            for i in range(LANES):
                store_at(window, (column + i) * window.shape[1] + t, tile[i])


@helper
def _follow_zone(bands: Floats, n: int, envelope: Floats, changes: Floats) -> None:
    """Write the mean of a zone's (mel bands, frames), and that level's fast changes.

    A fast change is the level less the mean of those LAG frames before and after. The ends and the padding are zero.
    """
    share = splat(1 / len(bands))
    for t in range(0, n, LANES):
        total = splat(0.0)
        for band in range(len(bands)):
            total = total + share * load_at(bands, band * bands.shape[1] + t)
        store_at(envelope, t, total)
    for vector in range(len(changes) // LANES):
        store(changes, vector, splat(0.0))
    for t in range(LAG, n - LAG):
        changes[t] = envelope[t] - (envelope[t - LAG] + envelope[t + LAG]) / 2


@helper
def _find_quiet(
    envelope: Floats, changes: Floats, n: int, smooth: Floats, ranks: Floats, quiet: Floats, measures: Floats
) -> int:
    """Write the weights of the quiet frames, and the dips and peaks. Returns how many frames are quiet."""
    for t in range(0, n, LANES):  # the mean of three frames
        store_at(smooth, t, load_at(envelope, t) - splat(2 / 3) * load_at(changes, t))
    for t in range(0, n, LANES):  # for a hundred values, counting those below each is faster than sorting
        levels = load_at(smooth, t)
        below = splat(0.0)
        for other in range(n):
            below = below + if_less(splat(smooth[other]), levels, splat(1.0), splat(0.0))
        store_at(ranks, t, below)

    low = -np.inf
    median = -np.inf
    high = -np.inf
    n_quiet = 0
    for t in range(n):
        level = smooth[t]
        low = max(low, level if ranks[t] <= 0.1 * (n - 1) else -np.inf)
        median = max(median, level if ranks[t] <= 0.5 * (n - 1) else -np.inf)
        high = max(high, level if ranks[t] <= 0.9 * (n - 1) else -np.inf)
        if ranks[t] <= QUIET_SHARE * (n - 1):
            n_quiet += 1
    for t in range(len(quiet)):
        is_quiet = t < n and ranks[t] <= QUIET_SHARE * (n - 1)
        quiet[t] = 1 / n_quiet if is_quiet else 0
    measures[_DIPS] = math.log(median - low + 0.02)
    measures[_PEAKS] = math.log(high - median + 0.02)
    return n_quiet


@helper
def _measure_level(envelope: Floats, changes: Floats, every: Floats, quiet: Floats, n: int, measures: Floats) -> None:
    """Fill in a zone's flicker and swell."""
    mean = _dot(envelope, every, n)
    swell = 0.0
    running_sum = 0.0
    for t in range(n):
        running_sum += envelope[t] - (envelope[t - SWELL_FRAMES] if t >= SWELL_FRAMES else mean)
        swell += running_sum * running_sum
    measures[_SWELL] = math.log(swell / (n * SWELL_FRAMES * SWELL_FRAMES) + 1e-3)
    measures[_FLICKER] = math.log(_moment(changes, changes, every, n, _ZERO, _ZERO) + _TINY / n + 1e-3)
    measures[_FLOOR_FLICKER] = math.log(_moment(changes, changes, quiet, n, _ZERO, _ZERO) + 1e-3)


@helper
def _measure_bands(
    bands: Floats, envelope: Floats, every: Floats, quiet: Floats, n: int, floors: Floats, measures: Floats
) -> None:
    """Fill in the floor of each of a zone's (mel bands, frames), and its sparkle and glide. It overwrites `bands`."""
    sparkle = 0.0
    variance = _TINY / n
    lagged = 0.0
    for index in range(len(bands)):
        band = bands[index]
        floors[index] = _dot(band, quiet, n)
        for t in range(0, n, LANES):  # from here on, it is the band's level over the zone's
            store_at(band, t, load_at(band, t) - load_at(envelope, t))
        mean = _dot(band, every, n)
        sparkle += _variance(band, quiet, n)
        variance += _moment(band, band, every, n, mean, mean)
        lagged += _moment(band, band[GLIDE_LAG:], every[GLIDE_LAG:], n, mean, mean)
    measures[_SPARKLE] = math.log(sparkle / len(bands) + 1e-2)
    measures[_GLIDE] = math.asinh(10 * lagged / variance)


@helper
def _agreement(changes: Floats, other: Floats, n: int) -> float:
    """The share of the frames in which two levels move the same way."""
    count = splat(0.0)
    for t in range(0, n, LANES):
        count = count + if_less(splat(0.0), load_at(changes, t) * load_at(other, t), splat(1.0), splat(0.0))
    return float(lane_sum(count) / n)


@helper
def _correlation(first: Floats, second: Floats, weights: Floats, n: int, n_weighted: int, centred: bool) -> float:
    """Of two series, in the frames that have a weight: about their means if `centred`, and otherwise about zero."""
    mean = _dot(first, weights, n) if centred else _ZERO
    other_mean = _dot(second, weights, n) if centred else _ZERO
    squares = _moment(first, first, weights, n, mean, mean) + _TINY / n_weighted
    other_squares = _moment(second, second, weights, n, other_mean, other_mean) + _TINY / n_weighted
    return _moment(first, second, weights, n, mean, other_mean) / math.sqrt(squares * other_squares)


@helper
def _measure_cepstra(window: Floats, every: Floats, n: int, out: Floats) -> None:
    """Write the mean of each MFCC but the first, and then the log variance of each Δ."""
    for i in range(1, N_COEFFICIENTS):
        out[i - 1] = _dot(window[_CEPSTRA_AT + i], every, n)
    for i in range(N_COEFFICIENTS):
        out[N_COEFFICIENTS - 1 + i] = math.log(_variance(window[_DELTAS_AT + i], every, n) + 1e-4)


@helper
def _rhythm(changes: Floats, other: Floats, n: int, both: Floats) -> float:
    """The highest autocorrelation of two zones' changes together, at the pace of wheels, blades or drums."""
    for vector in range(len(both) // LANES):
        store(both, vector, load(changes, vector) + load(other, vector))
    highest = 0.0
    for beat in range(MIN_BEAT, MAX_BEAT):
        highest = max(highest, float(_dot(both[beat:], both, n)))
    return highest / (float(_dot(both, both, n)) + _TINY)


@helper
def _mean_levels(floors: Floats, edges: Ints, out_db: Floats) -> None:
    """Write the mean of the mel bands' log powers between each pair of edges."""
    for part in range(len(edges) - 1):
        total = 0.0
        for band in range(edges[part], edges[part + 1]):
            total += floors[band]
        out_db[part] = DB * total / (edges[part + 1] - edges[part])


@helper
def _tones(spectrum_db: Floats, low: int, high: int) -> float:
    """How far the mel bands from `low` to `high` stand from their neighbours' mean, as a logarithm."""
    total_db = 0.0
    for band in range(low, min(high, len(spectrum_db) - 1)):
        total_db += abs(spectrum_db[band] - (spectrum_db[band - 1] + spectrum_db[band + 1]) / 2)
    return math.log(total_db / DB / (high - low) + 0.03)
