"""One face, from picture to picture."""

from collections import deque

from monitor.face.finding.cascades import sight_frontal, sight_profile
from monitor.face.finding.geometry import Box, Pyramid
from monitor.face.finding.likeness import look_of, match

# Likenesses between a face and its recent looks.
_UNCHANGED = 0.85  # the cascade need not be asked
_STILL_THERE = 0.55  # a face that no cascade sees is kept
_LEAST_SAME = 0.55
_MOST_SAME = 0.75
_SUDDEN = 5  # a change of this many times the usual one is a cut
_NEAR_PX = 6  # of a look

_VOTES_OF_A_CLEAR_FACE = 25
_MIN_VOTES = 6
_MIN_VOTES_IF_ALIKE = 2
_MAX_UNASKED = 2  # pictures in a row
_MAX_UNSEEN = 10  # pictures in a row that a face is kept by its likeness alone
_LOOKS = 5

# A cascade's box wavers by about this much on a face that does not move.
_WAVER_SHARE = 0.05
_WAVER_GROWTH = 0.03
_WAVER_DEG = 6.0


class Track:
    """Where a face is, and how it has looked of late."""

    def __init__(self, pyramid: Pyramid, box: Box) -> None:
        self.box = box
        self.is_new = True
        self.missed = 0  # pictures since it was last found
        self._unseen = 0  # pictures since a cascade last saw it
        self._usual_change = 0.1  # from one look to the next picture, as 1 − their likeness
        self._looks = deque([look_of(pyramid, box)], _LOOKS)

    def advance(self, pyramid: Pyramid) -> bool:
        """Follow the face into the next picture. Returns whether it is there."""
        self.is_new = False
        self._unseen += 1
        box = self._locate(pyramid)
        if box is None or not pyramid.holds(box):
            self.missed += 1
            return False
        self.box = box
        self.missed = 0
        return True

    def resembles(self, pyramid: Pyramid, box: Box) -> bool:
        """Whether the face in a box looks as this one has of late."""
        least = _LEAST_SAME if self.missed > 1 else self._same
        return any(match(pyramid, box, look, _NEAR_PX).likeness >= least for look in reversed(self._looks))

    def resume(self, pyramid: Pyramid, box: Box) -> None:
        """Note that the search has found the face again, in this box."""
        self.box = self._note_seen(pyramid, box)
        self.missed = 0

    @property
    def _same(self) -> float:
        """The likeness below which a face is another person's. The stiller a face has been, the higher it is."""
        return min(max(1 - _SUDDEN * self._usual_change, _LEAST_SAME), _MOST_SAME)

    def _locate(self, pyramid: Pyramid) -> Box | None:
        moved, likeness = match(pyramid, self.box, self._looks[-1])
        is_same = likeness >= self._same
        is_alike = likeness >= _STILL_THERE
        if is_same:
            self._usual_change += 0.3 * (1 - likeness - self._usual_change)
        if likeness >= _UNCHANGED and self._unseen <= _MAX_UNASKED:
            return moved

        sighting = sight_frontal(pyramid, moved if is_alike else self.box)
        if is_same and sighting.votes >= _MIN_VOTES_IF_ALIKE:
            return self._note_seen(pyramid, _steadied(moved, sighting.box))
        if sighting.votes >= _MIN_VOTES:
            if self.resembles(pyramid, sighting.box):
                return self._note_seen(pyramid, sighting.box)
            if sighting.votes >= _VOTES_OF_A_CLEAR_FACE:
                return None  # it is someone else's
        if is_alike and sight_profile(pyramid, moved).votes >= _MIN_VOTES_IF_ALIKE:
            return self._note_seen(pyramid, moved)
        if is_alike and self._unseen <= _MAX_UNSEEN:
            return moved
        return None

    def _note_seen(self, pyramid: Pyramid, box: Box) -> Box:
        self._unseen = 0
        self._looks.append(look_of(pyramid, box))
        return box


def _steadied(expected: Box, seen: Box) -> Box:
    """Move towards where the cascade sees the face: hardly for a waver, and all the way for a real movement."""
    shift = _trust(expected.distance(seen) / _WAVER_SHARE)
    growth = _trust((seen.size / expected.size - 1) / _WAVER_GROWTH)
    turn = _trust((seen.tilt_deg - expected.tilt_deg) / _WAVER_DEG)
    return Box(
        expected.x + shift * (seen.x - expected.x),
        expected.y + shift * (seen.y - expected.y),
        expected.size + growth * (seen.size - expected.size),
        expected.tilt_deg + turn * (seen.tilt_deg - expected.tilt_deg),
    )


def _trust(wavers: float) -> float:
    return min(0.1 + (wavers / 2) ** 2, 1.0)
