"""Which of a folder's files have changed, at a cost that hardly grows with their number."""

import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from monitor.audio.finding import is_audio_name, is_searched_folder
from monitor.audio.live.folder.part import Stamp

RECENT_FILES = 64  # those that changed last are looked at in every poll
SWEPT_FILES = 100  # and so many of the others, in turn
LISTED_FILES = 500  # a poll, on average, in folders that show no change: some file systems never show one
COARSE_POLLS = 5  # a folder's time of change may be too coarse to show a second change for so many polls


@dataclass
class _Directory:
    """One directory, as it was last listed."""

    changed_ns: int | None = None
    polls_to_list: int = 0
    files: set[str] = field(default_factory=set)
    directories: list[str] = field(default_factory=list)


class Listing:
    """The audio files at any depth below a folder. Names are relative to it."""

    def __init__(self, folder: Path) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.exists = True
        self._root = os.path.join(folder, "")  # noqa: PTH118 (a Path for each of a year's files is slow)
        self._directories: dict[str, _Directory] = {}
        self._recent: deque[str] = deque(maxlen=RECENT_FILES)
        self._unswept: list[str] = []
        self._polls_since_listing = 0

    def poll(self) -> list[str]:
        """The files that are new or have changed since the last poll."""
        self._polls_since_listing += 1
        lists_all = self._polls_since_listing * LISTED_FILES >= len(self.stamps)
        if lists_all:
            self._polls_since_listing = 0
        names = list(self._walk("", lists_all))
        self.exists = "" in self._directories

        if not self._unswept:
            self._unswept = list(self.stamps)
        names += self._unswept[-SWEPT_FILES:]
        del self._unswept[-SWEPT_FILES:]
        names += self._recent

        changed = [name for name in dict.fromkeys(names) if self._has_changed(name)]
        changed.sort(key=lambda name: self.stamps[name].changed_ns)
        for name in changed[-RECENT_FILES:]:
            if name in self._recent:
                self._recent.remove(name)
            self._recent.append(name)
        return changed

    def _has_changed(self, name: str) -> bool:
        try:
            status = os.stat(self._root + name)  # noqa: PTH116
        except OSError:
            self.stamps.pop(name, None)
            return False
        before = self.stamps.get(name)
        self.stamps[name] = Stamp(status.st_size, status.st_mtime_ns, status.st_ino)
        return self.stamps[name] != before

    def _walk(self, prefix: str, lists_all: bool) -> Iterator[str]:
        """The files that are not yet known, in this directory and below. `prefix` is empty or ends in a separator."""
        directory = self._directories.setdefault(prefix, _Directory())
        try:
            changed_ns = os.stat(self._root + prefix).st_mtime_ns  # noqa: PTH116
            if changed_ns != directory.changed_ns:
                directory.polls_to_list = 1 if directory.changed_ns is None else COARSE_POLLS
                directory.changed_ns = changed_ns
            if lists_all or directory.polls_to_list:
                directory.polls_to_list = max(directory.polls_to_list - 1, 0)
                yield from self._list(prefix, directory)
        except OSError:
            self._drop(prefix)
            return
        for inner in directory.directories:
            yield from self._walk(inner, lists_all)

    def _list(self, prefix: str, directory: _Directory) -> set[str]:
        files = set()
        directories = []
        with os.scandir(self._root + prefix) as entries:
            for entry in entries:
                name = prefix + entry.name
                if name in directory.files:
                    files.add(name)
                elif entry.is_dir(follow_symlinks=False):
                    if is_searched_folder(entry.name):
                        directories.append(name + os.sep)
                elif is_audio_name(entry.name):
                    files.add(name)
        for name in directory.files - files:
            self.stamps.pop(name, None)
        for inner in set(directory.directories).difference(directories):
            self._drop(inner)
        directory.files = files
        directory.directories = directories
        return files.difference(self.stamps)

    def _drop(self, prefix: str) -> None:
        directory = self._directories.pop(prefix, _Directory())
        for name in directory.files:
            self.stamps.pop(name, None)
        for inner in directory.directories:
            self._drop(inner)
