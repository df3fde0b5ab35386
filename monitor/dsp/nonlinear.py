"""Measures of nonlinear dynamics of a series, (samples,). Times are in samples, and a constant series gives zeros."""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import summing_kernel

NAMES = ("hurst", "delay", "dimension", "entropy", "lyapunov")
BINS = 8  # of the histogram behind the mutual information

# How `measure_frames` calls `delay` and `attractor`.
MAX_DELAY = 16
EMBEDDING = 3
RADIUS = 0.8
STEPS = 8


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
            mean = 0.0
            for i in range(span):
                mean += series[start + i] / span
            squares = 0.0
            walk = 0.0
            highest = 0.0
            lowest = 0.0
            for i in range(span):
                walk += series[start + i] - mean
                squares += (series[start + i] - mean) ** 2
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


@summing_kernel
def delay(series: Floats, max_lag: int) -> int:
    """The lag of the first minimum of the mutual information between the series and its own past."""
    lowest = series[0]
    highest = series[0]
    for value in series:
        lowest = min(lowest, value)
        highest = max(highest, value)
    if highest - lowest < 1e-12:
        return 0
    bins = np.empty(len(series), np.int64)
    for i in range(len(series)):
        bins[i] = min(int((series[i] - lowest) / (highest - lowest) * BINS), BINS - 1)
    previous = np.inf
    for lag in range(1, max_lag + 1):
        n = len(series) - lag
        joint = np.zeros((BINS + 1, BINS + 1))  # the last row and column hold the marginal counts
        for i in range(n):
            joint[bins[i], bins[i + lag]] += 1
            joint[bins[i], BINS] += 1
            joint[BINS, bins[i + lag]] += 1
        information = 0.0
        for a in range(BINS):
            for b in range(BINS):
                if joint[a, b]:
                    information += joint[a, b] / n * np.log(n * joint[a, b] / (joint[a, BINS] * joint[BINS, b]))
        if information >= previous:
            return lag - 1
        previous = information
    return max_lag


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

    distances = np.empty(n_points, np.float32)  # from each point to the one `offset` later, in the maximum norm
    nearest_distances = np.full(n_points, np.inf, np.float32)
    nearest_offsets = np.zeros(n_points, np.int32)
    within_half = 0
    within = 0
    within_next_dimension = 0
    for offset in range(embedding * lag, n_points):  # points nearer in time than this are not independent
        pairs = n_points - offset
        for i in range(pairs):
            distances[i] = 0
        for axis in range(embedding):
            earlier = series[axis * lag :]
            later = series[axis * lag + offset :]
            for i in range(pairs):
                distances[i] = max(distances[i], abs(earlier[i] - later[i]))
        earlier = series[embedding * lag :]
        later = series[embedding * lag + offset :]
        for i in range(pairs):
            within_half += distances[i] + distances[i] < limit
            within += distances[i] < limit
            within_next_dimension += max(distances[i], abs(earlier[i] - later[i])) < limit
        for i in range(pairs):
            nearest_offsets[i] = offset if distances[i] < nearest_distances[i] else nearest_offsets[i]
            nearest_distances[i] = min(distances[i], nearest_distances[i])

    followed = n_points // 2  # the earlier points have the most candidates
    floor = 1e-12 * variance
    growth = 0.0
    for i in range(followed):
        before = floor  # the squared distance to the nearest neighbour
        after = floor  # the same, `steps` later
        for axis in range(embedding):
            at = i + axis * lag
            before += (series[at] - series[at + nearest_offsets[i]]) ** 2
            after += (series[at + steps] - series[at + steps + nearest_offsets[i]]) ** 2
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
