"""The report's timeline and summary of each speaker, from the stored records that name one."""

import sqlite3
from array import array
from collections import Counter, defaultdict
from collections.abc import MutableSequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from monitor.core.clock import Clock
from monitor.core.records import Record, all_types, type_of
from monitor.outputs.report import figures
from monitor.store import events
from monitor.store.events import Query

MAX_SHOWN = 12  # speakers of one source
DOUBTS = ("unsure", "poor")  # the fields that say that a record is not to be trusted


def _numbers() -> MutableSequence[float]:
    """An empty list that takes a quarter of the usual memory, since a month has a million records."""
    return array("d")


@dataclass
class SpeakerSummary:
    """One speaker of one source, over the time that the report covers."""

    name: str
    began: datetime
    speech_s: float = 0.0
    doubtful: int = 0  # records that are left out of `labels`
    labels: Counter[str] = field(default_factory=Counter)
    means: dict[str, float] = field(default_factory=dict)  # of each measure
    chart: str = ""  # as a data URL
    times: MutableSequence[float] = field(default_factory=_numbers)  # POSIX, of its records
    values: dict[str, MutableSequence[float]] = field(default_factory=lambda: defaultdict(_numbers))  # by measure
    reached: float = 0.0  # the POSIX time up to which its speech has been counted

    def add(self, record: Record, posix: float) -> None:
        """Count the record. Windows overlap, so only what it adds to the last one counts as speech."""
        origin = posix - record["start_s"]
        start = origin + record.get("speech_start_s", record["start_s"])
        end = origin + record.get("speech_end_s", record["end_s"])
        self.speech_s += max(end - max(start, self.reached), 0)
        self.reached = max(end, self.reached)
        self.times.append((start + end) / 2)
        for name, value in record.items():
            if isinstance(value, float) and not name.endswith("_s"):
                self.values[name].append(value)
        label_of = type_of(record).label
        if any(record.get(name) for name in DOUBTS):
            self.doubtful += 1
        elif label_of:
            self.labels[label_of(record).text] += 1


@dataclass
class SourceSpeakers:
    """The speakers of one source who spoke most, in order of their first words."""

    name: str
    speakers: list[SpeakerSummary]
    left_out: int


class _Gathering:
    """One source's speakers. A guest's number holds only within one run, whose seconds begin at 0."""

    def __init__(self) -> None:
        self.speakers: dict[tuple[int, str], SpeakerSummary] = {}  # by run and label
        self._run = 0
        self._last_start_s = 0.0

    def add(self, record: Record) -> None:
        if record["start_s"] < self._last_start_s:
            self._run += 1
        time = datetime.fromisoformat(record["time"])
        label = record["speaker"]
        key = (self._run if label.removeprefix("speaker ").isdecimal() else 0, label)
        if key not in self.speakers:
            self.speakers[key] = SpeakerSummary(label, time)
        self.speakers[key].add(record, time.timestamp())
        self._last_start_s = record["start_s"]


def summarise(connection: sqlite3.Connection, store: Path, query: Query, clock: Clock) -> list[SourceSpeakers]:
    """Every source whose stored records name speakers."""
    types = [row.name for row in all_types() if row.frequent and row.label and not row.measures]
    gatherings: dict[str, _Gathering] = defaultdict(_Gathering)
    for record in events.events(connection, store, replace(query, types=types), clock):
        if isinstance(record.get("speaker"), str):
            gatherings[record["source"]].add(record)
    return [_finished(name, gatherings[name], clock) for name in sorted(gatherings)]


def _finished(source: str, gathering: _Gathering, clock: Clock) -> SourceSpeakers:
    by_speech = sorted(gathering.speakers.values(), key=lambda speaker: -speaker.speech_s)
    shown = sorted(by_speech[:MAX_SHOWN], key=lambda speaker: speaker.began)
    since = min(speaker.began.timestamp() for speaker in shown)
    until = max(speaker.reached for speaker in shown)
    for speaker in shown:
        speaker.means = {name: float(np.mean(values)) for name, values in speaker.values.items()}
        speaker.chart = figures.inline("image/png", _timeline(speaker, since, until, clock))
    return SourceSpeakers(source, shown, left_out=len(by_speech) - len(shown))


def _timeline(speaker: SpeakerSummary, since: float, until: float, clock: Clock) -> bytes:
    """A PNG of each measure's mean, on the time axis that the source's speakers share. Lines break at silences."""
    step_s = max((until - since) / figures.SCORE_BINS, 2.0)
    edges = np.arange(since, until + step_s, step_s)
    counts = np.histogram(speaker.times, edges)[0]
    lines = {}
    for name, values in speaker.values.items():
        sums = np.histogram(speaker.times, edges, weights=values)[0]
        lines[name] = sums / np.where(counts, counts, np.nan)
    return figures.scores(edges[:-1] + step_s / 2, lines, since, until, clock)
