"""What a live source needs to go on after a restart as if it had only been disconnected."""

import json
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class Recovery(BaseModel):
    """The record that a source is hearing again, as it was published."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    timeline: str
    origin: float  # the POSIX time of that timeline's second 0
    record: dict[str, Any]


class Checkpoint(BaseModel):
    """One source's state at one moment."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    version: Literal[1] = 1
    source: str
    serial: int  # it counts up, whatever the clock does
    setup: str  # a digest of the address, channel, task and hop. With another, what was learnt does not hold
    timeline: str
    position_s: float
    sounded: float  # the POSIX time of `position_s`
    onset_s: float | None  # of an event that is open or building up
    processor: dict[str, Any]
    hearing: dict[str, Any]  # the deafness detector's
    health: str
    reason: str
    lost_at: float | None  # POSIX, while people believe the source to be lost
    recovery: Recovery | None = None  # the last, if it is recent. A hook may not have had it yet
    closed_early: list[str]  # the alert ids of records that closed an event only because the station was stopped
    extra: dict[str, Any] = {}  # whatever else this kind of source needs

    @classmethod
    def from_json(cls, text: str) -> "Checkpoint":
        return cls.model_validate(json.loads(text))

    def to_json(self) -> str:
        """In ASCII, since a source's name need not be Unicode."""
        return json.dumps(self.model_dump())
