"""A network to and from one flat array, and its use on the CPU."""

from collections import deque
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from monitor.core.arrays import Floats
from monitor.learn.neural import CLASSIFIERS, logmel
from monitor.learn.neural.convlstm import RecurrentNet
from monitor.learn.neural.crnn import WaveformNet

AVERAGED_STEPS = 5  # a window's output is the mean over its last second


def has_bfloat16() -> bool:
    """Whether the processor has instructions for it."""
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def build(kind: str, n_outputs: int) -> WaveformNet | RecurrentNet:
    """An untrained network."""
    if kind in CLASSIFIERS:
        return WaveformNet(kind, n_outputs)
    return logmel.build(kind, n_outputs)


def _stored_tensors(net: nn.Module) -> list[Tensor]:
    return [tensor for _, tensor in sorted(net.state_dict().items()) if tensor.is_floating_point()]


def flatten(net: nn.Module) -> Floats:
    """(parameters,): every weight and running statistic, in order of name."""
    return torch.cat([tensor.flatten() for tensor in _stored_tensors(net)]).cpu().numpy()


def load_weights(net: nn.Module, weights: Floats) -> None:
    """The inverse of `flatten`."""
    tensors = _stored_tensors(net)
    sizes = [tensor.numel() for tensor in tensors]
    if weights.shape != (sum(sizes),):
        raise ValueError("the weights do not fit the network")
    parts = torch.split(torch.tensor(weights), sizes)
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view(tensor.shape))


def restore(kind: str, n_outputs: int, weights: Floats) -> WaveformNet | RecurrentNet:
    """A trained network, in evaluation mode."""
    net = build(kind, n_outputs).eval()
    load_weights(net, weights)
    return net


def stream_scorer(net: WaveformNet | RecurrentNet) -> Callable[[Floats], Floats]:
    """A function from each window's row of one stream, in order, to its outputs, (outputs,).

    It takes one window at a time, so that block size changes no result.
    """
    if isinstance(net, WaveformNet):
        return partial(_score_waveform, net)
    return _LogMelScorer(net).score


@torch.inference_mode()
def _score_waveform(net: WaveformNet, row: Floats) -> Floats:
    logits: Tensor = net(torch.tensor(row)[None])
    return logits[0].numpy()


class _LogMelScorer:
    """Runs a recurrent network along one stream. A break in the stream resets its state."""

    def __init__(self, net: RecurrentNet) -> None:
        self._net = net
        self._cutter = logmel.PatchCutter()
        self._state = net.initial_state(1)
        self._latest_outputs: deque[Tensor] = deque(maxlen=AVERAGED_STEPS)

    @torch.inference_mode()
    def score(self, row: Floats) -> Floats:
        patches, continuous = self._cutter.cut(torch.tensor(row))
        if not continuous:
            self._state = self._net.initial_state(1)
            self._latest_outputs.clear()
        if len(patches):
            outputs, self._state = self._net(patches[None], self._state)
            self._latest_outputs.extend(outputs[0])
        return torch.stack(list(self._latest_outputs)).mean(dim=0).numpy()
