"""Loops that are drawn at random from real recordings."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from monitor.core.arrays import Floats
from monitor.simulate import loops
from monitor.simulate.loops import Spectrum, at_level, log_uniform

Library = Mapping[str, Sequence[Floats]]  # by class of sound, recordings of shape (samples,) at `loops.RATE_HZ`
Odds = Mapping[str, float]  # by class of sound, how often it is drawn


def draw(rng: Generator, odds: Odds) -> str:
    """One of the names, by their odds."""
    weights = np.array(list(odds.values()))
    return list(odds)[rng.choice(len(odds), p=weights / weights.sum())]


class Sampler:
    """Draws sounds from a library. `wildness`, from 0 to 1, is how far they are altered."""

    def __init__(self, library: Library, rng: Generator, wildness: float) -> None:
        self._library = library
        self._rng = rng
        self._wildness = wildness

    def choose(self, odds: Odds, synthetic: Sequence[str] = ()) -> str:
        """A class that the library has, or that is `synthetic` and needs no recording."""
        return draw(self._rng, {name: odds[name] for name in odds if name in synthetic or self._library.get(name)})

    def loop_of(self, name: str) -> Spectrum:
        """One or more recordings of a class, a little changed in pitch and colour. Long ones are likelier."""
        rng = self._rng
        recordings = self._library[name]
        weights = np.array([len(sound) for sound in recordings]) ** 0.35
        count = 1 if rng.random() < 0.85 else 3
        chosen = rng.choice(len(recordings), count, p=weights / weights.sum())
        speed = log_uniform(rng, 0.7, 1.43) ** self._wildness
        loop = loops.splice(rng, [recordings[index] for index in chosen], speed)
        colour_db = loops.ripple(rng, 2) + loops.tilt(rng.normal(0, 1.1))
        return at_level(loops.filtered(loop, self._wildness * colour_db))

    def loop(self, odds: Odds) -> Spectrum:
        """A loop of one of these classes, drawn by their odds."""
        return self.loop_of(self.choose(odds))

    def layered(self, odds: Odds, layers: int, spread_db: float) -> Spectrum:
        """Several loops at once, whose levels differ by up to `spread_db`."""
        levels_db = -self._rng.uniform(0, spread_db, layers)
        spectra = [at_level(self.loop(odds), level_db) for level_db in levels_db]
        return at_level(np.sum(spectra, axis=0))

    def slowed(self, odds: Odds) -> Spectrum:
        """One recording, played three to ten times as slowly."""
        recordings = self._library[self.choose(odds)]
        recording = recordings[int(self._rng.integers(len(recordings)))]
        return loops.splice(self._rng, [recording], self._rng.uniform(0.1, 0.3))
