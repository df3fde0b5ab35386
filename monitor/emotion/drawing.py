"""The gauges and the pleasure–arousal plane, as the dashboard draws them for voices and for faces."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.outputs.dashboard.canvas import FAINT, Canvas

PLANE_TITLE = "pleasure→ arousal↑"
DIMENSION_COLOURS = {"pleasure": "#3ddc97", "arousal": "#ff9f43", "dominance": "#54a0ff"}


class Look(NamedTuple):
    """How one speaker or track is drawn. The shapes tell them apart where colour cannot."""

    colour: str
    mark: str  # where it is now
    trail: str


# After Okabe and Ito's colours, which most colour-blind people can tell apart.
LOOKS = (
    Look("#56b4e9", "●", "•"),
    Look("#e69f00", "▲", "▵"),
    Look("#00b386", "◆", "◇"),
    Look("#cc79a7", "▼", "▿"),
    Look("#f0e442", "◼", "▫"),
    Look("#f2f2f2", "✚", "+"),
)


def place(value: float, cells: int) -> int:
    """The cell of a value from −1 to 1."""
    return round((value + 1) / 2 * (cells - 1))


def draw_gauges(names: Sequence[str], now: Record | None, history: Sequence[Record | None], canvas: Canvas) -> None:
    """A gauge for each of these dimensions, over a column for each of the latest records that fit."""
    rows = max(canvas.height // len(names), 1)
    width = (canvas.width - 18) // 2 * 2 + 1  # odd, so that zero has a cell
    history = history[-max(canvas.width - 2, 1) :]
    for index, name in enumerate(names):
        y = index * rows
        colour = DIMENSION_COLOURS[name]
        value = now[name] if now else None
        is_known = value is not None
        canvas.put(1, y, name, f"bold {colour}" if is_known else FAINT)
        canvas.put(11, y, f"{value:+.2f}" if is_known else "  –", "bold" if is_known else FAINT)
        low, high = sorted((width // 2, place(value or 0, width)))
        canvas.bar(17, y, [colour] * width, range(low, high + 1))
        canvas.put(17 + width // 2, y, "┃", "none" if is_known else FAINT)
        for x, past in enumerate(history, canvas.width - 1 - len(history)):
            if past and past[name] is not None:
                canvas.column(x, range(y + 1, y + rows), (past[name] + 1) / 2, f"dim {colour}")


class Plane:
    """The pleasure–arousal plane on a canvas. Making one draws its axes, and a key if there are several looks."""

    def __init__(self, canvas: Canvas, looks: Mapping[str, Look]) -> None:
        free_rows = max(canvas.height - _draw_key(looks, canvas), 1)
        width = canvas.width - 1 + canvas.width % 2  # odd, so that the axes have cells
        height = free_rows - 1 + free_rows % 2
        for y in range(height):
            canvas.put(width // 2, y, "│", "grey35")
        canvas.put(0, height // 2, "─" * (width // 2) + "┼" + "─" * (width // 2), "grey35")
        for y, left, right in ((0, "tense", "excited"), (height - 1, "gloomy", "relaxed")):
            canvas.put(0, y, left, FAINT)
            canvas.put(width - len(right), y, right, FAINT)
        self._canvas = canvas
        self._width = width
        self._height = height

    def mark(self, point: Record, character: str, style: str) -> None:
        x = place(point["pleasure"], self._width)
        y = place(-point["arousal"], self._height)
        self._canvas.put(x, y, character, style)


def _draw_key(looks: Mapping[str, Look], canvas: Canvas) -> int:
    """Draw each mark and name along the bottom, unless there is only one, and return the number of rows used."""
    if len(looks) < 2:
        return 0
    entries = [(f"{look.mark} {printable(name)[:12]}", look.colour) for name, look in looks.items()]
    column_width = max(cell_len(text) for text, _ in entries) + 1
    if len(entries) > 2 * ((canvas.width + 1) // column_width):
        entries = [(text.replace(" speaker ", ""), colour) for text, colour in entries]
        column_width = max(cell_len(text) for text, _ in entries) + 1
    columns = max((canvas.width + 1) // column_width, 1)
    rows = -(-len(entries) // columns)
    for index, (text, colour) in enumerate(entries):
        row, column = divmod(index, columns)
        canvas.put(column * column_width, canvas.height - rows + row, text, colour)
    return rows
