"""A followed folder's two workers: one for its live edge, and one for its backlog."""

import logging
from collections.abc import Iterator
from dataclasses import replace

from monitor.audio.live.arrival import MAX_LAG_S
from monitor.audio.live.folder.backlog import Backlog
from monitor.audio.live.folder.catalog import BACKLOG, LIVE
from monitor.audio.live.folder.edge import LiveEdge
from monitor.audio.live.source import Connected
from monitor.audio.source import Block
from monitor.pipeline.update import HealthState, Update
from monitor.station.folder.ledger import SharedEvents
from monitor.station.folder.state import TrackState, load_folder
from monitor.station.folder.track_worker import TrackWorker
from monitor.station.parts import WorkerParts
from monitor.station.source_worker import Deliver, SourceWorker
from monitor.station.station import BLOCKED_S, TICK_S

MIN_BUDGET_S = 60.0  # of audio, that the live edge takes at once. It is about a second's work
MAX_BUDGET_S = 3600.0

log = logging.getLogger(__name__)


def folder_workers(parts: WorkerParts) -> list[SourceWorker]:
    """The workers of one folder. The first follows its live audio."""
    folder, states = load_folder(parts)
    backlog = Backlog(folder)
    budget_s = min(max(parts.task.speed, MIN_BUDGET_S), MAX_BUDGET_S)
    edge = LiveEdge(folder, backlog, parts.spec.timeout_s, budget_s)
    events = SharedEvents()
    for state in states.values():
        events.remember(state.mark)
    return [LiveEdgeWorker(parts, edge, states[LIVE], events), BacklogWorker(parts, backlog, states[BACKLOG], events)]


class BacklogWorker(TrackWorker):
    """The worker for a folder's older recordings. It says nothing of the source's health."""

    _has_warned = False

    def interrupt(self, state: HealthState, reason: str, deliver: Deliver) -> None:
        self.stalled_s = min(self.stalled_s, BLOCKED_S + TICK_S)  # which is not yet a hang of the whole station
        if state == "blocked" and not self._has_warned:
            self._has_warned = True
            log.warning('Reading the older recordings of "%s" has hung. Check its disk.', self.pipeline.info.name)

    def _updates_for(self, update: Update) -> Iterator[Update]:
        if self._track.last is None and not self._track.has_changes:
            return
        for one in super()._updates_for(update):
            if one.has_news or one.audio or one.last:
                yield one


class LiveEdgeWorker(TrackWorker):
    """The worker for a folder's newest audio. It alone decides the source's health."""

    def __init__(self, parts: WorkerParts, source: LiveEdge, state: TrackState, events: SharedEvents) -> None:
        super().__init__(parts, source, state, events)
        self._edge = source

    def run(self, deliver: Deliver) -> None:
        try:
            super().run(deliver)
        finally:
            self._edge.backlog.stop()

    def _tells_of_now(self) -> bool:
        return self._ledger.mark.provenance == "live"

    def _is_lagging(self) -> bool:
        return self.source.lagging

    def _with_health(self, update: Update) -> list[Update]:
        self._ledger.mark.recorder = self._edge.memory()
        assignment = self._track.assignment
        is_current = assignment is not None and assignment.is_current
        if isinstance(self._event, Block | Connected):
            if update.provenance != "history":
                fired = [record for rule in self._rules for record in rule.review(update)]
                update = replace(update, records=[*update.records, *self.pipeline.stamp_all(fired)])
            if not is_current:
                return [update]
            if update.provenance == "live" and isinstance(self._event, Block):
                update = self._with_clock_report(self._confirming(update))
            return [self._add_health(update, update.position_s)]

        now_s = update.position_s
        if not is_current:  # the timeline stands at some other time
            now_s = update.made - update.clock.posix(0) - (self._edge.quiet_s if update.loss else 0)
        if update.provenance == "live":
            return [self._add_health(update, now_s)]
        present = replace(update, provenance="live", records=[], repeats=[], readings=(), audio=(), open_event=None)
        if not update.records and not update.repeats:
            return [self._add_health(present, now_s)]
        return [replace(update, last=False), self._add_health(present, now_s)]

    def _add_health(self, update: Update, at_s: float) -> Update:
        """`at_s` is the second that a change of health is dated by."""
        processor = self.pipeline.processor
        redated = replace(update, position_s=at_s)
        records = self._review_health(redated)
        if not update.last:
            records += processor.maintain(redated.now_s)
        records = [*update.records, *self.pipeline.stamp_all(records)]
        return replace(update, records=records, health=self._health.health, remark=processor.remark())

    def _confirming(self, update: Update) -> Update:
        """Live audio may show an earlier alert to be live."""
        now_s = update.position_s + update.age_s
        confirmed = self._ledger.confirm(now_s, self._track.recorder_from_s, update.clock.posix(0))
        undated = [{name: value for name, value in record.items() if name != "time"} for record in confirmed]
        return replace(update, repeats=[*update.repeats, *self.pipeline.stamp_all(undated)])

    def _with_clock_report(self, update: Update) -> Update:
        """One `clock_wrong` for as long as the recorder's dates and this computer's clock disagree."""
        mark = self._ledger.mark
        error_s = mark.recorder.error_s
        if not error_s and abs(mark.recorder.usual_delay_s) < MAX_LAG_S / 2:
            mark.is_clock_reported = False
        if mark.is_clock_reported:
            return update
        if error_s:
            reason = _clock_error_reason(error_s)
        elif abs(self._edge.offset_s) > MAX_LAG_S:
            error_s = self._edge.offset_s
            reason = _offset_reason(error_s)
        else:
            return update
        mark.is_clock_reported = True
        record = {"type": "clock_wrong", "start_s": update.position_s, "error_s": error_s, "reason": reason}
        return replace(update, records=[*update.records, self.pipeline.stamp(record)])


def _offset_reason(offset_s: float) -> str:
    """`offset_s` is how long after its date the audio arrives."""
    if offset_s < 0:
        return f"The recorder's clock is {-offset_s:.0f} s ahead of this computer's. Set it."
    return (
        f"The audio arrives {offset_s:.0f} s after its date, so the recorder's clock is slow or alerts come that late. "
        "Set the recorder's clock, or speed up its upload."
    )


def _clock_error_reason(error_s: float) -> str:
    """`error_s` is how far the recorder's clock is behind."""
    minutes = abs(error_s) / 60
    amount = f"{minutes:.0f} minutes"
    if minutes >= 48 * 60:
        amount = f"{minutes / (24 * 60):.0f} days"
    elif minutes >= 100:
        amount = f"{minutes / 60:.1f} hours"
    direction = "behind" if error_s > 0 else "ahead of"
    return (
        f"The recorder's clock is {amount} {direction} this computer's, so its audio is timed by its arrival. "
        "Set the recorder's clock, or site.timezone."
    )
