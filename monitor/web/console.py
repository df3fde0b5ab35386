"""The console as `monitor run` and `monitor demo` use it."""

import logging
from collections.abc import Mapping

from monitor.config.schema import Config
from monitor.config.web import Web
from monitor.core.errors import MonitorError, UsageError
from monitor.station.station import Station
from monitor.web import addresses, logins, server
from monitor.web.app import application
from monitor.web.live import Live

log = logging.getLogger(__name__)


class Console:
    """Checks the settings when it is made, and serves from the first `show` until `close`."""

    def __init__(self, config: Config, configs: Mapping[str, Config] | None = None) -> None:
        """`configs` are the sources' own settings, by name."""
        self._passwords = _passwords(config.web)
        self._config = _with_open_port(config)
        self._configs = configs or {}
        self._live: Live | None = None
        self._server: server.Server | None = None

    @property
    def url(self) -> str:
        return addresses.url_of(self._config.web)

    def show(self, station: Station, note: str = "") -> None:
        """Serve this station, which must not have been run yet."""
        if self._live:
            self._live.follow(station, note)
            return
        self._live = Live(self._config, station, note)
        key = logins.signing_key(self._config.store.path if self._passwords and station.storage else None)
        app = application(self._live, logins.Logins(self._passwords, key), self._configs)
        self._server = server.Server(app, self._config.web)
        if self._server.start():
            log.info("The console is at %s/", self.url)
        if addresses.is_exposed(self._config.web) and not self.url.startswith("https:"):
            log.warning("The console's password crosses the network unencrypted. Set web.certificate, or use a VPN.")

    def close(self) -> None:
        if self._live:
            self._live.end_streams()
        if self._server:
            self._server.stop()


def check(settings: Web) -> str:
    """Check the settings for `monitor doctor`, without opening the port, which a running station may have."""
    passwords = _passwords(settings)
    server.check_certificate(settings)
    access = "with a password" if passwords else "for this computer only"
    return f"{addresses.url_of(settings)}/, {access}"


def _passwords(settings: Web) -> dict[logins.Right, str]:
    passwords = logins.passwords_of(settings)
    if addresses.is_exposed(settings) and not passwords:
        raise UsageError(
            "Other computers could reach the console, so it needs a password. Set password under [web], "
            f"or the variable {logins.PASSWORD_VARIABLE}, or give --web only a port."
        )
    return passwords


def _with_open_port(config: Config) -> Config:
    """The settings with the port that could be opened, which is any free one for port 0.

    A station with hooks must listen whatever becomes of its console, so there the server reports a failure later.
    """
    try:
        server.check_certificate(config.web)
        with server.listen(config.web) as listener:
            return config.changed("web.port", listener.getsockname()[1])
    except MonitorError:
        if not config.hooks:
            raise
    return config
