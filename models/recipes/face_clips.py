"""The videos of actors and the London portraits, cropped by the product's own tracker."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.recipes.data import read_labels
from monitor.emotion.norms import WORD_PAD, canonical
from monitor.face.tracking import FaceTracker
from monitor.learn.neural import CROP_PX
from monitor.video.file import read_pictures


class Clip(NamedTuple):
    """One person who shows one emotion. A portrait is a clip of one frame."""

    file: str
    person: str
    emotion: str  # the one that they were asked for
    starts_s: list[float]  # of the pictures in which a face was found
    crops: Tensor  # uint8, (frames, CROP_PX, CROP_PX)

    @property
    def targets(self) -> Tensor:
        """The emotion's word norms of pleasure and arousal, for every frame: (frames, 2)."""
        return torch.tensor(WORD_PAD[self.emotion][:2]).expand(len(self.crops), -1)


def read_videos(data: Path) -> list[Clip]:
    """The clips in which a face is found."""
    folder = data / "faces" / "video"
    clips = [_read_clip(folder, row["file"], row["speaker"], row["emotion"]) for row in read_labels(folder)]
    return [clip for clip in clips if clip.starts_s]


def read_portraits(data: Path) -> list[Clip]:
    """The portraits in which a face is found. Nothing learns from them."""
    folder = data / "faces" / "london"
    clips = [_read_clip(folder, path.name, *path.stem.split("_")) for path in sorted(folder.glob("*.jpg"))]
    return [clip for clip in clips if clip.starts_s]


def _read_clip(folder: Path, file: str, person: str, emotion: str) -> Clip:
    tracker = FaceTracker(CROP_PX)
    starts_s = []
    crops = []
    for picture in read_pictures(folder / file):
        if face := tracker.follow(picture.pixels):
            starts_s.append(picture.start_s)
            crops.append(face.crop)
    return Clip(file, person, canonical(emotion), starts_s, torch.tensor(np.array(crops)))
