"""What each family of networks learns from: its examples, their augmentation, and its loss."""

from typing import Any, Protocol

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from monitor.core.arrays import Doubles, Floats, Ints
from monitor.learn.neural import BANDS, FRAMES, HOP
from monitor.learn.neural.convlstm import State
from monitor.learn.neural.logmel import STRIDE, PatchCutter

SHORTEST_CROP = 0.7  # of a window
MAX_STEPS = 30  # of a clip in one batch
WARM_UP_STEPS = 2  # whose outputs count for little, since the net has had almost no input yet
WARM_UP_WEIGHT = 0.1
RIPPLES = 5  # cosines across the bands, which add up to a random microphone's response
RIPPLE_DEVIATION = 0.03  # of a log-mel row's range, which is 0 to 1


class Dataset(Protocol):
    """A training set, with the loss that a network is to minimise on it."""

    speakers: NDArray[Any]  # (examples,)
    lengths: Ints  # (examples,): examples of a like length share a batch
    arrays: tuple[NDArray[Any], ...]  # all of its data, to tell one training run from another

    def loss(self, net: nn.Module, examples: Ints, rng: Generator | None) -> Tensor:
        """The mean loss over the examples with these numbers. With `rng`, they are augmented."""

    def start_epoch(self) -> None:
        """A pass over the examples begins."""


def _to_device_of(net: nn.Module, values: Any) -> Tensor:
    return torch.as_tensor(values, device=next(net.parameters()).device)


class WaveformDataset(Dataset):
    """A training set for classification. Each waveform row is an example, and every class weighs the same.

    `rows` is (windows, WAVEFORM_WIDTH). `class_indices` and `speakers` are (windows,).
    """

    def __init__(self, rows: Floats, class_indices: Ints, speakers: NDArray[Any]) -> None:
        self.speakers = speakers
        self.lengths = rows[:, 0].astype(np.int64)
        self.arrays = (rows, class_indices)
        self._rows = rows
        self._class_indices = class_indices
        counts = np.bincount(class_indices)
        self._class_weights = (counts.mean() / counts).astype(np.float32)

    def start_epoch(self) -> None:
        """Windows share no state."""

    def loss(self, net: nn.Module, examples: Ints, rng: Generator | None) -> Tensor:
        rows = self._rows[examples].astype(np.float32)
        if rng:
            _crop_and_flip(rows, rng)
        class_indices = self._class_indices[examples]
        logits = net(_to_device_of(net, rows))
        losses = functional.cross_entropy(logits, _to_device_of(net, class_indices), reduction="none")
        weights = _to_device_of(net, self._class_weights[class_indices])
        return (losses * weights).mean()


def _crop_and_flip(rows: Floats, rng: Generator) -> None:
    """Augment waveform rows in place, with a random crop and a random polarity."""
    longest = rows[:, 0].max()
    max_frames = max(round(rng.uniform(SHORTEST_CROP, 1) * longest), FRAMES // 4)
    for row in rows:
        n_frames = int(min(max_frames, row[0]))
        length = n_frames * HOP
        start = 1 + rng.integers(int(row[0]) * HOP - length + 1)
        polarity = rng.choice([-1, 1])
        row[0] = n_frames
        row[1 : 1 + length] = polarity * row[start : start + length]


class LogMelDataset(Dataset):
    """A training set for regression over time. Each clip's log-mel rows are an example, with one target.

    `rows` is (windows, LOGMEL_WIDTH) and `targets` is (windows, outputs). `clips` and `speakers` are (windows,),
    and a clip's windows are together and in order. Half of each batch begins in the state that another clip left,
    so that the net learns to forget.
    """

    def __init__(self, rows: Floats, targets: Doubles, clips: Ints, speakers: NDArray[Any]) -> None:
        first_rows = np.flatnonzero(np.diff(clips, prepend=-1))
        self._clips = np.split(rows, first_rows[1:])
        self._targets = targets[first_rows].astype(np.float32)
        self._last_state: State = []
        self.speakers = speakers[first_rows]
        self.lengths = np.array([len(self._patches(example, 0)) for example in range(len(self._clips))])
        self.arrays = (rows, targets, clips)

    def start_epoch(self) -> None:
        self._last_state = []

    def loss(self, net: Any, examples: Ints, rng: Generator | None) -> Tensor:
        patches = self._batch(examples, rng)
        state = net.initial_state(len(examples))
        if rng:
            patches = _equalise_at_random(patches, rng)
            self._carry_over(state)
        outputs, last_state = net(_to_device_of(net, patches), state)
        self._last_state = [part.detach() for part in last_state]

        targets = _to_device_of(net, self._targets[examples])
        step_errors: Tensor = ((outputs - targets[:, None]) ** 2).mean(dim=(0, 2))
        step_weights = torch.ones_like(step_errors)
        step_weights[:WARM_UP_STEPS] = WARM_UP_WEIGHT
        return (step_errors * step_weights).sum() / step_weights.sum()

    def _patches(self, example: int, phase: int) -> Tensor:
        """(steps, PATCH, BANDS) of one clip."""
        cutter = PatchCutter(phase)
        parts = []
        for row in self._clips[example]:
            patches, _ = cutter.cut(torch.as_tensor(row))
            parts.append(patches)
        return torch.cat(parts)

    def _batch(self, examples: Ints, rng: Generator | None) -> Tensor:
        """(examples, steps, PATCH, BANDS): the clips, cropped to one length. With `rng`, at random offsets."""
        clips = []
        for example in examples:
            phase = int(rng.integers(STRIDE)) if rng else 0
            clips.append(self._patches(example, phase))
        n_steps = min(MAX_STEPS, *map(len, clips))
        crops = []
        for clip in clips:
            start = int(rng.integers(len(clip) - n_steps + 1)) if rng else 0
            crops.append(clip[start : start + n_steps])
        return torch.stack(crops)

    def _carry_over(self, state: State) -> None:
        """Give half of the streams the state that the previous batch left, if there was one."""
        for part, last_part in zip(state, self._last_state, strict=False):
            count = min(len(part) // 2, len(last_part))
            part[:count] = last_part[:count]


def _equalise_at_random(patches: Tensor, rng: Generator) -> Tensor:
    """Augment (examples, steps, PATCH, BANDS), as if each example came from another microphone. Silence stays 0."""
    ripples = np.cos(np.outer(np.arange(RIPPLES), np.linspace(0, np.pi, BANDS)))
    amounts = rng.normal(0, RIPPLE_DEVIATION, (len(patches), 1, 1, RIPPLES))
    responses = torch.tensor(amounts @ ripples, dtype=torch.float32)
    return torch.where(patches > 0, patches + responses, patches).clamp(min=0)
