"""What a folder's two workers share: going on after a restart, and publishing each record once."""

import logging
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from monitor.audio.live.folder.part import Part
from monitor.audio.live.folder.sources import TrackSource
from monitor.audio.live.source import Connected, Provenance, SourceEvent
from monitor.audio.source import Block
from monitor.core.clock import Clock
from monitor.core.records import Record, moment_s, type_of
from monitor.pipeline.calibration import scale_of
from monitor.pipeline.checkpoint import Checkpoint
from monitor.pipeline.levels import Scale
from monitor.pipeline.pipeline import redated
from monitor.pipeline.update import Update
from monitor.station.checkpointer import Checkpointer
from monitor.station.folder.ledger import SLACK_S, Ledger, Opened, SharedEvents
from monitor.station.folder.state import TrackState, checkpoint_extra
from monitor.station.parts import WorkerParts
from monitor.station.source_worker import SourceWorker
from monitor.store import bookmarks

SAVE_EVERY_S = 10.0  # where there is no record to save the bookmark with
IDLE_CHECKPOINT_S = 20.0  # of new audio earns a checkpoint between files, which the recorder may soon delete
WARM_UP_S = 70.0  # at least, are heard again after a restart, for the windows and for the open minute's levels

log = logging.getLogger(__name__)


class TrackWorker(SourceWorker):
    """One track through a pipeline of its own, on a timeline that goes on across restarts."""

    tail = False

    def __init__(self, parts: WorkerParts, source: TrackSource, state: TrackState, events: SharedEvents) -> None:
        last = source.track.last
        pipeline = parts.pipeline(Clock(last.origin if last else time.time(), parts.spec.config.site.timezone))
        pipeline.timeline = state.mark.key
        health = parts.health()
        setup = f"{parts.task.name} {parts.task.hop_s}"  # the bookmark's key stands for the rest, and outlasts a move
        self._checkpoints = Checkpointer(
            pipeline, health, setup, state.checkpoint, name=state.checkpoint_name, extra=self._checkpoint_extra
        )
        super().__init__(
            source, pipeline, health, parts.spec.scale, rules=parts.rules(), checkpointer=self._checkpoints
        )
        self._own_scale = scale_of(parts.spec.config.store.path, parts.spec.name, parts.spec.config.audio.channel)
        self._reader = source
        self._track = source.track
        self._track.store_again(state.unstored)
        self._ledger = Ledger(state.mark, last.end_s if last else -1.0)
        self._shared_events = events
        self._pending: list[Record] = []  # made between updates, to go out with the next
        self._saved = -math.inf  # by the monotonic clock

    # Going on after a restart.

    def _resume(self) -> bool:
        """Hear the last stretch again, so that windows lie where they did, and take up the checkpoint within it."""
        task = self.pipeline.task
        checkpoint = self._checkpoints.resume_in_place()
        from_s = self._ledger.mark.judged_s - max(task.lead_in_s, WARM_UP_S)
        if checkpoint and checkpoint.processor:
            self._hear_again(checkpoint.position_s - WARM_UP_S, checkpoint.position_s)
            self._restore(checkpoint)
            from_s = checkpoint.position_s
        self._hear_again(from_s, math.inf)
        if self._track.last:
            self.pipeline.position_s = self._track.last.end_s
        return not self._reader.is_stopped

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._replace_processor()
        self.pipeline.processor.restore(checkpoint.processor, shift_s=0.0)
        self._pending = []

    def _replace_processor(self) -> None:
        pipeline = self.pipeline
        pipeline.processor = pipeline.task.start(pipeline.info.name, pipeline.clock)

    def _hear_again(self, from_s: float, until_s: float) -> None:
        is_usable = True
        for event in self._reader.earlier_events(from_s, until_s, self.pipeline.task.grid_s):
            self.stalled_s = 0.0
            if isinstance(event, Connected):
                is_usable = self._check_channel(event) is None
            if is_usable:
                update = self.pipeline.take(event)
                self._pending += filter(self._ledger.is_new, update.records)
                self._pending += self._levels(update)

    # Each update.

    def _events(self) -> Iterator[SourceEvent]:
        for event in super()._events():
            if isinstance(event, Block) and self._must_start_afresh():
                self._pending += self.pipeline.stamp_all(self.pipeline.processor.finish(self.pipeline.position_s))
                self._replace_processor()
            yield event

    def _must_start_afresh(self) -> bool:
        """Whether to replace the processor. A copied file's background would hide a bore in the audio after it."""
        assignment = self._track.assignment
        if not assignment or not self._track.follows_unrelated or self._ledger.mark.provenance == "live":
            return False
        if self.pipeline.processor.open_event and self._ledger.is_open_event_live():
            return False
        return assignment.part.is_dated or assignment.provenance == "live"

    def _updates_for(self, update: Update) -> Iterator[Update]:
        mark = self._ledger.mark
        assignment = self._track.assignment
        if assignment:
            mark.provenance = assignment.provenance
        is_lead_in = assignment is not None and assignment.part.role == "lead_in"
        if is_lead_in:  # the backlog publishes that audio's records
            mark.levels_s = update.position_s

        update = replace(update, provenance=mark.provenance, age_s=self.source.age_s, made=time.time())
        update = self._checkpoints.without_repeats(update)
        records = [*self._pending, *filter(self._ledger.is_new, update.records)]
        self._pending = []
        updates = self._split_by_provenance(update, records, is_lead_in)
        levels = self._levels(update)
        self._ledger.advance(self.pipeline.processed_s, levels)
        updates[-1] = replace(updates[-1], records=[*updates[-1].records, *levels])

        updates += self._with_health(updates.pop())
        final = updates.pop()
        yield from updates
        yield self._with_progress(final, earlier=updates)

    def _split_by_provenance(self, update: Update, records: list[Record], is_lead_in: bool) -> list[Update]:
        """The updates to publish, this one last. An event is closed with the provenance and clock of its opening."""
        own = []
        others = []
        repeats: list[Record] = []
        for record in (*records, *update.repeats):
            record_type = type_of(record)
            if record_type.opens:
                if self._open(record, update, is_lead_in):
                    own.append(record)
                continue
            if not record_type.event:
                is_out_of_date = record_type.alert and not self._tells_of_now()
                if not is_lead_in and not is_out_of_date:
                    own.append(record)
                continue

            is_repeat = any(record is repeat for repeat in update.repeats)
            opened = self._ledger.close(record)
            if opened and not _is_as_opened(opened, update):
                if opened.provenance:  # otherwise the event is the other track's
                    others.append(self._closing_update(update, record, opened.provenance, opened.origin, is_repeat))
            elif is_repeat:
                repeats.append(record)
            else:
                own.append(record)
        is_open_event_shown = update.provenance != "live" or self._ledger.is_open_event_live()
        open_event = update.open_event if is_open_event_shown else None
        return [*others, replace(update, records=own, repeats=repeats, open_event=open_event)]

    def _open(self, record: Record, update: Update, is_lead_in: bool) -> bool:
        """Whether this track publishes the event."""
        part = self._track.last
        is_own = not is_lead_in
        if is_own and part and part.is_dated:
            stated = update.clock.posix(moment_s(record)) - part.error_s
            opened = Opened(self._ledger.mark.track, record["type"], stated, update.provenance)
            is_own = self._shared_events.is_first(opened)
        age_s = update.age_s + update.position_s - moment_s(record)
        self._ledger.open(record, update.provenance if is_own else None, update.clock.posix(0), age_s)
        return is_own

    def _closing_update(
        self, update: Update, record: Record, provenance: Provenance, origin: float, is_repeat: bool
    ) -> Update:
        clock = Clock(origin, update.clock.zone)
        records = [redated(record, clock)]
        closing = replace(update, clock=clock, provenance=provenance, records=[], repeats=[], last=False, loss=None)
        if is_repeat:
            return replace(closing, repeats=records, readings=(), seconds=())
        return replace(closing, records=records, readings=(), seconds=())

    def _levels(self, update: Update) -> list[Record]:
        if self._track.last:
            self._follow_scale(self._track.last)
        measured_s = self._ledger.mark.levels_s or 0.0
        seconds = [second for second in update.seconds if (second.start_s + second.end_s) / 2 > measured_s]
        return self.pipeline.stamp_all(self._review_levels(update, seconds))

    def _follow_scale(self, part: Part) -> None:
        """A meter states the calibration of each file, which changes with its range."""
        scale = self._own_scale.or_stated(Scale(part.full_scale_db))
        is_news = scale not in (self._minutes.scale, self.scale)
        self._minutes.scale = scale
        self.pipeline.set_scale(scale)
        if is_news and self._rules and self.scale.full_scale_db is not None:
            log.warning(
                'Warning: "%s" has another calibration than the %g dB by which the rules go. Restart the station.',
                part.name,
                self.scale.full_scale_db,
            )

    def _with_progress(self, update: Update, earlier: list[Update]) -> Update:
        """Add the bookmark and the checkpoint, where they are due. `earlier` updates came from the same audio."""
        has_records = any(one.records or one.repeats for one in (*earlier, update))
        if has_records or update.last or time.monotonic() - self._saved >= SAVE_EVERY_S:
            changes = self._track.take_changes()
            if changes or has_records or self._saved == -math.inf:
                update = replace(update, progress=bookmarks.progress(self._ledger.mark, changes))
            self._saved = time.monotonic()
        if not isinstance(self._event, Connected):  # the track's last part must reach to a checkpoint's position
            is_idle = not isinstance(self._event, Block) and self._checkpoints.unsaved_s(update) >= IDLE_CHECKPOINT_S
            update = self._checkpoints.with_checkpoint(update, force=bool(earlier) or is_idle)
        return update

    def _checkpoint_extra(self) -> dict[str, Any]:
        return checkpoint_extra(self._ledger.mark, self._track.recent(WARM_UP_S))

    def _tells_of_now(self) -> bool:
        """Whether the task's alerts other than events, such as a missed prediction, are worth anything."""
        return False

    def _with_health(self, update: Update) -> list[Update]:
        """The update, with whatever the track knows of the source's present state."""
        return [update]


def _is_as_opened(opened: bookmarks.Announcement, update: Update) -> bool:
    """Whether the update can close this event. Files of another date may have followed it on the timeline."""
    return opened.provenance == update.provenance and abs(opened.origin - update.clock.posix(0)) < SLACK_S
