"""A site's labelled files, in any of three layouts. See docs/training.md."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from monitor.audio.file import FileSource, true_seconds
from monitor.audio.finding import find_audio
from monitor.audio.timestamps import TimeReader
from monitor.bore.arrivals import Arrival, Hints, read_table
from monitor.bore.training.label_files import LabelFiles, Predecessor
from monitor.bore.training.label_words import LabelKind
from monitor.bore.training.labels import Label
from monitor.core.errors import MonitorError
from monitor.core.tables import TABLE_SUFFIXES

CLIP_S = 60.0  # a shorter file in bore/ or other/ is that sound throughout. A longer one in bore/ holds one bore.
CLASS_FOLDERS = ("bore", "other")  # in any case, and singular or plural
MIN_GROUPS = 3
RUNS_PER_FOLDER = 8  # the groups of a folder whose names show no recordings
MAX_NAMED_LABELS = 30
_LABEL_NOTES = {
    LabelKind.DOUBTFUL: (
        'These labels may be bores, so their sound is left out: {}. Rename each "bore" or "not a bore".'
    ),
    LabelKind.OTHER: 'These labels do not say "bore", so they count as other sounds: {}.',
}
_CLIP_NUMBER = re.compile(r"[-_ .]*\(?\d+s?\)?$")


class LabelledFile(NamedTuple):
    """An audio file, and what is known of the bores in it."""

    path: Path
    started: datetime | None
    labels: list[Label]  # of bores
    folder: str | None = None  # one of CLASS_FOLDERS, where that is all its label
    reviewed: bool = False  # it is a station's clip, whose channel has been chosen already
    doubts: Sequence[Label] = ()  # of what may be bores
    predecessor: Predecessor | None = None  # the file whose label runs on into this one


@dataclass
class Site:
    """The data of `train` and `evaluate`."""

    files: list[LabelledFile] = field(default_factory=list)
    arrivals: list[Arrival] = field(default_factory=list)  # where there are any, they replace all labels
    notes: list[str] = field(default_factory=list)  # what the user should know about the data

    @classmethod
    def read(
        cls, data: Path, times: TimeReader, arrivals_table: Path | None = None, hints: Hints | None = None
    ) -> "Site":
        """Find the recordings in `data`, and their labels or arrival times. `hints` are for a table of arrivals."""
        if not data.exists():
            raise MonitorError(f'There is no "{data}". Give a folder of labelled recordings.')
        site = cls()
        paths = find_audio(data)
        label_files = LabelFiles(data, paths, site.note)
        unsorted = [path for path in paths if not _class_folder(path, data)]
        if not arrivals_table and not label_files.any_beside_audio and unsorted == paths:
            arrivals_table = _find_arrivals_table(data)
        if arrivals_table:
            table = read_table(arrivals_table, replace(hints or Hints(times.zone), observed=True))
            site.arrivals = table.arrivals
            site.notes += table.caveats()
            site.files = [_dated_file(path, times) for path in paths]
            return site

        label_files.read(unsorted)
        site.files = [_labelled_file(path, data, times, label_files) for path in paths]
        site._note_labels([label for labels in label_files.labels.values() for label in labels])
        return site

    def _note_labels(self, labels: list[Label]) -> None:
        for kind, sentence in _LABEL_NOTES.items():
            texts = Counter(label.text[:60] for label in labels if label.kind is kind)
            names = [f'"{text}"' for text, _ in texts.most_common(MAX_NAMED_LABELS)]
            if len(texts) > MAX_NAMED_LABELS:
                names.append(f"and {len(texts) - MAX_NAMED_LABELS} more")
            if names:
                self.note(sentence.format(", ".join(names)))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def has_bore_clips(self) -> bool:
        """Whether the bores are mostly clips, which hold no approach to learn from."""
        paths = [file.path for file in self.files if file.folder == "bore"]
        clips = sum(map(_is_clip, paths))
        bores = len(paths) + sum(len(file.labels) for file in self.files)
        return 2 * clips > bores

    def groups(self) -> dict[Path, str]:
        """Each file's group for cross-validation: its day if there are enough days, or else its recording."""
        days = {file.path: str(file.started.date()) for file in self.files if file.started}
        if len(days) == len(self.files) and len(set(days.values())) >= MIN_GROUPS:
            return days
        groups = {file.path: str(file.path) for file in self.files}
        for folder in CLASS_FOLDERS:
            groups |= self._folder_groups(folder)
        return groups

    def _folder_groups(self, folder: str) -> dict[Path, str]:
        paths = [file.path for file in self.files if file.folder == folder]
        names = {path: _recording_name(path) for path in paths}
        if not paths or len(set(names.values())) >= MIN_GROUPS:
            return names
        self.note(
            f"The names in {folder}/ do not show three recordings, so runs of consecutive files are held out, "
            "which may flatter the model. Name clips RECORDING_NUMBER, or give each recording a subfolder."
        )
        return {path: f"{folder} {RUNS_PER_FOLDER * index // len(paths)}" for index, path in enumerate(paths)}


