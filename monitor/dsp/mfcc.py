"""MFCCs of a whole signal, and their deltas."""

import math
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from monitor.core.arrays import Floats, Ints
from monitor.dsp import fft, spectrum
from monitor.dsp.jit import lean_kernel
from monitor.dsp.simd import CACHE_LINE_FLOATS, LANES, aligned, split_rows

MAX_FFT = 65536
MAX_MELS = 1024
_READ_IN_PLACE = frozenset(map(np.dtype, (np.float32, np.float64, np.int16, np.int32)))


def mfcc(
    samples: ArrayLike,
    rate_hz: float,
    *,
    frame_length: int,
    hop_length: int,
    n_fft: int,
    n_mels: int = 26,
    n_coefficients: int = 13,
    preemphasis: float = 0.97,
) -> Floats:
    """Mel-frequency cepstral coefficients of each whole frame, as float32 of shape (frames, coefficients).

    They equal python_speech_features' with `winfunc=np.hamming, ceplifter=0, appendEnergy=False`, less its
    padded last frame. `samples` is one channel, taken at face value: integers are not scaled. Contiguous
    float32, float64, int16 and int32 are read without a copy. Lengths count samples.
    """
    work_size, arguments = _plan(rate_hz, frame_length, hop_length, n_fft, n_mels, n_coefficients, preemphasis)
    signal = np.asarray(samples)
    if signal.ndim != 1:
        raise ValueError(f"samples must be one channel, not of shape {signal.shape}; choose or mix channels")
    if signal.dtype not in _READ_IN_PLACE:
        signal = signal.astype(np.float32, casting="same_kind")
    n_frames = count_frames(len(signal), int(frame_length), int(hop_length))
    out = np.empty((n_frames, int(n_coefficients)), np.float32)
    _mfcc(np.ascontiguousarray(signal), out, np.empty(work_size, np.float32), *arguments)
    return out


def delta(features: ArrayLike, width: int = 2) -> Floats:
    """The slope of each column of (frames, features) over `width` frames either side, as float32 of that shape.

    It equals `python_speech_features.delta`. Apply it twice for ΔΔ.
    """
    table = np.ascontiguousarray(features, np.float32)
    if table.ndim != 2:
        raise ValueError(f"features must have shape (frames, features), not {table.shape}")
    _check_whole("width", width, 1, 1000)
    out = np.zeros(table.shape, np.float32)
    if table.size:
        _delta(table.reshape(-1), table.shape[1], int(width), out.reshape(-1))
    return out


def count_frames(n_samples: int, frame_length: int, hop_length: int) -> int:
    """How many whole frames fit in so many samples."""
    return max(0, (n_samples - frame_length) // hop_length + 1)


def _check_whole(name: str, value: object, least: int, most: int, why: str = "") -> None:
    if not (isinstance(value, Real) and least <= float(value) <= most and float(value).is_integer()):
        raise ValueError(f"{name} must be a whole number from {least} to {most}{why}, not {value!r}")


@lru_cache(maxsize=32, typed=True)
def _plan(
    rate_hz: float, frame_length: int, hop_length: int, n_fft: int, n_mels: int, n_coefficients: int, preemphasis: float
) -> tuple[int, tuple[Any, ...]]:
    """Check the settings, and give the floats of work space that `_mfcc` needs and its remaining arguments.

    Numba takes bare arrays faster than tuples of them.
    """
    if not isinstance(rate_hz, Real) or not 0 < rate_hz < math.inf:
        raise ValueError(f"rate_hz must be a positive number, not {rate_hz!r}")
    if not isinstance(preemphasis, Real) or not math.isfinite(preemphasis):
        raise ValueError(f"preemphasis must be a finite number, not {preemphasis!r}")
    _check_whole("n_fft", n_fft, 2, MAX_FFT)
    _check_whole("frame_length", frame_length, 1, n_fft, " (n_fft)")
    _check_whole("hop_length", hop_length, 1, 2**31)
    _check_whole("n_mels", n_mels, 1, MAX_MELS)
    _check_whole("n_coefficients", n_coefficients, 1, n_mels, " (n_mels)")
    fft_tables = fft.fft_tables(int(n_fft))
    n_bins = int(n_fft) // 2 + 1
    work_rows = int(n_coefficients) + int(n_mels) + n_bins + fft.work_rows(int(n_fft), fft_tables)
    return work_rows * LANES + CACHE_LINE_FLOATS, (
        int(hop_length),
        int(n_fft),
        float(preemphasis),
        np.hamming(int(frame_length)).astype(np.float32),
        *fft_tables._replace(largest_odd=fft_tables.largest_odd or 1),  # never None, so one kernel serves every size
        *spectrum.mel_tables(float(rate_hz), int(n_fft), int(n_mels), int(n_coefficients)),
    )


@lean_kernel
def _mfcc(
    samples: NDArray[Any],
    out: Floats,
    work: Floats,
    hop: int,
    n_fft: int,
    preemphasis: float,
    window: Floats,
    passes: Ints,
    twiddles: Floats,
    split_twiddles: Floats,
    bin_rows: Ints,
    largest_odd: int,
    mel_bins: Ints,
    mel_weights: Floats,
    dct: Floats,
) -> None:
    """Fill `out`, (frames, coefficients). The arguments after `window` are the fields of FftTables and MelTables."""
    fft_tables = fft.FftTables(passes, twiddles, split_twiddles, bin_rows, largest_odd)
    mel_tables = spectrum.MelTables(mel_bins, mel_weights, dct)
    cepstra, rest = split_rows(aligned(work), len(dct))
    bands, rest = split_rows(rest, len(mel_bins))
    power, z = split_rows(rest, n_fft // 2 + 1)
    for first in range(0, len(out), LANES):
        count = min(LANES, len(out) - first)
        spectrum.power_spectra(samples, first * hop, hop, count, preemphasis, window, n_fft, fft_tables, z, power)
        spectrum.log_mel(power, mel_tables, bands)
        spectrum.apply_matrix(dct, bands, cepstra)
        spectrum.write_frames(cepstra, len(dct), out, first, count)


@lean_kernel
def _delta(table: Floats, n_columns: int, width: int, out: Floats) -> None:
    """Both tables are (frames × n_columns,), so that all frames but the edges make one run of vector arithmetic."""
    n_frames = len(table) // n_columns
    edge = min(width * n_columns, len(table))
    inner = out[edge : len(table) - edge]
    for step in range(1, width + 1):
        weight = np.float32(3 * step / (width * (width + 1) * (2 * width + 1)))
        after = table[edge + step * n_columns :]
        before = table[edge - step * n_columns :]
        for i in range(len(inner)):
            inner[i] += weight * (after[i] - before[i])
        # At the edges, the first and last frames stand in for those beyond them.
        for begin, end in ((0, edge), (edge + len(inner), len(table))):
            for i in range(begin, end):
                frame = i // n_columns
                column = i % n_columns
                later = min(frame + step, n_frames - 1)
                earlier = max(frame - step, 0)
                out[i] += weight * (table[later * n_columns + column] - table[earlier * n_columns + column])
