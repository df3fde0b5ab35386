"""Alerts and state over MQTT, with a last will and Home Assistant's discovery."""

import json
import re
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from monitor import __version__
from monitor.alerts.senders import NETWORK_TIMEOUT_S, Sender, as_json
from monitor.config.hooks import Hook
from monitor.config.secrets import reveal
from monitor.core.errors import MonitorError, UsageError
from monitor.core.records import Record
from monitor.outputs.status import Statuses

KEEPALIVE_S = 20  # the broker publishes the last will after one and a half of these
DISCOVERY = "homeassistant"


def _slug(name: str) -> str:
    """One level of a topic. Names that differ only in what it cannot hold stay apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return plain if plain == name else f"{plain.strip('_')[-40:]}_{zlib.crc32(name.encode(errors='replace')):08x}"


class Mqtt(Sender):
    def __init__(self, hook: Hook, station: str, statuses: Callable[[], Statuses]) -> None:
        self._station, self._statuses, self._timeout_s = station, statuses, hook.timeout_s or NETWORK_TIMEOUT_S
        self._discover, self._client = hook.discovery, Client(CallbackAPIVersion.VERSION2)
        self._connected, self._refusal = threading.Event(), "the broker cannot be reached"
        self._shown: dict[str, str] = {}
        try:
            url = urlsplit(reveal(hook.mqtt or ""))
            self._topic = unquote(url.path).strip("/") or f"monitor/{_slug(station)}"
            if url.scheme not in ("mqtt", "mqtts") or not url.hostname or set("+#") & set(self._topic):
                raise ValueError
            self._client.connect_async(url.hostname, url.port or (8883 if url.scheme == "mqtts" else 1883), KEEPALIVE_S)
        except ValueError:
            raise UsageError(f'Write the address of "{hook.label}" as mqtt://user:password@host:1883/topic.') from None
        if url.username:
            self._client.username_pw_set(unquote(url.username), unquote(url.password or ""))
        if url.scheme == "mqtts":
            self._client.tls_set()
        if statuses():
            self._client.will_set(f"{self._topic}/status", "offline", qos=1, retain=True)
        self._client.on_connect, self._client.on_disconnect = self._on_connect, lambda *_: self._connected.clear()
        self._client.reconnect_delay_set(1, 10)
        self._client.loop_start()

    def _on_connect(self, client: Client, _data: object, _flags: object, reason: Any, _properties: object) -> None:
        if reason.is_failure:
            self._refusal = f"the broker refused the connection: {reason}"
            return
        self._connected.set()
        self._shown, self._refusal = {}, "the broker cannot be reached"
        if self._statuses():
            for topic, entity in self._entities() if self._discover else ():
                client.publish(topic, json.dumps(entity), qos=1, retain=True)
            self.show(self._statuses())
            client.publish(f"{self._topic}/status", "online", qos=1, retain=True)

    def send(self, alert: Record, clip: Path | None) -> None:
        if not self._connected.wait(min(self._timeout_s, 3)):
            raise MonitorError(self._refusal)
        sent = self._client.publish(f"{self._topic}/alerts/{alert['type']}", as_json(alert, clip), qos=1)
        try:
            sent.wait_for_publish(self._timeout_s)
            if sent.is_published():
                return
        except (RuntimeError, ValueError):
            pass
        raise MonitorError("the broker did not acknowledge it")

    def show(self, statuses: Statuses) -> None:
        for name, status in statuses.items() if self._connected.is_set() else ():
            if self._shown.get(name) != (state := json.dumps(status.summary())):
                self._shown[name] = state
                self._client.publish(f"{self._topic}/sources/{_slug(name)}", state, qos=1, retain=True)

    def close(self) -> None:
        if self._statuses() and self._connected.is_set():  # a clean goodbye discards the last will
            self._client.publish(f"{self._topic}/status", "offline", retain=True)
        self._client.disconnect()
        stopper = threading.Thread(target=self._client.loop_stop, daemon=True)
        stopper.start()
        stopper.join(1)

    def _entities(self) -> Iterator[tuple[str, dict[str, object]]]:
        node = _slug(self._topic.replace("/", "_"))
        device = {"identifiers": [node], "name": f"monitor {self._station}", "sw_version": __version__}
        for name, status in self._statuses().items():
            entities: dict[tuple[str, str], dict[str, str]] = {
                ("binary_sensor", "problem"): {
                    "device_class": "problem",
                    "value_template": "{{ 'OFF' if value_json.health == 'listening' else 'ON' }}",
                },
                ("sensor", "level"): {
                    "state_class": "measurement",
                    "unit_of_measurement": status.unit,
                    "value_template": "{{ value_json.laeq }}",
                },
            }
            if status.task == "bore":
                template = "{{ 'ON' if value_json.bore else 'OFF' }}"
                entities["binary_sensor", "bore"] = {"device_class": "safety", "value_template": template}
            for (component, what), fields in entities.items():
                yield (
                    f"{DISCOVERY}/{component}/{node}/{_slug(name)}_{what}/config",
                    {
                        "name": f"{name} {what}", "unique_id": f"{node}_{_slug(name)}_{what}", "device": device,
                        "state_topic": f"{self._topic}/sources/{_slug(name)}",
                        "availability_topic": f"{self._topic}/status", **fields,
                    },
                )  # fmt: skip
