"""Finding the tables that hold a corpus's labels."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from monitor.audio.finding import is_searched_folder, natural
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.core.tables import TABLE_SUFFIXES, Row, Sheet, Table
from monitor.emotion.training.corpus.cells import is_number
from monitor.emotion.training.corpus.clip import Hints, Note, listed
from monitor.emotion.training.corpus.columns import SAMPLE_ROWS, column_named, roles_in
from monitor.emotion.training.corpus.locate import MediaFinder, bare_name
from monitor.emotion.training.corpus.table import LABELS, LabelTable, sheets_of, split_at_header
from monitor.emotion.training.corpus.words import known, split_of, tokens

PREDICTIONS = "predictions.csv"  # what `evaluate` writes, perhaps inside the corpus
MAX_OPENED = 40  # tables below a folder, to see whether they are its labels

_DIMENSIONS = {
    "pleasure": "pleasure", "valence": "pleasure", "arousal": "arousal", "activation": "arousal",
    "dominance": "dominance",
}  # fmt: skip
_DIMENSION_SUFFIX = re.compile(rf"[-_ .]({'|'.join(_DIMENSIONS)})$")
_LABEL_FOLDER = re.compile(r"label|annotation|meta|rating|result", re.IGNORECASE)
_NOT_OF_VOICES = "social_behaviour"  # RECOLA's "dominance" there is a rating of a whole conversation


def media_folder(data: Path) -> Path:
    """Where to look for a table's files: around a table in MSP-Podcast's "Labels", and otherwise below it."""
    if data.is_dir():
        return data
    folder = data.parent
    if _LABEL_FOLDER.search(folder.absolute().name):
        return folder.parent if folder.name not in ("", "..") else folder / ".."
    return folder


class TableSearch:
    """The tables of DATA, which is one table or a folder."""

    def __init__(self, data: Path, hints: Hints, finder: MediaFinder) -> None:
        self._data = data
        self._hints = hints
        self._finder = finder
        self._paths = [data] if data.is_file() else _tables_below(data)  # the shallowest first
        self.refusals: dict[Path, MonitorError] = {}  # why the tables that were opened are not labels
        self._unreadable: dict[Path, MonitorError] = {}
        self.side_tables: list[LabelTable] = []  # which have no labels, but say more of files or of speakers

    def find(self) -> list[LabelTable]:
        """The tables of labels: those at the top of the folder, or one for each recording, or those in a subfolder."""
        top = [path for path in self._paths if self._data in (path, path.parent)]
        deeper = self._paths[len(top) :]
        tables = self._lists_of_files(top) or self._of_recordings() or self._lists_of_files(deeper)
        self.side_tables += self._bare_lists()
        for table in tables:
            if error := _missing_column(table.header, table.where(), self._hints):
                raise error
        return tables

    def _lists_of_files(self, paths: Sequence[Path]) -> list[LabelTable]:
        tables = []
        for sheet in self._sheets(paths[:MAX_OPENED]):
            table = split_at_header(sheet, self._hints, lambda roles: "file" in roles and roles & LABELS)
            if table and (labels := LabelTable(sheet, table, self._hints)).columns.keys() & LABELS:
                tables.append(labels)
            else:
                self._keep_side_table(sheet)
                self.refusals[sheet.path] = _no_header(sheet, self._hints)
        if len(tables) > 1:
            self._name_splits(tables)
        return tables

    def _sheets(self, paths: Sequence[Path]) -> Iterator[Sheet]:
        for path in paths:
            try:
                sheets = sheets_of(path)
            except MonitorError as error:
                self._unreadable[path] = error
                self.refusals[path] = error
                continue
            if not sheets:
                self.refusals[path] = MonitorError(f'"{path}" is empty. List the files and their labels in it.')
            yield from sheets

    def _keep_side_table(self, sheet: Sheet) -> None:
        """Keep the sheet if it says more of files or speakers, as CREMA-D's VideoDemographics.csv does."""
        split = _split_in(sheet.name or sheet.path.stem)

        def says_more(roles: set[str]) -> bool:
            if "file" in roles:
                return bool(roles & {"speaker", "split"} or (split and roles == {"file"}))
            return {"speaker", "sex"} <= roles

        if sheet.path.parent == self._data and (table := split_at_header(sheet, self._hints, says_more)):
            self.side_tables.append(LabelTable(sheet, table, self._hints))
            self.side_tables[-1].split = split

    def _bare_lists(self) -> Iterator[LabelTable]:
        """Tables such as a train.txt with no header, in which each line is a file of that split."""
        paths = sorted(self._data.glob("*.[tT][xX][tT]")) if self._data.is_dir() else []
        for path in paths:
            split = _split_in(path.stem)
            for sheet in self._sheets([path] if split else []):
                rows = [Row(row.line, row.cells[:1]) for row in sheet.rows]
                names = [bare_name(PureWindowsPath(row.cells[0]).name, self._hints.media) for row in rows]
                if all(name in self._finder.by_name for name in names):
                    table = LabelTable(sheet, Table([], Row(1, ["file"]), rows), self._hints._replace(columns={}))
                    table.split = split
                    yield table

    def _name_splits(self, tables: Sequence[LabelTable]) -> None:
        """Give each table its split. They are one corpus only if each is named for a split, or lies in its folder."""
        for table in tables:
            table.split = _split_in(table.name) or split_of(table.path.parent.name)
        splits = [table.split for table in tables]
        if not all(splits) or len(set(splits)) < len(splits):
            names = [table.where().rpartition(",")[0] for table in tables]
            raise MonitorError(f'"{self._data}" holds several tables of labels: {listed(names, 4)}. Give one of them.')

    def _of_recordings(self) -> list[LabelTable]:
        """Tables that are named for a recording, and label its segments or trace its ratings."""
        paths = [path for path in self._paths if _NOT_OF_VOICES not in path.parts]
        named = [path for path in paths if _recording_name(path) in self._finder.by_name]
        traces = [path for path in named if _dimension_of(path)]
        gold = [path for path in traces if "gold" in str(path.relative_to(self._data)).lower()]
        chosen = gold or traces or [path for path in named if path.suffix.lower() != ".arff"]
        tables = [table for sheet in self._sheets(chosen) if (table := self._of_recording(sheet))]

        read = {table.path for table in tables}
        failed = [path for path in chosen if path not in read]
        for path in failed:
            self.refusals[path] = self._unreadable.get(path) or MonitorError(
                f'"{path}" needs a header with "time", or "start" and "end", and with a label or a rating. '
                "Name other headings with --column ROLE=HEADING."
            )
        if failed and (tables or traces):
            raise self.refusals[failed[0]]
        return tables

    def _of_recording(self, sheet: Sheet) -> LabelTable | None:
        dimension = _dimension_of(sheet.path)
        table = split_at_header(sheet, self._hints, lambda roles: roles & {"time", "start"})
        if table is None:
            return None
        try:
            recording = self._finder.find(_recording_name(sheet.path), [], near=sheet.path.parent)
        except MonitorError as error:
            raise MonitorError(f"{sheet.path}: {error}") from None
        labels = LabelTable(sheet, table, self._hints, recording)
        if dimension and not labels.columns.keys() & LABELS and (raters := _rater_columns(labels)):
            labels.columns[dimension] = raters
        return labels if labels.columns.keys() & LABELS else None


