"""The stages from samples to cepstra, each on LANES frames at once, and the tables that they read."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.dsp import fft
from monitor.dsp.jit import helper
from monitor.dsp.simd import LANES, if_less, load, log, prefetch, splat, store, transpose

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
def _gather_frames(
    samples: NDArray[Any], start: int, hop: int, count: int, length: int, z: Floats, preceding: Floats
) -> None:
    """Put `count` frames in the lanes of `z`, and the sample before each in the first row of `preceding`."""
    last = count - 1
    for lane in range(LANES):
        frame_start = start + hop * (lane if lane < last else last)
        preceding[lane] = samples[frame_start - 1] if frame_start else 0
        if length < LANES:
            for i in range(length):
                z[i * LANES + lane] = samples[frame_start + i]
    if length >= LANES:
        for i in range(0, length, LANES):
            row = i if i + LANES <= length else length - LANES  # a ragged end overlaps the tile before it
            transpose(samples, start + row, hop, last, z, row)


@helper
def _window_frames(
    samples: NDArray[Any], upcoming: int, z: Floats, preceding: Floats, preemphasis: float, window: Floats, n_fft: int
) -> None:
    """Pre-emphasise, window and pad the frames in place. Meanwhile, prefetch the samples from `upcoming` on."""
    previous = load(preceding, 0)
    emphasis = splat(preemphasis)
    for i in range(len(window)):
        prefetch(samples, upcoming + i * LANES)
        sample = load(z, i)
        store(z, i, (sample - emphasis * previous) * splat(window[i]))
        previous = sample
    for i in range(len(window), n_fft):
        store(z, i, splat(0.0))


@helper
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
    _gather_frames(samples, start, hop, count, len(window), z, out)
    _window_frames(samples, start + LANES * hop, z, out, preemphasis, window, n_fft)
    fft.transform(z, n_fft, fft_tables)
    fft.power(z, n_fft, fft_tables, out)


@helper
def log_mel(power: Floats, tables: MelTables, out: Floats) -> None:
    """From `power`, (bins rows), write each band's natural log power to `out`, (n_mels rows)."""
    bins = tables.bins
    weights = tables.weights
    weight_index = np.uint64(0)
    for band in range(len(bins)):
        total = splat(0.0)
        for k in range(bins[band, 0], bins[band, 1]):
            total = total + splat(weights[weight_index]) * load(power, k)
            weight_index += np.uint64(1)
        store(out, band, total)
    for band in range(len(bins)):
        total = load(out, band)
        total = if_less(total, splat(SMALLEST), splat(EMPTY_BAND), total)
        store(out, band, log(total))


@helper
def apply_matrix(matrix: Floats, rows: Floats, out: Floats) -> None:
    """out = matrix @ rows, where `matrix` is (m, n), `rows` is (n rows) and `out` is (m rows)."""
    for i in range(matrix.shape[0]):
        total = splat(0.0)
        for j in range(matrix.shape[1]):
            total = total + splat(matrix[i, j]) * load(rows, j)
        store(out, i, total)


@helper
def write_frames(rows: Floats, width: int, out: Floats, first: int, count: int) -> None:
    """Copy `count` lanes of `rows`, (width rows), into `out`, (frames, columns), from frame `first` on."""
    for lane in range(count):
        frame = np.uint64(first + lane)
        for column in range(width):
            out[frame, np.uint64(column)] = rows[np.uint64(column * LANES + lane)]
