"""Measures of how levels in dB lie and move. Where an array has a history, its first axis is the seconds ago.

A block of audio holds only a few windows, so a NumPy call costs more than its arithmetic. These make few of them.
"""

from functools import cache

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.jit import kernel


def mean(values: Floats, axis: int = 0) -> Floats:
    """As `values.mean(axis)`, which takes three times as long on a small array."""
    return np.asarray(np.add.reduce(values, axis) / np.float32(values.shape[axis]))


def clip(values: Floats, low: float, high: float) -> Floats:
    """As `np.clip`, which is also slow on a small array."""
    return np.asarray(np.minimum(np.maximum(values, low), high))


def squash(db: Floats, knee_db: float) -> Floats:
    """Linear up to the knee and logarithmic beyond, so that the first decibels count most."""
    return np.asarray(np.arcsinh(db / np.float32(knee_db)))


def centred(bands_db: Floats, reference: slice) -> Floats:
    """(windows, bands), less the mean of the `reference` bands."""
    return clip(bands_db - mean(bands_db[:, reference], axis=1)[:, None], -35, 35)


def log_spread(db: Floats) -> Floats:
    """The log of the mean magnitude over time."""
    return np.asarray(np.log(mean(np.abs(db)) + np.float32(0.1)))


def added_db(levels_db: Floats, rise_db: Floats) -> Floats:
    """The level of the new sound alone, from the whole level and its rise over the background."""
    return np.asarray(levels_db + 10 * np.log10(np.maximum(1 - 10 ** (rise_db / -10), 0.15)))


def ripple(spectra: Floats, zone_edges: Ints) -> Floats:
    """(..., zones): how jagged (..., bins) are in each. Engines hum and wind whistles, but water is smooth."""
    bumps = np.empty((*spectra.shape[:-1], len(zone_edges) - 1), np.float32)
    _mean_bumps(spectra.reshape(-1, spectra.shape[-1]), zone_edges, bumps.reshape(-1, bumps.shape[-1]))
    return np.asarray(np.log(bumps + np.float32(0.05)))


@kernel
def _mean_bumps(spectra: Floats, edges: Ints, out: Floats) -> None:
    """Write how far each zone's bins stand from their neighbours' mean. The last zone runs to the last bin but one."""
    n_zones = out.shape[1]
    for row in range(len(spectra)):
        for zone in range(n_zones):
            stop = edges[zone + 1] if zone + 1 < n_zones else spectra.shape[1] - 1
            total = 0.0
            for k in range(edges[zone], stop):
                neighbours = spectra[row, np.uint64(k - 1)] + spectra[row, np.uint64(k + 1)]
                total += abs(spectra[row, np.uint64(k)] - neighbours / 2)
            out[row, zone] = total / (stop - edges[zone])


def bending(levels_db: Floats) -> Floats:
    """(windows, zones): how much (seconds ago, windows, zones) bend from moment to moment."""
    steps_db = levels_db[2:] - levels_db[:-2]
    return log_spread(steps_db[2:] - steps_db[:-2])


def straying(levels_db: Floats) -> Floats:
    """(windows, zones): how far (seconds ago, windows, zones) stray from a steady trend."""
    about_mean_db = levels_db - mean(levels_db)
    ramp = _ramp(len(levels_db))
    return log_spread(about_mean_db - ramp * mean(about_mean_db * ramp))


@cache
def _ramp(length: int) -> Floats:
    """(length, 1, 1): a straight line with a mean of 0 and a mean square of 1."""
    line = np.linspace(-1, 1, length)
    return np.asarray(line / line.std(), np.float32)[:, None, None]


def largest_jump(levels_db: Floats) -> Floats:
    """The log of the steepest 4 s rise in the last minute of (seconds ago, windows, zones)."""
    jump_db = (levels_db[:56] - levels_db[4:60]).max(axis=0, initial=0)
    return np.asarray(np.log(jump_db + np.float32(0.5)))
