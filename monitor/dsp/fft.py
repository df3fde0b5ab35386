"""The Fourier transform of LANES real frames at once, at any size.

A frame of even length is read as half as many complex numbers, transformed in place by decimation in
frequency, and then split into the bins of the real signal. A frame of odd length is transformed whole,
with imaginary parts of zero. Here `n` is the length of that complex transform.

`z` is the work space, (work_rows rows). Complex number `k` lies in its rows `2k` and `2k + 1`.
A pass works on the rows from `begin` to `end`, in sub-transforms of `span` complex numbers.
"""

from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.jit import helper
from monitor.dsp.simd import Vec, load, splat, store

CACHED_SPAN = 128  # complex numbers that stay in the first-level cache between passes


class FftTables(NamedTuple):
    """What a transform of one size needs. A twiddle factor is a row of cosine and sine."""

    radices: Ints  # (passes,): the factors of n
    twiddles: Floats  # (n, 2): for the passes
    split_twiddles: Floats  # (n_fft // 2 + 1, 2): for the split into the real signal's bins
    bin_rows: Ints  # (n + 1,): the row where the passes leave each bin; the last is bin 0 again


def fft_tables(n_fft: int) -> FftTables:
    n = n_fft if n_fft % 2 else n_fft // 2
    radices = _radices(n)
    return FftTables(
        radices=np.array(radices, np.int64),
        twiddles=_twiddles(n, n),
        split_twiddles=_twiddles(n_fft // 2 + 1, n_fft),
        bin_rows=2 * _digit_reversal(n, radices),
    )


def _radices(n: int) -> list[int]:
    """The odd prime factors of `n`, then its fours, then a two if one is left."""
    radices = []
    rest = n
    for radix in (*range(3, n + 1, 2), 4, 2):
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    return radices


def _digit_reversal(n: int, radices: list[int]) -> Ints:
    """(n + 1,): the position of each bin after the passes, and of bin 0 again."""
    digits = np.arange(n + 1) % n
    positions = np.zeros(n + 1, np.int64)
    span = n
    for radix in radices:
        span //= radix
        positions += digits % radix * span
        digits //= radix
    return positions


def _twiddles(count: int, size: int) -> Floats:
    """(count, 2): the real and imaginary parts of exp(−2πik / size)."""
    roots = np.exp(-2j * np.pi * np.arange(count) / size)
    return roots.astype(np.complex64).view(np.float32).reshape(-1, 2)


@helper
def work_rows(n_fft: int, radices: Ints) -> int:
    """How many rows `transform` needs: the data, and room for one butterfly of the largest radix."""
    data_rows = 2 * n_fft if n_fft % 2 else n_fft
    largest = 0
    for radix in radices:
        if radix > largest:
            largest = radix
    return data_rows + 2 * largest


@helper
def _store_twiddled(z: Floats, row: int, re: Vec, im: Vec, cos: Vec, sin: Vec) -> None:
    store(z, row, re * cos - im * sin)
    store(z, row + 1, re * sin + im * cos)


@helper
def _butterfly4(z: Floats, row: int, step: int) -> tuple[Vec, Vec, Vec, Vec, Vec, Vec, Vec, Vec]:
    """The transform of four points a, b, c and d, `step` rows apart: each output's real and imaginary part."""
    a_re = load(z, row)
    a_im = load(z, row + 1)
    b_re = load(z, row + step)
    b_im = load(z, row + step + 1)
    c_re = load(z, row + 2 * step)
    c_im = load(z, row + 2 * step + 1)
    d_re = load(z, row + 3 * step)
    d_im = load(z, row + 3 * step + 1)
    ac_sum_re = a_re + c_re
    ac_sum_im = a_im + c_im
    ac_diff_re = a_re - c_re
    ac_diff_im = a_im - c_im
    bd_sum_re = b_re + d_re
    bd_sum_im = b_im + d_im
    bd_diff_re = b_re - d_re
    bd_diff_im = b_im - d_im
    return (
        ac_sum_re + bd_sum_re,
        ac_sum_im + bd_sum_im,
        ac_diff_re + bd_diff_im,
        ac_diff_im - bd_diff_re,
        ac_sum_re - bd_sum_re,
        ac_sum_im - bd_sum_im,
        ac_diff_re - bd_diff_im,
        ac_diff_im + bd_diff_re,
    )


@helper
def _radix4_pass(z: Floats, begin: int, end: int, span: int, twiddles: Floats) -> None:
    step = span // 2
    twiddle_stride = len(twiddles) // span
    for row in range(begin, end, 2 * span):  # the first butterfly of each span has twiddle factors of 1
        re0, im0, re1, im1, re2, im2, re3, im3 = _butterfly4(z, row, step)
        store(z, row, re0)
        store(z, row + 1, im0)
        store(z, row + step, re1)
        store(z, row + step + 1, im1)
        store(z, row + 2 * step, re2)
        store(z, row + 2 * step + 1, im2)
        store(z, row + 3 * step, re3)
        store(z, row + 3 * step + 1, im3)
    for k in range(1, span // 4):
        index1 = np.uint64(k * twiddle_stride)  # unsigned, which spares Numba's test for a negative index
        index2 = index1 + index1
        index3 = index2 + index1
        cos1 = splat(twiddles[index1, 0])
        sin1 = splat(twiddles[index1, 1])
        cos2 = splat(twiddles[index2, 0])
        sin2 = splat(twiddles[index2, 1])
        cos3 = splat(twiddles[index3, 0])
        sin3 = splat(twiddles[index3, 1])
        row = begin + 2 * k
        while row < end:
            re0, im0, re1, im1, re2, im2, re3, im3 = _butterfly4(z, row, step)
            store(z, row, re0)
            store(z, row + 1, im0)
            _store_twiddled(z, row + step, re1, im1, cos1, sin1)
            _store_twiddled(z, row + 2 * step, re2, im2, cos2, sin2)
            _store_twiddled(z, row + 3 * step, re3, im3, cos3, sin3)
            row += 2 * span


@helper
def _radix2_pass(z: Floats, begin: int, end: int) -> None:
    """It is always the last pass, so it needs no twiddle factors."""
    for row in range(begin, end, 4):
        a_re = load(z, row)
        a_im = load(z, row + 1)
        b_re = load(z, row + 2)
        b_im = load(z, row + 3)
        store(z, row, a_re + b_re)
        store(z, row + 1, a_im + b_im)
        store(z, row + 2, a_re - b_re)
        store(z, row + 3, a_im - b_im)


@helper
def _odd_radix_pass(z: Floats, begin: int, end: int, span: int, radix: int, twiddles: Floats) -> None:
    """Direct transforms of `radix` points. Points j and radix − j share their cosines and sines."""
    n = len(twiddles)
    scratch = 2 * n  # from this row on: each such pair's complex sum and difference
    step = 2 * span // radix
    twiddle_stride = n // span
    root_stride = n // radix
    for first in range(begin, end, 2 * span):
        for k in range(span // radix):
            row = first + 2 * k
            first_re = load(z, row)
            first_im = load(z, row + 1)
            sum_re = first_re
            sum_im = first_im
            for j in range(1, radix // 2 + 1):
                low = row + j * step
                high = row + (radix - j) * step
                pair = scratch + 4 * (j - 1)
                store(z, pair, load(z, low) + load(z, high))
                store(z, pair + 1, load(z, low + 1) + load(z, high + 1))
                store(z, pair + 2, load(z, low) - load(z, high))
                store(z, pair + 3, load(z, low + 1) - load(z, high + 1))
                sum_re = sum_re + load(z, pair)
                sum_im = sum_im + load(z, pair + 1)
            store(z, row, sum_re)
            store(z, row + 1, sum_im)
            for m in range(1, radix // 2 + 1):  # outputs m and radix − m
                even_re = first_re
                even_im = first_im
                odd_re = splat(0.0)
                odd_im = splat(0.0)
                root = 0
                for pair in range(scratch, scratch + 2 * (radix - 1), 4):
                    root += m * root_stride
                    root = root - n if root >= n else root
                    cos = splat(twiddles[np.uint64(root), 0])
                    sin = splat(twiddles[np.uint64(root), 1])
                    even_re = even_re + cos * load(z, pair)
                    even_im = even_im + cos * load(z, pair + 1)
                    odd_re = odd_re + sin * load(z, pair + 2)
                    odd_im = odd_im + sin * load(z, pair + 3)
                index = np.uint64(m * k * twiddle_stride)
                cos = splat(twiddles[index, 0])
                sin = splat(twiddles[index, 1])
                _store_twiddled(z, row + m * step, even_re - odd_im, even_im + odd_re, cos, sin)
                index = np.uint64((radix - m) * k * twiddle_stride)
                cos = splat(twiddles[index, 0])
                sin = splat(twiddles[index, 1])
                _store_twiddled(z, row + (radix - m) * step, even_re + odd_im, even_im - odd_re, cos, sin)


@helper
def transform(z: Floats, n_fft: int, tables: FftTables) -> None:
    """Transform the real frames in the first `n_fft` rows. Read the result with `bin_pair` or `power`."""
    radices = tables.radices
    twiddles = tables.twiddles
    n = len(twiddles)
    if n_fft % 2:
        for k in range(n - 1, -1, -1):
            store(z, 2 * k, load(z, k))
            store(z, 2 * k + 1, splat(0.0))
    # Depth first: each block is finished while it is still in the cache.
    block = n
    for radix in radices:
        if block > CACHED_SPAN:
            block //= radix
    for begin in range(0, 2 * n, 2 * block):
        span = n
        for radix in radices:
            if begin % (2 * span) == 0:
                end = begin + 2 * (span if span > block else block)
                if radix == 4:
                    _radix4_pass(z, begin, end, span, twiddles)
                elif radix == 2:
                    _radix2_pass(z, begin, end)
                else:
                    _odd_radix_pass(z, begin, end, span, radix, twiddles)
            span //= radix


@helper
def bin_pair(z: Floats, k: int, bin_rows: Ints, split_twiddles: Floats) -> tuple[Vec, Vec, Vec, Vec]:
    """Twice bin `k`, and twice the conjugate of bin `n_fft / 2 − k`, of a transform of even size.

    Each is given as its real and its imaginary part.
    """
    row = bin_rows[np.uint64(k)]
    mirror_row = bin_rows[np.uint64(len(bin_rows) - 1 - k)]
    re = load(z, row)
    im = load(z, row + 1)
    mirror_re = load(z, mirror_row)
    mirror_im = load(z, mirror_row + 1)
    even_re = re + mirror_re
    even_im = im - mirror_im
    odd_re = im + mirror_im
    odd_im = mirror_re - re
    cos = splat(split_twiddles[np.uint64(k), 0])
    sin = splat(split_twiddles[np.uint64(k), 1])
    twiddled_re = odd_re * cos - odd_im * sin
    twiddled_im = odd_re * sin + odd_im * cos
    return even_re + twiddled_re, even_im + twiddled_im, even_re - twiddled_re, even_im - twiddled_im


@helper
def power(z: Floats, n_fft: int, tables: FftTables, out: Floats) -> None:
    """Write four times the squared magnitude of each bin to `out`, (n_fft // 2 + 1 rows)."""
    bin_rows = tables.bin_rows
    split_twiddles = tables.split_twiddles
    if n_fft % 2:
        for k in range(n_fft // 2 + 1):
            re = load(z, bin_rows[k])
            im = load(z, bin_rows[k] + 1)
            store(out, k, splat(4.0) * (re * re + im * im))
    else:
        for k in range(n_fft // 4 + 1):
            re, im, mirror_re, mirror_im = bin_pair(z, k, bin_rows, split_twiddles)
            store(out, k, re * re + im * im)
            store(out, n_fft // 2 - k, mirror_re * mirror_re + mirror_im * mirror_im)
