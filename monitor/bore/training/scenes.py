"""The simulated scenes that ship beside the bore model, against which `train` checks each new one.

The file is a NumPy archive with a JSON header, and holds features and no audio. The shipped model must not have
learnt from its scenes. To fit hundreds of them, only every few eligible windows are kept, as rounded float16.
"""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from monitor.bore.classifier import LOWEST_MARGIN, margins_of
from monitor.bore.methods import Method
from monitor.bore.training.evaluation import LATE_S
from monitor.bore.training.examples import Bore, Example
from monitor.core.arrays import Doubles, Flags, Floats
from monitor.core.errors import MonitorError
from monitor.core.files import atomic_write
from monitor.learn import modelfile
from monitor.learn.machine import KernelMachine

MAX_BYTES = 3_000_000
STRIDE = 10  # one eligible window in so many is kept. Margins are smoothed over nearly as many.
STEPS_PER_DEVIATION = 8  # or up to twice as many: what a feature is rounded to, so that the file compresses


class _SceneHeader(BaseModel):
    """One scene's entry in the header."""

    name: str
    group: str
    windows: int
    bores: list[Bore]


class _Header(BaseModel):
    """The JSON header of the file."""

    version: Literal[1]
    features: dict[str, Any]
    stride: int
    scenes: list[_SceneHeader]


class CheckScene(Example):
    """A scene as it is read back. It can be scored, but its `features` are only those of the `kept` windows."""

    kept: Flags  # (windows,)

    def margins(self, machine: KernelMachine) -> Doubles:
        """(windows,): the SVM's margins, interpolated between the windows that were kept."""
        margins = margins_of(machine, self.kept, self.features)
        if not self.kept.any():
            return margins
        ends_s = self.times_s[:, 1]
        return np.where(self.eligible, np.interp(ends_s, ends_s[self.kept], margins[self.kept]), LOWEST_MARGIN)


class SceneName(NamedTuple):
    """The two parts of a name such as "camera: train"."""

    condition: str
    kind: str

    @classmethod
    def parse(cls, name: str) -> "SceneName":
        condition, _, kind = name.partition(": ")
        return cls(condition, kind)

    def __str__(self) -> str:
        return f"{self.condition}: {self.kind}"


def condition_of(scene: Example) -> str:
    return SceneName.parse(scene.name).condition


def shipped_path() -> Path:
    return modelfile.shipped_path("bore").with_name("scenes.npz")


def write(examples: Sequence[Example], method: Method, path: Path) -> None:
    """Store examples that are named "condition: kind". A scene with a bore ends once an alert would be too late."""
    headers = []
    times_s = []
    levels_db = []
    eligible = []
    features = []
    for example in examples:
        windows = _windows_that_count(example)
        headers.append(_SceneHeader(name=example.name, group=example.group, windows=windows, bores=example.bores))
        times_s.append(example.times_s[:windows])
        levels_db.append(example.levels_db[:windows])
        eligible.append(example.eligible[:windows])
        is_kept = _kept(eligible[-1], STRIDE)[eligible[-1]]
        features.append(example.features[np.flatnonzero(is_kept)])

    header = _Header(version=1, features=method.features.record(), stride=STRIDE, scenes=headers)
    content = io.BytesIO()
    np.savez_compressed(
        content,
        header=np.frombuffer(header.model_dump_json().encode(), np.uint8),
        times_s=np.concatenate(times_s),
        levels_db=np.concatenate(levels_db).round().astype(np.float16),
        eligible=np.concatenate(eligible),
        features=np.asfortranarray(_rounded(np.concatenate(features)), np.float16),  # columns compress better
    )
    if content.tell() > MAX_BYTES:
        fitting = len(examples) * MAX_BYTES // content.tell()
        raise MonitorError(f"These scenes take over {MAX_BYTES / 1e6:g} MB. Keep about {fitting} of them.")
    atomic_write(path, content.getvalue())


def read(path: Path, method: Method) -> list[CheckScene]:
    """The file's scenes, which must have been made with this method."""
    try:
        with np.load(path) as archive:
            header = _Header.model_validate_json(archive["header"].tobytes())
            if header.features != method.features.record():
                raise MonitorError(f'"{path}" does not belong to the shipped model. Install monitor again.')
            return _scenes_of(header, dict(archive))
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile, zlib.error):
        raise MonitorError(f'"{path}" is missing or damaged. Install monitor again.') from None


def _scenes_of(header: _Header, arrays: dict[str, Any]) -> list[CheckScene]:
    scenes = []
    first_window = 0
    first_row = 0
    for entry in header.scenes:
        windows = slice(first_window, first_window + entry.windows)
        eligible = arrays["eligible"][windows]
        kept = _kept(eligible, header.stride)
        rows = slice(first_row, first_row + int(kept.sum()))
        scene = CheckScene(
            name=entry.name,
            group=entry.group,
            times_s=arrays["times_s"][windows],
            levels_db=arrays["levels_db"][windows].astype(np.float32),
            eligible=eligible,
            features=np.ascontiguousarray(arrays["features"][rows], np.float32),
            bores=entry.bores,
        )
        scene.kept = kept
        scenes.append(scene)
        first_window = windows.stop
        first_row = rows.stop
    return scenes


def _windows_that_count(example: Example) -> int:
    if not example.bores:
        return len(example.times_s)
    too_late_s = max(bore.passage_s for bore in example.bores) + LATE_S
    return int(np.searchsorted(example.times_s[:, 1], too_late_s, side="right"))


def _kept(eligible: Flags, stride: int) -> Flags:
    """(windows,): every `stride`th eligible window, counted back from the last."""
    kept = np.zeros_like(eligible)
    kept[np.flatnonzero(eligible)[::-stride]] = True
    return kept


def _rounded(features: Floats) -> Floats:
    """(windows, features), each feature in steps of a power of two, which leaves float16's last bits zero."""
    deviations = np.maximum(features.std(axis=0), 1e-6)
    steps = 2 ** np.floor(np.log2(deviations / STEPS_PER_DEVIATION))
    rounded: Floats = np.round(features / steps) * steps
    return rounded
