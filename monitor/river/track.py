"""What is believed of one bore at one moment."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags, Ints
from monitor.river.chain import Chain
from monitor.river.course import Course
from monitor.river.facts import Detection

RANGE = 1.8  # standard deviations. A normal's 1.645 would hold under nine in ten, since the spread is only an estimate


class Due(NamedTuple):
    """A bore's arrival at one place."""

    place: int
    source: int  # the place that it is reckoned from
    arrival: float
    earliest: float
    latest: float


@dataclass(frozen=True, eq=False)
class Track:
    """One bore's path and forecasts. A tracker gives the same object for as long as they do not change."""

    id: str
    detections: tuple[Detection, ...]  # all that are put down to this bore, even those that were false alarms near it
    path: tuple[Detection, ...]  # those that are taken to be its front, in order. It is empty once withdrawn
    rivals: tuple[Chain, ...]  # the readings of them that are nearly as likely as the best, which is the first
    is_confirmed: bool  # more than one station has heard it
    basis: str  # it changes whenever the forecasts do, and is the same on every computer that knows the same
    ahead: Flags  # (places,): those that it has yet to reach. The other arrays mean nothing elsewhere
    source: Ints  # (places,)
    arrival: Doubles  # (places,), POSIX
    earliest: Doubles
    latest: Doubles

    @classmethod
    def of(cls, bore: str, detections: Sequence[Detection], rivals: Sequence[Chain], course: Course) -> "Track":
        """The arrival is that of the first of the `rivals` that has the place ahead. The range holds them all."""
        ahead = np.zeros(len(course), bool)
        source = np.zeros(len(course), np.int64)
        arrival = np.zeros(len(course))
        earliest = np.full(len(course), np.inf)
        latest = np.full(len(course), -np.inf)
        for chain in reversed(rivals):
            its_own = course.km >= course.km[chain.fix.place]
            its_own[chain.fix.place] = False
            ahead |= its_own
            source[its_own] = chain.fix.place
            np.copyto(arrival, chain.outlook.arrival, where=its_own)
            np.minimum(earliest, chain.outlook.times(-RANGE), out=earliest, where=its_own)
            np.maximum(latest, chain.outlook.times(RANGE), out=latest, where=its_own)
        forecasts = (ahead, source, arrival, earliest, latest)
        if not rivals:
            return cls(bore, tuple(detections), (), (), False, evidence(detections), *forecasts)

        front = rivals[0]
        ahead[[fix.place for fix in front.fixes]] = False
        for chain in rivals:
            if course.distance_m(chain.fix.place, front.fix.place) == 0:  # as on the other bank
                ahead[chain.fix.place] = False
        basis = _digest(f"{one.detection.id} {one.detection.passage is None} {len(one.fixes)}" for one in rivals)
        return cls(bore, tuple(detections), front.detections, tuple(rivals), front.strength > 1, basis, *forecasts)

    @property
    def is_withdrawn(self) -> bool:
        return not self.path

    def due(self, now: float) -> list[Due]:
        """At each place that it may still reach, in order."""
        places = np.flatnonzero(self.ahead & (self.latest >= now))
        columns = (self.source, self.arrival, self.earliest, self.latest)
        return list(map(Due, places.tolist(), *(column[places].tolist() for column in columns)))


def evidence(detections: Iterable[Detection]) -> str:
    """The basis of a withdrawal."""
    return _digest(sorted(detection.id for detection in detections))


def _digest(words: Iterable[str]) -> str:
    return hashlib.blake2s(" ".join(words).encode(), digest_size=4).hexdigest()
