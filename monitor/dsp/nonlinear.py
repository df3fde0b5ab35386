"""Measures of nonlinear dynamics of a series, (samples,). Times are in samples, and a constant series gives zeros."""

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Floats
from monitor.dsp.jit import helper, summing_kernel
from monitor.dsp.simd import LANES, Vec, if_less, lane_sum, load_at, splat, store
from monitor.dsp.tracks import larger, magnitude, smaller

NAMES = ("hurst", "delay", "dimension", "entropy", "lyapunov")
BINS = 8  # of the histogram behind the mutual information

# How `measure_frames` calls `delay` and `attractor`.
MAX_DELAY = 16
EMBEDDING = 3
RADIUS = 0.8
STEPS = 8

_COUNT_LOG_COUNT = np.arange(512) * np.log(np.arange(512).clip(min=1))
_TIE = 1e-12  # a smaller fall in mutual information is rounding


@summing_kernel
def hurst(series: Floats) -> float:
    """The slope of the rescaled range over spans of 16, 32, ... samples, corrected so that noise gives 0.5."""
    # The sums for a least-squares line through (log span, log rescaled range).
    count = 0.0
    sum_x = 0.0
    sum_y = 0.0
    sum_xx = 0.0
    sum_xy = 0.0
    span = 16
    while span <= len(series):
        total = 0.0
        parts = 0
        for start in range(0, len(series) - span + 1, span):
            part = series[start : start + span]
            mean = 0.0
            for i in range(span):
                mean += part[i]
            mean /= span
            squares = 0.0
            walk = 0.0
            highest = 0.0
            lowest = 0.0
            for i in range(span):
                walk += part[i] - mean
                squares += (part[i] - mean) ** 2
                highest = max(highest, walk)
                lowest = min(lowest, walk)
            if highest - lowest > 1e-12:
                total += (highest - lowest) / np.sqrt(squares / span)
                parts += 1
        if parts:
            expected = np.sqrt(np.pi * span / 2) - 1.1  # of white noise, to first order (Anis and Lloyd)
            x = np.log(span)
            y = np.log(total / parts / expected)
            count += 1
            sum_x += x
            sum_y += y
            sum_xx += x * x
            sum_xy += x * y
        span *= 2
    if count < 2:
        return 0.0
    return 0.5 + (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x**2)


@helper
def _count_log_count(count: int) -> float:
    if count < len(_COUNT_LOG_COUNT):
        return float(_COUNT_LOG_COUNT[count])
    return float(count * np.log(count))


@helper
def _mutual_information(earlier: NDArray[np.uint8], later: NDArray[np.uint8], joint: NDArray[np.int32]) -> float:
    """In nats, between two series of bins, as far as `later` goes. `joint`, (BINS, BINS), is scratch space."""
    for a in range(BINS):
        for b in range(BINS):
            joint[a, b] = 0
    for i in range(len(later)):
        joint[earlier[i], later[i]] += 1
    total = _count_log_count(len(later))
    for a in range(BINS):
        n_earlier = 0
        n_later = 0
        for b in range(BINS):
            total += _count_log_count(joint[a, b])
            n_earlier += joint[a, b]
            n_later += joint[b, a]
        total -= _count_log_count(n_earlier) + _count_log_count(n_later)
    return total / len(later)


@summing_kernel
def delay(series: Floats, max_lag: int) -> int:
    """The lag of the first minimum of the mutual information between the series and its own past."""
    lowest = series[0]
    highest = series[0]
    for value in series:
        lowest = min(lowest, value)
        highest = max(highest, value)
    if not 1e-12 <= highest - lowest < np.inf:
        return 0
    bins = np.empty(len(series), np.uint8)
    for i in range(len(series)):
        place = (series[i] - lowest) / (highest - lowest) * BINS
        bins[i] = int(place) if place < BINS else BINS - 1
    joint = np.empty((BINS, BINS), np.int32)
    previous = np.inf
    for lag in range(1, max_lag + 1):
        information = _mutual_information(bins, bins[lag:], joint)
        if information >= previous - _TIE:
            return lag - 1
        previous = information
    return max_lag


@helper
def _gap(series: Floats, start: int, offset: int) -> Vec:
    return magnitude(load_at(series, start) - load_at(series, start + offset))


