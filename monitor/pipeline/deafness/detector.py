"""Decides when a fault has lasted long enough to be deafness, and when it is over."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.dsp.levels import Second
from monitor.pipeline.deafness.channels import ChannelWatch
from monitor.pipeline.deafness.diagnosis import Diagnosis
from monitor.pipeline.deafness.faults import Fault
from monitor.pipeline.deafness.normal import Background, Normal
from monitor.pipeline.windows import AudioChunk

DEAF_AFTER_S = 30.0
HISS_AFTER_S = 60.0  # for hiss that is a fault only because the source used to give something else
GATED_AFTER_S = 600.0  # of quiet, for speech: a noise gate gives just that whenever nobody talks
WELL_AFTER_S = 2.5  # one click does not show a microphone to be alive
PAUSE_OVER_S = 1.5  # of sound, to show that the quiet before it was only a pause in speech
SHORTEST_S = 0.2  # the ragged end of a stream shows nothing, and may be only a codec's padding
FORGIVEN = 2  # faulty seconds that a healthy one makes up for, so a source that fails two thirds of the time is deaf
MAX_BURST_S = 15.0  # a longer spell of sound between two faulty ones was a true recovery
BURST_MEMORY_S = 90.0

_QUIET = (Fault.SILENCE, Fault.DROPOUTS, Fault.FAINT_HISS, Fault.HISS, Fault.HUM)
_ELECTRICAL = (Fault.FAINT_HISS, Fault.HUM, Fault.BUZZ, Fault.REPEAT)  # which no weather gives, and a task would score


class Hearing(NamedTuple):
    """What a source can hear, from one moment on."""

    at_s: float  # when it was decided, on the source's timeline
    fault: str | None  # cause and remedy, with no final full stop. None means that it hears
    left_out: tuple[int, ...] = ()  # channels, from 1, that are faulty and are out of the mix


class _Snapshot(BaseModel):
    """What outlasts a restart."""

    model_config = ConfigDict(allow_inf_nan=False)

    fault: str | None = None  # the name of a `Fault`
    burst_s: float = 0.0
    background: Background = Background()
    channels_db: list[float | None] = []
    left_out: list[int] = []  # from 0


class DeafnessDetector:
    """Follows one source's audio, and says when it goes deaf and when it hears again."""

    def __init__(self, *, silence_is_fault: bool, deaf_after_s: float | None = None) -> None:
        """Without `silence_is_fault` the source may be quiet for ten minutes. `deaf_after_s` is the user's setting."""
        self._silence_is_fault = silence_is_fault
        self._deaf_after_s = deaf_after_s
        self._diagnosis = Diagnosis(quiet_is_fault=silence_is_fault)
        self._channels = ChannelWatch(self._min_duration_s(Fault.SILENCE))
        self._fault: Fault | None = None
        self._suspicion: Fault | None = None
        self._evidence = 0.0  # 1 is enough to be deaf
        self._evidence_s = DEAF_AFTER_S  # the faulty time that makes 1, by the last fault seen
        self._well_s = math.inf  # since the last faulty second
        self._burst_s = 0.0  # the longest recent spell of sound that ended in a fault again
        self._burst_age_s = 0.0
        self._unheard_s = 0.0
        self._position_s: float | None = None

    @property
    def fault(self) -> str | None:
        """Why the source is deaf now."""
        return self._fault.value if self._fault else None

    @property
    def suspicion(self) -> str | None:
        """What the last second looks like, whether or not it has lasted. Most faults show after 3 s of audio."""
        return self._suspicion.value if self._suspicion else None

    @property
    def suspects_noise(self) -> bool:
        """Whether the last second was the recorder's own noise, in place of sound."""
        return self._suspicion in _ELECTRICAL

    @property
    def left_out(self) -> tuple[int, ...]:
        """The faulty channels, from 1."""
        return tuple(sorted(index + 1 for index in self._channels.left_out))

    def push(self, audio: Sequence[AudioChunk], seconds: Sequence[Second], position_s: float) -> list[Hearing]:
        """The changes that one update brings. If time passes with no `audio`, that audio was lost."""
        changes = []
        for second in seconds:
            before = (self.fault, self.left_out)
            self._take(second)
            if (self.fault, self.left_out) != before:
                changes.append(Hearing(second.end_s, self.fault, self.left_out))
        if audio or seconds:
            self._unheard_s = 0.0
        elif self._position_s is not None and position_s > self._position_s:
            self._unheard_s += position_s - self._position_s
        self._position_s = position_s
        if self._unheard_s >= 1:
            was_deaf = self._fault is not None
            self._take_faulty(Fault.NOT_NUMBERS, 1.0)  # so a jump across an outage counts for little
            self._unheard_s %= 1
            if self._fault and not was_deaf:
                changes.append(Hearing(position_s, self.fault, self.left_out))
        return changes

    def snapshot(self) -> dict[str, Any]:
        """What is normal and what is wrong, as JSON."""
        return _Snapshot(
            fault=self._fault.name if self._fault else None,
            burst_s=self._burst_s,
            background=self._diagnosis.normal.background,
            channels_db=self._channels.usual_db,
            left_out=sorted(self._channels.left_out),
        ).model_dump()

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Go on from a snapshot. One that cannot be read is ignored, and all is learnt afresh."""
        try:
            saved = _Snapshot.model_validate(snapshot)
        except ValidationError:
            return
        self._fault = Fault.__members__.get(saved.fault or "")
        self._well_s = 0.0 if self._fault else math.inf
        self._burst_s = min(saved.burst_s, MAX_BURST_S)
        self._diagnosis.normal = Normal(saved.background)
        self._channels.resize(len(saved.channels_db))
        self._channels.usual_db = saved.channels_db
        self._channels.left_out = set(saved.left_out) & set(range(len(saved.channels_db)))

    def _take(self, second: Second) -> None:
        length_s = second.end_s - second.start_s
        if length_s < SHORTEST_S:
            return
        self._channels.take(second)
        self._burst_age_s += length_s
        if self._burst_age_s > BURST_MEMORY_S:
            self._burst_s = 0.0
        fault = self._diagnosis.of(second, self._fault)
        if fault:
            self._take_faulty(fault, length_s)
        elif self._diagnosis.is_sure:
            self._take_healthy(length_s)

    def _take_faulty(self, fault: Fault, length_s: float) -> None:
        if self._silence_is_fault and self._burst_s / 2 < self._well_s < MAX_BURST_S:
            self._burst_s = max(self._burst_s, self._well_s)
            self._burst_age_s = 0.0
        self._well_s = 0.0
        self._suspicion = fault
        self._diagnosis.normal.distrust()
        self._evidence_s = self._min_duration_s(fault)
        self._evidence = min(self._evidence + length_s / self._evidence_s, 1)
        if self._evidence > 1 - 1e-9 and self._fault is None:
            self._fault = fault

    def _take_healthy(self, length_s: float) -> None:
        self._suspicion = None
        self._well_s += length_s
        if self._fault:
            if self._well_s > WELL_AFTER_S + self._burst_s:
                self._fault = None
                self._evidence = 0.0
        elif self._silence_is_fault:
            self._evidence = max(self._evidence - FORGIVEN * length_s / self._evidence_s, 0)
        elif self._well_s > PAUSE_OVER_S:
            self._evidence = 0.0
        if self._fault is None and not self._evidence:
            self._diagnosis.learn()

    def _min_duration_s(self, fault: Fault) -> float:
        """For how long a fault must last before the source is deaf."""
        if fault not in _QUIET:
            return min(self._deaf_after_s or DEAF_AFTER_S, DEAF_AFTER_S)
        if self._deaf_after_s:
            return self._deaf_after_s
        if not self._silence_is_fault:
            return GATED_AFTER_S
        return HISS_AFTER_S if fault is Fault.HISS else DEAF_AFTER_S
