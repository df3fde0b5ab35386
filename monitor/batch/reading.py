"""One recording through the pipeline, from any of its pieces on."""

import heapq
import logging
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import NamedTuple

from monitor.audio.live.source import Connected, SourceEvent
from monitor.audio.source import Block
from monitor.audio.timeline import JoinedFiles
from monitor.batch.pieces import Piece
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record, settled_s
from monitor.pipeline.levels import Minutes, Scale
from monitor.pipeline.pictures import PicturePipeline
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.task import PictureTask, Task
from monitor.pipeline.update import Update

SETTLE_S = 10.0  # for the mixer's and the resampler's filters
MINUTE_S = 60.0  # of a `level` record

State = list[float]  # a processor's fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Step:
    """What a stretch of one recording gave."""

    source: str
    position_s: float = 0.0  # where the stretch ends
    records: list[Record] = field(default_factory=list)
    state: State | None = None  # only where a piece ends
    last: bool = False  # of its recording
    error: MonitorError | None = None  # that ended the recording


class Setup(NamedTuple):
    """How every recording of a run is analysed."""

    task: Task
    channel: int
    scale: Scale | None  # of `level` records, if they are wanted
    has_spare_core: bool = False

    @property
    def lead_in_s(self) -> float:
        """The task's own, or else enough for the window and the minute that straddle a cut."""
        return max(self.task.lead_in_s, SETTLE_S + max(self.task.window_s, MINUTE_S))


class PieceReader:
    """One pipeline on one recording. It reads a piece's lead-in, then that piece, and then any that follow."""

    def __init__(self, setup: Setup, piece: Piece, lead_in_s: float) -> None:
        self._setup = setup
        self._piece = piece
        self._plan = piece.plan
        self._first_sample = piece.lead_in_start(lead_in_s)
        self._cuts = [cut for cut in piece.plan.cuts.at if cut >= piece.start]
        self._minutes = Minutes(setup.scale.or_stated(piece.plan.scale)) if setup.scale else None
        self._has_audio = False
        self._stopping = False
        self._steps = self._all_steps()

    def lead_in(self) -> State | None:
        """Read up to the piece, and return the state in which it begins.

        That is None if the lead-in lay wholly in a gap, since the start of that gap is then unknown.
        """
        if self._piece.number == 0:
            return []
        step = next(step for step in self._steps if step.state is not None)
        if step.last:  # the recording ended or failed first, and the piece is only that news
            self._steps = iter([step if step.error else replace(step, records=[])])
        return step.state if self._has_audio else None

    def read_piece(self, stop: threading.Event) -> Iterator[Step]:
        """The steps up to the next cut. Once `stop` is set, the recording is closed where it stands."""
        for step in self._steps:
            yield step
            if stop.is_set():
                self._stopping = True
            elif step.state is not None:
                return

    def _all_steps(self) -> Iterator[Step]:
        """A step for each update. The last one waits for the error that may follow it."""
        task = self._setup.task
        ending = Step(self._plan.name)
        try:
            for step in self._video_steps(task) if isinstance(task, PictureTask) else self._audio_steps():
                if step.last:
                    ending = step
                else:
                    yield step
        except MonitorError as error:
            ending = replace(ending, error=error)
        yield replace(ending, state=[], last=True)

    def _audio_steps(self) -> Iterator[Step]:
        plan = self._plan
        setup = self._setup
        cuts = deque(self._cuts)
        source = JoinedFiles(plan.files, plan.cuts.file_starts, self._first_sample)
        clock = Clock.of(plan.started)
        pipeline = Pipeline(
            plan.name, setup.task, clock, channel=setup.channel, metered=bool(setup.scale), first_pass=True
        )
        pipeline.set_scale(plan.scale)
        for update in pipeline.run(self._events(source, pipeline)):
            if update.audio:
                self._has_audio = True
            step = self._step(update, pipeline)
            if plan.continuous:
                _name_files(step.records, source)
            if not update.last and cuts and round(update.position_s * source.rate_hz) >= cuts[0]:
                cuts.popleft()
                step = replace(step, state=pipeline.processor.fingerprint())
            yield step

    def _video_steps(self, task: PictureTask) -> Iterator[Step]:
        """Faults are also logged, since only JSON lines have room for their reasons."""
        from monitor.video.file import VideoFile

        plan = self._plan
        setup = self._setup
        video = VideoFile(plan.files[0].path, plan.name, reads_ahead=setup.has_spare_core)
        footage = video.footage(with_sound=task.hears)
        clock = Clock.of(plan.started)
        pipeline = PicturePipeline(plan.name, task, clock, channel=setup.channel, metered=bool(setup.scale))
        pipeline.set_scale(plan.scale)
        for update in pipeline.run(takewhile(lambda _: not self._stopping, footage)):
            for record in update.records:
                if "reason" in record and not update.last:
                    log.warning('Warning: "%s" at %.0f s: %s', plan.name, record["start_s"], record["reason"])
            yield self._step(update, pipeline)

    def _events(self, source: JoinedFiles, pipeline: Pipeline) -> Iterator[SourceEvent]:
        """The recording as one connection, which begins with the lead-in. The clock keeps to the recorder's."""
        clock = pipeline.clock
        drift_s = 0.0
        yield Connected(source.rate_hz, source.channels, self._first_sample / source.rate_hz)
        for block in _split(source.blocks(), self._cuts):
            if source.drift_s != drift_s:
                drift_s = source.drift_s
                pipeline.set_clock(Clock(clock.posix(-drift_s), clock.zone))
            yield Block(block.start - self._first_sample, block.samples)
            if self._stopping:
                return

    def _step(self, update: Update, pipeline: Pipeline) -> Step:
        records = list(update.records)
        if self._minutes:
            levels = self._minutes.push(update.seconds, pipeline.clock, flush=update.last)
            records = list(heapq.merge(records, map(pipeline.stamp, levels), key=settled_s))
        return Step(self._plan.name, update.position_s, records, last=update.last)


def _name_files(records: Iterable[Record], source: JoinedFiles) -> None:
    for record in records:
        name, file_start_s = source.locate(record["start_s"])
        record["file"] = name
        record["file_start_s"] = round(file_start_s, 3)


def _split(blocks: Iterable[Block], cuts: Sequence[int]) -> Iterator[Block]:
    """The same audio, with a block that ends at each cut. In a gap, that block is empty."""
    coming = deque(cuts)
    for start, samples in blocks:
        while coming and start + len(samples) >= coming[0]:
            cut = coming.popleft()
            count = max(cut - start, 0)
            yield Block(cut - count, samples[:count])
            start += count
            samples = samples[count:]
        if len(samples):
            yield Block(start, samples)
