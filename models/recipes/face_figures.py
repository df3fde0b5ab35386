"""The figures on the face model's card."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from models.recipes.face_clips import Clip
from models.recipes.face_stills import CATEGORIES, Stills
from monitor.face.training.descent import trunk_maps
from monitor.learn.metrics import concordance
from monitor.learn.neural.convlstm import RecurrentNet

# The emotions that should score high, and those that should score low.
PLEASURE_SIDES = (("happy",), ("angry", "contempt", "disgust", "fear", "sad"))
AROUSAL_SIDES = (("fear", "surprise"), ("contempt", "sad"))
HELD_FRAMES = 5  # for which a still is shown

Figures = dict[str, float]


class VotedStills(NamedTuple):
    """The stills of one split that have votes."""

    maps: Tensor  # (stills, *MAP_SHAPE)
    emotions: list[str]  # the one with the most votes
    targets: Tensor  # (stills, 2)


def voted_stills(trunk: nn.Module, stills: Stills) -> VotedStills:
    voted = stills.is_voted
    emotions = [CATEGORIES[index] for index in stills.shares[voted].argmax(dim=1)]
    return VotedStills(trunk_maps(trunk, stills.crops[voted]), emotions, stills.targets[voted])


@torch.no_grad()
def score(net: RecurrentNet, maps: Tensor) -> Tensor:
    """New streams of maps, (streams, steps, *MAP_SHAPE), to pleasure and arousal, (streams, steps, 2)."""
    return torch.cat([net.run_head(part.float(), net.initial_state(len(part)))[0] for part in torch.split(maps, 64)])


def score_held(net: RecurrentNet, maps: Tensor, frames: int) -> Tensor:
    """Stills' maps, (stills, *MAP_SHAPE), each shown for so many frames, to (stills, frames, 2)."""
    return score(net, maps[:, None].expand(-1, frames, -1, -1, -1))


def auc(emotions: Sequence[str], values: Tensor, sides: tuple[Sequence[str], Sequence[str]]) -> float:
    """The chance that an example of the first side has a higher value, (examples,), than one of the second."""
    is_high = np.isin(emotions, sides[0])
    counts = is_high | np.isin(emotions, sides[1])
    return float(roc_auc_score(is_high[counts], values.numpy()[counts]))


def of_stills(net: RecurrentNet, stills: VotedStills) -> Figures:
    """Each still is held for a second. The AUC is of its first frame, and the rest is of all its frames."""
    outputs = score_held(net, stills.maps, HELD_FRAMES)
    targets = stills.targets.repeat_interleave(HELD_FRAMES, dim=0)
    return _aucs(stills.emotions, outputs[:, 0]) | _agreement(targets, outputs.flatten(0, 1))


def of_clips(clips: Sequence[Clip], outputs: Sequence[Tensor]) -> Figures:
    """`outputs` has (frames, 2) for each clip. The AUC is of each clip's mean, and the rest is of frames."""
    means = torch.stack([clip_outputs.mean(dim=0) for clip_outputs in outputs])
    targets = torch.cat([clip.targets for clip in clips])
    steps = torch.cat([clip_outputs.diff(dim=0) for clip_outputs in outputs])
    figures = _aucs([clip.emotion for clip in clips], means) | _agreement(targets, torch.cat(list(outputs)))
    return figures | {"jitter": steps.abs().mean().item()}


def _aucs(emotions: Sequence[str], values: Tensor) -> Figures:
    return {
        "AUC pleasure": auc(emotions, values[:, 0], PLEASURE_SIDES),
        "AUC arousal": auc(emotions, values[:, 1], AROUSAL_SIDES),
    }


def _agreement(targets: Tensor, outputs: Tensor) -> Figures:
    truth = targets.double().numpy()
    predicted = outputs.double().numpy()
    errors = np.square(truth - predicted).mean(axis=0)
    return {
        "CCC pleasure": concordance(truth[:, 0], predicted[:, 0]),
        "CCC arousal": concordance(truth[:, 1], predicted[:, 1]),
        "MSE pleasure": errors[0],
        "MSE arousal": errors[1],
    }


def show(title: str, figures: Figures) -> None:
    print(f"{title}: {', '.join(f'{name} {value:.3f}' for name, value in figures.items())}", flush=True)
