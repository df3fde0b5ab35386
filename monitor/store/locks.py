"""Keeping two stations on one store from raising the same alert, or storing the same event."""

from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from monitor.store import checkpoints

WAIT_S = 1.0  # for `monitor doctor`, which holds a lock for an instant to see whether it is free


def _claim(store: Path, path: Path, held: ExitStack, wait_s: float) -> bool:
    """False if another process holds the lock. The system frees it when a process dies."""
    try:
        checkpoints.make_folder(store)
        held.enter_context(FileLock(path, mode=0o600, thread_local=False).acquire(timeout=wait_s))
    except Timeout:
        return False
    except (OSError, NotImplementedError):
        return True  # a store that cannot be written must not silence the station
    return True


def claim_hooks(store: Path, held: ExitStack) -> bool:
    """Become the one station that delivers this store's alerts, until `held` is closed."""
    return _claim(store, store / checkpoints.FOLDER / "hooks.lock", held, WAIT_S)


def claim_source(store: Path, source: str, held: ExitStack) -> bool:
    """Become the one station that stores this source's records, until `held` is closed."""
    return _claim(store, checkpoints.path_of(store, source, ".lock"), held, WAIT_S)


def is_running(store: Path, source: str) -> bool:
    """Whether a station is listening to this source now."""
    with ExitStack() as held:
        return not _claim(store, checkpoints.path_of(store, source, ".lock"), held, 0)
