"""The stored events as the API gives them. Every method may wait for the disk, so none is for the server's thread."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from starlette.datastructures import QueryParams

from monitor.core.errors import UsageError, suggest
from monitor.core.records import Record, type_of
from monitor.store import clipfiles, database, events, pages, queries
from monitor.store.events import Query
from monitor.web import privacy
from monitor.web.alerts import acknowledgement_id
from monitor.web.encoding import worded
from monitor.web.live import Live
from monitor.web.replies import Refusal

PAGE_SIZE = 50
MAX_PAGE_SIZE = 500
VERDICTS = ("right", "wrong", "missed", "unreviewed")
LOCKED_S = 3.0

_EVENT = re.compile(r"([0-9a-f]{12,24})(-\w+)?")
_POSITION = re.compile(r"(-?\d{1,12}(?:\.\d+)?(?:e-\d+)?)_(\d{1,18})")
_UNESCAPED_OFFSET = re.compile(r"(T[\d:.]+) (\d\d:?\d\d)$")  # a + in an address stands for a space


def event_named(text: str) -> str:
    """The event's id, given either that or the id of one of its alerts."""
    match = _EVENT.fullmatch(text.lower())
    if not match:
        raise no_such_event()
    return match[1]


def no_such_event() -> Refusal:
    return Refusal("not_found", "There is no such event. The list of events has those that are kept.")


class Archive:
    """Reads the store, and leaves out what the settings do not keep."""

    def __init__(self, live: Live) -> None:
        self._live = live
        self._settings = live.config.store

    @property
    def folder(self) -> Path:
        if self._live.station.storage is None:
            raise Refusal("no_store", "This station stores nothing, so it has no past events.")
        return self._settings.path

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        with database.opened(self.folder, create=True, timeout_s=LOCKED_S) as connection:
            yield connection

    def query(self, parameters: QueryParams) -> Query:
        """The store's query for a request's parameters. An empty parameter, as a form sends, is ignored."""
        since = _UNESCAPED_OFFSET.sub(r"\1+\2", parameters.get("since", ""))
        until = _UNESCAPED_OFFSET.sub(r"\1+\2", parameters.get("until", ""))
        verdict = parameters.get("verdict", "").lower()
        if verdict and verdict not in VERDICTS:
            raise UsageError(f'verdict cannot be "{verdict}". {suggest(verdict, VERDICTS)}')
        types = [name.lower() for name in parameters.getlist("type") if name]
        sources = [name for name in parameters.getlist("source") if name]
        query = queries.between(since, until, self._live.clock.zone, prefix="")
        query = queries.of_types(query, types, verdict or None, prefix="")
        return replace(query, sources=sources, without_types=privacy.unkept_types(self._settings))

    def page(self, parameters: QueryParams) -> Record:
        query = self.query(parameters)
        if "level" in query.types:
            raise UsageError("Levels are not events. Download them from /api/events.csv?type=level.")
        size = _page_size(parameters.get("limit", ""))
        before = _position(parameters.get("before", ""))
        with self.opened() as connection:
            page = pages.page(connection, query, size, before)
            with_clips = clipfiles.events_with_clips(self.folder)
            listed = [self._described(connection, row, with_clips) for row in page.rows]
        return {"events": listed, "next": f"{page.next.time!r}_{page.next.row}" if page.next else None}

    def find(self, event: str) -> Record | None:
        with self.opened() as connection:
            row = pages.row_of(connection, event)
            if row is None or row["type"] in privacy.unkept_types(self._settings):
                return None
            return self._described(connection, row, [event] if clipfiles.find(self.folder, event) else [])

    def get(self, event: str) -> Record:
        record = self.find(event)
        if record is None:
            raise no_such_event()
        return record

    def clip_of(self, event: str) -> Path:
        """The path of the event's original clip. Send it only through `store/sharing.py`."""
        path = clipfiles.find(self.folder, event) if self.get(event)["clip"] else None
        if path is None:
            raise Refusal("not_found", "No clip of this event is kept.")
        return path

    def _described(self, connection: sqlite3.Connection, row: sqlite3.Row, with_clips: Collection[str]) -> Record:
        record = worded(events.record_of(row, self._live.clock))
        return record | {
            "verdict": row["verdict"],
            "note": row["note"] or None,
            "reviewable": type_of(record).event is not None,
            "acknowledged": self._live.acknowledged(row["id"]) or _acknowledged(connection, row["id"]),
            "clip": row["id"] in with_clips and row["type"] not in privacy.types_without_clips(self._settings),
        }


def _acknowledged(connection: sqlite3.Connection, event: str) -> Record | None:
    row = pages.row_of(connection, acknowledgement_id(event))
    if row is None:
        return None
    record = json.loads(row["record"])
    return {"by": record["by"], "time": record["time"]}


def _page_size(text: str) -> int:
    if not text:
        return PAGE_SIZE
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", text):
        raise UsageError(f"limit must be a number from 1 to {MAX_PAGE_SIZE}.")
    return min(int(text), MAX_PAGE_SIZE)


def _position(text: str) -> pages.Position | None:
    if not text:
        return None
    match = _POSITION.fullmatch(text)
    if not match:
        raise UsageError('before must be the "next" of an earlier page.')
    return pages.Position(float(match[1]), int(match[2]))
