"""Turns detections into bores, each with its forecasts. It does no I/O, and has no clock."""

from bisect import bisect_left
from typing import NamedTuple

from monitor.river.bore import Bore
from monitor.river.chain import Chain, Witnesses
from monitor.river.course import Course
from monitor.river.facts import Detection, Hearing
from monitor.river.track import Track
from monitor.river.travel import WARNING_S, TravelTimes


class _Entry(NamedTuple):
    """A detection on the river, and the bore that it is put down to."""

    detection: Detection
    rank: int
    bore: Bore


def _order(detection: Detection) -> tuple[float, str]:
    """By passage, since a station that hears from afar may raise its alert before a neighbour downstream does."""
    passage = detection.alert + WARNING_S if detection.passage is None else detection.passage
    return passage, detection.id


class Tracker:
    """Links detections into bores, in the order in which they happened, whatever the order in which they come."""

    def __init__(self, course: Course, travel: TravelTimes, hearing: Hearing) -> None:
        """It reads `hearing` as that grows, and teaches `travel` each bore that is complete."""
        self._witnesses = Witnesses(course, travel, hearing)
        self._entries: list[_Entry] = []  # in `_order`
        self._by_id: dict[str, Detection] = {}
        self._bores: list[Bore] = []

    @property
    def travel(self) -> TravelTimes:
        return self._witnesses.travel

    def add_microphone(self, place: str) -> None:
        self._witnesses.add_microphone(self._number(place))

    def is_following(self, detection: Detection) -> bool:
        return detection.id in self._by_id

    def take(self, detection: Detection, rank: int) -> None:
        """Add a detection, or replace the one of its id. `rank` is lower for one that was known sooner."""
        first = min(_order(detection), _order(self._by_id.get(detection.id, detection)))
        position = bisect_left(self._entries, first, key=lambda entry: _order(entry.detection))
        undone = self._entries[position:]
        del self._entries[position:]
        for entry in undone:
            entry.bore.remove_last()

        self._by_id[detection.id] = detection
        learnt = {entry.detection.id for entry in undone if entry.bore.is_learnt}
        ranks = {detection.id: rank} | {entry.detection.id: entry.rank for entry in undone}
        for one in sorted(map(self._by_id.__getitem__, ranks), key=_order):
            bore = self._link(one, ranks[one.id])
            if one.id in learnt:
                bore.is_learnt = True
        self._bores = [bore for bore in self._bores if len(bore)]

    def advance(self, now: float) -> list[Track]:
        """The bores that are on the river, and those that were lately withdrawn."""
        tracks = []
        for bore in list(self._bores):
            tracks.append(bore.track(now))
            if chain := bore.chain_to_learn(now):
                bore.is_learnt = True
                places = [fix.place for fix in chain.fixes]
                self._witnesses.travel.learn(list(zip(places, chain.detections, strict=True)))
            if bore.is_over(now):
                self._remove(bore)
        return tracks

    def _link(self, detection: Detection, rank: int) -> Bore:
        place = self._number(detection.place)
        self._witnesses.add_microphone(place)
        fix = self._witnesses.travel.fix(place, detection)
        bores = {chain: bore for bore in self._bores for chain in bore.open_chains()}
        chain = Chain(detection, fix, list(bores), self._witnesses)
        if chain.parent:
            bore = bores[chain.parent]
        else:
            echoed = [bore for bore in self._bores if bore.is_echoed_by(fix)]
            bore = echoed[0] if echoed else self._new_bore()
        bore.add(chain, rank)
        self._entries.append(_Entry(detection, rank, bore))
        return bore

    def _number(self, place: str) -> int:
        number = self._witnesses.course.number(place)
        assert number is not None, "it is one of the course's places"
        return number

    def _new_bore(self) -> Bore:
        self._bores.append(Bore(self._witnesses))
        return self._bores[-1]

    def _remove(self, bore: Bore) -> None:
        self._bores.remove(bore)
        self._entries = [entry for entry in self._entries if entry.bore is not bore]
        for detection in bore.detections:
            del self._by_id[detection.id]
