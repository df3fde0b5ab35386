"""Trying one hook's deliveries until each has arrived or is given up."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from monitor.alerts import clips
from monitor.alerts.compression import send_compressed
from monitor.alerts.delivery import Delivery
from monitor.alerts.failures import FailureReporter
from monitor.alerts.queues import DeliveryQueue
from monitor.alerts.senders.base import Message, Refused, Sender, Unavailable
from monitor.alerts.wording import with_text
from monitor.config.hooks import Hook
from monitor.config.schema import Store
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.outputs.text import duration
from monitor.store import sharing
from monitor.store.writer import DatabaseWriter

MAX_WAITING = 10_000
URGENT_COMMANDS = 64  # that may run at once
URGENT_MESSAGES = 8  # that may be in flight at once
MAX_RUNS = 3  # of a command for one alert
MAX_CLIP_FAILURES = 12
RECORDING_S = 0.5  # the longest that a command waits for its run to be stored

FIRST_RETRY_S = 1.0  # each pause is twice the one before
LAST_RETRY_S = 15.0
SLOW_RETRY_S = 300.0  # the longest pause for a clip, and for a recipient who alone has failed for SLOW_AFTER_S
SLOW_AFTER_S = 3600.0
COMMAND_RETRY_S = 3.0
OUTAGE_FAILURES = 3  # this many in a row are taken for an outage, whatever their cause

log = logging.getLogger(__name__)


class DeliveryWorker:
    """One hook's queues: urgent alerts, notices, other alerts and clips. Each attempt has a thread of its own.

    Any thread may call its methods. `advance` must be called every second, for the retries.
    """

    def __init__(
        self, hook: Hook, sender: Sender, store: Store, writer: DatabaseWriter, publish: Callable[[Record], None]
    ) -> None:
        """`publish` takes this hook's `hook_failed` records, and must not block."""
        self.hook = hook
        self.sender = sender
        self._store = store
        self._writer = writer
        self._reporter = FailureReporter(hook.label, publish)
        self._urgent = DeliveryQueue(URGENT_COMMANDS if hook.command else URGENT_MESSAGES)
        self._notices = DeliveryQueue(URGENT_COMMANDS if hook.command else 1)
        self._ordinary = DeliveryQueue(1)
        self._clips = DeliveryQueue(1)
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._is_closed = False
        self._failures_in_a_row = 0
        self._paused_until = 0.0  # by the monotonic clock

    @property
    def waiting(self) -> int:
        """The number of alerts that have not been delivered."""
        return len(self._urgent) + len(self._notices) + len(self._ordinary)

    def add(self, delivery: Delivery) -> None:
        """Queue the delivery. It is not tried before the next `advance`."""
        with self._changed:
            queue = self._queue_of(delivery)
            if delivery.type.health or delivery.part == "confirmation":
                for earlier in queue.sequence_of(delivery):
                    if earlier.reached:  # some recipients have it, and must not wait long for this one
                        earlier.retry_at = 0.0
            queue.add(delivery)
            if self.waiting + len(self._clips) > MAX_WAITING:
                self._make_room()

    def advance(self) -> None:
        """Begin every attempt that is due."""
        with self._changed:
            while not self._is_closed and (delivery := self._next()):
                if obstacle := self._obstacle(delivery):
                    self._give_up(delivery, obstacle)
                    continue
                delivery.is_in_flight = True
                self._queue_of(delivery).in_flight += 1
                threading.Thread(target=self._attempt, args=(delivery,), name=self.hook.label, daemon=True).start()

    def begin_closing(self) -> None:
        """Stop waiting for clips to appear, since every one has been written by now."""
        self._closing.set()

    def drain(self, deadline: float) -> None:
        """Wait until it has tried all that is due, or until this time of the monotonic clock."""
        queues = (self._urgent, self._notices, self._ordinary, self._clips)
        with self._changed:
            self._changed.wait_for(lambda: not any(queue.in_flight for queue in queues), deadline - time.monotonic())

    def close(self) -> None:
        """Begin no more attempts. A command that is running is left to run."""
        with self._changed:
            self._is_closed = True
            alerts = (*self._urgent, *self._notices, *self._ordinary)
            left = [delivery for delivery in alerts if delivery.stage != "running"]
        if left:
            log.warning('%d alert(s) for "%s" are left for the next run.', len(left), self.hook.label)

    # What is tried next

    def _queue_of(self, delivery: Delivery) -> DeliveryQueue:
        if delivery.part == "clip":
            return self._clips
        if delivery.type.notice:
            return self._notices
        return self._urgent if delivery.type.urgent else self._ordinary

    def _next(self) -> Delivery | None:
        """The delivery to try now: urgent alerts first, then notices, then ordinary alerts, then clips.

        While the hook is paused, only an urgent alert's first attempt is made.
        """
        now = time.monotonic()
        if now < self._paused_until:
            return self._urgent.next(now, only_untried=True)
        if delivery := self._urgent.next(now):
            return delivery
        # A message that is urgent has the link to itself, unless it has been rejected before.
        if not self.hook.command and any(one.is_in_flight and not one.rejections for one in self._urgent):
            return None
        if delivery := self._notices.next(now) or self._ordinary.next(now):
            return delivery
        return None if self._notices.in_flight or self._ordinary.in_flight else self._clips.next(now)

    def _obstacle(self, delivery: Delivery) -> str | None:
        """The reason why the delivery must be given up without an attempt, or None."""
        age_s = delivery.happened.age_s()
        if delivery.part != "clip" and age_s > self.hook.max_age_s:
            return f"it is {duration(age_s)} old, and the limit is {duration(self.hook.max_age_s)}"
        if age_s > delivery.useful_s:
            return "its bore has gone by"
        if self.hook.command and not delivery.happened.has_known_age():
            return "its age is unknown, since the computer has been off or its clock has been set back"
        if self.hook.command and delivery.runs >= MAX_RUNS:
            return f"its command has been run {MAX_RUNS} times"
        return None

    def _make_room(self) -> None:
        """Give up the oldest delivery of the least important kind."""
        idle = [one for one in (*self._clips, *self._ordinary, *self._notices, *self._urgent) if not one.is_in_flight]
        dropped = min(idle, key=lambda one: (one.part != "clip", one.type.urgent, one.type.notice, one.type.health))
        self._give_up(dropped, f"over {MAX_WAITING:,} are waiting")

    # One attempt, on its own thread

    def _attempt(self, delivery: Delivery) -> None:
        had_reached_anyone = bool(delivery.reached)
        failure = None
        try:
            self._send(delivery)
        except MonitorError as error:
            failure = error
        except Exception as error:  # its text may quote an address
            failure = MonitorError(f"an unexpected {type(error).__name__}")
        with self._changed:
            delivery.is_in_flight = False
            self._queue_of(delivery).in_flight -= 1
            if not had_reached_anyone and (failure is None or delivery.reached):
                self._follow_with_clip(delivery)
            if failure is None:
                self._succeed(delivery)
            else:
                self._fail(delivery, failure)
            self.advance()
            self._changed.notify_all()

    def _send(self, delivery: Delivery) -> None:
        if self.hook.command:
            delivery.runs += 1
            self._writer.add([delivery.save()], 0.0 if self._writer.failure else RECORDING_S)
        age_s = delivery.happened.age_s()
        record = delivery.record | {"late_s": round(age_s, 1)}
        if not delivery.confirmed:
            record["unconfirmed"] = True
        message = Message(
            record,
            self.hook.wording,
            is_confirmation=delivery.part == "confirmation",
            expires_in_s=min(self.hook.max_age_s, delivery.useful_s) - age_s,
            reached=delivery.reached,
            on_start=partial(self._note_start, delivery),
            clip_path=partial(self._clip_for_command, delivery),
        )
        if delivery.part != "clip":
            self.sender.send(with_text(message))
        elif path := clips.wait_for(self._store.path, record, age_s, clips.FOLLOWING_WAIT_S, self._closing):
            send_compressed(self.sender, message, sharing.samples(path, self._store), delivery.rejections)

    def _note_start(self, delivery: Delivery) -> None:
        delivery.stage = "running"
        self._writer.add([delivery.save()])

    def _clip_for_command(self, delivery: Delivery) -> Path | None:
        if not (self.hook.send_clip and delivery.type.clip):
            return None
        age_s = delivery.happened.age_s()
        return clips.for_command(self._store, delivery.record, age_s, self._closing)

    # Its outcome, under the lock

    def _follow_with_clip(self, delivery: Delivery) -> None:
        if delivery.part == "alert" and delivery.type.clip and self.hook.send_clip and self.sender.carries_clips:
            clip = Delivery(delivery.hook, delivery.record, delivery.happened, delivery.confirmed, part="clip")
            self._writer.add([clip.save()])
            self.add(clip)

    def _succeed(self, delivery: Delivery) -> None:
        self._finish(delivery)
        if delivery.part == "clip":
            return
        self._failures_in_a_row = 0
        if not self.waiting:
            self._reporter.caught_up()

    def _fail(self, delivery: Delivery, failure: MonitorError) -> None:
        now = time.monotonic()
        delivery.failures += 1
        if not isinstance(failure, Unavailable):
            delivery.rejections += 1
        if delivery.failing_since is None:
            delivery.failing_since = now
        if reason := self._reason_to_give_up(delivery, failure):
            self._give_up(delivery, reason)
            return
        if delivery.stage == "running" or delivery.reached:
            delivery.stage = "waiting"
            self._writer.add([delivery.save()])
        failing_s = now - delivery.failing_since
        asked_s = failure.retry_after_s if isinstance(failure, Unavailable) else 0.0
        delivery.retry_at = now + max(self._retry_s(delivery, failing_s), asked_s)
        if delivery.part == "clip":
            return
        if not self.hook.command and not delivery.reached:
            self._pause(delivery, failure, asked_s)
        self._reporter.failed(delivery, failure, failing_s)

    def _pause(self, delivery: Delivery, failure: MonitorError, asked_s: float) -> None:
        """Pause the whole hook in an outage, so that a long queue does not hammer its server."""
        self._failures_in_a_row += 1
        if delivery.type.urgent:  # it waits only as long as its own answer says
            self._paused_until = 0.0
        if isinstance(failure, Unavailable) or self._failures_in_a_row >= OUTAGE_FAILURES:
            pause_s = max(_backoff_s(self._failures_in_a_row, LAST_RETRY_S), asked_s)
            self._paused_until = max(self._paused_until, time.monotonic() + pause_s)

    def _reason_to_give_up(self, delivery: Delivery, failure: MonitorError) -> str | None:
        if isinstance(failure, Refused):
            return str(failure)
        if self.hook.command and delivery.runs >= MAX_RUNS:
            return f"{MAX_RUNS} runs have failed, the last because {failure}"
        if delivery.part == "clip" and delivery.failures >= MAX_CLIP_FAILURES:
            return str(failure)
        if delivery.reached and len(self._queue_of(delivery).sequence_of(delivery)) > 1:
            return f"{failure}, and newer word waits"  # the recipients who have this one must not wait for that
        return None

    def _retry_s(self, delivery: Delivery, failing_s: float) -> float:
        if self.hook.command:
            return COMMAND_RETRY_S * delivery.runs
        is_slow = delivery.part == "clip" or (delivery.reached and failing_s > SLOW_AFTER_S)
        return _backoff_s(delivery.failures, SLOW_RETRY_S if is_slow else LAST_RETRY_S)

    def _finish(self, delivery: Delivery) -> None:
        self._queue_of(delivery).remove(delivery)
        delivery.stage = "done"
        is_worth_a_row = not delivery.type.frequent or self.hook.cooldown_s
        self._writer.add([delivery.save() if is_worth_a_row else delivery.delete()])

    def _give_up(self, delivery: Delivery, reason: str) -> None:
        self._finish(delivery)
        self._reporter.gave_up(delivery, reason)


def _backoff_s(failures: int, longest_s: float) -> float:
    return min(FIRST_RETRY_S * 2.0 ** min(failures - 1, 20), longest_s)
