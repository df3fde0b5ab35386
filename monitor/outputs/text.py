"""Records and times as words for people."""

from datetime import datetime

from monitor.core.printable import printable
from monitor.pipeline.task import Record, moment_s

LATE_S = 15  # a message says how late it is from here on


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
        case "bore" if "score" not in record:
            words = "A bore that was missed, added in review"
        case "bore":
            warning_s = record["passage_s"] - record["alert_s"]
            words = f"Bore loudest {warning_s:.0f} s after the alert, score {record['score']:.2f}{tide}"
        case "bore_missed":
            words = "A predicted bore was not heard"
        case "pad":
            words = "{emotion}: P {pleasure:+.2f}, A {arousal:+.2f}, D {dominance:+.2f}".format_map(record)
        case "gap":
            words = f"Gap: {record['end_s'] - record['start_s']:.2f} s of audio lost"
        case "source_restored":
            words = "Hearing again"
        case "emotion_held":
            words = f"{record['rule']}: {record['emotion']} for {record['alert_s'] - record['start_s']:.0f} s"
        case "level_exceeded":
            words = "{rule}: {level_db:.1f} {unit}, over the limit of {limit_db:g}".format_map(record)
        case "level":
            words = "LAeq {laeq:.1f} {unit}, LAFmax {lafmax:.1f} {unit}".format_map(record)
        case "heartbeat":
            words = "Running. " + "; ".join(f"{name}: {one['health']}" for name, one in record["sources"].items())
        case _:
            words = record["reason"]
    return printable(words)


def line(event: Record) -> str:
    """A stored event or level."""
    marks = "".join(f"  [{printable(event[key])}]" for key in ("verdict", "note") if key in event)
    time = f"{datetime.fromisoformat(event['time']):%Y-%m-%d %H:%M:%S}"
    return f"{event.get('id', '')}  {time}  {printable(event['source'])}  {sentence(event)}{marks}".strip()


def message(alert: Record) -> tuple[str, str]:
    """A title and a body, for people."""
    late = f"LATE by {duration(alert['late_s'])}: " if alert["late_s"] >= LATE_S else ""
    title = f"{'TEST: ' * alert.get('test', False)}{late}{sentence(alert)}"
    place = printable(", ".join(dict.fromkeys([alert["source"], alert["station"]])))
    return title[:200], f"{title}\n{place}, {when(alert)}\nAlert {alert['id']}"
