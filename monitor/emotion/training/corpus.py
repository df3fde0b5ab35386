"""Labelled speech: a CSV of files, or a folder per emotion. See docs/emotion-training.md."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from monitor.audio.file import find_audio
from monitor.core.errors import MonitorError, UsageError
from monitor.core.files import Row, read_rows
from monitor.emotion.norms import DIMENSIONS, canonical

_COLUMNS = {
    "file": "file filename filepath path audio wav clip",
    "emotion": "emotion label class category",
    "speaker": "speaker speakerid actor subject participant",
    "sex": "sex gender",
    "language": "language",
    "pleasure": "pleasure valence p v",
    "arousal": "arousal activation a",
    "dominance": "dominance d",
}
_UNRATED = ("", "na", "n/a", "nan", "-")


class Clip(NamedTuple):
    path: Path
    speaker: str
    emotion: str = ""
    pad: tuple[float, ...] = (math.nan,) * 3  # from −1 to 1, where people rated it
    sex: str = ""
    language: str = ""


def read_corpus(data: Path, scale: tuple[float, float] | None, warn: Callable[[str], None]) -> list[Clip]:
    """`scale` is the lowest and highest rating that PAD columns could hold."""
    if not data.exists():
        raise MonitorError(f'There is no "{data}". Give a CSV of files, or a folder with a subfolder per emotion.')
    tables = (
        [data] if data.is_file() else [path for path in sorted(data.glob("[!.]*")) if path.suffix.lower() == ".csv"]
    )
    if len(tables) > 1:
        raise MonitorError(f'"{data}" holds several CSV files. Give the one with the labels.')
    clips = _from_table(tables[0], scale) if tables else _from_folders(data)
    if not all(clip.speaker for clip in clips):
        names = [re.split(r"[-_ .]|(?<=\d)(?=[A-Za-z])", clip.path.stem)[0] for clip in clips]
        # Names that begin with the emotion, or are all different, show no speaker.
        told = 3 <= len(set(names)) <= len(clips) / 2 and not {canonical(name) for name in names} <= {
            clip.emotion for clip in clips
        }
        warn(
            f"No speakers are given, so file names are taken to begin with them: {', '.join(sorted(set(names))[:5])}"
            if told
            else "Warning: no speakers are given, so one voice may be on both sides of a split, "
            "which flatters a model. Add a speaker column, or name files SPEAKER_ANYTHING."
        )
        clips = [
            clip._replace(speaker=name if told else str(clip.path)) for clip, name in zip(clips, names, strict=True)
        ]
    return clips


def _from_folders(data: Path) -> list[Clip]:
    clips = []
    for path in find_audio(data):
        *folders, _ = path.relative_to(data).parts
        if not folders:
            raise MonitorError(
                f'"{path}" has no label. Move it to a folder named for its emotion, or list it in a CSV.'
            )
        clips.append(Clip(path, "".join(folders[1:2]), canonical(folders[0])))
    return clips


def _from_table(path: Path, scale: tuple[float, float] | None) -> list[Clip]:
    rows = read_rows(path)
    index, columns = next(
        ((i, found) for i, row in enumerate(rows) if len(found := _columns(row)) > 1 and "file" in found), (0, {})
    )
    if not columns.keys() & {"emotion", *DIMENSIONS}:
        raise MonitorError(
            f'"{path}" needs a header with "file", and "emotion" or "pleasure", "arousal" and "dominance".'
        )
    clips = []
    for row in rows[index + 1 :]:
        cells = {name: "".join(row.cells[column : column + 1]) for name, column in columns.items()}
        audio = path.parent / cells["file"].replace("\\", "/")
        if not audio.is_file():
            raise MonitorError(
                f'{path}, line {row.line}: there is no file "{cells["file"]}". Paths start from the CSV\'s folder.'
            )
        pad = tuple(_rating(f"{path}, line {row.line}", cells.get(name, ""), scale) for name in DIMENSIONS)
        speaker, sex, language = (cells.get(name, "").lower() for name in ("speaker", "sex", "language"))
        clips.append(Clip(audio, speaker, canonical(cells.get("emotion", "")), pad, sex, language))
    ratings = [value for clip in clips for value in clip.pad if not math.isnan(value)]
    if ratings and scale is None and min(ratings) >= 0:
        raise UsageError(
            f'The ratings in "{path}" may be from 0 to 1, or from −1 to 1. Add --scale 0-1 or --scale=-1..1.'
        )
    if not ratings and not any(clip.emotion for clip in clips):
        raise MonitorError(f'"{path}" lists no labelled clip. Fill in the emotion or the ratings.')
    return clips


def _columns(row: Row) -> dict[str, int]:
    """Each column's place, under the first of its names that the row has."""
    headings = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in row.cells]
    found = {
        name: [headings.index(word) for word in words.split() if word in headings] for name, words in _COLUMNS.items()
    }
    return {name: places[0] for name, places in found.items() if places}


def _rating(place: str, text: str, scale: tuple[float, float] | None) -> float:
    if text.lower() in _UNRATED:
        return math.nan
    try:
        value = float(normalize("NFKC", text).replace(",", ".").replace("−", "-"))
    except ValueError:
        raise MonitorError(f'{place}: the rating "{text}" is not a number. Correct it, or leave it empty.') from None
    low, high = scale or (-1, 1)
    if not low <= value <= high:
        raise UsageError(
            f"{place}: the rating {text} is not from {low:g} to {high:g}. State the scale, as in --scale 1-9."
        )
    return 2 * (value - low) / (high - low) - 1
