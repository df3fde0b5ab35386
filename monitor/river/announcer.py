"""Turns the tracker's beliefs into records, and remembers which places have been told what. It does no I/O."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import NamedTuple

from monitor.core.clock import Clock
from monitor.core.records import FORECAST, WITHDRAWN, Record
from monitor.river.course import Course
from monitor.river.track import Track, evidence


class Bulletin(NamedTuple):
    """The records of one change to one bore."""

    timeline: str  # their ids are made from it, and so are the same on every computer that knows the same
    records: list[Record]


@dataclass
class _Told:
    """What has been said of one bore."""

    basis: str = ""
    is_withdrawn: bool = False
    forecasts: dict[str, Record] = field(default_factory=dict)  # the last, by place


class Announcer:
    """Makes a bore's records: after each change, a forecast for every place ahead, or else their withdrawals."""

    def __init__(self, zone: tzinfo | None) -> None:
        self.clock_error_s = 0.0  # it is added to every time in a record
        self._clock = Clock(zone=zone)
        self._told: dict[str, _Told] = {}  # by bore

    def remember(self, records: Iterable[Record]) -> None:
        """Take up an earlier run's records, in order."""
        for record in records:
            told = self._told.setdefault(record["bore"], _Told())
            told.basis = record["basis"]
            told.is_withdrawn = record["type"] == WITHDRAWN
            if not told.is_withdrawn:
                told.forecasts[record["place"]] = record

    def standing(self, tracks: Iterable[Track]) -> list[Track]:
        """Those that are not withdrawn. A restart may have lost the grounds for that, and must not undo it."""
        return [track for track in tracks if not track.is_withdrawn and not self._stays_withdrawn(track)]

    def review(self, tracks: Sequence[Track], course: Course, now: float) -> list[Bulletin]:
        """A bore that is not among the tracks is over, or has proved to be one of them."""
        self._told = {track.id: self._told.get(track.id) or _Told() for track in tracks}
        standing = self.standing(tracks)
        bulletins = []
        for track in tracks:
            told = self._told[track.id]
            if track.basis == told.basis or self._stays_withdrawn(track):
                continue
            if track.is_withdrawn:
                records = self._withdrawals(track, standing, course, now)
                told.forecasts = {}
            else:
                records = self._forecasts(track, course, now)
                told.forecasts |= {record["place"]: record for record in records}
            told.basis = track.basis
            told.is_withdrawn = track.is_withdrawn
            if records:
                bulletins.append(Bulletin(f"{track.id} {track.basis}", records))
        return bulletins

    def _stays_withdrawn(self, track: Track) -> bool:
        told = self._told.get(track.id)
        return told is not None and told.is_withdrawn and told.basis == evidence(track.detections)

    def _forecasts(self, track: Track, course: Course, now: float) -> list[Record]:
        earlier = self._told[track.id].forecasts
        time = self._clock.isoformat(now + self.clock_error_s)
        records = []
        for due in track.due(now):
            place = course.places[due.place]
            record = {
                "type": FORECAST,
                "source": course.names[due.source],
                "time": time,
                "start_s": 0,
                "bore": track.id,
                "place": place.name,
                "km": place.km,
                "arrival": self._to_second(due.arrival),
                "earliest": self._to_second(due.earliest),
                "latest": self._to_second(due.latest),
                "lead_s": round(due.arrival - now),
                "confirmed": track.is_confirmed,
                "revision": earlier[place.name]["revision"] + 1 if place.name in earlier else 0,
                "basis": track.basis,
            }
            records.append(record)
        return records

    def _withdrawals(self, track: Track, standing: Sequence[Track], course: Course, now: float) -> list[Record]:
        """A withdrawal for each place that had a forecast. It names any other bore that is still due there."""
        others = sorted((due for other in standing for due in other.due(now)), key=lambda due: -due.arrival)
        still_due = {course.names[due.place]: self._to_second(due.arrival) for due in others}
        time = self._clock.isoformat(now + self.clock_error_s)
        records = []
        for place, forecast in self._told[track.id].forecasts.items():
            record = {"type": WITHDRAWN, "source": forecast["source"], "time": time, "start_s": 0}
            record |= {name: forecast[name] for name in ("bore", "place", "km", "arrival")}
            records.append(record | {"still_due": still_due.get(place), "basis": track.basis})
        return records

    def _to_second(self, posix: float) -> str:
        return self._clock.local(round(posix + self.clock_error_s)).isoformat()