def _tables_below(folder: Path) -> list[Path]:
    """The tables in a folder, the shallowest first, without hidden files and Excel's lock files."""
    paths = []
    for parent, folders, names in os.walk(folder):
        folders[:] = filter(is_searched_folder, folders)
        for name in names:
            is_table = name.lower().endswith((*TABLE_SUFFIXES, ".arff"))
            if is_table and not name.startswith((".", "~$")) and not name.endswith(PREDICTIONS):
                paths.append(Path(parent, name))
    return sorted(paths, key=lambda path: (len(path.parts), natural(path)))


def _split_in(name: str) -> str:
    """The split that a name such as "emodb_train" or "Test1" gives, if any."""
    words = tokens(name)
    splits = {split_of(word) for word in words} - {""}
    return split_of(" ".join(words[-2:])) or (splits.pop() if len(splits) == 1 else "")


def _recording_name(table: Path) -> str:
    return bare_name(_DIMENSION_SUFFIX.sub("", table.stem.lower()))


def _dimension_of(table: Path) -> str:
    """The dimension that a path such as "arousal/P16.csv" or "P16_arousal.csv" gives, if any."""
    suffix = _DIMENSION_SUFFIX.search(table.stem.lower())
    return _DIMENSIONS.get(suffix[1] if suffix else table.absolute().parent.name.lower(), "")


def _rater_columns(table: LabelTable) -> list[int]:
    """The columns that hold numbers and have no other role."""
    taken = {column for columns in table.columns.values() for column in columns}
    raters = []
    for column, heading in enumerate(table.header.cells):
        cells = [cell for row in table.rows[:SAMPLE_ROWS] if known(cell := row.cell(column))]
        is_count = not {"frame", "index", "id"}.isdisjoint(tokens(heading))
        if heading and column not in taken and not is_count and cells and all(map(is_number, cells)):
            raters.append(column)
    return raters


def _missing_column(header: Row, where: str, hints: Hints) -> UsageError | None:
    """The error for the first heading of --column that the header lacks, if it lacks any."""
    for role, headings in hints.columns.items():
        for heading in headings:
            if column_named(header, heading) is None:
                suggestion = suggest(heading, filter(None, header.cells))
                return UsageError(f'{where}: there is no column "{heading}" for the {role}. {suggestion}')
    return None


def _no_header(sheet: Sheet, hints: Hints) -> MonitorError:
    """The error for a sheet without a header. It names the headings of the row that is most like one."""
    header = max(sheet.rows[:10], key=lambda row: (len(roles_in(row, hints.columns)), sum(map(bool, row.cells))))
    if error := _missing_column(header, sheet.where(header), hints):
        return error
    lacking = "emotion" if "file" in roles_in(header, hints.columns) else "file"
    return MonitorError(
        f'{sheet.where(header)}: the table needs a header with "file", and "emotion" or "pleasure", "arousal" and '
        f'"dominance". It has {listed(list(filter(None, header.cells)), 12)}. Name one with --column {lacking}=HEADING.'
    )


def note_unused(tables: Sequence[LabelTable], note: Note) -> None:
    """Name the columns that have values and no role, those with a word for a label in their heading first."""
    unused = list(dict.fromkeys(heading for table in tables for heading in table.unused_headings()))
    unused.sort(key=lambda heading: not re.search(r"emo|val|aro|act|dom|sp[ek]|time|start|end|label", heading.lower()))
    if unused:
        note(f"These columns are not used: {listed(unused, 20)}. To use one, add --column ROLE=HEADING.")
