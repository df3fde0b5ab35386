"""Records and times as words for people."""

from datetime import datetime

from monitor.core.printable import printable
from monitor.core.records import Record, moment_s, type_of


def duration(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    if hours:
        return f"{hours}:{minute:02}:{second:02}"
    return f"{minute}:{second:02}"


def length_of_time(seconds: float) -> str:
    """The seconds with a unit, for a table that also has times of day."""
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min" if seconds < 600 else f"{seconds / 60:.0f} min"


def when(record: Record) -> str:
    """The record's time of day, or else its place in the recording."""
    if "time" in record:
        return f"{datetime.fromisoformat(record['time']):%b %d %H:%M:%S}"
    return duration(moment_s(record))


def sentence(record: Record) -> str:
    return printable(type_of(record).sentence(record))


def line(event: Record) -> str:
    """A stored event or level as one line of text."""
    time = f"{datetime.fromisoformat(event['time']):%Y-%m-%d %H:%M:%S}"
    parts = [event.get("id", ""), time, printable(event["source"]), sentence(event)]
    for key in ("verdict", "note"):
        if key in event:
            parts.append(f"[{printable(event[key])}]")
    return "  ".join(parts).strip()
