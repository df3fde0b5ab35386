"""From a decoded frame to the grey, upright pixels that the tasks see."""

import struct

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange, VideoReformatter

from monitor.core.pictures import Pixels

MAX_SIDE_PX = 1280  # a larger picture is scaled down to this
MAX_STRETCH = 4.0  # a pixel that is said to be further from square than this is taken to be square


class GreyConverter:
    """Converts one stream's frames, which may change their size on the way."""

    def __init__(self, pixel_aspect: float = 0.0) -> None:
        """`pixel_aspect` is a stored pixel's width over its height, or 0 if that is unknown."""
        self._pixel_aspect = pixel_aspect if 1 / MAX_STRETCH <= pixel_aspect <= MAX_STRETCH else 1.0
        self._reformatter = VideoReformatter()
        self._matrix = (1, 0, 0, 1)  # the last that was stated, since some streams state it only on key frames

    def convert(self, frame: av.VideoFrame) -> Pixels:
        """(height, width), with square pixels, at the levels that were stored.

        Most video puts black at 16. Stretching that to 0 would cut off the levels below it, where a dark face may lie.
        """
        shown_width = frame.width * self._pixel_aspect
        scale = min(MAX_SIDE_PX / max(shown_width, frame.height), 1.0)
        width = max(round(shown_width * scale), 1)
        height = max(round(frame.height * scale), 1)
        grey = self._reformatter.reformat(
            frame,
            width,
            height,
            "gray",
            interpolation="AREA",
            src_color_range=ColorRange.JPEG,
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        self._note_matrix(frame)
        pixels = np.array(_upright(np.asarray(grey.to_ndarray(), np.uint8), *self._matrix), order="C")
        pixels.flags.writeable = False
        return pixels

    def _note_matrix(self, frame: av.VideoFrame) -> None:
        # `frame.side_data` makes a cycle of references, which would keep each frame until the collector next runs.
        stated = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        if stated is not None:
            a, b, _, c, d = struct.unpack_from("=5i", bytes(stated))
            self._matrix = (a, b, c, d)


def _upright(pixels: Pixels, a: int, b: int, c: int, d: int) -> Pixels:
    """FFmpeg's display matrix shows the stored point (x, y) at (ax + cy, bx + dy). It is followed to a quarter turn."""
    across = a
    down = d
    if abs(b) > abs(a):
        pixels = pixels.T
        across = c
        down = b
    if across < 0:
        pixels = pixels[:, ::-1]
    if down < 0:
        pixels = pixels[::-1]
    return pixels
