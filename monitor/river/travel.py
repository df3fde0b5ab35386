"""How long a bore takes over each reach: a stated prior, and a Kalman filter that learns from each tide.

A reach lies between two neighbouring places. The logarithm of one bore's time over one reach is the sum of the reach's
own mean, and of three random parts: one for the whole tide, one that drifts along the river, and one for that reach
alone. The means, their covariance and the size of each random part are all learnt.

Only a leg, from one detection to the next, is ever observed. It spans several reaches where a place has no microphone
or missed the bore, and then says nothing of how the time is shared among them. The covariance keeps track of that.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monitor.core.arrays import Doubles, Flags
from monitor.river.course import Course
from monitor.river.facts import Detection
from monitor.river.outlook import Fix, Outlook

# The prior's spread, shared between the river as a whole and each stretch of it.
RIVER_SHARE = 0.72
STRETCH_SHARE = 0.62
STRETCH_KM = 5.0  # over which the typical speed changes

# Standard deviations, until they have been learnt. All but the last are of the logarithm of a time.
TIDE_SPREAD = 0.11
DRIFT_SPREAD = 0.04
DRIFT_KM = 20.0
REACH_SPREAD = 0.035  # over STRETCH_KM
PASSAGE_ERROR_S = 5.0
PRIOR_WEIGHT = 3.0  # they count as this many observations

WARNING_S = 60.0  # from an alert to its passage, until a place's own has been learnt
WARNING_SPREAD_S = 40.0
MAX_WARNING_S = 600.0

MEMORY = 0.98  # of the spreads and the warnings, from one tide to the next
BED_CHANGE = 0.004  # of a reach's mean in one tide, as sandbanks move
SURPRISE = 4.0  # standard deviations. A leg that is further out is not learnt from, until it comes again
MIN_LEG_ERRORS = 4.0  # a leg must last this many times the error of its timing to say anything of speed
MAX_SKEW = 0.5


class _Legs(NamedTuple):
    """The legs between some fixes of one bore."""

    starts: list[int]  # places
    ends: list[int]
    taken_s: Doubles  # (legs,)
    timing: Doubles  # (legs, legs): the covariance of the logarithm of `taken_s` that the fixes' errors give


class TravelTimes:
    """What is known of one river's reaches."""

    def __init__(self, course: Course) -> None:
        self.tides = 0  # that have been learnt from
        length_km = np.maximum(np.diff(course.km), 1e-3)  # (reaches,)
        middle_km = (course.km[1:] + course.km[:-1]) / 2
        apart_km = np.abs(middle_km[:, None] - middle_km)  # (reaches, reaches), as all covariances here

        self._stretches = np.exp(-apart_km / STRETCH_KM)
        self._means = np.log(1000 * length_km / course.typical_m_s)
        self._covariance = course.spread**2 * (RIVER_SHARE**2 + STRETCH_SHARE**2 * self._stretches)

        self._shapes = [np.ones_like(apart_km), np.exp(-apart_km / DRIFT_KM), np.diag(STRETCH_KM / length_km)]
        self._prior_variances = np.square([TIDE_SPREAD, DRIFT_SPREAD, REACH_SPREAD, PASSAGE_ERROR_S])
        self._squares = np.zeros(4)  # of each random part, summed over the tides
        self._counts = np.zeros(4)  # the degrees of freedom in those sums

        self._warning_s = np.full(len(course), WARNING_S)
        self._warning_variance = np.full(len(course), WARNING_SPREAD_S**2)
        self._warning_count = np.ones(len(course))
        self._prepare()

    def typical_s(self, start: int, end: int) -> float:
        """From one place to another, on an average tide."""
        return float(self._elapsed_s[end] - self._elapsed_s[start])

    def fix(self, place: int, detection: Detection) -> Fix:
        """Until the passage is known, it is taken to follow the alert as it usually does at this place."""
        if detection.passage is not None:
            return Fix(place, detection.passage, self._passage_error_s)
        variance = self._warning_variance[place] * (1 + 1 / self._warning_count[place]) + self._passage_error_s**2
        return Fix(place, detection.alert + float(self._warning_s[place]), float(np.sqrt(variance)))

    def outlook(self, path: Sequence[Fix]) -> Outlook:
        """For a bore that has come this way. Each reach's time is scaled by what the legs so far say of it."""
        front = path[-1]
        joint = self._joint
        typical_s = np.maximum(self._elapsed_s - self._elapsed_s[front.place], 1.0)
        variance = joint.diagonal() - 2 * joint[front.place] + joint[front.place, front.place] + front.error_s**2
        passed = front.time
        slowness = np.ones(len(typical_s))

        fixes = self._far_enough(_thinned(path))
        if len(fixes) > 1:
            legs = _legs(fixes)
            legs_s = self._elapsed_s[legs.ends] - self._elapsed_s[legs.starts]
            with_places = (joint[legs.ends] - joint[legs.starts]) / legs_s[:, None]  # (legs, places)
            among_legs = (with_places[:, legs.ends] - with_places[:, legs.starts]) / legs_s
            inverse = np.linalg.inv(among_legs + legs.timing)
            weights = inverse @ np.log(legs.taken_s / legs_s)

            with_travel = with_places - with_places[:, front.place, None]
            slowness = np.exp(np.clip(weights @ with_travel / typical_s, -1.5, 1.5))
            with_front = front.error_s**2 / legs.taken_s[-1]  # a late fix also makes the last leg seem slow
            passed -= with_front * weights[-1]
            with_travel[-1] -= with_front
            variance = variance - (with_travel * (inverse @ with_travel)).sum(axis=0)

        travel_s = typical_s * slowness
        spread_s = np.sqrt(np.maximum(variance, 0) * slowness**2 + self._passage_error_s**2)
        return Outlook(passed + travel_s, spread_s, np.minimum(spread_s / travel_s, MAX_SKEW))

    def learn(self, path: Sequence[tuple[int, Detection]]) -> None:
        """Take one bore's detections in order, each with its place."""
        closed = [(place, detection) for place, detection in path if detection.passage is not None]
        for place, detection in closed:
            self._learn_warning(place, detection.time - detection.alert)
        fixes = self._far_enough([self.fix(place, detection) for place, detection in closed])
        if len(fixes) > 1:
            self._learn_legs(_legs(fixes))
            self._prepare()

    @property
    def _variances(self) -> Doubles:
        """(4,): of the tide's part, the drift, the reach's part and the timing of a passage."""
        return (PRIOR_WEIGHT * self._prior_variances + self._squares) / (PRIOR_WEIGHT + self._counts)

    def _prepare(self) -> None:
        """Work out the mean and the covariance of the next bore's time from the first place to each."""
        *variances, timing_variance = self._variances
        self._passage_error_s = float(np.sqrt(timing_variance))
        covariance = self._covariance + sum(map(np.multiply, variances, self._shapes))
        reach_s = np.exp(self._means)
        self._elapsed_s = np.concatenate([[0], np.cumsum(reach_s)])  # (places,)
        joint = (covariance * np.outer(reach_s, reach_s)).cumsum(axis=0).cumsum(axis=1)
        self._joint = np.pad(joint, ((1, 0), (1, 0)))  # (places, places), in seconds squared

    def _far_enough(self, path: Sequence[Fix]) -> list[Fix]:
        """The last fix, and those before it that leave every leg long enough to be timed."""
        kept = list(path[-1:])
        for fix in reversed(path[:-1]):
            after = kept[-1]
            leg_s = min(after.time - fix.time, self.typical_s(fix.place, after.place))
            if leg_s >= MIN_LEG_ERRORS * max(fix.error_s, after.error_s):
                kept.append(fix)
        return kept[::-1]

    def _learn_warning(self, place: int, warning_s: float) -> None:
        count = MEMORY * self._warning_count[place] + 1
        difference_s = min(warning_s, MAX_WARNING_S) - self._warning_s[place]
        self._warning_count[place] = count
        self._warning_s[place] += difference_s / count
        square = difference_s**2 * (1 - 1 / count)
        self._warning_variance[place] += (square - self._warning_variance[place]) / (count + 1)

    def _learn_legs(self, legs: _Legs) -> None:
        """One step of the filter. The sizes of the random parts follow MacKay's fixed-point rule."""
        reaches = np.arange(len(self._means))
        inside = (reaches >= np.array(legs.starts)[:, None]) & (reaches < np.array(legs.ends)[:, None])
        shares = inside * np.exp(self._means)  # (legs, reaches)
        typical_s = shares.sum(axis=1)
        shares /= typical_s[:, None]
        surprises = np.log(legs.taken_s / typical_s)

        parts = [size * shares @ shape @ shares.T for size, shape in zip(self._variances, self._shapes, strict=False)]
        parts.append(legs.timing)
        total = shares @ self._covariance @ shares.T + sum(parts)  # (legs, legs)
        usual, misfits = _usual_legs(total, surprises)

        if usual.any():
            among_usual = np.ix_(usual, usual)
            inverse = np.linalg.inv(total[among_usual])
            weights = inverse @ surprises[usual]
            squares = self._variances * [weights @ part[among_usual] @ weights for part in parts]
            self._squares = MEMORY * self._squares + squares
            self._counts = MEMORY * self._counts + [np.sum(inverse * part[among_usual]) for part in parts]

            with_legs = self._covariance @ shares[usual].T  # (reaches, legs)
            self._means = self._means + with_legs @ weights
            covariance = self._covariance - with_legs @ inverse @ with_legs.T
            self._covariance = (covariance + covariance.T) / 2
            self.tides += 1

        # Doubt the reaches of each surprising leg just enough for the same surprise to be believed next time.
        doubts = inside * (misfits / (SURPRISE - 1))[:, None]
        self._covariance = self._covariance + doubts.T @ doubts + BED_CHANGE**2 * self._stretches


