"""The library: analysing, pushing blocks or pictures into a detector, and running with one's own parts."""

import os
import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from monitor import assemble, tasks
from monitor.audio.live.source import Connected, Footage
from monitor.audio.source import MAX_CHANNELS, Block, Source, check_format
from monitor.audio.timestamps import localise
from monitor.batch.job import Job
from monitor.batch.tally import RecordFilter
from monitor.config import loading
from monitor.config.schema import Config
from monitor.core.arrays import Floats
from monitor.core.clock import Clock
from monitor.core.errors import UsageError, suggest
from monitor.core.parallel import Workers
from monitor.core.records import Record
from monitor.outputs.output import Output
from monitor.pipeline.pictures import PicturePipeline
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.task import PictureTask
from monitor.pipeline.update import Update

__all__ = ["Block", "Detector", "Output", "Update", "VideoDetector", "analyze", "run"]

_BLOCK_VALUES = 1 << 19  # samples times channels that are converted at once

PathLike = str | os.PathLike[str]


class _PushedStream:
    """A pipeline that a program feeds itself, and ends once."""

    _pipeline: Pipeline
    _is_finished = False

    def finish(self) -> list[Record]:
        """The stream is over. Returns what was held back, such as the last window and any event that was still open."""
        if self._is_finished:
            return []
        self._is_finished = True
        return list(self._pipeline.finish().records)


class Detector(_PushedStream):
    """One stream of samples, pushed in blocks of any size. The records do not depend on how it is cut."""

    def __init__(
        self,
        task: str | None = None,
        *,
        rate_hz: int,
        model: PathLike | None = None,
        name: str = "samples",
        started: datetime | None = None,
        **settings: Any,
    ) -> None:
        config = _config(task, settings)
        check_format(name, rate_hz, 1)
        self.task = assemble.load_task(config, _path(model))
        if isinstance(self.task, PictureTask):
            raise UsageError(f"The {self.task.name} task reads video. Give a file, or use a monitor.VideoDetector.")
        clock = Clock.of(started and localise(started, config.site.timezone))
        self._pipeline = Pipeline(name, self.task, clock, channel=config.audio.channel)
        self.name = name
        self._rate_hz = int(rate_hz)
        self._channels = 0  # until the first push
        self._position = 0  # in samples

    def push(self, samples: ArrayLike, *, lost: int = 0) -> list[Record]:
        """The records that these samples bring about. `lost` samples went missing just before them."""
        array = np.asarray(samples)
        channels = _count_channels(array)
        if not self._channels:
            check_format(self.name, self._rate_hz, channels)
            self._pipeline.take(Connected(self._rate_hz, channels, 0.0))
            self._channels = channels
        if channels != self._channels or lost < 0 or self._is_finished:
            raise UsageError("A detector takes one stream: the same channels throughout, in order, until `finish`.")

        self._position += lost
        step = _BLOCK_VALUES // channels
        records: list[Record] = []
        for at in range(0, len(array), step):
            table = _as_table(array[at : at + step])
            records += self._pipeline.take(Block(self._position, table)).records
            self._position += len(table)
        return records


class VideoDetector(_PushedStream):
    """One stream of pictures, pushed at any rate. Five a second are used, as they would be of a video file."""

    def __init__(
        self,
        task: str | None = None,
        *,
        model: PathLike | None = None,
        name: str = "pictures",
        started: datetime | None = None,
        **settings: Any,
    ) -> None:
        from monitor.video.arrays import ArraySampler

        config = _config(task, settings)
        loaded = assemble.load_task(config, _path(model))
        if not isinstance(loaded, PictureTask):
            raise UsageError(f"The {loaded.name} task reads audio. Push samples into a monitor.Detector.")
        if loaded.hears:
            raise UsageError("A VideoDetector takes no sound. To hear a video too, give it to monitor.analyze.")
        self.task = loaded
        self.name = name
        self._pipeline = PicturePipeline(name, loaded, Clock.of(started and localise(started, config.site.timezone)))
        self._sampler = ArraySampler()

    def push(self, pixels: ArrayLike, time_s: float) -> list[Record]:
        """The records that a frame brings about. Their seconds count from the first frame's `time_s`.

        `pixels` are upright uint8: grey of shape (height, width), or RGB or RGBA of shape (height, width, 3 or 4).
        """
        if self._is_finished:
            raise UsageError("A detector takes one stream, until `finish`. Make another.")
        records: list[Record] = []
        for picture in self._sampler.push(pixels, time_s):
            records += self._pipeline.take(Footage(picture)).records
        return records


