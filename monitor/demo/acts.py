"""What the demo shows of each task. Its sound is made only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from monitor.audio.source import Source

BORE_SPEED = 7


class Act(NamedTuple):
    """One task's part of the demo."""

    sound: Callable[[], Source]
    speed: float  # on the dashboard, in times real time
    note: str


def _bore() -> Source:
    from monitor.demo import sounds

    return sounds.bore()


def _speech() -> Source:
    from monitor.demo import sounds

    return sounds.speech()


ACTS = {
    "bore": Act(_bore, BORE_SPEED, f"DEMO: a simulated bore at {BORE_SPEED}x speed."),
    "emotion": Act(_speech, 1, "DEMO: synthetic speech, varied in pitch, pace and effort."),
}
