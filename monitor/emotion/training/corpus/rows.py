"""From tables' rows to clips: whole files, segments of them, or stretches of a continuous trace."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.audio.segment import WHOLE, Segment
from monitor.core.arrays import Doubles, Ints
from monitor.core.errors import MonitorError, UsageError
from monitor.emotion.training.corpus.clip import Clip, Hints, Note, Scale
from monitor.emotion.training.corpus.media import Media
from monitor.emotion.training.corpus.scales import scaled
from monitor.emotion.training.corpus.table import LabelTable
from monitor.emotion.training.corpus.words import sex_of
from monitor.pipeline.windows import WINDOW_S

STRETCH_S = WINDOW_S  # of a trace, whose mean is one clip's rating
MIN_STRETCH_S = 1.0  # at the end of a recording
MAX_STEP_S = 0.5  # rows with a start and an end that are typically no longer than this are a trace's steps
OVERRUN_S = 1.0  # by which a segment may end after its file
TRACE_OVERRUN = 0.25  # the share of a trace that may lie after the end of its file


class _Entry(NamedTuple):
    """A clip, and the row that gave it."""

    clip: Clip
    table: LabelTable
    row: int


def clips_of(tables: Sequence[LabelTable], scales: Mapping[str, Scale], hints: Hints, note: Note) -> list[Clip]:
    """One clip for each file, segment or stretch, however many rows are about it."""
    lengths = _Lengths(hints.media)
    by_audio = defaultdict(list)
    for table in tables:
        for entry in _entries(table, scaled(table, scales), hints.delay_s, lengths):
            by_audio[entry.clip.path, entry.clip.segment].append(entry)

    repeated = [same for same in by_audio.values() if len(same) > 1 and not same[0].clip.is_traced]
    if repeated:
        second = repeated[0][1]
        note(f"{len(repeated)} clip(s) are listed again, as at {second.table.where(second.row)}. Each counts once.")
    return [_merged(same) for same in by_audio.values()]


class _Lengths:
    """Files' lengths, each measured only as far as it is asked for."""

    def __init__(self, media: Media) -> None:
        self._media = media
        self._known_s: dict[Path, tuple[float, float]] = {}  # what was asked, and the answer

    def up_to_s(self, path: Path, limit_s: float) -> float:
        asked_s, length_s = self._known_s.get(path, (0.0, 0.0))
        if limit_s > asked_s and length_s == asked_s:
            length_s = self._media.length_up_to_s(path, limit_s)
            self._known_s[path] = (limit_s, length_s)
        return min(length_s, limit_s)


def _entries(table: LabelTable, pad: Doubles, delay_s: float, lengths: _Lengths) -> list[_Entry]:
    """A table's clips, with its (rows, 3) `pad`. A column of times that proves to have no use loses its role."""
    files_recur = len(set(table.files)) < len(table.files)
    has_segments = bool(table.columns.keys() & {"start", "end"})
    if has_segments or not files_recur:
        table.columns.pop("time", None)
    if "start" not in table.columns and "time" not in table.columns:
        table.columns.pop("duration", None)

    if "time" in table.columns:
        return _stretches(table, table.times_s("time") - delay_s, pad, lengths)
    segments = [WHOLE] * len(table.rows)
    if has_segments:
        bounds_s = _bounds_s(table, files_recur)
        if files_recur and np.median(np.diff(bounds_s)) <= MAX_STEP_S:
            return _stretches(table, bounds_s.mean(axis=1) - delay_s, pad, lengths)
        _check_within_files(table, bounds_s, lengths)
        segments = [Segment(*bounds) for bounds in bounds_s.round(6).tolist()]

    entries = []
    labels = _Labels(table)
    for row, (segment, ratings) in enumerate(zip(segments, pad.tolist(), strict=True)):
        entries.append(_Entry(labels.clip(row, segment, ratings), table, row))
    return entries


class _Labels:
    """A table's columns of words."""

    def __init__(self, table: LabelTable) -> None:
        self._files = table.files
        self.speakers = table.texts("speaker")
        self.emotions = table.emotions()
        self._sexes = table.texts("sex", sex_of)
        self._languages = table.texts("language")
        self._splits = table.splits()

    def clip(self, row: int, segment: Segment, ratings: Sequence[float]) -> Clip:
        return Clip(
            path=self._files[row],
            speaker=self.speakers[row],
            emotion=self.emotions[row],
            pad=tuple(ratings),
            sex=self._sexes[row],
            language=self._languages[row],
            segment=segment,
            split=self._splits[row],
        )


def _bounds_s(table: LabelTable, files_recur: bool) -> Doubles:
    """(rows, 2): each start and end. An empty start is the file's, and so is an empty end."""
    if "end" in table.columns:
        table.columns.pop("duration", None)
    elif "duration" not in table.columns and files_recur:
        [heading] = table.headings("start")
        raise UsageError(
            f'{table.where()}: "{heading}" may begin segments whose ends are not given, or be the times of a trace. '
            f'Add --column end=HEADING or --column "time={heading}".'
        )
    starts_s = np.nan_to_num(table.times_s("start"))
    ends_s = table.times_s("end") if "end" in table.columns else starts_s + table.times_s("duration")
    ends_s[np.isnan(ends_s)] = math.inf
    wrong = np.flatnonzero((starts_s < 0) | (ends_s <= starts_s))
    if len(wrong):
        row = wrong[0]
        raise MonitorError(
            f"{table.where(row)}: a segment cannot run from {starts_s[row]:g} to {ends_s[row]:g} s. "
            "Correct it, or if the second number is its length, add --column duration=HEADING."
        )
    return np.column_stack([starts_s, ends_s])


