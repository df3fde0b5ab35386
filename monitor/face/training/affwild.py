"""Valence and arousal for every frame, in the layouts of Aff-Wild and Aff-Wild2.

Aff-Wild has `valence/NAME.txt` and `arousal/NAME.txt`, with a value a line. Aff-Wild2 has one `NAME.txt` with the
header `valence,arousal`, in which -5 marks a frame without a rating. Where it rates two people in a video, they are
`NAME_left.txt` and `NAME_right.txt`. In both, the video is `NAME.mp4` or `NAME.avi` in another folder.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.audio.finding import natural
from monitor.core.arrays import Doubles
from monitor.core.errors import MonitorError, UsageError
from monitor.core.pictures import PICTURE_S
from monitor.core.tables import Row, read_sheets
from monitor.emotion.training.corpus import Clip, Hints
from monitor.emotion.training.corpus.cells import number_of
from monitor.emotion.training.corpus.clip import Note, Scale, listed
from monitor.emotion.training.corpus.filling import with_speakers
from monitor.emotion.training.corpus.scales import SIGNED, as_text
from monitor.emotion.training.corpus.words import split_of
from monitor.face.records import MEASURES
from monitor.face.training.media import files_below, frame_times_s, is_video
from monitor.video.sampling import EARLY_S

UNRATED = -5
HEADINGS = ("valence", "arousal")  # of MEASURES
# Decoders differ on the last frames of a video, so its ratings may be this many more or fewer, or this share.
SLACK_FRAMES = 2
SLACK_SHARE = 0.002

_HEADER = re.compile(rb"\W*(valence\W+arousal|arousal\W+valence)[^\w\r\n]*[\r\n]", re.IGNORECASE)
_SIDE = re.compile(r"(.+)_(left|right)")


class FrameRatings(NamedTuple):
    """One person's ratings through a video."""

    times_s: Doubles  # (frames,): when each frame is shown
    values: Doubles  # (frames, 2): from −1 to 1, or NaN
    side: str = ""  # "left" or "right", if the video has two people
    delay_s: float = 0.0  # by which the ratings lag the video

    def at(self, starts_s: Doubles) -> Doubles:
        """(pictures, 2): the ratings of the frames that the pictures with these starts show."""
        slots_s = starts_s + self.delay_s - EARLY_S
        first_in_slot = np.searchsorted(self.times_s, slots_s)
        last_in_slot = np.searchsorted(self.times_s, slots_s + PICTURE_S) - 1
        values = self.values[np.minimum(first_in_slot, last_in_slot)]
        if self.delay_s:
            values[slots_s > self.times_s[-1]] = np.nan
        return values


def read(data: Path, hints: Hints, note: Note) -> list[tuple[Clip, FrameRatings]]:
    """Each rated person of each video. It is empty if DATA is not in either layout."""
    if not data.is_dir() or hints.layout or hints.columns:
        return []
    texts = []
    videos = []
    for path in files_below(data):
        if path.suffix.lower() in (".txt", ".csv"):
            texts.append(path)
        elif is_video(path):
            videos.append(path)
    annotations = _annotations(sorted(texts, key=natural))
    if not annotations:
        return []
    if hints.renames or hints.time_unit:
        raise UsageError("Ratings for every frame have no classes and no times. Leave out --rename and --time-unit.")
    if hints.audio:
        videos = list(filter(is_video, files_below(hints.audio)))
    by_name = defaultdict(list)
    for video in sorted(videos, key=natural):
        by_name[video.stem.casefold()].append(video)

    clips = []
    ratings = []
    read_from: dict[tuple[Path, str], Path] = {}
    for paths in annotations:
        video, side = _video_of(paths[0], by_name, data, hints.audio or data)
        if read_from.setdefault((video, side), paths[0]) != paths[0]:
            raise MonitorError(
                f'Both "{read_from[video, side]}" and "{paths[0]}" rate "{video}". '
                "Give the folder of one as DATA, and that of the videos with --videos."
            )
        times_s = frame_times_s(video)
        values = _fitted(_values(paths, hints), len(times_s), paths[0], video)
        clips.append(Clip(video, "", split=_split_of(paths[0], data)))
        ratings.append(FrameRatings(times_s, values, side, hints.delay_s))
    clips = with_speakers(clips, lambda _: None)
    _describe(clips, ratings, len(videos), note)
    return list(zip(clips, ratings, strict=True))


def _annotations(texts: Sequence[Path]) -> list[list[Path]]:
    """For each rated person: one file with both dimensions, or the valence's file and the arousal's."""
    annotations = []
    halves: dict[tuple[Path, str], dict[str, Path]] = defaultdict(dict)
    for path in texts:
        folder = path.parent.name.lower()
        if folder in HEADINGS and path.suffix.lower() == ".txt":
            halves[path.parent.parent, path.stem.casefold()][folder] = path
        elif _has_header(path):
            annotations.append([path])
    for by_heading in halves.values():
        for heading in set(HEADINGS) - set(by_heading):
            [other] = by_heading.values()
            lacking = other.parent.with_name(heading) / other.name
            raise MonitorError(f'There is "{other}", but no "{lacking}". Add that one, or remove the first.')
        annotations.append([by_heading[heading] for heading in HEADINGS])
    return annotations


