"""The state of a training run after each epoch, in the user's cache folder. The same run finds it again."""

import json
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import platformdirs
import safetensors
import safetensors.torch
import torch
from numpy.typing import NDArray

from monitor import __version__
from monitor.core.arrays import Floats
from monitor.core.files import atomic_write
from monitor.learn.neural import nets

MAX_CHECKPOINTS = 24


class Checkpoint:
    """One run's file: the latest and the best weights, the optimiser's state, and the loss of each epoch.

    The file is named by a checksum of the run's settings and training data.
    """

    def __init__(self, settings: object, data: Iterable[NDArray[Any]]) -> None:
        key = zlib.crc32(repr((__version__, settings)).encode())
        for array in data:
            key = zlib.crc32(np.ascontiguousarray(array).data, key)
        self._path = platformdirs.user_cache_path("monitor") / "checkpoints" / f"{key:08x}.safetensors"
        self.losses: list[float] = []  # on the held-out examples, after each epoch so far
        self.best: Floats = np.empty(0, np.float32)  # (parameters,): the weights at the least of them

    def resume(self, net: torch.nn.Module, optimiser: torch.optim.Optimizer) -> None:
        """Put the net and the optimiser back as they were after the last epoch, if there is a readable file."""
        try:
            with safetensors.safe_open(self._path, "pt") as file:
                losses = json.loads(file.metadata()["losses"])
                names = file.keys()
                tensors = {name: file.get_tensor(name).clone() for name in names}
        except (OSError, safetensors.SafetensorError):
            return
        self.losses = losses
        self.best = tensors.pop("best").numpy()
        nets.load_weights(net, tensors.pop("latest").numpy())
        optimiser_state = optimiser.state_dict()
        for name, tensor in tensors.items():
            index, part = name.split(" ")
            parameter_state = optimiser_state["state"].setdefault(int(index), {})
            parameter_state[part] = tensor
        optimiser.load_state_dict(optimiser_state)

    def add_epoch(self, loss: float, net: torch.nn.Module, optimiser: torch.optim.Optimizer) -> None:
        """Record an epoch's held-out loss, and write the file."""
        latest = nets.flatten(net)
        if not self.losses or loss < min(self.losses):
            self.best = latest
        self.losses.append(loss)
        tensors = {"best": torch.tensor(self.best), "latest": torch.tensor(latest)}
        for index, parameter_state in optimiser.state_dict()["state"].items():
            for part, tensor in parameter_state.items():
                tensors[f"{index} {part}"] = tensor.cpu().contiguous()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        atomic_write(self._path, safetensors.torch.save(tensors, {"losses": json.dumps(self.losses)}))
        self._delete_oldest()

    def _delete_oldest(self) -> None:
        paths = sorted(self._path.parent.glob("*.safetensors"), key=lambda path: path.stat().st_mtime)
        for path in paths[:-MAX_CHECKPOINTS]:
            path.unlink(missing_ok=True)
