"""The pictures of `evaluate` for the bore task."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from monitor.audio.file import FileSource
from monitor.bore import sound
from monitor.bore.training.evaluation import Outcome, ScoredExample, Summary, outcome_of
from monitor.bore.training.examples import Example
from monitor.core.arrays import Floats
from monitor.core.printable import printable
from monitor.outputs.plots import save_png
from monitor.pipeline.windows import windows_from

MAX_TIMELINES = 8
MAX_COLUMNS = 1200  # of a spectrogram
RANGE_DB = 55  # of its colours
TICKS_HZ = (100, 500, 2000, 6000)
TOP_SCORE = 1.03  # of the axis, so that a score of 1 is seen


def trade_off(summaries: Mapping[float, Summary], chosen: float, path: Path) -> None:
    """Bores found and warning time against false alarms. `summaries` are by sensitivity."""
    found = {}
    warning = {}
    for sensitivity, summary in summaries.items():
        alarms = summary["false_alarms_per_day"] or 0
        found_percent = 100 - 100 * summary["misses"] / summary["bores"] if summary["bores"] else np.nan
        warning_s = summary["median_warning_s"]
        found[sensitivity] = (alarms, found_percent)
        warning[sensitivity] = (alarms, np.nan if warning_s is None else warning_s)
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw_curve(left, found, chosen, "bores found, %")
    _draw_curve(right, warning, chosen, "median warning, s")
    save_png(figure, path)


def _draw_curve(axes: Axes, points: Mapping[float, tuple[float, float]], chosen: float, title: str) -> None:
    """Where several sensitivities share a point, it is named for the chosen one, or else for the lowest."""
    alarms, values = zip(*points.values(), strict=True)
    axes.plot(alarms, values, "o-", color="tab:blue")
    axes.plot(*points[chosen], "o", color="tab:red", markersize=10, label=f"sensitivity {chosen:g}")
    names = {points[chosen]: chosen}
    for sensitivity, point in points.items():
        names.setdefault(point, sensitivity)
    for point, sensitivity in names.items():
        axes.annotate(f"{sensitivity:g}", point, xytext=(6, -11), textcoords="offset points")
    axes.set(xlabel="false alarms per day", ylabel=title)
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")


def timelines(scored_examples: Sequence[ScoredExample], sensitivity: float, channel: int, path: Path) -> None:
    """Scores and alerts over the spectrogram. Recordings with most mistakes come first, then those with bores."""
    rows = [(scored, outcome_of([scored], sensitivity)) for scored in scored_examples if not scored.example.is_clip]
    rows.sort(key=lambda row: (row[1].mistakes, row[1].bores), reverse=True)
    rows = rows[:MAX_TIMELINES]
    figure = Figure((12, 0.5 + 2.2 * len(rows)), layout="constrained")
    panels = figure.subplots(len(rows), squeeze=False)[:, 0]
    for axes, (scored, outcome) in zip(panels, rows, strict=True):
        _draw_spectrogram(axes, scored.example, outcome, channel)
        score_axes = axes.twinx()
        _draw_scores(score_axes, scored, sensitivity)
    figure.legend(*score_axes.get_legend_handles_labels(), loc="outside upper right", ncols=4, facecolor="grey")
    save_png(figure, path)


def _draw_spectrogram(axes: Axes, example: Example, outcome: Outcome, channel: int) -> None:
    levels_db = _spectrogram(example, channel)
    bands_hz = sound.FRONT.band_centres_hz
    extent = (0, example.end_s, 0, len(bands_hz))
    floor_db = float(np.nanmax(levels_db)) - RANGE_DB
    axes.imshow(levels_db.T, "magma", origin="lower", aspect="auto", extent=extent, vmin=floor_db)
    axes.set_yticks(np.searchsorted(bands_hz, TICKS_HZ), map(str, TICKS_HZ))
    axes.set(ylabel="Hz", xlabel="seconds")
    title = f"{example.name}: {outcome.bores} bore(s), {outcome.misses} missed, {outcome.false_alarms} false"
    axes.set_title(printable(title), loc="left", fontsize=10, parse_math=False)


def _draw_scores(axes: Axes, scored: ScoredExample, sensitivity: float) -> None:
    example = scored.example
    axes.set(ylim=(0, TOP_SCORE), ylabel="score")
    axes.plot(example.times_s[:, 1], scored.scores, color="cyan", label="score")
    axes.axhline(scored.rule.threshold(sensitivity), color="cyan", linestyle=":", label="threshold")
    approaches = []
    for bore in example.bores:
        start_s = max(bore.audible_s, 0)
        approaches.append((start_s, bore.passage_s - start_s))
    axes.broken_barh(approaches, (0, 0.06), color="limegreen", label="labelled approach")
    alerts_s = [event["alert_s"] for event in scored.events(sensitivity)]
    axes.vlines(alerts_s, 0, TOP_SCORE, color="white", linewidth=2, label="alert")


def _spectrogram(example: Example, channel: int) -> Floats:
    """(columns, bands) in dB: the loudest of the windows in each column, or NaN where there is none."""
    span_s = max(example.end_s - 1, 1)
    n_columns = min(MAX_COLUMNS, int(span_s))
    levels_db = np.full((n_columns, sound.FRONT.n_mels), np.nan, np.float32)
    for file in example.files:
        for windows in windows_from(FileSource(file.path), sound.FRONT, channel=channel):
            times_s = file.start_s + windows.times_s[:, 0] + 0.5
            columns = (times_s / span_s * n_columns).astype(np.int64).clip(max=n_columns - 1)
            np.fmax.at(levels_db, columns, sound.extract(windows)[:, sound.SPECTRUM])
    return levels_db
