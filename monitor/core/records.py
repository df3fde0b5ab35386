"""Records, and the one table that says what each type of record means. docs/records.md lists their fields."""

import hashlib
import json
from collections.abc import Callable, Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

Record = dict[str, Any]
Tone = Literal["info", "success", "warning", "failure"]

# The warnings of a bore. Hooks choose, time and word these by place.
ALERT = "bore_alert"
ACKNOWLEDGED = "acknowledged"
FORECAST = "bore_forecast"
WITHDRAWN = "bore_withdrawn"
PREDICTED = "bore_predicted"
UNWATCHED = "bore_unwatched"

UPTIME = "uptime"  # a camera's minute
_CAMERA_STATES = {"listening": "watching", "deaf": "no picture"}


class Label(NamedTuple):
    """What a record says of its stretch of audio, for a label track."""

    text: str
    score: float


def _reason(record: Record) -> str:
    return str(record.get("reason", record["type"]))


class RecordType(NamedTuple):
    """One row of the table. Hooks, the store, clips, writers and the dashboard all go by it."""

    name: str
    sentence: Callable[[Record], str] = _reason  # for people
    tone: Tone = "info"
    alert: bool = False  # a hook that carries messages gets it without `on`
    acts: bool = False  # so does a command, which may be a siren
    urgent: bool = False  # it goes ahead of every other alert
    shared: bool = False  # every computer on a river makes it, and only one tells a hook that they all have
    notice: bool = False  # no hook gets it as it is made: each is told at its own times, and of its own places
    housekeeping: bool = False  # it is about the whole station, and for those who look after that
    health: bool = False  # it tells whether its source can hear
    private: bool = False  # it is stored only if the settings ask for its task's scores
    clip: bool = False  # its sound is kept
    printed: bool = True  # `monitor run` shows it without being asked
    frequent: bool = False  # it comes with every window or minute
    rapid: bool = False  # it comes several times a second, so whatever people read is given fewer
    measures: tuple[str, ...] = ()  # its scores from -1 to 1, which the report and Home Assistant follow over time
    event: str | None = None  # the kind of event, where one record opens it and another closes it
    opens: bool = False  # it opens that event
    identity: tuple[str, ...] = ("rule", "state")  # the fields that tell it from another of the same moment
    label: Callable[[Record], Label] | None = None
    nested: Mapping[str, str] = MappingProxyType({})  # fields that are tables, with their columns' prefix in CSV
    example: Mapping[str, object] = MappingProxyType({})  # the fields of one that `monitor hooks test` can send


_TABLE: dict[str, RecordType] = {}


def register(*types: RecordType) -> None:
    """Add rows to the table. `monitor.tasks.register` does so for a task's own."""
    for record_type in types:
        _TABLE[record_type.name] = record_type


def all_types() -> list[RecordType]:
    return list(_TABLE.values())


def type_of(record: Record) -> RecordType:
    """The record's row. A type that this version does not know, as a store may hold, gets a plain one."""
    return _TABLE.get(record["type"]) or RecordType(record["type"])


def event_kinds() -> list[str]:
    """The kinds of event that can be open on a source."""
    return [row.event for row in _TABLE.values() if row.event and row.opens]


def moment_s(record: Record) -> float:
    """The second that a record's `time` refers to."""
    return float(record["alert_s"] if "alert_s" in record else record["start_s"])


def settled_s(record: Record) -> float:
    """The last second that a record tells of."""
    return float(record.get("end_s", moment_s(record)))


def event_id(timeline: str, record: Record) -> str:
    """The same for the same record of the same timeline, and for the two records that open and close an event."""
    row = type_of(record)
    identity = [record.get(name) for name in row.identity]
    text = json.dumps([timeline, row.event or row.name, moment_s(record), *identity])
    size = 12 if row.frequent else 6
    return hashlib.blake2s(text.encode(), digest_size=size).hexdigest()


def alert_id(timeline: str, record: Record) -> str:
    """The `id` under which hooks get the record."""
    return f"{event_id(timeline, record)}-{record['type']}"


def _gap(record: Record) -> str:
    medium = "video" if record.get("camera") else "audio"
    return f"Gap: {record['end_s'] - record['start_s']:.2f} s of {medium} lost"


def _restored(record: Record) -> str:
    return "Watching again" if record.get("camera") else "Hearing again"


def health_word(state: str, *, has_pictures: bool) -> str:
    """A state of health for people. Programs get the same states from a camera as from a microphone."""
    return _CAMERA_STATES.get(state, state) if has_pictures else state


def _heartbeat(record: Record) -> str:
    states = []
    for name, source in record["sources"].items():
        states.append(f"{name}: {health_word(source['health'], has_pictures=source.get('camera', False))}")
    return "Running. " + "; ".join(states)


def _time_of_day(time: str) -> str:
    return f"{datetime.fromisoformat(time):%H:%M}"


def _forecast(record: Record) -> str:
    arrival, earliest, latest = (_time_of_day(record[name]) for name in ("arrival", "earliest", "latest"))
    return f"Bore due at {record['place']} at {arrival} ({earliest} to {latest}), heard at {record['source']}"


def _predicted(record: Record) -> str:
    return f"The tide table predicts a bore at {record['place']} at {_time_of_day(record['predicted'])}"


def _withdrawn(record: Record) -> str:
    withdrawal = f"The forecast for {record['place']} is withdrawn: no other station confirmed {record['source']}."
    if record.get("still_due"):
        return f"{withdrawal} Another bore is still due at {_time_of_day(record['still_due'])}."
    return f"{withdrawal} A bore may still come."


register(
    RecordType("gap", _gap, tone="warning"),
    RecordType(
        "level",
        "LAeq {laeq:.1f} {unit}, LAFmax {lafmax:.1f} {unit}".format_map,
        printed=False,
        frequent=True,
        nested={"thirds": "hz_"},
    ),
    RecordType(UPTIME, "Watched for {watched_s:.0f} s".format_map, printed=False, frequent=True),
    RecordType(
        "level_exceeded",
        "{rule}: {level_db:.1f} {unit}, over the limit of {limit_db:g}".format_map,
        alert=True,
        acts=True,
    ),
    RecordType(
        "source_lost",
        tone="failure",
        alert=True,
        health=True,
        example={"state": "disconnected", "reason": "The source is lost"},
    ),
    RecordType("source_restored", _restored, tone="success", alert=True, health=True),
    RecordType("channel_lost", tone="failure", alert=True),
    RecordType("clock_wrong", tone="failure", alert=True, housekeeping=True),
    RecordType("heartbeat", _heartbeat, alert=True, housekeeping=True, printed=False),
    RecordType("store_failed", tone="failure", alert=True, housekeeping=True),
    RecordType("hook_failed", tone="failure", alert=True, housekeeping=True),
    RecordType(ACKNOWLEDGED, "{by} has acknowledged the alert. That does not end it.".format_map, alert=True),
    RecordType(FORECAST, _forecast, tone="warning", alert=True, notice=True, shared=True, identity=("place",)),
    RecordType(WITHDRAWN, _withdrawn, alert=True, notice=True, shared=True, identity=("place",)),
    RecordType(PREDICTED, _predicted, alert=True, notice=True, printed=False, identity=("place",)),
    RecordType("peer_lost", tone="failure", alert=True, housekeeping=True, shared=True, identity=("peer",)),
    RecordType("peer_restored", tone="success", alert=True, housekeeping=True, shared=True, identity=("peer",)),
    RecordType("river_failed", tone="failure", alert=True, housekeeping=True),
    RecordType("river_restored", tone="success", alert=True, housekeeping=True),
)
