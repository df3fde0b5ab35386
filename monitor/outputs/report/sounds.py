"""The events' spectrograms and players, for as many of them as keep the page small."""

import gc
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from monitor.config.schema import Store
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.outputs.report import figures
from monitor.store import clipfiles, sharing

PLAYER_BITS = 16_000
PLAYERS_BYTES = 2_600_000  # of the page
MAX_PICTURES = 40
MAX_DOUBTFUL = 20  # of those, so that a noisy month leaves room for its bores


def illustrated(events: Sequence[Record], doubtful: Collection[str]) -> list[Record]:
    """The events to show in full, those that most need a player first. `events` has the newest first.

    `doubtful` are the ids of the false alarms, which someone should listen to unless they have been marked.
    """
    with_clips = [event for event in events if "clip" in event]
    to_review = [event for event in with_clips if event["id"] in doubtful and "verdict" not in event][:MAX_DOUBTFUL]
    chosen = {event["id"]: event for event in [*with_clips[:1], *to_review, *with_clips, *events]}
    return list(chosen.values())[:MAX_PICTURES]


def with_sounds(events: Sequence[Record], store: Store, players_bytes: float = math.inf) -> Iterator[Record]:
    """Each event with its picture, and a player while those fit. Only one clip is in memory at a time."""
    for event in events:
        sound = _sound(event, store, players_bytes) if "clip" in event else {}
        players_bytes -= len(sound.get("audio", ""))
        yield event | sound


def is_abridged(shown: Iterable[Record], listed: Iterable[Record]) -> bool:
    """Whether any clip has been left without a player."""
    lacks_player = any("picture" in event and "audio" not in event for event in shown)
    return lacks_player or any("clip" in event for event in listed)


def _sound(record: Record, store: Store, room_bytes: float) -> dict[str, Any]:
    """The picture of its clip if that can be read, and its player if there is room."""
    path = Path(record["clip"])
    try:
        samples = sharing.samples(path, store)
    except MonitorError:
        return {}
    length_s = len(samples) / clipfiles.RATE_HZ
    at_s = datetime.fromisoformat(record["time"]).timestamp() - clipfiles.began(path)
    gc.collect(1)  # or the clips before pile up in PyAV's reference cycles
    sound = {
        "length_s": length_s,
        "mark": min(max(at_s / length_s, 0), 1),
        "picture": figures.inline("image/jpeg", figures.spectrogram(samples, picture_format="jpeg")),
    }
    if length_s * PLAYER_BITS / 6 <= room_bytes:  # base64 has six bits to the byte
        sound["audio"] = figures.inline("audio/mpeg", clipfiles.for_player(samples, PLAYER_BITS))
    return sound
