"""The river as a line of places, with each bore's front on it and a countdown under each place."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.panel import Panel

from monitor.core.clock import Clock
from monitor.core.printable import printable
from monitor.outputs.dashboard.canvas import FAINT, Canvas, framed
from monitor.outputs.river_view import BoreView, PlaceView, RiverView

PLACE_WIDTH = 13  # columns, at least. Places are evenly spaced, as on a metro map
BAND_HEIGHT = 4  # rows for one line of places
FRAME = 2  # rows or columns
SOON_S = 300  # a countdown turns red this long before the earliest arrival
HEARD_S = 3 * 3600  # for which a place shows when it heard a bore

_MARKERS = {
    "listening": ("●", "green"),
    "deaf": ("✕", "bright_red"),
    "unknown": ("?", "bright_red"),
    "none": ("○", "none"),
}
_STATES = {"listening": "listening", "deaf": "cannot hear", "unknown": "out of reach", "none": "no mic"}
_WATER = "#3f8fd0"
_FLOOD = "bold #ffb000"
_DUE = "bold bright_white on #c81414"


def height_of(view: RiverView, width: int, max_rows: int) -> int:
    """The rows that the river's panel needs: at most `max_rows`, but always enough for one line of places."""
    bands = math.ceil(len(view.places) / _places_across(width - FRAME))
    return FRAME + BAND_HEIGHT * max(min(bands, (max_rows - FRAME) // BAND_HEIGHT), 1)


def panel(view: RiverView, now: float, clock: Clock) -> Panel:
    return framed(_title(view, now), partial(_draw, view, now, clock))


def countdown(left_s: float) -> str:
    """The time left, with units, so that nobody takes it for a time of day."""
    minutes, seconds = divmod(int(left_s), 60)
    if left_s <= 0:
        return "DUE NOW"
    if minutes >= 60:
        return f"in {minutes // 60}h {minutes % 60:02}m"
    return f"in {minutes}m {seconds:02}s"


def _title(view: RiverView, now: float) -> str:
    parts = ["river"]
    if view.connected is False:
        parts.append("CUT OFF from the other stations")
    for bore in view.bores:
        parts.append(f"bore near km {bore.front_km(now):.1f}" + ("" if bore.confirmed else ", heard only once"))
    parts.append(f"{view.tides_learnt} tide(s) learnt")
    return " · ".join(parts)


def _places_across(width: int) -> int:
    return max(width // PLACE_WIDTH, 1)


def _draw(view: RiverView, now: float, clock: Clock, canvas: Canvas) -> None:
    across = min(_places_across(canvas.width), max(len(view.places), 1))
    step = canvas.width // across
    shown = _shown(view, across * max(canvas.height // BAND_HEIGHT, 1))
    for band, first in enumerate(shown[::across]):
        numbers = range(first, min(first + across, shown.stop))
        y = band * BAND_HEIGHT
        _draw_line(view, numbers, now, step, y, canvas)
        for column, number in enumerate(numbers):
            _draw_place(view.places[number], now, view.clock_error_s, clock, (1 + column * step, y), step - 1, canvas)
    last_y = (len(shown[::across]) - 1) * BAND_HEIGHT
    if shown.start:
        canvas.put(3, 0, f" {shown.start} before ", FAINT)
    if beyond := len(view.places) - shown.stop:
        words = f" {beyond} more "
        canvas.put(canvas.width - len(words), last_y, words, FAINT)


def _shown(view: RiverView, room: int) -> range:
    """The places that fit: from just behind the front, or else from just before the first that cannot hear."""
    places = view.places
    awaiting = [number for number, place in enumerate(places) if place.forecasts]
    troubled = [number for number, place in enumerate(places) if place.hearing in ("deaf", "unknown")]
    first = min(awaiting or troubled, default=0)
    if room > 1:
        first -= 1  # the place before it too
    first = max(min(first, len(places) - room), 0)
    return range(first, min(first + room, len(places)))


def _draw_line(view: RiverView, numbers: range, now: float, step: int, y: int, canvas: Canvas) -> None:
    """Draw the water between these places. It runs on to the edge unless the last of them ends the river."""
    is_last = numbers.stop == len(view.places)
    length = (len(numbers) - 1) * step + 1 if is_last else len(numbers) * step
    canvas.put(1, y, "─" * length, _WATER)
    for bore in view.bores:
        begins = round((_position(view.places, bore.path[0].km) - numbers.start) * step)
        front = _front(view.places, bore, now, numbers.start, step)
        for x in range(max(begins, 0), min(front, length)):
            canvas.put(1 + x, y, "≈", _FLOOD)
        if 0 <= front <= length:
            canvas.put(1 + front, y, "▶", _FLOOD)


def _front(places: Sequence[PlaceView], bore: BoreView, now: float, first: int, step: int) -> int:
    """The front's column along the line, moved off any place's marker."""
    x = round((_position(places, bore.front_km(now)) - first) * step)
    return x + 1 if x % step == 0 else x


def _position(places: Sequence[PlaceView], km: float) -> float:
    """The distance as a fractional index into the places."""
    return float(np.interp(km, [place.km for place in places], range(len(places))))


def _draw_place(
    place: PlaceView,
    now: float,
    clock_error_s: float,
    clock: Clock,
    corner: tuple[int, int],
    width: int,
    canvas: Canvas,
) -> None:
    def time_of_day(posix: float) -> str:
        return f"{clock.local(posix + clock_error_s):%H:%M}"

    x, y = corner
    marker, marker_style = _MARKERS[place.hearing]
    state = (_STATES[place.hearing], FAINT if place.hearing == "none" else marker_style)
    detail = f"km {place.km:g}"
    if forecast := place.next:
        state = (countdown(forecast.arrival - now), _DUE if forecast.earliest - now <= SOON_S else _FLOOD)
        detail = f"{time_of_day(forecast.earliest)}–{time_of_day(forecast.latest + 59)}"
    elif place.passed and now - place.passed < HEARD_S:
        detail = f"heard {time_of_day(place.passed)}"
    canvas.put(x, y, marker, marker_style)
    canvas.put(x, y + 1, _shortened(printable(place.name), width), "bold")
    canvas.put(x, y + 2, *state)
    canvas.put(x, y + 3, detail, FAINT)


def _shortened(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"
