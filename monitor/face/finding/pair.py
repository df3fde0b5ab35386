"""Following two people side by side, for corpora that rate each of them."""

import cv2
import numpy as np

from monitor.core.pictures import Pixels
from monitor.face.finding.following import Follower
from monitor.face.finding.geometry import Box, Pyramid
from monitor.face.finding.track import Track
from monitor.face.tracking import Face


class SideTracker:
    """A `FaceTracker` for the "left" or the "right" one of the two largest faces.

    Until two faces have been seen together, the middle of the picture parts the sides.
    """

    def __init__(self, crop_px: int, side: str) -> None:
        self._crop_px = crop_px
        self._is_left = side == "left"
        self.reset()

    def reset(self) -> None:
        self._first = Follower()
        self._second = Follower()
        self._parting_x: float | None = None
        self._last: Track | None = None

    def follow(self, picture: Pixels) -> Face | None:
        pyramid = Pyramid(picture)
        first = self._first.follow(pyramid)
        if first is None:
            return None
        tracks = [first]
        second = self._second.follow(Pyramid(_without(picture, first.box)))
        if second:
            tracks.append(second)
            self._parting_x = (first.box.x + second.box.x) / 2
        parting_x = self._parting_x or pyramid.width / 2
        for track in tracks:
            if (track.box.x < parting_x) == self._is_left:
                is_new = track is not self._last
                self._last = track
                return Face(pyramid.crop(track.box, self._crop_px), is_new)
        return None


def _without(picture: Pixels, box: Box) -> Pixels:
    """A copy of a picture with one face painted over."""
    painted = cv2.circle(picture.copy(), (round(box.x), round(box.y)), round(box.size / 2), (128,), cv2.FILLED)
    return np.asarray(painted, np.uint8)
