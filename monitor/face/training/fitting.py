"""Fit a face model to tracks of crops: the head, then the whole network gently, and then the head again."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from monitor.core.arrays import Floats, Ints
from monitor.core.errors import MonitorError
from monitor.face import scorer
from monitor.face.records import MEASURES
from monitor.face.training import descent
from monitor.face.training.augmentation import augment_sequences
from monitor.face.training.descent import Descent, Frames
from monitor.learn import modelfile
from monitor.learn.modelfile import Model
from monitor.learn.neural import imagenet, picture_nets, trunks
from monitor.learn.neural.convlstm import RecurrentNet, State
from monitor.learn.pictures import PictureNetwork

RUN_FRAMES = 25  # the most frames in a row that a stream takes from one track
NECK_CROPS = 256  # on which a new trunk's neck is fitted
HEAD_STREAMS = 16
HEAD_PASSES = 5  # over the labelled frames
HEAD_BATCHES = (150, 2000)  # the fewest and the most
HEAD_LEARNING_RATE = 2e-3
SHIPPED_HEAD_LEARNING_RATE = 3e-4  # lower, so that it keeps more of what it knows
WHOLE_STREAMS = 8
WHOLE_LEARNING_RATES = {"resnet18": 2e-4, "vgg19": 1e-5}  # without batch norms, a higher one can saturate the tanh


class Track(NamedTuple):
    """One face's crops in order, five a second, with their labels."""

    crops: NDArray[np.uint8]  # (frames, CROP_PX, CROP_PX)
    targets: Floats  # (frames, 2): pleasure and arousal from −1 to 1, and NaN where there is no label


class Plan(NamedTuple):
    """What to train."""

    head: str | None = None  # one of HEADS. None is the shipped model's
    trunk: str = "resnet18"  # which starts as the shipped model's, or "vgg19", which starts from ImageNet
    epochs: int = 3  # passes of the whole network over the labelled frames. With 0, only the head learns
    seed: int = 0
    weights: Path | None = None  # the folder of VGG19's weights. None fetches them


def fit(tracks: Sequence[Track], plan: Plan, about: str) -> Model:
    """A model that has learnt the tracks. The same tracks and plan give the same model."""
    if all(np.isnan(track.targets).all() for track in tracks):
        raise MonitorError("No frame has both a face and a label. Check that the labels belong to these videos.")
    torch.manual_seed(plan.seed)
    crops = torch.from_numpy(np.concatenate([track.crops for track in tracks]))
    targets = torch.from_numpy(np.concatenate([track.targets for track in tracks])).float()
    labelled = np.flatnonzero(~targets.isnan().all(dim=1).numpy())
    draw_run = _run_drawer([len(track.crops) for track in tracks], labelled, plan.seed)
    shipped = scorer.FaceModel(modelfile.load(modelfile.shipped_path(scorer.TASK))).network
    head = plan.head or shipped.head
    net = _starting_net(shipped, head, plan, crops)
    is_shipped_head = plan.trunk == shipped.trunk and head == shipped.head
    head_rate = SHIPPED_HEAD_LEARNING_RATE if is_shipped_head else HEAD_LEARNING_RATE
    frames = Frames(crops, targets, draw_run)
    _fit_head(net, frames, len(labelled), head_rate)
    if plan.epochs:
        _fit_whole(net, frames, plan.epochs * len(labelled), WHOLE_LEARNING_RATES[plan.trunk])
        _fit_head(net, frames, len(labelled), head_rate)
    return scorer.to_model(PictureNetwork(plan.trunk, head, picture_nets.to_arrays(net)), about)


def _fit_head(net: RecurrentNet, frames: Frames, n_labelled: int, learning_rate: float) -> None:
    """Train the head on the trunk's maps of the crops as they are."""
    batches = np.clip(HEAD_PASSES * n_labelled // (HEAD_STREAMS * descent.STEPS), *HEAD_BATCHES)
    of_maps = frames._replace(inputs=descent.trunk_maps(net.trunk, frames.inputs))
    descent.fit_head(net, of_maps, Descent("The head", int(batches), HEAD_STREAMS, learning_rate))


def _fit_whole(net: RecurrentNet, frames: Frames, n_drawn: int, learning_rate: float) -> None:
    """Train the trunk and the head together, on so many augmented crops."""

    def run_augmented(sequences: Tensor, state: State) -> tuple[Tensor, State]:
        with torch.autocast("cpu", enabled=False):
            augmented = augment_sequences(sequences)
        return net.forward(augmented, state)

    batches = math.ceil(n_drawn / (WHOLE_STREAMS * descent.STEPS))
    whole = Descent("The whole network", batches, WHOLE_STREAMS, learning_rate)
    descent.descend(net, run_augmented, net.parameters(), frames, whole)


def _starting_net(shipped: PictureNetwork, head: str, plan: Plan, crops: Tensor) -> RecurrentNet:
    """The network before it learns, with as much of the shipped one as fits it."""
    if plan.trunk != shipped.trunk:
        trunk = trunks.Trunk(plan.trunk).eval()
        imagenet.load(trunk.body, plan.trunk, plan.weights)
        trunk.fit_neck(crops[torch.randperm(len(crops))[:NECK_CROPS], None])
        return RecurrentNet(trunk, trunks.MAP_SHAPE, head, len(MEASURES)).eval()
    net = picture_nets.restore(shipped.trunk, shipped.head, shipped.arrays)
    if head == shipped.head:
        return net
    return RecurrentNet(net.trunk, trunks.MAP_SHAPE, head, len(MEASURES)).eval()


def _run_drawer(lengths: list[int], labelled: Ints, seed: int) -> Callable[[], Ints]:
    """A function that draws a labelled frame, and gives the indices of a run of its track that holds it."""
    rng = np.random.default_rng(seed)
    bounds = np.cumsum([0, *lengths])

    def draw_run() -> Ints:
        frame = rng.choice(labelled)
        track = np.searchsorted(bounds, frame, side="right") - 1
        start = frame - rng.integers(RUN_FRAMES)
        return np.arange(max(start, bounds[track]), min(start + RUN_FRAMES, bounds[track + 1]))

    return draw_run
