"""From names and settings to sources, detectors and pipelines."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from monitor.audio.file import BLOCK_VALUES, FileSource
from monitor.audio.source import ArraySource
from monitor.audio.timestamps import recording_time
from monitor.bore.approach import SLOT_S
from monitor.bore.processor import BoreTask
from monitor.bore.sound import FRONT
from monitor.bore.tides import TideTable
from monitor.config.schema import NAMED_MODELS, Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError, UsageError
from monitor.learn import modelfile
from monitor.learn.neural import CLASSIFIERS, TRACKERS
from monitor.pipeline.pipeline import Observer, Pipeline
from monitor.pipeline.task import Task

if TYPE_CHECKING:
    from monitor.emotion.features.inputs import Tables


def load_model(config: Config, path: Path | None = None) -> modelfile.Model:
    """The model at `path`, else the configured one, else the shipped one."""
    if path is None:
        if config.task is None:
            raise UsageError("Say what to listen for: add --task bore or --task emotion.")
        path = getattr(config, config.task).model or modelfile.shipped_path(config.task)
    if (name := str(path).lower()) in NAMED_MODELS and not path.is_file():
        path = modelfile.shipped_path(name)
    elif name in CLASSIFIERS + TRACKERS and not path.is_file():
        raise UsageError(
            f"No {name} model is shipped. Make one with `monitor train DATA --task emotion --method {name}`."
        )
    model = modelfile.load(path)
    if model.task not in ("bore", "emotion"):
        raise MonitorError(f'"{path}" is a model for "{model.task}", which this monitor lacks. Upgrade monitor.')
    if config.task not in (None, model.task):
        raise MonitorError(
            f'"{path}" is a model for {model.task}, not {config.task}. Use --task {model.task}, or another model.'
        )
    return model


def detector(config: Config, model_path: Path | None = None) -> Task:
    return Recipe.of(load_model(config, model_path), config).build()


@dataclass(frozen=True)
class Recipe:
    """All that makes a detector, as plain data that can go to a worker on another computer."""

    model: modelfile.Model
    hop_s: float
    sensitivity: float
    tides: TideTable | None = None
    profile: "Tables | None" = None

    @classmethod
    def of(cls, model: modelfile.Model, config: Config) -> "Recipe":
        bore, plain = config.bore, cls(model, config.audio.hop_s, config.bore.sensitivity)
        if model.task == "bore" and bore.tides:
            return replace(plain, tides=TideTable.read(bore.tides, config.site.timezone, bore.tide_tolerance_min))
        if model.task == "emotion" and config.emotion.profile:
            from monitor.emotion import profile

            return replace(plain, profile=profile.load(config.emotion.profile))
        return plain

    @cached_property
    def key(self) -> str:
        """Equal for recipes that give equal records."""
        profile = self.profile and {name: mean.tolist() for name, mean in self.profile.items()}
        settings = self.model.checksum, self.model.settings, self.hop_s, self.sensitivity, self.tides, profile
        return hashlib.sha256(ascii(settings).encode()).hexdigest()

    def build(self) -> Task:
        if self.model.task == "bore":
            return BoreTask(self.model, hop_s=self.hop_s, sensitivity=self.sensitivity, tides=self.tides)
        from monitor.emotion.processor import EmotionTask

        return EmotionTask(self.model, self.profile)


def recording(path: Path, config: Config, block_values: int = BLOCK_VALUES) -> FileSource:
    source = FileSource(path, block_values=block_values)
    source.started = recording_time(path, config.site.timezone)
    return source


def pipeline(name: str, clock: Clock, detector: Task, config: Config, observers: Sequence[Observer] = ()) -> Pipeline:
    return Pipeline(name, detector, clock, hop_s=config.audio.hop_s, channel=config.audio.channel, observers=observers)


def warm_up(detector: Task) -> None:
    """Compile or load every kernel now, and not when the first window is due."""
    noise = np.random.default_rng(0).normal(0, 0.01, 20 * 24_000).astype(np.float32)
    noise[-3 * 24_000 :] *= 10  # only a rise reaches the SVM
    pipeline = Pipeline("noise", detector, Clock(time.time()), observers=[lambda update: []])
    for _ in pipeline.play(ArraySource("noise", noise, 24_000)):
        pass


def grid_s(config: Config) -> float:
    """A task that begins at a multiple of this has the windows, and the background slots, of one that began at 0."""
    hop_s = round(config.audio.hop_s * FRONT.rate_hz) / FRONT.rate_hz
    return hop_s * round(SLOT_S / config.audio.hop_s)
