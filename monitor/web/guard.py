"""The checks that every request passes before any route sees it, and the headers that every response gets."""

import base64
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from monitor.config.web import Web
from monitor.web import addresses
from monitor.web.logins import COOKIE_S, Logins, Right
from monitor.web.replies import MAX_BODY_BYTES, MAX_HEADER_BYTES, Refusal, optional_text, read_object, reply, too_large

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; media-src 'self'; "
    "font-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_OPEN_ROUTES = ("/api/session", "/api/login", "/api/logout")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_READING = ("GET", "HEAD")


class Guard:
    """Checks each request. Rights go by the method: reading /api/ needs VIEW, and any other method needs CHANGE."""

    def __init__(self, settings: Web, logins: Logins) -> None:
        self._logins = logins
        self._names = addresses.Names(settings)
        self._public = urlsplit(settings.url or "")
        self._cookie_name = f"monitor_{settings.port}"  # a browser shares a host's cookies among its ports

    def around(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            is_api = scope["path"].startswith("/api/")

            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    headers = MutableHeaders(scope=message)
                    for name, value in _HEADERS.items():
                        headers.setdefault(name, value)
                    headers.setdefault("Cache-Control", "no-store" if is_api else "no-cache")
                await send(message)

            answer = app
            try:
                self._check(Request(scope), is_api)
            except Refusal as refusal:
                answer = refusal.response()
            await answer(scope, receive, send_with_headers)

        return guarded

    async def session(self, request: Request) -> Response:
        return self._session(self._right_of(request))

    async def log_in(self, request: Request) -> Response:
        password = optional_text(await read_object(request), "password", 1000) or ""
        if not self._logins.are_needed:
            return self._session(Right.CHANGE)
        right = self._logins.check_password(password, _address_of(request))
        response = self._session(right)
        is_secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
        cookie = self._logins.cookie(right)
        response.set_cookie(self._cookie_name, cookie, COOKIE_S, secure=is_secure, httponly=True, samesite="lax")
        return response

    async def log_out(self, request: Request) -> Response:
        response = self._session(Right.NONE if self._logins.are_needed else Right.CHANGE)
        response.delete_cookie(self._cookie_name)
        return response

    def _session(self, right: Right) -> Response:
        return reply({"view": right >= Right.VIEW, "change": right >= Right.CHANGE, "login": self._logins.are_needed})

    def _check(self, request: Request, is_api: bool) -> None:
        headers = request.headers
        if not self._names.admit(addresses.host_of(headers.get("host", ""))):
            raise Refusal("bad_request", "This console does not go by that name. Put it in web.url or web.names.")
        if not self._logins.are_needed and any(name in headers for name in _PROXY_HEADERS):
            raise Refusal("forbidden", "Behind a proxy, the console needs a password. Set web.password.")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise too_large()
        if _head_bytes(request) > MAX_HEADER_BYTES:  # the server counts only a head that arrives in pieces
            raise Refusal("too_large", f"The address and headers may hold {MAX_HEADER_BYTES} bytes. Send less.")
        if not is_api and request.method in _READING:
            return
        if not self._is_from_own_page(request):
            raise Refusal("forbidden", "Another site's page cannot use this console. Behind a proxy, set web.url.")
        if request.scope["path"] in _OPEN_ROUTES:
            return
        right = self._right_of(request)
        if right == Right.NONE:
            raise Refusal("login_needed", "Log in, or send the password.", {"WWW-Authenticate": "Bearer"})
        if right == Right.VIEW and request.method not in _READING:
            raise Refusal("forbidden", "This password only lets you view. Log in with the one that may change things.")

    def _is_from_own_page(self, request: Request) -> bool:
        """Whether it comes from the console or a program, by two headers that a page cannot forge."""
        origin = request.headers.get("origin")
        if origin is None:
            is_link = request.headers.get("sec-fetch-dest") == "document" and request.method == "GET"
            return is_link or request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if origin.lower() == f"{self._public.scheme}://{self._public.netloc}".lower():
            return True
        return origin.partition("://")[2].lower() == request.headers["host"].lower()

    def _right_of(self, request: Request) -> Right:
        if not self._logins.are_needed:
            return Right.CHANGE
        if right := self._logins.check_cookie(request.cookies.get(self._cookie_name, "")):
            return right
        password = _password_in(request.headers.get("authorization", ""))
        if password is None:
            return Right.NONE
        return self._logins.check_password(password, _address_of(request))


def _head_bytes(request: Request) -> int:
    address = len(request.scope["path"]) + len(request.scope["query_string"])
    return address + sum(len(name) + len(value) for name, value in request.headers.raw)


def _address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def _password_in(authorization: str) -> str | None:
    scheme, _, value = authorization.partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "bearer":
            return value.strip().encode("latin-1").decode()  # headers arrive as Latin-1, and programs send UTF-8
        if scheme.lower() == "basic":
            return base64.b64decode(value).decode().partition(":")[2]
    return None