def _find_arrivals_table(data: Path) -> Path | None:
    """The folder's one table, if it has one. Hidden files and Excel's lock files do not count."""
    if not data.is_dir():
        return None
    visible = [path for path in data.iterdir() if not path.name.startswith((".", "~$"))]
    tables = [path for path in visible if path.suffix.lower() in TABLE_SUFFIXES]
    if len(tables) > 1:
        raise MonitorError(
            f'"{data}" holds several CSV files or workbooks. Name the one of arrival times with --arrivals.'
        )
    return tables[0] if tables else None


def _dated_file(path: Path, times: TimeReader) -> LabelledFile:
    started = times.read(path)
    if started is None:
        raise MonitorError(
            f'Arrival times need to know when "{path}" was recorded. '
            "Put the time in its name, as in 20270321_140500.wav."
        )
    return LabelledFile(path, started, [])


def _labelled_file(path: Path, data: Path, times: TimeReader, label_files: LabelFiles) -> LabelledFile:
    """The file with its labels, or else with the class of its folder."""
    started = times.read(path)
    if path in label_files.labels:
        labels = _in_true_seconds(path, sorted(label_files.labels[path]))
        bores = [label for label in labels if label.is_bore]
        doubts = [label for label in labels if label.kind is LabelKind.DOUBTFUL]
        return LabelledFile(path, started, bores, doubts=doubts, predecessor=label_files.predecessors.get(path))
    if folder := _class_folder(path, data):
        return LabelledFile(path, started, [], folder)
    raise MonitorError(
        f'"{path}" is not labelled. Put its labels in "{path.stem}.txt" (empty if it has no bore), '
        "move it to a bore/ or other/ folder, or give --arrivals."
    )


def _in_true_seconds(path: Path, labels: list[Label]) -> list[Label]:
    """The labels on the recording's own timeline. An editor shows a triggered recorder's file without its pauses."""
    bounds_s = true_seconds(path, [at_s for label in labels for at_s in (label.start_s, label.end_s)])
    pairs = zip(labels, bounds_s[::2], bounds_s[1::2], strict=True)
    return [label._replace(start_s=start_s, end_s=end_s) for label, start_s, end_s in pairs]


def _class_named(folder_name: str) -> str | None:
    name = folder_name.lower().removesuffix("s")
    return name if name in CLASS_FOLDERS else None


def _class_folder(path: Path, data: Path) -> str | None:
    """The outermost of CLASS_FOLDERS that holds the file."""
    for folder_name in path.relative_to(data).parts[:-1]:
        if name := _class_named(folder_name):
            return name
    return None


def _recording_name(clip: Path) -> str:
    """The clip's subfolder, or else its name without a number: `a_001.wav` and `a_002.wav` are clips of `a`."""
    if _class_named(clip.parent.name):
        return _CLIP_NUMBER.sub("", clip.stem)
    return clip.parent.name


def _is_clip(path: Path) -> bool:
    source = FileSource(path)
    return all(start + len(samples) < CLIP_S * source.rate_hz for start, samples in source.blocks())
