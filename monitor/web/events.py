"""The routes that list events, mark them, add them and acknowledge them."""

from datetime import datetime

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from monitor import tasks
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.core.printable import printable
from monitor.core.records import ACKNOWLEDGED, Record, type_of
from monitor.store import clipfiles, missed, queries, reviews
from monitor.web import sound
from monitor.web.archive import Archive, event_named, no_such_event
from monitor.web.jobs import JobQueue
from monitor.web.live import Live
from monitor.web.replies import optional_text, read_object, reply, required_text

MAX_NAME = 80  # characters
MAX_NOTE = 2000


class Events:
    """The routes of events. Starlette runs those that are not `async` on other threads."""

    def __init__(self, live: Live, archive: Archive, jobs: JobQueue) -> None:
        self._live = live
        self._archive = archive
        self._jobs = jobs

    def page(self, request: Request) -> Response:
        return reply(self._archive.page(request.query_params))

    def one(self, request: Request) -> Response:
        return reply(self._detailed(event_named(request.path_params["event"])))

    async def mark(self, request: Request) -> Response:
        event = event_named(request.path_params["event"])
        body = await read_object(request)
        if body.get("verdict", "") not in ("right", "wrong", None):
            raise UsageError('"verdict" must be "right", "wrong" or null.')
        note = optional_text(body, "note", MAX_NOTE)
        return reply(await run_in_threadpool(self._mark, event, body["verdict"], note))

    async def add_missed(self, request: Request) -> Response:
        body = await read_object(request)
        store = self._archive.folder
        posix = queries.past_moment("time", required_text(body, "time", 100), self._live.clock.zone)
        source = self._source_named(optional_text(body, "source", 1000) or "")
        note = optional_text(body, "note", MAX_NOTE)
        try:
            added = await self._jobs.run(lambda: missed.add(store, source, posix, None, note))
        except missed.Reported:
            minutes = missed.SAME_S / 60
            raise UsageError(f"One is listed within {minutes:g} minutes of that. Mark that one instead.") from None
        return reply(await run_in_threadpool(self._detailed, added.event), 201)

    async def acknowledge(self, request: Request) -> Response:
        event = event_named(request.path_params["event"])
        name = printable(required_text(await read_object(request), "name", MAX_NAME))
        alert = self._live.shown_alert(event)  # which needs no disk, and so works while the store fails
        if alert is None and self._live.station.storage:
            alert = await run_in_threadpool(self._archive.find, event)
        if alert is None:
            raise no_such_event()
        row = type_of(alert)
        if row.name == ACKNOWLEDGED or not (row.alert or row.event):
            raise UsageError("That event is no alert, so there is nothing to acknowledge.")
        return reply({"acknowledged": alert.get("acknowledged") or self._live.acknowledge(alert, event, name)})

    def _detailed(self, event: str) -> Record:
        record = self._archive.get(event)
        if not record["clip"]:
            return record
        clip = self._archive.clip_of(event)
        try:
            described = sound.describe(clip, self._live.config.store)
        except MonitorError:
            return record | {"clip": False}
        offset_s = datetime.fromisoformat(record["time"]).timestamp() - clipfiles.began(clip)
        return record | {"sound": described | {"offset_s": round(offset_s, 3)}}

    def _mark(self, event: str, verdict: str | None, note: str | None) -> Record:
        self._archive.get(event)
        reviews.mark(self._archive.folder, event, verdict, note)
        return self._detailed(event) if self._archive.find(event) else {"removed": True}

    def _source_named(self, name: str) -> str:
        """The source of this name, among those whose task has events. If there is only one, no name is needed."""
        known = [source.name for source in self._live.station.sources if _has_events(source.task)]
        if not known:
            raise UsageError("None of this station's sources listens for events, so none can have missed one.")
        chosen = [one for one in known if not name or one.casefold() == name.casefold()]
        if len(chosen) != 1:
            raise UsageError(f"Say which source missed it. {suggest(name, known)}")
        return chosen[0]


def _has_events(task: str) -> bool:
    return any(row.event for row in tasks.get(task).record_types)
