"""From the crops of one face, in order, to its pleasure and arousal."""

import numpy as np
from numpy.typing import NDArray

from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.face.records import MEASURES
from monitor.learn.modelfile import Model
from monitor.learn.neural import CROP_PX
from monitor.learn.pictures import PictureNetwork
from monitor.learn.stages import Stage

TASK = "face"
# What a model is fed. Raise the revision with any change to how a face is framed, and keep the old one working.
FEATURES = {"name": "crop", "revision": 1, "side_px": CROP_PX, "pictures_per_s": 5}
STAGE = "expression"


def to_model(network: PictureNetwork, about: str) -> Model:
    """The contents of the model file for a trained network."""
    return Model(TASK, [FEATURES], {STAGE: Stage(network, ("crop",))}, {}, about)


class FaceScorer:
    """Scores one stream. It remembers the crops that it has seen since the last reset."""

    def __init__(self, network: PictureNetwork) -> None:
        self._network = network.for_new_stream()

    def score(self, crop: NDArray[np.uint8]) -> tuple[float, float]:
        """The next crop, (crop_px, crop_px), to pleasure and arousal, each from −1 to 1."""
        pleasure, arousal = self._network(crop.reshape(1, -1).astype(np.float32))[0].tolist()
        return pleasure, arousal

    def reset(self) -> None:
        """Start afresh, for another face."""
        self._network = self._network.for_new_stream()


class FaceModel:
    """A checked face model, which any number of streams can share."""

    crop_px = CROP_PX

    def __init__(self, model: Model) -> None:
        if model.task != TASK:
            raise MonitorError(f'"{model.origin}" is not a model of faces. Give one that is, or leave out --model.')
        if model.features != [FEATURES]:
            raise model.unknown_features()
        model.check_wiring({"crop": CROP_PX**2}, {STAGE: len(MEASURES)})
        machine = model.network[STAGE].machine
        if not isinstance(machine, PictureNetwork):
            raise model.damaged()
        try:
            self.network = machine.for_new_stream()
        except ValueError:
            raise model.damaged() from None

    def start(self) -> FaceScorer:
        """A scorer for a new stream."""
        return FaceScorer(self.network)

    def score_track(self, crops: NDArray[np.uint8]) -> Floats:
        """One face's crops, (frames, crop_px, crop_px), to what a new scorer gives for each, (frames, 2)."""
        rows = crops.reshape(-1, CROP_PX**2).astype(np.float32)
        return self.network.for_new_stream()(rows)
