"""The chance that what one or two stations have heard is a bore. Each piece of evidence multiplies the odds."""

import math
from collections.abc import Iterable

from monitor.river.chain import Chain
from monitor.river.facts import Detection

BORE_ODDS = 0.7  # a station finds about 1.4 bores a day, and raises about 2 false alarms
SILENCE = 1 / 3  # for each healthy station that heard nothing. It is more than one's misses, since they go together
USUAL_SCORE_ODDS = 5.0  # an event whose best score has these odds is as likely to be either
MAX_SCORE_FACTOR = 4.0


def chance(chain: Chain, timings: Iterable[float | None], now: float) -> float:
    """The probability that the chain is a bore.

    `timings` are likelihood ratios from `rhythm.py`. The highest counts, so a wrong table cannot hide a regular bore.
    """
    timing = max((one for one in timings if one is not None), default=1.0)
    silences = chain.silences_behind() + chain.silences(now)
    scores = math.prod(map(_by_score, chain.detections[-chain.strength :]))
    odds = BORE_ODDS * timing * SILENCE**silences * scores * math.exp(max(chain.score, 0))
    return odds / (1 + odds)


def _by_score(detection: Detection) -> float:
    """The likelihood ratio of a detection's score. An open event's score says nothing yet, and gives 1."""
    if detection.passage is None:
        return 1.0
    odds = detection.score / max(1 - detection.score, 1e-6)
    return min(max(odds / USUAL_SCORE_ODDS, 1 / MAX_SCORE_FACTOR), MAX_SCORE_FACTOR)
