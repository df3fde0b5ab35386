"""Records and times as words for people."""

from datetime import datetime

from monitor.outputs.printable import printable
from monitor.task import Record, moment_s


def duration(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def when(record: Record) -> str:
    if "time" in record:
        return f"{datetime.fromisoformat(record['time']):%b %d %H:%M:%S}"
    return duration(moment_s(record))


def sentence(record: Record) -> str:
    tide = {True: ", as predicted", False: ", NOT predicted", None: ""}[record.get("expected")]
    match record["type"]:
        case "bore_alert":
            words = f"Bore approaching, score {record['score']:.2f}{tide}"
        case "bore":
            warning_s = record["passage_s"] - record["alert_s"]
            words = f"Bore loudest {warning_s:.0f} s after the alert, score {record['score']:.2f}{tide}"
        case "bore_missed":
            words = "A predicted bore was not heard"
        case "pad":
            words = "{emotion}: P {pleasure:+.2f}, A {arousal:+.2f}, D {dominance:+.2f}".format_map(record)
        case "gap":
            words = f"Gap: {record['end_s'] - record['start_s']:.2f} s of audio lost"
        case _:
            words = record["reason"]
    return printable(words)
