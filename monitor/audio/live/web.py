"""Fetching over HTTP and HTTPS, and the messages for what a server can refuse.

FFmpeg's own client refuses SHOUTcast's status line, gives a playlist's segments no certificate authority, hides the
content type, and reports every fault of TLS as an I/O error. So FFmpeg only gets the bytes.
"""

import http.client
import io
import os
import socket
import ssl
import urllib.error
import urllib.request
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from monitor.audio.live.capture import OPENING_S
from monitor.core.errors import MonitorError

MAX_REDIRECTS = 8
MAX_TEXT_BYTES = 16 << 20
NETWORK_REMEDY = "Check the recorder, the network and the address."
_REDIRECTS = (301, 302, 303, 307, 308)
_URL_SAFE = "!#$%&'()*+,/:;=?@[]~"
_REFUSALS = {
    400: "the server does not accept the request (400). Check the address's path.",
    401: "the user name or password is wrong or missing (401). Check them in the address.",
    403: "the server forbids it (403). Check the user's rights, and any token in the address.",
    404: "the server has no such stream (404). Check the address's path, and that the recorder is sending.",
}


def cannot_read(name: str, why: str) -> MonitorError:
    """`why` gives the cause and the remedy, and must quote no address."""
    return MonitorError(f'Cannot read "{name}": {why}')


def refusal(status: int) -> str:
    """The cause and remedy for a status of HTTP or RTSP."""
    return _REFUSALS.get(status, f"the server answered with status {status}. Check the recorder and the address.")


def network_fault(error: object) -> str:
    """The cause and remedy for a failed connection. Only words that cannot hold a password are quoted."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"the server's certificate is not trusted ({error.verify_message.rstrip('.')}). Use the host name that "
            "it was made for, and if you issued it yourself, set SSL_CERT_FILE to your authority's certificate."
        )
    if isinstance(error, ssl.SSLError):
        return "no secure connection could be made. Check the port, and whether the server uses TLS."
    if isinstance(error, TimeoutError):
        return f"it timed out. {NETWORK_REMEDY}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. {NETWORK_REMEDY}"
    return f"the server broke off, or its answer was not understood. {NETWORK_REMEDY}"


def authorities_file() -> str:
    """The certificates of the authorities that are trusted."""
    import certifi

    return os.environ.get("SSL_CERT_FILE") or certifi.where()


@lru_cache(maxsize=4)
def tls_context(authorities: str) -> ssl.SSLContext:
    """Checks a server's certificate and name against this file of authorities."""
    try:
        context = ssl.create_default_context(cafile=authorities)
    except OSError:
        raise MonitorError(f'SSL_CERT_FILE names "{authorities}", which is no PEM certificate. Check it.') from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # it refuses many cameras' own certificates
    return context


class _IcyReader(io.BufferedReader):
    """Reads SHOUTcast's first line, `ICY 200 OK`, as that of HTTP/1.0."""

    _is_first_line = True

    def readline(self, size: int | None = -1, /) -> bytes:
        line = super().readline(size)
        if self._is_first_line and line.startswith(b"ICY "):
            line = b"HTTP/1.0" + line.removeprefix(b"ICY")
        self._is_first_line = False
        return line


class Response(http.client.HTTPResponse):
    """A server's answer, which may be SHOUTcast's."""

    address: str  # after any redirects

    def __init__(self, sock: socket.socket, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self.fp = _IcyReader(self.fp.detach())
        self.socket = sock


class _PlainConnection(http.client.HTTPConnection):
    """An HTTP connection that understands SHOUTcast."""

    response_class = Response


class _SecureConnection(http.client.HTTPSConnection):
    """An HTTPS connection that understands SHOUTcast."""

    response_class = Response


class _Handler(urllib.request.HTTPHandler):
    """Opens HTTP and HTTPS. It is the opener's only transport, so no redirect or playlist can lead to a file."""

    https_request = urllib.request.HTTPHandler.do_request_

    def http_open(self, req: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_PlainConnection, req)

    def https_open(self, req: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(_SecureConnection, req, context=tls_context(authorities_file()))


class HttpClient:
    """Fetches for one stream. A password in an address goes only to that address's host, and only when asked for."""

    def __init__(self, name: str, timeout_s: float) -> None:
        self.name = name
        self._timeout_s = timeout_s
        self._passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
        self._opener = urllib.request.OpenerDirector()
        for handler in (
            _Handler(),
            urllib.request.ProxyHandler(),
            urllib.request.HTTPCookieProcessor(),
            urllib.request.HTTPDigestAuthHandler(self._passwords),
            urllib.request.HTTPBasicAuthHandler(self._passwords),
            urllib.request.HTTPErrorProcessor(),
            urllib.request.HTTPDefaultErrorHandler(),
        ):
            self._opener.add_handler(handler)

    def open(self, address: str, headers: dict[str, str] | None = None) -> Response:
        """The server's answer, with its body still to be read."""
        for _ in range(MAX_REDIRECTS):
            try:
                response = self._opener.open(self._request(address, headers or {}), timeout=OPENING_S)
            except urllib.error.HTTPError as error:
                error.close()
                if error.code not in _REDIRECTS or "Location" not in error.headers:
                    raise cannot_read(self.name, refusal(error.code)) from None
                address = urljoin(address, error.headers["Location"])
            except urllib.error.URLError as error:
                raise cannot_read(self.name, network_fault(error.reason)) from None
            except (OSError, ValueError, http.client.HTTPException) as error:
                raise cannot_read(self.name, network_fault(error)) from None
            else:
                assert isinstance(response, Response)
                response.address = address
                response.socket.settimeout(self._timeout_s)
                return response
        raise cannot_read(self.name, "its redirects never end. Check the address.")

    def read_some(self, response: Response, limit: int) -> bytes:
        """Whatever has arrived, as soon as there is any. Empty at the end."""
        try:
            return response.read1(limit)
        except (OSError, http.client.HTTPException) as error:
            raise cannot_read(self.name, network_fault(error)) from None

    def read_all(self, response: Response, limit: int = MAX_TEXT_BYTES) -> bytes:
        """The rest of a body, which must be no longer than `limit`."""
        content = bytearray()
        while more := self.read_some(response, 1 << 16):
            content += more
            if len(content) > limit:
                raise cannot_read(self.name, f"a playlist or segment is over {limit >> 20} MB. Check the address.")
        if response.length:
            raise cannot_read(self.name, f"the server broke off. {NETWORK_REMEDY}")
        return bytes(content)

    def _request(self, address: str, headers: dict[str, str]) -> urllib.request.Request:
        url = urlsplit(address)
        if url.scheme not in ("http", "https"):
            raise cannot_read(self.name, "it leads to something that is not on a web server. Check its playlist.")
        host = url.netloc.rpartition("@")[2]
        if url.username is not None:
            self._passwords.add_password(
                None, f"{url.scheme}://{host}/", unquote(url.username), unquote(url.password or "")
            )
        url = url._replace(netloc=host, path=quote(url.path, _URL_SAFE), query=quote(url.query, _URL_SAFE))
        return urllib.request.Request(url.geturl(), headers={"User-Agent": "monitor", "Accept": "*/*"} | headers)
