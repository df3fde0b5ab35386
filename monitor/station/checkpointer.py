"""Carrying a source across a restart, so that the restart is no more than an outage to it."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from monitor.core.clock import Clock
from monitor.core.records import Record, alert_id, moment_s, type_of
from monitor.pipeline.checkpoint import Checkpoint, Recovery
from monitor.pipeline.pipeline import Pipeline
from monitor.pipeline.task import Snapshot
from monitor.pipeline.update import Update
from monitor.station.health import HealthMonitor

QUIET_EVERY_S = 60.0  # of audio between checkpoints. More often would wear out a memory card
ONSET_EVERY_S = 5.0  # the same while an event is open or building up
MIN_INTERVAL_S = 2.0  # of the clock between those, since a backlog is read far faster than it was recorded
RESUME_WITHIN_S = 3600.0  # after longer, the processor starts afresh
RECOVERY_KEPT_S = 3600.0  # well beyond the longest that a recovery is held back from a hook


class Checkpointer:
    """Takes up one source's last checkpoint, and adds new ones to its updates."""

    def __init__(
        self,
        pipeline: Pipeline,
        health: HealthMonitor,
        setup: str,
        previous: Checkpoint | None,
        *,
        name: str | None = None,
        extra: Callable[[], dict[str, Any]] = dict,
    ) -> None:
        """Checkpoints are stored under `name`, or else under the source's name. `extra` gives their further fields."""
        self._name = name or pipeline.info.name
        self._extra = extra
        self._made = -math.inf  # the latest, by the monotonic clock
        self._pipeline = pipeline
        self._health = health
        self._setup = setup
        self._previous = previous
        self._latest: Checkpoint | None = None
        self._serial = previous.serial if previous else 0
        self._sounded = time.time()  # the POSIX time of the audio at the pipeline's position
        self._recovery = previous.recovery if previous and previous.lost_at is None else None
        self._closed_early: list[str] = []
        self._before_finish: tuple[float | None, Snapshot] | None = None

    def resume(self) -> float:
        """Returns the second at which this run's audio begins.

        That is 0, unless an event is open. Its timeline then goes on, so that its records keep their times and its id.
        """
        previous = self._restore_health()
        if previous is None:
            return 0.0
        down_s = max(time.time() - previous.sounded, 0)
        if down_s > RESUME_WITHIN_S:
            return 0.0
        now_s = float(math.ceil(previous.position_s + down_s))
        if previous.onset_s is None:
            self._pipeline.processor.restore(previous.processor, shift_s=-now_s)
            return 0.0
        self._pipeline.processor.restore(previous.processor, shift_s=0.0)
        self._pipeline.timeline = previous.timeline
        self._pipeline.position_s = now_s
        self._closed_early = list(previous.closed_early)
        return now_s

    def resume_in_place(self) -> Checkpoint | None:
        """The checkpoint of a folder, whose timeline outlasts a restart. The caller restores the processor."""
        previous = self._restore_health(timeline=self._pipeline.timeline)
        if previous:
            self._closed_early = list(previous.closed_early)
        return previous

    def _restore_health(self, timeline: str | None = None) -> Checkpoint | None:
        """Returns the last run's checkpoint, unless that is of another setup, or of another timeline than this one."""
        previous = self._previous
        if previous is None:
            return None
        self._health.lost_at = previous.lost_at
        if previous.setup != self._setup or timeline not in (None, previous.timeline):
            return None
        self._health.restore(previous.hearing)
        return previous

    def reminder(self) -> Update | None:
        """An update that repeats the last run's recovery.

        It may still have been waiting for a hook, in a database that was then lost or could not be written. That hook
        would take the source for lost from then on. One that has had the record does not get it again.
        """
        recovery = self._recovery
        if recovery is None:
            return None
        clock = Clock(recovery.origin, self._pipeline.clock.zone)
        at_s = moment_s(recovery.record)
        return Update(self._pipeline.info, recovery.timeline, clock, at_s, repeats=[recovery.record], made=time.time())

    def before_finish(self) -> None:
        """The run is about to close its open event. The next run must find it open."""
        processor = self._pipeline.processor
        self._before_finish = (processor.onset_s, processor.snapshot())

    def review(self, update: Update) -> Update:
        """The update, with a checkpoint if one is due, and with what an earlier run published among its repeats."""
        return self.with_checkpoint(self.without_repeats(update))

    def without_repeats(self, update: Update) -> Update:
        """Move a closing record to `repeats` if a stop or a long outage has closed its event once already."""
        if self._closed_early:
            update = self._separate_repeats(update)
        if update.last or update.loss:
            self._closed_early += [alert_id(update.timeline, record) for record in _closing(update.records)]
        return update

    def with_checkpoint(self, update: Update, *, force: bool = False) -> Update:
        if (update.audio or update.pictures) and not update.last:
            self._sounded = update.made - update.age_s
        self._note_recovery(update)
        if not force and not self._is_due(update):
            return update
        self._made = time.monotonic()
        onset_s, snapshot = self._before_finish or (update.onset_s, self._pipeline.processor.snapshot())
        self._serial += 1
        self._latest = Checkpoint(
            source=self._name,
            serial=self._serial,
            setup=self._setup,
            timeline=update.timeline,
            position_s=update.position_s,
            sounded=self._sounded,
            onset_s=onset_s,
            processor=snapshot,
            hearing=self._health.snapshot(),
            closed_early=list(self._closed_early),
            health=self._health.health.state,
            reason=self._health.health.reason,
            lost_at=self._health.lost_at,
            recovery=self._recovery,
            extra=self._extra(),
        )
        return replace(update, checkpoint=self._latest)

    def unsaved_s(self, update: Update) -> float:
        """The audio since the last checkpoint."""
        return update.position_s - self._latest.position_s if self._latest else math.inf

    def with_present_health(self) -> Checkpoint | None:
        """The last checkpoint, with the health as it is now. Any thread may call it, since it reads no processor."""
        if self._latest is None:
            return None
        self._serial += 1
        state, reason, _ = self._health.health
        changes = {"serial": self._serial, "health": state, "reason": reason, "lost_at": self._health.lost_at}
        self._latest = self._latest.model_copy(update=changes)
        return self._latest

    def _note_recovery(self, update: Update) -> None:
        recovery = self._recovery
        if recovery and abs(update.made - recovery.origin - moment_s(recovery.record)) > RECOVERY_KEPT_S:
            self._recovery = None
        for record in update.records:
            if record["type"] == "source_restored":
                self._recovery = Recovery(timeline=update.timeline, origin=update.clock.posix(0), record=record)

    def _is_due(self, update: Update) -> bool:
        latest = self._latest
        if latest is None or update.last or latest.health != self._health.health.state:
            return True
        if any(type_of(record).alert or type_of(record).event for record in (*update.records, *update.repeats)):
            return True
        if update.provenance == "history" and time.monotonic() - self._made < MIN_INTERVAL_S:
            return False
        every_s = QUIET_EVERY_S if update.onset_s is None else ONSET_EVERY_S
        return self.unsaved_s(update) >= every_s

    def _separate_repeats(self, update: Update) -> Update:
        records = []
        repeats = list(update.repeats)
        for record in update.records:
            if alert_id(update.timeline, record) in self._closed_early:
                repeats.append(record)
            else:
                records.append(record)
        if update.readings and update.onset_s is None and not update.last:
            self._closed_early = []
        return replace(update, records=records, repeats=repeats)


def _closing(records: Sequence[Record]) -> list[Record]:
    return [record for record in records if type_of(record).event and not type_of(record).opens]
