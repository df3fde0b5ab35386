"""Errors that a user can mend. Each message names the cause and the remedy, on one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class MonitorError(Exception):
    """Something failed: a device, a file or a model."""

    exit_status = 1


class UsageError(MonitorError):
    """The command line or the settings are wrong."""

    exit_status = 2


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or all of them when none is near."""
    known = list(known)
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from: {', '.join(known)}."