def _rows_by_file(table: LabelTable) -> dict[Path, Ints]:
    rows = defaultdict(list)
    for row, path in enumerate(table.files):
        rows[path].append(row)
    return {path: np.array(of_file) for path, of_file in rows.items()}


def _check_within_files(table: LabelTable, bounds_s: Doubles, lengths: _Lengths) -> None:
    """Refuse a segment that runs past the end of its file, which shows that its times have another unit."""
    starts_s, ends_s = bounds_s.T
    needed_s = np.maximum(starts_s, np.where(np.isinf(ends_s), 0, ends_s - OVERRUN_S))
    for path, rows in _rows_by_file(table).items():
        length_s = lengths.up_to_s(path, needed_s[rows].max())
        late = rows[needed_s[rows] > length_s]
        if len(late):
            time_s = starts_s[late[0]] if np.isinf(ends_s[late[0]]) else ends_s[late[0]]
            raise UsageError(_past_the_end(table, late[0], time_s, length_s))


def _past_the_end(table: LabelTable, row: int, time_s: float, length_s: float) -> str:
    return (
        f'{table.where(row)}: {time_s:g} s is after the end of "{table.files[row]}", at {length_s:.1f} s. '
        "If the times are not seconds, add --time-unit ms, or samples, or a frame's seconds. "
        "If the files are already cut, add --column start= --column end=."
    )


def _stretches(table: LabelTable, times_s: Doubles, pad: Doubles, lengths: _Lengths) -> list[_Entry]:
    """A trace's mean over each STRETCH_S of its recording. `times_s` is (rows,), and `pad` is (rows, 3)."""
    if np.isnan(times_s).any():
        raise MonitorError(f"{table.where(int(np.isnan(times_s).argmax()))}: this row has no time. Fill it in.")
    labels = _Labels(table)
    entries = []
    for path, rows in _rows_by_file(table).items():
        last = rows[times_s[rows].argmax()]
        length_s = lengths.up_to_s(path, max(times_s[last], 0) + STRETCH_S)
        if times_s[last] > length_s * (1 + TRACE_OVERRUN) + OVERRUN_S:
            raise UsageError(_past_the_end(table, last, times_s[last], length_s))

        numbers = np.floor(times_s[rows] / STRETCH_S + 1e-9)
        order = np.argsort(numbers, kind="stable")
        distinct, firsts = np.unique(numbers[order], return_index=True)
        for number, within in zip(distinct.tolist(), np.split(rows[order], firsts[1:]), strict=True):
            start_s = number * STRETCH_S
            speakers = {labels.speakers[row] for row in within}
            if not 0 <= start_s <= length_s - MIN_STRETCH_S or len(speakers - {""}) > 1:
                continue
            segment = Segment(start_s, min(start_s + STRETCH_S, length_s))
            emotion = _commonest([labels.emotions[row] for row in within])
            clip = labels.clip(within[0], segment, _mean(pad[within]))
            entries.append(_Entry(clip._replace(emotion=emotion, is_traced=True), table, within[0]))
    return entries


def _mean(pad: Doubles) -> list[float]:
    """The mean of each column of (rows, 3), without its NaNs."""
    with np.errstate(invalid="ignore"):
        means: list[float] = (np.nansum(pad, axis=0) / np.isfinite(pad).sum(axis=0)).tolist()
    return means


def _commonest(words: Sequence[str]) -> str:
    """The commonest word, or nothing if two are tied."""
    ranked = Counter(filter(None, words)).most_common(2)
    if not ranked or (len(ranked) == 2 and ranked[0][1] == ranked[1][1]):
        return ""
    return ranked[0][0]


def _merged(entries: Sequence[_Entry]) -> Clip:
    """One clip from several rows. Raters' rows give their mean and commonest emotion, and other rows must agree."""
    first = entries[0]
    if len(entries) == 1:
        return first.clip
    are_votes = first.clip.is_traced or all("rater" in entry.table.columns for entry in entries)
    fields = ["speaker", "sex", "language", "split"]
    if not are_votes:
        fields += ["emotion", "pad"]
    for entry in entries[1:]:
        for field in fields:
            _check_agreement(first, entry, field)

    clips = [entry.clip for entry in entries]
    return first.clip._replace(
        speaker=max(clip.speaker for clip in clips),
        sex=max(clip.sex for clip in clips),
        language=max(clip.language for clip in clips),
        split=max(clip.split for clip in clips),
        emotion=_commonest([clip.emotion for clip in clips]),
        pad=tuple(_mean(np.array([clip.pad for clip in clips]))),
    )


def _check_agreement(first: _Entry, second: _Entry, field: str) -> None:
    one = getattr(first.clip, field)
    other = getattr(second.clip, field)
    if field == "pad":
        if not (np.abs(np.subtract(one, other)) > 0).any():
            return
        difference = "has other ratings"
    else:
        if not one or not other or one == other:
            return
        difference = f'has the {field} "{other}", and "{one}"'
    raise UsageError(
        f'{second.table.where(second.row)}: "{second.clip.path.name}" {difference} at {first.table.where(first.row)}. '
        "Remove one. If the rows are several raters', or parts of the file, name that column with "
        "--column rater=HEADING, start=HEADING or time=HEADING."
    )
