"""The whole screen: which source it shows, its header and events, and the terminal's state."""

import textwrap
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial

from rich.console import Console, RenderableType
from rich.layout import Layout
from rich.live import Live
from rich.table import Table
from rich.text import Text

from monitor import tasks
from monitor.core.clock import Clock
from monitor.core.printable import printable
from monitor.core.records import Record, type_of
from monitor.outputs.dashboard import river, sound
from monitor.outputs.dashboard.canvas import FAINT, Canvas, Drawing, framed
from monitor.outputs.dashboard.keys import ReadKeys, keyboard, no_keys
from monitor.outputs.dashboard.panels import Panels
from monitor.outputs.output import Output
from monitor.outputs.river_view import RiverView
from monitor.outputs.text import duration, sentence, when
from monitor.outputs.view import SourceView
from monitor.pipeline.update import SourceInfo, Update

FRAME_S = 0.2
EVENTS_LEFT_ON_SCREEN = 20
SPECTROGRAM_HEIGHT = 24  # rows that the river must leave, or it takes the spectrogram's place
_TITLE = "bold bright_white on #0f6f80"
_TONE_STYLES = {"info": "none", "success": "green", "warning": "bold #ffb000", "failure": "bold magenta"}


class Dashboard(Output):
    """Shows a line for every source, one source in full, and all events. An urgent alert selects its source."""

    wants_audio = True
    tick_s = FRAME_S

    def __init__(self, console: Console) -> None:
        self._console = console
        self._live = Live(console=console, screen=True, auto_refresh=False)
        self._read_keys: ReadKeys = no_keys
        self._events: deque[Record] = deque(maxlen=200)
        self._labels: dict[str, tuple[str, float]] = {}  # each source's last label, and where it ended
        self._views: dict[str, SourceView] = {}
        self._panels: dict[str, Panels] = {}  # by task
        self._shown = ""  # the source's name
        self._note = ""
        self._on_quit: Callable[[], None] = lambda: None
        self._river: Callable[[], RiverView | None] = lambda: None
        self._river_made = 0.0  # the POSIX time of its latest view
        self._river_seen_at = 0.0  # when that view was first drawn, by the monotonic clock

    def show(
        self,
        sources: Sequence[SourceInfo],
        on_quit: Callable[[], None],
        note: str = "",
        river: Callable[[], RiverView | None] = lambda: None,
    ) -> None:
        """Show these sources, and their river if they are on one. Without sources, it shows only the river.

        The events so far stay.
        """
        self._river = river
        self._panels = {source.task: tasks.get(source.task).panels() or Panels() for source in sources}
        self._views = {source.name: SourceView(source, self._panels[source.task].column_s) for source in sources}
        self._shown = sources[0].name if sources else ""
        self._on_quit = on_quit
        self._note = note

    @contextmanager
    def on_screen(self) -> Iterator[None]:
        """Take over the terminal, and afterwards restore it and leave the last events on it."""
        with keyboard() as self._read_keys:
            self._live.start()
            try:
                yield
            finally:
                with suppress(OSError):  # the terminal has been closed
                    self._live.stop()
                    for record in list(self._events)[-EVENTS_LEFT_ON_SCREEN:]:
                        self._console.print(Text(f"{when(record)}  {printable(record['source'])}  {sentence(record)}"))

    def write(self, update: Update) -> None:
        is_present = update.health is not None
        if is_present:
            self._views[update.source.name].take(update)
        for record in update.records:
            is_further_place = type_of(record).notice and record is not update.records[0]  # the river shows those
            if self._is_news(record) and not is_further_place:
                self._events.append(record)
            if is_present and type_of(record).urgent:
                self._shown = update.source.name

    def tick(self) -> None:
        with suppress(OSError):  # the terminal has been closed, and the hang-up's signal stops the station
            for key in self._read_keys().lower():
                self._press(key)
            self._live.update(self.render(), refresh=True)

    def tell(self, words: str, is_warning: bool) -> None:
        """Show a message among the events. Any thread may call it."""
        now = datetime.now().isoformat()
        tone = "failure" if is_warning else "info"
        self._events.append({"type": "message", "source": "monitor", "time": now, "reason": words, "tone": tone})

    def render(self) -> RenderableType:
        river_view = self._river()
        if river_view and not self._views:
            return self._river_alone(river_view)
        view = self._views[self._shown]
        river_layouts = []
        trouble = self._lost_sources()
        if river_view:
            river_layouts.append(self._river_layout(river_view, view.clock))
            trouble = " · ".join(filter(None, [self._awaited(river_view), trouble]))
        height = self._console.size.height - sum(layout.size or 0 for layout in river_layouts)
        in_colour = self._console.color_system in ("256", "truecolor") and not self._console.no_color
        listed = min(len(self._views), max(2, height // 6))
        panels = self._panels[view.source.task]
        spectrogram = sound.spectrogram(view, in_colour)
        layouts = panels.layouts(view, spectrogram, height, trouble)
        if river_view and height < SPECTROGRAM_HEIGHT:
            layouts = [layout for layout in layouts if layout.renderable is not spectrogram] or layouts
        screen = Layout()
        screen.split_column(
            *river_layouts,
            Layout(Drawing(self._draw_sources), size=listed, visible=listed > 1),
            Layout(self._header(view), size=1),
            Layout(Drawing(partial(sound.draw_meter, view)), size=1, visible=view.source.has_sound),
            *layouts,
            Layout(framed("recent events", self._draw_events), size=2 + max(2, height // 10)),
            Layout(self._footer(), size=1),
        )
        return screen

    def _river_alone(self, view: RiverView) -> Layout:
        header = Text.assemble((" monitor · river ", _TITLE), f"  {Clock().local(view.made):%H:%M:%S}")
        screen = Layout()
        screen.split_column(
            Layout(header, size=1),
            self._river_layout(view, Clock()),
            Layout(framed("recent events", partial(self._draw_events, wraps=True))),
            Layout(self._footer(), size=1),
        )
        return screen

    def _river_layout(self, view: RiverView, clock: Clock) -> Layout:
        width, height = self._console.size
        return Layout(river.panel(view, self._river_time(view), clock), size=river.height_of(view, width, height // 3))

    def _river_time(self, view: RiverView) -> float:
        """Now, by the river's clock. Countdowns go on even if the view is no longer renewed."""
        if self._river_made != view.made:
            self._river_made = view.made
            self._river_seen_at = time.monotonic()
        return view.made + time.monotonic() - self._river_seen_at

    def _awaited(self, view: RiverView) -> str:
        """The banner's words if a bore is on its way to the source that is shown, or else an empty string."""
        for place in view.places:
            if place.next and place.name.casefold() == self._shown.casefold():
                minutes = int(place.next.arrival - self._river_time(view)) // 60
                return f"bore expected here in {minutes} min" if minutes > 0 else "bore expected here now"
        return ""

    def _press(self, key: str) -> None:
        if key == "q":
            self._on_quit()
        elif key == "\t" and self._views:
            names = list(self._views)
            self._shown = names[(names.index(self._shown) + 1) % len(names)]

    def _is_news(self, record: Record) -> bool:
        """Whether to list the record. One that comes every window is listed when its label changes or after a pause."""
        row = type_of(record)
        if row.rapid:  # its task's panels show it
            return False
        if not row.printed or not row.frequent:
            return row.printed
        label = row.label(record).text if row.label else row.name
        last_label, last_end_s = self._labels.get(record["source"], ("", 0.0))
        self._labels[record["source"]] = (label, record["end_s"])
        return bool(label != last_label or record["start_s"] > last_end_s)

    def _lost_sources(self) -> str:
        lost = [view for view in self._views.values() if view.health.is_lost]
        return f"{len(lost)} of {len(self._views)} sources not {self._verb()}" if lost else ""

    def _verb(self) -> str:
        """The word for what the sources do while they are well."""
        has_camera = any(view.source.has_pictures for view in self._views.values())
        return "working" if has_camera else "hearing"

    def _header(self, view: SourceView) -> Table:
        health, colour = view.health_words()
        now = view.clock.local(time.time())
        if not view.health.is_lost:
            now = view.clock.time(view.position_s) or now
        header = Table.grid(padding=(0, 1), expand=True)
        for ratio in (None, 1, None):
            header.add_column(ratio=ratio, no_wrap=True)
        header.add_row(
            Text(f" monitor · {view.source.task} ", _TITLE),
            Text(printable(view.source.name), "bold"),
            Text.assemble((f"● {health}", colour), (f"  {duration(view.position_s)}  ", FAINT), f"{now:%H:%M:%S} "),
        )
        return header

    def _footer(self) -> Text:
        footer = Text.assemble((" q", "bold"), (" quit  ", FAINT), no_wrap=True, overflow="ellipsis")
        total = len(self._views)
        if total > 1:
            hearing = [view.health.state for view in self._views.values()].count("listening")
            footer.append("tab", "bold")
            footer.append(" next source  ", FAINT)
            footer.append(f"{hearing} of {total} {self._verb()} ", "green" if hearing == total else "bright_red")
        return footer.append(self._note, "bold yellow")

    def _draw_sources(self, canvas: Canvas) -> None:
        """Draw a line for each source. If they do not all fit, the shown one and those in trouble come first."""
        views = list(self._views.values())
        if len(views) > canvas.height:
            views.sort(key=lambda view: (view.source.name != self._shown, not view.health.is_lost))
        x = max(canvas.width - 54, 12)
        for y, view in enumerate(views[: canvas.height]):
            marker = "▶" if view.source.name == self._shown else " "
            canvas.put(0, y, f"{marker} {printable(view.source.name)}", "bold")
            level = f"{max(view.level_db, -99):4.0f} dBFS" if view.source.has_sound else ""
            canvas.put(x, y, f" {view.source.task:8}{level}".ljust(54), FAINT)
            if not view.health.is_lost:
                canvas.put(x + 20, y, *self._panels[view.source.task].brief(view))
            health, colour = view.health_words()
            canvas.put(x + 33, y, f"● {health}", colour)

    def _draw_events(self, canvas: Canvas, *, wraps: bool = False) -> None:
        newest_first = list(self._events)[::-1]
        if not newest_first:
            canvas.put(1, 0, "none yet", FAINT)
        y = 0
        for record in newest_first[: canvas.height]:
            stamp = f"{when(record):>6}  "
            words = sentence(record)
            if len(self._views) > 1:
                words += f"  ({printable(record['source'])})"
            tone = record["tone"] if record["type"] == "message" else type_of(record).tone
            canvas.put(1, y, stamp, FAINT)
            lines = textwrap.wrap(words, max(canvas.width - len(stamp) - 2, 1)) if wraps else [words]
            for line in lines:
                canvas.put(1 + len(stamp), y, line, _TONE_STYLES[tone])
                y += 1