@summing_kernel
def attractor(series: Floats, lag: int, embedding: int, radius: float, steps: int) -> tuple[float, float, float]:
    """The correlation dimension, the Kolmogorov entropy (K2) and the largest Lyapunov exponent.

    The first two count pairs of points within `radius` deviations and half of it, in `embedding` dimensions
    and one more (Grassberger and Procaccia). The third follows nearest neighbours for `steps` (Rosenstein).
    The last two are in nats per sample.
    """
    mean = 0.0
    for value in series:
        mean += value / len(series)
    variance = 0.0
    for value in series:
        variance += (value - mean) ** 2 / len(series)
    n_points = len(series) - embedding * lag - steps
    limit = np.float32(radius * np.sqrt(variance))
    if variance < 1e-24 or lag < 1 or n_points < 8 * lag:
        return 0.0, 0.0, 0.0

    # Each lane has one point, and meets the later ones in turn. Distances are in the maximum norm.
    padded = np.zeros(len(series) + LANES, np.float32)
    first_axis = np.full(n_points + LANES, np.inf, np.float32)  # what lies past the last point is near to nothing
    for i in range(len(series)):
        padded[i] = series[i]
    for i in range(n_points):
        first_axis[i] = series[i]
    nearest_offsets = np.empty(n_points + LANES, np.float32)
    within_half = 0
    within = 0
    within_next_dimension = 0
    for point in range(0, n_points, LANES):
        counts_half = splat(0.0)
        counts = splat(0.0)
        counts_next = splat(0.0)
        nearest = splat(np.inf)
        offsets = splat(0.0)
        for offset in range(embedding * lag, n_points - point):  # points nearer in time than this are not independent
            distance = magnitude(load_at(padded, point) - load_at(first_axis, point + offset))
            for axis in range(1, embedding):
                distance = larger(distance, _gap(padded, point + axis * lag, offset))
            next_distance = larger(distance, _gap(padded, point + embedding * lag, offset))
            counts_half = if_less(distance, splat(limit / 2), counts_half + splat(1.0), counts_half)
            counts = if_less(distance, splat(limit), counts + splat(1.0), counts)
            counts_next = if_less(next_distance, splat(limit), counts_next + splat(1.0), counts_next)
            offsets = if_less(distance, nearest, splat(offset), offsets)
            nearest = smaller(nearest, distance)
        within_half += int(lane_sum(counts_half))
        within += int(lane_sum(counts))
        within_next_dimension += int(lane_sum(counts_next))
        store(nearest_offsets, point // LANES, offsets)

    followed = n_points // 2  # the earlier points have the most candidates
    floor = 1e-12 * variance
    growth = 0.0
    for i in range(followed):
        before = floor  # the squared distance to the nearest neighbour
        after = floor  # the same, `steps` later
        neighbour = int(nearest_offsets[i])
        for axis in range(embedding):
            at = i + axis * lag
            before += (series[at] - series[at + neighbour]) ** 2
            after += (series[at + steps] - series[at + steps + neighbour]) ** 2
        growth += 0.5 * np.log(after / before)

    dimension = np.log2((within + 1) / (within_half + 1))
    entropy = np.log((within + 1) / (within_next_dimension + 1)) / lag
    lyapunov = growth / (followed * steps)
    return dimension, entropy, lyapunov


@summing_kernel
def measure_frames(samples: Floats, length: int, hop: int, out: Floats) -> None:
    """Fill `out`, (frames, 1 + len(NAMES)): zero crossings per sample, then NAMES at half the sample rate."""
    series = np.empty(length // 2, np.float32)
    for index in range(len(out)):
        frame = samples[index * hop : index * hop + length]
        crossings = 0
        for i in range(1, length):
            crossings += (frame[i] < 0) != (frame[i - 1] < 0)
        for i in range(len(series)):
            series[i] = frame[2 * i] + frame[2 * i + 1]
        lag = delay(series, MAX_DELAY)
        dimension, entropy, lyapunov = attractor(series, lag, EMBEDDING, RADIUS, STEPS)
        out[index, 0] = crossings / length
        out[index, 1] = hurst(series)
        out[index, 2] = lag
        out[index, 3] = dimension
        out[index, 4] = entropy
        out[index, 5] = lyapunov
