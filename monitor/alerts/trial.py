"""One made-up alert through a hook, for `monitor hooks test`. Nothing is stored or tried again."""

import secrets
import tempfile
import time
from pathlib import Path

import numpy as np

from monitor.alerts import clips
from monitor.alerts.senders import sender_for
from monitor.alerts.senders.base import Message
from monitor.config.hooks import Hook
from monitor.config.schema import Site
from monitor.core.arrays import Floats
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record, type_of
from monitor.store import clipfiles

CLIP_S = 90  # about that of a real alert's, so that it meets the same limits
TONE_HZ = 440


def example_alert(record_type: str, site: Site) -> Record:
    """With the fields that a real one of its type would have."""
    fields = type_of({"type": record_type}).example or {"reason": "This is a test of monitor's alerts"}
    event = secrets.token_hex(6)
    return {
        "type": record_type,
        "source": site.name,
        "start_s": 0.0,
        **fields,
        "test": True,
        "time": Clock(zone=site.timezone).isoformat(time.time()),
        "id": f"{event}-{record_type}",
        "event": event,
        "station": site.name,
        "late_s": 0.0,
    }


def try_hook(hook: Hook, alert: Record) -> tuple[bool, str]:
    """Whether it worked, and a line that says how it went."""
    began = time.monotonic()
    outcome = ""
    try:
        sender = sender_for(hook, alert["station"])
        with tempfile.TemporaryDirectory() as folder:
            path = _write_clip(Path(folder)) if hook.send_clip and hook.command else None
            sender.send(Message(alert, clip_path=lambda: path))
        outcome = f"delivered in {time.monotonic() - began:.1f} s"
        if hook.send_clip and sender.carries_clips:
            clips.send(sender, Message(alert), _beeps())
            outcome += ", and then its clip"
        elif hook.send_clip and not hook.command:
            outcome += ", with no clip: this service takes no attachments"
    except MonitorError as error:
        failure = f"{outcome}, but its clip was not: {error}" if outcome else str(error)
        return False, f"{hook.label}: {failure}"
    return True, f"{hook.label}: {outcome}"


def _beeps() -> Floats:
    """(n,) samples at the clips' rate: a quiet beep each second. No sound of the site's leaves in a test."""
    time_s = np.arange(clipfiles.RATE_HZ) / clipfiles.RATE_HZ
    second = np.where(time_s < 0.1, 0.1 * np.sin(2 * np.pi * TONE_HZ * time_s), 0.0)
    return np.tile(second.astype(np.float32), CLIP_S)


def _write_clip(folder: Path) -> Path:
    path = folder / "test.flac"
    path.write_bytes(clipfiles.encode(_beeps()))
    return path
