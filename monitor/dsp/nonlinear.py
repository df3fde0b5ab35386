"""Measures of nonlinear dynamics of a series. Times are in samples, and a constant series gives zeros."""

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp.jit import summing_kernel

NAMES = ("hurst", "delay", "dimension", "entropy", "lyapunov")
BINS = 8


@summing_kernel
def hurst(series: Floats) -> float:
    """The slope of the rescaled range over spans of 16, 32, ... samples, corrected so that noise gives 0.5."""
    count = sum_x = sum_y = sum_xx = sum_xy = 0.0
    span = 16
    while span <= len(series):
        total, parts = 0.0, 0
        for start in range(0, len(series) - span + 1, span):
            mean = squares = walk = highest = lowest = 0.0
            for i in range(span):
                mean += series[start + i] / span
            for i in range(span):
                walk += series[start + i] - mean
                squares += (series[start + i] - mean) ** 2
                highest, lowest = max(highest, walk), min(lowest, walk)
            if highest - lowest > 1e-12:
                total, parts = total + (highest - lowest) / np.sqrt(squares / span), parts + 1
        if parts:
            expected = np.sqrt(np.pi * span / 2) - 1.1  # of white noise, to first order (Anis and Lloyd)
            x, y = np.log(span), np.log(total / parts / expected)
            count, sum_x, sum_y, sum_xx, sum_xy = count + 1, sum_x + x, sum_y + y, sum_xx + x * x, sum_xy + x * y
        span *= 2
    return 0.5 + (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x**2) if count > 1 else 0.0


@summing_kernel
def delay(series: Floats, most: int) -> int:
    """The first minimum of the mutual information between the series and its own past."""
    lowest = highest = series[0]
    for value in series:
        lowest, highest = min(lowest, value), max(highest, value)
    if highest - lowest < 1e-12:
        return 0
    cells, previous = np.empty(len(series), np.int64), np.inf
    for i in range(len(series)):
        cells[i] = min(int((series[i] - lowest) / (highest - lowest) * BINS), BINS - 1)
    for lag in range(1, most + 1):
        joint, n = np.zeros((BINS + 1, BINS + 1)), len(series) - lag  # the last row and column hold the margins
        for i in range(n):
            joint[cells[i], cells[i + lag]] += 1
            joint[cells[i], BINS] += 1
            joint[BINS, cells[i + lag]] += 1
        information = 0.0
        for a in range(BINS):
            for b in range(BINS):
                if joint[a, b]:
                    information += joint[a, b] / n * np.log(n * joint[a, b] / (joint[a, BINS] * joint[BINS, b]))
        if information >= previous:
            return lag - 1
        previous = information
    return most


@summing_kernel
def attractor(series: Floats, lag: int, embedding: int, radius: float, steps: int) -> tuple[float, float, float]:
    """The correlation dimension, the Kolmogorov entropy (K2) and the largest Lyapunov exponent.

    The first two count pairs of points within `radius` deviations and half of it, in `embedding` dimensions
    and one more (Grassberger and Procaccia). The third follows nearest neighbours for `steps` (Rosenstein).
    """
    mean = variance = 0.0
    for value in series:
        mean += value / len(series)
    for value in series:
        variance += (value - mean) ** 2 / len(series)
    n, wide = len(series) - embedding * lag - steps, np.float32(radius * np.sqrt(variance))
    if variance < 1e-24 or lag < 1 or n < 8 * lag:
        return 0.0, 0.0, 0.0
    apart, nearest, offsets = np.empty(n, np.float32), np.full(n, np.inf, np.float32), np.zeros(n, np.int32)
    within_half = within = deeper = 0
    for offset in range(embedding * lag, n):  # points nearer in time than this are not independent
        pairs = n - offset
        for i in range(pairs):
            apart[i] = 0
        for axis in range(embedding):
            one, other = series[axis * lag :], series[axis * lag + offset :]
            for i in range(pairs):
                apart[i] = max(apart[i], abs(one[i] - other[i]))
        one, other = series[embedding * lag :], series[embedding * lag + offset :]
        for i in range(pairs):
            within_half += apart[i] + apart[i] < wide
            within += apart[i] < wide
            deeper += max(apart[i], abs(one[i] - other[i])) < wide
        for i in range(pairs):
            offsets[i] = offset if apart[i] < nearest[i] else offsets[i]
            nearest[i] = min(apart[i], nearest[i])
    growth, followed, tiny = 0.0, n // 2, 1e-12 * variance  # the earlier points have the most candidates
    for i in range(followed):
        before = after = tiny
        for axis in range(embedding):
            at = i + axis * lag
            before += (series[at] - series[at + offsets[i]]) ** 2
            after += (series[at + steps] - series[at + steps + offsets[i]]) ** 2
        growth += 0.5 * np.log(after / before)
    return (
        np.log2((within + 1) / (within_half + 1)),
        np.log((within + 1) / (deeper + 1)) / lag,
        growth / (followed * steps),
    )


@summing_kernel
def describe_frames(samples: Floats, length: int, hop: int, out: Floats) -> None:
    """For each row of `out`: its frame's zero-crossing rate, then NAMES at half the sample rate."""
    series = np.empty(length // 2, np.float32)
    for index in range(len(out)):
        frame, crossings = samples[index * hop : index * hop + length], 0
        for i in range(1, length):
            crossings += (frame[i] < 0) != (frame[i - 1] < 0)
        for i in range(len(series)):
            series[i] = frame[2 * i] + frame[2 * i + 1]
        lag = delay(series, 16)
        out[index, 0], out[index, 1], out[index, 2] = crossings / length, hurst(series), lag
        out[index, 3], out[index, 4], out[index, 5] = attractor(series, lag, 3, 0.8, 8)
