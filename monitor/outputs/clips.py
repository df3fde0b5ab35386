"""The output that keeps the sound of each event, from a minute before its start."""

import logging
import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from pathlib import Path

from monitor import tasks
from monitor.config.schema import Store
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.core.records import event_id, type_of
from monitor.outputs.output import Output
from monitor.pipeline.update import Update
from monitor.store import clipfiles
from monitor.store.history import LONGEST_S, AudioHistory

BEFORE_S = 60.0
REWRITE_S = 20.0  # while an event lasts, so that a crash loses little of it
RECENT_S = 300.0  # the length of a file of recent audio

log = logging.getLogger(__name__)


@dataclass
class _Reel:
    """One source's latest audio."""

    tape: AudioHistory = field(default_factory=AudioHistory)
    event: tuple[str, float] | None = None  # the open one, and where its clip begins
    whole: str | None = None  # an event whose clip has reached its greatest length
    written: float = 0.0  # by the monotonic clock
    recent_s: float = -math.inf  # up to here, recent audio is on disk


class Clips(Output):
    wants_audio, tick_s = True, 600.0

    def __init__(self, settings: Store) -> None:
        self._settings, self._reels = settings, defaultdict[str, _Reel](_Reel)
        self._latest: deque[str] = deque(maxlen=2)  # events that are not deleted to make room: a hook may want them
        self._failed = False

    def write(self, update: Update) -> None:
        now_s = update.position_s
        if not update.source.task or not self._settings.keeps_audio(update.source.task):
            return
        reel = self._reels[update.timeline]
        for heard in update.audio:
            reel.tape.add(heard.start_s, heard.samples)
        for record in (*update.records, *update.repeats):
            if type_of(record).clip:
                from_s = max(record["start_s"], record["alert_s"] - LONGEST_S / 2) - BEFORE_S
                event = event_id(update.timeline, record), from_s
                if event[0] != reel.whole:
                    self._keep(update, *event, record.get("end_s", now_s))
                reel.event = event if type_of(record).opens else None
        if reel.event and now_s >= reel.event[1] + LONGEST_S:
            self._keep(update, *reel.event, now_s)
            reel.whole, reel.event = reel.event[0], None
        elif reel.event and update.audio and time.monotonic() - reel.written >= REWRITE_S:
            self._keep(update, *reel.event, now_s)
        from_s = (now_s if update.onset_s is None else update.onset_s) - BEFORE_S - 5
        if tasks.get(update.source.task).private:
            from_s -= BEFORE_S  # a rule tells of an emotion only after it has been held
        elif self._settings.recent_hours:
            self._keep_recent(update, reel)
            from_s = min(from_s, reel.recent_s)
        reel.tape.forget(max(from_s, now_s - LONGEST_S))

    def tick(self) -> None:
        clipfiles.prune(self._settings, set(self._latest))

    def _keep(self, update: Update, event: str, from_s: float, to_s: float) -> None:
        reel, store = self._reels[update.timeline], self._settings.path
        (from_s, samples), reel.written = reel.tape.cut(from_s, to_s), time.monotonic()
        self._latest += [event] * (event not in self._latest)
        self._write(
            clipfiles.find(store, event) or clipfiles.path_for(store, update.clock.posix(from_s), event), samples
        )

    def _keep_recent(self, update: Update, reel: _Reel) -> None:
        unsaved_s = 0 if reel.tape.start_s is None else update.position_s - max(reel.recent_s, reel.tape.start_s)
        if unsaved_s >= (1 if update.last or update.loss else RECENT_S):
            (from_s, samples), reel.recent_s = reel.tape.cut(reel.recent_s, update.position_s), update.position_s
            tag = clipfiles.source_tag(update.source.name)
            self._write(clipfiles.path_for(self._settings.path, update.clock.posix(from_s), tag, "recent"), samples)

    def _write(self, path: Path, samples: Floats) -> None:
        if not len(samples):
            return
        try:
            clipfiles.write(path, samples)
        except MonitorError as error:
            if not self._failed:
                log.warning("A clip was not kept. %s", error)
            self._failed = True
        else:
            self._failed = False
        self.tick()
