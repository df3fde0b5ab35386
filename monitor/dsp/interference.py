"""What tells electrical noise from sound.

Hiss is perfectly steady, and has one of a few smooth spectra. Buzz is a set of steady spectral lines.
A `bands_db` array holds the levels of the third octaves from 100 Hz up, as far as the rate allows.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Floats

CENTRES_HZ = 10 ** (np.arange(20, 43) / 10)
N_CORE = 16  # the bands up to 3,150 Hz, which every rate and every codec keeps
FAINT_DB = -67.0  # hiss below this level is no sound at all, whatever the source
TONE_SHARE = 0.99  # of the lines' power that is in one line, for a pure tone
LOWEST_TONE_HZ = 190  # a lone line below this is hum. Calibrators give 250 Hz or 1 kHz

_LOWEST_HZ = 40
_HIGHEST_HZ = 3590
_STRETCH_HZ = 50  # a line is sought against the median of a stretch of the spectrum this wide
_PROMINENCE = 10.0  # a line's power against that median
_SKIRT_HZ = 4  # on each side of a line
_TINY = 1e-24

# A band's level over one second of noise scatters by 4.34 dB / sqrt(bandwidth), so wide bands count for more.
_WEIGHTS = 1 / (4.34**2 / (0.23 * CENTRES_HZ[:N_CORE]) + 0.3**2)
_WEIGHTS /= _WEIGHTS.sum()

# (shapes, bands) in dB: white noise first, then white noise with more and more 1/f or 1/f² noise.
_HISS_SHAPES_DB = np.array(
    [
        10 * np.log10(CENTRES_HZ * (1 + (corner_hz / CENTRES_HZ) ** exponent))
        for exponent in (1, 2)
        for corner_hz in (0, *np.geomspace(20, 50_000, 24))
    ]
)


def decibels(powers: Doubles | float) -> Doubles:
    return np.asarray(10 * np.log10(powers + _TINY))


def distance_db(bands_db: Doubles, other_db: Doubles) -> float:
    """How far two spectra lie apart, as a weighted RMS. Two seconds of one steady noise lie 0.45 dB apart."""
    difference = bands_db[:N_CORE] - other_db[:N_CORE]
    return float(np.sqrt(difference**2 @ _WEIGHTS))


class Misfit(NamedTuple):
    """How far a spectrum lies from that of hiss, at any level, as a weighted RMS in dB."""

    white_db: float
    coloured_db: float  # from the nearest of white, pink and brown noise and their mixtures

    @property
    def is_hiss(self) -> bool:
        """Whether it fits more closely than rain and waterfalls do."""
        return self.white_db < 0.9 or self.coloured_db < 0.6

    @property
    def resembles_hiss(self) -> bool:
        """Whether it fits as closely as hiss does after a lossy codec."""
        return self.white_db < 1.2 or self.coloured_db < 0.8


def misfit(bands_db: Doubles) -> Misfit:
    residuals = bands_db - _HISS_SHAPES_DB[:, : len(bands_db)]
    residuals -= (residuals[:, :N_CORE] @ _WEIGHTS)[:, None]
    misfits = np.sqrt(residuals[:, :N_CORE] ** 2 @ _WEIGHTS)
    # Codecs and resamplers only take treble away. Treble that stands out, as of insects, is sound.
    excess = residuals[:, N_CORE:].max(axis=1, initial=0)
    misfits = np.maximum(misfits, excess / 2)
    return Misfit(float(misfits[0]), float(misfits.min()))


class Spectrum(NamedTuple):
    """Two seconds of a signal from 40 Hz to 3.6 kHz, taken apart into spectral lines and the floor between them."""

    bands_db: Doubles  # (N_CORE,): of all of it
    change_db: float  # the distance from the first second to the second
    line_db: float  # the level of all lines together
    line_change_db: float  # how much that differs between the two seconds
    floor_db: float
    floor_change_db: float
    floor_misfit: Misfit
    is_mains: bool  # the lines are at multiples of 50 or of 60 Hz, from one of the first three on
    is_tone: bool  # there is one line, and it is too high for hum

    @property
    def lines_over_floor_db(self) -> float:
        return self.line_db - self.floor_db


def spectrum_of(first: Floats, second: Floats, rate_hz: int) -> Spectrum:
    """From the samples of two successive seconds, which are equally long."""
    grid = _grid(len(first), rate_hz)
    transforms = np.fft.rfft(np.stack([first, second]) * grid.window)
    powers = np.abs(transforms[:, grid.bins]).astype(np.float64) ** 2
    mean = powers.mean(axis=0)
    on_line = _lines(mean)
    floors = np.where(on_line, _floor_under(powers, on_line), powers)
    lines = np.maximum(mean - floors.mean(axis=0), 0) * on_line
    bands = np.add.reduceat(powers, grid.band_starts, axis=1)
    floor_bands = np.add.reduceat(floors, grid.band_starts, axis=1)[:, :N_CORE]
    bands = bands[:, :N_CORE]
    strongest_hz = grid.hz[lines.argmax()]
    in_strongest = lines[np.abs(grid.hz - strongest_hz) <= 2 * _SKIRT_HZ].sum()
    on_mains = (grid.mains @ lines).max()
    in_bass = lines[: LOWEST_TONE_HZ - _LOWEST_HZ].sum()
    return Spectrum(
        bands_db=decibels(bands.mean(axis=0)),
        change_db=distance_db(*decibels(bands)),
        line_db=float(decibels(lines.sum())),
        line_change_db=float(np.ptp(decibels(powers @ on_line))),
        floor_db=float(decibels(floors.mean(axis=0).sum())),
        floor_change_db=distance_db(*decibels(floor_bands)),
        floor_misfit=misfit(decibels(floor_bands.mean(axis=0))),
        is_mains=bool(on_mains > 0.9 * lines.sum() and in_bass > 0.01 * lines.sum()),
        is_tone=bool(strongest_hz > LOWEST_TONE_HZ and in_strongest > TONE_SHARE * lines.sum()),
    )


def _lines(powers: Doubles) -> Flags:
    """(bins,): which bins belong to a line."""
    stretches = powers.reshape(-1, _STRETCH_HZ)
    medians = np.partition(stretches, _STRETCH_HZ // 2, axis=1)[:, _STRETCH_HZ // 2, None]
    peaks = (stretches > _PROMINENCE * medians).reshape(-1)
    return np.convolve(peaks, np.ones(2 * _SKIRT_HZ + 1), "same") > 0


def _floor_under(powers: Doubles, on_line: Flags) -> Doubles:
    """(2, bins): the mean power of the bins in each one's stretch that belong to no line."""
    free = ~on_line.reshape(-1, _STRETCH_HZ)
    totals = np.sum(powers.reshape(2, -1, _STRETCH_HZ), axis=2, where=free)
    return np.asarray(np.repeat(totals / np.maximum(free.sum(axis=1), 1), _STRETCH_HZ, axis=1))


