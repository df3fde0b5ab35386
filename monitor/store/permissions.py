"""Making a store private, if an earlier monitor left it readable by others."""

import re
from contextlib import suppress
from pathlib import Path

from monitor.config.schema import Store
from monitor.core import private
from monitor.store import clipfiles, database

_PARTIAL = re.compile(r"\.(.+)\.\d+\.partial")  # a file that was being written
_OWN_NAMES = {
    "clips": clipfiles.NAME,
    "recent": clipfiles.NAME,
    "state": re.compile(r"[0-9a-f]{12}\.(json|lock)|hooks\.lock|unsaved-\d+\.\w+|reviewed|web\.key"),
}
_PROFILE = re.compile(r".+\.json")


def tighten_store(store: Path) -> None:
    """The store's own folder is left as it is, since it may be a home or a project. So is any file that is not ours."""
    for name in (*database.FILES, "calibration.json"):
        private.tighten(store / name)
    for name, own_names in _OWN_NAMES.items():
        _tighten_folder(store / name, own_names)
    _tighten_folder(Store().path / "profiles", _PROFILE)  # they are in the data folder, wherever the store is


def _tighten_folder(folder: Path, own_names: re.Pattern[str]) -> None:
    """Our files in it, and the folder too if it holds nothing else."""
    with suppress(OSError):
        paths = list(folder.iterdir())
        ours = [path for path in paths if own_names.fullmatch(_final_name(path))]
        for path in ours:
            private.tighten(path)
        if len(ours) == len(paths):
            private.tighten(folder)


def _final_name(path: Path) -> str:
    partial = _PARTIAL.fullmatch(path.name)
    return partial[1] if partial else path.name
