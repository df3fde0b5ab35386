"""The routes that give what `monitor events --format csv` and `monitor report` do."""

import io
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, TextIO

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.outputs import writers
from monitor.outputs.export import export
from monitor.store.events import Query
from monitor.web import privacy
from monitor.web.archive import Archive
from monitor.web.jobs import JobQueue
from monitor.web.live import Live
from monitor.web.replies import Refusal

CHUNK_BYTES = 1 << 16
_REPORT_POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"

Write = Callable[[sqlite3.Connection, Query, TextIO], None]


class Downloads:
    """The downloads. Each goes to a temporary file first, so that a slow client holds neither database nor memory."""

    def __init__(self, live: Live, archive: Archive) -> None:
        self._live = live
        self._archive = archive
        self._jobs = JobQueue()  # of its own, so that nobody who wants to hear an alert waits for a report

    async def csv(self, request: Request) -> Response:
        return await self._download(request, self._write_csv, "events", "csv")

    async def report(self, request: Request) -> Response:
        response = await self._download(request, self._write_report, "report", "html")
        response.headers["Content-Security-Policy"] = _REPORT_POLICY
        return response

    async def _download(self, request: Request, write: Write, title: str, kind: str) -> Response:
        query = self._archive.query(request.query_params)
        file = await self._jobs.run(lambda: self._written(write, query))
        name = f"{title}-{self._live.clock.local(time.time()):%Y-%m-%d}.{kind}"
        headers = {"Content-Disposition": f'attachment; filename="{name}"', "Content-Length": str(file.tell())}
        return StreamingResponse(_chunks(file), headers=headers, media_type=f"text/{kind}")

    def _written(self, write: Write, query: Query) -> IO[bytes]:
        """Write the download, and return its file, positioned at the end. It is in the store, as /tmp may be memory."""
        with self._archive.opened() as connection:
            file = tempfile.TemporaryFile(dir=self._archive.folder)  # noqa: SIM115 (`_chunks` closes it)
            stream = io.TextIOWrapper(file, "utf-8", "replace", newline="")
            try:
                write(connection, query, stream)
            except BaseException:
                stream.close()
                raise
        return stream.detach()

    def _write_csv(self, connection: sqlite3.Connection, query: Query, stream: TextIO) -> None:
        stream.write("\N{BYTE ORDER MARK}")  # without which Excel garbles Chinese and French
        found = export(connection, self._archive.folder, query, self._live.clock)
        writers.Csv(stream, found.columns).write_records(map(_without_folder, found.records))

    def _write_report(self, connection: sqlite3.Connection, query: Query, stream: TextIO) -> None:
        from monitor.outputs import report
        from monitor.outputs.report.river.facts import Plan
        from monitor.station.predictions import timetable_of

        config = self._live.config
        hidden = [*query.without_types, *privacy.types_without_clips(config.store)]
        query = replace(query, types=(), verdict=None, without_types=hidden)
        try:
            plan = Plan.of(config, timetable_of(config))
            pieces = report.page(connection, config.store, query, self._live.clock, config.site.name, plan=plan)
        except MonitorError as error:
            raise Refusal("not_found", str(error)) from None
        stream.writelines(pieces)


def _without_folder(record: Record) -> Record:
    if "clip" not in record:
        return record
    return record | {"clip": Path(record["clip"]).name}


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
