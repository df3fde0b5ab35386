"""How a sound's level changes in time: a source that passes, or one that sets in."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from monitor.core.arrays import Doubles
from monitor.simulate.loops import log_uniform, wander

STEP_S = 0.01
EDGES_HZ = (200, 700, 1500, 3000, 5000)  # each band between these has its own level
# Air at 15 °C and 70% humidity, near each band's centre. Weather scales it.
ABSORPTION_DB_PER_KM = np.array([0.3, 1.8, 4.1, 9.5, 26, 60])
# Banks, trees and turbulence take more of the treble from a distant sound than the air alone does.
DULLING = np.array([0, 0.1, 0.4, 0.75, 0.95, 1])


class Path(NamedTuple):
    """A source moving along a straight line."""

    passage_s: float
    speed_m_s: float
    distance_m: float  # at its nearest
    spreading_db: float  # per tenfold distance: 20 from a point, 10 from a long line
    absorption: float  # times ABSORPTION_DB_PER_KM
    dulling_db: float = 0  # per tenfold distance, times DULLING


def passing(times_s: Doubles, path: Path) -> Doubles:
    """(times, bands) in dB against the level at the nearest point."""
    range_m = np.hypot(path.distance_m, path.speed_m_s * (times_s - path.passage_s))
    spreading = np.outer(np.log10(range_m / path.distance_m), path.spreading_db + path.dulling_db * DULLING)
    absorbed = np.outer((range_m - path.distance_m) / 1000, path.absorption * ABSORPTION_DB_PER_KM)
    return np.asarray(np.maximum(-spreading - absorbed, -120))


def swelling(times_s: Doubles, path: Path) -> Doubles:
    """(times, 1) in dB: as loud as `passing`, but with no change of colour, as a shower or a gust is."""
    return passing(times_s, path._replace(absorption=0, dulling_db=0))[:, :1]


def setting_in(rng: Generator, times_s: Doubles, full_s: float, rise_s: float, depth_db: float) -> Doubles:
    """(times, 1) in dB: up by `depth_db` in the `rise_s` before `full_s`, along one of three curves."""
    progress = np.clip(1 + (times_s - full_s) / rise_s, 0, 1)
    floor = 10 ** (-depth_db / 20)
    curves = (
        depth_db * (progress - 1),
        depth_db * (progress**2 * (3 - 2 * progress) - 1),
        20 * np.log10(floor + (1 - floor) * progress ** rng.uniform(1, 2)),
    )
    return np.asarray(curves[rng.integers(3)][:, None])


def fading(rng: Generator, times_s: Doubles, max_depth_db: float) -> Doubles:
    """(times, 1) in dB: the slow wander that wind and turbulence put on a sound from afar."""
    coarse = wander(rng, int(times_s[-1]) + 2, log_uniform(rng, 3, 40))  # one value a second
    depth_db = max_depth_db * rng.random() ** 2
    return np.asarray(depth_db * np.interp(times_s, np.arange(len(coarse)), coarse)[:, None])
