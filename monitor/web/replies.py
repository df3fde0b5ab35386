"""JSON in and out, and the API's failures."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from monitor.web.encoding import to_json

MAX_BODY_BYTES = 16_384
MAX_HEADER_BYTES = 32_768
BODY_TIMEOUT_S = 15.0
_STATUSES = {
    "bad_request": 400,
    "login_needed": 401,
    "wrong_password": 401,
    "forbidden": 403,
    "not_found": 404,
    "no_store": 409,
    "too_large": 413,
    "too_many": 429,
    "unavailable": 503,
}


class Refusal(Exception):
    """A request that is not carried out. Its message has the cause and the remedy."""

    def __init__(self, code: str, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.headers = headers

    def response(self) -> Response:
        return reply({"error": str(self), "code": self.code}, _STATUSES[self.code], self.headers)


def reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, headers, "application/json")


def too_large() -> Refusal:
    return Refusal("too_large", f"A request may hold {MAX_BODY_BYTES} bytes. Send less.", {"Connection": "close"})


async def read_object(request: Request) -> dict[str, Any]:
    """The request's body as a JSON object. The media type is required, since another site's form cannot send it."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise Refusal("bad_request", "Send a JSON object, with Content-Type: application/json.")
    body = b""
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large()
        value = json.loads(body)
    except (TimeoutError, ClientDisconnect):
        raise Refusal("bad_request", "The request did not arrive whole. Send it again.") from None
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Refusal("bad_request", "The body is not a JSON object. Check its quotes and braces.")
    return value


def optional_text(body: Mapping[str, Any], name: str, max_length: int) -> str | None:
    value = body.get(name)
    if value is None:
        return None
    if not isinstance(value, str) or len(value) > max_length:
        raise Refusal("bad_request", f'"{name}" must be text of up to {max_length} characters.')
    return value.encode(errors="replace").decode()  # JSON can spell half a character, which UTF-8 cannot


def required_text(body: Mapping[str, Any], name: str, max_length: int) -> str:
    """The field's text on one line, without spaces at its ends."""
    value = " ".join((optional_text(body, name, max_length) or "").split())
    if not value:
        raise Refusal("bad_request", f'"{name}" is missing. Add it.')
    return value
