"""Whether a source can hear, judged from its signal alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from monitor.dsp.levels import Second, Z
from monitor.dsp.mono import SILENT_DB
from monitor.pipeline.windows import AudioChunk

DEAF_AFTER_S = 30.0
GATED_AFTER_S = 600.0  # of digital silence, for speech: a noise gate gives just that whenever nobody talks
WELL_AFTER_S = 1.5  # one click does not show a microphone to be alive

_SILENT = "only digital silence. Check the microphone, its cable, and that it is not muted"
_STUCK = "a stuck value. Replug or restart the recorder"
_CLIPPING = "constant clipping. Turn the gain down, and check the microphone for water"
_GARBAGE = "only samples that are not numbers. Replug or restart the recorder"


class Hearing(NamedTuple):
    """What a source can hear, from one moment on."""

    at_s: float  # when it was decided, on the source's timeline
    fault: str | None  # cause and remedy, with no final full stop. None means that it hears
    left_out: tuple[int, ...] = ()  # channels, from 1, that are faulty and are out of the mix


class DeafnessDetector:
    """Follows one source's audio, and says when it goes deaf and when it hears again.

    `fault` is what is wrong now. `suspicion` is what the last few seconds look like, before it has lasted.
    """

    def __init__(self, *, silence_is_fault: bool, deaf_after_s: float | None = None) -> None:
        self.fault: str | None = None
        self.suspicion: str | None = None
        self._silent_after_s = deaf_after_s or (DEAF_AFTER_S if silence_is_fault else GATED_AFTER_S)
        self._deaf_after_s = min(deaf_after_s or DEAF_AFTER_S, DEAF_AFTER_S)
        self._bad_s = 0.0
        self._good_s = 0.0
        self._position_s = 0.0

    def push(self, audio: Sequence[AudioChunk], seconds: Sequence[Second], position_s: float) -> list[Hearing]:
        """The changes that one update's audio brings."""
        changes = []
        for second in seconds:
            changes += self._take(_fault_of(second), second.end_s - second.start_s, second.end_s)
        if not audio and position_s > self._position_s:
            changes += self._take(_GARBAGE, min(position_s - self._position_s, 1), position_s)
        self._position_s = position_s
        return changes

    def snapshot(self) -> dict[str, Any]:
        """What should outlast a restart, as JSON."""
        return {"fault": self.fault}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.fault = snapshot.get("fault")

    def _take(self, fault: str | None, length_s: float, now_s: float) -> list[Hearing]:
        before = self.fault
        self.suspicion = fault
        if fault:
            self._good_s = 0.0
            self._bad_s += length_s
            if self._bad_s >= (self._silent_after_s if fault == _SILENT else self._deaf_after_s):
                self.fault = self.fault or fault
        else:
            self._good_s += length_s
            if self._good_s > WELL_AFTER_S:
                self._bad_s = 0.0
                self.fault = None
        return [] if self.fault == before else [Hearing(now_s, self.fault)]


def _fault_of(second: Second) -> str | None:
    if second.powers[Z] < 10 ** (SILENT_DB / 10):
        return _STUCK if second.peak > 1e-5 else _SILENT
    return _CLIPPING if second.clipped > 0.5 else None
