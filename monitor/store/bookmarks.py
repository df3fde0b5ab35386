"""How far a followed folder has been heard. It is stored in one transaction with the records that it accounts for."""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from monitor.audio.live.folder.catalog import BACKLOG, LIVE, Row
from monitor.audio.live.folder.part import Part, Stamp
from monitor.audio.live.folder.probe import byte_check
from monitor.audio.live.folder.recorder import RecorderMemory
from monitor.audio.live.source import Provenance
from monitor.audio.timeline import DatedFile
from monitor.core.records import Record
from monitor.pipeline.update import FolderProgress
from monitor.store import database
from monitor.store.transactions import Statement

LOCKED_S = 2.0  # that a station waits for the database before it starts without it
COMPARED_PARTS = 20  # the latest, to know a folder again at another path
_KEY_SUFFIXES = {LIVE: "", BACKLOG: " backlog"}


class Announcement(BaseModel):
    """An event that a track has opened, and what became of its alert."""

    opening: Record
    closing: Record | None = None
    provenance: Provenance | None  # None if the event is the other track's
    origin: float  # of the clock that it was dated by
    is_provisional: bool  # no command has run for it, and later files may yet show it to be live


class Bookmark(BaseModel):
    """One track of one folder. Seconds are on that track's timeline."""

    source: str
    path: str
    task: str
    channel: int
    store: str = ""  # where the store then was
    folder: str = Field(default_factory=lambda: secrets.token_hex(8))  # the key of its rows, which outlasts a move
    track: str = LIVE
    key: str = Field(default_factory=lambda: secrets.token_hex(8))  # of its timeline
    since: float = Field(default_factory=time.time)  # when the folder was first followed
    judged_s: float = -1.0  # the records of every window that ends by then have been published
    alerted_s: float = -1.0  # when the last event was opened
    closed_s: float = -1.0  # the end of the last event, which a stop may have cut short
    levels_s: float | None = None  # the end of the last `level` record. The first release kept none
    provenance: Provenance = "live"  # of the latest audio
    announcements: list[Announcement] = []
    recorder: RecorderMemory = RecorderMemory()
    is_clock_reported: bool = False
    untracked_until: float | None = None  # see `Folder`


class Stored(NamedTuple):
    """What the database holds of one folder."""

    marks: dict[str, Bookmark]  # by track
    parts: dict[Row, Part]


def part_fields(part: Part) -> dict[str, Any]:
    return {field.name: getattr(part, field.name) for field in fields(part)}


def part_from(values: Mapping[str, Any]) -> Part:
    return Part(**{**values, "stamp": Stamp(*values["stamp"])})


def progress(mark: Bookmark, changes: Mapping[Row, Part | None]) -> FolderProgress:
    parts: dict[tuple[str, float], dict[str, Any] | None] = {}
    for row, part in changes.items():
        parts[row] = part_fields(part) if part else None
    return FolderProgress(mark.model_dump(), parts)


def statements(progress: FolderProgress) -> list[Statement]:
    mark = progress.bookmark
    found: list[Statement] = []
    for (track, at_s), part in progress.parts.items():
        key = mark["folder"] + _KEY_SUFFIXES[track]
        if part:
            found.append(("REPLACE INTO parts VALUES (?, ?, ?)", (key, at_s, json.dumps(part))))
        else:
            found.append(("DELETE FROM parts WHERE folder = ? AND at_s = ?", (key, at_s)))
    row = (mark["folder"] + _KEY_SUFFIXES[mark["track"]], mark["source"], mark["path"], json.dumps(mark))
    found.append(("REPLACE INTO bookmarks VALUES (?, ?, ?, ?)", row))
    return found


def load(store: Path, fresh: Bookmark) -> Stored:
    """What was stored for the same folder, task and channel, even if it has been moved since."""
    with database.opened(store, create=True, timeout_s=LOCKED_S) as connection:
        marks = [mark for mark in _marks(connection) if mark.task == fresh.task and mark.channel == fresh.channel]
        folder = _key_for(connection, marks, fresh)
        by_track = {mark.track: mark for mark in marks if mark.folder == folder}
        return Stored(by_track, _parts(connection, folder) if folder else {})


def recordings_of(connection: sqlite3.Connection, source: str) -> Iterator[DatedFile]:
    """The files of the folders that this source has followed, and that are still there."""
    for mark in _marks(connection):
        if mark.source != source or mark.track != LIVE:
            continue
        parts = sorted(_parts(connection, mark.folder).values(), key=lambda part: (part.serial, part.at_s))
        latest = {part.name: part for part in parts}  # a name may have been used again
        by_time = {}  # and a recording may have copies
        for part in reversed(latest.values()):
            path = Path(mark.path, part.name)
            if path.is_file():
                by_time[round(part.file_began, 2)] = DatedFile(part.file_began, path, mark.channel)
        yield from by_time.values()


def _marks(connection: sqlite3.Connection) -> list[Bookmark]:
    """The first release kept a bookmark's key only in its row."""
    rows = connection.execute("SELECT folder, mark FROM bookmarks").fetchall()
    return [Bookmark.model_validate({"folder": folder, **json.loads(text)}) for folder, text in rows]


def _parts(connection: sqlite3.Connection, folder: str) -> dict[Row, Part]:
    parts = {}
    for track, suffix in _KEY_SUFFIXES.items():
        for at_s, text in connection.execute("SELECT at_s, part FROM parts WHERE folder = ?", (folder + suffix,)):
            parts[Row(track, at_s)] = part_from(json.loads(text))
    return parts


def _key_for(connection: sqlite3.Connection, marks: list[Bookmark], fresh: Bookmark) -> str | None:
    marks = [mark for mark in marks if mark.track == LIVE]
    for mark in marks:
        if mark.path == fresh.path:
            return mark.folder
    for mark in marks:
        has_same_name = mark.source == fresh.source
        is_gone = not Path(mark.path).is_dir()
        has_store_moved = mark.store not in ("", fresh.store)
        if has_same_name and is_gone:
            return mark.folder
        if (has_same_name or is_gone or has_store_moved) and _has_files_of(connection, mark, Path(fresh.path)):
            return mark.folder
    return None


def _has_files_of(connection: sqlite3.Connection, mark: Bookmark, path: Path) -> bool:
    rows = connection.execute(
        "SELECT part FROM parts WHERE folder = ? ORDER BY at_s DESC LIMIT ?", (mark.folder, COMPARED_PARTS)
    )
    for (text,) in rows.fetchall():
        part = part_from(json.loads(text))
        file = path / part.name
        with suppress(OSError):
            if file.is_file() and byte_check(file, part.size) == part.check:
                return True
    return False
