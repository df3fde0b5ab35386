"""The river's time-distance plots. They are SVG, so that the browser sets the places' names, in whatever script."""

import math
from itertools import groupby

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from monitor.core.clock import Clock
from monitor.core.printable import printable
from monitor.outputs.plots import render
from monitor.outputs.report import figures
from monitor.outputs.report.figures import DAY_S
from monitor.outputs.report.river.survey import PlaceSummary, Survey, TideSummary, Visit

MAX_LABELS = 14
MAX_NAME = 16  # characters
MAX_DOTS = 3000  # with more, the lines alone show the bores
OUTAGE_BINS = 600
HEARING_SHARE = 0.9  # of a bin, under which it is drawn as an outage
BORE = "#0f6f80"
LATEST = "#c81414"
FORECAST = "#e0a030"
GREY = "#9aa"


def fronts(survey: Survey) -> bytes:
    """Every bore's front against the minutes since it was at the first place, with the latest one's forecasts."""
    figure, axes = _figure(survey)
    bores = [tide for tide in survey.bores if _observed(tide)]
    lines = [[(_minutes(visit.time, tide), visit.km) for visit in _observed(tide)] for tide in bores]
    axes.add_collection(LineCollection(lines[:-1], colors=BORE, alpha=0.3, linewidths=1, label="earlier bores"))
    if bores:
        latest = bores[-1]
        for number, visit in enumerate(one for one in latest.visits if one.forecasts):
            assert visit.forecasts
            first = visit.forecasts.first
            range_min = [_minutes(first.earliest, latest), _minutes(first.latest, latest)]
            label = None if number else "the range of the latest bore's first forecast"
            axes.plot(range_min, [visit.km] * 2, color=FORECAST, linewidth=5, solid_capstyle="butt", label=label)
        axes.plot(*np.array(lines[-1]).T, "o-", color=LATEST, markersize=4, label="the latest bore")
    axes.autoscale_view(scaley=False)
    axes.set_xlabel("minutes since it was at the first place")
    axes.grid(alpha=0.3)
    return _as_svg(figure)


def calendar(survey: Survey, clock: Clock) -> bytes:
    """The bores, misses, false alarms and outages against the date."""
    figure, axes = _figure(survey)
    outages = [outage for place in survey.places for outage in _outages(place, survey)]
    axes.add_collection(LineCollection(outages, colors=GREY, linewidths=6, label="not hearing"))
    lines = [[(visit.time / DAY_S, visit.km) for visit in _observed(tide)] for tide in survey.bores]
    axes.add_collection(LineCollection([line for line in lines if line], colors=BORE, linewidths=0.8))
    visits = [visit for tide in survey.tides for visit in tide.visits] + survey.false_alarms
    marks = {
        "heard": (".", BORE),
        "missed": ("x", LATEST),
        "heard nowhere": ("+", LATEST),
        "false alarm": ("^", FORECAST),
    }
    for outcome, (marker, colour) in marks.items():
        points = [(visit.time / DAY_S, visit.km) for visit in visits if visit.outcome == outcome]
        if 0 < len(points) <= MAX_DOTS:
            axes.plot(*np.array(points).T, marker, color=colour, markersize=5, label=outcome)
    figures.time_axis(axes, survey.since, survey.until, clock)
    return _as_svg(figure)


def _observed(tide: TideSummary) -> list[Visit]:
    return [visit for visit in tide.visits if visit.detection]


def _minutes(time: float, tide: TideSummary) -> float:
    return (time - tide.visits[0].time) / 60


def _outages(place: PlaceSummary, survey: Survey) -> list[list[tuple[float, float]]]:
    """The times in which the place could not hear, each as a line between two points of (days, km)."""
    hearing = place.hearing
    if hearing is None:
        return []
    edges = np.linspace(survey.since, survey.until, OUTAGE_BINS + 1).tolist()
    lines = []
    for is_out, run in groupby(range(OUTAGE_BINS), lambda i: hearing.share(edges[i], edges[i + 1]) < HEARING_SHARE):
        if is_out:
            bins = list(run)
            lines.append([(edges[bins[0]] / DAY_S, place.km), (edges[bins[-1] + 1] / DAY_S, place.km)])
    return lines


def _figure(survey: Survey) -> tuple[Figure, Axes]:
    """An empty figure with the places up its side. Names that would overlap are left out."""
    figure = Figure((10, 3.4))
    axes = figure.add_axes((0.2, 0.16, 0.78, 0.73))
    length_km = survey.places[-1].km - survey.places[0].km or 1.0
    labels = {}
    last_km = -math.inf
    for place in survey.places:
        if place.km - last_km >= length_km / MAX_LABELS:
            name = printable(place.name)
            shortened = name if len(name) <= MAX_NAME else name[: MAX_NAME - 1] + "…"
            labels[place.km] = f"{shortened}, {place.km:g} km"
            last_km = place.km
    axes.set_yticks(list(labels), list(labels.values()), parse_math=False)
    axes.set_ylim(survey.places[0].km - length_km / 20, survey.places[-1].km + length_km / 20)
    return figure, axes


def _as_svg(figure: Figure) -> bytes:
    figure.legend(loc="upper right", ncols=5, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        return render(figure, "svg", metadata={"Date": None, "Creator": None})
