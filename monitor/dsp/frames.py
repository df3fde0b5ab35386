"""The streaming front end: samples in, one row of features per frame out, each computed once."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp import fft, formants, nonlinear, pitch, spectrum
from monitor.dsp.jit import lean_kernel
from monitor.dsp.mfcc import count_frames, delta
from monitor.dsp.simd import LANES, if_less, load, new_rows, splat, store

SILENCE = -32.0  # the floor of a band's natural log power: 139 dB under full scale
DB = 10 / math.log(10)  # decibels in one unit of natural log power
DELTA_WIDTH = 2  # frames on either side
_PITCH_COLUMNS = 2


@dataclass(frozen=True)
class FrontEnd:
    """How samples become frames, and where each feature lies in a frame's row. Lengths count samples.

    A row holds log mel bands, MFCCs, the period and periodicity (if `pitch`), Δ and ΔΔ. A delta needs
    the frames on both sides, so Δ is that of two frames ago and ΔΔ that of four. The `extras` follow:
    "formants" (F1 to F3 in Hz) and "nonlinear" (see `nonlinear.measure_frames`). The extra "waveform" has no
    columns: it asks the windower to give each window's samples with its frames.

    Model files store these fields by name.
    """

    rate_hz: int
    frame_length: int
    hop_length: int
    n_fft: int
    n_mels: int
    n_coefficients: int
    preemphasis: float
    low_hz: float
    high_hz: float
    pitch: bool
    extras: tuple[str, ...] = ()

    @cached_property
    def bands(self) -> slice:
        """The columns of the mel bands, in natural log power."""
        return slice(0, self.n_mels)

    @cached_property
    def cepstra(self) -> slice:
        """The columns of the MFCCs."""
        return _columns_after(self.bands, self.n_coefficients)

    @cached_property
    def voicing(self) -> slice:
        """The columns of the period, in samples, and the periodicity, about 0 to 1. Empty without `pitch`."""
        return _columns_after(self.cepstra, _PITCH_COLUMNS if self.pitch else 0)

    @cached_property
    def deltas(self) -> slice:
        """The columns of the MFCCs' Δ, per frame."""
        return _columns_after(self.voicing, self.n_coefficients)

    @cached_property
    def deltas2(self) -> slice:
        """The columns of the MFCCs' ΔΔ, per frame squared."""
        return _columns_after(self.deltas, self.n_coefficients)

    @cached_property
    def _extra_columns(self) -> dict[str, slice]:
        formant_columns = _columns_after(self.deltas2, formants.COUNT)
        nonlinear_columns = _columns_after(formant_columns, 1 + len(nonlinear.NAMES))
        return {"formants": formant_columns, "nonlinear": nonlinear_columns}

    def extra(self, name: str) -> slice:
        """An extra's columns. They are the same whichever others are on, so one row can serve several feature sets."""
        return self._extra_columns[name]

    @cached_property
    def width(self) -> int:
        """The number of columns in a row."""
        stops = [columns.stop for name, columns in self._extra_columns.items() if name in self.extras]
        return int(max(stops, default=self.deltas2.stop))

    @cached_property
    def band_centres_hz(self) -> Floats:
        """(n_mels,)"""
        centre_bins = (_tables(self).mel_tables.bins.sum(axis=1) - 1) / 2
        return np.asarray(centre_bins * self.rate_hz / self.n_fft, np.float32)

    @cached_property
    def band_emphasis_db(self) -> Floats:
        """(n_mels,): what pre-emphasis adds to each band."""
        gains = pitch.emphasis_gain(self.band_centres_hz, self.rate_hz, self.preemphasis)
        return np.asarray(20 * np.log10(gains), np.float32)

    @cached_property
    def band_widths(self) -> Floats:
        """(n_mels,): each filter's area, in bins. White noise has power in proportion."""
        first, stop = _tables(self).mel_tables.bins.T
        return np.asarray((stop - first + 1) / 2, np.float32)


def _columns_after(previous: slice, count: int) -> slice:
    return slice(previous.stop, previous.stop + count)


class _Tables(NamedTuple):
    """What the kernel reads for one front end, in the order of its arguments."""

    window: Floats  # (frame_length,)
    fft_tables: fft.FftTables
    mel_tables: spectrum.MelTables
    pitch_tables: pitch.PitchTables | None  # with None, Numba leaves the pitch out of what it compiles


@cache
def _tables(front: FrontEnd) -> _Tables:
    window = np.hamming(front.frame_length).astype(np.float32)
    mel_tables = spectrum.mel_tables(
        front.rate_hz, front.n_fft, front.n_mels, front.n_coefficients, front.low_hz, front.high_hz
    )
    pitch_tables = pitch.pitch_tables(front.rate_hz, window, front.n_fft, front.preemphasis) if front.pitch else None
    return _Tables(window, fft.fft_tables(front.n_fft), mel_tables, pitch_tables)


