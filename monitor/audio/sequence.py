"""Files laid end to end without their pauses, as Raven shows them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from monitor.audio.file import FileSource
from monitor.core.errors import MonitorError


class FileSequence:
    """A file is opened only when its length is needed."""

    def __init__(self, paths: Sequence[Path], length_s: Callable[[Path], float] | None = None) -> None:
        """`length_s` measures a file that is not read for its audio."""
        self._length_s = length_s or _length_s
        self.paths = paths
        self._numbers = {path: number for number, path in enumerate(paths)}
        self._starts_s = [0.0]  # of the first few files

    def __contains__(self, path: Path) -> bool:
        return path in self._numbers

    def start_s(self, path: Path) -> float:
        return self._start_s(self._numbers[path])

    def end_s(self, path: Path) -> float:
        return self._start_s(self._numbers[path] + 1)

    def after(self, path: Path) -> Path | None:
        number = self._numbers[path] + 1
        return self.paths[number] if number < len(self.paths) else None

    def file_at(self, at_s: float) -> Path:
        """The last one, if the second lies beyond them all."""
        return next((path for path in self.paths[:-1] if at_s < self.end_s(path)), self.paths[-1])

    def _start_s(self, number: int) -> float:
        for path in self.paths[len(self._starts_s) - 1 : number]:
            self._starts_s.append(self._starts_s[-1] + self._length_s(path))
        return self._starts_s[number]


def _length_s(path: Path) -> float:
    """As it is stored. A file that cannot be read has none, and whatever reads its audio says why."""
    try:
        source = FileSource(path, as_stored=True, growing=True)
        length = source.length or max((start + len(samples) for start, samples in source.blocks()), default=0)
    except MonitorError:
        return 0.0
    return length / source.rate_hz
