"""After an event: tells the flood that swells behind a bore from the true bore that follows a false alarm.

There is one bore to a tide, so the surer the last event was, the more a new one has to show. Levels count only
where that event raised them, which it does not under automatic gain control.
"""

from dataclasses import dataclass

FLOOD_S = 1800.0  # from the end of an event, for which the guard holds
CONVINCING = 0.9  # an event that reached this score was very likely the bore
OUTDO_ODDS = 3.0  # a new event outdoes the last with so many times its odds
CERTAIN = 0.99  # this score is enough once the river is calm, or the time for a swell is over
SWELLING_S = 480.0  # that time, from the passage. Once both hold, a convincing score is enough
AS_LOUD_DB = 2.0  # a flood stays further under its front than this
NEW_RISE_DB = 6.0  # a sound as loud as the last event is a new one only if it has risen by this much

# A river that is back at its earlier level for CALM_S has no flood. Its own level wanders, so a little more counts too.
CALM_DB = 3.0
CALM_SHARE = 0.25  # of the last event's rise, where that is more
CALM_S = 60.0
DEAD_DB = 10.0  # this far under its earlier level, it is the microphone that has gone quiet


def with_odds(score: float, factor: float) -> float:
    """The probability whose odds are `factor` times those of `score`."""
    return score * factor / (1 + score * (factor - 1))


@dataclass
class FloodGuard:
    """What is remembered of the last event, to set the score that the next one needs."""

    until_s: float
    passage_s: float  # the last event's
    score: float  # the last event's highest
    before_db: float  # the level before it
    peak_db: float | None  # its loudest level, if it raised the level
    low_db: float  # the lowest level since
    calm_since_s: float | None = None  # since when the level has been back at `before_db`
    calmed_s: float | None = None  # when that had lasted

    @property
    def _calm_db(self) -> float:
        """The level under which the river is calm."""
        rise_db = 0.0 if self.peak_db is None else self.peak_db - self.before_db
        return self.before_db + max(CALM_DB, CALM_SHARE * rise_db)

    def follow(self, now_s: float, level_db: float) -> None:
        """Take the next window's level."""
        is_dead = level_db < self.before_db - DEAD_DB
        if not is_dead:
            self.low_db = min(self.low_db, level_db)
        if self.calmed_s is not None:
            return
        if is_dead or level_db >= self._calm_db:
            self.calm_since_s = None
        elif self.calm_since_s is None:
            self.calm_since_s = now_s
        elif now_s - self.calm_since_s >= CALM_S:
            self.calmed_s = now_s

    def least_score(self, now_s: float, level_db: float, *, is_due: bool) -> float:
        """The score that a new alert needs. A bore `is_due` if a table or forecast has one still to come now."""
        if is_due and self.score >= CONVINCING:  # the last event came at the wrong time, so it may have been false
            return CONVINCING
        if self.peak_db is not None and level_db >= max(self.peak_db - AS_LOUD_DB, self.low_db + NEW_RISE_DB):
            return min(self.score, CONVINCING)
        least = with_odds(self.score, OUTDO_ODDS)
        is_calm = self.calmed_s is not None
        is_past_swelling = now_s >= self.passage_s + SWELLING_S
        if is_calm and is_past_swelling:
            return min(least, CONVINCING)
        if is_calm or is_past_swelling:
            return min(least, CERTAIN)
        return least

    def discard(self, since_s: float) -> None:
        """Forget the levels since then, which came from a faulty microphone."""
        if self.peak_db is not None:
            self.low_db = self.peak_db  # the next level replaces it
        self.calm_since_s = None
        if self.calmed_s is not None and self.calmed_s >= since_s:
            self.calmed_s = None
