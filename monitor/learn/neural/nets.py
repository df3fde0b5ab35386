"""A network to and from one flat array, and its use on the CPU."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from monitor.core.arrays import Floats
from monitor.learn.neural import CLASSIFIERS
from monitor.learn.neural.convlstm import Cutter, PictureNet
from monitor.learn.neural.crnn import WaveformNet

STEPS_HEARD = 5  # a window's PAD is the mean of its last second


def has_bfloat16() -> bool:
    """Whether the processor has instructions for it."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def build(kind: str, n_outputs: int) -> WaveformNet | PictureNet:
    return WaveformNet(kind, n_outputs) if kind in CLASSIFIERS else PictureNet(kind, n_outputs)


def _tensors(net: nn.Module) -> list[Tensor]:
    return [tensor for _, tensor in sorted(net.state_dict().items()) if tensor.is_floating_point()]


def flatten(net: nn.Module) -> Floats:
    return torch.cat([tensor.flatten() for tensor in _tensors(net)]).cpu().numpy()


def fill(net: nn.Module, weights: Floats) -> None:
    sizes = [tensor.numel() for tensor in _tensors(net)]
    if weights.shape != (sum(sizes),):
        raise ValueError("the weights do not fit the network")
    for tensor, part in zip(_tensors(net), torch.split(torch.tensor(weights), sizes), strict=True):
        tensor.copy_(part.view(tensor.shape))


def restore(kind: str, n_outputs: int, weights: Floats) -> WaveformNet | PictureNet:
    net = build(kind, n_outputs).eval()
    fill(net, weights)
    return net


def listener(net: WaveformNet | PictureNet) -> Callable[[Floats], Floats]:
    """Scores the windows of one stream, in order. One at a time, so that block size changes no result."""
    if isinstance(net, WaveformNet):
        return torch.inference_mode()(lambda row: net(torch.tensor(row)[None])[0].numpy())
    cutter, state, outputs = Cutter(), net.at_rest(1), list[Tensor]()

    @torch.inference_mode()
    def listen(row: Floats) -> Floats:
        nonlocal state, outputs
        patches, follows = cutter.cut(torch.tensor(row))
        if not follows:
            state, outputs = net.at_rest(1), []
        if len(patches):
            news, state = net(patches[None], state)
            outputs = [*outputs, *news[0]][-STEPS_HEARD:]
        return np.asarray(torch.stack(outputs).mean(dim=0).numpy())

    return listen
