"""The station's one way to its hooks."""

import logging
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from monitor.alerts.audience import audience, witnesses
from monitor.alerts.forewarning import Forewarning
from monitor.alerts.outbox import Changes, Outbox
from monitor.alerts.senders import check_program, sender_for
from monitor.alerts.standby import Standby
from monitor.alerts.worker import DeliveryWorker
from monitor.config.hooks import Hook, check_choices
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError, UsageError
from monitor.core.records import WITHDRAWN, Record, type_of
from monitor.outputs.river_view import RiverView
from monitor.outputs.status import Statuses
from monitor.outputs.text import duration
from monitor.outputs.timetable import Prediction
from monitor.store import database, outbox, unsaved
from monitor.store.transactions import Statement
from monitor.store.writer import DatabaseWriter

CLOSING_S = 5.0  # for the alerts that wait
DISCONNECT_S = 1.0  # and then for the senders

log = logging.getLogger(__name__)


class Alert(NamedTuple):
    """A record on its way to the hooks. The same one may be dispatched again, under the same `id`."""

    record: Record  # with its `id`, `event` and `station`
    happened: float  # the POSIX time at which its sound was made, by this computer's clock
    confirmed: bool = True  # or else its audio is dated long ago, and may be live or not


class AlertDispatcher:
    """Takes alerts to the hooks. Only one thread at a time may call it, except for `waiting`."""

    def __init__(
        self,
        config: Config,
        writer: DatabaseWriter,
        status: Callable[[], Statuses],
        publish: Callable[[Record], None],
        river: Callable[[], RiverView | None],
        predictions: Callable[[], Sequence[Prediction]],
    ) -> None:
        """`publish` gives the station a record, from any thread. None of the four functions may block."""
        self._config = config
        self._writer = writer
        self._status = status
        self._publish = publish
        self._river = river
        self._predictions = predictions
        self._forewarnings = {hook.label: Forewarning(hook, config.site) for hook in config.hooks}
        self._standby = Standby[Alert]()
        self._outboxes = {hook.label: Outbox(hook) for hook in config.hooks}
        self._workers: dict[str, DeliveryWorker] = {}
        self._is_restored = False
        self._unsaved: list[Statement] = []  # what an earlier run could not store, until it is taken up
        self._is_closing = False
        self._last_reports: list[Record] = []  # of failures while it closes, when the station takes no more records

    def start(self) -> None:
        """Start the senders. Raises `MonitorError` if a hook has a wrong address or names an unknown source."""
        try:
            check_choices(self._config.hooks, [*self._config.place_names(), *self._status()])
        except ValueError as error:
            raise UsageError(f"In the settings, {error}") from None
        workers = {}
        for hook in self._config.hooks:
            sender = sender_for(hook, self._config.site.name, self._status)
            workers[hook.label] = DeliveryWorker(hook, sender, self._config.store, self._writer, self._report)
        self._workers = workers
        for worker in workers.values():
            self._warn_of_settings(worker.hook)
            worker.sender.start()
        self._warn_of_uncovered_sources()
        self._unsaved = unsaved.pending(self._config.store.path)
        self.tick()

    def dispatch(self, alerts: Sequence[Alert], store: Callable[[list[Statement]], None]) -> None:
        """Offer the alerts to the hooks. It calls `store` once, with the outbox's rows, before anything is sent."""
        changes = Changes()
        for alert in alerts:
            row = type_of(alert.record)
            if not row.notice:
                for hook in audience(self._config.hooks, alert.record):
                    self._offer(hook.label, alert, changes, is_shared=row.shared)
        if notices := [alert.record for alert in alerts if type_of(alert.record).notice]:
            self._forewarn(changes, [record for record in notices if record["type"] == WITHDRAWN])
        store(changes.statements)
        self._deliver(changes)

    def tick(self) -> None:
        """Send the retries, forecasts and changes of health that are due. Call it every second."""
        changes = Changes()
        if not self._is_restored:
            self._restore(changes)
        for label, alert in self._standby.take_over(self._told_elsewhere()):
            self._outboxes[label].offer(*alert, changes)
        self._forewarn(changes)
        self._release(changes)

    def waiting(self) -> dict[str, int]:
        """The number of undelivered alerts, by hook."""
        return {label: worker.waiting for label, worker in self._workers.items()}

    def close(self) -> None:
        """Give the hooks a few seconds to get each source's last state. What is not delivered stays stored."""
        deadline = time.monotonic() + CLOSING_S
        workers = self._workers.values()
        self._is_closing = True
        for worker in workers:
            worker.begin_closing()
        self._release(Changes(), everything=True)
        for worker in workers:
            worker.drain(deadline)
        self.dispatch([self._as_alert(report) for report in self._last_reports], self._store)
        for worker in workers:
            worker.drain(deadline)
            worker.close()
            worker.sender.stop()
        deadline = time.monotonic() + DISCONNECT_S
        for worker in workers:
            worker.sender.join(deadline - time.monotonic())

    def _offer(self, label: str, alert: Alert, changes: Changes, *, is_shared: bool) -> None:
        """Give the alert to a hook's outbox, or keep it on standby while another computer tells that hook."""
        if is_shared and label in self._told_elsewhere():
            self._standby.keep(label, alert, time.time())
        else:
            self._outboxes[label].offer(*alert, changes)

    def _forewarn(self, changes: Changes, withdrawals: Sequence[Record] = ()) -> None:
        """Tell each hook what it should now know of the bores that are on their way."""
        now = time.time()
        view = self._river() or RiverView(now)
        coming = self._predictions()
        link = {"url": self._config.web.link(None)} if self._config.web.url else {}
        own_sources = self._status().keys()
        for label, forewarning in self._forewarnings.items():
            for record, happened in forewarning.relays(view, own_sources, now):
                self._offer(label, Alert(record | link, happened), changes, is_shared=True)
            records = forewarning.withdrawals(withdrawals, view)
            records += forewarning.forecasts(view, now)
            records += forewarning.predictions(coming, now)
            for record in records:
                self._offer(label, Alert(record | link, now), changes, is_shared=type_of(record).shared)
            changes.statements += forewarning.statements(now)

    def _told_elsewhere(self) -> Mapping[str, float]:
        view = self._river()
        return view.told_elsewhere if view else {}

    def _store(self, statements: list[Statement]) -> None:
        if statements:
            self._writer.add(statements)

    def _release(self, changes: Changes, *, everything: bool = False) -> None:
        for its_outbox in self._outboxes.values():
            its_outbox.release(changes, everything=everything)
        self._store(changes.statements)
        self._deliver(changes)

    def _deliver(self, changes: Changes) -> None:
        for delivery in changes.deliveries:
            self._workers[delivery.hook].add(delivery)
        for worker in self._workers.values():
            worker.sender.show_status()
            worker.advance()

    def _restore(self, changes: Changes) -> None:
        """Load an earlier run's deliveries: from side files at once, and from the database once it can be read."""
        rows = []
        with suppress(MonitorError):
            with database.opened(self._config.store.path, create=True, timeout_s=0.2) as connection:
                rows = outbox.rows(connection)
            self._is_restored = True
        rows = outbox.rows_after(rows, self._unsaved)
        self._unsaved = []
        for label, its_outbox in self._outboxes.items():
            own = [row for row in rows if row.hook == label]
            its_outbox.restore([row for row in own if row.stage != "standing"], changes)
            self._forewarnings[label].restore(row for row in own if row.stage == "standing")
        for label in {row.hook for row in rows if row.stage == "waiting"} - set(self._outboxes):
            log.warning('Alerts wait for the hook "%s", which is gone. A hook of that name would get them.', label)

    def _report(self, record: Record) -> None:
        """Publish a hook's failure. The workers' threads call this."""
        if self._is_closing:
            self._last_reports.append(record)
        else:
            self._publish(record)

    def _as_alert(self, report: Record) -> Alert:
        """A failure's record as an alert, with the fields that the station would have added."""
        site = self._config.site
        now = time.time()
        event = secrets.token_hex(6)
        fields = {
            "source": site.name,
            "time": Clock(zone=site.timezone).isoformat(now),
            "start_s": 0.0,
            "id": f"{event}-{report['type']}",
            "event": event,
            "station": site.name,
        }
        return Alert(report | fields, now)

    def _warn_of_uncovered_sources(self) -> None:
        told_of_losses = [hook for hook in self._config.hooks if hook.wants("source_lost")]
        for source in self._status():
            if told_of_losses and not any(hook.covers(source) for hook in told_of_losses):
                log.warning('No hook is told if "%s" fails. Add one that has no `places` or `sources`.', source)

    def _warn_of_settings(self, hook: Hook) -> None:
        try:
            check_program(hook)
        except MonitorError as error:
            log.warning("Hook %s", error)
        if hook.expire_s and hook.expire_s > hook.max_age_s:
            limit = duration(hook.max_age_s)
            log.warning('Hook "%s" is a command, so its alerts expire after %s. Lower its expire_s.', hook.label, limit)
        others = [other for other in self._config.hooks if other is not hook and not (other.command or other.osc)]
        if hook.command and others and not witnesses(self._config.hooks, hook.label):
            log.warning(
                'If "%s" fails, no hook is told. Add "hook_failed" to `on` of "%s".', hook.label, others[0].label
            )
