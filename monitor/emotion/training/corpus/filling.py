"""Filling in speakers, sexes and splits that the labels lack, from other tables and from the files' paths."""

import re
from collections.abc import Sequence
from pathlib import Path

from monitor.emotion.training.corpus import names
from monitor.emotion.training.corpus.clip import Clip, Note, listed
from monitor.emotion.training.corpus.locate import MediaFinder
from monitor.emotion.training.corpus.table import LabelTable
from monitor.emotion.training.corpus.words import emotion_of, is_emotion, sex_of, split_of

MIN_SPEAKERS_IN_NAMES = 3
_END_OF_PREFIX = re.compile(r"[-_ .]|(?<=\d)(?=[A-Za-z])")  # in "1001_a" and "03a01Fa"
_SPEAKER_FOLDER = re.compile(r"(?:actor|speaker|spk|subject|participant)[-_ ]?\d+", re.IGNORECASE)


def with_side_tables(clips: Sequence[Clip], tables: Sequence[LabelTable], finder: MediaFinder) -> list[Clip]:
    """Fill in the clips from tables that give files' speakers, sexes or splits, or speakers' sexes."""
    by_file: dict[Path, Clip] = {}
    sexes: dict[str, str] = {}
    for table in tables:
        if "file" not in table.columns:
            sexes |= dict(zip(table.texts("speaker"), table.texts("sex", sex_of), strict=True))
            continue
        table.locate_files(finder)
        rows = zip(table.files, table.texts("speaker"), table.texts("sex", sex_of), table.splits(), strict=True)
        for path, speaker, sex, split in rows:
            by_file[path] = _filled(Clip(path, speaker, sex=sex, split=split), by_file.get(path))
    filled = [_filled(clip, by_file.get(clip.path)) for clip in clips]
    return [clip._replace(sex=clip.sex or sexes.get(clip.speaker, "")) for clip in filled]


def _filled(clip: Clip, other: Clip | None) -> Clip:
    if other is None:
        return clip
    return clip._replace(
        speaker=clip.speaker or other.speaker, sex=clip.sex or other.sex, split=clip.split or other.split
    )


def with_speakers(clips: Sequence[Clip], note: Note) -> list[Clip]:
    """Give each clip a speaker. A file whose speaker cannot be found counts as a speaker of its own."""
    files = list(dict.fromkeys(clip.path for clip in clips if not clip.speaker))
    if not files:
        return list(clips)
    if any(clip.speaker for clip in clips):
        speakers = _like_the_others(clips, files)
        unknown = [str(path) for path in files if path not in speakers]
        if unknown:
            note(
                f"Warning: {len(unknown)} file(s) have no speaker, so each counts as a speaker of its own, "
                f"and may share a voice with the other side of a split: {listed(unknown, 3)}."
            )
    elif speakers := _from_paths(files, {clip.emotion for clip in clips}):
        note(f"No speakers are given, so they are taken from the paths: {listed(sorted(set(speakers.values())), 5)}.")
    elif len(files) < len(clips):
        note(
            "No speakers are given, so each recording is taken as one. If a voice is in several, add a speaker column."
        )
    else:
        note(
            "Warning: no speakers are given, so one voice may be on both sides of a split, "
            "which flatters a model. Add a speaker column, or name files SPEAKER_ANYTHING."
        )
    return [clip._replace(speaker=clip.speaker or speakers.get(clip.path, str(clip.path))) for clip in clips]


def _prefix(path: Path) -> str:
    return _END_OF_PREFIX.split(path.stem)[0].lower()


def _like_the_others(clips: Sequence[Clip], files: Sequence[Path]) -> dict[Path, str]:
    """These files' speakers, if each known speaker is how its file's name begins, or is its folder."""
    given = [clip for clip in clips if clip.speaker]
    speakers = {clip.speaker for clip in given}
    for part_of in (_prefix, lambda path: path.parent.name.lower()):
        if all(clip.speaker == part_of(clip.path) for clip in given):
            return {path: part_of(path) for path in files if part_of(path) in speakers}
    return {}


def _from_paths(files: Sequence[Path], emotions: set[str]) -> dict[Path, str]:
    """The files' speakers, from a corpus's names, folders such as "speaker_01", or how the names begin, or none."""
    named = names.read_names(files, [*names.UNAMBIGUOUS, "ravdess"]).clips
    if len(named) == len(files):
        return {path: clip.speaker for path, clip in named.items()}
    if all(_SPEAKER_FOLDER.fullmatch(path.parent.name) for path in files):
        return {path: path.parent.name.lower() for path in files}

    prefixes = {path: _prefix(path) for path in files}
    distinct = set(prefixes.values())
    are_shared = MIN_SPEAKERS_IN_NAMES <= len(distinct) <= len(files) / 2
    are_labels = all(emotion_of(word) in emotions or is_emotion(word) or split_of(word) for word in distinct)
    return prefixes if are_shared and not are_labels else {}


def with_splits(clips: Sequence[Clip], root: Path) -> list[Clip]:
    """Take the splits from folders such as "train" or names such as "dev_1.wav", if all have one and no table did."""
    if any(clip.split for clip in clips):
        return list(clips)
    splits = {}
    for path in dict.fromkeys(clip.path for clip in clips):
        folders = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
        splits[path] = next(filter(None, map(split_of, [*folders, _prefix(path)])), "")
        if not splits[path]:
            return list(clips)
    return [clip._replace(split=splits[clip.path]) for clip in clips]
