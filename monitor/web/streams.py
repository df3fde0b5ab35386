"""The two streams of server-sent events."""

import asyncio
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from monitor.core.records import Record
from monitor.store import queries
from monitor.web import journal
from monitor.web.live import Live
from monitor.web.replies import Refusal
from monitor.web.viewers import Viewer

MAX_VIEWERS = 200
_RETRY = b"retry: 1000\n\n"  # milliseconds before a browser connects again
_HEADERS = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]


class Streams:
    """The routes of the stream of records and of the stream for displays."""

    def __init__(self, live: Live) -> None:
        self._live = live

    async def records(self, request: Request) -> Response:
        types = [name.lower() for name in request.query_params.getlist("type")]
        queries.check_types(types, prefix="")
        sources = [name.casefold() for name in request.query_params.getlist("source")]
        after = request.query_params.get("after", "")
        if after and not journal.ID.fullmatch(after):
            raise Refusal("bad_request", 'after must be the last "id:" of the stream, or 0 for all that is kept.')
        last_id = request.headers.get("last-event-id") or after

        def wants(record: Record) -> bool:
            if types and record["type"] not in types:
                return False
            return not sources or record["source"].casefold() in sources

        return self._stream(Viewer(wants), lambda viewer: self._live.listen(viewer, last_id))

    async def view(self, request: Request) -> Response:
        return self._stream(Viewer(), self._live.display)

    def _stream(self, viewer: Viewer, join: Callable[[Viewer], bytes]) -> Response:
        if self._live.viewers >= MAX_VIEWERS:
            raise Refusal("unavailable", f"{MAX_VIEWERS} viewers are connected already. Close one.")
        return _EventStream(viewer, join, self._live.leave)


class _EventStream(Response):
    """Sends a viewer its messages until it leaves or falls too far behind, or the station stops."""

    def __init__(self, viewer: Viewer, join: Callable[[Viewer], bytes], leave: Callable[[Viewer], None]) -> None:
        self._viewer = viewer
        self._join = join
        self._leave = leave

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": _HEADERS})
        if scope["method"] == "HEAD":
            await send({"type": "http.response.body"})
            return
        jobs = [self._send_all(send), _until_disconnected(receive), self._viewer.dropped.wait()]
        tasks = [asyncio.ensure_future(job) for job in jobs]
        try:
            finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            self._leave(self._viewer)
        for task in finished:
            task.result()

    async def _send_all(self, send: Send) -> None:
        viewer = self._viewer
        body = _RETRY + self._join(viewer)
        while not viewer.is_ending:
            if body:
                await send({"type": "http.response.body", "body": body, "more_body": True})
            await viewer.woken.wait()
            viewer.woken.clear()
            body = viewer.take()
        await send({"type": "http.response.body", "body": body + viewer.take()})


async def _until_disconnected(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
