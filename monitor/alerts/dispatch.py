"""Which hook gets which alert."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from monitor.alerts.outbox import Outbox
from monitor.config.schema import Config
from monitor.core.records import Record
from monitor.outputs.status import Statuses
from monitor.store.database import Statement
from monitor.store.writer import DatabaseWriter


class Alert(NamedTuple):
    """A record on its way to the hooks. The same one may be dispatched again, under the same `id`."""

    record: Record  # with its `id`, `event` and `station`
    happened: float  # the POSIX time at which its sound was made, by this computer's clock
    confirmed: bool = True  # or else its audio is dated long ago, and may be live or not


class AlertDispatcher:
    """Takes alerts to the hooks. But for `waiting`, it is called from one thread at a time."""

    def __init__(
        self, config: Config, writer: DatabaseWriter, status: Callable[[], Statuses], publish: Callable[[Record], None]
    ) -> None:
        """`publish` makes a record the station's own, from any thread, and never waits."""
        self._config = config
        self._writer = writer
        self._status = status
        self._publish = publish

    def start(self) -> None:
        self._outbox = Outbox(self._config, self._status, self._writer)
        self._outbox.load()

    def dispatch(self, alerts: Sequence[Alert], store: Callable[[list[Statement]], None]) -> None:
        """Calls `store` once, with the outbox's rows, before anything is sent."""
        posts = []
        for alert in alerts:
            if alert.confirmed:
                posts += self._outbox.address(alert.record, alert.happened)
        if not alerts:
            posts += self._outbox.released()
        store([self._outbox.statement(post) for post in posts])
        for worker, waiting in posts:
            worker.add(waiting)
        for worker in self._outbox.couriers:
            worker.sender.show(self._status())

    def tick(self) -> None:
        """Called every second."""
        self._outbox.load()
        self.dispatch([], lambda statements: self._writer.add(statements) if statements else None)

    def waiting(self) -> dict[str, int]:
        """The number of undelivered alerts, by hook."""
        return self._outbox.waiting()

    def close(self) -> None:
        self._outbox.close()