def _thinned(path: Sequence[Fix]) -> Sequence[Fix]:
    """The last fix, those that are 1, 2, 4, 8, ... before it, and the first. A long path then costs little more."""
    last = len(path) - 1
    steps_back = {0, last, *(1 << power for power in range(last.bit_length()))}
    return [path[last - step] for step in sorted(steps_back, reverse=True)]


def _legs(fixes: Sequence[Fix]) -> _Legs:
    taken_s = np.array([end.time - start.time for start, end in pairwise(fixes)])
    effects = np.diff(np.diag([fix.error_s for fix in fixes]), axis=0) / taken_s[:, None]  # (legs, fixes)
    places = [fix.place for fix in fixes]
    return _Legs(places[:-1], places[1:], taken_s, effects @ effects.T)


def _usual_legs(covariance: Doubles, surprises: Doubles) -> tuple[Flags, Doubles]:
    """(legs,) each: whether a leg agrees with the rest, and if it does not, by how much it is out."""
    usual = np.ones(len(surprises), bool)
    misfits = np.zeros(len(surprises))
    inverse = np.linalg.inv(covariance)
    while usual.any():
        precisions = np.where(usual, inverse.diagonal(), 1.0)
        weights = np.where(usual, inverse @ surprises, 0.0)
        worst = int(np.argmax(weights**2 / precisions))
        if weights[worst] ** 2 / precisions[worst] <= SURPRISE**2:
            break
        usual[worst] = False
        misfits[worst] = weights[worst] / precisions[worst]
        inverse = inverse - np.outer(inverse[worst], inverse[worst]) / precisions[worst]  # as if it were left out
    return usual, misfits
