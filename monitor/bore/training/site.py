"""A site's labelled recordings, in any of three layouts. See docs/site-training.md."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.audio.file import FileSource, find_audio, guess_length_s
from monitor.audio.timestamps import recording_time
from monitor.bore.arrivals import read_arrivals
from monitor.bore.methods import METHODS, Method
from monitor.bore.processor import BoreTask
from monitor.bore.training.examples import Bore, Described, Example, extract
from monitor.bore.training.labels import Label, read_labels
from monitor.config.schema import Config
from monitor.core.errors import MonitorError
from monitor.core.parallel import Workers, stamp
from monitor.pipeline.windows import windows_from

CLIP_S = 60.0  # a shorter file in bore/ or other/ is that sound throughout. A longer one in bore/ holds one bore.
ARRIVAL_SLACK_S = 90.0  # a logged time is moved to the loudest moment this near
JOIN_S = 30.0  # a file that begins this soon after another's end continues it


class Recording(NamedTuple):
    path: Path
    started: datetime | None
    labels: list[Label]  # of bores
    folder: str | None = None  # "bore" or "other"
    reviewed: bool = False  # it is a station's clip, whose channel has been chosen already


class _Part(NamedTuple):
    recording: Recording
    described: Described
    offset_s: float  # from the start of its run


@dataclass
class Site:
    recordings: list[Recording]
    config: Config
    arrivals: list[datetime] = field(default_factory=list)
    workers: Workers = field(default_factory=Workers)
    _notes: dict[str, bool] = field(default_factory=dict)  # and whether each is new

    @classmethod
    def read(cls, data: Path, config: Config, arrivals: Path | None = None) -> "Site":
        if not data.exists():
            raise MonitorError(f'There is no "{data}". Give a folder of labelled recordings.')
        site, files = cls([], config), find_audio(data)
        if arrivals is None and data.is_dir() and not any(_label_file(file) or _class_of(file, data) for file in files):
            tables = [
                path for path in data.iterdir() if path.suffix.lower() == ".csv" and not path.name.startswith(".")
            ]
            if len(tables) > 1:
                raise MonitorError(f'"{data}" holds several CSV files. Name the one of arrival times with --arrivals.')
            arrivals = next(iter(tables), None)
        if arrivals:
            site.arrivals = read_arrivals(arrivals, config.site.timezone)
        others: Counter[str] = Counter()
        for file in files:
            started, label_file, folder = (
                recording_time(file, config.site.timezone),
                _label_file(file),
                _class_of(file, data),
            )
            if arrivals and not started:
                raise MonitorError(
                    f'Arrival times need to know when "{file}" was recorded. '
                    "Put the time in its name, as in 20270321_140500.wav."
                )
            if not (arrivals or label_file or folder):
                raise MonitorError(
                    f'"{file}" is not labelled. Put its labels in "{file.stem}.txt" (empty if it has no bore), '
                    "move it to a bore/ or other/ folder, or give --arrivals."
                )
            labels = read_labels(label_file) if label_file and not arrivals else []
            others.update(label.text for label in labels if not label.is_bore)
            bores = [label for label in labels if label.is_bore]
            site.recordings.append(Recording(file, started, bores, None if arrivals or label_file else folder))
        if others:
            names = ", ".join(f'"{text}"' for text, _ in others.most_common(8))
            site._note(f'These labels do not say "bore", so they count as other sounds: {names}.')
        return site

    def has_bore_clips(self) -> bool:
        """Whether the bores are mostly clips, which hold no approach to learn from."""
        paths = [recording.path for recording in self.recordings if recording.folder == "bore"]
        return 2 * sum(map(_is_short, paths)) > len(paths) + sum(len(recording.labels) for recording in self.recordings)

    def examples(self, method: Method, advance: Callable[[int], None]) -> list[Example]:
        examples, groups = [], self._groups()
        for run in self._runs(method, advance):
            first = run[0].recording
            rows = np.concatenate([part.described.rows for part in run])
            described = Described(rows, np.concatenate([part.described.times_s + part.offset_s for part in run]))
            example = Example.of(str(first.path), groups[first.path], described, method)
            example.files, end_s = (
                [(part.offset_s, part.recording.path) for part in run],
                float(described.times_s[-1, 1]),
            )
            example.is_false_alarm = first.reviewed and not first.labels
            example.is_clip = bool(first.folder) and end_s < CLIP_S
            if first.folder == "bore":
                example.bores = [
                    Bore(0, 0, end_s, end_s) if example.is_clip else _locate(example, Label(0, end_s, ""), whole=True)
                ]
            elif self.arrivals and first.started:
                offsets_s = (arrival.timestamp() - first.started.timestamp() for arrival in self.arrivals)
                example.bores = [_locate(example, Label(at_s, at_s, "")) for at_s in offsets_s if 0 <= at_s <= end_s]
            elif late := [label for label in first.labels if label.start_s > end_s]:
                raise MonitorError(
                    f'"{first.path}" ends at {end_s:.0f} s, before its label at {late[0].start_s:.0f} s. '
                    "Check that the labels are this file's."
                )
            else:
                example.bores = [_locate(example, label) for label in _merged(first.labels)]
            examples.append(example)
        if not examples:
            raise MonitorError("All of these recordings are silent. Check the recorder, and --channel.")
        if unheard := self.arrivals and len(self.arrivals) - sum(len(example.bores) for example in examples):
            self._note(
                f"{unheard} of {len(self.arrivals)} arrival times lie in no recording. "
                "If that is a surprise, check --timezone."
            )
        return examples

    def _note(self, note: str) -> None:
        self._notes.setdefault(note, True)

    def take_notes(self) -> list[str]:
        """What the user should know about the data, and has not been told."""
        new = [note for note, is_new in self._notes.items() if is_new]
        self._notes = dict.fromkeys(self._notes, False)
        return new

    def _runs(self, method: Method, advance: Callable[[int], None]) -> Iterator[list[_Part]]:
        """With arrival times, files that follow on within a day are one run, since a bore may straddle two."""
        run: list[_Part] = []
        ordered = sorted(
            self.recordings, key=lambda one: one.started.timestamp() if self.arrivals and one.started else 0
        )
        name, revision = method.features.name, method.features.revision
        items = [(one.path.absolute(), name, 0 if one.reviewed else self.config.audio.channel) for one in ordered]
        keys = [ascii((stamp(path), revision, rest)) for path, *rest in items]
        costs_s = [0.002 + guess_length_s(one.path) / BoreTask.speed for one in ordered]
        for (described,), recording in zip(self.workers.map(_extract, items, costs_s, keys), ordered, strict=True):
            advance(1)
            if described is None:
                self._note(f'"{recording.path}" is silent or shorter than 0.2 s, and is left out.')
                continue
            offset_s = 0.0
            if run:
                began, started = run[0].recording.started, recording.started
                offset_s = started.timestamp() - began.timestamp() if self.arrivals and began and started else np.inf
                pause_s = offset_s - run[-1].offset_s - run[-1].described.times_s[-1, 1]
                if not (began and started and began.date() == started.date() and -2 < pause_s < JOIN_S):
                    yield run
                    run, offset_s = [], 0.0
            run.append(_Part(recording, described, offset_s))
        if run:
            yield run

    def _groups(self) -> dict[Path, str]:
        """By day where there are three or more. Else by recording: `a_001.wav` and `a_002.wav` are clips of `a`."""
        days = {one.path: str(one.started.date()) for one in self.recordings if one.started}
        if len(days) == len(self.recordings) and len(set(days.values())) >= 3:
            return days
        groups = {one.path: str(one.path) for one in self.recordings}
        for folder in ("bore", "other"):
            paths = [one.path for one in self.recordings if one.folder == folder]
            names = {path: _source_name(path) for path in paths}
            if len(set(names.values())) >= 3:
                groups |= names
            elif paths:
                groups |= {path: f"{folder} {8 * index // len(paths)}" for index, path in enumerate(paths)}
                self._note(
                    f"The names in {folder}/ do not show three recordings, so runs of consecutive files are held out, "
                    "which may flatter the model. Name clips RECORDING_NUMBER, or give each recording a subfolder."
                )
        return groups


def _extract(item: tuple[Path, str, int]) -> tuple[Described | None]:
    path, name, channel = item
    return (extract(windows_from(FileSource(path), METHODS[name].features.front, channel=channel), METHODS[name]),)


def _class_of(file: Path, data: Path) -> str | None:
    folders = [part.lower() for part in file.relative_to(data).parts[:-1]]
    return next((part.removesuffix("s") for part in folders if part in ("bore", "bores", "other", "others")), None)


def _source_name(clip: Path) -> str:
    in_subfolder = clip.parent.name.lower().removesuffix("s") not in ("bore", "other")
    return clip.parent.name if in_subfolder else re.sub(r"[-_ .]*\(?\d+s?\)?$", "", clip.stem)


def _label_file(audio: Path) -> Path | None:
    """`a.txt`, or Raven's `a.Table.1.selections.txt`."""
    endings = (".txt", ".TXT", f"{audio.suffix}.txt", ".Table.1.selections.txt", ".selections.txt")
    return next((path for ending in endings if (path := audio.with_name(audio.stem + ending)).is_file()), None)


