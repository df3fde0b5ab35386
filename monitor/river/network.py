"""A live river's dealings with the other computers: the exchange of messages, over the link to the broker."""

from collections.abc import Callable, Mapping

from monitor.config.schema import Config
from monitor.core.records import Record
from monitor.river.exchange import Exchange
from monitor.river.link import Link
from monitor.river.peers import Now
from monitor.river.river import River
from monitor.river.sharing import SharedHooks
from monitor.river.troubles import Troubles

SETTLING_S = 1.0  # after connecting, until messages are read. By then it is known who tells each hook
_NO_ECHO = "it passes no messages back. Check that its access list lets this user read and write the river's topics."


class Network(Exchange):
    """An `Exchange` that is connected to the broker. Only the river's thread may use it."""

    def __init__(
        self, config: Config, river: River, waiting: Callable[[], Mapping[str, int]], on_change: Callable[[], None]
    ) -> None:
        """Raises `MonitorError` if an address is wrong. `on_change` is called when there is something to `read`."""
        super().__init__(river, config.site.name, SharedHooks(config.hooks))
        self._waiting = waiting
        self._link = Link(config.river, config.site.name, self.run, self.goodbye, on_change)
        self._troubles = Troubles()
        self._connection: int | None = None
        self._connected_s = 0.0  # by the uptime

    def start(self) -> None:
        self._link.start()

    def close(self) -> None:
        self._link.close()

    def read(self, now: Now) -> list[Record]:
        """Take what has come. Returns the records of what has gone wrong, or is well again."""
        status = self._link.status
        if status.connection != self._connection:
            self._connection = status.connection
            self._connected_s = now.uptime_s
            self.disconnect()
            if status.connection is not None:
                self.connect(now)
        if now.uptime_s - self._connected_s >= SETTLING_S:
            for payload, at_s in self._link.take():
                self.receive(payload, Now(now.posix - now.uptime_s + at_s, at_s))

        is_working = self.is_working(now)
        failure = None if is_working else status.failure or _NO_ECHO
        records = self._troubles.of_broker(failure, status.needs_mending, now.uptime_s)
        records += self._troubles.of_peers(self.peers.in_reach(now), is_working, now.uptime_s)
        return records + self._troubles.of_clock(self.follow_clocks(now), now.uptime_s)

    def send(self, listening: Mapping[str, bool], now: Now) -> None:
        self._hooks.note(self._waiting(), now.uptime_s)
        if message := self.next_message(listening, now):
            self._link.send(message)
