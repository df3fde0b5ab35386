"""The state of a training after each epoch, in the user's cache folder. The same training finds it again."""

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

KEPT = 24


class Checkpoint:
    def __init__(self, recipe: object, arrays: Iterable[NDArray[Any]]) -> None:
        key = zlib.crc32(repr((__version__, recipe)).encode())
        for array in arrays:
            key = zlib.crc32(np.ascontiguousarray(array).data, key)
        self._path = platformdirs.user_cache_path("monitor") / "checkpoints" / f"{key:08x}.safetensors"
        self.losses: list[float] = []  # held out, of each epoch so far
        self.best: Floats = np.empty(0, np.float32)  # the weights at the least of them

    def resume(self, net: torch.nn.Module, optimiser: torch.optim.Optimizer) -> None:
        try:
            with safetensors.safe_open(self._path, "pt") as file:
                losses = json.loads(file.metadata()["losses"])
                tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
        except (OSError, safetensors.SafetensorError):
            return
        self.losses, self.best = losses, tensors.pop("best").numpy()
        nets.fill(net, tensors.pop("latest").numpy())
        saved = optimiser.state_dict()
        for name, tensor in tensors.items():
            index, part = name.split(" ")
            saved["state"].setdefault(int(index), {})[part] = tensor
        optimiser.load_state_dict(saved)

    def add_epoch(self, loss: float, net: torch.nn.Module, optimiser: torch.optim.Optimizer) -> None:
        latest = nets.flatten(net)
        if not self.losses or loss < min(self.losses):
            self.best = latest
        self.losses.append(loss)
        tensors = {"best": torch.tensor(self.best), "latest": torch.tensor(latest)}
        for index, parts in optimiser.state_dict()["state"].items():
            tensors |= {f"{index} {part}": tensor.cpu().contiguous() for part, tensor in parts.items()}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        atomic_write(self._path, safetensors.torch.save(tensors, {"losses": json.dumps(self.losses)}))
        for old in sorted(self._path.parent.glob("*.safetensors"), key=lambda path: path.stat().st_mtime)[:-KEPT]:
            old.unlink(missing_ok=True)
