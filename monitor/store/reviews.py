"""People's marks on events, and the recordings that training makes of them."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from monitor.audio.file import FileSource
from monitor.audio.live.folder import Part
from monitor.audio.source import Block
from monitor.bore.sound import FRONT
from monitor.bore.training.labels import Label
from monitor.bore.training.site import Recording
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError, suggest
from monitor.core.records import event_id
from monitor.pipeline.windows import AudioChunk, Windower
from monitor.store import clipfiles, events
from monitor.store.history import AudioHistory

BEFORE_S, AFTER_S = 420.0, 120.0  # of a missed bore's passage
SAME_S = 300.0  # two bores this near are one

Dated = tuple[float, Path, int]  # the POSIX time of a file's first sample, and the channel to take


def mark(database: sqlite3.Connection, event: str, verdict: str | None, note: str | None = None) -> None:
    """`event` is an id, or an alert's. Without a verdict it is unreviewed again, or gone if it was added by hand."""
    event = event.lower().partition("-")[0]
    if not (row := database.execute("SELECT verdict FROM events WHERE id = ?", (event,)).fetchone()):
        known = (row[0] for row in database.execute("SELECT id FROM events ORDER BY time DESC LIMIT 1000"))
        raise MonitorError(f'There is no event "{event}". {suggest(event, known, "`monitor events` lists them.")}')
    if row[0] == "missed" and verdict != "right":
        database.execute("DELETE FROM events WHERE id = ?", (event,))
    else:
        verdict = "missed" if row[0] == "missed" else verdict
        database.execute("UPDATE events SET verdict = ?, note = coalesce(?, note) WHERE id = ?", (verdict, note, event))


def add_missed(
    database: sqlite3.Connection, store: Path, source: str, posix: float, audio: Dated | None, note: str | None
) -> tuple[str, bool]:
    """Its id, and whether its sound was found: in `audio`, the source's folder, or the recent audio that was kept."""
    near = database.execute(
        "SELECT id FROM events WHERE type IN ('bore', 'bore_alert') AND source = ? AND abs(time - ?) < ? "
        "AND coalesce(verdict, '') NOT IN ('wrong', 'missed')",
        (source, posix, SAME_S),
    ).fetchone()
    if near:
        raise MonitorError(f"A bore was reported within 5 minutes of that. Mark it: `monitor review {near[0]} right`.")
    record = {"type": "bore", "source": source, "start_s": 0.0}
    event = event_id(f"{source} {posix}", record)
    samples_s, samples = _cut([audio] if audio else list(_audio_of(database, store, source)), posix)
    heard = samples_s < posix < samples_s + len(samples) / clipfiles.RATE_HZ
    if audio and not heard:
        raise MonitorError(f'"{audio[1]}" does not cover that time. Check both, and --timezone.')
    if heard and not clipfiles.find(store, event):
        clipfiles.write(clipfiles.path_for(store, samples_s, event), samples)
    database.execute(*events.statement(event, posix, record, "missed"))
    database.execute("UPDATE events SET note = coalesce(?, note) WHERE id = ?", (note, event))
    return event, heard or bool(clipfiles.find(store, event))


def _audio_of(database: sqlite3.Connection, store: Path, source: str) -> Iterator[Dated]:
    tag = clipfiles.source_tag(source)
    yield from ((clip.began, clip.path, 0) for clip in clipfiles.listed(store, "recent") if clip.event == tag)
    for path, mark, text in database.execute(
        "SELECT path, mark, part FROM bookmarks JOIN parts USING (folder) WHERE source = ?", (source,)
    ):
        part = Part(**json.loads(text))
        yield part.origin + part.at_s - part.skip / part.rate_hz, Path(path, part.name), json.loads(mark)["channel"]


def _cut(files: list[Dated], posix: float) -> tuple[float, Floats]:
    from_s, to_s, tape = posix - BEFORE_S, posix + AFTER_S, AudioHistory()
    files = sorted(file for file in files if file[0] < to_s)
    for began, path, channel in files[max(sum(file[0] <= from_s for file in files) - 1, 0) :]:
        with suppress(MonitorError):  # the recorder may have deleted it
            skip = round(max(from_s - began, 0) * FileSource(path, growing=True).rate_hz)
            source = FileSource(path, skip, growing=True)
            windower = Windower(FRONT, source, channel=channel, at_s=max(began, from_s))
            for start, samples in source.blocks():
                for piece in windower.push(Block(start - skip, samples)):
                    if isinstance(piece, AudioChunk):
                        tape.add(piece.start_s, piece.samples)
                if windower.position_s > to_s:
                    break
    return tape.cut(from_s, to_s)


def recordings(database: sqlite3.Connection, store: Path) -> tuple[list[Recording], int]:
    """Each reviewed bore's clip with its label, and the number that have no clip."""
    clips, found = {clip.event: clip for clip in clipfiles.listed(store)}, []
    rows = database.execute(
        "SELECT * FROM events WHERE type IN ('bore', 'bore_alert') AND verdict IS NOT NULL ORDER BY time"
    ).fetchall()
    for row in rows:
        if clip := clips.get(row["id"]):
            record, at_s = json.loads(row["record"]), row["time"] - clip.began
            labels = [] if row["verdict"] == "wrong" else [Label(at_s, at_s, "bore")]
            if labels and "alert_s" in record:
                shift_s = at_s - record["alert_s"]
                end_s = record.get("passage_s", record["alert_s"] + SAME_S) + 10
                labels = [Label(max(record["start_s"] + shift_s, 0), end_s + shift_s, "bore")]
            found.append(Recording(clip.path, datetime.fromtimestamp(clip.began, UTC), labels, reviewed=True))
    return found, len(rows) - len(found)
