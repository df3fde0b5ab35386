"""The output that keeps the sound of each event, from a minute before its start."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from monitor import tasks
from monitor.config.schema import Store
from monitor.core.records import Record, event_id, moment_s, type_of
from monitor.outputs.output import Output
from monitor.pipeline.update import Update
from monitor.store import clipfiles
from monitor.store.clipwriter import ClipJob, ClipWriter, Trouble
from monitor.store.history import LONGEST_S, AudioHistory

BEFORE_S = 60.0
SLACK_S = 5.0  # an onset is known only once its window is whole
REWRITE_S = 20.0  # while an event lasts, so that a crash loses little of it
RECENT_S = 300.0  # the length of a file of recent audio
IDLE_S = 3600.0  # a timeline without an update for this long has ended
REMINDER_S = 86400.0  # between messages about one kind of trouble
SEARCHED_CLIPS = 64  # the latest, among which a restart looks for that of its open event

log = logging.getLogger(__name__)


@dataclass
class _OpenClip:
    """The clip of an event that is not over."""

    event: str
    from_s: float
    saved_s: float = -math.inf  # it has been cut up to here
    saved_at: float = -math.inf  # by the monotonic clock


@dataclass
class _Timeline:
    """The latest audio of one timeline, and what has been kept of it."""

    update: Update  # its latest
    updated_at: float = 0.0  # by the monotonic clock
    history: AudioHistory = field(default_factory=AudioHistory)
    open_clip: _OpenClip | None = None
    knows_open_event: bool = False  # or else an earlier run may have opened it
    recent_s: float = -math.inf  # recent audio has been cut up to here


class Clips(Output):
    """Cuts clips and recent audio. The disk is left to a `ClipWriter`."""

    wants_audio = True
    tick_s = 600.0

    def __init__(self, settings: Store, publish: Callable[[Record], None]) -> None:
        """`publish` gets a `store_failed` record when sound is lost."""
        self._settings = settings
        self._publish = publish
        self._writer = ClipWriter(settings, self._tell)
        self._is_started = False
        self._timelines: dict[str, _Timeline] = {}
        self._latest_events: dict[str, deque[str]] = {}  # by source, without history
        self._told: dict[Trouble, float] = {}  # when, by the monotonic clock
        AudioHistory().add(0.0, np.zeros(4800, np.float32), 48_000)  # compiling the resampler later would cost audio

    def write(self, update: Update) -> None:
        task = update.source.task
        if not task or not self._settings.keeps_audio(task):
            return
        timeline = self._timelines.setdefault(update.timeline, _Timeline(update))
        timeline.update = update
        timeline.updated_at = time.monotonic()
        for chunk in update.audio:
            timeline.history.add(chunk.start_s, chunk.samples, chunk.rate_hz)

        for record in update.repeats:
            if type_of(record).clip:
                self._take_record(timeline, record, is_repeat=True)
        for record in update.records:
            if type_of(record).clip:
                self._take_record(timeline, record, is_repeat=False)
        if update.open_event and not timeline.knows_open_event:
            timeline.open_clip = self._clip_of_earlier_run(update)
        timeline.knows_open_event = update.open_event is not None or timeline.open_clip is not None
        if update.last:
            self._end(timeline)
            return
        self._rewrite_if_due(timeline)
        self._keep_recent(timeline, min_s=1.0 if update.loss else RECENT_S)
        timeline.history.forget(self._needed_from_s(timeline))

    def tick(self) -> None:
        for timeline in list(self._timelines.values()):
            if time.monotonic() - timeline.updated_at > IDLE_S:
                self._end(timeline)
        self._started_writer().prune()

    def close(self) -> None:
        try:
            for timeline in list(self._timelines.values()):
                self._end(timeline)
        finally:
            self._started_writer().close()

    def _started_writer(self) -> ClipWriter:
        """The writer, started on first use, since an output has no `start`."""
        if not self._is_started:
            self._is_started = True
            self._writer.start()
        return self._writer

    def _take_record(self, timeline: _Timeline, record: Record, *, is_repeat: bool) -> None:
        update = timeline.update
        record_type = type_of(record)
        from_s = max(record["start_s"], moment_s(record) - LONGEST_S / 2) - BEFORE_S
        clip = _OpenClip(event_id(update.timeline, record), from_s)
        to_s = record.get("end_s", update.position_s)
        is_closing = record_type.event is not None and not record_type.opens
        if record_type.opens and is_repeat and _is_over(record, update):
            to_s = from_s  # it brings no audio, only perhaps a better time
        elif record_type.opens:
            timeline.open_clip = clip
            timeline.knows_open_event = True
        elif timeline.open_clip and timeline.open_clip.event == clip.event:
            timeline.open_clip = None
        self._keep(timeline, clip, to_s, is_final=not record_type.opens, redates=not is_closing)

    def _clip_of_earlier_run(self, update: Update) -> _OpenClip | None:
        """The clip that an earlier run began for the event that is still open, if there is one."""
        onset_s = update.position_s if update.onset_s is None else update.onset_s
        found = []
        with suppress(OSError):
            clips = sorted(clipfiles.listed(self._settings.path), key=lambda clip: clip.path.stat().st_mtime)
            for clip in clips[-SEARCHED_CLIPS:]:
                placement = clipfiles.placement_of(clip.path)
                if placement and placement.timeline == update.timeline:
                    found.append(_OpenClip(clip.event, placement.start_s))
        own = [clip for clip in found if onset_s - BEFORE_S - SLACK_S <= clip.from_s <= update.position_s]
        return min(own, key=lambda clip: clip.from_s, default=None)

    def _rewrite_if_due(self, timeline: _Timeline) -> None:
        clip = timeline.open_clip
        if clip is None:
            return
        full_s = clip.from_s + LONGEST_S
        end_s = min(timeline.history.end_s, full_s)
        if end_s <= clip.saved_s:
            return
        if timeline.update.position_s >= full_s or time.monotonic() - clip.saved_at >= REWRITE_S:
            self._keep(timeline, clip, end_s, is_final=False)

    def _keep(
        self, timeline: _Timeline, clip: _OpenClip, to_s: float, *, is_final: bool, redates: bool = False
    ) -> None:
        update = timeline.update
        to_s = min(to_s, clip.from_s + LONGEST_S)
        clip.saved_s = to_s
        clip.saved_at = time.monotonic()
        if update.provenance != "history":
            self._spare(update.source.name, clip.event)
        sound = timeline.history.cut(clip.from_s, to_s)
        job = ClipJob("clips", clip.event, update.timeline, update.clock.posix(0.0), sound, is_final, redates)
        self._started_writer().add(job)

    def _spare(self, source: str, event: str) -> None:
        """Exempt a source's two latest clips from pruning, whatever the limits and its recorder's clock say."""
        latest = self._latest_events.setdefault(source, deque(maxlen=2))
        if event not in latest:
            latest.append(event)
            self._writer.spared = {one for events in self._latest_events.values() for one in events}

    def _keeps_recent(self, update: Update) -> bool:
        """Whether recent audio is kept of this source. A folder's backlog is not, since it is still in the folder."""
        is_private = tasks.get(update.source.task).private
        return self._settings.recent_hours > 0 and not is_private and update.provenance != "history"

    def _keep_recent(self, timeline: _Timeline, min_s: float) -> None:
        update = timeline.update
        history = timeline.history
        if history.start_s is None:
            return
        if not self._keeps_recent(update):
            timeline.recent_s = history.end_s
            return
        while update.position_s - max(timeline.recent_s, history.start_s) >= min_s:
            sound = history.cut(timeline.recent_s, history.end_s)
            if not len(sound.samples):
                return
            timeline.recent_s = sound.end_s
            tag = clipfiles.source_tag(update.source.name)
            self._started_writer().add(ClipJob("recent", tag, update.timeline, update.clock.posix(0.0), sound))

    def _needed_from_s(self, timeline: _Timeline) -> float:
        update = timeline.update
        onset_s = update.position_s if update.onset_s is None else update.onset_s
        from_s = onset_s - BEFORE_S - SLACK_S
        if tasks.get(update.source.task).private:
            from_s -= BEFORE_S  # its clips come from rules, which fire only after their condition has held
        if timeline.open_clip:
            from_s = min(from_s, timeline.open_clip.from_s)
        return max(min(from_s, timeline.recent_s), update.position_s - LONGEST_S)

    def _end(self, timeline: _Timeline) -> None:
        del self._timelines[timeline.update.timeline]
        if timeline.open_clip:
            self._keep(timeline, timeline.open_clip, timeline.history.end_s, is_final=True)
        self._keep_recent(timeline, min_s=1.0)

    def _tell(self, trouble: Trouble, reason: str) -> None:
        now = time.monotonic()
        if now - self._told.get(trouble, -math.inf) < REMINDER_S:
            return
        self._told[trouble] = now
        log.warning("%s", reason)
        self._publish({"type": "store_failed", "reason": reason})


def _is_over(opening: Record, update: Update) -> bool:
    """Whether the event that this record opened has been closed since."""
    if update.open_event is None:
        return True
    return update.onset_s is not None and moment_s(opening) < update.onset_s
