"""The report's pictures."""

import base64
import io
import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib import dates, image
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from monitor.core.arrays import Doubles, Floats
from monitor.core.clock import Clock
from monitor.dsp.frames import DB, FrameStream, FrontEnd
from monitor.outputs.plots import render
from monitor.store.clipfiles import RATE_HZ
from monitor.store.summaries import LevelTable

POINTS = 1000  # of a line of levels
COLUMNS = 600  # of a spectrogram
SCORE_BINS = 400  # of a timeline of scores
RANGE_DB = 50
DPI = 110
DAY_S = 86400  # Matplotlib counts days from 1970
FALSE_ALARM = "false alarm"
COLOURS = {"LAFmax": "#e0a030", "LAeq": "#0f6f80", "L90": "#9aa"}
_SCORE_LINES = (("#1a7f37", "-"), ("#c2570c", "--"), ("#1f5fbf", ":"))  # a colour and a style for each measure

# Long frames and no pre-emphasis, so that a rumble shows.
FRONT = FrontEnd(
    rate_hz=RATE_HZ,
    frame_length=1024,
    hop_length=320,
    n_fft=1024,
    n_mels=64,
    n_coefficients=13,
    preemphasis=0.0,
    low_hz=0.0,
    high_hz=7000.0,
    pitch=False,
)


def inline(media_type: str, content: bytes) -> str:
    """The content as a data URL."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def levels(
    table: LevelTable, unit: str, marks: Mapping[str, Sequence[float]], since: float, until: float, clock: Clock
) -> bytes:
    """A PNG of the levels, with breaks where nothing was heard. `marks` are events' POSIX times, by their legend."""
    figure = Figure((10, 2.8), layout="constrained")
    axes = figure.subplots()
    edges, lines = _binned(table[table["heard_s"] > 0], since, until)
    for name, values in lines.items():
        axes.stairs(values, edges / DAY_S, baseline=None, color=COLOURS[name], label=name)
    for name, times in marks.items():
        colour = "#5a696e" if name == FALSE_ALARM else "#c81414"
        style: Literal[":", "-"] = ":" if name == FALSE_ALARM else "-"
        days = np.array(times) / DAY_S
        full_height = axes.get_xaxis_transform()
        axes.vlines(days, 0, 1, colors=colour, linestyles=style, label=name, linewidth=1, transform=full_height)

    time_axis(axes, since, until, clock)
    axes.set_ylabel(unit)
    figure.legend(loc="outside upper right", ncols=len(lines) + len(marks), frameon=False)
    return render(figure, "png", dpi=DPI)


def scores(times: Doubles, lines: Mapping[str, Doubles], since: float, until: float, clock: Clock) -> bytes:
    """A PNG of each measure's (bins,) means from -1 to 1, at these (bins,) POSIX times. A line breaks at NaN."""
    figure = Figure((10, 1.7), layout="constrained")
    axes = figure.subplots()
    for (name, means), (colour, style) in zip(lines.items(), _SCORE_LINES, strict=False):
        axes.plot(times / DAY_S, means, color=colour, linestyle=style, marker=".", markersize=3, label=name)
    axes.set(ylim=(-1, 1), yticks=(-1, 0, 1))
    time_axis(axes, since, until, clock)
    figure.legend(loc="outside right upper", frameon=False)
    return render(figure, "png", dpi=DPI)


def time_axis(axes: Axes, since: float, until: float, clock: Clock) -> None:
    """Make x, in days, run between these POSIX times, with the clock's time of day and a grid."""
    zone = clock.local(until).tzinfo
    locator = dates.AutoDateLocator(zone)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
    axes.set_xlim(since / DAY_S, max(until, since + 10) / DAY_S)
    axes.grid(alpha=0.3)


def _binned(table: LevelTable, since: float, until: float) -> tuple[Doubles, dict[str, Doubles]]:
    """The POSIX edges (bins + 1,) of bins of whole minutes, and each line's decibels (bins,). An empty bin is NaN."""
    step_s = 60.0 * max(math.ceil((until - since) / POINTS / 60), 1)
    first_bin = since // step_s
    size = int(until // step_s - first_bin) + 2
    middles = table["time"] + table["length_s"] / 2
    bins = np.minimum(middles // step_s - first_bin, size - 1).astype(np.int64)
    counts = np.bincount(bins, minlength=size).astype(float)
    counts[counts == 0] = np.nan

    highest = np.full(size, np.nan)
    np.fmax.at(highest, bins, table["lafmax"])
    power = np.bincount(bins, 10 ** (table["laeq"] / 10), size) / counts
    background = np.bincount(bins, table["l90"], size) / counts
    edges = (first_bin + np.arange(size + 1, dtype=np.float64)) * step_s
    return edges, {"LAFmax": highest, "LAeq": 10 * np.log10(power), "L90": background}


def spectrogram(samples: Floats, rows_hz: Doubles | None = None, picture_format: str = "png") -> bytes:
    """A picture of (n,) samples at RATE_HZ. Its rows rise through the mel bands, or those nearest to (rows,) Hz."""
    frames = FrameStream(FRONT).push(np.pad(samples, (0, FRONT.frame_length)))
    bands_db = DB * frames[:, FRONT.bands]  # (frames, bands)
    step = max(len(bands_db) // COLUMNS, 1)
    whole_steps = bands_db[: len(bands_db) // step * step]
    columns_db = whole_steps.reshape(-1, step, FRONT.n_mels).mean(axis=1)  # (columns, bands)
    if rows_hz is not None:
        columns_db = columns_db[:, np.abs(FRONT.band_centres_hz[:, None] - rows_hz).argmin(axis=0)]
    picture = io.BytesIO()
    lowest_db = columns_db.max() - RANGE_DB
    image.imsave(picture, columns_db.T, vmin=lowest_db, cmap="magma", format=picture_format, origin="lower")
    return picture.getvalue()
