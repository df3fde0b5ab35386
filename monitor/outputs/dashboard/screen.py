"""The whole screen: which source it shows, its header and events, and the terminal's state."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial

from rich.console import Console, RenderableType
from rich.layout import Layout
from rich.live import Live
from rich.table import Table
from rich.text import Text

from monitor.bore import panels as bore_panels
from monitor.core.printable import printable
from monitor.emotion import panels as emotion_panels
from monitor.outputs.dashboard import sound
from monitor.outputs.dashboard.canvas import FAINT, Canvas, Drawing, framed
from monitor.outputs.dashboard.keys import keyboard
from monitor.outputs.dashboard.view import SourceView
from monitor.outputs.output import Output
from monitor.outputs.text import duration, sentence, when
from monitor.pipeline.pipeline import Pipeline, Update
from monitor.pipeline.task import Record

FRAME_S = 0.2
_TASKS = {"bore": bore_panels, "emotion": emotion_panels}
_EVENT_STYLES = {
    "bore_alert": "bold #ffb000",
    "bore": "bright_red",
    "gap": "yellow",
    "source_restored": "green",
    "pad": "none",
}


class Dashboard(Output):
    """Shows a line for every source, one of them in full, and the events of all. A bore alert brings its source up."""

    wants_audio, tick_s = True, FRAME_S

    def __init__(self, console: Console, on_quit: Callable[[], None]) -> None:
        self._console, self._on_quit = console, on_quit
        self._views: list[SourceView] = []
        self._shown = 0
        self._note = ""
        self._events: deque[Record] = deque(maxlen=200)
        self._emotions: dict[str, tuple[str, float]] = {}  # each source's last emotion, and when
        self._live = Live(console=console, screen=True, auto_refresh=False)
        self._keys: Callable[[], str] = str

    def show(self, pipelines: Sequence[Pipeline], note: str = "") -> None:
        self._views = [SourceView(pipeline, _TASKS[pipeline.detector.name].COLUMN_S) for pipeline in pipelines]
        self._places = {pipeline: index for index, pipeline in enumerate(pipelines)}
        self._shown, self._note = 0, note

    @contextmanager
    def on_screen(self) -> Iterator[None]:
        """Take over the terminal, and afterwards restore it and leave the last events on it."""
        with keyboard() as self._keys, self._live:
            yield
        for record in list(self._events)[-20:]:
            self._console.print(Text(f"{when(record)}  {printable(record['source'])}  {sentence(record)}"))

    def write(self, update: Update) -> None:
        index = self._places[update.pipeline]
        self._views[index].take(update)
        for record in update.records:
            if record["type"] != "level" and (record["type"] != "pad" or self._is_news(record)):
                self._events.append(record)
            if record["type"] == "bore_alert":
                self._shown = index

    def tick(self) -> None:
        for key in self._keys().lower():
            if key == "q":
                self._on_quit()
            elif key == "\t":
                self._shown = (self._shown + 1) % len(self._views)
        self._live.update(self.render(), refresh=True)

    def warn(self, words: str) -> None:
        """Any thread may call it."""
        self._events.append(
            {"type": "warning", "source": "monitor", "time": datetime.now().isoformat(), "reason": words}
        )

    def render(self) -> RenderableType:
        view, (_, height) = self._views[self._shown], self._console.size
        colour = self._console.color_system in ("256", "truecolor") and not self._console.no_color
        screen, listed = Layout(), min(len(self._views), max(2, height // 6))
        screen.split_column(
            Layout(Drawing(self._draw_sources), size=listed, visible=listed > 1),
            Layout(self._header(view), size=1),
            Layout(Drawing(partial(sound.draw_meter, view)), size=1),
            *_TASKS[view.pipeline.detector.name].panels(view, sound.spectrogram(view, colour), height),
            Layout(framed("recent events", self._draw_events), size=2 + max(2, height // 10)),
            Layout(self._footer(), size=1),
        )
        return screen

    def _is_news(self, pad: Record) -> bool:
        """Speech is an event when it begins, or when its emotion changes."""
        last, last_s = self._emotions.get(pad["source"], ("", 0.0))
        self._emotions[pad["source"]] = pad["emotion"], pad["end_s"]
        return bool(pad["emotion"] != last or pad["start_s"] > last_s)

    def _header(self, view: SourceView) -> Table:
        health, colour = view.health()
        now = (None if view.trouble else view.pipeline.clock.time(view.position_s)) or datetime.now()
        header = Table.grid(padding=(0, 1), expand=True)
        for ratio in (None, 1, None):
            header.add_column(ratio=ratio, no_wrap=True)
        header.add_row(
            Text(f" monitor · {view.pipeline.detector.name} ", "bold bright_white on #0f6f80"),
            Text(printable(view.pipeline.name), "bold"),
            Text.assemble((f"● {health}", colour), (f"  {duration(view.position_s)}  ", FAINT), f"{now:%H:%M:%S} "),
        )
        return header

    def _footer(self) -> Text:
        footer = Text.assemble((" q", "bold"), (" quit  ", FAINT), no_wrap=True, overflow="ellipsis")
        if len(self._views) > 1:
            well = sum(not view.deafness for view in self._views)
            footer.append("tab", "bold").append(" next source  ", FAINT)
            footer.append(
                f"{well} of {len(self._views)} hearing ", "green" if well == len(self._views) else "bright_red"
            )
        return footer.append(self._note, "bold yellow")

    def _draw_sources(self, canvas: Canvas) -> None:
        """If they do not all fit, those in trouble come first."""
        shown = self._views[self._shown]
        views = self._views
        if len(views) > canvas.height:
            views = sorted(views, key=lambda view: (view is not shown, not view.deafness))
        for y, view in zip(range(canvas.height), views, strict=False):
            (health, colour), task, x = view.health(), view.pipeline.detector.name, max(canvas.width - 54, 12)
            canvas.put(0, y, f"{'▶' if view is shown else ' '} {printable(view.pipeline.name)}", "bold")
            canvas.put(x, y, f" {task:8}{max(view.level_db, -99):4.0f} dBFS".ljust(54), FAINT)
            canvas.put(x + 20, y, *(_TASKS[task].brief(view) if not view.deafness else ("", FAINT)))
            canvas.put(x + 33, y, f"● {health}", colour)

    def _draw_events(self, canvas: Canvas) -> None:
        if not self._events:
            canvas.put(1, 0, "none yet", FAINT)
        for y, record in zip(range(canvas.height), reversed(list(self._events)), strict=False):
            stamp = f"{when(record):>6}  "
            source = f"  ({printable(record['source'])})" if len(self._views) > 1 else ""
            canvas.put(1, y, stamp, FAINT)
            canvas.put(1 + len(stamp), y, sentence(record) + source, _EVENT_STYLES.get(record["type"], "bold magenta"))
