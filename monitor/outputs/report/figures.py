"""The report's pictures, as PNG."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import dates, image
from matplotlib.figure import Figure

from monitor.bore.sound import FRONT
from monitor.core.arrays import Doubles, Floats
from monitor.core.clock import Clock
from monitor.dsp.frames import DB, FrameStream

POINTS, COLUMNS = 1000, 600
RANGE_DB = 50


def levels(table: Doubles, unit: str, alerts: Sequence[float], since: float, until: float, clock: Clock) -> bytes:
    """Rows are time, length, seconds heard, LAeq, LAFmax and L90. The lines break where nothing was heard."""
    table = table[table[:, 2] > 0]
    step_s = max(60.0, 60 * np.ceil((until - since) / POINTS / 60))
    places = ((table[:, 0] + table[:, 1] / 2) // step_s - since // step_s).astype(np.int64)
    size = int(until // step_s - since // step_s) + 2
    counts, most = np.bincount(places, minlength=size).astype(float), np.full(size, np.nan)
    counts[counts == 0] = np.nan
    np.fmax.at(most, places, table[:, 4])
    mean = 10 * np.log10(np.bincount(places, 10 ** (table[:, 3] / 10), size) / counts)
    days = (since // step_s + np.arange(size + 1)) * step_s / 86400  # Matplotlib counts days from 1970
    figure = Figure((10, 2.8), layout="constrained")
    axes, zone = figure.subplots(), clock.local(until).tzinfo
    lines = {
        "LAFmax": (most, "#e0a030"),
        "LAeq": (mean, "#0f6f80"),
        "L90": (np.bincount(places, table[:, 5], size) / counts, "#9aa"),
    }
    for name, (values, colour) in lines.items():
        axes.stairs(values, days, baseline=None, color=colour, label=name)
    for index, posix in enumerate(alerts):
        axes.axvline(posix / 86400, color="#c81414", linewidth=1, label=None if index else "bore")
    axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(zone))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))  # type: ignore[no-untyped-call]
    axes.set(xlim=(since / 86400, max(until, since + 10) / 86400), ylabel=unit)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper right", ncols=4, frameon=False)
    figure.savefig(picture := io.BytesIO(), format="png", dpi=110)
    return picture.getvalue()


def spectrogram(samples: Floats) -> bytes:
    """Mel bands up to 7 kHz."""
    bands = DB * FrameStream(FRONT).push(np.pad(samples, (0, FRONT.frame_length)))[:, FRONT.bands]
    step = max(len(bands) // COLUMNS, 1)
    columns = bands[: len(bands) // step * step].reshape(-1, step, FRONT.n_mels).mean(axis=1)
    picture, top_db = io.BytesIO(), columns.max()
    image.imsave(picture, columns.T, vmin=top_db - RANGE_DB, cmap="magma", format="png", origin="lower")
    return picture.getvalue()
