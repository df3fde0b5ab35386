"""What each family of networks learns from: its examples, how they are varied, and its loss."""

from typing import Any, Protocol

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.learn.neural import BANDS, FRAMES, HOP
from monitor.learn.neural.convlstm import STRIDE, Cutter, State

SHORTEST_CROP = 0.7  # of a window
MAX_STEPS = 30  # of a clip in one batch
SETTLING_STEPS = 2  # whose outputs count for little: nothing has been heard yet


class Course(Protocol):
    speakers: NDArray[Any]  # of each example
    lengths: Ints  # examples of a like length share a batch
    arrays: tuple[NDArray[Any], ...]  # all that it teaches, to tell one training from another

    def loss(self, net: nn.Module, examples: Ints, rng: Generator | None) -> Tensor:
        """The mean over these examples. With `rng`, they are varied."""

    def restart(self) -> None:
        """A pass over the examples begins."""


def _on(net: nn.Module, values: Any) -> Tensor:
    return torch.as_tensor(values, device=next(net.parameters()).device)


class Classes(Course):
    """Each waveform row is an example, and every class weighs the same."""

    def __init__(self, rows: Floats, places: Ints, speakers: NDArray[Any]) -> None:
        self._rows, self._places, self.arrays = rows, places, (rows, places)
        self.speakers, self.lengths = speakers, rows[:, 0].astype(np.int64)
        counts = np.bincount(places)
        self._weights = (counts.mean() / counts).astype(np.float32)

    def restart(self) -> None:
        """Windows share no state."""

    def loss(self, net: nn.Module, examples: Ints, rng: Generator | None) -> Tensor:
        rows = self._rows[examples].astype(np.float32)
        if rng:
            most = max(round(rng.uniform(SHORTEST_CROP, 1) * rows[:, 0].max()), FRAMES // 4)
            for row in rows:
                length = int(min(most, row[0])) * HOP
                start = 1 + rng.integers(int(row[0]) * HOP - length + 1)
                row[0], row[1 : 1 + length] = length // HOP, row[start : start + length] * rng.choice([-1, 1])
        places = self._places[examples]
        losses = functional.cross_entropy(net(_on(net, rows)), _on(net, places), reduction="none")
        return (losses * _on(net, self._weights[places])).mean()


class Tracks(Course):
    """Each clip's picture rows are an example. Half begin in another's last state, so the net learns to forget."""

    def __init__(self, rows: Floats, pad: Doubles, clips: Ints, speakers: NDArray[Any]) -> None:
        firsts = np.flatnonzero(np.diff(clips, prepend=-1))
        self._clips, self._pad = np.split(rows, firsts[1:]), pad[firsts].astype(np.float32)
        self.speakers, self.arrays = speakers[firsts], (rows, pad, clips)
        self.lengths = np.array([len(self._patches(index, 0)) for index in range(len(firsts))])
        self._state: State = []

    def restart(self) -> None:
        self._state = []

    def _patches(self, example: int, phase: int) -> Tensor:
        cutter = Cutter(phase)
        return torch.cat([cutter.cut(torch.as_tensor(row))[0] for row in self._clips[example]])

    def loss(self, net: Any, examples: Ints, rng: Generator | None) -> Tensor:
        clips = [self._patches(example, int(rng.integers(STRIDE)) if rng else 0) for example in examples]
        steps, state = min(MAX_STEPS, *map(len, clips)), net.at_rest(len(clips))
        starts = [int(rng.integers(len(clip) - steps + 1)) if rng else 0 for clip in clips]
        patches = torch.stack([clip[start : start + steps] for clip, start in zip(clips, starts, strict=True)])
        if rng:  # another microphone
            ripples = np.cos(np.outer(np.arange(5), np.linspace(0, np.pi, BANDS)))
            colours = torch.tensor(rng.normal(0, 0.03, (len(clips), 1, 1, 5)) @ ripples, dtype=torch.float32)
            patches = (patches + colours * (patches > 0)).clamp(min=0)
            for fresh, left in zip(state, self._state, strict=False):
                shared = min(len(fresh) // 2, len(left))
                fresh[:shared] = left[:shared]
        outputs, state = net(_on(net, patches), state)
        self._state = [part.detach() for part in state]
        weights = _on(net, np.where(np.arange(steps) < SETTLING_STEPS, 0.1, 1).astype(np.float32))
        errors = ((outputs - _on(net, self._pad[examples])[:, None]) ** 2).mean(dim=(0, 2))
        return torch.as_tensor((errors * weights).sum() / weights.sum())
