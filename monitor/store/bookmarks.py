"""How far a followed folder has been heard. It is stored in one transaction with the records that it accounts for."""

import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from pydantic import BaseModel, Field

from monitor.audio.live.folder import Part
from monitor.core.records import Record, settled_s
from monitor.pipeline.update import FolderProgress
from monitor.store import database
from monitor.store.database import Statement

SLACK_S = 30.0  # by which an alert might move when its audio is heard again


class Bookmark(BaseModel):
    source: str
    path: str
    task: str
    channel: int
    key: str = Field(default_factory=lambda: secrets.token_hex(8))
    since: float = Field(default_factory=time.time)  # when the folder was first followed
    judged_s: float = -1.0
    alerted_s: float = -1.0  # of the last bore alert
    closed_s: float = -1.0  # the end of the last bore, which a stop may have cut short

    @property
    def folder(self) -> str:
        return json.dumps([self.path, self.task, self.channel])

    def is_new(self, record: Record) -> bool:
        match record["type"]:
            case "bore_alert":
                return bool(record["start_s"] > self.alerted_s and record["alert_s"] > self.judged_s - SLACK_S)
            case "bore":
                return bool(record["alert_s"] > self.closed_s)
            case "source_lost" if record["state"] == "disconnected":
                return True
            case "source_restored":
                return bool(record["start_s"] >= self.judged_s - 0.1)
        return bool(settled_s(record) > self.judged_s + 5e-4)

    def advance(self, judged_s: float, records: Sequence[Record]) -> None:
        self.judged_s = max(self.judged_s, judged_s)
        for record in records:
            if record["type"] == "bore_alert":
                self.alerted_s = record["alert_s"]
            elif record["type"] == "bore":
                self.closed_s = record["end_s"]


def progress(mark: Bookmark, parts: Mapping[float, Part | None]) -> FolderProgress:
    changed = {at_s: asdict(part) if part else None for at_s, part in parts.items()}
    return FolderProgress(mark.model_dump(), changed)


def statements(progress: FolderProgress) -> list[Statement]:
    mark = Bookmark.model_validate(progress.bookmark)
    found: list[Statement] = []
    for at_s, part in progress.parts.items():
        if part:
            found.append(("REPLACE INTO parts VALUES (?, ?, ?)", (mark.folder, at_s, json.dumps(part))))
        else:
            found.append(("DELETE FROM parts WHERE folder = ? AND at_s = ?", (mark.folder, at_s)))
    row = mark.folder, mark.source, mark.path, json.dumps(progress.bookmark)
    return [*found, ("REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", row)]


def load(store: Path, fresh: Bookmark) -> tuple[Bookmark, list[Part]]:
    """What was stored for the same folder, task and channel, or else `fresh`."""
    with database.opened(store, create=True) as connection:
        row = connection.execute("SELECT mark FROM bookmarks WHERE folder = ?", (fresh.folder,)).fetchone()
        rows = connection.execute("SELECT part FROM parts WHERE folder = ?", (fresh.folder,)).fetchall()
    mark = Bookmark.model_validate(json.loads(row[0]) | {"source": fresh.source}) if row else fresh
    return mark, [Part(**(fields := json.loads(text)) | {"stamp": tuple(fields["stamp"])}) for (text,) in rows]
