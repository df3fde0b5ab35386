"""What the station is doing now, kept for the server and pushed to the viewers."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from monitor import __version__
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record, alert_id, event_id, type_of
from monitor.outputs.output import Output
from monitor.outputs.river_view import RiverView
from monitor.pipeline.update import Update
from monitor.station.station import Station
from monitor.store import database, feed
from monitor.web import alerts, privacy
from monitor.web.display import SourceDisplay
from monitor.web.encoding import named_event, plain, worded
from monitor.web.journal import Journal
from monitor.web.river import heard_elsewhere, last_calls, next_predicted, river_status
from monitor.web.viewers import Viewer, wake

STATUS_S = 1.0
COMMENT_S = 5.0
STARTING_S = 10.0
SAVE_S = 0.5  # the journal is stored this long after an urgent record, whose hooks must not wait for that write

log = logging.getLogger(__name__)


class Live(Output):
    """The station's output to the web. The server's threads may call any method that `Output` lacks.

    One lock covers it all, so a viewer that joins gets each thing once: in its first bytes, or afterwards.
    """

    wants_audio = True
    tick_s = 0.1

    def __init__(self, config: Config, station: Station, note: str = "") -> None:
        self.config = config
        self.clock = Clock(zone=config.site.timezone)
        self._began = time.monotonic()
        self._lock = threading.RLock()
        self._listeners: set[Viewer] = set()  # of the records
        self._displays: set[Viewer] = set()
        self._status_due = 0.0  # this and the next two are by the monotonic clock
        self._comment_due = 0.0
        self._save_due = 0.0
        self._sent_states: object = None  # the sources' health and phases in the last status that was sent
        self._has_failed = False
        unkept = privacy.unkept_types(config.store)
        self._journal = Journal(unkept, _stored_entries(config) if station.storage else ())
        self.follow(station, note)
        with self._locked_without_raising():
            for entry in self._journal.events:
                self._alerts.take(entry.record, entry.time)

    @property
    def uptime_s(self) -> float:
        return round(time.monotonic() - self._began, 1)

    @property
    def viewers(self) -> int:
        return len(self._listeners) + len(self._displays)

    def follow(self, station: Station, note: str) -> None:
        """Show this station instead of the last, as the demo does with each act."""
        store = self.config.store
        sources = {}
        for source in station.sources:
            readings = privacy.keeps_readings(store, source.task)
            sound = store.keeps_audio(source.task)
            sources[source.name] = SourceDisplay(source, keeps_readings=readings, keeps_sound=sound)
        with self._lock:
            self.station = station
            self._note = note
            self._sources = sources
            self._alerts = alerts.Alerts(privacy.unkept_types(store), self.clock)
            self._show(self._opening())
        station.subscribe(self)

    def write(self, update: Update) -> None:
        with self._locked_without_raising():
            now = time.time()
            for record in update.repeats:
                self._alerts.take(_identified(update, record), now)
            news = b"".join(self._publish(_identified(update, record), now) for record in update.records)
            if update.records:
                wake(self._listeners)
                self._show(news + self._status_if_due(is_forced=bool(news) and update.provenance != "history"))
            if update.health is not None:
                self._sources[update.source.name].take(update)

    def tick(self) -> None:
        with self._locked_without_raising():
            self._show(self._frames() + self._status_if_due())
            now = time.monotonic()
            if now >= self._comment_due:
                self._comment_due = now + COMMENT_S
                self._journal.forget_old(time.time())
                _send(self._listeners, b":\n\n")
            if now >= self._save_due:
                self._save()

    def close(self) -> None:
        with self._locked_without_raising():
            self._show(self._frames() + self._status_if_due(is_forced=True))
            self._save()

    def status(self) -> Record:
        with self._lock:
            now = self.station.now()
            statuses = self.station.status()
            river = self.station.river()
            if river:
                self._take_alerts_of(river, now)
            return {
                "station": self.config.site.name,
                "version": __version__,
                "run": self._journal.run,
                "time": self.clock.isoformat(now + river.clock_error_s if river else now),
                "speed": self.station.speed,
                "uptime_s": self.uptime_s,
                "note": self._note,
                "stored": self.station.storage is not None,
                "sources": {name: self._sources[name].status(status) for name, status in statuses.items()},
                "alerts": self._alerts.listed(statuses, time.time()),
                "predicted": next_predicted(self.station.predicted(), self.clock, now),
                "river": river_status(river, self.clock, now) if river else None,
            }

    def listen(self, viewer: Viewer, last_id: str) -> bytes:
        """Give the viewer every record from now on. Returns what it missed since that id, and the id to resume from.

        Nobody can connect before the station starts, so a client without an id that comes soon after misses nothing.
        """
        with self._lock:
            if not last_id and self.uptime_s < STARTING_S:
                last_id = f"{self._journal.run}-0"
            self._listeners.add(viewer)
            missed = self._journal.after(last_id, time.time())
            latest_id = self._journal.latest_id
        messages = [self._journal.message(entry) for entry in missed if viewer.wants(entry.record)]
        return b"".join(messages) + f"id: {latest_id}\n\n".encode()

    def display(self, viewer: Viewer) -> bytes:
        """Give the viewer all that a display needs from now on. Returns the events that it begins with."""
        with self._lock:
            self._show(self._frames())
            self._displays.add(viewer)
            return self._opening()

    def leave(self, viewer: Viewer) -> None:
        with self._lock:
            self._listeners.discard(viewer)
            self._displays.discard(viewer)

    def end_streams(self) -> None:
        with self._lock:
            viewers = self._listeners | self._displays
            for viewer in viewers:
                viewer.is_ending = True
            wake(viewers)

    def shown_alert(self, event: str) -> Record | None:
        with self._lock:
            return self._alerts.record_of(event)

    def acknowledged(self, event: str) -> Record | None:
        """Who has lately acknowledged it, and when. The store may not have that yet."""
        with self._lock:
            return self._alerts.acknowledged(event)

    def acknowledge(self, alert: Record, event: str, name: str) -> Record:
        """Acknowledge the alert, and publish that if nobody had. Returns who was first, and when."""
        who = {"by": name, "time": self.clock.isoformat(time.time())}
        with self._lock:
            first = self._alerts.acknowledge(event, who)
        if first is who:
            self.station.publish(alerts.acknowledgement(alert, event, name) | who, alerts.timeline_of(event))
        return first

    @contextmanager
    def _locked_without_raising(self) -> Iterator[None]:
        """Hold the lock, and only log any error, since an output's error would stop the station."""
        try:
            with self._lock:
                yield
        except Exception as error:
            if not self._has_failed:
                log.warning("The web console has missed an update (%r). Listening and alerts go on.", error)
            self._has_failed = True

    def _publish(self, record: Record, now: float) -> bytes:
        """Give the record to its listeners. Returns it as an event for the displays, or nothing if it is frequent."""
        entry = self._journal.add(record, now)
        listeners = [viewer for viewer in self._listeners if viewer.wants(record)]
        if listeners:
            message = self._journal.message(entry)
            for viewer in listeners:
                viewer.put(message)
        if type_of(record).frequent:
            return b""
        self._alerts.take(record, now)
        if type_of(record).urgent:
            self._save_due = time.monotonic() + SAVE_S
        return named_event("record", worded(record))

    def _take_alerts_of(self, river: RiverView, now: float) -> None:
        """Show the river's last calls and other computers' alerts, for which this station makes no record."""
        self._alerts.take_last_calls(last_calls(river, self.clock, now))
        for record, raised in heard_elsewhere(river, self.clock, self._sources):
            if now - raised < alerts.CALLING_S:
                self._alerts.take(record, raised)

    def _opening(self) -> bytes:
        return named_event("status", self.status()) + b"".join(source.history() for source in self._sources.values())

    def _frames(self) -> bytes:
        return b"".join(source.take_frame() for source in self._sources.values())

    def _status_if_due(self, *, is_forced: bool = False) -> bytes:
        if not self._displays:
            return b""
        healths = [(status.health.state, status.open_event) for status in self.station.status().values()]
        states = (healths, [_text_fields(source.reading) for source in self._sources.values()])
        if not is_forced and states == self._sent_states and time.monotonic() < self._status_due:
            return b""
        self._sent_states = states
        self._status_due = time.monotonic() + STATUS_S
        return named_event("status", self.status())

    def _show(self, events: bytes) -> None:
        if events:
            _send(self._displays, events)

    def _save(self) -> None:
        statements = self._journal.take_statements()
        if statements and self.station.storage:
            self.station.storage.writer.add(statements)


def _send(viewers: set[Viewer], message: bytes) -> None:
    for viewer in viewers:
        viewer.put(message)
    wake(viewers)


def _text_fields(reading: object) -> list[str]:
    """The reading's fields that are text, such as a phase."""
    if not isinstance(reading, dict):
        return []
    return [value for value in reading.values() if isinstance(value, str)]


def _identified(update: Update, record: Record) -> Record:
    """The record with the ids that the hooks and the store give it."""
    identified: Record = plain(record)
    identified["id"] = alert_id(update.timeline, record)
    identified["event"] = event_id(update.timeline, record)
    if update.provenance != "live":
        identified[update.provenance] = True
    return identified


def _stored_entries(config: Config) -> list[feed.Entry]:
    """The journal of earlier runs. It is empty if the store is new or unreadable, which the station reports."""
    with suppress(MonitorError, ValueError), database.opened(config.store.path, timeout_s=1.0) as connection:
        return feed.entries(connection)
    return []
