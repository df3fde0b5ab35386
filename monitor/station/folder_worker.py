"""A followed folder as a source."""

import logging
import time
from dataclasses import replace
from pathlib import Path

from monitor.audio.live.folder import Folder, Part
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.pipeline.update import Update
from monitor.station.parts import WorkerParts
from monitor.station.source_worker import SourceWorker
from monitor.store import bookmarks, database
from monitor.store.bookmarks import Bookmark

BACKLOG_S = 3600  # audio that was this old when its folder was first followed is recorded, and raises no alert
SAVE_EVERY_S = 10.0

log = logging.getLogger(__name__)


def folder_workers(parts: WorkerParts) -> list[SourceWorker]:
    """The workers of one folder. The first follows its live audio."""
    return [FolderWorker(parts)]


class FolderWorker(SourceWorker):
    """After a restart the folder's last stretch is heard again, for the task's sake, and its records are left out."""

    tail = False

    def __init__(self, parts: WorkerParts) -> None:
        spec, task = parts.spec, parts.task
        path, zone = Path(spec.source), spec.config.site.timezone
        mark = Bookmark(source=spec.name, path=str(path.resolve()), task=task.name, channel=spec.config.audio.channel)
        known: list[Part] = []
        try:
            mark, known = bookmarks.load(spec.config.store.path, mark)
        except database.NewerStore:
            raise
        except MonitorError as error:
            log.warning('%s "%s" is read from its beginning.', error, spec.name)
        self._folder = Folder(spec.name, path, zone, spec.timeout_s, known, mark.judged_s - task.lead_in_s, task.grid_s)
        pipeline = parts.pipeline(Clock(self._folder.origin, zone))
        pipeline.timeline = mark.key
        super().__init__(self._folder, pipeline, parts.health(), spec.scale, rules=parts.rules())
        self._before, self._now, self._saved = mark, mark.model_copy(), 0.0

    def _complete(self, update: Update) -> Update:
        update = super()._complete(update)
        records = [record for record in update.records if self._before.is_new(record)]
        is_history = self._folder.written < self._now.since - BACKLOG_S
        self._now.advance(self.pipeline.processed_s, records)
        changed, progress = self._folder.changed, None
        if records or update.last or (changed and time.monotonic() - self._saved > SAVE_EVERY_S):
            progress, self._saved = bookmarks.progress(self._now, changed), time.monotonic()
            changed.clear()
        provenance = "history" if is_history else "live"
        age_s = update.made - self._folder.written
        return replace(update, records=records, progress=progress, age_s=age_s, provenance=provenance)  # type: ignore[arg-type]
