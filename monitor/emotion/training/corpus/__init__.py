"""Labelled speech as it is distributed: in tables, traces, folders or the files' names. See docs/training.md."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.emotion.training.corpus.clip import Clip, Corpus, Hints, Note, listed
from monitor.emotion.training.corpus.filling import with_side_tables, with_speakers, with_splits
from monitor.emotion.training.corpus.locate import MediaFinder
from monitor.emotion.training.corpus.paths import read_paths
from monitor.emotion.training.corpus.rows import clips_of
from monitor.emotion.training.corpus.scales import find_scales
from monitor.emotion.training.corpus.search import TableSearch, media_folder, note_unused
from monitor.emotion.training.corpus.table import LabelTable
from monitor.emotion.training.corpus.words import emotion_of
from monitor.emotion.training.flags import ROLES

__all__ = ["Clip", "Corpus", "Hints", "read_corpus"]


def read_corpus(data: Path, hints: Hints, note: Note) -> Corpus:
    """The clips of a table or a folder. Each has a label and a speaker."""
    _check_paths(data, hints)
    finder = MediaFinder(hints.audio or media_folder(data), hints.media)
    side_tables: Sequence[LabelTable] = ()
    if hints.layout:
        corpus = read_paths(data, hints.media.find(data), hints.layout, note)
    else:
        search = TableSearch(data, hints, finder)
        tables = search.find()
        side_tables = search.side_tables
        corpus = _from_tables(tables, finder, hints, note) if tables else _without_tables(data, hints, search, note)

    clips = _labelled(_renamed(corpus.clips, hints.renames), data, note)
    if side_tables:
        clips = with_side_tables(clips, side_tables, finder)
        for table in side_tables:
            note(f"Also read {table.path} ({', '.join(table.columns)}).")
        note_unused(side_tables, note)
    return corpus._replace(clips=with_speakers(with_splits(clips, finder.folder), note))


def _check_paths(data: Path, hints: Hints) -> None:
    if not data.exists():
        raise MonitorError(f'There is no "{data}". Give a CSV of files, or a folder with a subfolder per emotion.')
    if data.is_file() and hints.media.is_name(data.name):
        raise MonitorError(f'"{data}" is one recording. Give its folder, or a table of files and labels.')
    if hints.audio and not hints.audio.is_dir():
        raise UsageError(f'There is no folder "{hints.audio}". Correct {hints.media.flag}.')
    if hints.layout and (hints.columns or not data.is_dir()):
        raise UsageError(
            "--layout reads the labels from paths, and not from a table. Give it a folder, and no --column."
        )


def _from_tables(tables: Sequence[LabelTable], finder: MediaFinder, hints: Hints, note: Note) -> Corpus:
    for table in tables:
        table.locate_files(finder)
    scales = find_scales(tables, hints.scales)
    clips = clips_of([table for table in tables if table.rows], scales, hints, note)
    note_unused(tables, note)
    if hints.delay_s and not any(clip.is_traced for clip in clips):
        raise UsageError("--delay is for continuous traces, and these labels are none. Leave it out.")

    roles = {role: " + ".join(table.headings(role)) for role in ROLES for table in tables if role in table.columns}
    columns = [role if heading.lower() == role else f"{role} = {heading}" for role, heading in roles.items()]
    paths = list(dict.fromkeys(str(table.path) for table in tables))
    return Corpus(clips, f"{listed(paths, 3 if len(paths) <= 3 else 1)} ({', '.join(columns)})", scales)


def _without_tables(data: Path, hints: Hints, search: TableSearch, note: Note) -> Corpus:
    """Read the labels from the paths. If that fails and a table was refused, that table's error is raised instead."""
    refusals = search.refusals
    beside = [path for path in refusals if data in (path, path.parent)]
    if refusals and (data.is_file() or hints.columns or hints.scales):
        raise next(iter(refusals.values()))
    if hints.columns:
        raise UsageError(f'"{data}" holds no table. Leave out --column.')

    try:
        corpus = read_paths(data, hints.media.find(data), "", note)
    except MonitorError:
        if beside:
            raise refusals[beside[0]] from None
        raise
    used = {table.path for table in search.side_tables}
    if unused := [path.name for path in beside if path not in used]:
        note(f"No labels were read from {listed(unused, 4)}. To see why, give one as DATA.")
    return corpus


def _renamed(clips: Sequence[Clip], renames: Mapping[str, str]) -> list[Clip]:
    """Apply --rename. A clip whose class is renamed to nothing is left out, whatever ratings it has."""
    new_names = {emotion_of(old): emotion_of(new) for old, new in renames.items()}
    classes = sorted({clip.emotion for clip in clips} - {""})
    for old in new_names:
        if old not in classes:
            raise UsageError(f'--rename: there is no class "{old}". {suggest(old, classes)}')
    kept = [clip for clip in clips if new_names.get(clip.emotion) != ""]
    return [clip._replace(emotion=new_names.get(clip.emotion, clip.emotion)) for clip in kept]


def _labelled(clips: Sequence[Clip], data: Path, note: Note) -> list[Clip]:
    labelled = [clip for clip in clips if clip.is_labelled]
    if not labelled:
        raise MonitorError(f'"{data}" lists no labelled clip. Fill in the emotion or the ratings.')
    if len(labelled) < len(clips):
        note(f"{len(clips) - len(labelled)} clip(s) have no label, and are left out.")
    return labelled
