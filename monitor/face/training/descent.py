"""Gradient descent on the squared error along streams of frames, with the state carried from batch to batch."""

import logging
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from monitor.core.arrays import Ints
from monitor.learn.neural import nets
from monitor.learn.neural.convlstm import RecurrentNet, State

STEPS = 8  # of each stream in a batch
RESTARTS = 0.4  # the share of streams that start afresh in a batch, so that a first frame is scored well too
WARM_UP = 0.1  # of the batches, over which the learning rate rises
WEIGHT_DECAY = 0.02
MAX_GRADIENT_NORM = 1.0
REPORTS = 5  # of the loss, in each descent

Forward = Callable[[Tensor, State], tuple[Tensor, State]]

log = logging.getLogger(__name__)


class Frames(NamedTuple):
    """What a descent learns from."""

    inputs: Tensor  # (frames, ...): crops, or the trunk's maps of them
    targets: Tensor  # (frames, 2): NaN where there is no label
    draw_run: Callable[[], Ints]  # gives the indices of some frames that follow each other, (steps,)


class Descent(NamedTuple):
    """How long and how fast a network learns."""

    name: str  # for the log
    batches: int
    streams: int  # in a batch
    learning_rate: float  # at its peak


def autocast() -> torch.autocast:
    """Computes in bfloat16 where the processor has instructions for it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=nets.has_bfloat16())


@torch.no_grad()
def trunk_maps(trunk: nn.Module, crops: Tensor) -> Tensor:
    """(crops, side, side) to (crops, *MAP_SHAPE), in float16."""
    with autocast():
        parts = [trunk(part[:, None]).half() for part in torch.split(crops, 64)]
    return torch.cat(parts)


def fit_head(net: RecurrentNet, frames: Frames, descent: Descent) -> None:
    """Train all but the trunk, on frames whose inputs are its maps."""
    parameters = [parameter for name, parameter in net.named_parameters() if not name.startswith("trunk.")]
    descend(net, net.run_head, parameters, frames, descent)


def descend(
    net: RecurrentNet, forward: Forward, parameters: Iterable[nn.Parameter], frames: Frames, descent: Descent
) -> None:
    """Train `parameters`. The network stays in evaluation mode, so its batch norms keep their statistics.

    Each stream is one run after another. It often keeps its state between them, so the network learns to forget.
    """
    optimiser = torch.optim.AdamW(parameters, weight_decay=WEIGHT_DECAY, fused=True)
    group = optimiser.param_groups[0]
    waiting = [np.empty(0, np.int64)] * descent.streams  # each stream's coming frames
    state = net.initial_state(descent.streams)
    losses = []
    torch.set_flush_denormal(True)  # gradients fade into subnormal numbers, which are slow
    try:
        for batch in range(1, descent.batches + 1):
            progress = batch / (descent.batches + 1)
            group["lr"] = descent.learning_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
            indices = _next_frames(waiting, frames.draw_run)
            with autocast():
                outputs, state = forward(frames.inputs[indices].float(), _restart_some(state))
            loss = _squared_error(outputs, frames.targets[indices])
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(group["params"], MAX_GRADIENT_NORM)
            optimiser.step()
            losses.append(loss.item())
            if len(losses) * REPORTS >= descent.batches or batch == descent.batches:
                log.info("%s: batch %d of %d, MSE %.3f.", descent.name, batch, descent.batches, np.mean(losses))
                losses.clear()
    finally:
        torch.set_flush_denormal(False)


def _next_frames(waiting: list[Ints], draw_run: Callable[[], Ints]) -> Tensor:
    """Take the indices of a batch, (streams, STEPS), from the front of `waiting`."""
    rows = []
    for stream, indices in enumerate(waiting):
        while len(indices) < STEPS:
            indices = np.concatenate([indices, draw_run()])
        rows.append(indices[:STEPS])
        waiting[stream] = indices[STEPS:]
    return torch.tensor(np.stack(rows))


def _restart_some(state: State) -> State:
    restarted = torch.rand(len(state[0])) < RESTARTS
    carried = [part.detach().clone() for part in state]
    for part in carried:
        part[restarted] = 0
    return carried


def _squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """The mean over the labelled values, or 0 if there are none."""
    is_labelled = ~targets.isnan()
    errors = outputs[is_labelled] - targets[is_labelled]
    return errors.square().sum() / max(len(errors), 1)
