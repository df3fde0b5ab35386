"""The lasting connection to the river's broker."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from monitor.alerts.age import uptime_s
from monitor.alerts.senders import broker
from monitor.alerts.senders.base import NETWORK_TIMEOUT_S, Denied, Unavailable
from monitor.alerts.senders.homeassistant import slug
from monitor.config.river import River as Settings
from monitor.core.errors import MonitorError
from monitor.river.messages import MAX_BYTES

RECONNECT_S = 3.0
GOODBYE_S = 0.5
LOOK_S = 0.5  # between looks at whether the connection has ended
MAX_INBOX = 1000  # messages. Each is its sender's whole state, so the oldest can be spared
MAX_OUTBOX = 16


class Received(NamedTuple):
    """One message, and the uptime at which it came."""

    payload: bytes
    uptime_s: float


class Status(NamedTuple):
    """How the link stands."""

    connection: int | None = None  # its number, while there is one
    failure: str | None = None  # why there is none, with the remedy
    needs_mending: bool = False


class Link:
    """An MQTT connection that reconnects, on a thread of its own so that nothing waits for the network."""

    def __init__(self, settings: Settings, station: str, run: str, goodbye: str, on_change: Callable[[], None]) -> None:
        """`on_change` is called from other threads, when a message has come or the status has changed."""
        self.status = Status()
        address, path = broker.parse_address(settings.mqtt or "", "[river]")
        self._address = broker.trusting(address, settings.ca_file)
        self._topics = f"{path or 'monitor'}/river"
        self._topic = f"{self._topics}/{slug(station)}"
        self._client_id = f"monitor{run}"
        self._goodbye = goodbye
        self._on_change = on_change
        self._inbox: deque[Received] = deque(maxlen=MAX_INBOX)
        self._outbox: deque[str] = deque(maxlen=MAX_OUTBOX)
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="river link", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def send(self, payload: str) -> None:
        """Queue a message. It is dropped if the connection ends first."""
        self._outbox.append(payload)
        self._wake.set()

    def take(self) -> list[Received]:
        return [self._inbox.popleft() for _ in range(len(self._inbox))]

    def close(self) -> None:
        self._stopping.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(3 * GOODBYE_S)

    def check(self) -> None:
        """Connect once and listen, sending nothing. Raises `MonitorError` with the remedy."""
        try:
            connection = broker.connect(self._address, self._client_id, NETWORK_TIMEOUT_S)
            try:
                connection.subscribe(f"{self._topics}/+", self._on_message, NETWORK_TIMEOUT_S)
            finally:
                connection.close(GOODBYE_S)
        except MonitorError as error:
            raise MonitorError(f"The river's broker cannot be used: {_with_remedy(error)}") from None

    def _work(self) -> None:
        number = 0
        while not self._stopping.is_set():
            number += 1
            try:
                self._serve(number)
            except MonitorError as error:
                needs_mending = isinstance(error, Denied | broker.Untrusted)
                self.status = Status(None, _with_remedy(error), needs_mending)
                self._on_change()
            self._stopping.wait(RECONNECT_S)

    def _serve(self, number: int) -> None:
        """One connection, until it fails or the link is closed. Its id ends any earlier one that the broker holds."""
        connection = broker.connect(self._address, self._client_id, NETWORK_TIMEOUT_S, (self._topic, self._goodbye))
        try:
            connection.subscribe(f"{self._topics}/+", self._on_message, NETWORK_TIMEOUT_S)
            self._outbox.clear()
            self.status = Status(number)
            self._on_change()
            while self._outbox or not self._stopping.is_set():
                if connection.has_ended:
                    raise Unavailable("the broker hung up")
                if self._outbox:
                    connection.publish(self._topic, self._outbox.popleft(), NETWORK_TIMEOUT_S)
                else:
                    self._wake.wait(LOOK_S)
                    self._wake.clear()
            with suppress(MonitorError):
                connection.publish(self._topic, self._goodbye, GOODBYE_S)
                connection.close(GOODBYE_S)
        finally:
            connection.abort()

    def _on_message(self, payload: bytes) -> None:
        self._inbox.append(Received(payload[: MAX_BYTES + 1], uptime_s()))
        self._on_change()


def _with_remedy(error: MonitorError) -> str:
    if isinstance(error, broker.Untrusted):
        return f"{error}. Check the host's name and this computer's clock, or give its authority as river.ca_file."
    if isinstance(error, Denied):
        return f"{error}. Check the user and the password in river.mqtt, and the broker's access list."
    return f"{error}. Check river.mqtt, the network and the broker."
