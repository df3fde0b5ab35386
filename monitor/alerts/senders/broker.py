"""One connection to an MQTT broker."""

import math
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from monitor.alerts.senders import sockets
from monitor.alerts.senders.base import Denied, Refused, TooLarge, Unavailable
from monitor.config.secrets import reveal
from monitor.core.errors import MonitorError, UsageError

KEEPALIVE_S = 20  # the broker publishes the last will after one and a half of these
HEADER_BYTES = 16  # of a PUBLISH packet, at most, besides its topic
UNREACHABLE = "the broker cannot be reached"


class Address(NamedTuple):
    """Where a broker is, and who we are to it."""

    host: str
    port: int
    tls: bool
    user: str
    password: str
    trust: ssl.SSLContext | None = None  # None trusts the system's authorities


def parse_address(text: str, owner: str) -> tuple[Address, str]:
    """The broker's address, and the topic in its path. `owner` names the setting in an error."""
    mistake = UsageError(f"Write the address of {owner} as mqtt://user:password@host:1883/topic.")
    try:
        url = urlsplit(reveal(text))
        port = url.port
    except ValueError:
        raise mistake from None
    topic = unquote(url.path).strip("/")
    if url.scheme not in ("mqtt", "mqtts") or not url.hostname or set("+#\0") & set(topic):
        raise mistake
    tls = url.scheme == "mqtts"
    default_port = 8883 if tls else 1883
    user = unquote(url.username or "")
    password = unquote(url.password or "")
    return Address(url.hostname, port or default_port, tls, user, password), topic


def trusting(address: Address, ca_file: Path | None) -> Address:
    """The address of a broker whose certificate must come from the authority in this file, if one is given."""
    if ca_file is None:
        return address
    if not address.tls:
        raise UsageError("ca_file is of use only with TLS. Begin the broker's address with mqtts://.")
    try:
        return address._replace(trust=ssl.create_default_context(cafile=ca_file))
    except OSError as error:
        cause = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f'Cannot use "{ca_file}": {cause}. Give the authority\'s certificate, as PEM.') from None


class _OldBroker(Unavailable):
    """The broker refused MQTT 5, or hung up without an answer, as some do that do not know it."""


class Untrusted(Unavailable):
    """The broker's certificate is not from a trusted authority, is for another host, or is out of date."""


class Dropped(Unavailable):
    """The broker hung up before it acknowledged a message."""


def connect(address: Address, client_id: str, timeout_s: float, will: tuple[str, str] | None = None) -> "Connection":
    """Connect by MQTT 5, or else by 3.1.1. `will` is the topic and payload of a retained last will."""
    try:
        return Connection(address, client_id, will, MQTTProtocolVersion.MQTTv5).open(timeout_s)
    except _OldBroker:
        return Connection(address, client_id, will, MQTTProtocolVersion.MQTTv311).open(timeout_s)


