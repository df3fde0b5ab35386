"""A camera's uptime, for the report. A microphone's is in its `level` records, which a camera may not have."""

from monitor.core.pictures import PICTURE_S
from monitor.core.records import UPTIME, Record
from monitor.pipeline.update import Update


class Uptime:
    """Gives an `uptime` record for each minute of the clock in which pictures came. It says nothing of faces."""

    def __init__(self) -> None:
        self._open: Record | None = None

    def review(self, update: Update, *, is_deaf: bool) -> list[Record]:
        """The minute that this update completes, if it completes one."""
        records = []
        if update.pictures:
            length_s = update.pictures * PICTURE_S
            start_s = update.position_s - length_s
            if self._open and _minute(update, self._open["start_s"]) != _minute(update, start_s):
                records += self._close()
            self._open = self._open or {"type": UPTIME, "start_s": start_s, "watched_s": 0.0}
            self._open["end_s"] = update.position_s
            if not is_deaf:
                self._open["watched_s"] += length_s
        if update.last or update.loss:
            records += self._close()
        return records

    def _close(self) -> list[Record]:
        records = [self._open] if self._open else []
        self._open = None
        return records


def _minute(update: Update, at_s: float) -> float:
    return update.clock.posix(at_s) // 60
