"""The model file: safetensors arrays under a JSON header. Nothing in it is code. See docs/models.md."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel

from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write
from monitor.dsp.frames import FrontEnd
from monitor.learn.stages import Network, Stage, put_together, take_apart
from monitor.pipeline.windows import WINDOW_S

VERSION = 1
MAX_BYTES = 256 << 20
_HEADER = "monitor"

S = TypeVar("S", bound=BaseModel)


@dataclass(frozen=True)
class FeatureSet:
    """What a model is fed. Raise `revision` with any change to the values, and keep the old one working."""

    name: str
    revision: int
    front: FrontEnd
    names: Sequence[str] | range  # a range, where the columns are too many to name

    def record(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "revision": self.revision,
            "window_s": WINDOW_S,
            "front_end": asdict(self.front) | {"extras": list(self.front.extras)},
            "names": len(self.names) if isinstance(self.names, range) else list(self.names),
        }


class _StageHeader(BaseModel):
    name: str
    kind: str
    inputs: tuple[str, ...]


class _Header(BaseModel):
    task: str
    features: list[dict[str, Any]]
    stages: list[_StageHeader]
    settings: dict[str, Any]
    about: str
    checksum: int


@dataclass(frozen=True)
class Model:
    task: str
    features: list[dict[str, Any]]  # FeatureSet.record() of each set that it reads
    network: Network
    settings: dict[str, Any]  # the task's own: classes, thresholds
    about: str
    origin: str = field(default="the model", compare=False)  # for messages
    checksum: int = field(default=0, compare=False)  # of its arrays, once it has been saved and loaded

    def feature_sets(self, known: Iterable[FeatureSet]) -> list[FeatureSet]:
        """Those that the model learnt on. Anything less than an exact match is refused."""
        found = [candidate for candidate in known if candidate.record() in self.features]
        if not found or len(found) != len(self.features):
            raise MonitorError(
                f'"{self.origin}" learnt on features that this version of monitor does not compute. '
                "Upgrade monitor, or train the model again."
            )
        return found

    def check_wiring(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
        """Given the widths of the inputs, every stage must fit what feeds it, and these outputs must exist."""
        widths = dict(inputs)
        for name, (machine, sources) in self.network.items():
            if not set(sources) <= set(widths) or sum(widths[source] for source in sources) != machine.shape[0]:
                raise self.damaged()
            widths[name] = machine.shape[1]
        if any(widths.get(name) != width for name, width in outputs.items()):
            raise self.damaged()

    def damaged(self) -> MonitorError:
        return _damaged(self.origin)

    def read_settings(self, schema: type[S]) -> S:
        try:
            return schema.model_validate(self.settings)
        except ValueError:
            raise _damaged(self.origin) from None


def shipped_path(task: str) -> Path:
    """In a wheel, models/ is inside the package. In a checkout, it is beside it."""
    package = Path(__file__).parents[1]
    folder = package / "models" if (package / "models").is_dir() else package.parent / "models"
    return folder / task / "model.safetensors"


def save(model: Model, path: Path) -> None:
    arrays, stages = dict[str, Floats](), []
    for name, (machine, inputs) in model.network.items():
        kind, parts = take_apart(machine)
        arrays |= {f"{name}.{part}": np.ascontiguousarray(array, np.float32) for part, array in parts.items()}
        stages.append(_StageHeader(name=name, kind=kind, inputs=inputs))
    header = _Header(
        task=model.task, features=model.features, stages=stages, settings=model.settings, about=model.about,
        checksum=_checksum(arrays),
    )  # fmt: skip
    atomic_write(
        path, safetensors.numpy.save(arrays, {_HEADER: json.dumps({"version": VERSION, **header.model_dump()})})
    )


def load(path: Path) -> Model:
    try:
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise MonitorError(f'"{path}" is not a file of at most {MAX_BYTES >> 20} MB. Give a monitor model.')
        with safetensors.safe_open(path, "numpy") as file:
            content = json.loads((file.metadata() or {})[_HEADER])
            if content["version"] > VERSION:
                raise MonitorError(
                    f'"{path}" has model format {content["version"]}, and this monitor reads up to {VERSION}. '
                    "Upgrade monitor."
                )
            header = _Header.model_validate(content)
            arrays = {name: file.get_tensor(name) for name in list(file.keys())}
        sound = all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays.values())
        if not sound or _checksum(arrays) != header.checksum:
            raise _damaged(path)
        network = {}
        for stage in header.stages:
            prefix = f"{stage.name}."
            parts = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
            network[stage.name] = Stage(put_together(stage.kind, parts), stage.inputs)
    except OSError as error:
        raise MonitorError(f'Cannot read the model "{path}": {error.strerror or error}. Check the path.') from None
    except (safetensors.SafetensorError, KeyError, RecursionError, TypeError, ValueError):
        raise _damaged(path) from None
    return Model(header.task, header.features, network, header.settings, header.about, str(path), header.checksum)


def is_model(path: Path) -> bool:
    """Whether the file begins as a model does, whatever its version or state."""
    with path.open("rb") as file:
        return f'{{"__metadata__":{{"{_HEADER}":'.encode() in file.read(64)


def _checksum(arrays: dict[str, Floats]) -> int:
    return reduce(lambda check, name: zlib.crc32(arrays[name].data, check), sorted(arrays), 0)


def _damaged(path: object) -> MonitorError:
    return MonitorError(f'"{path}" is damaged or not a monitor model. Copy it again, or leave out --model.')
