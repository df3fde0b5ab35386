"""The level meter and the spectrogram."""

from functools import partial

import numpy as np
from rich.panel import Panel

from monitor.outputs.dashboard.canvas import FAINT, Canvas, Cell, framed
from monitor.outputs.view import SourceView

AXIS = 5  # columns for the labels on a chart's left
METER_DB = 72
RANGE_DB = 48  # of the spectrogram's colours, down from the loudest point on screen

_STOPS = np.array([(6, 4, 20), (52, 16, 98), (132, 34, 116), (212, 66, 84), (250, 146, 44), (252, 244, 170)])  # RGB
_SHADES = 32


def _colour(place: float) -> str:
    """The colour at this place among the stops."""
    red, green, blue = (round(np.interp(place, range(len(_STOPS)), channel)) for channel in _STOPS.T)
    return f"#{red:02x}{green:02x}{blue:02x}"


def _plain_cell(upper: int, lower: int) -> Cell:
    return " .:░▒▓█"[(upper + lower) * 7 // (2 * _SHADES)], "none"


# A character shows two pixels. Its cell is at upper shade * _SHADES + lower shade.
_PALETTE = [_colour(place) for place in np.linspace(0, len(_STOPS) - 1, _SHADES)]
_CELLS = [("▀", f"{upper} on {lower}") for upper in _PALETTE for lower in _PALETTE]
_PLAIN_CELLS = [_plain_cell(upper, lower) for upper in range(_SHADES) for lower in range(_SHADES)]


def draw_meter(view: SourceView, canvas: Canvas) -> None:
    width = max(canvas.width - 25, 1)

    def cells_up_to(db: float) -> int:
        return round(width * float(np.clip(1 + db / METER_DB, 0, 1)))

    styles = ["green"] * cells_up_to(-18)
    styles += ["yellow"] * (cells_up_to(-6) - len(styles))
    styles += ["red"] * (width - len(styles))
    canvas.put(1, 0, "level", FAINT)
    canvas.bar(7, 0, styles, range(cells_up_to(view.level_db)))
    if peak := cells_up_to(view.peak_db):
        canvas.put(6 + peak, 0, "┃", styles[peak - 1])
    canvas.put(width + 8, 0, f"{view.level_db:4.0f} dBFS" if view.level_db > -150 else "  −∞ dBFS")
    canvas.put(width + 18, 0, " CLIP ", "bold bright_white on red" if view.clipping else "grey35")


def spectrogram(view: SourceView, in_colour: bool) -> Panel:
    return framed("spectrogram, Hz", partial(_draw_spectrogram, view, _CELLS if in_colour else _PLAIN_CELLS))


def _draw_spectrogram(view: SourceView, cells: list[Cell], canvas: Canvas) -> None:
    """Draw the spectrogram on a nearly logarithmic frequency axis, so that low sound has room."""
    width = canvas.width - AXIS
    if width < 1 or canvas.height < 1 or view.source.front is None:
        return
    centres_hz = view.source.front.band_centres_hz
    rows_hz = np.geomspace(centres_hz[-1] + 60, max(centres_hz[0], 45) + 60, 2 * canvas.height) - 60
    for y in range(canvas.height - 1, -1, -2):
        hz = rows_hz[2 * y + 1]
        canvas.put(0, y, f"{hz / 1000:3.1f}k" if hz >= 995 else f"{round(hz, -1):4.0f}", FAINT)

    levels_db = np.full((width, 2 * canvas.height), -np.inf)
    if recent := list(view.spectrogram)[-width:]:
        nearest_bands = np.abs(centres_hz[:, None] - rows_hz).argmin(axis=0)
        levels_db[-len(recent) :] = np.array(recent)[:, nearest_bands]
    top_db = max(levels_db.max(), -75)
    brightness = np.clip(1 + (levels_db.T - top_db) / RANGE_DB, 0, 1)
    shades = (brightness * (_SHADES - 1)).round().astype(int)
    for y, row in enumerate((shades[0::2] * _SHADES + shades[1::2]).tolist()):
        canvas.cells[y][AXIS:] = [cells[index] for index in row]
