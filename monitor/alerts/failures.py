"""Saying that a hook has failed, in the log and to the other hooks, without saying it too often."""

import logging
import math
import time
from collections.abc import Callable

from monitor.alerts.delivery import Delivery
from monitor.alerts.senders.base import Denied
from monitor.core.errors import MonitorError
from monitor.core.records import Record

FAILING_S = 300.0  # the other hooks are told of one that has failed for this long
REMINDER_S = 3600.0  # and no more often than this that it has given up
URGENT_REMINDER_S = 60.0  # or than this, for urgent alerts

log = logging.getLogger(__name__)


class FailureReporter:
    """Publishes one hook's `hook_failed` records. Failing to deliver such a record gives no other, so none loops."""

    def __init__(self, label: str, publish: Callable[[Record], None]) -> None:
        self._label = label
        self._publish = publish
        self._logged: str | None = None  # the last failure
        self._has_told_failing = False
        self._told_giving_up = {True: -math.inf, False: -math.inf}  # when, by whether the alert was urgent

    def failed(self, delivery: Delivery, failure: MonitorError, failing_s: float) -> None:
        """Report a failed attempt, which came `failing_s` after this delivery's first failure."""
        sentence = f'Hook "{self._label}" failed: {failure}. Its alerts are kept, and tried again.'
        if str(failure) != self._logged:
            log.warning("%s", sentence)
        self._logged = str(failure)
        needs_mending = isinstance(failure, Denied) or failing_s >= FAILING_S
        if needs_mending and not self._has_told_failing and delivery.record["type"] != "hook_failed":
            self._has_told_failing = True
            self._tell(sentence)

    def gave_up(self, delivery: Delivery, reason: str) -> None:
        what = f'{delivery.record["type"]} from "{delivery.record["source"]}"'
        if delivery.part != "alert":
            what = f"the {delivery.part} of {what}"
        sentence = f'Hook "{self._label}" gave up on {what}: {reason}.'
        is_urgent = delivery.type.urgent and delivery.part != "clip"
        now = time.monotonic()
        is_news = now - self._told_giving_up[is_urgent] >= (URGENT_REMINDER_S if is_urgent else REMINDER_S)
        if is_news or is_urgent:
            log.warning("%s", sentence)
        if is_news and delivery.record["type"] != "hook_failed":
            self._told_giving_up[is_urgent] = now
            self._tell(sentence)

    def caught_up(self) -> None:
        """Report that an alert has been delivered, and that no other waits."""
        if self._logged:
            log.warning('Hook "%s" has caught up.', self._label)
        self._logged = None
        self._has_told_failing = False

    def _tell(self, reason: str) -> None:
        self._publish({"type": "hook_failed", "hook": self._label, "reason": reason})