def analyze(
    audio: PathLike | Iterable[PathLike] | ArrayLike,
    task: str | None = None,
    *,
    rate_hz: int | None = None,
    model: PathLike | None = None,
    continuous: bool = False,
    levels: bool = False,
    jobs: int | None = 1,
    **settings: Any,
) -> list[Record]:
    """The records of a file, a folder or a list of those, as `monitor analyze` gives them, or of samples at `rate_hz`.

    The task's options of that command, such as `per`, are given among the settings. With `jobs=None`, long work is
    spread over every core. The first file that cannot be read raises its error.
    """
    option_keys = [option.key for spec in tasks.all_specs() for option in spec.options("analyze")]
    given = {key: settings.pop(key) for key in option_keys if key in settings}
    if isinstance(audio, Iterator):  # such as that of `Path.glob`, which can be read only once
        audio = list(audio)
    paths = _paths_in(audio, rate_hz)
    if paths is None:
        if continuous or levels:
            raise UsageError("`continuous` and `levels` are for files. Leave them out, or give paths.")
        if rate_hz is None:
            raise UsageError("Samples need their rate. Add rate_hz=.")
        return _analyze_samples(np.asarray(audio), rate_hz, given, task=task, model=model, **settings)

    config = _config(task, settings)
    recipe = assemble.Recipe.of(config, _path(model))
    options = _options(recipe.spec, given, continuous=continuous, levels=levels)
    job = Job(paths, config, recipe, options, Workers(jobs, resume=False))
    records = []
    with closing(job.batches(stop=threading.Event())) as batches:
        for batch in batches:
            if batch.error:
                raise batch.error
            records += batch.records
    job.close()
    return records


def _paths_in(audio: object, rate_hz: int | None) -> list[Path] | None:
    """None if the audio is samples. An empty list is samples only if it has a rate."""
    if isinstance(audio, str | os.PathLike):
        return [Path(audio)]
    if not isinstance(audio, Iterable):
        return None
    paths = []
    for item in audio:
        if not isinstance(item, str | os.PathLike):
            return None
        paths.append(Path(item))
    if not paths and rate_hz:
        return None
    return paths


def _analyze_samples(
    samples: np.ndarray[Any, Any], rate_hz: int, given: dict[str, Any], **keywords: Any
) -> list[Record]:
    """`given` are the task's options, and `keywords` are the detector's."""
    detector = Detector(rate_hz=rate_hz, **keywords)
    spec = tasks.get(detector.task.name)
    record_filter = spec.record_filter(_options(spec, given), detector.task, 1) or RecordFilter()
    records = record_filter.push(detector.name, detector.push(samples) + detector.finish())
    records += record_filter.finish(detector.name, len(samples) / rate_hz)
    record_filter.close()
    return records


def _options(spec: tasks.TaskSpec, given: dict[str, Any], **common: bool) -> Namespace:
    """The task's options of `analyze`, as the command line would hold them."""
    own = {option.key: option for option in spec.options("analyze")}
    for key, value in given.items():
        if value is not None and key not in own:
            raise UsageError(f"The {spec.name} task takes no `{key}`. Leave it out.")
    return Namespace(**common, **{key: option.value_of(given.get(key)) for key, option in own.items()})


