"""The level meter and the spectrogram."""

from functools import partial

import numpy as np
from rich.panel import Panel

from monitor.outputs.dashboard.canvas import FAINT, Canvas, framed
from monitor.outputs.dashboard.view import SourceView

AXIS = 5  # columns for the labels on a chart's left
METER_DB = 72
RANGE_DB = 48  # of the spectrogram's colours, down from the loudest point on screen

_STOPS = np.array([(6, 4, 20), (52, 16, 98), (132, 34, 116), (212, 66, 84), (250, 146, 44), (252, 244, 170)])
_SHADES = 32
_PALETTE = [
    "#{:02x}{:02x}{:02x}".format(*(round(np.interp(place, range(len(_STOPS)), channel)) for channel in _STOPS.T))
    for place in np.linspace(0, len(_STOPS) - 1, _SHADES)
]
_CELLS = [("▀", f"{upper} on {lower}") for upper in _PALETTE for lower in _PALETTE]
_PLAIN_CELLS = [
    (" .:░▒▓█"[(upper + lower) * 7 // (2 * _SHADES)], "none") for upper in range(_SHADES) for lower in range(_SHADES)
]


def draw_meter(view: SourceView, canvas: Canvas) -> None:
    width = max(canvas.width - 25, 1)

    def cell(db: float) -> int:
        return round(width * float(np.clip(1 + db / METER_DB, 0, 1)))

    styles = ["green" if x < cell(-18) else "yellow" if x < cell(-6) else "red" for x in range(width)]
    canvas.put(1, 0, "level", FAINT)
    canvas.bar(7, 0, styles, range(cell(view.level_db)))
    if peak := cell(view.peak_db):
        canvas.put(6 + peak, 0, "┃", styles[peak - 1])
    canvas.put(width + 8, 0, f"{view.level_db:4.0f} dBFS" if view.level_db > -150 else "  −∞ dBFS")
    canvas.put(width + 18, 0, " CLIP ", "bold bright_white on red" if view.clipping else "grey35")


def spectrogram(view: SourceView, colour: bool) -> Panel:
    return framed("spectrogram, Hz", partial(_draw_spectrogram, view, _CELLS if colour else _PLAIN_CELLS))


def _draw_spectrogram(view: SourceView, cells: list[tuple[str, str]], canvas: Canvas) -> None:
    """Two pixels to a character. Rows are evenly spaced in pitch at the bottom, as the rumble needs."""
    width, centres_hz = canvas.width - AXIS, view.pipeline.task.front.band_centres_hz
    if width < 1 or canvas.height < 1:
        return
    rows_hz = np.geomspace(centres_hz[-1] + 60, max(centres_hz[0], 45) + 60, 2 * canvas.height) - 60
    for y in range(canvas.height - 1, -1, -2):
        hz = rows_hz[2 * y + 1]
        canvas.put(0, y, f"{hz / 1000:3.1f}k" if hz >= 995 else f"{round(hz, -1):4.0f}", FAINT)
    levels = np.full((width, 2 * canvas.height), -np.inf)
    if recent := list(view.spectrogram)[-width:]:
        levels[-len(recent) :] = np.array(recent)[:, np.abs(centres_hz[:, None] - rows_hz).argmin(axis=0)]
    top_db = max(levels.max(), -75)
    shades = (np.clip(1 + (levels.T - top_db) / RANGE_DB, 0, 1) * (_SHADES - 1)).round().astype(int)
    for y, row in enumerate((shades[0::2] * _SHADES + shades[1::2]).tolist()):
        canvas.cells[y][AXIS:] = [cells[shade] for shade in row]
