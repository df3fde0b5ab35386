"""Running OpenCV's cascades, and a close look at one place in a picture."""

import threading
from typing import NamedTuple

import cv2
import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.pictures import Pixels
from monitor.face.finding import CASCADES, cascade_folder
from monitor.face.finding.geometry import Box, Pyramid

WINDOW_PX = 20  # of the frontal and the profile cascade
MAX_TILT_DEG = 70.0

# A close look is at a patch in which the face is this large. OpenCV tries every position only where it has
# shrunk the patch by two or more, so the face is over twice a window.
_FACE_PX = 56
_PATCH_PX = 84
_SIZES_PX = (44, 70)
_SIZE_STEP = 1.1
_PROBE_DEG = 9.0  # the cascade is tried this far to either side of the tilt

_loaded = threading.local()  # a cascade holds the picture that it scans, so threads cannot share one


class Sighting(NamedTuple):
    """Where a cascade puts a face, and how many of its windows say so."""

    box: Box
    votes: int


def scan(name: str, patch: Pixels, smallest_px: int, largest_px: int) -> Doubles:
    """The windows of a patch that a cascade takes for faces, as (windows, 3): right, down and size.

    All are in pixels, and the first two from the middle of the patch.
    """
    found = _cascade(name).detectMultiScale(
        patch, _SIZE_STEP, 0, minSize=(smallest_px, smallest_px), maxSize=(largest_px, largest_px)
    )
    windows = np.array(found, np.float64).reshape(-1, 4)
    windows[:, 0] += (windows[:, 2] - patch.shape[1]) / 2
    windows[:, 1] += (windows[:, 2] - patch.shape[0]) / 2
    return windows[:, :3]


def sight(pyramid: Pyramid, box: Box, name: str = "frontal", mirrored: bool = False) -> Sighting:
    """What one cascade sees at about a box's place and size, and at its tilt."""
    patch = _equalise(pyramid.cut(box, _FACE_PX, _PATCH_PX, _PATCH_PX))
    if mirrored:
        patch = np.ascontiguousarray(patch[:, ::-1])
    windows = scan(name, patch, *_SIZES_PX)
    if not len(windows):
        return Sighting(box, 0)
    right, down, size = (windows.mean(axis=0) / _FACE_PX).tolist()
    if mirrored:
        right = -right
    return Sighting(box.moved(right, down).scaled(size), len(windows))


def sight_frontal(pyramid: Pyramid, box: Box) -> Sighting:
    """The face near a box, with its tilt corrected towards the side on which the cascade likes it better."""
    left = sight(pyramid, box.turned(-_PROBE_DEG))
    right = sight(pyramid, box.turned(_PROBE_DEG))
    votes = left.votes + right.votes
    if not votes:
        return Sighting(box, 0)
    mean = Box(*np.average([left.box, right.box], axis=0, weights=[left.votes, right.votes]).tolist())
    tilt_deg = min(max(mean.tilt_deg, -MAX_TILT_DEG), MAX_TILT_DEG)
    return Sighting(mean._replace(tilt_deg=tilt_deg), votes)


def sight_profile(pyramid: Pyramid, box: Box) -> Sighting:
    """The face near a box that is turned to either side."""
    sides = [sight(pyramid, box, "profile", mirrored) for mirrored in (False, True)]
    return max(sides, key=lambda side: side.votes)


def _equalise(patch: Pixels) -> Pixels:
    """Spread the greys of the face itself. A cascade skips windows of low contrast, and a bright wall misleads it."""
    margin = (_PATCH_PX - _FACE_PX) // 2 + _FACE_PX // 8
    means, deviations = cv2.meanStdDev(patch[margin:-margin, margin:-margin])
    gain = 40 / max(deviations.item(), 1.0)
    return np.asarray(cv2.addWeighted(patch, gain, patch, 0, 128 - gain * means.item()), np.uint8)


def _cascade(name: str) -> cv2.CascadeClassifier:
    cascades: dict[str, cv2.CascadeClassifier] = vars(_loaded)
    if name not in cascades:
        cv2.setNumThreads(1)
        # Read here, since OpenCV cannot open a path with letters beyond ASCII on Windows.
        text = (cascade_folder() / CASCADES[name]).read_text(encoding="utf-8")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        cascade = cv2.CascadeClassifier()
        cascade.read(storage.getFirstTopLevelNode())
        cascades[name] = cascade
    return cascades[name]
