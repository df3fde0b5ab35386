"""The emotion task's gauges, pleasure–arousal plane and class probabilities."""

from functools import partial

from rich.layout import Layout
from rich.panel import Panel

from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS
from monitor.outputs.dashboard.canvas import FAINT, Canvas, framed
from monitor.outputs.dashboard.panels import Panels
from monitor.outputs.dashboard.view import SourceView

TRAIL_S = 20
UNSURE = 0.5  # the likeliest class's probability
_DIMENSION_COLOURS = {"pleasure": "#3ddc97", "arousal": "#ff9f43", "dominance": "#54a0ff"}
_CLASS_COLOURS = {"angry": "#ff5252", "happy": "#ffd32a", "neutral": "#a4b0be", "sad": "#5f9dff"}
_TRAIL = ("#7df9ff", "#4fc3d9", "#3a93ad", "#2f6b82", "#2a4d5e")


class EmotionPanels(Panels):
    """Gauges, the plane and the classes side by side, over the spectrogram."""

    column_s = 0.1

    def layouts(self, view: SourceView, spectrogram: Panel, height: int, elsewhere: str) -> list[Layout]:
        pad = _latest_pad(view)
        row = Layout(ratio=11)
        row.split_row(
            Layout(framed("gauges and history", partial(_draw_gauges, view, pad)), ratio=6),
            Layout(framed("pleasure→ arousal↑", partial(_draw_plane, view, pad)), ratio=5),
            Layout(framed("emotion", partial(_draw_classes, pad)), ratio=5),
        )
        return [row, Layout(spectrogram, ratio=6)]

    def brief(self, view: SourceView) -> tuple[str, str]:
        pad = _latest_pad(view)
        if pad is None:
            return "no speech", FAINT
        return printable(pad["emotion"])[:12], _colour(pad["emotion"])


def _latest_pad(view: SourceView) -> Record | None:
    """None unless someone is talking now."""
    if view.health.is_lost or not view.readings:
        return None
    pad: Record | None = view.readings[-1].pad
    return pad


def _colour(emotion: str) -> str:
    return _CLASS_COLOURS.get(emotion, "magenta")


def _place(value: float, cells: int) -> int:
    """The cell of a value from −1 to 1."""
    return round((value + 1) / 2 * (cells - 1))


def _draw_gauges(view: SourceView, pad: Record | None, canvas: Canvas) -> None:
    rows = max(canvas.height // len(DIMENSIONS), 1)
    width = (canvas.width - 18) // 2 * 2 + 1  # odd, so that zero has a cell
    history = [reading.pad for reading in list(view.readings)[-max(canvas.width - 2, 1) :]]
    for index, name in enumerate(DIMENSIONS):
        y = index * rows
        colour = _DIMENSION_COLOURS[name]
        canvas.put(1, y, name, f"bold {colour}" if pad else FAINT)
        canvas.put(11, y, f"{pad[name]:+.2f}" if pad else "  –", "bold" if pad else FAINT)
        low, high = sorted((width // 2, _place(pad[name] if pad else 0, width)))
        canvas.bar(17, y, [colour] * width, range(low, high + 1))
        canvas.put(17 + width // 2, y, "┃", "none" if pad else FAINT)
        for x, past in enumerate(history, canvas.width - 1 - len(history)):
            if past:
                canvas.column(x, range(y + 1, y + rows), (past[name] + 1) / 2, f"dim {colour}")


def _draw_plane(view: SourceView, pad: Record | None, canvas: Canvas) -> None:
    width = canvas.width - 1 + canvas.width % 2  # odd, so that the axes have cells
    height = canvas.height - 1 + canvas.height % 2
    for y in range(height):
        canvas.put(width // 2, y, "│", "grey35")
    canvas.put(0, height // 2, "─" * (width // 2) + "┼" + "─" * (width // 2), "grey35")
    for y, left, right in ((0, "tense", "excited"), (height - 1, "gloomy", "calm")):
        canvas.put(0, y, left, FAINT)
        canvas.put(width - len(right), y, right, FAINT)

    def mark(point: Record, character: str, style: str) -> None:
        canvas.put(_place(point["pleasure"], width), _place(-point["arousal"], height), character, style)

    for end_s, past in view.readings:
        age_s = max(view.position_s - end_s, 0)
        if past and age_s < TRAIL_S:
            mark(past, "•", _TRAIL[int(age_s / TRAIL_S * len(_TRAIL))])
    if pad:
        mark(pad, "●", f"bold {_colour(pad['emotion'])}")


def _draw_classes(pad: Record | None, canvas: Canvas) -> None:
    if pad is None:
        canvas.centre(canvas.height // 2, "no speech", f"italic {FAINT}")
        return
    probabilities: dict[str, float] = pad["probabilities"]
    emotion = pad["emotion"]
    width = max(canvas.width - 15, 1)
    headline = printable(emotion).upper() if probabilities[emotion] >= UNSURE else f"unsure: {printable(emotion)}?"
    canvas.centre(0, headline, f"bold {_colour(emotion)}")
    spacing = 2 if canvas.height > 2 * len(probabilities) else 1
    for index, (name, probability) in enumerate(probabilities.items()):
        y = 2 + index * spacing
        canvas.put(1, y, printable(name)[:8], "bold" if name == emotion else "none")
        canvas.bar(9, y, [_colour(name)] * width, range(round(probability * width)))
        canvas.put(10 + width, y, f"{probability:4.0%}")
