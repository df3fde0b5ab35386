"""Deciding whether a place that the search proposes holds a face."""

import math
from typing import NamedTuple

from monitor.face.finding.cascades import sight, sight_frontal
from monitor.face.finding.geometry import Box, Pyramid

_MIN_FIRST_VOTES = 2
_MAX_STEPS = 5

# A picture has room for many more small false faces than large ones, so a smaller face needs more votes.
_VOTES_FOR_WHOLE_PICTURE = 10
_VOTES_PER_HALVING = 11
_MAX_VOTES_NEEDED = 52


class Confirmation(NamedTuple):
    """The face at a proposal, if there is one, and how many close looks that took."""

    face: Box | None
    sights: int


def confirm(pyramid: Pyramid, proposal: Box) -> Confirmation:
    """Move a box until the cascade's windows lie evenly round it, and then count them."""
    box, votes = sight(pyramid, proposal)
    sights = 1
    if votes < _MIN_FIRST_VOTES:
        return Confirmation(None, sights)
    for _ in range(_MAX_STEPS):
        before = box
        box, votes = sight_frontal(pyramid, before)
        sights += 2
        if votes < _votes_needed(pyramid, box) / 5:
            return Confirmation(None, sights)
        if abs(box.tilt_deg - before.tilt_deg) < 1.5 and abs(box.size / before.size - 1) < 0.02:
            break
    if votes < _votes_needed(pyramid, box):
        votes += sight(pyramid, box).votes
        sights += 1
    is_face = votes >= _votes_needed(pyramid, box) and pyramid.holds(box)
    return Confirmation(box if is_face else None, sights)


def _votes_needed(pyramid: Pyramid, box: Box) -> float:
    halvings = max(math.log2(min(pyramid.height, pyramid.width) / box.size), 0)
    return min(_VOTES_FOR_WHOLE_PICTURE + _VOTES_PER_HALVING * halvings, _MAX_VOTES_NEEDED)
