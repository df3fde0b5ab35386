"""Drawn faces that the cascade finds, and small videos of them. No real person is shown."""

from fractions import Fraction

import av
import cv2
import numpy as np

CANVAS_PX = 256
FACE_PX = 178  # about the width of the cascade's box on the canvas


def portrait(person=0, smile=0.0):
    """A head as (grey, opacity), both (256, 256). Each `person` has other features; `smile` runs from -1 to 1."""
    random = np.random.default_rng(person)
    skin = int(random.integers(165, 200))
    eyes_apart = int(random.integers(26, 34))
    eye_y = int(random.integers(104, 112))
    mouth_y = int(random.integers(168, 180))
    grey = np.full((CANVAS_PX, CANVAS_PX), 50, np.uint8)
    opacity = np.zeros_like(grey)
    cv2.ellipse(opacity, (128, 120), (78, 102), 0, 0, 360, 255, -1)
    cv2.ellipse(grey, (128, 132), (int(random.integers(60, 70)), int(random.integers(78, 90))), 0, 0, 360, skin, -1)
    for side in (-1, 1):
        cv2.ellipse(grey, (128 + side * eyes_apart, eye_y - 3), (20, 13), 0, 0, 360, skin - 60, -1)
        cv2.ellipse(grey, (128 + side * 17, 146), (5, 9), 0, 0, 360, skin - 35, -1)
    cv2.ellipse(grey, (128, 128), (7, 22), 0, 0, 360, skin + 25, -1)
    cv2.ellipse(grey, (128, mouth_y + 15), (16, 4), 0, 0, 360, skin - 40, -1)
    grey = cv2.GaussianBlur(grey, (0, 0), 4)
    slant = int(random.integers(-12, 13))
    brow_y = eye_y - int(random.integers(13, 20))
    for side in (-1, 1):
        x = 128 + side * eyes_apart
        cv2.ellipse(grey, (x, brow_y), (19, 4), side * slant, 0, 360, 60, -1)
        cv2.ellipse(grey, (x, eye_y), (13, 5), 0, 0, 360, 90, -1)
        cv2.circle(grey, (x, eye_y), 6, 25, -1)
    cv2.ellipse(grey, (128, mouth_y - 22), (14, 4), 0, 0, 360, skin - 85, -1)
    along = np.linspace(-1, 1, 15)
    lips = np.stack([128 + along * (24 + 5 * smile), mouth_y + 9 * smile * (0.5 - along**2)], axis=1)
    cv2.polylines(grey, [lips.round().astype(np.int32)], False, 75, 7)
    blotches = cv2.resize(random.normal(0, 11, (20, 20)), grey.shape, interpolation=cv2.INTER_CUBIC)
    grey = np.clip(cv2.GaussianBlur(grey, (0, 0), 1.5) + blotches, 0, 255)
    return grey.astype(np.uint8), opacity


def blank(height=120, width=160):
    """A wall with no face, lit from one side."""
    return np.tile(np.linspace(110, 150, width).astype(np.uint8), (height, 1))


def draw(picture=None, *, x=None, y=None, size=60, tilt_deg=0.0, person=0, smile=0.0):
    """A copy of a grey picture with a face `size` px wide at (x, y), by default in the middle of `blank()`."""
    if picture is None:
        picture = blank()
    height, width = picture.shape
    scale = size / FACE_PX
    placing = cv2.getRotationMatrix2D((128, 130), -tilt_deg, scale)
    placing[0, 2] += (width / 2 if x is None else x) - 128
    placing[1, 2] += (height / 2 if y is None else y) - 130
    layers = [cv2.GaussianBlur(layer, (0, 0), 0.4 / scale) for layer in portrait(person, smile)]
    grey, opacity = (cv2.warpAffine(layer, placing, (width, height)) for layer in layers)
    share = opacity / 255
    return (share * grey + (1 - share) * picture).round().astype(np.uint8)


def talking(count, *, smile=0.0, **face):
    """`count` pictures of a face that sways a little, so that no two are the same. `face` is passed to `draw`."""
    return [draw(x=80 + 3 * np.sin(n / 2), y=60 + 2 * np.cos(n / 3), smile=smile, **face) for n in range(count)]


def write_video(path, pictures, rate=5):
    """Save grey pictures of one even shape as H.264, at `rate` frames a second. Returns the path."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=Fraction(rate), options={"preset": "ultrafast", "crf": "18"})
        stream.cctx.height = pictures[0].shape[0]
        stream.cctx.width = pictures[0].shape[1]
        stream.cctx.pix_fmt = "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="gray")))
        container.mux(stream.encode())
    return path
