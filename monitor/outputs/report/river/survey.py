"""Each tide at each place, and each place's totals. It does no I/O. Times are POSIX."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from monitor.outputs.report.river.facts import Detection, Facts, Forecasts, Hearing
from monitor.outputs.report.river.tides import PREDICTION_ERROR_S, WITNESSED_S, Tide, sort_out, was_hearing

Outcome = Literal["heard", "missed", "not hearing", "no microphone", "heard nowhere", "awaited", "false alarm"]


@dataclass(frozen=True)
class Visit:
    """One tide, or one false alarm, at one place."""

    place: str
    km: float
    outcome: Outcome
    time: float  # when it came. It is an estimate unless it is `observed`
    observed: float | None = None
    alert: float | None = None
    predicted: float | None = None
    forecasts: Forecasts | None = None
    warning_s: float | None = None  # from the first forecast, or else the raising of the alert, until `time`
    detection: Detection | None = None
    withdrawn: float | None = None
    is_unwarned: bool = False  # a bore came while the station was live, with neither a forecast nor an alert

    @property
    def prediction_error_s(self) -> float | None:
        """The seconds by which the bore came later than predicted."""
        return self.observed - self.predicted if self.observed and self.predicted else None

    @property
    def forecast_error_s(self) -> float | None:
        return self.observed - self.forecasts.last.arrival if self.observed and self.forecasts else None

    @property
    def is_in_range(self) -> bool | None:
        if self.observed is None or self.forecasts is None:
            return None
        return self.forecasts.last.earliest <= self.observed <= self.forecasts.last.latest


@dataclass(frozen=True)
class TideSummary:
    """One tide along the river."""

    began: float
    bore: str | None  # its id in forecasts
    microphones: int  # that heard it
    visits: list[Visit]


@dataclass(frozen=True)
class PlaceSummary:
    """One place over the whole time. Each median is None if there is nothing to take it of."""

    name: str
    km: float
    outcomes: Counter[Outcome]
    unwarned: int  # bores that came with neither a forecast nor an alert
    hearing: Hearing | None
    uptime: float | None
    warning_s: float | None
    shortest_warning_s: float | None
    prediction_error_s: float | None  # the median of their sizes
    forecast_error_s: float | None
    in_range: float | None  # the share of the last forecasts whose range held the arrival


@dataclass(frozen=True)
class Survey:
    """The river from `since` to `until`."""

    since: float
    until: float
    places: list[PlaceSummary]
    tides: list[TideSummary]  # in order of time
    false_alarms: list[Visit]

    @property
    def bores(self) -> list[TideSummary]:
        return [tide for tide in self.tides if tide.microphones]

    @property
    def misses(self) -> int:
        return sum(place.outcomes["missed"] for place in self.places)


def survey(facts: Facts, since: float, until: float, chosen: Collection[str] = ()) -> Survey:
    """Survey the `chosen` places, or else all. The others still help to tell tides from false alarms."""
    wanted = {name.casefold() for name in chosen}
    names = [name for name in facts.km if not wanted or name.casefold() in wanted]
    all_tides, false_detections = sort_out(facts)
    tides = []
    for tide in all_tides:
        if since <= min((one.stored_at for one in tide.heard.values()), default=tide.began) < until:
            visits = [_visit(tide, name, facts, until) for name in names if tide.heard or name in tide.predicted]
            tides.append(TideSummary(tide.began, min(tide.bores, default=None), len(tide.heard), visits))
    false_alarms = [
        _false_alarm(one, facts) for one in false_detections if since <= one.stored_at < until and one.place in names
    ]
    by_place = defaultdict(list)
    for visit in [*(visit for tide in tides for visit in tide.visits), *false_alarms]:
        by_place[visit.place].append(visit)
    places = [_place(name, by_place[name], facts, since, until) for name in names]
    return Survey(since, until, places, [tide for tide in tides if tide.visits], false_alarms)


def _visit(tide: Tide, place: str, facts: Facts, until: float) -> Visit:
    detection = tide.heard.get(place)
    issued = [facts.forecasts[bore, place] for bore in tide.bores if (bore, place) in facts.forecasts]
    forecasts = Forecasts(min(one.first for one in issued), max(one.last for one in issued)) if issued else None
    time = tide.estimate(place, facts)
    is_beyond_last = all(facts.km[name] <= facts.km[place] for name in tide.heard)
    if forecasts and is_beyond_last and not detection:
        time = forecasts.last.arrival
    outcome = _outcome(tide, place, time, facts, until)
    if outcome == "missed" and not detection and forecasts and is_beyond_last and until < forecasts.last.latest:
        outcome = "awaited"

    warnings = [forecasts.first.time] if forecasts else []
    if detection and detection.alert and detection.live:
        warnings.append(detection.alert + detection.late_s)
    is_warned = bool(warnings) and min(warnings) <= time
    was_live = any(one.live for one in tide.heard.values())
    return Visit(
        place=place,
        km=facts.km[place],
        outcome=outcome,
        time=time,
        observed=detection.passage if detection else None,
        alert=detection.alert if detection else None,
        predicted=tide.predicted.get(place),
        forecasts=forecasts,
        warning_s=time - min(warnings) if is_warned else None,
        detection=detection,
        is_unwarned=was_live and not is_warned,
    )


def _outcome(tide: Tide, place: str, time: float, facts: Facts, until: float) -> Outcome:
    if detection := tide.heard.get(place):
        return "heard" if detection.alert else "missed"
    if time < facts.first_heard.get(place, time + 1):
        return "no microphone"
    if was_hearing(place, time, facts) and tide.heard:
        return "missed"
    if time + (WITNESSED_S if tide.heard else PREDICTION_ERROR_S / 2) > until:
        return "awaited"
    return "heard nowhere" if was_hearing(place, time, facts) else "not hearing"


def _false_alarm(detection: Detection, facts: Facts) -> Visit:
    return Visit(
        place=detection.place,
        km=facts.km[detection.place],
        outcome="false alarm",
        time=detection.time,
        alert=detection.alert,
        detection=detection,
        withdrawn=facts.withdrawn.get(detection.bore or ""),
    )


def _place(name: str, visits: Sequence[Visit], facts: Facts, since: float, until: float) -> PlaceSummary:
    hearing = facts.hearing.get(name)
    warnings_s = [visit.warning_s for visit in visits if visit.warning_s is not None]
    in_range = [visit.is_in_range for visit in visits if visit.is_in_range is not None]
    return PlaceSummary(
        name=name,
        km=facts.km[name],
        outcomes=Counter(visit.outcome for visit in visits),
        unwarned=sum(visit.is_unwarned for visit in visits),
        hearing=hearing,
        uptime=hearing.share(max(since, facts.first_heard[name]), until) if hearing else None,
        warning_s=_median_size(warnings_s),
        shortest_warning_s=min(warnings_s, default=None),
        prediction_error_s=_median_size(visit.prediction_error_s for visit in visits),
        forecast_error_s=_median_size(visit.forecast_error_s for visit in visits),
        in_range=in_range.count(True) / len(in_range) if in_range else None,
    )


def _median_size(values: Iterable[float | None]) -> float | None:
    sizes = [abs(value) for value in values if value is not None]
    return median(sizes) if sizes else None
