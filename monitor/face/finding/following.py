"""Which face to follow: the largest, without flicking between two of like size."""

from monitor.face.finding.cascades import sight, sight_frontal
from monitor.face.finding.geometry import Box, Pyramid
from monitor.face.finding.search import MIN_FACE_PX, Search
from monitor.face.finding.track import Track

_LARGER = 1.2  # a face takes over from the followed one when it is this many times as wide
_MAX_MISSED = 10  # pictures after which a face has left
_WAIT = 3  # pictures for which a face that is missed is waited for, before a bystander's is followed
_EFFORT_WHILE_FOLLOWING = 0.1

_MIN_FIRST_VOTES = 2
_MIN_VOTES = 13
_SIGHT_PX = 20_000  # a close look costs as much as a sweep of this many pixels


class Follower:
    """Holds a stream's search, and the track of the face that is followed."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._shape = (0, 0)
        self._search: Search | None = None
        self._track: Track | None = None

    def follow(self, pyramid: Pyramid) -> Track | None:
        """The track, if its face is in this picture."""
        shape = (pyramid.height, pyramid.width)
        if shape != self._shape:
            self.reset()
            self._shape = shape
        if min(shape) < MIN_FACE_PX:
            return None
        if self._search is None:
            self._search = Search(*shape)
        track = self._track
        if track and track.advance(pyramid):
            larger = _find_largest(self._search, pyramid, beside=track.box)
            if larger:
                self._track = Track(pyramid, larger)
            return self._track
        return self._find_again(self._search, pyramid)

    def _find_again(self, search: Search, pyramid: Pyramid) -> Track | None:
        if self._track and self._track.missed > _MAX_MISSED:
            self._track = None
        track = self._track
        if track and track.missed <= _WAIT + 1:
            search.restart()
        found = _find_largest(search, pyramid)
        if found is None:
            return None
        if track:
            is_bystander = found.distance(track.box) > 0.7 and not search.has_changed(found)
            if is_bystander and track.missed <= _WAIT:
                return None
            if not is_bystander and track.resembles(pyramid, found):
                track.place(pyramid, found)
                return track
        self._track = Track(pyramid, found)
        return self._track


def _find_largest(search: Search, pyramid: Pyramid, beside: Box | None = None) -> Box | None:
    """The largest face that the search comes upon in this picture. With `beside`, only one well larger than that."""
    largest = None
    tried: list[Box] = []
    faces = [beside] if beside else []
    min_size = beside.size * _LARGER if beside else 0.0
    search.smallest_px = min_size * 0.85
    for proposal in search.proposals(pyramid, _EFFORT_WHILE_FOLLOWING if beside else 1.0):
        if any(proposal.distance(face) < 0.4 for face in faces) or any(_is_like(proposal, box) for box in tried):
            continue
        tried.append(proposal)
        face = _confirm(search, pyramid, proposal)
        if face is None or (beside and face.distance(beside) < 0.4):
            continue
        faces.append(face)
        if face.size > min_size:
            largest = face
            min_size = face.size
            search.smallest_px = min_size * 0.85
    return largest


def _is_like(one: Box, other: Box) -> bool:
    return one.distance(other) < 0.15 and abs(one.size / other.size - 1) < 0.1 and one.tilt_deg == other.tilt_deg


def _confirm(search: Search, pyramid: Pyramid, proposal: Box) -> Box | None:
    """The face at a proposal, if a close look finds one."""
    search.charge(_SIGHT_PX)
    sighting = sight(pyramid, proposal)
    if sighting.votes < _MIN_FIRST_VOTES:
        return None
    for _ in range(5):
        search.charge(2 * _SIGHT_PX)
        before = sighting.box
        sighting = sight_frontal(pyramid, before)
        if abs(sighting.box.tilt_deg - before.tilt_deg) < 1.5 and abs(sighting.box.size / before.size - 1) < 0.02:
            break
    if sighting.votes < _MIN_VOTES or not pyramid.holds(sighting.box):
        return None
    return sighting.box
