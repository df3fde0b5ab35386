"""Open Sound Control over UDP. An OSC hook gets live values from `alerts/osc.py`, and nothing from the outbox."""

import re
import socket
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from pythonosc.osc_message_builder import OscMessageBuilder

from monitor.alerts.senders.base import Message, Sender, Unavailable
from monitor.config.hooks import Hook
from monitor.config.secrets import reveal
from monitor.core.errors import UsageError
from monitor.core.records import Record

DEFAULT_PREFIX = "/monitor"
MAX_TEXT = 300  # characters, so that a message fits one packet

_ADDRESS = re.compile(r"(?i)(?:(?:osc|udp|osc\.udp)://)?(?:(?:\[(.+)\]|([^\s:/@]*)):)?([0-9]{1,5})(/[\w./-]*)?")
_RESERVED = re.compile(r"[\x00-\x20\x7f#*,/?\[\]{}\ud800-\udfff]+")

Value = tuple[Sequence[str], float | str]  # the parts of an address after the prefix, and what is sent there


class Target(NamedTuple):
    """Where a hook's packets go, once its host has been looked up."""

    family: socket.AddressFamily
    address: tuple[Any, ...]


class OscSender(Sender):
    """Makes a hook's packets, and sends those of a test."""

    carries_clips = False

    def __init__(self, hook: Hook) -> None:
        match = _ADDRESS.fullmatch(reveal(hook.osc or "").strip())
        if not match or not 0 < int(match[3]) < 65536:
            raise UsageError(f'Hook "{hook.label}": osc needs a host and a port, as in "127.0.0.1:9000".')
        self._host = match[1] or match[2] or "127.0.0.1"
        self._port = int(match[3])
        self._prefix = (match[4] or DEFAULT_PREFIX).rstrip("/")

    def look_up(self) -> Target:
        """Resolve the host, which may block or raise `Unavailable`. It prefers IPv4, as most receivers do."""
        try:
            found = socket.getaddrinfo(self._host, self._port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError):
            raise Unavailable("its host is not found. Check its name, or give its IP address") from None
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return Target(family, address)

    def packet(self, value: Value) -> bytes:
        """One OSC message. Every number is sent as a float, since a receiver binds an address to one type."""
        parts, argument = value
        names = [_RESERVED.sub("_", part).strip("_") or "_" for part in parts]
        builder = OscMessageBuilder("/".join([self._prefix, *names]))
        if isinstance(argument, str):
            builder.add_arg(argument[:MAX_TEXT].replace("\0", " ").encode(errors="replace").decode())
        else:
            builder.add_arg(float(argument))
        return builder.build().dgram

    def send(self, message: Message) -> None:
        self.send_values(self.look_up(), values_of(message.record))

    def send_values(self, target: Target, values: Iterable[Value]) -> None:
        """Send a packet for each value, without waiting. Raises `Unavailable` if the system refuses."""
        try:
            with socket.socket(target.family, socket.SOCK_DGRAM) as connection:
                connection.setblocking(False)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
                for value in values:
                    connection.sendto(self.packet(value), target.address)
        except BlockingIOError:
            pass  # the network is full, and the next values replace these
        except OSError as error:
            raise Unavailable(f"{error.strerror}. Check its address and the network") from None


def values_of(record: Record) -> Iterator[Value]:
    """A value for each of the record's fields, and then a 1 at the record's own address, as a cue."""
    start = (record["source"], record["type"])
    fields = {name: value for name, value in record.items() if name not in ("source", "type")}
    yield from fields_of(start, fields)
    if "speaker" in record:
        yield from fields_of((*start, record["speaker"]), fields)
    yield start, 1.0


def fields_of(start: Sequence[str], fields: Record) -> Iterator[Value]:
    """A value for each number and text, also in nested tables. Lists are left out."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from fields_of((*start, str(name)), value)
        elif isinstance(value, int | float | str):
            yield (*start, str(name)), value
