"""The places along a river, and the speeds at which a bore may run between them."""

import math
from collections.abc import Iterable

import numpy as np

from monitor.config.river import Place, River, in_order

POSSIBLE = 1.6  # a bore may be this many times slower than `slowest_m_s`, or faster than `fastest_m_s`
NINE_IN_TEN = 1.645  # standard deviations either side


class Course:
    """A river's places, numbered in the order in which a bore reaches them."""

    def __init__(self, places: Iterable[Place], settings: River) -> None:
        self.places = in_order(places)
        self.settings = settings
        self.names = [place.name for place in self.places]
        self.km = np.array([place.km for place in self.places], float)  # (places,)
        self.typical_m_s = math.sqrt(settings.slowest_m_s * settings.fastest_m_s)
        self.spread = math.log(settings.fastest_m_s / settings.slowest_m_s) / (2 * NINE_IN_TEN)  # of the log of speed
        self.min_m_s = settings.slowest_m_s / POSSIBLE
        self.max_m_s = settings.fastest_m_s * POSSIBLE
        self._numbers = {name.casefold(): number for number, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self.places)

    def number(self, name: str) -> int | None:
        return self._numbers.get(name.casefold())

    def place(self, name: str) -> Place:
        return self.places[self._numbers[name.casefold()]]

    def distance_m(self, start: int, end: int) -> float:
        """From one place to another. It is negative if `end` lies downstream."""
        return 1000 * (self.places[end].km - self.places[start].km)

    @property
    def longest_s(self) -> float:
        """How long the slowest possible bore is on the river."""
        return self.distance_m(0, -1) / self.min_m_s

    def with_places(self, places: Iterable[Place]) -> "Course":
        return Course([*self.places, *places], self.settings)
