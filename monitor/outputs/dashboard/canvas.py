"""A grid of coloured characters, drawn afresh to fit whatever room it is given."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby

from rich.box import ROUNDED
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.panel import Panel
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

FAINT = "grey50"
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_style = cache(Style.parse)

Cell = tuple[str, str]  # a character and its style


class Canvas:
    """Rows of cells, with (0, 0) at the top left."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.cells: list[list[Cell]] = [[(" ", "none")] * width for _ in range(height)]

    def put(self, x: int, y: int, text: str, style: str = "none") -> None:
        """Write text from (x, y) rightwards. What falls outside the canvas is left out."""
        for character in text:
            size = cell_len(character)
            if 0 <= y < self.height and 0 <= x <= self.width - size and size:
                self.cells[y][x] = (character, style)
                if size == 2:  # a wide character covers the next cell too
                    self.cells[y][x + 1] = ("", style)
            x += size

    def centre(self, y: int, text: str, style: str = "none") -> None:
        self.put(max(0, (self.width - cell_len(text)) // 2), y, text, style)

    def column(self, x: int, rows: range, share: float, style: str) -> None:
        """Draw a bar that rises through `share` of these rows. It always shows at least a sliver."""
        eighths = max(1, round(share * 8 * len(rows)))
        for y in reversed(rows):
            if eighths > 0:
                self.put(x, y, _EIGHTHS[min(eighths, 8)], style)
            eighths -= 8

    def bar(self, x: int, y: int, styles: Sequence[str], filled: range) -> None:
        """Draw a track with one cell for each style, of which the `filled` ones are lit."""
        for i, style in enumerate(styles):
            if i in filled:
                self.put(x + i, y, "■", style)
            else:
                self.put(x + i, y, "·", FAINT)


class Drawing:
    """Lets Rich render a function that draws on a canvas."""

    def __init__(self, draw: Callable[[Canvas], None]) -> None:
        self._draw = draw

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        canvas = Canvas(options.max_width, options.height or 1)
        self._draw(canvas)
        for row in canvas.cells:
            for style, run in groupby(row, key=lambda cell: cell[1]):
                yield Segment("".join(character for character, _ in run), _style(style))
            yield Segment.line()


def framed(title: str, draw: Callable[[Canvas], None]) -> Panel:
    return Panel(
        Drawing(draw),
        ROUNDED,
        title=Text(title, "bold not dim default"),
        title_align="left",
        border_style=FAINT,
        padding=0,
    )
