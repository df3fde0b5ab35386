"""Following the largest face through the pictures of one stream. This file may be imported without OpenCV."""

from typing import NamedTuple

from monitor.core.pictures import Pixels
from monitor.face.finding import cascade_folder


class Face(NamedTuple):
    """The followed face in one picture."""

    crop: Pixels  # (crop_px, crop_px), upright and not equalised
    is_new: bool  # it is another face than the last, or the first after an absence of two seconds


class FaceTracker:
    """Finds the largest face in a stream's pictures, and keeps to it."""

    def __init__(self, crop_px: int) -> None:
        cascade_folder()
        from monitor.face.finding.following import Follower

        self._crop_px = crop_px
        self._follower = Follower()

    def follow(self, picture: Pixels) -> Face | None:
        """The face in the next picture, which is grey, (height, width), and a fifth of a second after the last."""
        from monitor.face.finding.geometry import Pyramid

        pyramid = Pyramid(picture)
        track = self._follower.follow(pyramid)
        if track is None:
            return None
        # On FER2013's stills the cascade's median box is the whole still, so the box needs no margin.
        return Face(pyramid.crop(track.box, self._crop_px), track.is_new)

    def reset(self) -> None:
        """Forget the stream so far."""
        self._follower.reset()
