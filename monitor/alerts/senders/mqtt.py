"""Alerts and the sources' state over MQTT."""

import hashlib
import json
import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from monitor.alerts.senders import broker, homeassistant
from monitor.alerts.senders.base import (
    CLIP_TIMEOUT_S,
    NETWORK_TIMEOUT_S,
    Message,
    Sender,
    TooLarge,
    Unavailable,
    clip_record,
)
from monitor.alerts.senders.homeassistant import slug
from monitor.config.hooks import Hook
from monitor.core.errors import MonitorError
from monitor.core.records import type_of
from monitor.outputs.status import Statuses

RECONNECT_S = 3.0
DISCONNECT_S = 0.5

log = logging.getLogger(__name__)


class MqttSender(Sender):
    """Publishes over one lasting connection, with a last will, while a thread keeps the retained state current.

    A clip or a test has a connection of its own, so that neither can delay or end the station's.
    """

    def __init__(self, hook: Hook, station: str, status: Callable[[], Statuses] | None) -> None:
        self._hook = hook
        self._station = station
        self._status = status
        self._timeout_s = hook.timeout_s or NETWORK_TIMEOUT_S
        self._address, path = broker.parse_address(hook.mqtt or "", f'"{hook.label}"')
        self._topic = path or f"monitor/{slug(station)}"
        self._connection: broker.Connection | None = None
        self._connecting = threading.Lock()
        self._wake = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_state, name=hook.label, daemon=True)
        self._has_warned = False

    def start(self) -> None:
        self._thread.start()

    def send(self, message: Message) -> None:
        record = message.record
        # What listens on alerts/ may sound a siren. An unconfirmed alert gets there only with its confirmation.
        branch = "unconfirmed" if record.get("unconfirmed") and type_of(record).acts else "alerts"
        topic = f"{self._topic}/{branch}/{record['type']}"
        connecting = self._brief_connection() if self._status is None else nullcontext(self._connect())
        with connecting as connection:
            connection.publish(topic, json.dumps(record), self._timeout_s, expires_in_s=message.expires_in_s)
            if self._hook.discovery and type_of(record).measures and record["late_s"] < homeassistant.SCORE_LASTS_S:
                own_topic = homeassistant.scores_topic(self._topic, record["source"], record["type"])
                connection.publish(own_topic, json.dumps(record), self._timeout_s)

    def send_clip(self, message: Message, mp3: bytes) -> None:
        topic = f"{self._topic}/clips/{message.record['type']}"
        payload = json.dumps(clip_record(message.record, mp3))
        with self._brief_connection() as connection:
            try:
                connection.publish(topic, payload, max(self._timeout_s, CLIP_TIMEOUT_S))
            except broker.Dropped:  # which is all that MQTT 3.1.1 can say of a packet that is too large
                raise TooLarge("the broker hung up on it") from None

    def show_status(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()

    def join(self, timeout_s: float) -> None:
        if self._thread.is_alive():
            self._thread.join(timeout_s)

    @contextmanager
    def _brief_connection(self) -> Iterator[broker.Connection]:
        connection = broker.connect(self._address, f"monitor{secrets.token_hex(8)}", self._timeout_s)
        try:
            yield connection
        finally:
            connection.close(DISCONNECT_S)

    def _connect(self) -> broker.Connection:
        """The station's connection. Its client id is always the same, so the broker ends an old one as it begins."""
        with self._connecting:
            if self._stopping.is_set():
                raise Unavailable("the station has stopped")
            if self._connection is None or self._connection.has_ended:
                identity = repr((self._station, self._hook.label, self._topic)).encode()
                client_id = f"monitor{hashlib.blake2s(identity, digest_size=8).hexdigest()}"  # every broker takes 23
                will = (f"{self._topic}/status", "offline")
                self._connection = broker.connect(self._address, client_id, self._timeout_s, will)
                self._wake.set()
            return self._connection

    def _keep_state(self) -> None:
        while not self._stopping.is_set():
            with suppress(MonitorError):  # an alert's attempt reports it
                self._serve(self._connect())
            self._stopping.wait(RECONNECT_S)
        if self._connection:  # an alert's attempt may have opened it just now
            with suppress(MonitorError):
                self._serve(self._connection)

    def _serve(self, connection: broker.Connection) -> None:
        """Publish each change of state, for as long as the connection lasts."""
        assert self._status
        discovery = {}
        if self._hook.discovery:
            discovery = homeassistant.discovery(self._station, self._topic, self._status(), self._hook)
        shown: dict[str, str] = {}
        while not connection.has_ended:
            self._wake.clear()
            is_last = self._stopping.is_set()
            for topic, payload in (discovery | self._state(self._status(), online=not is_last)).items():
                if shown.get(topic) != payload:
                    self._retain(connection, topic, payload)
                    shown[topic] = payload
            if is_last:
                connection.close(DISCONNECT_S)
            else:
                self._wake.wait(RECONNECT_S)

    def _state(self, statuses: Statuses, *, online: bool) -> dict[str, str]:
        """Payloads by topic. The status is last, so that nobody takes an earlier run's state for the present one."""
        messages = {}
        for name, status in statuses.items():
            messages[f"{self._topic}/sources/{slug(name)}"] = json.dumps(status.summary())
        messages[f"{self._topic}/status"] = "online" if online else "offline"
        return messages

    def _retain(self, connection: broker.Connection, topic: str, payload: str) -> None:
        """Publish a retained message. A refusal is only logged, so that the other topics still get theirs."""
        try:
            connection.publish(topic, payload, self._timeout_s, retain=True)
        except Unavailable:
            raise
        except MonitorError as error:
            if not self._has_warned:
                what = "discovery" if topic.startswith(homeassistant.PREFIX) else "state"
                log.warning(
                    'Hook "%s" cannot publish its %s: %s. Check its access list.', self._hook.label, what, error
                )
            self._has_warned = True
