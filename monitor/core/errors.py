"""Errors that a user can mend. Each message names the cause and the remedy, on one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class MonitorError(Exception):
    """Something failed: a device, a file or a model."""

    exit_status = 1


class UsageError(MonitorError):
    """The command line or the settings are wrong."""

    exit_status = 2


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence that offers the nearest known word. When none is near: `otherwise`, or all of them."""
    names = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), names, n=1, cutoff=0.55)
    if nearest:
        return f'Did you mean "{names[nearest[0]]}"?'
    return otherwise or f"Choose from: {', '.join(names.values())}."
