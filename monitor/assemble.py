"""From names and settings to models, tasks and recordings."""

import hashlib
import pickle
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from monitor import tasks
from monitor.audio.file import BLOCK_VALUES, FileSource
from monitor.audio.live.source import Footage, Sound
from monitor.audio.source import ArraySource, Block
from monitor.audio.timestamps import TimeReader
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError, UsageError
from monitor.core.pictures import Picture
from monitor.learn import modelfile
from monitor.learn.modelfile import Model
from monitor.pipeline.pictures import PicturePipeline
from monitor.pipeline.pipeline import replay
from monitor.pipeline.task import PictureTask, Task
from monitor.tasks import TaskSpec


@dataclass(frozen=True)
class Recipe:
    """All that makes a task, as plain data that can go to a worker on another computer."""

    spec: TaskSpec
    model: Model | None
    hop_s: float
    inputs: dict[str, Any]  # see `TaskSpec.read_inputs`

    @classmethod
    def of(cls, config: Config, model_path: Path | None = None) -> "Recipe":
        """A model implies its task."""
        if config.task:
            tasks.get(config.task).require()
        if model_path is None and not _chosen_spec(config).models and not _configured_model(config):
            model = None
            spec = _chosen_spec(config)
        else:
            model = load_model(config, model_path)
            spec = tasks.get(model.task)
            spec.require()
        return cls(spec, model, config.audio.hop_s, spec.read_inputs(config))

    @cached_property
    def key(self) -> str:
        """Recipes with equal keys give equal records."""
        model = self.model and (self.model.checksum, self.model.settings)
        return hashlib.sha256(pickle.dumps((self.spec.name, model, self.hop_s, self.inputs))).hexdigest()

    def build(self) -> Task:
        return self.spec.build(self.model, self.hop_s, self.inputs)


def load_task(config: Config, model_path: Path | None = None) -> Task:
    return Recipe.of(config, model_path).build()


def load_model(config: Config, path: Path | None = None) -> Model:
    """The model at `path`, else the configured one, else the shipped one."""
    path = path or _configured_model(config)
    path = _find_model(path) if path else modelfile.shipped_path(_chosen_spec(config).models[0])
    model = modelfile.load(path)
    if model.task not in tasks.names():
        raise MonitorError(f'"{path}" is a model for "{model.task}", which this monitor lacks. Upgrade monitor.')
    if config.task not in (None, model.task):
        raise MonitorError(
            f'"{path}" is a model for {model.task}, not {config.task}. Use --task {model.task}, or another model.'
        )
    return model


def _chosen_spec(config: Config) -> TaskSpec:
    if config.task is None:
        raise UsageError(f"Say what to listen for: add {tasks.as_flags()}.")
    return tasks.get(config.task)


def _configured_model(config: Config) -> Path | None:
    path: Path | None = getattr(config, _chosen_spec(config).name).model
    return path


def _find_model(path: Path) -> Path:
    """A file, or else the shipped model of that name."""
    if path.is_file():
        return path
    name = str(path).lower()
    for spec in tasks.all_specs():
        if name in spec.models:
            return modelfile.shipped_path(name)
        if explanation := spec.explain_unshipped(name):
            raise UsageError(explanation)
    return path


def recording(path: Path, config: Config, block_values: int = BLOCK_VALUES) -> FileSource:
    """A file, with its clock time."""
    source = FileSource(path, block_values=block_values)
    source.started = TimeReader.of(config).read(path)
    return source


def warm_up(task: Task) -> None:
    """Compile or load every kernel now, and not when the first window is due."""
    task.warm_up()
    rate_hz = 24_000
    noise = np.random.default_rng(0).normal(0, 0.01, 20 * rate_hz).astype(np.float32)
    noise[-3 * rate_hz :] *= 10  # a task may leave steady sound unscored
    if isinstance(task, PictureTask):
        sounds = [Sound(rate_hz, 0.0, Block(0, noise[:, None]))] if task.hears else []
        pipeline = PicturePipeline("noise", task, Clock(), metered=True)
        pipeline.take(Footage(Picture(0.0, np.zeros((240, 320), np.uint8)), sounds))
        return
    source = ArraySource("noise", noise, rate_hz)
    source.started = datetime.fromtimestamp(time.time(), UTC)
    for _ in replay(source, task, metered=True):
        pass
