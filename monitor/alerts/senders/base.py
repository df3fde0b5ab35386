"""What every sender is given, and how it says what went wrong. No failure's text quotes an address or a secret."""

import base64
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from monitor.config.hooks import Wording
from monitor.core.errors import MonitorError
from monitor.core.records import Record

NETWORK_TIMEOUT_S = 10.0
CLIP_TIMEOUT_S = 60.0  # at least, since a clip may take long on a slow link


class Unavailable(MonitorError):
    """The other side takes no message now, so the whole hook pauses."""

    def __init__(self, reason: str, retry_after_s: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after_s = retry_after_s


class Denied(MonitorError):
    """Someone must mend an address, a password or a permission. The message is kept for then."""


class Refused(MonitorError):
    """Trying this message again would be of no use, or do harm."""


class TooLarge(Refused):
    """The message is too large, and the other side may take a smaller one."""


def _nothing() -> None:
    return None


@dataclass(frozen=True)
class Message:
    """What one attempt carries."""

    record: Record  # the alert, with its `late_s`
    wording: Wording = field(default_factory=Wording)
    is_confirmation: bool = False  # the hook has had it as unconfirmed, and its audio has now proved live
    expires_in_s: float = math.inf
    reached: set[str] = field(default_factory=set)  # a sender with several recipients adds those who have it
    on_start: Callable[[], None] = _nothing  # a command calls this once its program is running
    clip_path: Callable[[], Path | None] = _nothing  # for a command. It may wait a moment


class Sender:
    """Makes attempts for one hook, from several threads at once. Its constructor only checks the settings."""

    carries_clips = True

    def start(self) -> None:
        """Begin whatever it does between messages."""

    def send(self, message: Message) -> None:
        """Send the message. Raises `MonitorError` unless the other side took it."""
        raise NotImplementedError

    def send_clip(self, message: Message, mp3: bytes) -> None:
        """Send the clip of a message that has been sent. Raises `MonitorError` unless the other side took it."""
        raise NotImplementedError

    def show_status(self) -> None:
        """Publish the sources' status, if it has changed and this kind of hook shows it. This never waits."""

    def stop(self) -> None:
        """End what `start` began. This never waits."""

    def join(self, timeout_s: float) -> None:
        """Wait for it to have stopped."""


def follow_up(alert: Record, kind: str) -> Record:
    """A message about an alert, with a type and an id of its own, so that no program takes it for the alert."""
    shared = ("source", "time", "event", "station", "late_s", "unconfirmed", "test")
    return {
        "type": kind,
        "id": f"{alert['id']}-{kind}",
        "alert": alert["id"],
        "alert_type": alert["type"],
        **{name: alert[name] for name in shared if name in alert},
    }


def clip_record(alert: Record, mp3: bytes) -> Record:
    return follow_up(alert, "clip") | {"clip_mp3_base64": base64.b64encode(mp3).decode()}
