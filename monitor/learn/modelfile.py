"""The model file: safetensors arrays under a JSON header. Nothing in it is code. See docs/architecture.md."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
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
from monitor.learn import kinds
from monitor.learn.stages import Network, Stage
from monitor.pipeline.windows import WINDOW_S

VERSION = 1
MAX_BYTES = 256 << 20
_METADATA_KEY = "monitor"

S = TypeVar("S", bound=BaseModel)


@dataclass(frozen=True)
class FeatureSet:
    """What a model is fed. Raise `revision` with any change to the values, and keep the old one working."""

    name: str
    revision: int
    front: FrontEnd
    names: Sequence[str] | range  # a range, where the columns are too many to name
    window_s: float = WINDOW_S

    def record(self) -> dict[str, Any]:
        """What a model file stores of it, as it reads back from JSON."""
        return {
            "name": self.name,
            "revision": self.revision,
            "window_s": self.window_s,
            "front_end": asdict(self.front) | {"extras": list(self.front.extras)},
            "names": len(self.names) if isinstance(self.names, range) else list(self.names),
        }


class _StageHeader(BaseModel):
    """One stage's entry in the header."""

    name: str
    kind: str
    inputs: tuple[str, ...]


class _Header(BaseModel):
    """The JSON header of a model file, less its version."""

    task: str
    features: list[dict[str, Any]]
    stages: list[_StageHeader]
    settings: dict[str, Any]
    about: str
    checksum: int


@dataclass(frozen=True)
class Model:
    """The contents of a model file, for any task."""

    task: str
    features: list[dict[str, Any]]  # FeatureSet.record() of each set that it reads
    network: Network
    settings: dict[str, Any]  # the task's own: classes, thresholds
    about: str
    origin: str = field(default="the model", compare=False)  # for messages
    checksum: int = field(default=0, compare=False)  # of its arrays, once it has been saved and loaded

    def feature_sets(self, known: Iterable[FeatureSet]) -> list[FeatureSet]:
        """The sets among `known` that the model learnt on. It is refused unless each of its sets matches exactly."""
        found = [candidate for candidate in known if candidate.record() in self.features]
        if not found or len(found) != len(self.features):
            raise self.unknown_features()
        return found

    def unknown_features(self) -> MonitorError:
        """The error for a model that learnt on other features than its task computes."""
        return MonitorError(
            f'"{self.origin}" learnt on features that this version of monitor does not compute. '
            "Upgrade monitor, or train the model again."
        )

    def check_wiring(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
        """Refuse the model unless every stage fits what feeds it, and the outputs exist.

        Both arguments map a name to its number of columns.
        """
        widths = dict(inputs)
        for name, stage in self.network.items():
            if any(source not in widths for source in stage.inputs):
                raise self.damaged()
            n_inputs, n_outputs = stage.machine.shape
            if sum(widths[source] for source in stage.inputs) != n_inputs:
                raise self.damaged()
            widths[name] = n_outputs
        if any(widths.get(name) != width for name, width in outputs.items()):
            raise self.damaged()

    def damaged(self) -> MonitorError:
        """The error for a task to raise when the model makes no sense to it."""
        return _damaged(self.origin)

    def read_settings(self, schema: type[S]) -> S:
        try:
            return schema.model_validate(self.settings)
        except ValueError:
            raise self.damaged() from None


def shipped_path(name: str) -> Path:
    """The file of a shipped model. In a wheel, models/ is inside the package. In a checkout, it is beside it."""
    package = Path(__file__).parents[1]
    folder = package / "models"
    if not folder.is_dir():
        folder = package.parent / "models"
    return folder / name / "model.safetensors"


def save(model: Model, path: Path) -> None:
    """Write the file whole, or leave the old one as it was."""
    arrays: dict[str, Floats] = {}
    stages = []
    for name, stage in model.network.items():
        stages.append(_StageHeader(name=name, kind=stage.machine.stored_kind(), inputs=stage.inputs))
        for part, array in stage.machine.to_arrays().items():
            is_half = np.asarray(array).dtype == np.float16
            arrays[f"{name}.{part}"] = np.ascontiguousarray(array, np.float16 if is_half else np.float32)
    header = _Header(
        task=model.task,
        features=model.features,
        stages=stages,
        settings=model.settings,
        about=model.about,
        checksum=_checksum(arrays),
    )
    metadata = {_METADATA_KEY: json.dumps({"version": VERSION, **header.model_dump()})}
    atomic_write(path, safetensors.numpy.save(arrays, metadata))


def load(path: Path) -> Model:
    """Read and check a model file. The kinds of its stages must have been registered."""
    try:
        header, arrays = _read(path)
        network = {stage.name: _restore_stage(stage, arrays, path) for stage in header.stages}
    except OSError as error:
        raise MonitorError(f'Cannot read the model "{path}": {error.strerror or error}. Check the path.') from None
    except (safetensors.SafetensorError, KeyError, RecursionError, TypeError, ValueError):
        raise _damaged(path) from None
    return Model(header.task, header.features, network, header.settings, header.about, str(path), header.checksum)


def _read(path: Path) -> tuple[_Header, dict[str, Floats]]:
    if path.stat().st_size > MAX_BYTES or not path.is_file():
        raise MonitorError(f'"{path}" is not a file of at most {MAX_BYTES >> 20} MB. Give a monitor model.')
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata() or {}
        content = json.loads(metadata[_METADATA_KEY])
        if content["version"] > VERSION:
            raise MonitorError(
                f'"{path}" has model format {content["version"]}, and this monitor reads up to {VERSION}. '
                "Upgrade monitor."
            )
        header = _Header.model_validate(content)
        names = file.keys()
        arrays = {name: file.get_tensor(name) for name in names}
    for array in arrays.values():
        if array.dtype not in (np.float16, np.float32) or not np.isfinite(array).all():
            raise _damaged(path)
    if _checksum(arrays) != header.checksum:
        raise _damaged(path)
    return header, arrays


def _restore_stage(stage: _StageHeader, arrays: dict[str, Floats], path: Path) -> Stage:
    machine_type = kinds.find(stage.kind)
    if machine_type is None:
        raise MonitorError(
            f'"{path}" has a stage of the unknown kind {json.dumps(stage.kind[:40])}. '
            "Upgrade monitor, or import the package that defines that kind."
        )
    prefix = f"{stage.name}."
    own_arrays = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    return Stage(machine_type.from_arrays(stage.kind, own_arrays), stage.inputs)


def is_model(path: Path) -> bool:
    """Whether the file begins as a model does, whatever its version or state."""
    opening = f'{{"__metadata__":{{"{_METADATA_KEY}":'.encode()
    with path.open("rb") as file:
        return opening in file.read(64)


def _checksum(arrays: dict[str, Floats]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def _damaged(path: object) -> MonitorError:
    return MonitorError(f'"{path}" is damaged or not a monitor model. Copy it again, or leave out --model.')
