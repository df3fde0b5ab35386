"""One `pad` record per turn or per file, in place of one per window."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np

from monitor.core.arrays import Doubles
from monitor.core.records import Record
from monitor.emotion.conversation import pad_fields, scores_of

PAUSE_HOPS = 1.5  # from one window with speech to the next, which parts two utterances
MAX_PAUSE_S = 1.5  # of silence within an utterance


class _Mean:
    """The mean of some `pad` records."""

    def __init__(self, first: Record) -> None:
        self.first = first
        self.last = first
        self.start_s: float = first["speech_start_s"]
        self.end_s: float = first["speech_end_s"]
        self.speakers: Counter[str] = Counter()  # their windows
        self._channels: Counter[int | None] = Counter()
        self._poor = 0
        self._total: Doubles | float = 0.0  # (3 + classes,): the sum of their scores
        self.add(first)

    def add(self, record: Record) -> None:
        self.last = record
        self.end_s = max(self.end_s, record["speech_end_s"])
        self.speakers[record["speaker"]] += 1
        self._channels[record.get("channel")] += 1
        self._poor += record["poor"]
        self._total += scores_of(record)

    def record(self) -> Record:
        """The mean as one record, with the speaker and the channel of most of its windows."""
        count = self.speakers.total()
        [(speaker, _)] = self.speakers.most_common(1)
        [(channel, _)] = self._channels.most_common(1)
        record = self.first | pad_fields(np.asarray(self._total) / count, self.first["probabilities"])
        record |= {"end_s": self.last["end_s"], "speaker": speaker, "channel": channel, "poor": self._poor > count / 2}
        record |= {"speech_start_s": self.start_s, "speech_end_s": self.end_s, "windows": count}
        if channel is None:
            del record["channel"]
        return record


class Summary:
    """Turns a recording's windows into fewer records. Other records pass through."""

    def push(self, records: Iterable[Record]) -> list[Record]:
        """The records that these complete."""
        raise NotImplementedError

    def finish(self, source: str, end_s: float) -> list[Record]:
        """What was held back. It is then ready for another recording."""
        raise NotImplementedError


class FileSummary(Summary):
    """One record for a whole recording. Laughter is only counted."""

    def __init__(self) -> None:
        self._mean: _Mean | None = None
        self._laughs = 0

    def push(self, records: Iterable[Record]) -> list[Record]:
        others = []
        for record in records:
            if record["type"] == "laughter":
                self._laughs += 1
            elif record["type"] != "pad":
                others.append(record)
            elif self._mean:
                self._mean.add(record)
            else:
                self._mean = _Mean(record)
        return others

    def finish(self, source: str, end_s: float) -> list[Record]:
        record = {"type": "no_speech", "source": source, "start_s": 0.0, "end_s": round(end_s, 3)}
        if self._mean:
            record = self._mean.record() | {"speakers": len(self._mean.speakers)}
        record["laughs"] = self._laughs
        self._mean = None
        self._laughs = 0
        return [record]


class TurnSummary(Summary):
    """One record for each turn: what one speaker says until another takes over, or until a long pause.

    Turns on different channels may overlap. They all come in the order in which they began.
    """

    def __init__(self, hop_s: float) -> None:
        self._hop_s = hop_s
        self._waiting: list[_Mean] = []  # in order of their starts
        self._open: dict[str, _Mean] = {}  # those of them that may go on, by speaker

    def push(self, records: Iterable[Record]) -> list[Record]:
        finished = []
        for record in records:
            if record["type"] == "pad":
                self._add(record)
                finished += self._take_closed()
            else:
                finished.append(record)
        return finished

    def finish(self, source: str, end_s: float) -> list[Record]:
        self._open = {}
        return self._take_closed()

    def _add(self, record: Record) -> None:
        speaker = record["speaker"]
        self._open = {name: turn for name, turn in self._open.items() if not self._has_paused(turn, record)}
        if speaker in self._open:
            self._open[speaker].add(record)
            return
        turn = _Mean(record)
        for name, other in list(self._open.items()):
            if not _are_on_two_channels(other.last, record):
                _hand_over(other, turn)
                del self._open[name]
        self._open[speaker] = turn
        self._waiting.append(turn)

    def _has_paused(self, turn: _Mean, record: Record) -> bool:
        has_missed_a_window = record["start_s"] - turn.last["start_s"] > PAUSE_HOPS * self._hop_s
        is_contiguous = record["start_s"] <= turn.last["end_s"]
        has_fallen_silent = is_contiguous and record["speech_start_s"] - turn.end_s > MAX_PAUSE_S
        return bool(has_missed_a_window or has_fallen_silent)

    def _take_closed(self) -> list[Record]:
        records = []
        while self._waiting and self._waiting[0] not in self._open.values():
            records.append(_cut_to_speech(self._waiting.pop(0).record()))
        return records


def _cut_to_speech(record: Record) -> Record:
    """The record with the times of its speech in place of those of its windows."""
    delay_s = record["speech_start_s"] - record["start_s"]
    record["start_s"] = record.pop("speech_start_s")
    record["end_s"] = record.pop("speech_end_s")
    if "time" in record:
        time = datetime.fromisoformat(record["time"]) + timedelta(seconds=delay_s)
        record["time"] = time.isoformat(timespec="milliseconds")
    if "file_start_s" in record:
        record["file_start_s"] = round(record["file_start_s"] + delay_s, 3)
    return record


def _are_on_two_channels(one: Record, other: Record) -> bool:
    return "channel" in one and "channel" in other and one["channel"] != other["channel"]


def _hand_over(earlier: _Mean, later: _Mean) -> None:
    """End one turn and begin the next in the middle of the speech that their overlapping windows share."""
    shared_from_s = max(earlier.start_s, later.start_s)
    shared_to_s = min(earlier.end_s, later.end_s)
    if earlier.end_s > later.start_s:
        middle_s = round((shared_from_s + shared_to_s) / 2, 3)
        earlier.end_s = max(middle_s, earlier.start_s)
        later.start_s = min(middle_s, later.end_s)
