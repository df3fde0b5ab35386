"""Results that are kept for a later run, in the user's cache folder."""

import warnings
from contextlib import suppress
from datetime import timedelta
from typing import Any

import platformdirs

from monitor import __version__

FORMAT = 5  # results are pickled, so this goes up whenever a cached type moves or changes
MAX_BYTES = 4 << 30
MAX_AGE = timedelta(days=30)


def _stored(key: str, cache_format: int, value: object = None) -> object:
    """joblib caches calls. Called with a value, this stores it; called without, it finds it again."""
    return value


class Cache:
    """Results by key. Another version's are never read. Where the folder cannot be written, nothing is kept."""

    def __init__(self, name: str) -> None:
        from joblib import Memory

        self._memory = None
        self._stored = None
        with suppress(OSError):
            self._memory = Memory(platformdirs.user_cache_path("monitor") / f"{name}-{__version__}", verbose=0)
            self._stored = self._memory.cache(_stored, ignore=["value"])

    def has(self, key: str) -> bool:
        return self._stored is not None and self._stored.check_call_in_cache(key, FORMAT)

    def get(self, key: str) -> Any:
        """The result, or None if it has gone or is damaged."""
        return self._stored(key, FORMAT) if self._stored else None

    def put(self, key: str, value: object) -> None:
        if self._stored:
            with suppress(OSError), warnings.catch_warnings(action="ignore"):
                self._stored.call(key, FORMAT, value)

    def trim(self) -> None:
        """Delete what is old, and then the least used until the rest fits."""
        if self._memory:
            with suppress(OSError):
                self._memory.reduce_size(MAX_BYTES, age_limit=MAX_AGE)
