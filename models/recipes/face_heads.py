"""Train a head on the trunk's maps: first on sequences made from stills, and then on those mixed with videos."""

import copy
from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor

from models.recipes.face_clips import Clip
from models.recipes.face_stills import Stills
from models.recipes.face_trunk import StillNet
from monitor.core.arrays import Ints
from monitor.face.training import descent
from monitor.face.training.augmentation import augment, augment_sequences
from monitor.face.training.descent import Descent, Frames
from monitor.learn.neural.convlstm import RecurrentNet
from monitor.learn.neural.trunks import MAP_SHAPE

STILL_VIEWS = 3  # of each still, each augmented in its own way
CLIP_VIEWS = 6
STILL_FRAMES = (2, 8)  # the fewest and the most in a sequence that is made from a still
HELD = 0.05  # the share of those sequences that repeat one view instead, so that the state learns not to drift
HELD_FRAMES = 30
CLIP_RUNS = 0.08  # the share of runs that are videos. They are long, so they are a fifth of the frames
ON_STILLS = Descent("On stills", batches=1500, streams=16, learning_rate=2e-3)
ON_BOTH = Descent("On stills and videos", batches=200, streams=16, learning_rate=5e-4)


class Material:
    """The trunk's maps of augmented stills and clips, in one table, from which sequences are drawn."""

    def __init__(self, still_net: StillNet, stills: Stills, clips: Sequence[Clip]) -> None:
        torch.manual_seed(0)
        self.still_net = still_net
        self._n_stills = len(stills.crops)
        self._cumulative_chances = np.cumsum(stills.chances.double().numpy())
        maps = [self._still_maps(stills) for _ in range(STILL_VIEWS)]
        targets = [stills.targets] * STILL_VIEWS
        self._clip_runs: list[tuple[str, Ints]] = []  # each view's person, and its indices in the table
        start = STILL_VIEWS * self._n_stills
        for clip in list(clips) * CLIP_VIEWS:
            maps.append(descent.trunk_maps(still_net.trunk, augment_sequences(clip.crops[None])[0]))
            targets.append(clip.targets)
            self._clip_runs.append((clip.person, start + np.arange(len(clip.crops))))
            start += len(clip.crops)
        self._maps = torch.cat(maps)
        self._targets = torch.cat(targets)

    def _still_maps(self, stills: Stills) -> Tensor:
        parts = torch.split(stills.crops, 1024)
        return torch.cat([descent.trunk_maps(self.still_net.trunk, augment(part)) for part in parts])

    def frames(self, people: Collection[str]) -> Frames:
        """The stills, and the clips of these people."""
        rng = np.random.default_rng(len(people))
        clip_runs = [run for person, run in self._clip_runs if person in people]

        def draw_run() -> Ints:
            if clip_runs and rng.random() < CLIP_RUNS:
                return clip_runs[int(rng.integers(len(clip_runs)))]
            still = np.searchsorted(self._cumulative_chances, rng.uniform(0, self._cumulative_chances[-1]))
            if rng.random() < HELD:
                views = np.full(HELD_FRAMES, rng.integers(STILL_VIEWS))
            else:
                views = rng.integers(STILL_VIEWS, size=rng.integers(*STILL_FRAMES, endpoint=True))
            return np.asarray(views * self._n_stills + still, np.int64)

        return Frames(self._maps, self._targets, draw_run)


def fit_on_stills(material: Material, head: str) -> RecurrentNet:
    """A network whose head has seen no video. The moving average's dense layer is the one trained with the trunk."""
    torch.manual_seed(0)
    net = RecurrentNet(material.still_net.trunk, MAP_SHAPE, head, 2).eval()
    if head == "moving-average":
        net.dense.load_state_dict(material.still_net.values.state_dict())
    else:
        descent.fit_head(net, material.frames(()), ON_STILLS)
    return net


def add_videos(material: Material, net: RecurrentNet, people: Collection[str]) -> RecurrentNet:
    """A copy of `net` whose head has gone on to learn from the clips of these people too."""
    torch.manual_seed(0)
    taught = copy.deepcopy(net)
    descent.fit_head(taught, material.frames(people), ON_BOTH)
    return taught