def _has_header(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(_HEADER.match(file.read(200).replace(b"\0", b"")))  # the zeros are UTF-16's
    except OSError as error:
        raise MonitorError(f'Cannot read "{path}": {error.strerror}. Check the file, or remove it.') from None


def _split_of(path: Path, root: Path) -> str:
    return next(filter(None, map(split_of, reversed(path.relative_to(root).parent.parts))), "")


def _video_of(annotation: Path, by_name: dict[str, list[Path]], data: Path, folder: Path) -> tuple[Path, str]:
    """The video below `folder` that a file rates, and on which side of it the person is."""
    name = annotation.stem.casefold()
    side = ""
    if name not in by_name and (sided := _SIDE.fullmatch(name)):
        name = sided[1]
        side = sided[2]
    videos = by_name.get(name, [])
    if len(videos) > 1:
        videos = [video for video in videos if _split_of(video, folder) == _split_of(annotation, data)] or videos
    if not videos:
        raise MonitorError(
            f'"{annotation}" rates a video named "{name}", and there is none in "{folder}". '
            "Add it, remove its ratings, or give the videos' folder with --videos."
        )
    if len(videos) > 1:
        raise MonitorError(f'"{annotation}" may rate "{videos[0]}" or "{videos[1]}". Remove one, or give --videos.')
    return videos[0], side


def _values(paths: Sequence[Path], hints: Hints) -> Doubles:
    """(lines, 2): from −1 to 1, or NaN."""
    columns = {}
    for path in paths:
        rows = [row for sheet in read_sheets(path) for row in sheet.rows]
        headings = [path.parent.name.lower()]
        if len(paths) == 1:
            headings = re.findall("[a-z]+", " ".join(rows[0].cells).lower())
        if rows and re.search("|".join(HEADINGS), rows[0].cells[0], re.IGNORECASE):
            rows = rows[1:]
        numbers = np.array([_numbers(path, row, len(headings)) for row in rows]).reshape(-1, len(headings))
        for heading, column in zip(headings, numbers.T, strict=True):
            scale = hints.scales.get(MEASURES[HEADINGS.index(heading)]) or hints.scales.get("", SIGNED)
            columns[heading] = _signed(column, scale, path, rows)
    valence, arousal = (columns[heading] for heading in HEADINGS)
    if len(valence) != len(arousal):
        raise MonitorError(
            f'"{paths[0]}" has {len(valence)} ratings, and "{paths[1]}" {len(arousal)}. Give each one for every frame.'
        )
    return np.column_stack([valence, arousal])


def _numbers(path: Path, row: Row, count: int) -> list[float]:
    cells = row.cells
    if count == 1:
        cells = [",".join(filter(None, cells))]  # the comma of a single number is its decimal mark
    elif len(cells) == 1:
        cells = cells[0].split()
    try:
        if len(cells) >= count and not any(cells[count:]):
            return [number_of(cell) for cell in cells[:count]]
    except ValueError:
        pass
    wanted = "a number" if count == 1 else "a valence and an arousal"
    raise MonitorError(f'{path}, line {row.line}: "{",".join(row.cells)[:40]}" is not {wanted}. Correct it.')


def _signed(column: Doubles, scale: Scale, path: Path, rows: Sequence[Row]) -> Doubles:
    low, high = scale
    if low > UNRATED:
        column = np.where(column == UNRATED, np.nan, column)
    outside = np.flatnonzero((column < low) | (column > high))
    if len(outside):
        raise UsageError(
            f"{path}, line {rows[outside[0]].line}: the rating {column[outside[0]]:g} is not from {as_text(scale)}. "
            f"Write {UNRATED} for a frame without one, or state the scale, as in --scale=-10..10."
        )
    return 2 * (column - low) / (high - low) - 1


def _fitted(values: Doubles, frames: int, annotation: Path, video: Path) -> Doubles:
    """(frames, 2)."""
    if abs(len(values) - frames) > max(SLACK_FRAMES, SLACK_SHARE * frames):
        raise MonitorError(
            f'"{annotation}" rates {len(values)} frames, but "{video}" has {frames}. '
            "Give a line for every frame, and the video as it was rated, at its own frame rate."
        )
    fitted = np.full((frames, len(HEADINGS)), np.nan)
    fitted[: len(values)] = values[:frames]
    return fitted


def _describe(clips: Sequence[Clip], ratings: Sequence[FrameRatings], videos: int, note: Note) -> None:
    rated_videos = len({clip.path for clip in clips})
    frames = sum(len(one.values) for one in ratings)
    unrated = sum(int(np.isnan(one.values).all(axis=1).sum()) for one in ratings)
    note(f"Found {rated_videos} video(s) in Aff-Wild's layout, with {frames} frames, of which {unrated} are unrated.")
    if videos > rated_videos:
        note(f"{videos - rated_videos} video(s) have no ratings, and are left out.")
    people = sorted({clip.speaker for clip in clips if clip.has_speaker})
    if people:
        note(f"People are taken from the paths: {listed(people, 5)}.")
    else:
        note("Each video is taken as one person. If someone is in several, name those PERSON_ANYTHING.")
