"""Uvicorn on a thread of its own, with limits that keep its clients from using up what the station needs."""

import asyncio
import logging
import os
import socket
import ssl
import threading
from typing import Any
from weakref import WeakSet

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from monitor.config.web import Web
from monitor.core.errors import MonitorError
from monitor.web.replies import MAX_HEADER_BYTES

MAX_CONNECTIONS = 400  # each takes a file descriptor, of which a process usually has 1024
IDLE_S = 20.0
RETRY_S = 5.0
CLOSING_S = 1

log = logging.getLogger(__name__)


class _Listener(socket.socket):
    """A listening socket that turns away connections beyond the limit, even before their TLS handshake."""

    def __init__(self, bound: socket.socket) -> None:
        super().__init__(fileno=bound.detach())
        self._accepted: WeakSet[socket.socket] = WeakSet()

    def accept(self) -> tuple[socket.socket, Any]:
        connection, address = super().accept()
        self._accepted = WeakSet(one for one in self._accepted if one.fileno() >= 0)
        if len(self._accepted) >= MAX_CONNECTIONS:
            connection.close()
            raise ConnectionAbortedError  # which asyncio passes over
        self._accepted.add(connection)
        return connection, address


class _Connection(H11Protocol):
    """Closes a connection that sends no whole request, or that will not take the end of its response."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._watch = self.loop.call_later(IDLE_S, self._close_if_stuck, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        super().connection_lost(exc)

    def _close_if_stuck(self, before: object) -> None:
        """Close the connection if it is idle or closing, and has not changed since the last check, at `before`."""
        unsent = self.transport.get_write_buffer_size()
        is_between_requests = self.cycle is None or self.cycle.response_complete
        state = (self.cycle, unsent)
        if state == before and (is_between_requests or self.transport.is_closing()):
            self.transport.abort()
        else:
            self._watch = self.loop.call_later(IDLE_S, self._close_if_stuck, state)


def listen(settings: Web) -> socket.socket:
    """Open the listening socket, or raise `MonitorError`."""
    assert settings.port is not None
    host = "127.0.0.1" if settings.host.lower() == "localhost" else settings.host
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    try:
        listener = _Listener(socket.create_server((host, settings.port), family=family, dualstack_ipv6=both))
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "there is no such address"
        raise MonitorError(
            f"Cannot serve the console on {settings.host}:{settings.port}: {cause}. Choose another with --web."
        ) from None
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # a phone that leaves the network closes nothing
        timeout_ms = round(1000 * 3 * IDLE_S)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, timeout_ms)
    return listener


def check_certificate(settings: Web) -> None:
    """Raise `MonitorError` if the settings name a certificate or key that cannot be used."""
    if not settings.certificate:
        return
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.certificate, settings.key, password="")
    except OSError as error:
        cause = "they are not a PEM certificate and its key" if isinstance(error, ssl.SSLError) else error.strerror
        raise MonitorError(
            f"Cannot use web.certificate and web.key: {cause}. Check both files; the key may have no passphrase."
        ) from None


class Server:
    """Serves an application. After any failure it says so once, and keeps trying."""

    def __init__(self, app: ASGIApp, settings: Web) -> None:
        self._app = app
        self._settings = settings
        self._uvicorn: uvicorn.Server | None = None
        self._stopping = threading.Event()
        self._tried = threading.Event()
        self._failure = ""
        self._thread = threading.Thread(target=self._work, name="web", daemon=True)

    def start(self) -> bool:
        """Start serving. Returns whether it listens, once the first attempt has an outcome."""
        for name in ("uvicorn", "asyncio"):  # they tell of each client that misbehaves, over the dashboard
            logging.getLogger(name).addHandler(logging.NullHandler())
        self._thread.start()
        self._tried.wait(RETRY_S)
        return not self._failure

    def stop(self) -> None:
        self._stopping.set()
        if self._uvicorn:
            self._uvicorn.should_exit = True
        self._thread.join(CLOSING_S + 1)

    def _work(self) -> None:
        while not self._stopping.is_set():
            try:
                self._serve()
            except MonitorError as error:
                self._tell(str(error))
            except (Exception, SystemExit) as error:
                self._tell(f"The web console has failed ({error!r}).")
            self._tried.set()
            self._stopping.wait(RETRY_S)

    def _serve(self) -> None:
        check_certificate(self._settings)
        with listen(self._settings) as listener:
            self._uvicorn = uvicorn.Server(self._config())
            if self._failure:
                log.info("The web console is being served again.")
            self._failure = ""
            self._tried.set()
            if not self._stopping.is_set():
                self._uvicorn.run([listener])

    def _config(self) -> uvicorn.Config:
        return uvicorn.Config(
            self._app,
            loop="asyncio",
            http=_Connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=["127.0.0.1", "::1"],
            h11_max_incomplete_event_size=MAX_HEADER_BYTES,
            timeout_graceful_shutdown=CLOSING_S,
            ssl_certfile=self._settings.certificate,
            ssl_keyfile=self._settings.key,
        )

    def _tell(self, failure: str) -> None:
        if failure != self._failure:
            log.warning("%s Listening and alerts go on, and it is tried again.", failure)
        self._failure = failure
