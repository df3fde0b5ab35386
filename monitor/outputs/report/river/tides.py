"""Sorting a river's detections and predictions into tides and false alarms. It does no I/O."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from monitor.outputs.report.river.facts import MARGIN_S, Detection, Facts

SLACK_S = 300.0  # by which two times of one bore may lie outside the possible speeds
PREDICTION_ERROR_S = 2 * 3600.0  # a prediction that is further from a bore is not that bore's
AS_PREDICTED_S = 1800.0  # a lone detection this near a prediction is taken to be its bore
SAME_TIDE_S = 7 * 3600.0  # a little over half a tide, since tides come early and late
WITNESSED_S = 300.0  # either side of an arrival, which a microphone must have heard for its silence to count
WITNESSED_SHARE = 0.9
WITNESSES = 2  # silent microphones that make a lone detection a false alarm


@dataclass
class Tide:
    """One bore, or one that was predicted and that nobody heard."""

    heard: dict[str, Detection] = field(default_factory=dict)  # by place
    predicted: dict[str, float] = field(default_factory=dict)  # by place
    bores: set[str] = field(default_factory=set)  # its ids in forecasts

    @property
    def times(self) -> dict[str, float]:
        """By place: when it was heard, or else when it was predicted."""
        return {place: one.time for place, one in self.heard.items()} or self.predicted

    @property
    def began(self) -> float:
        return min(self.times.values())

    def estimate(self, place: str, facts: Facts) -> float:
        """When it reached the place: between the places that have a time, or else on from them at its own speed."""
        times = self.times
        if place in times:
            return times[place]
        known = sorted((facts.km[name], time) for name, time in times.items())
        km, posix = np.array(known).T
        pace_s_km = 1000 / math.sqrt(facts.settings.slowest_m_s * facts.settings.fastest_m_s)
        if km[-1] > km[0] and posix[-1] > posix[0]:
            pace_s_km = (posix[-1] - posix[0]) / (km[-1] - km[0])
        beyond_km = facts.km[place] - np.clip(facts.km[place], km[0], km[-1])
        return float(np.interp(facts.km[place], km, posix) + beyond_km * pace_s_km)

    def could_reach(self, place: str, time: float, facts: Facts) -> bool:
        """Whether it could have been at another place at this time, judged from the nearest place with a time."""
        times = self.times
        if place in times:
            return False
        nearest = min(times, key=lambda name: abs(facts.km[name] - facts.km[place]))
        distance_m = 1000 * (facts.km[place] - facts.km[nearest])
        travels_s = (distance_m / facts.settings.fastest_m_s, distance_m / facts.settings.slowest_m_s)
        return min(travels_s) - SLACK_S <= time - times[nearest] <= max(travels_s) + SLACK_S


def was_hearing(place: str, time: float, facts: Facts) -> bool:
    hearing = facts.hearing.get(place)
    return hearing is not None and hearing.share(time - WITNESSED_S, time + WITNESSED_S) >= WITNESSED_SHARE


def sort_out(facts: Facts) -> tuple[list[Tide], list[Detection]]:
    """The tides and the false alarms, each in order of time. A person's mark prevails over the tracker."""
    false_alarms = [one for one in facts.detections if one.verdict == "wrong"]
    by_bore = defaultdict(list)
    unlabelled = []
    for detection in facts.detections:
        if detection.verdict == "wrong":
            continue
        if detection.bore:
            by_bore[detection.bore].append(detection)
        else:
            unlabelled.append(detection)

    tides = []
    for bore, detections in by_bore.items():
        tide, others = _front_of(detections)
        tide.bores.add(bore)
        tides.append(tide)
        false_alarms += [one for one in others if not one.verdict]
        unlabelled += [one for one in others if one.verdict]
    _join(unlabelled, tides, facts)

    real: list[Tide] = []
    for tide in sorted(tides, key=lambda tide: -len(tide.heard)):
        better = _near(tide.began, real)
        if whole := next((other for other in better if _is_part_of(tide, other, facts)), None):
            whole.heard |= tide.heard
            whole.bores |= tide.bores
        elif _is_false(tide, better, facts):
            false_alarms += tide.heard.values()
        else:
            real.append(tide)
    real += _match_predictions(real, facts)
    return sorted(real, key=lambda tide: tide.began), sorted(false_alarms, key=lambda one: one.time)


