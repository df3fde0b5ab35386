"""While a table or a forecast has a bore due, the threshold is lower, and a source that cannot hear reports that."""

import math
from collections.abc import Sequence
from typing import Any

from monitor.bore.classifier import Rule
from monitor.bore.flood import with_odds
from monitor.bore.tides import LEAD_S, TIDE_S
from monitor.pipeline.expectations import Expectation

SHARE_ON_TIME = 0.9  # of bores, which pass within their prediction's range
MAX_ODDS = 3.0  # going further multiplies the false alarms for a few more seconds of warning
MIN_DUE_MARGIN = -0.3  # other rising sounds often reach this, so no prediction lowers the threshold further
TROUBLE_LASTS_S = 15.0  # a source that reconnects sooner will still hear the bore


def odds_factor(expectation: Expectation) -> float:
    """How many times likelier a bore is while this one is due than at a random time."""
    due_s = expectation.latest - expectation.earliest + LEAD_S
    return min(max(SHARE_ON_TIME * TIDE_S / due_s, 1.0), MAX_ODDS)


def due_threshold(threshold: float, rule: Rule, expectation: Expectation) -> float:
    """The threshold while this bore is due: the score that then has the odds which `threshold` usually has."""
    lowered = with_odds(threshold, 1 / odds_factor(expectation))
    return min(threshold, max(lowered, rule.probability(MIN_DUE_MARGIN)))


class DueWatch:
    """The predicted bores that one source still waits for, and those reported as unwatched. Times are POSIX."""

    def __init__(self) -> None:
        self._heard: Expectation | None = None  # the time in which the last convincing bore passed
        self._told: Expectation | None = None  # the last bore that people were told cannot be heard
        self._troubled_since = math.inf

    def due(self, expectations: Sequence[Expectation], now: float) -> Expectation | None:
        """The prediction with the narrowest range, among those whose bores could be approaching now."""
        current = [one for one in expectations if one.earliest - LEAD_S <= now <= one.latest]
        waiting = [one for one in current if not _overlap(one, self._heard)]
        return min(waiting, key=lambda one: one.latest - one.earliest, default=None)

    def note_bore(self, alert: float, passage: float) -> None:
        """Stop waiting after a convincing bore. A doubtful one may be a false alarm, so it does not end the wait."""
        self._heard = Expectation(alert, passage)

    def is_unwatched(self, due: Expectation | None, now: float, *, can_hear: bool) -> bool:
        """Whether to tell people now that a bore is due and cannot be heard. They are told once of each bore."""
        self._troubled_since = math.inf if can_hear else min(self._troubled_since, now)
        if due is None or now - self._troubled_since < TROUBLE_LASTS_S:
            return False
        is_news = not _overlap(due, self._told)
        self._told = due
        return is_news

    def snapshot(self) -> dict[str, Any]:
        return {"heard": self._heard and list(self._heard), "told": self._told and list(self._told)}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._heard = snapshot["heard"] and Expectation(*snapshot["heard"])
        self._told = snapshot["told"] and Expectation(*snapshot["told"])


def _overlap(one: Expectation, other: Expectation | None) -> bool:
    return other is not None and one.earliest <= other.latest and other.earliest <= one.latest
