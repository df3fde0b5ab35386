"""One face, from picture to picture."""

from collections import deque

from monitor.face.finding.cascades import sight_frontal, sight_profile
from monitor.face.finding.geometry import Box, Pyramid
from monitor.face.finding.likeness import look_of, match

# Likenesses between a face and its recent looks.
_UNCHANGED = 0.8  # the cascade need not be asked
_SAME = 0.55  # below it, a face is taken for another person's
_STILL_THERE = 0.55  # a face that no cascade sees is kept

_MIN_VOTES = 8
_MIN_VOTES_IF_ALIKE = 2
_MAX_UNASKED = 2  # pictures in a row
_MAX_UNSEEN = 10  # pictures in a row that a face is kept by its likeness alone
_LOOKS = 5

# A cascade's box wavers by about this much on a face that does not move.
_WAVER_SHARE = 0.05
_WAVER_DEG = 6.0


class Track:
    """Where a face is, and how it has looked of late."""

    def __init__(self, pyramid: Pyramid, box: Box) -> None:
        self.box = box
        self.is_new = True
        self.missed = 0  # pictures since it was last found
        self._unseen = 0  # pictures since a cascade last saw it
        self._looks = deque([look_of(pyramid, box)], _LOOKS)

    def advance(self, pyramid: Pyramid) -> bool:
        """Follow the face into the next picture. Returns whether it is there."""
        self.is_new = False
        self._unseen += 1
        moved, likeness = match(pyramid, self.box, self._looks[-1])
        is_alike = likeness >= _STILL_THERE and pyramid.holds(moved)
        if is_alike and likeness >= _UNCHANGED and self._unseen <= _MAX_UNASKED:
            return self._keep(moved)
        expected = moved if is_alike else self.box
        sighting = sight_frontal(pyramid, expected)
        is_seen = sighting.votes >= (_MIN_VOTES_IF_ALIKE if is_alike else _MIN_VOTES)
        if is_seen and is_alike:
            return self.place(pyramid, _steadied(expected, sighting.box))
        if is_seen and pyramid.holds(sighting.box) and self.resembles(pyramid, sighting.box):
            return self.place(pyramid, sighting.box)
        if is_alike and sight_profile(pyramid, moved).votes >= _MIN_VOTES_IF_ALIKE:
            return self.place(pyramid, moved)
        if is_alike and self._unseen <= _MAX_UNSEEN:
            return self._keep(moved)
        self.missed += 1
        return False

    def resembles(self, pyramid: Pyramid, box: Box) -> bool:
        """Whether the face in a box looks as this one has of late."""
        return any(match(pyramid, box, look, 6).likeness >= _SAME for look in reversed(self._looks))

    def place(self, pyramid: Pyramid, box: Box) -> bool:
        """Note that a cascade sees the face in this box."""
        self._unseen = 0
        self._looks.append(look_of(pyramid, box))
        return self._keep(box)

    def _keep(self, box: Box) -> bool:
        self.box = box
        self.missed = 0
        return True


def _steadied(expected: Box, seen: Box) -> Box:
    """Move towards where the cascade sees the face: hardly for a waver, and all the way for a real movement."""
    shift = _trust(expected.distance(seen) / _WAVER_SHARE)
    growth = _trust((seen.size / expected.size - 1) / _WAVER_SHARE)
    turn = _trust((seen.tilt_deg - expected.tilt_deg) / _WAVER_DEG)
    return Box(
        expected.x + shift * (seen.x - expected.x),
        expected.y + shift * (seen.y - expected.y),
        expected.size + growth * (seen.size - expected.size),
        expected.tilt_deg + turn * (seen.tilt_deg - expected.tilt_deg),
    )


def _trust(wavers: float) -> float:
    return min(0.1 + (wavers / 2) ** 2, 1.0)