def _front_of(detections: Sequence[Detection]) -> tuple[Tide, list[Detection]]:
    """The tide of the detections that the tracker took for the front, and the same bore's other detections."""
    front = [one for one in detections if one.confirmed or one.verdict == "right"] or detections[:1]
    tide = Tide()
    for detection in sorted(front, key=lambda one: one.verdict != "right"):
        tide.heard.setdefault(detection.place, detection)
    return tide, [one for one in detections if tide.heard.get(one.place) != one]


def _join(detections: Iterable[Detection], tides: list[Tide], facts: Facts) -> None:
    """Add each detection to the best-heard tide that could have been there then, or else begin a tide with it."""
    for detection in sorted(detections, key=lambda one: one.time):
        nearby = _near(detection.time, tides)
        fitting = [tide for tide in nearby if tide.could_reach(detection.place, detection.time, facts)]
        if not fitting:
            fitting = [Tide()]
            tides += fitting
        max(fitting, key=lambda tide: len(tide.heard)).heard[detection.place] = detection


def _near(time: float, tides: Iterable[Tide]) -> list[Tide]:
    """The heard tides that are within about half a tide of this time."""
    return [tide for tide in tides if abs(next(iter(tide.heard.values())).time - time) < SAME_TIDE_S]


def _is_part_of(part: Tide, whole: Tide, facts: Facts) -> bool:
    """Whether the two are one bore, which the tracker lost over a long reach and took up again as another."""
    return len(part.heard) > 1 and all(whole.could_reach(one.place, one.time, facts) for one in part.heard.values())


def _is_false(tide: Tide, better: Sequence[Tide], facts: Facts) -> bool:
    """Whether the tide is a false alarm. `better` are the bores within half a tide that were heard at least as well."""
    if any(one.verdict for one in tide.heard.values()):
        return False
    is_outdone = any(len(other.heard) > len(tide.heard) for other in better)  # a tide has one bore
    if len({facts.km[place] for place in tide.heard}) > 1:  # false alarms may fit by chance
        return len(tide.heard) == 2 and is_outdone
    if tide.bores & facts.withdrawn.keys():
        return True
    for place, detection in tide.heard.items():
        is_predicted = any(abs(time - detection.time) <= AS_PREDICTED_S for time in facts.predictions.get(place, ()))
        if is_predicted and not is_outdone:
            return False
    others = [place for place in facts.hearing if place not in tide.heard]
    silent = [place for place in others if was_hearing(place, tide.estimate(place, facts), facts)]
    return len(silent) >= WITNESSES


def _match_predictions(tides: Sequence[Tide], facts: Facts) -> list[Tide]:
    """Give each tide its predictions. Returns the tides that were only predicted."""
    began = np.array([tide.began for tide in tides])
    unheard: list[Tide] = []
    in_order = sorted((time, place) for place, times in facts.predictions.items() for time in times)
    for time, place in in_order:
        is_near = np.abs(began - time) < MARGIN_S + PREDICTION_ERROR_S
        nearby = [tides[index] for index in np.flatnonzero(is_near).tolist()]
        errors_s = [abs(tide.estimate(place, facts) - time) for tide in nearby]
        if errors_s and min(errors_s) <= PREDICTION_ERROR_S:
            nearby[int(np.argmin(errors_s))].predicted[place] = time
        elif unheard and place not in unheard[-1].predicted and time - unheard[-1].began < MARGIN_S:
            unheard[-1].predicted[place] = time
        else:
            unheard.append(Tide(predicted={place: time}))
    return unheard
