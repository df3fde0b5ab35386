"""An alert as a message for people."""

from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.outputs.text import duration, sentence, when

LATE_S = 15  # a message says how late it is from here on


def message(alert: Record) -> tuple[str, str]:
    """A title and a body."""
    late = f"LATE by {duration(alert['late_s'])}: " if alert["late_s"] >= LATE_S else ""
    title = f"{'TEST: ' * alert.get('test', False)}{late}{sentence(alert)}"
    place = printable(", ".join(dict.fromkeys([alert["source"], alert["station"]])))
    return title[:200], f"{title}\n{place}, {when(alert)}\nAlert {alert['id']}"
