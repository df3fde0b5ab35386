"""The face task's gauges, pleasure–arousal plane and timeline. No picture reaches the dashboard."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from statistics import fmean
from typing import NamedTuple

from rich.layout import Layout
from rich.panel import Panel

from monitor.core.printable import printable
from monitor.core.records import Record
from monitor.emotion.drawing import DIMENSION_COLOURS, LOOKS, PLANE_TITLE, Look, Plane, draw_gauges, place
from monitor.face.records import FUSED_MEASURES, MADE_FROM, MEASURES, Reading
from monitor.outputs.dashboard.canvas import FAINT, Canvas, framed
from monitor.outputs.dashboard.panels import Panels
from monitor.outputs.text import duration
from monitor.outputs.view import SourceView

NOW_S = 1.0  # a face that is missed for less, as in a blink, stays on the screen
FUSED_NOW_S = 2.5  # fused records come together, once in each hop of the sound
TRAIL_S = 6.0
HISTORY_S = 20.0  # under the gauges, at most
AXIS = 3  # columns for the timeline's labels
_MARKS = {"pleasure": "●", "arousal": "▲", "dominance": "◆"}  # on the timeline
_FACE_LOOKS = {"face": LOOKS[0]}
# The parts are letters, as on the console, so that they are not taken for the timeline's marks.
_FUSED_LOOKS = {"fused": LOOKS[0], "face": LOOKS[3]._replace(mark="F"), "voice": LOOKS[4]._replace(mark="V")}


class _Track(NamedTuple):
    """What is shown of one source: its fused records if it has sound, and otherwise its faces."""

    view: SourceView

    @property
    def measures(self) -> Sequence[str]:
        return FUSED_MEASURES if self.view.source.has_sound else MEASURES

    @property
    def now(self) -> Record | None:
        if self.view.health.is_lost:
            return None
        recent = self.recent(FUSED_NOW_S if self.view.source.has_sound else NOW_S)
        return recent[-1] if recent else None

    @property
    def status(self) -> str:
        """Whether it has a face or a voice now, in words."""
        now = self.now
        if self.view.health.is_lost:
            return "not watching"
        if self.view.source.has_sound:
            return MADE_FROM[now["made_from"]] if now else "no face in view, no speech"
        return "face in view" if now else "no face in view"

    def recent(self, last_s: float) -> list[Record]:
        """The records that came in the last so many seconds, the oldest first."""
        readings = self._readings(last_s)
        if self.view.source.has_sound:
            return [record for reading in readings for record in reading.fused]
        return [reading.face for reading in readings if reading.face]

    def history(self) -> list[Record | None]:
        """A record or None for each picture, up to the last whose record could have come."""
        by_end_s = {record["end_s"]: record for record in self.recent(HISTORY_S)}
        ends_s = [reading.end_s for reading in self._readings(HISTORY_S)]
        if now := self.now:
            ends_s = [end_s for end_s in ends_s if end_s <= now["end_s"]]
        return [by_end_s.get(end_s) for end_s in ends_s]

    def _readings(self, last_s: float) -> list[Reading]:
        view = self.view
        latest_first = takewhile(lambda reading: view.position_s - reading.end_s < last_s, reversed(view.readings))
        return list(latest_first)[::-1]


class FacePanels(Panels):
    """Gauges and the plane side by side, over the timeline. A source with sound also has its spectrogram."""

    column_s = 0.1

    def layouts(self, view: SourceView, spectrogram: Panel, height: int, elsewhere: str) -> list[Layout]:
        track = _Track(view)
        gauges = partial(draw_gauges, track.measures, track.now, track.history())
        present = Layout(ratio=11)
        present.split_row(
            Layout(framed(track.status, gauges)),
            Layout(framed(PLANE_TITLE, partial(_draw_plane, track))),
        )
        if view.health.is_lost:
            return [present, Layout(framed("why", partial(_draw_reason, view.health.reason)), ratio=8)]
        past = Layout(ratio=8)
        past.split_row(Layout(framed("timeline", partial(_draw_timeline, track))))
        if view.source.front:
            past.add_split(Layout(spectrogram))
        return [present, past]

    def brief(self, view: SourceView) -> tuple[str, str]:
        now = _Track(view).now
        if now is None:
            return "no face", FAINT
        return f"{now['pleasure']:+.2f} {now['arousal']:+.2f}", "none"


def _draw_plane(track: _Track, canvas: Canvas) -> None:
    looks: dict[str, Look] = _FUSED_LOOKS if track.view.source.has_sound else _FACE_LOOKS
    own, *parts = looks  # the source's own track, and then what it was fused from
    plane = Plane(canvas, looks)
    now = track.now
    if not track.view.health.is_lost:
        for record in track.recent(TRAIL_S):
            plane.mark(record, looks[own].trail, f"dim {looks[own].colour}")
    if now is None:
        canvas.centre(canvas.height // 4, f" {track.status} ", "italic")
        return
    for part in parts:
        if part in now:
            plane.mark(now[part], looks[part].mark, looks[part].colour)
    plane.mark(now, looks[own].mark, f"bold {looks[own].colour}")


def _draw_reason(reason: str, canvas: Canvas) -> None:
    for y, line in enumerate(textwrap.wrap(printable(reason), max(canvas.width - 2, 1))):
        canvas.put(1, y, line, "bold bright_red")


def _draw_timeline(track: _Track, canvas: Canvas) -> None:
    """Draw the timeline, in which each column is the mean of one second."""
    width = canvas.width - AXIS
    height = canvas.height - 1 - canvas.height % 2  # odd, so that zero has a row, and above the row of the key
    canvas.put(AXIS, place(0, height), "─" * width, "grey35")
    for y, label in ((0, "+1"), (height - 1, "−1"), (place(0, height), " 0")):
        canvas.put(0, y, label, FAINT)
    canvas.put(AXIS, canvas.height - 1, f"{duration(max(width, 0))} ago", FAINT)
    x = canvas.width
    for name in reversed(track.measures):
        entry = f" {_MARKS[name]} {name}" if width > 50 else f" {_MARKS[name]} {name[0].upper()}"
        x -= len(entry) + 1
        canvas.put(x, canvas.height - 1, entry, DIMENSION_COLOURS[name])

    by_column = defaultdict(list)
    for record in track.recent(width):
        seconds_ago = int(track.view.position_s) - int(record["start_s"])
        if 0 <= seconds_ago < width:
            by_column[canvas.width - 1 - seconds_ago].append(record)
    for x, records in by_column.items():
        by_row = defaultdict(list)
        for name in track.measures:
            if values := [record[name] for record in records if record[name] is not None]:
                by_row[place(-fmean(values), height)].append(name)
        second = int(records[0]["start_s"])
        for y, names in by_row.items():
            name = names[second % len(names)]  # measures that share a cell take turns, so that none is hidden
            canvas.put(x, y, _MARKS[name], DIMENSION_COLOURS[name])
