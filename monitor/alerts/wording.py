"""An alert in words, for people: the place, the time and what to do. See docs/hooks.md."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from monitor.alerts.senders.base import Message
from monitor.config.hooks import Wording
from monitor.core.printable import printable
from monitor.core.records import ALERT, FORECAST, PREDICTED, UNWATCHED, WITHDRAWN, Record, type_of
from monitor.core.words import Language, joined, phrases, say
from monitor.outputs.text import duration, sentence

LATE_S = 15  # a message says how late it is from here on
SOON_S = 600  # people are told to leave at once if the bore may come within this
MAX_TITLE = 200  # characters
MAX_LISTED = 10  # further places in one message

Fields = dict[str, str]  # those of a template


def with_text(message: Message) -> Message:
    """The message with its wording in the record's `message` field, for a program that passes it on."""
    if type_of(message.record).frequent:
        return message
    return replace(message, record=message.record | {"message": "\n".join(_lines(message))})


def in_words(message: Message, *, is_clip: bool = False) -> tuple[str, str]:
    """The message's title and body."""
    alert = message.record
    lines = _lines(message, is_clip=is_clip)
    origin = list(dict.fromkeys(printable(alert[name]) for name in ("source", "station")))
    if "time" in alert:
        origin.append(f"{datetime.fromisoformat(alert['time']):%Y-%m-%d %H:%M:%S}")
    footer = [", ".join(origin), say(message.wording.language, "alert_id", id=alert["id"])]
    if "url" in alert:
        footer.append(alert["url"])
    title = lines[0].partition("\n")[0]
    return title[:MAX_TITLE], "\n".join([*lines, *footer])


def _lines(message: Message, *, is_clip: bool = False) -> list[str]:
    """The message's lines. The first makes sense alone, and begins with any marks, such as TEST and LATE."""
    alert = message.record
    language = message.wording.language
    try:
        first, *rest = _WORDERS.get(alert["type"], _news)(alert, message.wording)
    except (LookupError, TypeError, ValueError):  # a record from another version must still go out
        first = printable(f"{alert['type']}: {alert['source']}")
        rest = []

    marks = []
    notes = []
    if alert.get("test"):
        marks.append("test")
    if is_clip:
        marks.append("clip")
    if message.is_confirmation:
        marks.append("confirmed")
        notes.append(say(language, "why_confirmed"))
    if alert.get("unconfirmed"):
        marks.append("unconfirmed")
        notes.append(say(language, "why_unconfirmed"))
    if alert["late_s"] >= LATE_S and not is_clip:
        marks.append("perhaps_late" if alert.get("unconfirmed") else "late")
    for mark in reversed(marks):
        first = say(language, mark, message=first, delay=duration(alert["late_s"]))
    return [first, *notes, *rest]


def _alert(alert: Record, wording: Wording) -> list[str]:
    fields = _fields(alert, alert["time"], wording.language)
    if template := wording.templates.get(ALERT):
        return [template.format_map(fields)]
    lines = [_with_advice("alert", fields, wording.language)]
    if wording.language == "en":
        lines.append(sentence(alert))  # its score, and whether it was predicted
    return lines


def _forecast(alert: Record, wording: Wording) -> list[str]:
    language = wording.language
    fields = _fields(alert, alert["arrival"], language)
    if template := wording.templates.get(FORECAST):
        lines = [template.format_map(fields)]
    else:
        countdown = say(language, "any_moment")
        if fields["minutes"] != "0":
            countdown = say(language, "in_minutes", **fields)
        lines = [_with_advice("forecast", fields | {"countdown": countdown}, language)]
    if alert.get("notice") in ("earlier", "later"):
        lines[0] = say(language, alert["notice"], message=lines[0])
    lines += _other_places(alert, "arrival", wording)
    if template:
        return lines
    lines.append(say(language, "heard_last" if alert["confirmed"] else "heard_once", **fields))
    if alert.get("hearing", "listening") != "listening":
        lines.append(say(language, "no_microphone", **fields))
    return lines


def _predicted(alert: Record, wording: Wording) -> list[str]:
    first = _plain(alert, "predicted", wording)
    return [first, *_other_places(alert, "predicted", wording)]


