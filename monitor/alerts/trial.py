"""One made-up alert through a hook, for `monitor hooks test`. Nothing is stored or tried again."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from monitor.alerts.compression import send_compressed
from monitor.alerts.examples import at_own_place
from monitor.alerts.senders import sender_for
from monitor.alerts.senders.base import Message
from monitor.alerts.wording import with_text
from monitor.config.hooks import Hook
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.store import clipfiles

CLIP_S = 90  # about that of a real alert's, so that it meets the same limits
TONE_HZ = 440


def message_for(hook: Hook, alert: Record) -> Message:
    """A made-up alert as this hook would get it."""
    return with_text(Message(at_own_place(alert, hook), hook.wording))


def try_hook(hook: Hook, alert: Record) -> tuple[bool, str]:
    """Send the alert to the hook. Returns whether that worked, and a line that says how it went."""
    began = time.monotonic()
    outcome = ""
    message = message_for(hook, alert)
    try:
        sender = sender_for(hook, alert["station"])
        with tempfile.TemporaryDirectory() as folder:
            path = _write_clip(Path(folder)) if hook.send_clip and hook.command else None
            sender.send(replace(message, clip_path=lambda: path))
        outcome = f"delivered in {time.monotonic() - began:.1f} s"
        if hook.osc:
            outcome = "sent. OSC gives no answer, so check that it arrived"
        if hook.send_clip and sender.carries_clips:
            send_compressed(sender, message, _beeps())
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
