"""Passwords, the cookies that stand for them, and the limit on guessing."""

import hashlib
import hmac
import ipaddress
import math
import os
import secrets
import time
from collections import deque
from contextlib import suppress
from enum import IntEnum
from pathlib import Path

from monitor.config.secrets import reveal
from monitor.config.web import Web
from monitor.core import private
from monitor.core.errors import MonitorError, UsageError
from monitor.core.files import atomic_write
from monitor.web.replies import Refusal

PASSWORD_VARIABLE = "MONITOR_WEB_PASSWORD"
KEY_FILE = Path("state", "web.key")
KEY_BYTES = 32
COOKIE_S = 30 * 86400
WINDOW_S = 60.0
MAX_FAILURES = 5  # of one client in that time
MAX_ALL_FAILURES = 100


class Right(IntEnum):
    """What a client may do. Each includes those before it."""

    NONE = 0
    VIEW = 1
    CHANGE = 2


def passwords_of(settings: Web) -> dict[Right, str]:
    """The password of each right, with its secrets filled in."""
    passwords = {}
    if settings.password:
        passwords[Right.CHANGE] = reveal(settings.password)
    elif os.environ.get(PASSWORD_VARIABLE):
        passwords[Right.CHANGE] = os.environ[PASSWORD_VARIABLE]
    if settings.view_password:
        passwords[Right.VIEW] = reveal(settings.view_password)
    if len(set(passwords.values())) < len(passwords):
        raise UsageError("web.password and web.view_password are the same, so viewers could change things. Change one.")
    return passwords


def signing_key(store: Path | None) -> bytes:
    """The key that signs cookies. It is kept in the store, if there is one, so that logins outlast a restart."""
    key = secrets.token_bytes(KEY_BYTES)
    if store is None:
        return key
    path = store / KEY_FILE
    with suppress(OSError):
        kept = path.read_bytes()
        if len(kept) == KEY_BYTES:
            return kept
    with suppress(OSError, MonitorError):
        private.make_folder(path.parent)
        atomic_write(path, key, private=True)
    return key


class Logins:
    """Tells the right that a password or a cookie gives. Only the server's own thread uses it."""

    def __init__(self, passwords: dict[Right, str], key: bytes) -> None:
        self._key = key
        self._digests = {right: self._digest(password) for right, password in passwords.items()}
        self._failures: deque[tuple[float, str]] = deque()  # the monotonic time and the client of each

    @property
    def are_needed(self) -> bool:
        return bool(self._digests)

    def check_password(self, password: str, address: str) -> Right:
        """The password's right. Raises `Refusal` if it is wrong, or after too many wrong guesses."""
        now = time.monotonic()
        client = _client_of(address)
        self._refuse_if_guessing(client, now)
        digest = self._digest(password)
        for right, known in self._digests.items():
            if hmac.compare_digest(digest, known):
                return right
        self._failures.append((now, client))
        raise Refusal("wrong_password", "That is not the password. Try again.")

    def cookie(self, right: Right) -> str:
        return self._signed(right, str(round(time.time()) + COOKIE_S))

    def check_cookie(self, cookie: str) -> Right:
        """The cookie's right. Changing a password ends the cookies that were made with it."""
        expiry = cookie.partition(".")[0]
        for right in self._digests:
            if cookie.isascii() and hmac.compare_digest(cookie, self._signed(right, expiry)):
                return right if time.time() < int(expiry) else Right.NONE
        return Right.NONE

    def _digest(self, password: str) -> bytes:
        return hmac.digest(self._key, password.encode(errors="replace"), hashlib.sha256)

    def _signed(self, right: Right, expiry: str) -> str:
        signature = hmac.digest(self._digests[right], f"{right.name} {expiry}".encode(), hashlib.sha256)
        return f"{expiry}.{signature.hex()}"

    def _refuse_if_guessing(self, client: str, now: float) -> None:
        while self._failures and self._failures[0][0] <= now - WINDOW_S:
            self._failures.popleft()
        times = [at for at, who in self._failures if who == client]
        if len(times) >= MAX_FAILURES:
            oldest = times[0]
        elif len(self._failures) >= MAX_ALL_FAILURES:
            oldest = self._failures[0][0]
        else:
            return
        wait_s = math.ceil(oldest + WINDOW_S - now)
        raise Refusal("too_many", f"Too many wrong passwords. Wait {wait_s} s.", {"Retry-After": str(wait_s)})


def _client_of(address: str) -> str:
    """The address by which guesses are counted. For IPv6 it is the /64 network, all of which one client may use."""
    with suppress(ValueError):
        parsed = ipaddress.IPv6Address(address)
        return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
    return address
