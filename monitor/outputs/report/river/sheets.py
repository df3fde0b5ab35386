"""The river's tables as CSV."""

import io
from collections.abc import Iterator, Sequence

from monitor.core.clock import Clock
from monitor.core.records import Record
from monitor.outputs.report.river.survey import Survey, TideSummary, Visit
from monitor.outputs.writers import Csv

TIDE_COLUMNS = (
    "tide", "bore", "place", "km", "outcome", "predicted", "first_notice", "first_forecast", "forecast", "earliest",
    "latest", "alert", "observed", "estimated", "warning_s", "prediction_error_s", "forecast_error_s", "in_range",
    "withdrawn", "event", "verdict",
)  # fmt: skip
PLACE_COLUMNS = (
    "place", "km", "heard", "missed", "not_hearing", "heard_nowhere", "false_alarms", "unwarned", "uptime_percent",
    "median_warning_s", "shortest_warning_s", "median_prediction_error_s", "median_forecast_error_s",
    "in_range_percent",
)  # fmt: skip


def tides(survey: Survey, clock: Clock) -> bytes:
    """A row for each tide at each place, and for each false alarm, in order of time."""
    rows = [(tide.began, _visit_row(visit, tide, clock)) for tide in survey.tides for visit in tide.visits]
    rows += [(visit.time, _visit_row(visit, None, clock)) for visit in survey.false_alarms]
    return _sheet(TIDE_COLUMNS, (row for _, row in sorted(rows, key=lambda pair: pair[0])))


def places(survey: Survey) -> bytes:
    """A row for each place."""
    return _sheet(PLACE_COLUMNS, _place_rows(survey))


def _sheet(columns: Sequence[str], rows: Iterator[Record]) -> bytes:
    """The rows as CSV. Only text beyond ASCII gets a byte order mark, which Excel needs and some programs refuse."""
    stream = io.StringIO()
    Csv(stream, columns).write_records(row | {"type": "row"} for row in rows)
    text = stream.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def _visit_row(visit: Visit, tide: TideSummary | None, clock: Clock) -> Record:
    times = {
        "tide": tide.began if tide else None,
        "predicted": visit.predicted,
        "alert": visit.alert,
        "observed": visit.observed,
        "estimated": visit.time if tide and tide.microphones and not visit.observed else None,
        "withdrawn": visit.withdrawn,
    }
    if visit.forecasts:
        first, last = visit.forecasts
        times |= {"first_notice": first.time, "first_forecast": first.arrival}
        times |= {"forecast": last.arrival, "earliest": last.earliest, "latest": last.latest}
    row: Record = {name: clock.local(round(time)).isoformat() for name, time in times.items() if time}
    row |= {"place": visit.place, "km": visit.km, "outcome": visit.outcome, "in_range": visit.is_in_range}
    if visit.detection:
        row |= {"event": visit.detection.id, "verdict": visit.detection.verdict, "bore": visit.detection.bore}
    if tide:
        row["bore"] = tide.bore
    row["warning_s"] = _whole(visit.warning_s)
    row["prediction_error_s"] = _whole(visit.prediction_error_s)
    row["forecast_error_s"] = _whole(visit.forecast_error_s)
    return row


def _place_rows(survey: Survey) -> Iterator[Record]:
    for place in survey.places:
        yield {
            "place": place.name,
            "km": place.km,
            "heard": place.outcomes["heard"],
            "missed": place.outcomes["missed"],
            "not_hearing": place.outcomes["not hearing"],
            "heard_nowhere": place.outcomes["heard nowhere"],
            "false_alarms": place.outcomes["false alarm"],
            "unwarned": place.unwarned,
            "uptime_percent": _percent(place.uptime),
            "median_warning_s": _whole(place.warning_s),
            "shortest_warning_s": _whole(place.shortest_warning_s),
            "median_prediction_error_s": _whole(place.prediction_error_s),
            "median_forecast_error_s": _whole(place.forecast_error_s),
            "in_range_percent": _percent(place.in_range),
        }


def _whole(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds)


def _percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 2)