def _unwatched(alert: Record, wording: Wording) -> list[str]:
    return [_plain(alert, "unwatched", wording), printable(alert["reason"])]


def _missed(alert: Record, wording: Wording) -> list[str]:
    language = wording.language
    fields = _fields(alert, alert["predicted"], language)
    return [joined(language, say(language, "missed", **fields), say(language, "may_still_come"))]


def _withdrawn(alert: Record, wording: Wording) -> list[str]:
    """The lines of a withdrawal. They say that a bore may still come, whatever the template."""
    language = wording.language
    template = wording.templates.get(WITHDRAWN)
    lines = []
    for record in [alert, *alert.get("others", [])[:MAX_LISTED]]:
        fields = _fields(record, record["arrival"], language) | {"station": printable(alert["station"])}
        phrase = "withdrawn" if record is alert else "also_withdrawn"
        sentences = [template.format_map(fields) if template else say(language, phrase, **fields)]
        if record.get("still_due"):
            sentences.append(say(language, "still_due", **_fields(record, record["still_due"], language)))
        if record is alert:
            sentences.append(say(language, "may_still_come"))
        lines.append(joined(language, *sentences))
    return lines + _left_out(alert, language)


def _news(alert: Record, wording: Wording) -> list[str]:
    """The lines of any other record. Its cause and its remedy are in English."""
    if wording.language == "en" or not type_of(alert).alert or alert["type"] not in phrases(wording.language):
        return [sentence(alert)]
    phrase = alert["type"]
    if alert.get("camera") and f"{phrase}_camera" in phrases(wording.language):
        phrase += "_camera"
    fields = {name: printable(alert.get(name) or "?") for name in ("by", "rule")}
    return [say(wording.language, phrase, place=printable(alert["source"]), **fields), sentence(alert)]


_WORDERS: dict[str, Callable[[Record, Wording], list[str]]] = {
    ALERT: _alert,
    FORECAST: _forecast,
    PREDICTED: _predicted,
    UNWATCHED: _unwatched,
    WITHDRAWN: _withdrawn,
    "bore_missed": _missed,
}


def _plain(alert: Record, phrase: str, wording: Wording) -> str:
    """The first line for a record that has a `predicted` time."""
    fields = _fields(alert, alert["predicted"], wording.language)
    if template := wording.templates.get(alert["type"]):
        return template.format_map(fields)
    return _with_advice(phrase, fields, wording.language)


def _with_advice(phrase: str, fields: Fields, language: Language) -> str:
    return joined(language, say(language, phrase, **fields), fields["advice"])


def _other_places(alert: Record, time_field: str, wording: Wording) -> list[str]:
    """A line for each further place that the message is about."""
    template = wording.templates.get(alert["type"]) or phrases(wording.language)["also_at"]
    lines = []
    for other in alert.get("others", [])[:MAX_LISTED]:
        lines.append(template.format_map(_fields(alert | other, other[time_field], wording.language)))
    return lines + _left_out(alert, wording.language)


def _left_out(alert: Record, language: Language) -> list[str]:
    count = len(alert.get("others", [])) - MAX_LISTED
    return [say(language, "more_places", count=count)] if count > 0 else []


def _fields(record: Record, arrival_time: str, language: Language) -> Fields:
    """A template's fields. The range is rounded outwards, and the countdown, which runs from now, is rounded down."""
    arrival = datetime.fromisoformat(arrival_time)
    earliest = datetime.fromisoformat(record.get("earliest", arrival_time))
    latest = arrival
    if "latest" in record:
        latest = datetime.fromisoformat(record["latest"]) + timedelta(seconds=59)
    left_s = record.get("lead_s", 0) - record.get("late_s", 0)
    is_soon = left_s - (arrival - earliest).total_seconds() <= SOON_S
    return {
        "place": printable(record.get("place") or record["source"]),
        "arrival": f"{arrival:%H:%M}",
        "earliest": f"{earliest:%H:%M}",
        "latest": f"{latest:%H:%M}",
        "date": f"{arrival:%Y-%m-%d}",
        "minutes": str(max(round(left_s) // 60, 0)),
        "source": printable(record["source"]),
        "station": printable(record.get("station", "")),
        "advice": say(language, "leave_now" if is_soon else "leave_before", earliest=f"{earliest:%H:%M}"),
    }
