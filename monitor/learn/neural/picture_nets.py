"""A network for pictures to and from named arrays, and its use on the CPU."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray

from monitor.core.arrays import Floats
from monitor.learn.neural import trunks
from monitor.learn.neural.convlstm import RecurrentNet


def build(trunk: str, head: str, n_outputs: int) -> RecurrentNet:
    """An untrained network, in evaluation mode."""
    return RecurrentNet(trunks.Trunk(trunk), trunks.MAP_SHAPE, head, n_outputs).eval()


def to_arrays(net: RecurrentNet) -> dict[str, NDArray[Any]]:
    """Its weights by name. Filters and matrices, which are nearly all of it, are rounded to float16."""
    arrays = {}
    for name, tensor in net.state_dict().items():
        if tensor.is_floating_point():
            stored_type = torch.float16 if tensor.ndim > 1 else torch.float32
            arrays[name] = tensor.to(stored_type, copy=True, memory_format=torch.contiguous_format).numpy()
    return arrays


def restore(trunk: str, head: str, arrays: Mapping[str, NDArray[Any]]) -> RecurrentNet:
    """The inverse of `to_arrays`. It raises ValueError if the arrays are not those of such a network."""
    net = build(trunk, head, len(arrays["dense.bias"]))
    try:
        net.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError:
        raise ValueError("the weights do not fit the network") from None
    return net


def for_scoring(trunk: str, head: str, arrays: Mapping[str, NDArray[Any]]) -> RecurrentNet:
    """As `restore`, but faster, and no longer fit to be trained."""
    net = restore(trunk, head, arrays)
    trunks.fold_batch_norms(net)
    return net.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


class PictureScorer:
    """Runs a network along one stream. It takes one crop at a time, so that block size changes no result."""

    def __init__(self, net: RecurrentNet) -> None:
        self._net = net
        self._state = net.initial_state(1)

    @torch.inference_mode()
    def score(self, crop: Floats) -> Floats:
        """The next crop, (side, side), in grey levels from 0 to 255, to (outputs,)."""
        outputs, self._state = self._net(torch.tensor(crop)[None, None], self._state)
        values: Floats = outputs[0, 0].numpy()
        return values
