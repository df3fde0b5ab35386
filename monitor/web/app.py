"""The table of routes. docs/web.md describes each."""

import logging
import mimetypes
from collections.abc import Mapping
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, request_response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.records import all_types
from monitor.core.words import LANGUAGES, phrases
from monitor.web.archive import Archive
from monitor.web.downloads import Downloads
from monitor.web.events import Events
from monitor.web.guard import Guard
from monitor.web.jobs import JobQueue
from monitor.web.live import Live
from monitor.web.logins import Logins
from monitor.web.replies import Refusal, reply
from monitor.web.sound import Sounds
from monitor.web.streams import Streams
from monitor.web.upkeep import Upkeep

STATIC = Path(__file__).parent / "static"
_TYPE_FIELDS = ("name", "tone", "alert", "acts", "urgent", "frequent", "event")
_POST = ["POST"]

log = logging.getLogger(__name__)


def application(live: Live, logins: Logins, configs: Mapping[str, Config]) -> ASGIApp:
    """`configs` are the sources' own settings, by name."""
    mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text, which no browser runs as a module
    guard = Guard(live.config.web, logins)
    streams = Streams(live)
    archive = Archive(live)
    jobs = JobQueue()
    events = Events(live, archive, jobs)
    sounds = Sounds(archive, live.config.store, jobs)
    downloads = Downloads(live, archive)
    upkeep = Upkeep(live, configs)

    async def status(request: Request) -> Response:
        return reply(live.status())

    routes = [
        Route("/", lambda request: FileResponse(STATIC / "index.html")),
        Route("/overlay", lambda request: FileResponse(STATIC / "overlay.html")),
        Mount("/static", GZipMiddleware(StaticFiles(directory=STATIC), compresslevel=6)),
        Route("/words.json", GZipMiddleware(request_response(_words)), methods=["GET"]),
        Route("/api/session", guard.session),
        Route("/api/login", guard.log_in, methods=_POST),
        Route("/api/logout", guard.log_out, methods=_POST),
        Route("/api/status", status),
        Route("/api/types", _types),
        Route("/api/live", streams.records),
        Route("/api/view", streams.view),
        Route("/api/events", events.page),
        Route("/api/events", events.add_missed, methods=_POST),
        Route("/api/events.csv", downloads.csv),
        Route("/api/report.html", downloads.report),
        Route("/api/events/{event}", events.one),
        Route("/api/events/{event}/mark", events.mark, methods=_POST),
        Route("/api/events/{event}/acknowledge", events.acknowledge, methods=_POST),
        Route("/api/events/{event}/audio", sounds.audio),
        Route("/api/events/{event}/spectrogram.png", sounds.picture),
        Route("/api/station", upkeep.station),
        Route("/api/hooks/test", upkeep.test_hook, methods=_POST),
    ]
    handlers = dict.fromkeys((Refusal, MonitorError, HTTPException, Exception), _failure)
    return guard.around(Starlette(routes=routes, exception_handlers=handlers))


def _words(request: Request) -> Response:
    return reply({language: dict(phrases(language)) for language in LANGUAGES})


async def _types(request: Request) -> Response:
    return reply({"types": [{name: getattr(row, name) for name in _TYPE_FIELDS} for row in all_types()]})


async def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return error.response()
    if isinstance(error, UsageError):
        return Refusal("bad_request", str(error)).response()
    if isinstance(error, MonitorError):
        return Refusal("unavailable", str(error)).response()
    if isinstance(error, HTTPException):
        code = "not_found" if error.status_code == 404 else "bad_request"
        return reply({"error": f"{error.detail}.", "code": code}, error.status_code, error.headers)
    log.warning("The web console could not answer %s (%r). Listening and alerts go on.", request.scope["path"], error)
    return reply({"error": "The console has failed at this. The station's log says why.", "code": "unavailable"}, 500)