class _Grid(NamedTuple):
    """The tables for seconds of one length, whose bins are about 1 Hz apart."""

    window: Floats  # (samples,): scaled so that the bins' powers add up to the mean square
    bins: slice
    hz: Doubles  # (bins,)
    band_starts: list[int]  # the first bin of each core band, and the bin after the last
    mains: Doubles  # (2, bins): 1 near a multiple of 50 Hz, and of 60 Hz


@lru_cache(maxsize=8)
def _grid(length: int, rate_hz: int) -> _Grid:
    window = np.hanning(length)
    window *= np.sqrt(2 / (length * np.sum(window**2)))
    hz = np.arange(_LOWEST_HZ, _HIGHEST_HZ) * rate_hz / length
    edges_hz = np.append(CENTRES_HZ[:N_CORE] / 10**0.05, CENTRES_HZ[N_CORE - 1] * 10**0.05)
    mains_hz = np.array([[50], [60]])
    off_hz = np.abs(hz - mains_hz * np.round(hz / mains_hz))
    return _Grid(
        window=window.astype(np.float32),
        bins=slice(_LOWEST_HZ, _HIGHEST_HZ),
        hz=hz,
        band_starts=np.searchsorted(hz, edges_hz).tolist(),
        mains=(off_hz <= 2 + 0.01 * hz).astype(np.float64),
    )
