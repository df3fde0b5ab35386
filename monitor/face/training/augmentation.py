"""Random changes to crops, like those that cameras, rooms and the detector make. They draw from PyTorch's generator."""

import math

import torch
from torch import Tensor
from torch.nn import functional

MAX_TURN_DEGREES = 15
MAX_LOG_ZOOM = 0.16
MAX_LOG_STRETCH = 0.08
MAX_SHIFT = 0.07  # of the side
MAX_LOG_GAMMA = 0.5
MAX_SIDE_LIGHT = 0.5  # the log of the gain at the brighter edge
MAX_NOISE = 0.04  # of white
BLURRED = 0.25  # the share of crops
NOISY = 0.3
ERASED = 0.3
ERASED_SIDES = (0.15, 0.45)  # the least and the greatest, as shares of the crop's side


def augment(crops: Tensor) -> Tensor:
    """(crops, side, side), in grey levels from 0 to 255, to the same in float32, each changed in its own way."""
    return augment_sequences(crops[:, None])[:, 0]


def augment_sequences(crops: Tensor) -> Tensor:
    """The same for (sequences, frames, side, side). All the frames of a sequence are changed in one way."""
    images = crops.float() / 255
    for change in (_move, _blur, _relight, _add_noise, _erase):
        images = change(images)
    return images * 255


def _uniform(images: Tensor, low: float, high: float) -> Tensor:
    """A number for each sequence, (sequences, 1, 1, 1)."""
    return torch.empty(len(images), 1, 1, 1).uniform_(low, high)


def _around_zero(images: Tensor, limit: float) -> Tensor:
    return _uniform(images, -limit, limit)


def _chosen(images: Tensor, share: float) -> Tensor:
    return _uniform(images, 0, 1) < share


def _coordinates(images: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's centre, from −1 to 1: across, (1, side), and down, (side, 1)."""
    side = images.shape[-1]
    centres = (torch.arange(side) + 0.5) * 2 / side - 1
    return centres[None], centres[:, None]


def _move(images: Tensor) -> Tensor:
    """Mirror, zoom, stretch, turn and shift."""
    across, down = _coordinates(images)
    zoom = _around_zero(images, MAX_LOG_ZOOM).exp()
    stretch = _around_zero(images, MAX_LOG_STRETCH).exp()
    across = torch.where(_chosen(images, 0.5), -across, across) * zoom * stretch
    down = down * zoom
    turn = _around_zero(images, math.radians(MAX_TURN_DEGREES))
    source_across = across * turn.cos() - down * turn.sin() + _around_zero(images, 2 * MAX_SHIFT)
    source_down = across * turn.sin() + down * turn.cos() + _around_zero(images, 2 * MAX_SHIFT)
    grid = torch.stack([source_across[:, 0], source_down[:, 0]], dim=-1)
    moved = functional.grid_sample(images, grid, mode="bicubic", padding_mode="border", align_corners=False)
    return moved.clamp(0, 1)


def _blur(images: Tensor) -> Tensor:
    """As a face that is far off or out of focus."""
    side = images.shape[-1]
    small = functional.interpolate(images, side // 2, mode="area")
    blurred = functional.interpolate(small, side, mode="bilinear")
    return torch.where(_chosen(images, BLURRED), images.lerp(blurred, _uniform(images, 0.3, 1)), images)


def _relight(images: Tensor) -> Tensor:
    """Light from one side, and another response of the camera."""
    across, down = _coordinates(images)
    log_gain = across * _around_zero(images, MAX_SIDE_LIGHT) + down * _around_zero(images, MAX_SIDE_LIGHT / 2)
    lit = (images * log_gain.exp() * _uniform(images, 0.6, 1.1)).clamp(0, 1)
    return lit ** _around_zero(images, MAX_LOG_GAMMA).exp()


def _add_noise(images: Tensor) -> Tensor:
    noisy = images + torch.randn_like(images) * _uniform(images, 0, MAX_NOISE)
    return torch.where(_chosen(images, NOISY), noisy.clamp(0, 1), images)


def _erase(images: Tensor) -> Tensor:
    """Cover a part with a plain patch, as a hand or a microphone does."""
    across, down = _coordinates(images)
    in_columns = (across - _around_zero(images, 1)).abs() < _uniform(images, *ERASED_SIDES)
    in_rows = (down - _around_zero(images, 1)).abs() < _uniform(images, *ERASED_SIDES)
    covered = in_columns & in_rows & _chosen(images, ERASED)
    return torch.where(covered, _uniform(images, 0.1, 0.8), images)
