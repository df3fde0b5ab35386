"""Where the console listens, and the names by which it may be asked for."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from monitor.config.web import Web

_EVERYWHERE = ("0.0.0.0", "::")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def host_of(authority: str) -> str:
    """The host of "HOST:PORT" as a browser sends it: in lower case and in ASCII. It is empty if there is none."""
    with suppress(ValueError):
        parts = urlsplit(f"//{authority}")
        if parts.netloc == authority and "@" not in authority:
            return (parts.hostname or "").rstrip(".").encode("idna").decode()
    return ""


def given_names(settings: Web) -> set[str]:
    """The hosts that the settings say people use."""
    authorities = [*settings.names, urlsplit(settings.url or "").netloc]
    return {host_of(authority) for authority in authorities} - {""}


def is_exposed(settings: Web) -> bool:
    """Whether other computers can reach it, directly or through a proxy."""
    return not all(map(is_loopback, [settings.host, *given_names(settings)]))


class Names:
    """The hosts that a request may name. Any other is refused, which stops DNS rebinding."""

    def __init__(self, settings: Web) -> None:
        self._names = given_names(settings)
        self._is_local = is_loopback(settings.host)
        if not self._is_local:
            own = host_of(socket.gethostname())
            self._names |= {host_of(settings.host), own, f"{own.partition('.')[0]}.local"} - {""}

    def admit(self, host: str) -> bool:
        if host in self._names or is_loopback(host):
            return True
        return not self._is_local and _address(host) is not None


def url_of(settings: Web) -> str:
    """The address to give to people."""
    if settings.url:
        return settings.url
    host = settings.host
    if host in _EVERYWHERE:
        host = socket.gethostname()
    if ":" in host:
        host = f"[{host}]"
    scheme = "https" if settings.certificate else "http"
    return f"{scheme}://{host}:{settings.port}"
