"""Which label files belong to which recordings. One of Raven's tables may cover a sequence of them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from monitor.audio.sequence import FileSequence
from monitor.bore.training import raven
from monitor.bore.training.labels import Label, Note, read_labels
from monitor.core.errors import MonitorError

SLACK_S = 1.0  # by which a selection may miss its file, since decoders differ on a compressed file's length
HEADER_BYTES = 4096
_ENDING = re.compile(r"(?:\.table\.\d+)?(?:\.selections)?\.txt$", re.IGNORECASE)


class Predecessor(NamedTuple):
    """The file from which a label runs on into another."""

    path: Path
    length_s: float


class LabelFiles:
    """The label files among some recordings."""

    def __init__(self, data: Path, paths: Sequence[Path], note: Note) -> None:
        self.labels: dict[Path, list[Label]] = {}  # of each labelled recording, in its own seconds
        self.predecessors: dict[Path, Predecessor] = {}
        self._all = FileSequence(paths)
        self._note = note
        by_folder: defaultdict[Path, list[Path]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[Path]] = defaultdict(list)
        for path in paths:
            by_folder[path.parent].append(path)
            self._by_stem[path.stem.casefold()].append(path)
        self._folders = {folder: FileSequence(its_paths) for folder, its_paths in by_folder.items()}

        texts: defaultdict[Path, list[Path]] = defaultdict(list)  # by their names without an ending
        for folder in sorted({*by_folder, data if data.is_dir() else data.parent}):
            for text in sorted(folder.glob("[!.]*.[tT][xX][tT]")):
                texts[folder / _ENDING.sub("", text.name)].append(text)
        self._own = {path: [*texts.get(path.with_suffix(""), []), *texts.get(path, [])] for path in paths}
        owned = {text for own in self._own.values() for text in own}
        self._loose = [text for group in texts.values() for text in group if text not in owned]
        self._sequences: dict[tuple[Path, ...], FileSequence] = {}

    @property
    def any_beside_audio(self) -> bool:
        return any(self._own.values())

    def read(self, unlabelled: Sequence[Path]) -> None:
        """Fill in `labels`. A table that is named after no recording counts only for the `unlabelled` ones.

        Those are in no class's folder. So the output of `analyze` may lie among recordings with labels of their own.
        """
        recordings = set(self._all.paths)
        covered: set[Path] = set()  # the folders of sequences
        for path, tables in self._own.items():
            for table in tables:
                self.labels.setdefault(path, [])
                covered |= self._add(table, path, recordings)
        bare = {path for path in unlabelled if path not in self.labels}
        for table in filter(_names_files, self._loose if bare else []):
            covered |= self._add(table, None, bare)
        empty = [path for path in unlabelled if path not in self.labels and path.parent in covered]
        if empty:
            self._note(f'Raven\'s table has no selection in {len(empty)} file(s), such as "{empty[0]}": no bore.')
        self.labels |= {path: [] for path in empty}

    def _add(self, table: Path, owner: Path | None, allowed: set[Path]) -> set[Path]:
        """Add one table's labels, and return the folders whose files it takes as a sequence."""
        labels = read_labels(table, self._note)
        if owner and self._are_of_one_file(labels, owner):
            self.labels[owner] += [label.moved_to(label.start_s) for label in labels]
            return set()
        if owner and not any(label.file for label in labels):
            placed = self._place_by_time(table, labels, self._sequence_from(owner))
        else:
            placed = self._place_by_name(table, labels)
        for path, label in placed:
            if path in allowed:
                self.labels.setdefault(path, []).append(label)
                self._join_following(path, label.end_s)
        return {path.parent for path, _ in placed} or {table.parent}

    def _are_of_one_file(self, labels: Sequence[Label], owner: Path) -> bool:
        """Whether all the labels lie in `owner`. The table may name that file as it was called before a renaming."""
        if any(label.offset_s is not None and abs(label.start_s - label.offset_s) > SLACK_S for label in labels):
            return False
        names = {label.file for label in labels}
        if any(names):
            return len(names) == 1 and self._find(names.pop(), owner.parent) in (owner, None)
        sequence = self._sequence_from(owner)
        return len(sequence.paths) == 1 or all(label.start_s <= sequence.end_s(owner) for label in labels)

    def _sequence_from(self, first: Path) -> FileSequence:
        """The sequence of this file and of those after it that have no label file."""
        folder = self._folders[first.parent]
        paths = [first]
        while (following := folder.after(paths[-1])) and not self._own[following]:
            paths.append(following)
        return self._sequence(paths)

    def _sequence(self, paths: Sequence[Path]) -> FileSequence:
        key = tuple(paths)
        if key not in self._sequences:
            self._sequences[key] = FileSequence(key)
        return self._sequences[key]

    def _place_by_time(self, table: Path, labels: Sequence[Label], sequence: FileSequence) -> list[tuple[Path, Label]]:
        self._note(f'"{table}" names no files, so its times are taken to run through them in order of name.')
        placed = []
        for label in labels:
            path = sequence.file_at(label.start_s)
            start_s = label.start_s - sequence.start_s(path)
            if label.offset_s is not None and abs(start_s - label.offset_s) > SLACK_S:
                raise _unplaced(table, label, f'it would be {start_s:.0f} s into "{path}", and not at its offset')
            placed.append((path, label.moved_to(start_s)))
        return placed

    def _place_by_name(self, table: Path, labels: Sequence[Label]) -> list[tuple[Path, Label]]:
        files = {name: self._find(name, table.parent) for name in dict.fromkeys(label.file for label in labels)}
        if missing := [name for name, path in files.items() if path is None]:
            self._note(f'"{table}" has selections in {len(missing)} file(s) that are not here, such as "{missing[0]}".')
        found = [(path, label) for label in labels if (path := files[label.file])]
        if all(label.offset_s is not None for _, label in found):
            return [(path, label.moved_to(label.offset_s or 0.0)) for path, label in found]

        # Without offsets, the times may be each file's own, or run through the named files, or through all.
        named = self._sequence(list(dict.fromkeys(path for path, _ in found)))
        readings = [[label.start_s for _, label in found]]
        readings += [[label.start_s - one.start_s(path) for path, label in found] for one in (named, self._all)]
        lengths_s = [named.end_s(path) - named.start_s(path) for path, _ in found]
        fitting = {tuple(round(at_s, 3) for at_s in starts_s) for starts_s in readings if _fit(starts_s, lengths_s)}
        if len(fitting) != 1:
            raise _unplaced(table, found[-1][1], "its time may count from its own file, or from one before it")
        return [(path, label.moved_to(max(at_s, 0))) for (path, label), at_s in zip(found, fitting.pop(), strict=True)]

    def _find(self, name: str, folder: Path) -> Path | None:
        """The recording that a table names. It may have been moved from another computer, or converted."""
        written = PureWindowsPath(name.removeprefix("'"))
        candidates = self._by_stem.get(written.stem.casefold(), [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        likeness = {
            path: (_shared_folders(path, written), path.parent == folder, path.name == written.name)
            for path in candidates
        }
        best, second, *_ = sorted(candidates, key=likeness.__getitem__, reverse=True)
        if likeness[best] == likeness[second]:
            raise MonitorError(
                f'A table names "{name}", which may be "{best}" or "{second}". Add "Begin Path" in Raven.'
            )
        return best

    def _join_following(self, path: Path, end_s: float) -> None:
        """Join the next files to this one as one recording, as far as a selection runs past its end."""
        folder = self._folders[path.parent]
        while following := folder.after(path):
            length_s = self._sequence([path]).end_s(path)
            end_s -= length_s
            if end_s <= SLACK_S:
                return
            self.predecessors[following] = Predecessor(path, length_s)
            self.labels.setdefault(following, [])
            path = following


def _names_files(text: Path) -> bool:
    """Whether it is a table of Raven's that says which file each selection is in."""
    try:
        with text.open("rb") as file:
            head = file.read(HEADER_BYTES).replace(b"\0", b"").lower()  # whatever its encoding
    except OSError:
        return False
    return raven.BEGIN.encode() in head and any(heading.encode() in head for heading in raven.FILES)


def _fit(starts_s: Sequence[float], lengths_s: Sequence[float]) -> bool:
    return all(-SLACK_S <= start_s <= length_s for start_s, length_s in zip(starts_s, lengths_s, strict=True))


def _shared_folders(path: Path, written: PureWindowsPath) -> int:
    """How many of their innermost folders have the same names."""
    pairs = zip(reversed(path.absolute().parent.parts), reversed(written.parent.parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _unplaced(table: Path, label: Label, reason: str) -> MonitorError:
    return MonitorError(
        f"{table}: the selection at {label.start_s:.0f} s cannot be placed: {reason}. "
        'Add the measurements "Begin File" and "File Offset (s)" in Raven, and save the table again.'
    )
