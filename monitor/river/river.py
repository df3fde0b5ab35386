"""All that one station knows of its river. It does no I/O and has no clock, so a replay drives it as a station does."""

import math
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from typing import NamedTuple
from weakref import WeakKeyDictionary

from monitor.config.river import Place
from monitor.outputs.timetable import Timetable
from monitor.river import doubt, rhythm
from monitor.river.announcer import Announcer, Bulletin
from monitor.river.chain import BEYOND_DOUBT, Chain
from monitor.river.course import Course
from monitor.river.facts import Detection, Hearing
from monitor.river.rhythm import TIDE_S, Sighting
from monitor.river.track import Track
from monitor.river.tracker import Tracker
from monitor.river.travel import TravelTimes
from monitor.store.passages import Span

KEPT = 120  # detections of each place: a month or two of tides
DAY_S = 86400.0
LATE_S = 900.0  # a detection that comes this late may belong to a bore that has been learnt from already
RELEARN_S = 20.0  # at least, between two readings of the whole history
FORGET_S = 3600.0  # between clearings of what is too old to be of use


class Label(NamedTuple):
    """What a detection was put down to."""

    bore: str | None = None
    confirmed: bool = False


class River:
    """A river's detections, bores and forecasts.

    Detections may come in any order, and more than once. Call `advance` as time passes.
    """

    def __init__(self, course: Course, zone: tzinfo | None = None, timetable: Timetable | None = None) -> None:
        self.course = course
        self.hearing = Hearing()
        self.announcer = Announcer(zone)
        self.tracks: list[Track] = []  # that stand, as of the last `advance`
        self._timetable = timetable
        self._by_last_tides: WeakKeyDictionary[Chain, float | None] = WeakKeyDictionary()
        self._detections: dict[str, Detection] = {}
        self._at: defaultdict[str, list[str]] = defaultdict(list)  # by place: its detections, in order of time
        self._restored: set[str] = set()  # which an earlier run's clock dated
        self._ranks: dict[str, int] = {}  # by detection: lower if it was known sooner
        self._taken = 0
        self._labels: dict[str, Label] = {}
        self._changed: set[str] = set()  # since the last `take_changes`
        self._microphones: set[str] = set()
        self._tracker = Tracker(course, TravelTimes(course), self.hearing)
        self._labelled: list[Track] = []
        self._waiting: dict[str, Detection] = {}  # for the tracker
        self._is_outdated = False  # the tracker is of no use until it has been made anew
        self._relearn_at = math.inf
        self._relearnt = -math.inf
        self._forgot = -math.inf

    @property
    def tides_learnt(self) -> int:
        return self._tracker.travel.tides

    @property
    def horizon_s(self) -> float:
        """A detection that is older than this gives no forecast, and is only learnt from."""
        return max(DAY_S, self.course.longest_s)

    def detections_at(self, place: str) -> list[Detection]:
        """In order of time."""
        return [self._detections[identity] for identity in self._at[place]]

    def last_heard(self, place: str) -> Detection | None:
        return self._detections[self._at[place][-1]] if self._at[place] else None

    def has_microphone(self, place: str) -> bool:
        return place in self._microphones

    def add_place(self, place: Place) -> None:
        """Add a place that another computer has. The travel times are then learnt again for the new reaches."""
        self.course = self.course.with_places([place])
        self._is_outdated = True

    def add_microphone(self, place: str) -> None:
        """Here and below, a place is one of the course's, under the course's own spelling."""
        self._microphones.add(place)
        if not self._is_outdated:
            self._tracker.add_microphone(place)

    def hear(self, span: Span) -> None:
        if span.place not in self._microphones:
            self.add_microphone(span.place)
        self.hearing.add(span)

    def take(self, detection: Detection) -> bool:
        """Add or update a detection, and return whether that changed anything."""
        known = self._detections.get(detection.id)
        if known:
            detection = _merged(known, detection)
        else:
            self._ranks[detection.id] = self._taken
            self._taken += 1
        if detection == known:
            return False
        self._microphones.add(detection.place)
        self._detections[detection.id] = detection
        if not known:
            insort(self._at[detection.place], detection.id, key=self._alert_of)
        self._waiting[detection.id] = detection
        self._changed.add(detection.id)
        return True

    def restore(self, detection: Detection, label: Label) -> None:
        """Take one from the store, in the order in which they became known."""
        if detection.id not in self._detections:
            self._restored.add(detection.id)
        self.take(detection)
        self._labels[detection.id] = label
        self._changed.discard(detection.id)
        self._is_outdated = True

    def shift(self, step_s: float) -> None:
        """The clock has been set forward by this much. All that this run has dated by it moves with it."""
        for identity in self._detections.keys() - self._restored:
            self._detections[identity] = self._detections[identity].shifted(step_s)
            self._changed.add(identity)
        self.hearing.forget(math.inf)
        if self.announcer.clock_error_s:
            self.announcer.clock_error_s -= step_s
        self._relearnt += step_s
        self._is_outdated = True
        self._forgot = -math.inf

    def advance(self, now: float) -> list[Bulletin]:
        """Bring the bores up to this POSIX time, and return the new forecasts and withdrawals."""
        if abs(now - self._forgot) >= FORGET_S:
            self._forget(now)
        if self._is_outdated or now >= self._relearn_at:
            self._relearn(now)
        for detection in sorted(self._waiting.values(), key=lambda detection: detection.alert):
            self._follow(detection, now)
        self._waiting = {}
        tracks = self._tracker.advance(now)
        for track in tracks:
            if track not in self._labelled:
                self._label(track, track.detections)
        self._labelled = tracks
        bulletins = self.announcer.review(tracks, self.course, now)
        self.tracks = self.announcer.standing(tracks)
        return bulletins

    def chance(self, track: Track, now: float) -> float:
        """The probability that one of `tracks` is a real bore. It is 1 once three stations have heard it."""
        if any(chain.strength >= BEYOND_DOUBT for chain in track.rivals):
            return 1.0
        return max(self._chance_of(chain, now) for chain in track.rivals)

    def take_changes(self) -> list[tuple[Detection, Label]]:
        """What the store lacks, in the order in which it became known."""
        changed = sorted(self._changed, key=self._ranks.__getitem__)
        self._changed = set()
        return [(self._detections[identity], self._labels.get(identity, Label())) for identity in changed]

    def _chance_of(self, chain: Chain, now: float) -> float:
        fix = chain.fixes[-chain.strength]
        travel = self._tracker.travel
        if chain not in self._by_last_tides:
            self._by_last_tides[chain] = rhythm.by_last_tides(fix, self._sightings(chain), travel)
        predictions = self._timetable.between(fix.time - TIDE_S, fix.time + TIDE_S) if self._timetable else []
        timings = [self._by_last_tides[chain], rhythm.by_table(fix, predictions, self.course, travel)]
        return doubt.chance(chain, timings, now)

    def _sightings(self, chain: Chain) -> dict[int, list[Sighting]]:
        """What else the microphones around a chain have heard on the last few tides, by place."""
        fix = chain.fix
        own = {detection.id for detection in chain.detections}
        places = [number for number, name in enumerate(self.course.names) if name in self._microphones]
        places.sort(key=lambda place: abs(self.course.distance_m(place, fix.place)))
        since = fix.time - (rhythm.TIDES_AHEAD + rhythm.TIDES_BACK + 1) * TIDE_S
        sightings: dict[int, list[Sighting]] = defaultdict(list)
        for place in places[: rhythm.NEIGHBOURS]:
            for detection in self.detections_at(self.course.names[place]):
                if detection.time >= since and detection.id not in own:
                    label = self._labels.get(detection.id, Label())
                    sightings[place].append(Sighting(detection.time, label.bore if label.confirmed else None))
        return sightings

    def _is_current(self, detection: Detection, now: float) -> bool:
        """One that is dated well ahead was stored before the clock was set back."""
        return detection.live and -LATE_S < now - detection.alert < self.horizon_s

    def _follow(self, detection: Detection, now: float) -> None:
        is_late = now - detection.alert > LATE_S and not self._tracker.is_following(detection)
        if self._is_current(detection, now):
            self._tracker.take(detection, self._ranks[detection.id])
        if is_late or not detection.live:
            self._relearn_at = self._relearnt + RELEARN_S

    def _relearn(self, now: float) -> None:
        """Rebuild the tracker from all detections. Past ones only train the travel times, and give no forecast."""
        travel = TravelTimes(self.course)
        past = [detection for detection in self._detections.values() if not self._is_current(detection, now)]
        _, tracks = self._retrace(past, travel, math.inf)
        for track in tracks:
            unlabelled = [one for one in track.detections if not one.live or one.id not in self._labels]
            self._label(track, unlabelled)
        current = [detection for detection in self._detections.values() if self._is_current(detection, now)]
        self._tracker, tracks = self._retrace(current, travel, now)
        for track in tracks:
            self._label(track, track.detections)
        self._waiting = {}
        self._is_outdated = False
        self._relearn_at = math.inf
        self._relearnt = now

    def _retrace(self, detections: list[Detection], travel: TravelTimes, until: float) -> tuple[Tracker, list[Track]]:
        """A tracker that has had these as they happened, and the last track of each of its bores."""
        tracker = Tracker(self.course, travel, self.hearing)
        for place in self._microphones:
            tracker.add_microphone(place)
        last: dict[str, Track] = {}
        for detection in sorted(detections, key=lambda detection: detection.alert):
            _note(tracker.advance(min(detection.alert, until)), last)
            tracker.take(detection, self._ranks[detection.id])
        _note(tracker.advance(until), last)
        return tracker, list(last.values())

    def _label(self, track: Track, detections: Iterable[Detection]) -> None:
        confirmed = {detection.id for detection in track.path} if track.is_confirmed else set()
        for detection in detections:
            label = Label(track.id, detection.id in confirmed)
            if detection.id in self._detections and self._labels.get(detection.id) != label:
                self._labels[detection.id] = label
                self._changed.add(detection.id)

    def _forget(self, now: float) -> None:
        self._forgot = now
        self.hearing.forget(now - self.horizon_s)
        for identities in self._at.values():
            identities.sort(key=self._alert_of)
            for identity in identities[:-KEPT]:
                if identity not in self._changed and not self._is_current(self._detections[identity], now):
                    del self._detections[identity]
                    del self._ranks[identity]
                    self._labels.pop(identity, None)
                    self._waiting.pop(identity, None)
                    self._restored.discard(identity)
            identities[:] = [identity for identity in identities if identity in self._detections]

    def _alert_of(self, identity: str) -> float:
        return self._detections[identity].alert


def _note(tracks: Sequence[Track], last: dict[str, Track]) -> None:
    """Keep each bore's last track, with the bores that lasted longest at the end."""
    for track in tracks:
        last.pop(track.id, None)
        last[track.id] = track


def _merged(known: Detection, new: Detection) -> Detection:
    """Two reports of one detection as one. The alert keeps its first time, unless history has proved to be live."""
    dated = new if new.live and not known.live else known
    closed = new if new.passage is not None else known
    passage = closed.shifted(dated.alert - closed.alert).passage
    if passage is not None and dated.passage is not None and abs(passage - dated.passage) < 0.01:
        passage = dated.passage
    return dated._replace(passage=passage, score=max(known.score, new.score))
