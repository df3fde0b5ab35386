"""The emotion task's gauges, pleasure–arousal plane and class probabilities."""

from functools import partial
from itertools import takewhile

from rich.layout import Layout
from rich.panel import Panel

from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.emotion.drawing import LOOKS, PLANE_TITLE, Look, Plane, draw_gauges
from monitor.emotion.norms import DIMENSIONS
from monitor.outputs.dashboard.canvas import FAINT, Canvas, framed
from monitor.outputs.dashboard.panels import Panels
from monitor.outputs.view import SourceView

TRAIL_S = 20
PRESENT_S = 120  # a speaker stays on the plane for this long after their last word
_CLASS_COLOURS = {
    "angry": "#ff5252",
    "happy": "#ffd32a",
    "neutral": "#a4b0be",
    "sad": "#5f9dff",
    "fear": "#b388ff",
    "surprise": "#ff9ff3",
    "disgust": "#8bc34a",
}


class EmotionPanels(Panels):
    """Gauges, the plane and the classes side by side, over the spectrogram."""

    column_s = 0.1

    def __init__(self) -> None:
        self._looks: dict[str, dict[str, Look]] = {}  # by source and speaker

    def layouts(self, view: SourceView, spectrogram: Panel, height: int, elsewhere: str) -> list[Layout]:
        pad = _latest_pad(view)
        looks = self._present(view)
        is_laughter = not view.health.is_lost and bool(view.readings) and view.readings[-1].is_laughter
        row = Layout(ratio=11)
        row.split_row(
            Layout(framed("gauges and history", partial(_draw_gauges, view, pad)), ratio=6),
            Layout(framed(PLANE_TITLE, partial(_draw_plane, view, looks)), ratio=5),
            Layout(framed("emotion", partial(_draw_classes, pad, looks, is_laughter)), ratio=5),
        )
        return [row, Layout(spectrogram, ratio=6)]

    def brief(self, view: SourceView) -> tuple[str, str]:
        pad = _latest_pad(view)
        if pad is None:
            return "no speech", FAINT
        return printable(pad["emotion"])[:12], _colour(pad["emotion"])

    def _present(self, view: SourceView) -> dict[str, Look]:
        """The look of each recent speaker, who keeps it for as long as they are shown."""
        latest_first = (pad["speaker"] for pad in _recent_pads(view, PRESENT_S))
        names = list(dict.fromkeys(latest_first))[: len(LOOKS)]
        before = self._looks.get(view.source.name, {})
        looks = {name: look for name, look in before.items() if name in names}
        for name in reversed(names):
            if name not in looks:
                looks[name] = next(look for look in LOOKS if look not in looks.values())
        self._looks[view.source.name] = looks
        return looks


def _recent_pads(view: SourceView, last_s: float) -> list[Record]:
    """The records of the last so many seconds, the latest first."""
    recent = takewhile(lambda reading: view.position_s - reading.end_s < last_s, reversed(view.readings))
    return [pad for reading in recent for pad in reading.pads]


def _present_pads(view: SourceView) -> list[Record]:
    """The records of those who are talking now."""
    if view.health.is_lost or not view.readings:
        return []
    return list(view.readings[-1].pads)


def _latest_pad(view: SourceView) -> Record | None:
    return next(iter(_present_pads(view)), None)


def _colour(emotion: str) -> str:
    return _CLASS_COLOURS.get(emotion, "magenta")


def _draw_gauges(view: SourceView, pad: Record | None, canvas: Canvas) -> None:
    history = [next(iter(reading.pads), None) for reading in list(view.readings)[-canvas.width :]]
    draw_gauges(DIMENSIONS, pad, history, canvas)


def _draw_plane(view: SourceView, looks: dict[str, Look], canvas: Canvas) -> None:
    plane = Plane(canvas, looks)
    recent = [pad for pad in reversed(_recent_pads(view, PRESENT_S)) if pad["speaker"] in looks]
    for pad in recent:
        if view.position_s - pad["end_s"] < TRAIL_S:
            look = looks[pad["speaker"]]
            plane.mark(pad, look.trail, f"dim {look.colour}")
    talking = _present_pads(view)
    last_words = {pad["speaker"]: pad for pad in recent}
    for pad in sorted(last_words.values(), key=lambda pad: pad["end_s"]):
        look = looks[pad["speaker"]]
        if pad in talking:
            plane.mark(pad, look.mark, f"bold {look.colour}")
        elif len(looks) > 1:
            plane.mark(pad, look.mark, f"dim {look.colour}")


def _headline(pad: Record) -> str:
    emotion = printable(pad["emotion"])
    if pad["poor"]:
        return f"poor sound: {emotion}?"
    return f"unsure: {emotion}?" if pad["unsure"] else emotion.upper()


def _draw_classes(pad: Record | None, looks: dict[str, Look], is_laughter: bool, canvas: Canvas) -> None:
    if pad is None:
        canvas.centre(canvas.height // 2, "laughter" if is_laughter else "no speech", f"italic {FAINT}")
        return
    probabilities: dict[str, float] = pad["probabilities"]
    emotion = pad["emotion"]
    width = max(canvas.width - 15, 1)
    canvas.centre(0, _headline(pad), f"bold {_colour(emotion)}")
    look = looks.get(pad["speaker"])
    canvas.centre(1, printable(pad["speaker"]), look.colour if look else "none")
    spacing = 2 if canvas.height > 2 * len(probabilities) else 1
    for index, (name, probability) in enumerate(probabilities.items()):
        y = 2 + index * spacing
        canvas.put(1, y, printable(name)[:8], "bold" if name == emotion else "none")
        canvas.bar(9, y, [_colour(name)] * width, range(round(probability * width)))
        canvas.put(10 + width, y, f"{probability:4.0%}")
