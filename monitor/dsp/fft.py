"""The Fourier transform of LANES real frames at once, at any size.

A frame of even length is read as half as many complex numbers, transformed in place by decimation in
frequency, and then split into the bins of the real signal. A frame of odd length is transformed whole,
with imaginary parts of zero. Here `n` is the length of that complex transform.

`z` is the work space, (work_rows rows). Complex number `k` lies in its rows `2k` and `2k + 1`.
A pass works on the rows from `begin` to `end`, in sub-transforms of `span` complex numbers.
It loads and stores each of them, so the radices are as large as the registers allow.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.jit import helper, pasted
from monitor.dsp.simd import Vec, load, plus_minus, splat, store

CACHED_SPAN = 128  # complex numbers that stay in the first-level cache between passes
_ROOT_HALF = math.sqrt(0.5)

Point: TypeAlias = tuple[Vec, Vec]  # a complex number in each lane: the real parts, and the imaginary ones


class FftTables(NamedTuple):
    """What a transform of one size needs. A twiddle factor is a row of cosine and sine."""

    passes: Ints  # (passes, 5): in order, each one's radix, begin, end and span, and the first of its twiddles
    twiddles: Floats  # (sum of the spans, 2): for each radix, each butterfly's factors in the order of its outputs
    split_twiddles: Floats  # (n_fft // 2 + 1, 2): cosine and tangent, for the split into the real signal's bins
    bin_rows: Ints  # (n + 1,): the row where the passes leave each bin; the last is bin 0 again
    largest_odd: int | None  # of the radices. With None, Numba leaves the odd passes out of what it compiles


def fft_tables(n_fft: int) -> FftTables:
    n = n_fft if n_fft % 2 else n_fft // 2
    radices = _radices(n)
    return FftTables(
        passes=_schedule(n, radices),
        twiddles=_pass_twiddles(n, radices),
        split_twiddles=_split_twiddles(n_fft),
        bin_rows=2 * _digit_reversal(n, radices),
        largest_odd=max((radix for radix in radices if radix % 2), default=None),
    )


def _radices(n: int) -> list[int]:
    """The odd prime factors of `n`, then fours and eights. The last is a four if it can be, since `power` fuses it."""
    twos = (n & -n).bit_length() - 1
    rest = n >> twos
    radices = []
    for radix in range(3, rest + 1, 2):
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    if twos == 0:
        return radices
    if twos in (1, 3):
        return [*radices, 2**twos]
    early_fours = (2 - twos) % 3  # so many leave a whole number of eights
    eights = (twos - 2 - 2 * early_fours) // 3
    return [*radices, *[4] * early_fours, *[8] * eights, 4]


def _schedule(n: int, radices: list[int]) -> Ints:
    """Depth first: each block is finished while it is still in the cache."""
    spans = [n // math.prod(radices[:stage]) for stage in range(len(radices))]
    block = next((span for span in spans if span <= CACHED_SPAN), 1)
    passes = []
    for first in range(0, n, block):
        for stage, span in enumerate(spans):
            if first % span == 0:
                passes.append((radices[stage], 2 * first, 2 * (first + max(span, block)), span, sum(spans[:stage])))
    return np.array(passes, np.int64).reshape(-1, 5)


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


def _roots(powers: Ints, size: int) -> Floats:
    """(powers, 2): the real and imaginary parts of exp(−2πi × power / size)."""
    roots = np.exp(-2j * np.pi * powers / size)
    return roots.astype(np.complex64).view(np.float32).reshape(-1, 2)


def _split_twiddles(n_fft: int) -> Floats:
    """(n_fft // 2 + 1, 2): cosine and tangent. At a quarter turn, a cosine of 1e-9 keeps their product at the sine."""
    angles = -2 * np.pi * np.arange(n_fft // 2 + 1) / n_fft
    cosines = np.cos(angles)
    cosines[np.abs(cosines) < 1e-9] = 1e-9
    return np.column_stack([cosines, np.sin(angles) / cosines]).astype(np.float32)


def _pass_twiddles(n: int, radices: list[int]) -> Floats:
    """The first butterfly of a span has factors of 1, so its place holds the radix's own roots instead."""
    tables = [np.zeros((0, 2), np.float32)]
    span = n
    for radix in radices:
        powers = np.outer(np.arange(span // radix), np.arange(radix))
        powers[0] = np.arange(0, span, span // radix)
        tables.append(_roots(powers.ravel(), span))
        span //= radix
    return np.concatenate(tables)


def work_rows(n_fft: int, tables: FftTables) -> int:
    """How many rows `transform` needs: the data, and room for one butterfly of the largest odd radix."""
    data_rows = 2 * n_fft if n_fft % 2 else n_fft
    return data_rows + 2 * (tables.largest_odd or 0)


@helper
def _store_twiddled(z: Floats, row: int, point: Point, twiddles: Floats, index: int) -> None:
    re, im = point
    cos = splat(twiddles[np.uint64(index), 0])  # unsigned, which spares Numba's test for a negative index
    sin = splat(twiddles[np.uint64(index), 1])
    store(z, row, re * cos - im * sin)
    store(z, row + 1, re * sin + im * cos)


@helper
def _dft4(z: Floats, row: int, step: int) -> tuple[Point, Point, Point, Point]:
    """The transform of four points a, b, c and d, `step` rows apart."""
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
        (ac_sum_re + bd_sum_re, ac_sum_im + bd_sum_im),
        (ac_diff_re + bd_diff_im, ac_diff_im - bd_diff_re),
        (ac_sum_re - bd_sum_re, ac_sum_im - bd_sum_im),
        (ac_diff_re - bd_diff_im, ac_diff_im + bd_diff_re),
    )


@helper
def _dft8(z: Floats, row: int, step: int) -> tuple[Point, Point, Point, Point, Point, Point, Point, Point]:
    """The transform of eight points, `step` rows apart: that of the even ones, plus and minus the odd ones' turned."""
    (re0, im0), (re1, im1), (re2, im2), (re3, im3) = _dft4(z, row, 2 * step)
    (odd_re0, odd_im0), (odd_re1, odd_im1), (odd_re2, odd_im2), (odd_re3, odd_im3) = _dft4(z, row + step, 2 * step)
    out_re1, out_re5 = plus_minus(re1, odd_re1 + odd_im1, splat(_ROOT_HALF))
    out_im1, out_im5 = plus_minus(im1, odd_im1 - odd_re1, splat(_ROOT_HALF))
    out_re3, out_re7 = plus_minus(re3, odd_im3 - odd_re3, splat(_ROOT_HALF))
    out_im7, out_im3 = plus_minus(im3, odd_im3 + odd_re3, splat(_ROOT_HALF))
    return (
        (re0 + odd_re0, im0 + odd_im0),
        (out_re1, out_im1),
        (re2 + odd_im2, im2 - odd_re2),
        (out_re3, out_im3),
        (re0 - odd_re0, im0 - odd_im0),
        (out_re5, out_im5),
        (re2 - odd_im2, im2 + odd_re2),
        (out_re7, out_im7),
    )


def _pass_of(radix: int, dft: Callable[[Floats, int, int], tuple[Point, ...]]) -> Callable[..., None]:
    """The radix is a constant to the compiler, which unrolls the loops over it and keeps the points in registers."""

    @helper
    def radix_pass(z: Floats, begin: int, end: int, span: int, twiddles: Floats) -> None:
        step = 2 * span // radix
        for first in range(begin, end, 2 * span):
            points = dft(z, first, step)  # the first butterfly of each span has twiddle factors of 1
            for j in range(radix):
                store(z, first + j * step, points[j][0])
                store(z, first + j * step + 1, points[j][1])
            for k in range(1, span // radix):
                row = first + 2 * k
                points = dft(z, row, step)
                store(z, row, points[0][0])
                store(z, row + 1, points[0][1])
                for j in range(1, radix):
                    _store_twiddled(z, row + j * step, points[j], twiddles, k * radix + j)

    return radix_pass


_radix4_pass = _pass_of(4, _dft4)
_radix8_pass = _pass_of(8, _dft8)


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
def _odd_radix_pass(z: Floats, begin: int, end: int, span: int, radix: int, twiddles: Floats, scratch: int) -> None:
    """Direct transforms of `radix` points. Points j and radix − j share their cosines and sines.

    Each such pair's complex sum and difference are kept from row `scratch` on.
    """
    step = 2 * span // radix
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
                    root += m
                    root = root - radix if root >= radix else root
                    cos = splat(twiddles[np.uint64(root), 0])
                    sin = splat(twiddles[np.uint64(root), 1])
                    even_re = even_re + cos * load(z, pair)
                    even_im = even_im + cos * load(z, pair + 1)
                    odd_re = odd_re + sin * load(z, pair + 2)
                    odd_im = odd_im + sin * load(z, pair + 3)
                lower = (even_re - odd_im, even_im + odd_re)
                upper = (even_re + odd_im, even_im - odd_re)
                _store_twiddled(z, row + m * step, lower, twiddles, k * radix + m if k else 0)
                _store_twiddled(z, row + (radix - m) * step, upper, twiddles, (k + 1) * radix - m if k else 0)


@helper
def _passes(z: Floats, n_fft: int, tables: FftTables, largest_odd: int | None, down_to: int) -> None:
    """Transform the real frames in the first `n_fft` rows, until sub-transforms of `down_to` points are left."""
    passes = tables.passes
    n = len(tables.bin_rows) - 1
    if n_fft % 2:
        for k in range(n - 1, -1, -1):
            store(z, 2 * k, load(z, k))
            store(z, 2 * k + 1, splat(0.0))
    for number in range(len(passes)):
        radix = passes[number, 0]
        begin = passes[number, 1]
        end = passes[number, 2]
        span = passes[number, 3]
        twiddles = tables.twiddles[passes[number, 4] :]
        if span == down_to:
            continue
        if radix == 8:
            _radix8_pass(z, begin, end, span, twiddles)
        elif radix == 4:
            _radix4_pass(z, begin, end, span, twiddles)
        elif radix == 2:
            _radix2_pass(z, begin, end)
        elif largest_odd is not None:
            _odd_radix_pass(z, begin, end, span, radix, twiddles, 2 * n)


@pasted
def transform(z: Floats, n_fft: int, tables: FftTables) -> None:
    """Transform the real frames in the first `n_fft` rows. Read the result with `bin_pair`."""
    _passes(z, n_fft, tables, tables.largest_odd, 1)


@helper
def _split(point: Point, mirror: Point, k: int, split_twiddles: Floats) -> tuple[Vec, Vec, Vec, Vec]:
    """`bin_pair`, from bins `k` and `n − k` of the complex transform."""
    re, im = point
    mirror_re, mirror_im = mirror
    even_re = re + mirror_re
    even_im = im - mirror_im
    odd_re = im + mirror_im
    odd_im = mirror_re - re
    cos = splat(split_twiddles[np.uint64(k), 0])
    tan = splat(split_twiddles[np.uint64(k), 1])
    bin_re, mirror_re = plus_minus(even_re, odd_re - odd_im * tan, cos)
    bin_im, mirror_im = plus_minus(even_im, odd_im + odd_re * tan, cos)
    return bin_re, bin_im, mirror_re, mirror_im


@helper
def bin_pair(z: Floats, k: int, bin_rows: Ints, split_twiddles: Floats) -> tuple[Vec, Vec, Vec, Vec]:
    """Twice bin `k`, and twice the conjugate of bin `n_fft / 2 − k`, of a transform of even size.

    Each is given as its real and its imaginary part.
    """
    row = bin_rows[np.uint64(k)]
    mirror_row = bin_rows[np.uint64(len(bin_rows) - 1 - k)]
    point = (load(z, row), load(z, row + 1))
    mirror = (load(z, mirror_row), load(z, mirror_row + 1))
    return _split(point, mirror, k, split_twiddles)


@helper
def _store_powers(pair: tuple[Vec, Vec, Vec, Vec], k: int, n: int, out: Floats) -> None:
    re, im, mirror_re, mirror_im = pair
    store(out, k, re * re + im * im)
    store(out, n - k, mirror_re * mirror_re + mirror_im * mirror_im)


@helper
def _last_pass_to_power(z: Floats, bin_rows: Ints, split_twiddles: Floats, out: Floats) -> None:
    """A last pass of radix 4, whose results stay in registers.

    The butterfly that gives bin `k` gives those a quarter of `n` apart. That of bin `n / 4 − k` gives their mirrors.
    """
    n = len(bin_rows) - 1
    quarter = n // 4
    for k in range(quarter // 2 + 1):
        points = _dft4(z, bin_rows[np.uint64(k)], 2)
        mirrors = (points[1], points[2], points[3], points[0])  # the first butterfly holds its own
        if k:
            mirrors = _dft4(z, bin_rows[np.uint64(quarter - k)], 2)
        for j in range(4):
            number = k + j * quarter
            _store_powers(_split(points[j], mirrors[3 - j], number, split_twiddles), number, n, out)


@helper
def _bins_to_power(z: Floats, n_fft: int, bin_rows: Ints, split_twiddles: Floats, out: Floats) -> None:
    """The powers of a transform that has had all its passes."""
    if n_fft % 2:
        for k in range(n_fft // 2 + 1):
            re = load(z, bin_rows[k])
            im = load(z, bin_rows[k] + 1)
            store(out, k, splat(4.0) * (re * re + im * im))
    else:
        for k in range(n_fft // 4 + 1):
            _store_powers(bin_pair(z, k, bin_rows, split_twiddles), k, n_fft // 2, out)


@pasted
def power(z: Floats, n_fft: int, tables: FftTables, out: Floats) -> None:
    """Write four times the squared magnitude of each bin to `out`, (n_fft // 2 + 1 rows).

    The real frames are in the first `n_fft` rows of `z`, and are overwritten.
    """
    ends_in_four = len(tables.passes) > 0 and tables.passes[-1, 0] == 4
    _passes(z, n_fft, tables, tables.largest_odd, 4 if ends_in_four else 1)
    if ends_in_four:
        _last_pass_to_power(z, tables.bin_rows, tables.split_twiddles, out)
    else:
        _bins_to_power(z, n_fft, tables.bin_rows, tables.split_twiddles, out)
