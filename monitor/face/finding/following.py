"""Which face to follow: the largest, without flicking between two of like size."""

from collections.abc import Sequence
from itertools import chain

from monitor.face.finding.confirming import confirm
from monitor.face.finding.geometry import Box, Pyramid
from monitor.face.finding.search import MIN_FACE_PX, Search
from monitor.face.finding.track import Track

_LARGER = 1.2  # a face takes over from the followed one when it is this many times as wide
_MAX_MISSED = 10  # pictures after which a face has left
_WAIT = 3  # pictures for which a face that is missed is waited for, before a bystander's is followed
# Distances, in widths of a face.
_WITHIN = 0.4  # a proposal this near a face is that face
_SAME_PLACE = 0.7
_MAX_SPEED = 1.5  # from one picture to the next

_SIZE_SLACK = 0.85  # a sweep finds faces somewhat larger than its own size
_SIGHT_PX = 12_000  # a close look costs as much as a sweep of this many pixels


class Follower:
    """Holds a stream's search, and the track of the face that is followed."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._shape = (0, 0)
        self._search: Search | None = None
        self._track: Track | None = None
        self._bystander: Box | None = None  # where another face was last seen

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
        likely = []
        if track:
            likely.append(track.box)
        if track and self._bystander and track.missed == _WAIT + 1:
            likely.append(self._bystander)
        if track and track.missed == 1:
            search.restart()
        found = _find_largest(search, pyramid, likely=likely)
        if found is None:
            return None
        if track:
            distance = found.distance(track.box)
            is_bystander = distance > _SAME_PLACE and not search.has_changed(found)
            if is_bystander and track.missed <= _WAIT:
                self._bystander = found
                return None
            could_be_it = not is_bystander and distance <= _MAX_SPEED * track.missed
            if could_be_it and track.resembles(pyramid, found):
                track.resume(pyramid, found)
                return track
        self._track = Track(pyramid, found)
        return self._track


def _find_largest(
    search: Search, pyramid: Pyramid, beside: Box | None = None, likely: Sequence[Box] = ()
) -> Box | None:
    """The largest face that the search comes upon in this picture, or that is at one of the `likely` places.

    With `beside`, only a face that is well larger than that one counts.
    """
    largest = None
    tried: list[Box] = []
    faces = [beside] if beside else []
    min_size = beside.size * _LARGER if beside else 0.0
    search.smallest_px = min_size * _SIZE_SLACK
    proposals = search.proposals(pyramid, is_following=beside is not None)
    for proposal in chain(likely, proposals):
        if any(proposal.distance(face) < _WITHIN for face in faces) or any(_is_like(proposal, box) for box in tried):
            continue
        tried.append(proposal)
        face, sights = confirm(pyramid, proposal)
        if face is None or beside:
            search.charge(sights * _SIGHT_PX)
        if face is None or (beside and face.distance(beside) < _WITHIN):
            continue
        faces.append(face)
        if face.size > min_size:
            largest = face
            min_size = face.size
            search.smallest_px = min_size * _SIZE_SLACK
    return largest


def _is_like(one: Box, other: Box) -> bool:
    return one.distance(other) < 0.15 and abs(one.size / other.size - 1) < 0.1 and one.tilt_deg == other.tilt_deg
