"""One hook's thread: it tries its alerts until each is delivered."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from monitor.alerts.senders import Sender
from monitor.config.hooks import Hook
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.store import clipfiles

FIRST_RETRY_S, LAST_RETRY_S = 1.0, 15.0
CLIP_WAIT_S = 2.0
MAX_WAITING = 10_000
_WITH_CLIPS = ("bore_alert", "bore", "emotion_held")

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Alert:
    record: Record  # with its `id`
    raised: float  # POSIX
    tried: float = 0.0  # when last, by the monotonic clock

    @property
    def is_urgent(self) -> bool:
        return bool(self.record["type"] == "bore_alert")


class DeliveryWorker:
    """Alerts go in order, but a bore alert goes first, and one that keeps failing does not hold up the rest."""

    def __init__(self, hook: Hook, sender: Sender, store: Path, on_done: Callable[[Hook, Alert], None]) -> None:
        self.hook, self.sender, self._store, self._on_done = hook, sender, store, on_done
        self._waiting: dict[str, Alert] = {}
        self._changed = threading.Condition()
        self._failure: str | None = None
        self._news = self._busy = self._closed = False
        threading.Thread(target=self._work, daemon=True).start()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def add(self, alert: Alert) -> None:
        with self._changed:
            self._waiting.setdefault(alert.record["id"], alert)
            if len(self._waiting) > MAX_WAITING:
                self._settle(min(self._waiting.values(), key=lambda one: one.is_urgent))
            self._news = True
            self._changed.notify_all()

    def close(self, deadline: float) -> None:
        """Let it try what it has, until this time of the monotonic clock."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._news or self._busy), deadline - time.monotonic())
            self._closed = True
            self._changed.notify_all()
        self.sender.close()

    def _work(self) -> None:
        retry_s = FIRST_RETRY_S
        while True:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._news or self._closed, retry_s if self._waiting else None)
                if self._closed:
                    return
                self._news, self._busy = False, True
            delivered = self._round()
            retry_s = FIRST_RETRY_S if delivered or not self._waiting else min(2 * retry_s, LAST_RETRY_S)

    def _round(self) -> bool:
        """Two failures in a row end it: the first in line, and the one that has waited longest for a try."""
        failed, in_a_row, delivered = set[Alert](), 0, False
        while in_a_row < 2 and not self._closed:
            with self._changed:
                line = [alert for alert in self._waiting.values() if alert not in failed]
            if not line:
                break
            if in_a_row:
                alert = min(line, key=lambda one: (one.tried, not one.is_urgent))
            else:
                alert = min(line, key=lambda one: (not one.is_urgent, one.is_urgent and one.tried))
            if self._attempt(alert):
                in_a_row, delivered = 0, True
            else:
                failed, in_a_row = failed | {alert}, in_a_row + 1
        return delivered

    def _attempt(self, alert: Alert) -> bool:
        hook, alert.tried = self.hook, time.monotonic()
        if hook.expire_s is not None and time.time() - alert.raised > hook.expire_s:
            log.warning('Hook "%s" drops a %s alert that is older than its expire_s.', hook.label, alert.record["type"])
        else:
            try:
                clip = self._clip(alert)
                self.sender.send(alert.record | {"late_s": round(max(time.time() - alert.raised, 0), 1)}, clip)
            except Exception as error:  # nothing may end this thread
                failure = str(error) if isinstance(error, MonitorError) else type(error).__name__
                if failure != self._failure:
                    log.warning('Hook "%s" failed: %s. Its alerts are kept, and tried again.', hook.label, failure)
                self._failure = failure
                return False
        with self._changed:
            self._settle(alert)
            if self._failure and not self._waiting:
                self._failure = None
                log.warning('Hook "%s" has caught up.', hook.label)
        return True

    def _settle(self, alert: Alert) -> None:
        self._waiting.pop(alert.record["id"], None)
        self._on_done(self.hook, alert)

    def _clip(self, alert: Alert) -> Path | None:
        """A fresh alert's clip is being written just now. It is not waited for long."""
        if not self.hook.send_clip or alert.record["type"] not in _WITH_CLIPS:
            return None
        for _ in range(round(CLIP_WAIT_S / 0.05)):
            if path := clipfiles.find(self._store, alert.record["event"]):
                return path
            time.sleep(0.05)
        return None
