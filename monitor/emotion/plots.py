"""The emotion task's pictures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from monitor.core.printable import printable
from monitor.emotion.norms import DIMENSIONS
from monitor.outputs.plots import save_png

COLOURS = ("tab:green", "tab:orange", "tab:blue")  # of DIMENSIONS
MAX_INCHES = 30
MAX_PANELS = 32

Rows = Sequence[Sequence[float]]  # each is a window's start and end in seconds, and then DIMENSIONS


def confusion(counts: Mapping[str, Mapping[str, int]], path: Path) -> None:
    """`counts` are by label, then by the model's answer."""
    table = np.array([list(row.values()) for row in counts.values()])  # (labels, answers)
    shares = table / table.sum(axis=1, keepdims=True)
    n_labels, n_answers = table.shape
    width = min(2.5 + 0.7 * n_answers, MAX_INCHES)
    height = min(2.5 + 0.7 * n_labels, MAX_INCHES)
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, "Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(table):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour)
    answers = next(iter(counts.values()))
    axes.set_xticks(range(n_answers), map(printable, answers), rotation=40, ha="right", parse_math=False)
    axes.set_yticks(range(n_labels), map(printable, counts), parse_math=False)
    axes.set(xlabel="the model's answer", ylabel="label")
    save_png(figure, path)


def pad_timelines(tracks: Mapping[str, Mapping[str, Rows]], path: Path) -> None:
    """A panel for each of the busiest speakers of each source. Lines break where the speaker is silent."""
    max_speakers = MAX_PANELS // len(tracks)
    panels = [panel for source, speakers in tracks.items() for panel in _panels(source, speakers, max_speakers)]
    figure = Figure((12, 0.5 + 2.4 * len(panels)), layout="constrained")
    column = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, (title, rows, end_s) in zip(column, panels, strict=True):
        table = np.reshape(rows, (-1, 2 + len(DIMENSIONS)))
        after_pauses = 1 + np.flatnonzero(table[1:, 0] >= table[:-1, 1] + 1e-6)
        table = np.insert(table, after_pauses, np.nan, axis=0)
        middles_s = table[:, :2].mean(axis=1)
        for name, values, colour in zip(DIMENSIONS, table[:, 2:].T, COLOURS, strict=True):
            axes.plot(middles_s, values, ".-", color=colour, label=name)
        axes.set(ylim=(-1, 1), xlabel="seconds")
        axes.set_xlim(0, end_s)
        axes.set_title(printable(title), loc="left", fontsize=10, parse_math=False)
        axes.grid(alpha=0.3)
    figure.legend(*column[-1].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    save_png(figure, path)


def _panels(source: str, speakers: Mapping[str, Rows], limit: int) -> list[tuple[str, Rows, float]]:
    """Each panel's title, rows and last second. One source's panels share their seconds."""
    if not speakers:
        return [(f"{source}: no speech", [], 1.0)]
    end_s = max(rows[-1][1] for rows in speakers.values())
    busiest = sorted(speakers, key=lambda name: -len(speakers[name]))[:limit]
    note = f" (one of {len(speakers)})" if len(speakers) > limit else ""
    return [(f"{source}: {name}{note}", rows, end_s) for name, rows in speakers.items() if name in busiest]
