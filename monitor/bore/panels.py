"""The bore task's banner and score history."""

from functools import partial

from rich.layout import Layout
from rich.panel import Panel

from monitor.bore.events import Phase
from monitor.bore.processor import BoreProcessor, Reading
from monitor.outputs.dashboard.canvas import FAINT, Canvas, Drawing, framed
from monitor.outputs.dashboard.sound import AXIS
from monitor.outputs.dashboard.view import SourceView
from monitor.outputs.text import duration

COLUMN_S = 1.0
_BANNERS = {
    Phase.LEARNING: ("LEARNING THE BACKGROUND", "bold bright_white on #1f4e8c"),
    Phase.QUIET: ("QUIET", "bold bright_white on #14632e"),
    Phase.APPROACHING: ("▲ ▲ ▲   BORE APPROACHING   ▲ ▲ ▲", "bold #000000 on #ffb000"),
    Phase.PASSING: ("█ █ █   BORE PASSING   █ █ █", "bold bright_white on #c81414"),
}


def panels(view: SourceView, spectrogram: Panel, height: int) -> list[Layout]:
    now = f" {view.readings[-1].score:.2f}" if view.readings else ""
    return [
        Layout(Drawing(partial(_draw_banner, view)), size=3 if height < 36 else 5),
        Layout(spectrogram, ratio=4),
        Layout(framed(f"score{now}, and the alert threshold ╌╌", partial(_draw_scores, view)), ratio=3),
    ]


def brief(view: SourceView) -> tuple[str, str]:
    phase = view.readings[-1].phase if view.readings else Phase.LEARNING
    return f" {phase.value} ", _BANNERS[phase][1]


def _draw_banner(view: SourceView, canvas: Canvas) -> None:
    latest: Reading | None = view.readings[-1] if view.readings else None
    words, style = _BANNERS[latest.phase if latest else Phase.LEARNING]
    details = []
    if latest and latest.alert_s is not None:
        details.append(f"alert {duration(view.position_s - latest.alert_s)} ago")
        details += [f"NOT HEARING: {view.deafness}"] if view.deafness else []
    elif view.deafness:  # a station that cannot hear must not look quiet
        words, style = f"NOT HEARING: {view.deafness.upper()}", "bold bright_white on #7a1fa2"
    task = view.pipeline.task
    if isinstance(task, BoreProcessor) and task.tides:
        arrival = task.tides.next_arrival()
        details.append(f"next bore predicted {arrival:%b %d %H:%M}" if arrival else "the tide table has run out")
    for y in range(canvas.height):
        canvas.put(0, y, " " * canvas.width, style)
    canvas.centre(canvas.height // 2, words, style)
    canvas.centre(canvas.height // 2 + 1, "  ·  ".join(details), f"{style} not bold")


def _draw_scores(view: SourceView, canvas: Canvas) -> None:
    """One column a second, under the spectrogram's column for that second."""
    if not view.readings or canvas.height < 1:
        return
    latest: Reading = view.readings[-1]
    line = min(int((1 - latest.threshold) * canvas.height), canvas.height - 1)
    canvas.put(0, canvas.height - 1, "   0", FAINT)
    canvas.put(0, line, f"{latest.threshold:.2f}", "bold")
    following_s = view.position_s
    for reading in reversed(view.readings):
        x = canvas.width - 1 - int((view.position_s - reading.end_s) / COLUMN_S)
        if x < AXIS:
            break
        style = "red" if reading.score >= reading.threshold else "yellow" if reading.score > 0.3 else "green"
        for shift in range(2 if following_s - reading.end_s > COLUMN_S else 1):  # a hop may be two columns long
            canvas.column(x + shift, range(canvas.height), reading.score, style)
        following_s = reading.end_s
    for x, (character, style) in enumerate(canvas.cells[line][AXIS:], AXIS):
        if character in " █":
            canvas.put(x, line, "╌", "none" if character == " " else f"bright_white on {style}")
