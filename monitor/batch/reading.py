"""One recording through the pipeline, from any of its pieces on."""

import math
from bisect import bisect_right
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from monitor.audio.decoding import MAX_MISSING_S
from monitor.audio.file import FileSource
from monitor.audio.live.source import Connected
from monitor.audio.source import Block
from monitor.batch.pieces import Piece, Recording
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.pipeline.levels import Minutes, Scale
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.task import Task
from monitor.pipeline.update import Update


@dataclass
class Step:
    source: str
    position_s: float = 0.0
    records: list[Record] = field(default_factory=list)
    state: list[float] | None = None  # the task's, where a piece ends
    last: bool = False  # of its recording
    error: MonitorError | None = None


@dataclass(frozen=True)
class Reader:
    detector: Task
    channel: int
    scale: Scale | None  # of `level` records, if they are wanted

    def steps(self, piece: Piece, lead_s: float) -> Generator[Step, bool | None, None]:
        """First an empty step, with the state in which the piece begins. Sending True ends the recording there."""
        recording, pipeline = piece.recording, None
        cuts, starts = list(recording.cuts[max(piece.number - 1, 0) :]), list[tuple[float, str]]()
        leading = piece.number > 0
        if not leading:
            yield Step(recording.name, state=[])

        minutes = Minutes(self.scale) if self.scale else None

        def step(update: Update, **fields: Any) -> Step:
            records = list(update.records)
            if minutes and pipeline:
                records += map(pipeline.stamp, minutes.push(update.seconds, pipeline.clock, flush=update.last))
            for record in records if recording.joined else ():
                start_s, name = starts[max(bisect_right(starts, record["start_s"], key=lambda one: one[0]) - 1, 0)]
                record.update(file=name, file_start_s=round(record["start_s"] - start_s, 3))
            return Step(recording.name, update.position_s, [] if leading else records, **fields)

        try:
            first = _open(recording, 0, 0)
            lead = math.ceil(lead_s * first.rate_hz / recording.grid) * recording.grid
            skip = max(cuts[0] - lead, -(-recording.starts[0] // recording.grid) * recording.grid) if leading else 0
            clock = Clock.of(recording.started)
            fresh = Pipeline(recording.name, self.detector, clock, channel=self.channel, metered=bool(self.scale))
            fresh.take(Connected(first.rate_hz, first.channels, skip / first.rate_hz))
            pipeline = fresh
            for start, samples in _blocks(recording, first, skip, starts):
                while cuts and start + len(samples) >= cuts[0]:
                    cut = cuts.pop(0)
                    head, samples = samples[: max(cut - start, 0)], samples[max(cut - start, 0) :]
                    update = pipeline.take(Block(min(start, cut) - skip, head))
                    yield step(update, state=pipeline.processor.fingerprint())
                    start, leading = max(start, cut), False
                update = pipeline.take(Block(start - skip, samples))
                made = step(update)
                if not leading and (yield made):
                    break
            yield step(pipeline.finish(), state=[], last=True)
        except MonitorError as error:
            leading = False
            ending = Step(recording.name)
            if pipeline:
                update = pipeline.finish()
                lost = {
                    "type": "source_lost",
                    "start_s": update.position_s,
                    "state": "disconnected",
                    "reason": str(error),
                }
                ending = step(replace(update, records=[*update.records, pipeline.stamp(lost)]))
            yield replace(ending, state=[], last=True, error=error)


def _open(recording: Recording, index: int, skip: int) -> FileSource:
    file = recording.files[index]
    return FileSource(file.path, skip, name=file.name)


def _blocks(recording: Recording, first: FileSource, skip: int, starts: list[tuple[float, str]]) -> Iterator[Block]:
    """The files end to end, from sample `skip`. `starts` gets the second at which each begins."""
    offset = recording.starts[0]
    for index, file in enumerate(recording.files):
        starts.append((offset / first.rate_hz, file.name))
        length = 0
        if file.length is None or offset + file.length > skip:
            source = first if (index, skip) == (0, offset) else _open(recording, index, max(skip - offset, 0))
            for start, samples in source.blocks():
                length = start + len(samples)
                yield Block(offset + start, samples)
            if (file.length or 0) - length > MAX_MISSING_S * first.rate_hz:
                offset -= (file.length or 0) - length
        offset += max(length, file.length or 0)  # what a truncated file lacks is a gap
