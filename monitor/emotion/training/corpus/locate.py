"""Finding the audio or video files that a table lists."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from monitor.audio.finding import natural
from monitor.core.errors import MonitorError
from monitor.emotion.training.corpus.media import AUDIO, Media
from monitor.emotion.training.corpus.words import folded

_LOSSLESS = (".wav", ".flac")
_ABSOLUTE = re.compile(r"/|[a-z]:/", re.IGNORECASE)


def best_copy(copies: Sequence[Path]) -> Path:
    """The best of some files that hold one recording: a lossless one, in the shallowest folder."""
    return min(copies, key=lambda path: (path.suffix.lower() not in _LOSSLESS, len(path.parts), natural(path)))


def bare_name(name: str, media: Media = AUDIO) -> str:
    """The name in lower case, and without its suffix if that is one of the media's."""
    return folded(name.rpartition(".")[0] if media.is_name(name) else name)


class MediaFinder:
    """The audio, or other media, below one folder. It is searched only for a file that is not where its table says."""

    def __init__(self, folder: Path, media: Media) -> None:
        self.folder = folder
        self.media = media

    @cached_property
    def by_name(self) -> dict[str, list[Path]]:
        """All of the files, by `bare_name`."""
        files = defaultdict(list)
        for path in map(Path, sorted(self.media.below(self.folder))):
            files[bare_name(path.name, self.media)].append(path)
        return dict(files)

    def find(self, cell: str, starts: Sequence[Path], near: Path | None = None) -> Path:
        """The file at this path from one of the `starts`, or else the one file whose path ends so.

        Case and suffix may then differ, and of several files, those in the folder `near` are preferred. The caller puts
        the table's name and line before an error's message.
        """
        written = cell.replace("\\", "/")
        for start in starts:
            if _is_file(start / written):
                return start / written
        *folders, name = folded(written).split("/")
        named = self.by_name.get(bare_name(name, self.media), [])
        matches = self._below(named, folders, bool(_ABSOLUTE.match(written)))
        matches = [path for path in matches if folded(path.name) == name] or matches
        matches = [path for path in matches if path.parent == near] or matches
        if not matches:
            raise MonitorError(
                f'there is no file "{cell}" in "{self.folder}". '
                f"Correct it, or give the {self.media.name}'s folder with {self.media.flag}."
            )
        if len({path.suffix.lower() for path in matches}) < len(matches):
            raise MonitorError(
                f'"{cell}" may be "{matches[0]}" or "{matches[-1]}". '
                f"Give its path, or its folder with {self.media.flag}."
            )
        return best_copy(matches)

    def _below(self, paths: list[Path], folders: list[str], is_absolute: bool) -> list[Path]:
        """The paths in these folders. One from another computer need only end with the folders that are here."""
        wanted = [folder for folder in folders if folder not in ("", ".", "..")]
        matches = []
        for path in paths:
            own = [folded(part) for part in path.relative_to(self.folder).parent.parts]
            if _ends_with(own, wanted) or (is_absolute and _ends_with(wanted, own)):
                matches.append(path)
        return matches


def _ends_with(parts: list[str], end: list[str]) -> bool:
    return parts[max(len(parts) - len(end), 0) :] == end


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # the cell is too long to be a name
        return False
