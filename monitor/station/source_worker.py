"""One named source for the station's whole life."""

import time
from collections.abc import Iterator

from monitor.audio.live.folder import Folder
from monitor.audio.live.source import Connected, Disconnected, LiveSource, SourceEvent
from monitor.audio.source import Block
from monitor.core.errors import MonitorError
from monitor.pipeline.pipeline import Pipeline, Update
from monitor.station.health import Health
from monitor.store.bookmarks import Bookmark, progress

BACKLOG_S = 3600  # audio that was this old when its folder was first followed is recorded, and raises no alert
SAVE_EVERY_S = 10.0


class SourceWorker:
    def __init__(self, supply: LiveSource, pipeline: Pipeline, health: Health) -> None:
        """`health` is among the pipeline's observers."""
        self.supply, self.pipeline, self._health = supply, pipeline, health
        self.stirred = time.monotonic()  # when its thread was last seen to work
        self._fault: str | None = None  # why this connection's audio cannot be used

    def updates(self) -> Iterator[Update]:
        """If the supply fails for good, open events are closed and `source_lost` is recorded first."""
        try:
            for piece in self.supply.events():
                self.pipeline.clock.origin = self.supply.origin
                yield self._take(piece)
                self.stirred = time.monotonic()
        except MonitorError as error:
            yield self.pipeline.fail(str(error))
            raise
        yield self._finish()
        if self._fault:
            raise MonitorError(self._fault)

    def _finish(self) -> Update:
        return self.pipeline.finish()

    def _take(self, piece: SourceEvent) -> Update:
        pipeline = self.pipeline
        if isinstance(piece, Connected):
            try:
                self._fault = None
                return pipeline.connect(*piece)
            except MonitorError as error:  # another recorder was plugged in, with fewer channels
                self._fault = str(error)
        if self._fault and not isinstance(piece, Disconnected):
            piece = Disconnected(self._fault, 0.0)
        if isinstance(piece, Block):
            return pipeline.push(piece)
        if isinstance(piece, Disconnected):
            update = pipeline.idle(piece.for_s)
            self._health.disconnected(update, piece.reason)
            return update
        onset_s, trouble = pipeline.task.onset_s, self._health.trouble
        return Update(pipeline, pipeline.position_s, onset_s=onset_s, trouble=trouble, waiting=True)


class FolderWorker(SourceWorker):
    """After a restart the folder's last stretch is heard again, for the task's sake, and its records are left out."""

    def __init__(self, folder: Folder, pipeline: Pipeline, health: Health, bookmark: Bookmark) -> None:
        super().__init__(folder, pipeline, health)
        self._folder, self._before, self._now, self._saved = folder, bookmark, bookmark.model_copy(), 0.0
        pipeline.key, self._behind = bookmark.key, False

    def _finish(self) -> Update:
        return self._marked(self.pipeline.finish(tail=False))

    def _take(self, piece: SourceEvent) -> Update:
        return self._marked(super()._take(piece))

    def _marked(self, update: Update) -> Update:
        update.records = [record for record in update.records if self._before.is_new(record)]
        update.raised, update.backlog = self._folder.written, self._folder.written < self._now.since - BACKLOG_S
        behind = update.backlog or self.pipeline.processed_s <= self._before.judged_s
        if self._behind and not behind and not any(record["type"] == "source_lost" for record in update.records):
            self._health.repeat(update)
        self._behind = behind
        self._now.advance(self.pipeline.processed_s, update.records)
        changed = self._folder.changed
        if update.records or update.last or (changed and time.monotonic() - self._saved > SAVE_EVERY_S):
            update.progress, self._saved = progress(self._now, changed), time.monotonic()
            changed.clear()
        return update