def run(
    *sources: PathLike | Source,
    outputs: Sequence[Output] = (),
    task: str | None = None,
    model: PathLike | None = None,
    config: PathLike | None = None,
    stop: threading.Event | None = None,
    **settings: Any,
) -> None:
    """Listen until every source has ended, or `stop` is set. With `config`, its store, hooks and metrics run too."""
    from monitor.station.building import open_station
    from monitor.station.specs import source_specs

    whole = _config(task, settings, config)
    chosen: list[str | Source] = []
    for source in sources:
        if isinstance(source, str | os.PathLike):
            chosen.append(os.fspath(source))
        else:
            chosen.append(_UserSource(source, whole.site.timezone))
    specs = source_specs(whole, chosen, _path(model))
    with open_station(specs, whole, shown=False, stored=bool(config)) as station:
        for output in outputs:
            station.subscribe(output)
        failures = station.run(stop)
    if failures:
        raise failures[0]


class _UserSource:
    """A user's source, which may leave out `started` and `stop`, and give its samples as `Detector` takes them."""

    def __init__(self, source: Source, zone: tzinfo | None) -> None:
        check_format(source.name, source.rate_hz, source.channels)
        self.name = source.name
        self.rate_hz = source.rate_hz
        self.channels = source.channels
        started = getattr(source, "started", None)
        self.started = localise(started, zone) if started else None
        self._source = source
        self._is_stopped = False

    def blocks(self) -> Iterator[Block]:
        for start, samples in self._source.blocks():
            if self._is_stopped:
                return
            table = _as_table(samples)
            if table.shape[1] != self.channels:
                raise UsageError(f'"{self.name}" gave {table.shape[1]} channels, not {self.channels}. Set `channels`.')
            yield Block(start, table)

    def stop(self) -> None:
        self._is_stopped = True
        if hasattr(self._source, "stop"):
            self._source.stop()


def _path(path: PathLike | None) -> Path | None:
    return Path(path) if path else None


def _config(task: str | None, settings: dict[str, Any], path: PathLike | None = None) -> Config:
    """The file's settings, or else the defaults, with the caller's."""
    keys = {"hop_s": "audio.hop_s", "channel": "audio.channel", "timezone": "site.timezone"}
    keys |= {"date_order": "site.date_order", "time_from": "site.time_from"}
    keys |= {name: f"{spec.name}.{name}" for spec in tasks.all_specs() for name in spec.flags}
    overrides = {}
    for name, value in settings.items():
        if name not in keys:
            raise UsageError(f'There is no setting "{name}". {suggest(name, keys)}')
        if value is not None:
            overrides[keys[name]] = loading.Override(name, value)
    if task is not None:
        overrides["task"] = loading.Override("task", task)
    config = loading.load(Path(path)) if path else loading.from_table({})
    return loading.overridden(config, overrides)


def _count_channels(samples: np.ndarray[Any, Any]) -> int:
    """Raises `UsageError` unless they can be samples."""
    is_float = samples.dtype.kind == "f"
    is_integer = samples.dtype.kind in "iu" and samples.itemsize <= 4
    if samples.ndim not in (1, 2) or not (is_float or is_integer):
        raise UsageError(
            f"Samples cannot be {samples.dtype} of shape {samples.shape}. "
            "Give floats, or integers of up to 32 bits, of shape (samples,) or (samples, channels)."
        )
    if samples.ndim == 2 and 0 < len(samples) <= MAX_CHANNELS < samples.shape[1]:
        raise UsageError(f"Samples of shape {samples.shape} seem to have their channels first. Give `samples.T`.")
    return 1 if samples.ndim == 1 else int(samples.shape[1])


def _as_table(samples: ArrayLike) -> Floats:
    """(samples, channels), with full scale at 1. Integers are scaled by their type's range."""
    array = np.asarray(samples)
    channels = _count_channels(array)
    table = np.asarray(array.reshape(len(array), channels), np.float32)
    if array.dtype.kind == "f":
        return table
    table = table / np.float32(2 ** (8 * array.itemsize - 1))
    if array.dtype.kind == "u":
        table -= 1
    return table
