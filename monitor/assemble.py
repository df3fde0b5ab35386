"""From names and settings to sources, detectors and pipelines."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from monitor.audio.device import DeviceSource
from monitor.audio.file import SUFFIXES, FileSource, JoinedFiles
from monitor.audio.playback import Playback
from monitor.audio.source import ArraySource, Source
from monitor.audio.timestamps import recording_time
from monitor.bore.detector import BoreDetector
from monitor.bore.tides import TideTable
from monitor.config import Config
from monitor.emotion import profile
from monitor.emotion.tracker import EmotionDetector
from monitor.errors import MonitorError, UsageError
from monitor.learn import modelfile
from monitor.pipeline import Pipeline
from monitor.task import Detector


def load_model(config: Config, path: Path | None = None) -> modelfile.Model:
    """The model at `path`, else the configured one, else the shipped one."""
    if path is None:
        if config.task is None:
            raise UsageError("Say what to listen for: add --task bore or --task emotion.")
        path = getattr(config, config.task).model or modelfile.shipped_path(config.task)
    model = modelfile.load(path)
    if model.task not in ("bore", "emotion"):
        raise MonitorError(f'"{path}" is a model for "{model.task}", which this monitor lacks. Upgrade monitor.')
    if config.task not in (None, model.task):
        raise MonitorError(
            f'"{path}" is a model for {model.task}, not {config.task}. Use --task {model.task}, or another model.'
        )
    return model


def detector(config: Config, model_path: Path | None = None) -> Detector:
    model = load_model(config, model_path)
    if model.task == "emotion":
        return EmotionDetector(model, profile.load(config.emotion.profile) if config.emotion.profile else None)
    bore = config.bore
    tides = TideTable.read(bore.tides, config.site.timezone, bore.tide_tolerance_min) if bore.tides else None
    return BoreDetector(model, hop_s=config.audio.hop_s, sensitivity=bore.sensitivity, tides=tides)


def recording(paths: Sequence[Path], config: Config) -> FileSource | JoinedFiles:
    source = FileSource(paths[0]) if len(paths) == 1 else JoinedFiles(paths)
    source.started = recording_time(paths[0], config.site.timezone)
    return source


def is_file_name(name: str) -> bool:
    path = Path(name)
    return path.is_file() or path.suffix.lower() in SUFFIXES or path.is_absolute() or name.startswith(".")


def live_source(name: str, config: Config) -> Source:
    """A file played in real time, or a device."""
    if name == "-" or "://" in name or (name and Path(name).is_dir()):
        raise UsageError(
            "`monitor run` takes devices and files, and no stream or folder. `monitor analyze` reads a folder."
        )
    if is_file_name(name):
        return Playback(recording([Path(name)], config))
    return DeviceSource(name, channel=config.audio.channel, buffer_s=config.audio.buffer_s, zone=config.site.timezone)


def pipeline(source: Source, detector: Detector, config: Config) -> Pipeline:
    return Pipeline(source, detector, hop_s=config.audio.hop_s, channel=config.audio.channel)


def warm_up(detector: Detector) -> None:
    """Compile or load every kernel now, and not when the first window is due."""
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * 16_000).astype(np.float32)
    source = ArraySource("noise", noise, 16_000)
    source.started = datetime.now(UTC)  # or a tide table would warn that its time is unknown
    for _ in Pipeline(source, detector).updates():
        pass
