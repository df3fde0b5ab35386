"""Whether a source can hear. Each change is a `source_lost` or a `source_restored` record."""

from monitor.dsp.levels import Second, Z
from monitor.dsp.mono import SILENT_DB
from monitor.pipeline.pipeline import Update
from monitor.pipeline.task import Record

DEAF_AFTER_S = 30.0
GATED_AFTER_S = 600.0  # of digital silence, for speech: a noise gate gives just that whenever nobody talks
WELL_AFTER_S = 2  # one click does not show a microphone to be alive
_SILENT = "only digital silence. Check the microphone, its cable, and that it is not muted"
_STUCK = "a stuck value. Replug or restart the recorder"
_CLIPPING = "constant clipping. Turn the gain down, and check the microphone for water"
_GARBAGE = "only samples that are not numbers. Replug or restart the recorder"


def _fault(second: Second) -> str | None:
    if second.powers[Z] < 10 ** (SILENT_DB / 10):
        return _STUCK if second.peak > 1e-5 else _SILENT
    return _CLIPPING if second.clipped > 0.5 else None


class Health:
    """An observer. A source that was lost counts as restored only once it is heard, and not deaf."""

    def __init__(
        self, silent_after_s: float = DEAF_AFTER_S, deaf_after_s: float = DEAF_AFTER_S, *, was_lost: bool = False
    ) -> None:
        """`was_lost` is how an earlier run left it. Whoever was told so is then told that it is back."""
        self._was_lost = was_lost
        self._silent_after_s, self._deaf_after_s = silent_after_s, deaf_after_s
        self.trouble: str | None = None
        self._deafness: str | None = None
        self._bad_s = self._good_s = self._lost_s = self._position_s = 0.0

    def disconnected(self, update: Update, reason: str) -> None:
        if self.trouble != "disconnected":
            update.records.append(update.pipeline.stamp(self._lose("disconnected", reason, update.position_s)))
        update.trouble = self.trouble

    def repeat(self, update: Update) -> None:
        """Tell of deafness again, which began when nobody could be told."""
        if self.trouble == "deaf":
            self.trouble = None
            update.records += map(update.pipeline.stamp, self._settle(update.position_s))

    def __call__(self, update: Update) -> list[Record]:
        records = []
        if update.heard and self.trouble == "disconnected":
            records += self._settle(update.heard[0].start_s)
        for second in update.seconds:
            records += self._take(_fault(second), second.end_s - second.start_s, second.end_s)
        if not update.heard and update.position_s > self._position_s:  # a jump across an outage counts for little
            records += self._take(_GARBAGE, min(update.position_s - self._position_s, 1), update.position_s)
        self._position_s = update.position_s
        update.trouble = self.trouble
        return records

    def _take(self, fault: str | None, length_s: float, now_s: float) -> list[Record]:
        self._good_s = 0 if fault else self._good_s + length_s
        self._bad_s = 0 if self._good_s > WELL_AFTER_S - 0.5 else self._bad_s + length_s * bool(fault)
        if fault and self._bad_s >= (self._silent_after_s if fault == _SILENT else self._deaf_after_s):
            self._deafness = fault
        elif not self._bad_s:
            self._deafness = None
        return [] if self.trouble == "disconnected" else self._settle(now_s)

    def _settle(self, now_s: float) -> list[Record]:
        if self._deafness:
            return [] if self.trouble == "deaf" else [self._lose("deaf", f"Deaf: {self._deafness}.", now_s)]
        was, self.trouble = self.trouble or (self._was_lost and not self._bad_s), None
        self._was_lost &= not was
        return [{"type": "source_restored", "start_s": now_s, "lost_s": max(now_s - self._lost_s, 0)}] if was else []

    def _lose(self, state: str, reason: str, now_s: float) -> Record:
        self._lost_s, self.trouble = self._lost_s if self.trouble else now_s, state
        return {"type": "source_lost", "start_s": now_s, "state": state, "reason": reason}