def _is_short(path: Path) -> bool:
    source = FileSource(path)
    return all(start + len(samples) < CLIP_S * source.rate_hz for start, samples in source.blocks())


def _merged(labels: list[Label]) -> list[Label]:
    """Labels that touch or overlap mark one bore."""
    merged: list[Label] = []
    for label in labels:
        if merged and label.start_s <= merged[-1].end_s + 1:
            merged[-1] = merged[-1]._replace(end_s=max(label.end_s, merged[-1].end_s))
        else:
            merged.append(label)
    return merged


def _locate(example: Example, label: Label, *, whole: bool = False) -> Bore:
    """The front passes at the loudest moment of a span, or near a point. `whole` spans say nothing of the onset."""
    middles_s = example.times_s.mean(axis=1)
    slack_s = ARRIVAL_SLACK_S if label.end_s - label.start_s < 2 else 0
    levels_db = np.convolve(np.pad(example.levels_db, 3, mode="edge"), np.ones(7) / 7, "valid")
    inside = np.flatnonzero((middles_s >= label.start_s - slack_s) & (middles_s <= label.end_s + slack_s))
    passage_s = float(middles_s[inside[levels_db[inside].argmax()]]) if len(inside) else label.start_s
    audible_s = passage_s - 60 if slack_s or whole else min(label.start_s, passage_s - 30)
    return Bore(min(audible_s, passage_s - 300), audible_s, passage_s, max(label.end_s, passage_s + 40))
