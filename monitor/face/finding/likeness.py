"""Matching a face with how it looked a moment ago, to follow its movement and to notice a cut.

A look is a small map of where the face is lighter or darker than its surroundings. It is compared only
with the next pictures of its own stream, and is never stored.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from monitor.core.arrays import Floats
from monitor.face.finding.geometry import Box, Pyramid

_FACE_PX = 32
_BORDER_PX = 4  # cut with a look, so that its filter sees what the filter of a wider patch does
_WORTH_TURNING = 0.4  # a likeness
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.002)
_REACH_PX = 20  # how far a face is looked for, to each side


class Match(NamedTuple):
    """Where a look fits a picture best, and the correlation there, from −1 to 1."""

    box: Box
    likeness: float


def look_of(pyramid: Pyramid, box: Box) -> Floats:
    """The look of the face in a box, as (32, 32)."""
    return _detail(pyramid, box, _FACE_PX + 2 * _BORDER_PX)[_BORDER_PX:-_BORDER_PX, _BORDER_PX:-_BORDER_PX]


def match(pyramid: Pyramid, box: Box, look: Floats, reach_px: int = _REACH_PX) -> Match:
    """The place near a box that is most like a look."""
    around = _detail(pyramid, box, _FACE_PX + 2 * reach_px)
    scores = np.asarray(cv2.matchTemplate(around, look, cv2.TM_CCOEFF_NORMED), np.float32)
    _, best, _, (column, row) = cv2.minMaxLoc(scores)
    right = _peak(scores[row], column) - reach_px
    down = _peak(scores[:, column], row) - reach_px
    unturned = Match(box.moved(right / _FACE_PX, down / _FACE_PX), best)
    if best < _WORTH_TURNING:
        return unturned
    return max(unturned, _turned(pyramid, unturned.box, look), key=lambda found: found.likeness)


def _turned(pyramid: Pyramid, box: Box, look: Floats) -> Match:
    """The box of a face that has also tilted a little since its look."""
    around = _detail(pyramid, box, _FACE_PX + 2 * _BORDER_PX)
    motion = np.array([[1, 0, _BORDER_PX], [0, 1, _BORDER_PX]], np.float32)  # from the look's pixels to the patch's
    everywhere = np.ones(around.shape, np.uint8)
    try:
        likeness, found = cv2.findTransformECC(look, around, motion, cv2.MOTION_EUCLIDEAN, _STOP, everywhere, 1)
    except cv2.error:  # it did not converge
        return Match(box, -1.0)
    middle = (_FACE_PX - 1) / 2
    right, down = ((np.dot(found, [middle, middle, 1]) - middle - _BORDER_PX) / _FACE_PX).tolist()
    return Match(box.moved(right, down).turned(math.degrees(math.atan2(found[1, 0], found[0, 0]))), likeness)


def _detail(pyramid: Pyramid, box: Box, px: int) -> Floats:
    """The (px, px) patch round a box, without its shading: each pixel against its neighbours' mean and spread."""
    patch = pyramid.cut(box, _FACE_PX, px, px).astype(np.float32)
    smooth = np.asarray(cv2.GaussianBlur(patch, (3, 3), 0.7), np.float32)
    detail = smooth - np.asarray(cv2.blur(smooth, (7, 7)), np.float32)
    spread = np.asarray(cv2.blur(np.abs(detail), (7, 7)), np.float32)
    return np.asarray(detail / (spread + 0.5 * np.median(spread) + 0.1), np.float32)


def _peak(scores: Floats, index: int) -> float:
    """Where the parabola through a highest score and its two neighbours peaks."""
    if index in (0, len(scores) - 1):
        return index
    before, at, after = scores[index - 1 : index + 2].tolist()
    curvature = before - 2 * at + after
    if curvature >= 0:
        return index
    return float(index + (before - after) / (2 * curvature))
