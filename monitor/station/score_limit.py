"""Keeping scores that come several times a second, such as a face's, from filling the store's disk."""

import logging
import math
import shutil
import time
from collections.abc import Callable
from contextlib import suppress

from monitor.config.schema import Store
from monitor.core.records import Record

CHECK_S = 60.0
REMINDER_S = 86400.0
MARGIN = 2  # times `free_mb`, so that scores stop well before clips are deleted to make room

log = logging.getLogger(__name__)


class ScoreLimit:
    """Says whether the disk has room for more scores. While it has not, it publishes `store_failed` once a day."""

    def __init__(self, settings: Store, publish: Callable[[Record], None]) -> None:
        self._settings = settings
        self._publish = publish
        self._min_free_mb = MARGIN * settings.free_mb
        self._has_room = True
        self._checked_at = -math.inf  # this and the next are by the monotonic clock
        self._reported_at = -math.inf

    def has_room(self) -> bool:
        now = time.monotonic()
        if now - self._checked_at >= CHECK_S:
            self._checked_at = now
            with suppress(OSError):  # the database's writer reports a store that cannot be reached
                self._has_room = shutil.disk_usage(self._settings.path).free >= self._min_free_mb * 1e6
        if not self._has_room and now - self._reported_at >= REMINDER_S:
            self._reported_at = now
            self._report()
        return self._has_room

    def _report(self) -> None:
        reason = (
            f'The disk of "{self._settings.path}" has less than {self._min_free_mb:g} MB free, so scores from video '
            "are not being stored. Make room on it."
        )
        log.warning("%s", reason)
        self._publish({"type": "store_failed", "reason": reason})
