"""Posting an alert as JSON."""

import hashlib
import hmac
import json
import threading
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from monitor import __version__
from monitor.alerts.senders import sockets
from monitor.alerts.senders.base import (
    CLIP_TIMEOUT_S,
    NETWORK_TIMEOUT_S,
    Denied,
    Message,
    Refused,
    Sender,
    TooLarge,
    Unavailable,
    clip_record,
    follow_up,
)
from monitor.config.hooks import Hook
from monitor.config.secrets import reveal
from monitor.core.errors import MonitorError, UsageError
from monitor.core.records import Record

MAX_RETRY_AFTER_S = 3600.0
_BUSY = (408, 425, 429, 502, 503, 504)
_MENDABLE = (401, 402, 403, 404, 405, 407)  # the address or the account is wrong, and the message is not


class WebhookSender(Sender):
    """Makes each attempt as one POST, on a connection of its own."""

    def __init__(self, hook: Hook) -> None:
        self._url = reveal(hook.webhook or "")
        self._secret = reveal(hook.secret or "").encode()
        self._timeout_s = hook.timeout_s or NETWORK_TIMEOUT_S
        if not self._url.lower().startswith(("http://", "https://")):
            raise UsageError(f'The webhook of "{hook.label}" must begin with http:// or https://.')

    def send(self, message: Message) -> None:
        record = message.record
        if message.is_confirmation:
            record = follow_up(record, "confirmation") | {"message": record["message"]}
        self._post(record, self._timeout_s)

    def send_clip(self, message: Message, mp3: bytes) -> None:
        self._post(clip_record(message.record, mp3), max(self._timeout_s, CLIP_TIMEOUT_S))

    def _post(self, record: Record, timeout_s: float) -> None:
        body = json.dumps(record).encode()
        headers = {
            "Content-Type": "application/json",
            "User-Agent": f"monitor/{__version__}",
            "X-Monitor-Id": record["id"],
        }
        if self._secret:
            headers["X-Monitor-Signature"] = "sha256=" + hmac.new(self._secret, body, hashlib.sha256).hexdigest()
        _check(_Post(self._url, body, headers, timeout_s).response())


class _WatchedAdapter(HTTPAdapter):
    """Keeps the connections that it makes, so that another thread can cut them."""

    def __init__(self) -> None:
        super().__init__()
        self.connections: list[Any] = []

    def get_connection_with_tls_context(self, *arguments: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*arguments, **options)
        connect = pool.ConnectionCls

        def watched(**settings: Any) -> Any:
            connection = connect(**settings)
            self.connections.append(connection)
            return connection

        pool.ConnectionCls = watched
        return pool


class _Post:
    """One request with a deadline for the whole of it. The library's own timeout starts again with every byte."""

    def __init__(self, url: str, body: bytes, headers: Mapping[str, str], timeout_s: float) -> None:
        self._url = url
        self._body = body
        self._headers = headers
        self._timeout_s = timeout_s
        self._adapter = _WatchedAdapter()
        self._outcome: requests.Response | Exception | None = None

    def response(self) -> requests.Response:
        """Send the request, and return the response with its status and headers. The body is not read."""
        thread = threading.Thread(target=self._run, name="webhook", daemon=True)
        thread.start()
        thread.join(self._timeout_s)
        outcome = self._outcome
        if outcome is None:
            for connection in self._adapter.connections:
                sockets.abort(connection.sock)
        if outcome is None or isinstance(outcome, requests.Timeout):
            raise MonitorError(f"the server did not answer within {self._timeout_s:g} s")
        if isinstance(outcome, requests.exceptions.SSLError):
            raise Unavailable("no secure connection can be made: check the server's certificate, and this clock")
        if isinstance(outcome, Exception):
            raise Unavailable(f"the server cannot be reached ({type(outcome).__name__})")
        return outcome

    def _run(self) -> None:
        try:
            with requests.Session() as session:
                session.mount("http://", self._adapter)
                session.mount("https://", self._adapter)
                with session.post(
                    self._url,
                    self._body,
                    headers=self._headers,
                    timeout=self._timeout_s,
                    allow_redirects=False,  # a redirect would turn the POST into a GET, and lose the alert
                    stream=True,
                ) as response:
                    self._outcome = response
        except Exception as error:
            self._outcome = error


def _check(response: requests.Response) -> None:
    status = response.status_code
    if 200 <= status < 300:
        return
    answer = f"the server answered {status}"
    wait_s = retry_after_s(response.headers)
    if status in _BUSY or (wait_s and status != 410):
        raise Unavailable(answer, wait_s)
    if 300 <= status < 400:
        raise Denied(f"{answer}, a redirect: give the final address")
    if status in _MENDABLE:
        raise Denied(f"{answer}: check the address and its password")
    if status == 413:
        raise TooLarge(f"{answer}: it is too large")
    if 400 <= status < 500:
        raise Refused(answer)
    raise MonitorError(answer)


def retry_after_s(headers: Mapping[str, str]) -> float:
    """What `Retry-After` asks for, or 0. A date counts from the server's own `Date`, since our clock may be wrong."""
    text = headers.get("Retry-After", "").strip()
    if text.isascii() and text.isdigit():
        return min(float(text), MAX_RETRY_AFTER_S)
    until = _posix(text)
    if until is None:
        return 0.0
    now = _posix(headers.get("Date", "")) or time.time()
    return min(max(until - now, 0.0), MAX_RETRY_AFTER_S)


def _posix(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
