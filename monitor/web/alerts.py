"""The alerts that the console shows now, and their acknowledgements."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from monitor.core.clock import Clock
from monitor.core.records import ACKNOWLEDGED, Record, event_id, type_of
from monitor.outputs.status import Statuses
from monitor.web.encoding import worded

SHOWN_S = 3600.0
CALLING_S = 600.0
MAX_SHOWN = 50
_WITHOUT_SCORES = ("id", "event", "type", "source", "time", "rule")


def acknowledgement(alert: Record, event: str, name: str) -> Record:
    """The record of an acknowledgement. Published on `timeline_of(event)`, its id is always the same."""
    about = {"alert": event, "alert_type": alert["type"], "alert_source": alert["source"]}
    if "start_s" not in alert:  # a last call, another computer's alert, or one that the settings do not keep
        about["alert_stored"] = False
    return {"type": ACKNOWLEDGED, "source": alert["source"], "start_s": 0.0, "by": name, **about}


def timeline_of(event: str) -> str:
    return f"{ACKNOWLEDGED} {event}"


def acknowledgement_id(event: str) -> str:
    return event_id(timeline_of(event), {"type": ACKNOWLEDGED, "start_s": 0.0})


@dataclass
class _Shown:
    """One alert."""

    record: Record
    raised: float  # POSIX


class Alerts:
    """The latest alert on each subject. It has no lock of its own."""

    def __init__(self, unkept_types: Collection[str], clock: Clock) -> None:
        self._clock = clock
        self._unkept_types = unkept_types
        self._shown: dict[tuple[str, ...], _Shown] = {}  # by subject, the oldest first
        self._last_calls: dict[str, Record] = {}  # by event
        self._acknowledged: dict[str, Record] = {}  # by event

    def take(self, record: Record, now: float) -> None:
        """Show an alert, or apply an acknowledgement. The record must have its ids."""
        row = type_of(record)
        if row.name == ACKNOWLEDGED:
            self.acknowledge(record["alert"], {"by": record["by"], "time": record["time"]})
        elif row.alert and row.printed and not record.get("history"):
            self._show(record, now)

    def take_last_calls(self, records: Iterable[Record]) -> None:
        """Replace the forecasts that sound the alarm. Each keeps the time at which it first did."""
        earlier = self._last_calls
        self._last_calls = {}
        for record in records:
            first = earlier.get(record["event"], record)
            self._last_calls[record["event"]] = worded(record | {"time": first["time"]})

    def acknowledge(self, event: str, who: Record) -> Record:
        """Record who acknowledged the event, unless someone has already. Returns the first to do so."""
        first = self._acknowledged.setdefault(event, who)
        if len(self._acknowledged) > 20 * MAX_SHOWN:
            del self._acknowledged[next(iter(self._acknowledged))]
        return first

    def acknowledged(self, event: str) -> Record | None:
        return self._acknowledged.get(event)

    def record_of(self, event: str) -> Record | None:
        records = (shown.record for shown in self._shown.values() if shown.record["event"] == event)
        return next(records, self._last_calls.get(event))

    def listed(self, statuses: Statuses, now: float) -> list[Record]:
        """The last calls, and then the others from the newest."""
        listed = []
        called = {_subject(record) for record in self._last_calls.values()}
        for subject, shown in list(self._shown.items()):
            record = shown.record
            row = type_of(record)
            status = statuses.get(record["source"])
            is_open = bool(row.event and status and status.open_event == row.event)
            age_s = now - shown.raised
            if age_s > SHOWN_S and not is_open:
                del self._shown[subject]
                continue
            is_fresh = is_open or age_s < CALLING_S
            wants_person = row.acts and is_fresh and not record.get("unconfirmed")
            if subject not in called:
                listed.append(self._described(record, is_open=is_open, wants_person=wants_person))
        last_calls = [self._described(record, is_open=True, wants_person=True) for record in self._last_calls.values()]
        return last_calls + listed[::-1]

    def _described(self, record: Record, *, is_open: bool, wants_person: bool) -> Record:
        who = self.acknowledged(record["event"])
        return record | {"open": is_open, "calling": wants_person and not who, "acknowledged": who}

    def _show(self, record: Record, now: float) -> None:
        row = type_of(record)
        subject = _subject(record)
        earlier = self._shown.get(subject)
        if earlier and earlier.record["id"] == record["id"]:
            return
        if row.name in self._unkept_types:
            record = {name: record[name] for name in _WITHOUT_SCORES if name in record}
            record["sentence"] = record.get("rule", row.name)
        else:
            record = worded(record)
        record.setdefault("time", self._clock.isoformat(now))  # a recording may have none
        self._shown.pop(subject, None)
        self._shown[subject] = _Shown(record, now)
        if len(self._shown) > MAX_SHOWN:
            least = min(self._shown, key=lambda subject: type_of(self._shown[subject].record).urgent)
            del self._shown[least]


def _subject(record: Record) -> tuple[str, ...]:
    """The key by which a later alert replaces an earlier: a recovery its loss, and a withdrawal its forecast."""
    row = type_of(record)
    if row.health:
        return ("health", record["source"])
    if row.notice:
        return ("notice", record["place"])
    source = "" if row.shared else record["source"]
    return (row.name, source, *(str(record.get(name)) for name in row.identity))
