"""Pictures, as PNG."""

import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from monitor.core.arrays import Doubles, Floats
from monitor.core.files import atomic_write
from monitor.core.printable import printable
from monitor.emotion.norms import DIMENSIONS


class Timeline(NamedTuple):
    title: str
    spectrogram: Floats  # (columns, bands) in dB, evenly over the recording; NaN where nothing was heard
    bands_hz: Floats
    times_s: Doubles
    scores: Sequence[float]
    bores_s: Sequence[tuple[float, float]]  # audible from, and passage
    alerts_s: Sequence[float]


def trade_off(summaries: Mapping[float, Mapping[str, Any]], chosen: float, path: Path) -> None:
    """`summaries` are by sensitivity."""
    figure = Figure((10, 4), layout="constrained")
    alarms = [row["false_alarms_per_day"] or 0 for row in summaries.values()]
    found = [100 - 100 * row["misses"] / row["bores"] if row["bores"] else np.nan for row in summaries.values()]
    warning = [np.nan if row["median_warning_s"] is None else row["median_warning_s"] for row in summaries.values()]
    for axes, values, title in zip(
        figure.subplots(1, 2), (found, warning), ("bores found, %", "median warning, s"), strict=True
    ):
        axes.plot(alarms, values, "o-", color="tab:blue")
        labelled = set()
        for sensitivity, *point in sorted(
            zip(summaries, alarms, values, strict=True), key=lambda row: row[0] != chosen
        ):
            if tuple(point) not in labelled:
                axes.annotate(f"{sensitivity:g}", point, xytext=(6, -11), textcoords="offset points")
            if sensitivity == chosen:
                axes.plot(*point, "o", color="tab:red", markersize=10, label=f"sensitivity {chosen:g}")
            labelled.add(tuple(point))
        axes.set(xlabel="false alarms per day", ylabel=title)
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    save_png(figure, path)


def timelines(rows: Sequence[Timeline], threshold: float, path: Path) -> None:
    figure = Figure((12, 0.5 + 2.2 * len(rows)), layout="constrained")
    for axes, row in zip(figure.subplots(len(rows), squeeze=False)[:, 0], rows, strict=True):
        end_s, top_db = row.times_s[-1], np.nanmax(row.spectrogram)
        axes.imshow(
            row.spectrogram.T,
            "magma",
            origin="lower",
            aspect="auto",
            extent=(0, end_s, 0, len(row.bands_hz)),
            vmin=top_db - 55,
        )
        ticks_hz = (100, 500, 2000, 6000)
        axes.set_yticks(np.searchsorted(row.bands_hz, ticks_hz), map(str, ticks_hz))
        axes.set(ylabel="Hz", xlabel="seconds")
        axes.set_title(printable(row.title), loc="left", fontsize=10, parse_math=False)
        over = axes.twinx()
        over.set(ylim=(0, 1.03), ylabel="score")
        over.plot(row.times_s, row.scores, color="cyan", label="score")
        over.axhline(threshold, color="cyan", linestyle=":", label="threshold")
        spans = [(start_s, passage_s - start_s) for start_s, passage_s in row.bores_s]
        over.broken_barh(spans, (0, 0.06), color="limegreen", label="labelled approach")
        over.vlines(row.alerts_s, 0, 1.03, color="white", linewidth=2, label="alert")
    figure.legend(*over.get_legend_handles_labels(), loc="outside upper right", ncols=4, facecolor="grey")
    save_png(figure, path)


def confusion(counts: Mapping[str, Mapping[str, int]], path: Path) -> None:
    """`counts` are by label, then by the model's answer."""
    table = np.array([list(row.values()) for row in counts.values()])
    shares = table / table.sum(axis=1, keepdims=True)
    figure = Figure(np.minimum(2.5 + 0.7 * np.array(table.shape[::-1]), 30).tolist(), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, "Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(table):
        axes.text(
            column, row, str(count), ha="center", va="center", color="white" if shares[row, column] > 0.5 else "black"
        )
    answers = map(printable, next(iter(counts.values())))
    axes.set_xticks(range(table.shape[1]), answers, rotation=40, ha="right", parse_math=False)
    axes.set_yticks(range(len(table)), map(printable, counts), parse_math=False)
    axes.set(xlabel="the model's answer", ylabel="label")
    save_png(figure, path)


def pad_timelines(tracks: Mapping[str, Sequence[Sequence[float]]], path: Path) -> None:
    """Each source's rows are a window's start and end, then DIMENSIONS. Lines break where nobody talks."""
    figure = Figure((12, 0.5 + 2.4 * len(tracks)), layout="constrained")
    for axes, (source, rows) in zip(figure.subplots(len(tracks), squeeze=False)[:, 0], tracks.items(), strict=True):
        table = np.reshape(rows, (-1, 2 + len(DIMENSIONS)))
        table = np.insert(table, 1 + np.flatnonzero(table[1:, 0] >= table[:-1, 1] + 1e-6), np.nan, axis=0)
        for name, values, colour in zip(
            DIMENSIONS, table[:, 2:].T, ("tab:green", "tab:orange", "tab:blue"), strict=True
        ):
            axes.plot(table[:, :2].mean(axis=1), values, ".-", color=colour, label=name)
        axes.set(ylim=(-1, 1), xlabel="seconds")
        axes.set_xlim(left=0)
        axes.set_title(printable(source) + ("" if rows else ": no speech"), loc="left", fontsize=10, parse_math=False)
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)
    save_png(figure, path)


def save_png(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a file's name may be in any script
        figure.savefig(picture, format="png", dpi=100)
    atomic_write(path, picture.getvalue())
