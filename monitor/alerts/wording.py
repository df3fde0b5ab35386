"""An alert in words, for people."""

from monitor.alerts.senders.base import Message
from monitor.core.printable import printable
from monitor.outputs.text import duration, sentence, when

LATE_S = 15  # a message says how late it is from here on
MAX_TITLE = 200  # characters
_UNCONFIRMED = "This audio is dated long ago. It may be an old recording, or live from a recorder whose clock is wrong."
_CONFIRMED = "The audio of this alert has proved to be live."


def in_words(message: Message, *, is_clip: bool = False) -> tuple[str, str]:
    """A title and a body."""
    alert = message.record
    marks = []
    notes = []
    if alert.get("test"):
        marks.append("TEST")
    if is_clip:
        marks.append("Clip of an earlier alert")
    if message.is_confirmation:
        marks.append("CONFIRMED")
        notes.append(_CONFIRMED)
    if alert.get("unconfirmed"):
        marks.append("UNCONFIRMED")
        notes.append(_UNCONFIRMED)
    if alert["late_s"] >= LATE_S and not is_clip:
        late = f"LATE by {duration(alert['late_s'])}"
        marks.append(f"perhaps {late}" if alert.get("unconfirmed") else late)
    title = ": ".join([*marks, sentence(alert)])
    place = printable(", ".join(dict.fromkeys([alert["source"], alert["station"]])))
    lines = [title, *notes, f"{place}, {when(alert)}", f"Alert {alert['id']}"]
    return title[:MAX_TITLE], "\n".join(lines)
