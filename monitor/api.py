"""The library's face: analysing, pushing blocks into a detector, and running with one's own sources and outputs."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from monitor import assemble
from monitor.audio.source import Block, Source, check_format
from monitor.audio.timestamps import localise
from monitor.config import loading
from monitor.config.schema import Config
from monitor.core.arrays import Floats
from monitor.core.clock import Clock
from monitor.core.errors import UsageError, suggest
from monitor.outputs.output import Output
from monitor.pipeline.pipeline import Update
from monitor.pipeline.task import Record

__all__ = ["Block", "Detector", "Output", "Update", "analyze", "run"]

_SETTINGS = {
    "hop_s": "audio", "channel": "audio", "sensitivity": "bore", "tides": "bore",
    "profile": "emotion", "timezone": "site",
}  # fmt: skip
_BLOCK_VALUES = 1 << 19

PathLike = str | os.PathLike[str]


def _config(task: str | None, settings: dict[str, Any], path: PathLike | None = None) -> Config:
    for name in settings.keys() - _SETTINGS.keys():
        raise UsageError(f'There is no setting "{name}". {suggest(name, _SETTINGS)}')
    given = {f"{_SETTINGS[name]}.{name}": (name, value) for name, value in settings.items()} | {"task": ("task", task)}
    flags = {key: pair for key, pair in given.items() if pair[1] is not None}
    return loading.overridden(loading.load(Path(path)) if path else Config(), flags)


def _as_table(samples: ArrayLike) -> Floats:
    """Integers are scaled by their type's range."""
    table = np.asarray(samples)
    if table.ndim not in (1, 2) or not (table.dtype.kind == "f" or (table.dtype.kind in "iu" and table.itemsize <= 4)):
        raise UsageError(
            f"Samples cannot be {table.dtype} of shape {table.shape}. "
            "Give floats, or integers of up to 32 bits, of shape (samples,) or (samples, channels)."
        )
    floats = np.asarray(table[:, None] if table.ndim == 1 else table, np.float32)
    if table.dtype.kind == "f":
        return floats
    return np.asarray(floats / np.float32(2 ** (8 * table.itemsize - 1)) - (table.dtype.kind == "u"), np.float32)


class Detector:
    """One stream of samples, pushed in blocks of any size. The records do not depend on how it is cut."""

    def __init__(
        self, task: str | None = None, *, rate_hz: int, model: PathLike | None = None, name: str = "samples",
        started: datetime | None = None, **settings: Any,
    ) -> None:  # fmt: skip
        config = _config(task, settings)
        check_format(name, rate_hz, 1)
        detector = assemble.detector(config, Path(model) if model else None)
        clock = Clock.of(started and localise(started, config.site.timezone))
        self._pipeline, self._rate_hz = assemble.pipeline(name, clock, detector, config), int(rate_hz)
        self._channels, self._position, self._finished = 0, 0, False

    def push(self, samples: ArrayLike, *, lost: int = 0) -> list[Record]:
        """The records that these samples bring about. `lost` samples went missing just before them."""
        array, records = np.asarray(samples), list[Record]()
        channels = _as_table(array[:0] if array.ndim else array).shape[1]
        if not self._channels:
            check_format(self._pipeline.name, self._rate_hz, channels)
            self._pipeline.connect(self._rate_hz, channels)
        self._channels = self._channels or channels
        if channels != self._channels or lost < 0 or self._finished:
            raise UsageError("A detector takes one stream: the same channels throughout, in order, until `finish`.")
        self._position, step = self._position + lost, _BLOCK_VALUES // channels
        for at in range(0, len(array), step):
            table = _as_table(array[at : at + step])
            records += self._pipeline.push(Block(self._position, table)).records
            self._position += len(table)
        return records

    def finish(self) -> list[Record]:
        """The stream is over: the last window, and any event that was still open."""
        was, self._finished = self._finished, True
        return [] if was else self._pipeline.finish().records


def analyze(
    audio: PathLike | ArrayLike, task: str | None = None, *, rate_hz: int | None = None, model: PathLike | None = None,
    **settings: Any,
) -> list[Record]:  # fmt: skip
    """The records of a file, or of samples at `rate_hz`."""
    if isinstance(audio, str | os.PathLike):
        config = _config(task, settings)
        detector, source = (
            assemble.detector(config, Path(model) if model else None),
            assemble.recording(Path(audio), config),
        )
        updates = assemble.pipeline(source.name, Clock.of(source.started), detector, config).play(source)
        return [record for update in updates for record in update.records]
    if rate_hz is None:
        raise UsageError("Samples need their rate. Add rate_hz=.")
    stream = Detector(task, rate_hz=rate_hz, model=model, **settings)
    return stream.push(audio) + stream.finish()


def run(
    *sources: PathLike | Source, outputs: Sequence[Output] = (), task: str | None = None, model: PathLike | None = None,
    config: PathLike | None = None, stop: threading.Event | None = None, **settings: Any,
) -> None:  # fmt: skip
    """Listen until every source has ended, or `stop` is set. With `config`, its store, hooks and metrics run too."""
    from monitor.station import building
    from monitor.station.specs import plans
    from monitor.station.watch import watch

    whole = _config(task, settings, config)
    names = [os.fspath(one) if isinstance(one, str | os.PathLike) else _Tidied(one) for one in sources]
    chosen = plans(whole, names, Path(model) if model else None)
    with ExitStack() as stack:
        feeds = stack.enter_context(building.feeds(chosen, whole, shown=False))
        kept = stack.enter_context(building.keeping(chosen, feeds, whole)) if config else []
        for failure in watch(feeds, [*kept, *outputs], stop or threading.Event()):
            raise failure


class _Tidied:
    """A user's source, which may leave out `started` and `stop`, and give its samples as `Detector` takes them."""

    def __init__(self, source: Source) -> None:
        self.name, self.rate_hz, self.channels = source.name, source.rate_hz, source.channels
        self.started, self._source, self._stopped = getattr(source, "started", None), source, False
        check_format(self.name, self.rate_hz, self.channels)

    def blocks(self) -> Iterator[Block]:
        for start, samples in self._source.blocks():
            if self._stopped:
                return
            if (table := _as_table(samples)).shape[1] != self.channels:
                raise UsageError(f'"{self.name}" gave {table.shape[1]} channels, not {self.channels}. Set `channels`.')
            yield Block(start, table)

    def stop(self) -> None:
        self._stopped = True
        getattr(self._source, "stop", int)()
