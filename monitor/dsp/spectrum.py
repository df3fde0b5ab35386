"""The stages from samples to cepstra, each on LANES frames at once, and the tables that they read."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.dsp import fft
from monitor.dsp.jit import helper, pasted
from monitor.dsp.simd import LANES, Vec, if_less, load, log, prefetch, splat, store, store_at, transposed

SMALLEST = float(np.finfo(np.float32).tiny)
EMPTY_BAND = float(np.finfo(np.float64).eps)  # python_speech_features' stand-in for no energy


class MelTables(NamedTuple):
    """A sparse mel filter bank, and the DCT that turns its log bands into cepstra."""

    bins: Ints  # (n_mels, 2): the first bin of each filter, and one past its last
    weights: Floats  # (non-zero weights,): those of all the filters, end to end
    dct: Floats  # (n_coefficients, n_mels)


def _hz_to_mel(hz: float) -> float:
    return float(2595 * np.log10(1 + hz / 700))


def _mel_to_hz(mels: NDArray[Any]) -> Doubles:
    return np.asarray(700 * (10 ** (mels / 2595) - 1))


def filter_bank(n_mels: int, n_fft: int, rate_hz: float, low_hz: float, high_hz: float | None) -> Doubles:
    """(n_mels, n_fft // 2 + 1): triangles of height 1, whose corners lie on whole bins.

    They are python_speech_features' triangles. Importing that would load much of SciPy.
    """
    mels = np.linspace(_hz_to_mel(low_hz), _hz_to_mel(high_hz or rate_hz / 2), n_mels + 2)
    corners = np.floor((n_fft + 1) * _mel_to_hz(mels) / rate_hz)[:, None]
    low = corners[:-2]
    peak = corners[1:-1]
    high = corners[2:]
    bins = np.arange(n_fft // 2 + 1)
    rising = (bins - low) / np.maximum(peak - low, 1)
    falling = (high - bins) / np.maximum(high - peak, 1)
    return np.asarray(np.where(bins < peak, rising, falling).clip(min=0))


def dct_matrix(size: int) -> Doubles:
    """(size, size): the orthonormal DCT-II, with one coefficient in each row."""
    cosines = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return np.asarray(cosines / np.linalg.norm(cosines, axis=1, keepdims=True))


def mel_tables(
    rate_hz: float, n_fft: int, n_mels: int, n_coefficients: int, low_hz: float = 0, high_hz: float | None = None
) -> MelTables:
    bank = filter_bank(n_mels, n_fft, rate_hz, low_hz, high_hz)
    bank /= 4 * n_fft  # `fft.power` gives four times the squared magnitude
    used = bank > 0
    first = used.argmax(axis=1)
    stop = first + used.sum(axis=1)
    return MelTables(
        bins=np.column_stack([first, stop]).astype(np.int64),
        weights=bank[used].astype(np.float32),
        dct=np.ascontiguousarray(dct_matrix(n_mels)[:n_coefficients], np.float32),
    )


@helper
def _windowed_frames(
    samples: NDArray[Any], start: int, hop: int, count: int, preemphasis: float, window: Floats, z: Floats
) -> None:
    """Put `count` frames in the lanes of `z`, pre-emphasised and windowed. Meanwhile, prefetch the next LANES."""
    last = count - 1
    length = len(window)
    emphasis = splat(preemphasis)
    whole = length - length % LANES
    previous = _column(samples, start - 1, hop, last, z, 0)
    upcoming = start + (LANES - 1) * hop + length  # the first sample that these frames do not hold
    for row in range(0, whole, LANES):
        tile = transposed(samples, start + row, hop, last)
        if row < hop:
            for i in range(LANES):
                prefetch(samples, upcoming + (row + i) * LANES)
        for i in range(LANES):
            store(z, row + i, (tile[i] - emphasis * previous) * splat(window[np.uint64(row + i)]))
            previous = tile[i]
    for row in range(whole, length):
        sample = _column(samples, start + row, hop, last, z, row)
        store(z, row, (sample - emphasis * previous) * splat(window[row]))
        previous = sample


@helper
def _column(samples: NDArray[Any], start: int, hop: int, last: int, z: Floats, row: int) -> Vec:
    """One sample of each frame, gathered through z[row]. Before the signal begins, it is 0."""
    for lane in range(LANES):
        index = start + hop * (lane if lane < last else last)
        z[np.uint64(row * LANES + lane)] = samples[np.uint64(index)] if index >= 0 else 0
    return load(z, row)


@pasted
def power_spectra(
    samples: NDArray[Any],
    start: int,
    hop: int,
    count: int,
    preemphasis: float,
    window: Floats,
    n_fft: int,
    fft_tables: fft.FftTables,
    z: Floats,
    out: Floats,
) -> None:
    """Write the power spectra of `count` frames to `out`, (n_fft // 2 + 1 rows).

    The first frame begins at samples[start]. `window` is (frame_length,), and `z` is the FFT's work space.
    """
    _windowed_frames(samples, start, hop, count, preemphasis, window, z)
    for row in range(len(window), n_fft):
        store(z, row, splat(0.0))
    fft.power(z, n_fft, fft_tables, out)


@helper
def log_mel(power: Floats, tables: MelTables, out: Floats) -> None:
    """From `power`, (bins rows), write each band's natural log power to `out`, (n_mels rows)."""
    bins = tables.bins
    weights = tables.weights
    offset = 0  # from a bin to its weight
    for band in range(len(bins)):
        k = bins[band, 0]
        stop = bins[band, 1]
        offset -= k
        # Four sums, since each step of one must wait for the step before.
        sum0 = splat(0.0)
        sum1 = splat(0.0)
        sum2 = splat(0.0)
        sum3 = splat(0.0)
        while k + 4 <= stop:
            sum0 = sum0 + splat(weights[np.uint64(offset + k)]) * load(power, k)
            sum1 = sum1 + splat(weights[np.uint64(offset + k + 1)]) * load(power, k + 1)
            sum2 = sum2 + splat(weights[np.uint64(offset + k + 2)]) * load(power, k + 2)
            sum3 = sum3 + splat(weights[np.uint64(offset + k + 3)]) * load(power, k + 3)
            k += 4
        while k < stop:
            sum0 = sum0 + splat(weights[np.uint64(offset + k)]) * load(power, k)
            k += 1
        store(out, band, (sum0 + sum1) + (sum2 + sum3))
        offset += stop
    for band in range(len(bins)):
        total = load(out, band)
        total = if_less(total, splat(SMALLEST), splat(EMPTY_BAND), total)
        store(out, band, log(total))


@helper
def apply_matrix(matrix: Floats, rows: Floats, out: Floats) -> None:
    """out = matrix @ rows, where `matrix` is (m, n), `rows` is (n rows) and `out` is (m rows)."""
    last = len(matrix) - 1
    for i0 in range(0, len(matrix), 4):  # four sums at once; past the end, the last is made again
        i1 = min(i0 + 1, last)
        i2 = min(i0 + 2, last)
        i3 = min(i0 + 3, last)
        sum0 = splat(0.0)
        sum1 = splat(0.0)
        sum2 = splat(0.0)
        sum3 = splat(0.0)
        for j in range(matrix.shape[1]):
            row = load(rows, j)
            sum0 = sum0 + splat(matrix[np.uint64(i0), j]) * row
            sum1 = sum1 + splat(matrix[np.uint64(i1), j]) * row
            sum2 = sum2 + splat(matrix[np.uint64(i2), j]) * row
            sum3 = sum3 + splat(matrix[np.uint64(i3), j]) * row
        store(out, i0, sum0)
        store(out, i1, sum1)
        store(out, i2, sum2)
        store(out, i3, sum3)


@helper
def write_frames(rows: Floats, width: int, out: Floats, first: int, count: int) -> None:
    """Copy `count` lanes of `rows`, (width rows), into `out`, (frames, columns), from frame `first` on.

    `out` is contiguous, and must be filled in order: a vector that is wider than a frame runs on into later ones.
    """
    columns = out.shape[1]
    may_overrun = width == columns and (first + LANES - 1) * columns + LANES <= out.size
    if count == LANES and (width >= LANES or may_overrun):
        for next_column in range(0, width, LANES):
            column = max(min(next_column, width - LANES), 0)  # a ragged end overlaps the tile before it
            tile = transposed(rows, column * LANES, LANES, width - column - 1)
            for lane in range(LANES):
                store_at(out, (first + lane) * columns + column, tile[lane])
    else:
        for lane in range(count):
            frame = np.uint64(first + lane)
            for column in range(width):
                out[frame, np.uint64(column)] = rows[np.uint64(column * LANES + lane)]
