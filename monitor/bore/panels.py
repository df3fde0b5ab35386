"""The bore task's banner and score history on the dashboard."""

from functools import partial

from rich.layout import Layout
from rich.panel import Panel

from monitor.bore.events import Phase
from monitor.bore.processor import Reading
from monitor.outputs.dashboard.canvas import FAINT, Canvas, Drawing, framed
from monitor.outputs.dashboard.panels import Panels
from monitor.outputs.dashboard.sound import AXIS
from monitor.outputs.text import duration
from monitor.outputs.view import SourceView

COLUMN_S = 1.0
NOTABLE_SCORE = 0.3
_NOT_HEARING = "bold bright_white on #7a1fa2"
_BANNERS = {
    Phase.LEARNING: ("LEARNING THE BACKGROUND", "bold bright_white on #1f4e8c"),
    Phase.QUIET: ("QUIET", "bold bright_white on #14632e"),
    Phase.APPROACHING: ("▲ ▲ ▲   BORE APPROACHING   ▲ ▲ ▲", "bold #000000 on #ffb000"),
    Phase.PASSING: ("█ █ █   BORE PASSING   █ █ █", "bold bright_white on #c81414"),
}


class BorePanels(Panels):
    """A banner, the spectrogram, and the scores under it."""

    column_s = COLUMN_S

    def layouts(self, view: SourceView, spectrogram: Panel, height: int, elsewhere: str) -> list[Layout]:
        score = f" {view.readings[-1].score:.2f}" if view.readings else ""
        return [
            Layout(Drawing(partial(_draw_banner, view, elsewhere)), size=3 if height < 36 else 5),
            Layout(spectrogram, ratio=4),
            Layout(framed(f"score{score}, and the alert threshold ╌╌", partial(_draw_scores, view)), ratio=3),
        ]

    def brief(self, view: SourceView) -> tuple[str, str]:
        phase = view.readings[-1].phase if view.readings else Phase.LEARNING
        if view.health.state == "masked" and phase in (Phase.LEARNING, Phase.QUIET):
            return " too noisy ", _NOT_HEARING
        _, style = _BANNERS[phase]
        return f" {phase.value} ", style


def _draw_banner(view: SourceView, elsewhere: str, canvas: Canvas) -> None:
    """A source that cannot hear must never look quiet, so its trouble takes the banner unless there is a bore."""
    latest: Reading | None = view.readings[-1] if view.readings else None
    words, style = _BANNERS[latest.phase if latest else Phase.LEARNING]
    trouble = _trouble(view) or elsewhere
    details = []
    if latest and latest.alert_s is not None:
        details.append(f"alert {duration(view.position_s - latest.alert_s)} ago")
        details.append(trouble.upper())
    elif trouble:
        words = trouble.upper()
        style = _NOT_HEARING
    details.append(view.remark)

    for y in range(canvas.height):
        canvas.put(0, y, " " * canvas.width, style)
    canvas.centre(canvas.height // 2, words, style)
    canvas.centre(canvas.height // 2 + 1, "  ·  ".join(filter(None, details)), f"{style} not bold")


def _trouble(view: SourceView) -> str:
    if view.health.state == "masked":
        return "masked: too noisy to hear a bore"
    return f"not hearing: {view.health.state}" if view.health.is_lost else ""


def _score_style(reading: Reading) -> str:
    if reading.score >= reading.threshold:
        return "red"
    return "yellow" if reading.score > NOTABLE_SCORE else "green"


def _draw_scores(view: SourceView, canvas: Canvas) -> None:
    """One column a second, under the spectrogram's column for that second."""
    if not view.readings or canvas.height < 1:
        return
    threshold = view.readings[-1].threshold
    threshold_y = min(int((1 - threshold) * canvas.height), canvas.height - 1)
    canvas.put(0, canvas.height - 1, "   0", FAINT)
    canvas.put(0, threshold_y, f"{threshold:.2f}", "bold")

    following_s = view.position_s
    for reading in reversed(view.readings):
        x = canvas.width - 1 - int((view.position_s - reading.end_s) / COLUMN_S)
        if x < AXIS:
            break
        columns = 2 if following_s - reading.end_s > COLUMN_S else 1  # a hop may be two columns long
        for shift in range(columns):
            canvas.column(x + shift, range(canvas.height), reading.score, _score_style(reading))
        following_s = reading.end_s

    for x, (character, style) in enumerate(canvas.cells[threshold_y][AXIS:], AXIS):
        if character == " ":
            canvas.put(x, threshold_y, "╌")
        elif character == "█":
            canvas.put(x, threshold_y, "╌", f"bright_white on {style}")
