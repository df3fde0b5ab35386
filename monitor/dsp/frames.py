"""The streaming front end: samples in, one row of features per frame out, each computed once."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from monitor.core.arrays import Floats
from monitor.dsp import fft, formants, nonlinear, pitch, spectrum
from monitor.dsp.jit import kernel
from monitor.dsp.mfcc import count_frames, delta
from monitor.dsp.simd import LANES, if_less, load, new_rows, splat, store

SILENCE = -32.0  # the floor of a band's natural log power: 139 dB under full scale
DB = 10 / math.log(10)  # decibels in one unit of natural log power
DELTA_WIDTH = 2
_EXTRAS = ("formants", "nonlinear", "waveform")


@dataclass(frozen=True)
class FrontEnd:
    """How samples become frames, and where each feature lies in a frame's row.

    A row holds log mel bands, MFCCs, the period and periodicity (if `pitch`), Δ and ΔΔ. A slope needs
    the frames on both sides, so Δ is that of two frames ago and ΔΔ that of four. The `extras` follow:
    "formants" (F1 to F3), "nonlinear" (see `nonlinear.describe_frames`) and "waveform" (a hop of samples).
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
        return slice(0, self.n_mels)

    @cached_property
    def cepstra(self) -> slice:
        return slice(self.n_mels, self.n_mels + self.n_coefficients)

    @cached_property
    def voicing(self) -> slice:
        return slice(self.cepstra.stop, self.cepstra.stop + 2 * self.pitch)

    @cached_property
    def deltas(self) -> slice:
        return slice(self.voicing.stop, self.voicing.stop + self.n_coefficients)

    @cached_property
    def deltas2(self) -> slice:
        return slice(self.deltas.stop, self.deltas.stop + self.n_coefficients)

    @property
    def width(self) -> int:
        return int(self.extra(max(self.extras, key=_EXTRAS.index)).stop if self.extras else self.deltas2.stop)

    def extra(self, name: str) -> slice:
        """An extra's columns are the same whichever others are on, so one row can serve several feature sets."""
        widths = (3, 1 + len(nonlinear.NAMES), self.hop_length)
        start = self.deltas2.stop + sum(widths[: _EXTRAS.index(name)])
        return slice(start, start + widths[_EXTRAS.index(name)])

    @cached_property
    def band_centres_hz(self) -> Floats:
        bins = _tables(self)[2].bins
        return np.asarray((bins.sum(axis=1) - 1) / 2 * self.rate_hz / self.n_fft, np.float32)

    @cached_property
    def band_emphasis_db(self) -> Floats:
        """What pre-emphasis adds to each band."""
        return np.asarray(
            20 * np.log10(pitch.emphasis_gain(self.band_centres_hz, self.rate_hz, self.preemphasis)), np.float32
        )

    @cached_property
    def band_widths(self) -> Floats:
        """In bins. White noise has power in proportion."""
        return np.asarray((np.diff(_tables(self)[2].bins)[:, 0] + 1) / 2, np.float32)


@cache
def _tables(front: FrontEnd) -> tuple[Floats, fft.FftTables, spectrum.MelTables, pitch.PitchTables]:
    window = np.hamming(front.frame_length).astype(np.float32)
    return (
        window,
        fft.fft_tables(front.n_fft),
        spectrum.mel_tables(
            front.rate_hz, front.n_fft, front.n_mels, front.n_coefficients, front.low_hz, front.high_hz
        ),
        pitch.pitch_tables(front.rate_hz, window, front.n_fft, front.preemphasis),
    )


class FrameStream:
    """Cuts a stream into frames. How the stream is split into blocks changes no bit of the result."""

    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        self._tables = _tables(front)
        self._lag_table = formants.lag_table(front.rate_hz, front.n_fft)
        self._tail = np.zeros(1, np.float32)  # the sample ahead of the next frame, then those not yet used up
        self._history: Floats | None = None  # the MFCCs that Δ and ΔΔ still need

    def push(self, samples: Floats) -> Floats:
        """The rows of the frames that `samples` completes: (frames, front.width)."""
        front = self._front
        samples = np.concatenate([self._tail, samples])
        count = count_frames(len(samples) - 1, front.frame_length, front.hop_length)
        rows = np.zeros((count, front.width), np.float32)
        if count:
            lags = np.empty((count, len(self._lag_table) * ("formants" in front.extras)), np.float32)
            shape = front.hop_length, front.n_fft, float(front.preemphasis), front.pitch
            _frames(samples, rows, lags, self._lag_table, *shape, *self._tables)
            self._add_slopes(rows)
            self._add_extras(samples[1:], lags, rows)
        self._tail = samples[count * front.hop_length :]
        return rows

    def _add_extras(self, samples: Floats, lags: Floats, rows: Floats) -> None:
        front = self._front
        if "formants" in front.extras:
            formants.from_lags(lags, rows[:, front.extra("formants")])
        if "nonlinear" in front.extras:
            nonlinear.describe_frames(samples, front.frame_length, front.hop_length, rows[:, front.extra("nonlinear")])
        if "waveform" in front.extras:
            rows[:, front.extra("waveform")] = samples[: len(rows) * front.hop_length].reshape(len(rows), -1)

    def _add_slopes(self, rows: Floats) -> None:
        front, lag = self._front, DELTA_WIDTH
        if self._history is None:
            self._history = np.repeat(rows[:1, front.cepstra], 4 * lag, axis=0)
        cepstra = np.concatenate([self._history, rows[:, front.cepstra]])
        deltas = delta(cepstra, lag)
        rows[:, front.deltas] = deltas[3 * lag : -lag]
        rows[:, front.deltas2] = delta(deltas, lag)[2 * lag : -2 * lag]
        self._history = cepstra[-4 * lag :]


@kernel
def _frames(
    samples: Floats, out: Floats, lags: Floats, lag_table: Floats, hop: int, n_fft: int, preemphasis: float,
    with_pitch: bool, window: Floats, fourier: fft.FftTables, mel: spectrum.MelTables, voice: pitch.PitchTables,
) -> None:  # fmt: skip
    n_coefficients, n_mels = mel.cosines.shape
    width = n_mels + n_coefficients + 2 * with_pitch
    z, power, rows = (new_rows(fft.work_rows(n_fft, fourier.radices)), new_rows(n_fft // 2 + 1), new_rows(width))
    lag_rows = new_rows(len(lag_table))
    for first in range(0, len(out), LANES):
        count = min(LANES, len(out) - first)
        spectrum.power_spectra(samples, 1 + first * hop, hop, count, preemphasis, window, n_fft, fourier, z, power)
        spectrum.log_mel(power, mel, rows)
        for band in range(n_mels):
            level = load(rows, band)
            store(rows, band, if_less(level, splat(SILENCE), splat(SILENCE), level))
        spectrum.cepstra(rows, mel.cosines, rows[n_mels * LANES :])
        if lags.shape[1]:
            spectrum.cepstra(power, lag_table, lag_rows)
            spectrum.write_frames(lag_rows, lags.shape[1], lags, first, count)
        if with_pitch:
            pitch.track(power, z, n_fft, fourier, voice, rows, n_mels + n_coefficients)
        spectrum.write_frames(rows, width, out, first, count)
