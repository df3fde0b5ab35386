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
    bins: Ints  # (n_mels, 2): the first bin of each filter, and one past its last
    weights: Floats  # the filters' non-zero weights, end to end
    cosines: Floats  # (n_coefficients, n_mels)


def filter_bank(n_mels: int, n_fft: int, rate_hz: float, low_hz: float, high_hz: float | None) -> Doubles:
    """python_speech_features' triangles, whose corners lie on whole bins. Importing it would load much of SciPy."""
    low_mel, high_mel = (2595 * np.log10(1 + hz / 700) for hz in (low_hz, high_hz or rate_hz / 2))
    mels = np.linspace(low_mel, high_mel, n_mels + 2)
    corners = np.floor((n_fft + 1) * (700 * (10 ** (mels / 2595) - 1)) / rate_hz)[:, None]
    (low, peak, high), bins = (corners[:-2], corners[1:-1], corners[2:]), np.arange(n_fft // 2 + 1)
    rising, falling = (bins - low) / np.maximum(peak - low, 1), (high - bins) / np.maximum(high - peak, 1)
    return np.asarray(np.where(bins < peak, rising, falling).clip(min=0))


def dct_matrix(size: int) -> Doubles:
    """Of the orthonormal DCT-II."""
    cosines = np.cos(np.pi * np.outer(np.arange(size), np.arange(size) + 0.5) / size)
    return np.asarray(cosines / np.linalg.norm(cosines, axis=1, keepdims=True))


def mel_tables(
    rate_hz: float, n_fft: int, n_mels: int, n_coefficients: int, low_hz: float = 0, high_hz: float | None = None
) -> MelTables:
    bank = filter_bank(n_mels, n_fft, rate_hz, low_hz, high_hz) / (4 * n_fft)  # `power` gives four times
    first = (bank > 0).argmax(axis=1)
    bins = np.column_stack([first, first + (bank > 0).sum(axis=1)]).astype(np.int64)
    cosines = dct_matrix(n_mels)[:n_coefficients]
    return MelTables(bins, bank[bank > 0].astype(np.float32), np.ascontiguousarray(cosines, np.float32))


@helper
def _cut_frames(
    samples: NDArray[Any], start: int, hop: int, count: int, length: int, z: Floats, before: Floats
) -> None:
    """Put `count` frames in the lanes of `z`, and the sample ahead of each in the row `before`."""
    last = count - 1
    for lane in range(LANES):
        at = start + hop * (lane if lane < last else last)
        before[lane] = samples[at - 1] if at else 0
        if length < LANES:
            for i in range(length):
                z[i * LANES + lane] = samples[at + i]
    if length >= LANES:
        for i in range(0, length, LANES):
            row = i if i + LANES <= length else length - LANES  # a ragged end overlaps the tile before it
            transpose(samples, start + row, hop, last, z, row)


@helper
def _shape_frames(
    samples: NDArray[Any], ahead: int, z: Floats, before: Floats, preemphasis: float, window: Floats, n_fft: int
) -> None:
    """Pre-emphasise, window and pad the frames in place, while memory delivers the samples from `ahead` on."""
    previous, emphasis = load(before, 0), splat(preemphasis)
    for i in range(len(window)):
        prefetch(samples, ahead + i * LANES)
        sample = load(z, i)
        store(z, i, (sample - emphasis * previous) * splat(window[i]))
        previous = sample
    for i in range(len(window), n_fft):
        store(z, i, splat(0.0))


@helper
def power_spectra(
    samples: NDArray[Any], start: int, hop: int, count: int, preemphasis: float, window: Floats,
    n_fft: int, fourier: fft.FftTables, z: Floats, out: Floats,
) -> None:  # fmt: skip
    """The power spectra of `count` frames, the first of which begins at samples[start]."""
    _cut_frames(samples, start, hop, count, len(window), z, out)
    _shape_frames(samples, start + LANES * hop, z, out, preemphasis, window, n_fft)
    fft.transform(z, n_fft, fourier)
    fft.power(z, n_fft, fourier, out)


@helper
def log_mel(power: Floats, tables: MelTables, out: Floats) -> None:
    bins, weights, at = tables.bins, tables.weights, np.uint64(0)
    for band in range(len(bins)):
        total = splat(0.0)
        for k in range(bins[band, 0], bins[band, 1]):
            total = total + splat(weights[at]) * load(power, k)
            at += np.uint64(1)
        store(out, band, total)
    for band in range(len(bins)):
        total = load(out, band)
        store(out, band, log(if_less(total, splat(SMALLEST), splat(EMPTY_BAND), total)))


@helper
def cepstra(bands: Floats, cosines: Floats, out: Floats) -> None:
    """out = cosines @ bands"""
    for coefficient in range(cosines.shape[0]):
        total = splat(0.0)
        for band in range(cosines.shape[1]):
            total = total + splat(cosines[coefficient, band]) * load(bands, band)
        store(out, coefficient, total)


@helper
def write_frames(rows: Floats, width: int, out: Floats, first: int, count: int) -> None:
    """out[first + lane, :width] = the first `width` rows, for `count` lanes."""
    for lane in range(count):
        frame = np.uint64(first + lane)
        for column in range(width):
            out[frame, np.uint64(column)] = rows[np.uint64(column * LANES + lane)]