class Connection:
    """One MQTT session. It is never reopened, since paho would resend unacknowledged messages, however stale."""

    def __init__(
        self, address: Address, client_id: str, will: tuple[str, str] | None, version: MQTTProtocolVersion
    ) -> None:
        self._address = address
        self._is_version_5 = version == MQTTProtocolVersion.MQTTv5
        self._changed = threading.Condition()
        self._greeting: ReasonCode | None = None
        self._max_packet_bytes = math.inf
        self._answers: dict[int, ReasonCode] = {}  # by the message's number, until its sender takes it
        self.has_ended = False
        self._client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=version, reconnect_on_failure=False)
        self._client.on_connect = self._on_connect
        self._client.on_publish = self._on_publish
        self._client.on_subscribe = self._on_subscribe
        self._client.on_disconnect = self._on_disconnect
        if address.user:
            self._client.username_pw_set(address.user, address.password)
        if address.tls:
            self._client.tls_set_context(address.trust)
        if will:
            self._client.will_set(*will, qos=1, retain=True)

    def open(self, timeout_s: float) -> "Connection":
        self._client.connect_timeout = timeout_s
        try:
            self._client.connect(self._address.host, self._address.port, KEEPALIVE_S)
        except ssl.SSLCertVerificationError as error:
            raise Untrusted(f"the broker's certificate is not trusted ({type(error).__name__})") from None
        except (OSError, ValueError) as error:
            raise Unavailable(f"{UNREACHABLE} ({type(error).__name__})") from None
        self._client.loop_start()
        with self._changed:
            self._changed.wait_for(lambda: self._greeting is not None or self.has_ended, timeout_s)
            greeting = self._greeting
            has_hung_up = self.has_ended
        if greeting is not None and not greeting.is_failure:
            return self
        self.abort()
        if greeting is None:
            raise _OldBroker("the broker hung up") if has_hung_up else Unavailable("the broker does not answer")
        refusal = f"the broker refused the connection: {greeting}"
        if greeting == "Unsupported protocol version":
            raise _OldBroker(refusal)
        if str(greeting) in ("Bad user name or password", "Not authorized", "Banned"):
            raise Denied(refusal)
        raise Unavailable(refusal)

    def publish(
        self, topic: str, payload: str, timeout_s: float, *, retain: bool = False, expires_in_s: float = math.inf
    ) -> None:
        """Publish at QoS 1. Raises `MonitorError` unless the broker takes it, and hangs up if there is no answer."""
        content = payload.encode()
        if len(content) + len(topic.encode()) + HEADER_BYTES > self._max_packet_bytes:
            raise TooLarge(f"it is over the broker's limit of {self._max_packet_bytes} bytes")
        properties = None
        if self._is_version_5 and expires_in_s < 2**31:
            properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            properties.MessageExpiryInterval = max(math.ceil(expires_in_s), 1)
        number = self._client.publish(topic, content, qos=1, retain=retain, properties=properties).mid
        self._await_answer(number, timeout_s)

    def subscribe(self, topics: str, on_message: Callable[[bytes], None], timeout_s: float) -> None:
        """A connection has one subscription. `on_message` is called with each payload, from paho's thread."""
        self._client.on_message = lambda _client, _data, message: on_message(bytes(message.payload))
        _, number = self._client.subscribe(topics, qos=1)
        if number is None:
            raise Dropped("the broker hung up")
        self._await_answer(number, timeout_s)

    def close(self, timeout_s: float) -> None:
        """Disconnect cleanly, so that the broker discards the last will."""
        self._client.disconnect()
        with self._changed:
            self._changed.wait_for(lambda: self.has_ended, timeout_s)
        self.abort()

    def abort(self) -> None:
        """Cut the socket, which also ends paho's thread."""
        with self._changed:
            self.has_ended = True
            self._changed.notify_all()
        sockets.abort(self._client.socket())

    def _await_answer(self, number: int, timeout_s: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: number in self._answers or self.has_ended, timeout_s)
            answer = self._answers.pop(number, None)
            has_hung_up = self.has_ended
        if answer is None and has_hung_up:
            raise Dropped("the broker hung up")
        if answer is None:
            self.abort()
            raise Unavailable("the broker did not acknowledge it")
        if answer.is_failure:
            raise _failure(answer)

    def _on_connect(self, _client: Client, _data: object, _flags: object, reason: ReasonCode, properties: Any) -> None:
        with self._changed:
            self._greeting = reason
            self._max_packet_bytes = getattr(properties, "MaximumPacketSize", math.inf)
            self._changed.notify_all()

    def _on_publish(self, _client: Client, _data: object, number: int, reason: ReasonCode, _properties: Any) -> None:
        with self._changed:
            self._answers[number] = reason
            self._changed.notify_all()

    def _on_subscribe(self, client: Client, data: object, number: int, reasons: list[ReasonCode], *_: object) -> None:
        self._on_publish(client, data, number, reasons[0], None)

    def _on_disconnect(self, *_: object) -> None:
        with self._changed:
            self.has_ended = True
            self._changed.notify_all()


def _failure(answer: ReasonCode) -> MonitorError:
    reason = f"the broker refused it: {answer}"
    if answer == "Not authorized":
        return Denied(reason)
    if str(answer) in ("Topic name invalid", "Payload format invalid"):
        return Refused(reason)
    return MonitorError(reason)
