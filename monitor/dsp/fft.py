"""The Fourier transform of LANES real frames at once, at any size.

A frame of even length is read as half as many complex numbers, transformed in place by decimation in
frequency, and untangled. A frame of odd length is transformed whole, with imaginary parts of zero.
Complex number `k` lies in rows `2k` and `2k + 1`.
"""

from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.jit import helper
from monitor.dsp.simd import Vec, load, splat, store


class FftTables(NamedTuple):
    radices: Ints
    roots: Floats  # (n, 2): the complex roots of unity, for the passes
    turns: Floats  # (n_fft // 2 + 1, 2): the same for n_fft, to untangle
    rows: Ints  # (n + 1,): where the passes leave each bin; the last is bin 0 again


def fft_tables(n_fft: int) -> FftTables:
    n = n_fft if n_fft % 2 else n_fft // 2
    radices, rest = [], n
    for radix in (*range(3, n + 1, 2), 4, 2):
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    digits, places, span = np.arange(n + 1) % n, np.zeros(n + 1, np.int64), n
    for radix in radices:
        span //= radix
        places += digits % radix * span
        digits //= radix

    def roots(count: int, size: int) -> Floats:
        return np.exp(-2j * np.pi * np.arange(count) / size).astype(np.complex64).view(np.float32).reshape(-1, 2)

    return FftTables(np.array(radices, np.int64), roots(n, n), roots(n_fft // 2 + 1, n_fft), 2 * places)


@helper
def work_rows(n_fft: int, radices: Ints) -> int:
    """How many rows `transform` needs: the data, and room for one butterfly of the largest radix."""
    count = 2 * n_fft if n_fft % 2 else n_fft
    largest = 0
    for radix in radices:
        largest = radix if radix > largest else largest
    return count + 2 * largest


@helper
def _store_turned(z: Floats, row: int, re: Vec, im: Vec, cos: Vec, sin: Vec) -> None:
    store(z, row, re * cos - im * sin)
    store(z, row + 1, re * sin + im * cos)


@helper
def _four_point(z: Floats, a: int, step: int) -> tuple[Vec, Vec, Vec, Vec, Vec, Vec, Vec, Vec]:
    b, c, d = a + step, a + 2 * step, a + 3 * step
    ar, ai, br, bi = load(z, a), load(z, a + 1), load(z, b), load(z, b + 1)
    cr, ci, dr, di = load(z, c), load(z, c + 1), load(z, d), load(z, d + 1)
    pr, pi, qr, qi = ar + cr, ai + ci, ar - cr, ai - ci
    ur, ui, vr, vi = br + dr, bi + di, br - dr, bi - di
    return pr + ur, pi + ui, qr + vi, qi - vr, pr - ur, pi - ui, qr - vi, qi + vr


@helper
def _pass_of_four(z: Floats, begin: int, end: int, span: int, roots: Floats) -> None:
    step, spacing = span // 2, len(roots) // span
    for a in range(begin, end, 2 * span):  # the first butterfly of each span turns by nothing
        r0, i0, r1, i1, r2, i2, r3, i3 = _four_point(z, a, step)
        store(z, a, r0)
        store(z, a + 1, i0)
        store(z, a + step, r1)
        store(z, a + step + 1, i1)
        store(z, a + 2 * step, r2)
        store(z, a + 2 * step + 1, i2)
        store(z, a + 3 * step, r3)
        store(z, a + 3 * step + 1, i3)
    for k in range(1, span // 4):
        t = np.uint64(k * spacing)
        cos1, sin1 = splat(roots[t, 0]), splat(roots[t, 1])
        cos2, sin2 = splat(roots[t + t, 0]), splat(roots[t + t, 1])
        cos3, sin3 = splat(roots[t + t + t, 0]), splat(roots[t + t + t, 1])
        a = begin + 2 * k
        while a < end:
            r0, i0, r1, i1, r2, i2, r3, i3 = _four_point(z, a, step)
            store(z, a, r0)
            store(z, a + 1, i0)
            _store_turned(z, a + step, r1, i1, cos1, sin1)
            _store_turned(z, a + 2 * step, r2, i2, cos2, sin2)
            _store_turned(z, a + 3 * step, r3, i3, cos3, sin3)
            a += 2 * span


@helper
def _last_pass_of_two(z: Floats, begin: int, end: int) -> None:
    for a in range(begin, end, 4):
        ar, ai, br, bi = load(z, a), load(z, a + 1), load(z, a + 2), load(z, a + 3)
        store(z, a, ar + br)
        store(z, a + 1, ai + bi)
        store(z, a + 2, ar - br)
        store(z, a + 3, ai - bi)


@helper
def _odd_pass(z: Floats, begin: int, end: int, span: int, radix: int, roots: Floats) -> None:
    """Direct transforms of `radix` points. Points j and radix − j share their cosines and sines."""
    n = len(roots)
    spare, step, spacing, unit = 2 * n, 2 * span // radix, n // span, n // radix
    for first in range(begin, end, 2 * span):
        for k in range(span // radix):
            a = first + 2 * k
            re, im = load(z, a), load(z, a + 1)
            sum_re, sum_im = re, im
            for j in range(1, radix // 2 + 1):
                b, c, pair = a + j * step, a + (radix - j) * step, spare + 4 * (j - 1)
                store(z, pair, load(z, b) + load(z, c))
                store(z, pair + 1, load(z, b + 1) + load(z, c + 1))
                store(z, pair + 2, load(z, b) - load(z, c))
                store(z, pair + 3, load(z, b + 1) - load(z, c + 1))
                sum_re, sum_im = sum_re + load(z, pair), sum_im + load(z, pair + 1)
            store(z, a, sum_re)
            store(z, a + 1, sum_im)
            for m in range(1, radix // 2 + 1):
                pr, pi, qr, qi, t = re, im, splat(0.0), splat(0.0), 0
                for pair in range(spare, spare + 2 * (radix - 1), 4):
                    t += m * unit
                    t = t - n if t >= n else t
                    cos, sin = splat(roots[t, 0]), splat(roots[t, 1])
                    pr, pi = pr + cos * load(z, pair), pi + cos * load(z, pair + 1)
                    qr, qi = qr + sin * load(z, pair + 2), qi + sin * load(z, pair + 3)
                t, u = m * k * spacing, (radix - m) * k * spacing
                _store_turned(z, a + m * step, pr - qi, pi + qr, splat(roots[t, 0]), splat(roots[t, 1]))
                _store_turned(z, a + (radix - m) * step, pr + qi, pi - qr, splat(roots[u, 0]), splat(roots[u, 1]))


CACHED_SPAN = 128  # complex rows that stay in the first-level cache between passes


@helper
def transform(z: Floats, n_fft: int, tables: FftTables) -> None:
    """Transform the real frames in the first `n_fft` rows. Read the result with `bin_pair` or `power`."""
    radices, roots = tables.radices, tables.roots
    n = len(roots)
    if n_fft % 2:
        for k in range(n - 1, -1, -1):
            store(z, 2 * k, load(z, k))
            store(z, 2 * k + 1, splat(0.0))
    # Depth first: each part is finished while it is still in the cache.
    part = n
    for radix in radices:
        if part > CACHED_SPAN:
            part //= radix
    for begin in range(0, 2 * n, 2 * part):
        span = n
        for radix in radices:
            if begin % (2 * span) == 0:
                end = begin + 2 * (span if span > part else part)
                if radix == 4:
                    _pass_of_four(z, begin, end, span, roots)
                elif radix == 2:
                    _last_pass_of_two(z, begin, end)
                else:
                    _odd_pass(z, begin, end, span, radix, roots)
            span //= radix


@helper
def bin_pair(z: Floats, k: int, rows: Ints, turns: Floats) -> tuple[Vec, Vec, Vec, Vec]:
    """Twice bin `k`, and twice the conjugate of bin `n_fft / 2 − k`, of a transform of even size."""
    a, b = rows[np.uint64(k)], rows[np.uint64(len(rows) - 1 - k)]
    ar, ai, br, bi = load(z, a), load(z, a + 1), load(z, b), load(z, b + 1)
    even_re, even_im, odd_re, odd_im = ar + br, ai - bi, ai + bi, br - ar
    cos, sin = splat(turns[np.uint64(k), 0]), splat(turns[np.uint64(k), 1])
    re, im = odd_re * cos - odd_im * sin, odd_re * sin + odd_im * cos
    return even_re + re, even_im + im, even_re - re, even_im - im


@helper
def power(z: Floats, n_fft: int, tables: FftTables, out: Floats) -> None:
    """Write four times the squared magnitude of bins 0 to n_fft // 2."""
    rows, turns = tables.rows, tables.turns
    if n_fft % 2:
        for k in range(n_fft // 2 + 1):
            re, im = load(z, rows[k]), load(z, rows[k] + 1)
            store(out, k, splat(4.0) * (re * re + im * im))
    else:
        for k in range(n_fft // 4 + 1):
            re, im, mirror_re, mirror_im = bin_pair(z, k, rows, turns)
            store(out, k, re * re + im * im)
            store(out, n_fft // 2 - k, mirror_re * mirror_re + mirror_im * mirror_im)