class _Work(NamedTuple):
    """The kernel's work space, in the order of its arguments."""

    z: Floats  # (fft.work_rows rows)
    power: Floats  # (n_fft // 2 + 1 rows)
    rows: Floats  # (columns rows): the bands, MFCCs and pitch
    lag_rows: Floats  # (lags rows)


class FrameStream:
    """Cuts a stream into frames. How the stream is split into blocks changes no bit of the result."""

    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        self._tables = _tables(front)
        self._lag_table = formants.lag_table(front.rate_hz, front.n_fft)
        self._n_lags = len(self._lag_table) if "formants" in front.extras else 0
        self._work = _Work(
            z=new_rows(fft.work_rows(front.n_fft, self._tables.fft_tables)),
            power=new_rows(front.n_fft // 2 + 1),
            rows=new_rows(front.voicing.stop),
            lag_rows=new_rows(len(self._lag_table)),
        )
        self._tail = np.zeros(1, np.float32)  # the sample before the next frame, then those not yet used up
        self._history: Floats | None = None  # (4 × DELTA_WIDTH, n_coefficients): the MFCCs that Δ and ΔΔ still need

    def push(self, samples: Floats) -> Floats:
        """(frames, front.width): the rows of the frames that `samples`, (n,) at the front end's rate, completes."""
        front = self._front
        samples = np.concatenate([self._tail, samples])
        count = count_frames(len(samples) - 1, front.frame_length, front.hop_length)
        rows = np.zeros((count, front.width), np.float32)
        if count:
            lags = np.empty((count, self._n_lags), np.float32)
            _frames(
                samples,
                rows,
                lags,
                self._lag_table,
                front.hop_length,
                front.n_fft,
                float(front.preemphasis),
                *self._tables,
                *self._work,
            )
            self._add_deltas(rows)
            self._add_extras(samples[1:], lags, rows)
        self._tail = samples[count * front.hop_length :]
        return rows

    def _add_deltas(self, rows: Floats) -> None:
        front = self._front
        history_length = 4 * DELTA_WIDTH
        if self._history is None:
            self._history = np.repeat(rows[:1, front.cepstra], history_length, axis=0)
        cepstra = np.concatenate([self._history, rows[:, front.cepstra]])
        deltas = delta(cepstra, DELTA_WIDTH)
        deltas2 = delta(deltas, DELTA_WIDTH)
        rows[:, front.deltas] = deltas[3 * DELTA_WIDTH : -DELTA_WIDTH]
        rows[:, front.deltas2] = deltas2[2 * DELTA_WIDTH : -2 * DELTA_WIDTH]
        self._history = cepstra[-history_length:]

    def _add_extras(self, samples: Floats, lags: Floats, rows: Floats) -> None:
        front = self._front
        if "formants" in front.extras:
            formants.from_lags(lags, rows[:, front.extra("formants")])
        if "nonlinear" in front.extras:
            nonlinear.measure_frames(samples, front.frame_length, front.hop_length, rows[:, front.extra("nonlinear")])


@lean_kernel
def _frames(
    samples: Floats,
    out: Floats,
    lags: Floats,
    lag_table: Floats,
    hop: int,
    n_fft: int,
    preemphasis: float,
    window: Floats,
    fft_tables: fft.FftTables,
    mel_tables: spectrum.MelTables,
    pitch_tables: pitch.PitchTables | None,
    z: Floats,
    power: Floats,
    rows: Floats,
    lag_rows: Floats,
) -> None:
    """Fill the bands, MFCCs and pitch of `out`, (frames, width). The first frame begins at samples[1].

    `lags`, (frames, lags), gets the autocorrelation for the formants, unless it has no columns.
    """
    n_coefficients, n_mels = mel_tables.dct.shape
    width = len(rows) // LANES
    for first in range(0, len(out), LANES):
        count = min(LANES, len(out) - first)
        spectrum.power_spectra(samples, 1 + first * hop, hop, count, preemphasis, window, n_fft, fft_tables, z, power)
        spectrum.log_mel(power, mel_tables, rows)
        for band in range(n_mels):
            level = load(rows, band)
            store(rows, band, if_less(level, splat(SILENCE), splat(SILENCE), level))
        spectrum.apply_matrix(mel_tables.dct, rows, rows[n_mels * LANES :])
        if lags.shape[1]:
            spectrum.apply_matrix(lag_table, power, lag_rows)
            spectrum.write_frames(lag_rows, lags.shape[1], lags, first, count)
        if pitch_tables is not None:
            pitch.track(power, z, n_fft, fft_tables, pitch_tables, rows, n_mels + n_coefficients)
        spectrum.write_frames(rows, width, out, first, count)
