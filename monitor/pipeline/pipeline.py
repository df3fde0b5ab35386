"""One source through one task. Files, live sources, the library and the demo all go this way."""

import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from monitor.audio.live.source import Connected, Disconnected, Footage, SourceEvent, Waiting, events_of
from monitor.audio.source import Block, Source
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record, moment_s
from monitor.dsp.levels import Meter, Second
from monitor.pipeline.expectations import Expectations
from monitor.pipeline.levels import Scale
from monitor.pipeline.task import Processor, Task
from monitor.pipeline.update import SourceInfo, Update
from monitor.pipeline.windows import AudioChunk, Gap, Skip, Windower, WindowerOutput

MIN_GAP_S = 0.01  # between two connections


@dataclass
class _Format:
    """The `Format` of one connection."""

    name: str
    rate_hz: int
    channels: int


class Pipeline:
    """Turns one source's connections and blocks into updates.

    Each connection has its own format, and gets a new windower. The processor lasts across them all.
    """

    def __init__(
        self, name: str, task: Task, clock: Clock, *, channel: int = 0, metered: bool = False, first_pass: bool = False
    ) -> None:
        """Updates of a `metered` pipeline hold the sound levels of each second. See `Task` for `first_pass`."""
        self.info = SourceInfo(name, task.name, task.front)
        self.task = task
        self.clock = clock
        self.expectations = Expectations()
        self.timeline = secrets.token_hex(8)  # the timeline's id, from which its records' ids are made
        self.position_s = 0.0  # audio has been received up to here
        self.processed_s = 0.0  # every window that ends by then has been processed
        self.channel = channel
        self._metered = metered
        self._windower: Windower | None = None
        self._rate_hz = 0  # of the present connection
        self._meter: Meter | None = None
        self._began = time.time()
        self._scale = Scale()
        self.processor = task.start_first_pass(name, clock) if first_pass else task.start(name, clock)
        self.set_clock(clock)

    @property
    def processor(self) -> Processor:
        return self._processor

    @processor.setter
    def processor(self, processor: Processor) -> None:
        """Give a new processor the pipeline's clock, expectations and scale."""
        processor.clock = self.clock
        processor.expectations = self.expectations
        processor.scale = self._scale
        self._processor = processor

    def set_scale(self, scale: Scale) -> None:
        """Give the levels in the task's records a calibration. Without one they are in dBFS."""
        self._scale = scale
        self.processor.scale = scale

    def set_clock(self, clock: Clock) -> None:
        self.clock = clock
        self.processor.clock = clock
        self._dated_clock = clock if clock.origin is not None else Clock(self._began, clock.zone)

    def run(self, events: Iterable[SourceEvent], *, tail: bool = True) -> Iterator[Update]:
        """An update for each event, and a last one. See `finish` for `tail`.

        If the events end in a `MonitorError`, the last update has a `source_lost` record, and the error follows it.
        """
        try:
            yield from map(self.take, events)
        except MonitorError as error:
            update = self.finish(tail=tail)
            lost = {"type": "source_lost", "start_s": self.position_s, "state": "disconnected", "reason": str(error)}
            yield replace(update, records=[*update.records, self.stamp(lost)], loss=Disconnected(str(error), 0.0))
            raise
        yield self.finish(tail=tail)

    def take(self, event: SourceEvent) -> Update:
        """The update for one event of the source."""
        match event:
            case Block():
                assert self._windower, "a connection comes first"
                return self._process(self._windower.push(event))
            case Connected():
                return self._connect(event)
            case Disconnected():
                records = self.processor.idle(self.position_s, event.for_s)
                return replace(self.update_with(records), loss=event)
            case Waiting():
                return self.update_with([])
            case Footage():
                raise TypeError("footage needs a PicturePipeline")

    def finish(self, *, tail: bool = True) -> Update:
        """Close what is open. Without `tail`, the audio after the last whole window is left for a later run."""
        update = self._flush() if tail else self.update_with([])
        closing = map(self.stamp, self.processor.finish(self.position_s))
        return replace(update, records=[*update.records, *closing], onset_s=None, open_event=None, last=True)

    def update_with(self, records: Iterable[Record]) -> Update:
        """An update without audio, at the present position."""
        return self._update(self.stamp_all(records), [], [], [])

    def stamp(self, record: Record) -> Record:
        """The record as it is published: with its source and clock time, and its seconds rounded."""
        stamped = {"type": record["type"], "source": self.info.name}
        if self.clock.origin is not None:
            stamped["time"] = self.clock.isoformat(self.clock.posix(moment_s(record)))
        for key, value in record.items():
            stamped[key] = round(value, 3) if key.endswith("_s") and value is not None else value
        return stamped

    def stamp_all(self, records: Iterable[Record]) -> list[Record]:
        return [self.stamp(record) for record in records]

    def _connect(self, connected: Connected) -> Update:
        update = self._flush()
        records = list(update.records)
        if self._windower and connected.at_s > self.position_s + MIN_GAP_S:
            records.append(self.stamp({"type": "gap", "start_s": self.position_s, "end_s": connected.at_s}))
        self._start_windower(connected)
        return replace(update, records=records, position_s=self.position_s)

    def _start_windower(self, connected: Connected) -> None:
        source = _Format(self.info.name, connected.rate_hz, connected.channels)
        self._windower = self.task.windower(source, self.channel, connected.at_s)
        self._rate_hz = connected.rate_hz
        self._start_meter(connected.at_s)
        self.position_s = self._windower.position_s
        self.processed_s = self._windower.processed_s

    def _start_meter(self, at_s: float) -> None:
        if self._metered:
            self._meter = Meter(self._rate_hz, at_s)

    def _flush(self) -> Update:
        """Process the end of the present connection."""
        if self._windower is None:
            return self.update_with([])
        return self._process(self._windower.finish(), last=True)

    def _process(self, outputs: Iterable[WindowerOutput], *, last: bool = False) -> Update:
        """Gather the windower's outputs into one update. Windows go to the processor, and chunks to the meter."""
        assert self._windower
        records: list[Record] = []
        readings: list[object] = []
        audio: list[AudioChunk] = []
        seconds: list[Second] = []
        for output in outputs:
            if isinstance(output, AudioChunk):
                if self._meter:
                    seconds += self._meter.push(output.mono, last=last)
                if not output.mono.lost.all():
                    audio.append(output)
            elif isinstance(output, Skip):
                self._start_meter(output.end_s)
            elif isinstance(output, Gap):
                records.append(self.stamp({"type": "gap", "start_s": output.start_s, "end_s": output.end_s}))
            else:
                result = self.processor.process(output)
                records += map(self.stamp, result.records)
                readings += result.readings
        self.position_s = self._windower.position_s
        self.processed_s = self._windower.processed_s
        return self._update(records, readings, audio, seconds)

    def _update(
        self, records: list[Record], readings: list[object], audio: list[AudioChunk], seconds: list[Second]
    ) -> Update:
        return Update(
            source=self.info,
            timeline=self.timeline,
            clock=self._dated_clock,
            position_s=self.position_s,
            records=records,
            readings=readings,
            audio=audio,
            seconds=seconds,
            onset_s=self.processor.onset_s,
            open_event=self.processor.open_event,
            masking=self.processor.masking,
        )


def redated(record: Record, clock: Clock) -> Record:
    """The record with its times by another clock: `time`, and each `NAME_time`, which is that of `NAME_s`."""
    seconds = {key: record[key.removesuffix("time") + "s"] for key in record if key.endswith("_time")}
    seconds["time"] = moment_s(record)
    return record | {key: clock.isoformat(clock.posix(at_s)) for key, at_s in seconds.items()}


def replay(source: Source, task: Task, *, metered: bool = False) -> Iterator[Update]:
    """A whole source through a fresh pipeline, at full speed."""
    pipeline = Pipeline(source.name, task, Clock.of(source.started), metered=metered)
    return pipeline.run(events_of(source))
