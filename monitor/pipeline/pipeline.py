"""One source through one task. Files, live feeds and the demo all go this way."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from monitor.audio.source import Block, Source
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.dsp.levels import Meter, Second
from monitor.pipeline.task import Record, Task, moment_s
from monitor.pipeline.windows import AudioChunk, Gap, Piece, Windower


@dataclass
class Update:
    """All that one block, or one moment without audio, brought about."""

    pipeline: "Pipeline"
    position_s: float
    records: list[Record] = field(default_factory=list)
    readings: list[Any] = field(default_factory=list)
    heard: list[AudioChunk] = field(default_factory=list)
    seconds: list[Second] = field(default_factory=list)
    onset_s: float | None = None  # see `Task`
    idle: bool = False
    last: bool = False
    # What a live feed adds:
    trouble: str | None = None  # "disconnected" or "deaf"
    waiting: bool = False  # for a recorder's next file, which is not yet overdue
    raised: float = field(default_factory=time.time)  # when its audio reached this computer
    backlog: bool = False  # the audio is from before the station existed, and raises no alert
    progress: Sequence[Any] = ()  # statements, to be stored together with the records


Observer = Callable[[Update], list[Record]]  # of the tasks' records and the sound levels; it may add records


class Pipeline:
    """The task's state lasts across connections, each of which has its own format and counts its own samples."""

    def __init__(
        self, name: str, detector: Task, clock: Clock, *, hop_s: float = 1.0, channel: int = 0,
        observers: Sequence[Observer] = (),
    ) -> None:  # fmt: skip
        self.name, self.detector, self.clock, self.task = name, detector, clock, detector.start(name, clock)
        self.key = secrets.token_hex(8)  # tells this timeline's events from those of other runs
        self.position_s = self.processed_s = 0.0
        self._hop_s, self._channel, self._observers = hop_s, channel, observers
        self._windower: Windower | None = None
        self._meter: Meter | None = None
        self._began = time.time()

    def posix(self, at_s: float) -> float:
        """A recording whose time is unknown is taken to have begun with the pipeline."""
        return at_s + (self._began if self.clock.origin is None else self.clock.origin)

    def connect(self, rate_hz: int, channels: int, at_s: float = 0.0) -> Update:
        source = SimpleNamespace(name=self.name, rate_hz=rate_hz, channels=channels)
        windower = Windower(self.task.front, source, self._hop_s, self._channel, at_s)
        update = self._digest(self._windower.finish() if self._windower else (), flush=True)
        if self._windower and at_s > self.position_s + 0.01:
            update.records.append(self.stamp({"type": "gap", "start_s": self.position_s, "end_s": at_s}))
        self._windower, self._meter = windower, Meter(rate_hz, at_s) if self._observers else None
        return self._observed(update)

    def push(self, block: Block) -> Update:
        assert self._windower, "connect first"
        return self._observed(self._digest(self._windower.push(block)))

    def idle(self, for_s: float) -> Update:
        records = map(self.stamp, self.task.idle(self.position_s, for_s))
        return self._observed(Update(self, self.position_s, list(records), idle=True))

    def finish(self, *, tail: bool = True) -> Update:
        """Close what is open. Without `tail`, the audio after the last whole window is left for a later run."""
        update = self._digest(self._windower.finish() if self._windower and tail else (), flush=True)
        update.records += map(self.stamp, self.task.finish(self.position_s))
        update.last = True
        return self._observed(update)

    def play(self, source: Source) -> Iterator[Update]:
        """Read a source to its end. If it fails, open events are closed and `source_lost` is recorded first."""
        self.connect(source.rate_hz, source.channels)
        try:
            yield from map(self.push, source.blocks())
        except MonitorError as error:
            yield self.fail(str(error))
            raise
        yield self.finish()

    def fail(self, reason: str) -> Update:
        update = self.finish()
        update.records += self.farewell(reason).records
        return update

    def farewell(self, reason: str) -> Update:
        lost = {"type": "source_lost", "start_s": self.position_s, "state": "disconnected", "reason": reason}
        return Update(self, self.position_s, [self.stamp(lost)], last=True, trouble="disconnected")

    def stamp(self, record: Record) -> Record:
        stamped = {"type": record["type"], "source": self.name}
        if self.clock.origin is not None:
            stamped["time"] = self.clock.isoformat(self.clock.posix(moment_s(record)))
        return stamped | {key: round(value, 3) if key.endswith("_s") else value for key, value in record.items()}

    def _digest(self, pieces: Iterable[Piece], *, flush: bool = False) -> Update:
        update = Update(self, 0)
        for piece in pieces:
            if isinstance(piece, AudioChunk):
                if self._meter:
                    update.seconds += self._meter.push(piece.mono, last=flush)
                if not piece.mono.lost.all():  # hours of gap must not pile up here
                    update.heard.append(piece)
            elif isinstance(piece, Gap):
                update.records.append(self.stamp({"type": "gap", **piece._asdict()}))
            else:
                records, readings = self.task.process(piece)
                update.records += map(self.stamp, records)
                update.readings += readings
        return update

    def _observed(self, update: Update) -> Update:
        if self._windower:
            self.position_s, self.processed_s = self._windower.position_s, self._windower.processed_s
        update.position_s, update.onset_s = self.position_s, self.task.onset_s
        for observe in self._observers:
            update.records += map(self.stamp, observe(update))
        return update


def replay(source: Source, detector: Task, **settings: Any) -> Iterator[Update]:
    """A whole source through a fresh pipeline with these settings."""
    return Pipeline(source.name, detector, Clock.of(source.started), **settings).play(source)
