"""Which of a table's moments are the wanted arrivals: those of one place, and never low water."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import pairwise
from statistics import median

from monitor.bore.arrivals.choice import listed, matching_names
from monitor.bore.arrivals.entries import Entry
from monitor.bore.arrivals.hints import SET_COLUMN, Hints
from monitor.bore.arrivals.timing import MAX_TIDE_S, MIN_TIDE_S, Moment
from monitor.core.errors import MonitorError

SAME_TIDE = timedelta(hours=4)  # times this near are of one tide
MAX_MIXED_TIDE_S = 16 * 3600  # from one high water to the next, where they are very unequal
MIN_SERIES = 12  # so many heights at even steps of an hour or less are a gauge's record


def _sheet(entry: Entry) -> str:
    return entry.layout.sheet.name


def _place(entry: Entry) -> str:
    return entry.place


def _section(entry: Entry) -> str:
    return entry.line.section.label


def of_one_place(moments: list[Moment], hints: Hints, name: str | None) -> tuple[list[Moment], str | None]:
    """The moments of the wanted place, and the name that matched. `name` is the one that their column matched.

    Sheets and sections are places if they tell of the same tides. Otherwise they are parts of one table.
    """
    for part_of in (_sheet, _section, _place):
        parts = list(dict.fromkeys(part_of(moment.entry) for moment in moments))
        are_places = _are_places(moments, part_of)
        names = [hints.column] if hints.column and part_of is not _section else []
        if are_places or len(parts) == 1:
            names = [hints.column or "", *hints.names]
        wanted = next((wanted for wanted in names if wanted and matching_names(wanted, parts)), None)
        kept = matching_names(wanted, parts) if wanted else set(parts)
        moments = [moment for moment in moments if part_of(moment.entry) in kept]
        if are_places and _are_places(moments, part_of):
            second = next(moment for moment in moments if part_of(moment.entry) != part_of(moments[0].entry))
            places = listed(part for part in parts if part in kept)
            raise MonitorError(f"{second.entry.where}: there are times for several places: {places}. {SET_COLUMN}")
        if wanted and (name is None or wanted == hints.column):
            name = wanted
    return moments, name


def _are_places(moments: Sequence[Moment], part_of: Callable[[Entry], str]) -> bool:
    """Whether there are several parts that are headed as places, or that give different times for one tide."""
    if len({part_of(moment.entry) for moment in moments}) < 2:
        return False
    if part_of is _place and moments[0].entry.is_place_certain:
        return True
    moments = [moment for moment in moments if moment.entry.tide != "low"]
    return any(
        part_of(one.entry) != part_of(other.entry) and timedelta(0) < other.earliest - one.earliest < SAME_TIDE
        for one, other in pairwise(_in_order(moments))
    )


def _in_order(moments: Sequence[Moment]) -> list[Moment]:
    return sorted(moments, key=lambda moment: moment.earliest)


def of_bores(moments: list[Moment]) -> tuple[list[Moment], bool]:
    """The bores if any are marked as such, and otherwise the high waters. The flag is true for high waters."""
    tides = {moment.entry.tide for moment in moments}
    if "bore" in tides:
        return _each_once([moment for moment in moments if moment.entry.tide == "bore"]), False
    if "high" in tides:
        return _each_once([moment for moment in moments if moment.entry.tide == "high"]), True
    if tides == {"low"} and moments[0].entry.column.tide != "low":
        raise MonitorError(f"{moments[0].entry.where}: all the times are of low water. Add the bore's or high water's.")
    moments = _each_once([moment for moment in moments if moment.entry.tide == moment.entry.column.tide])
    _check_is_no_gauge(moments)
    _check_halves_of_day(moments)
    highs = _high_waters(moments)
    return highs or moments, bool(highs)


def _each_once(moments: list[Moment]) -> list[Moment]:
    """The distinct moments, in order. A row may give one arrival in two zones, but not two times for one tide."""
    rows: defaultdict[int, list[Moment]] = defaultdict(list)
    for moment in _in_order(moments):
        row = rows[id(moment.entry.line)]
        if row and row[-1].earliest == moment.earliest:
            continue
        if row and moment.earliest - row[-1].earliest < SAME_TIDE and not _differ_in_height(row[-1], moment):
            texts = listed(f"{one.entry.column.label}: {one.entry.text}" for one in (row[-1], moment))
            raise MonitorError(
                f"{moment.entry.where}: there are two times for one tide, {texts}. "
                f"Give each column its own heading, or add AM and PM. {SET_COLUMN}"
            )
        row.append(moment)
    different = {moment.earliest: moment for row in rows.values() for moment in row}
    return _in_order(list(different.values()))


def _differ_in_height(one: Moment, other: Moment) -> bool:
    """Whether two times may be low and high water, which in an estuary can be under four hours apart."""
    is_long_after = other.earliest - one.earliest > SAME_TIDE / 2
    return is_long_after and one.entry.height != other.entry.height


def _check_is_no_gauge(moments: Sequence[Moment]) -> None:
    steps = {later.earliest - earlier.earliest for earlier, later in pairwise(moments[:MIN_SERIES])}
    is_even = len(moments) >= MIN_SERIES and len(steps) == 1 and steps.pop() <= timedelta(hours=1)
    if is_even and moments[0].entry.height is not None:
        raise MonitorError(
            f"{moments[0].entry.where}: these are heights at even steps, and not arrivals. "
            "Use a table of bores, or of high and low waters."
        )


def _check_halves_of_day(moments: Sequence[Moment]) -> None:
    """Refuse a 12-hour clock without AM and PM, on which a day's second tide looks 25 minutes after its first."""
    times = [moment.entry.span.start for moment in moments]
    if any(time.period or time.is_padded or time.shows_24_hours for time in times):
        return
    for one, other in pairwise(moments):
        if other.entry.period is None and timedelta(minutes=10) <= other.earliest - one.earliest <= timedelta(hours=1):
            raise MonitorError(
                f'{other.entry.where}: "{other.entry.text}" follows "{one.entry.text}", and may be AM or PM. '
                "Say which, or use the 24-hour clock with two digits for the hour."
            )


def _high_waters(moments: list[Moment]) -> list[Moment]:
    """The high waters of a table that lists high and low water without marking them. Any other table gives none."""
    if len(moments) < 3:
        return _higher_of_two(moments)
    starts = [moment.earliest.timestamp() for moment in moments]
    cycle_s = median(third - first for first, third in zip(starts, starts[2:], strict=False))
    heights = [moment.entry.height for moment in moments if moment.entry.height is not None]
    if len(heights) == len(moments) and MIN_TIDE_S - 3 * 3600 < cycle_s < MAX_MIXED_TIDE_S:
        rises = [later > earlier for earlier, later in pairwise(heights)]
        turns = sum(one != other for one, other in pairwise(rises))
        if turns >= 0.8 * (len(rises) - 1):
            return [moment for moment, is_high in zip(moments, _peaks(rises), strict=True) if is_high]
    if len(moments) > 3 and MIN_TIDE_S <= cycle_s <= MAX_TIDE_S:
        one, other = moments[:2]
        raise MonitorError(
            f'{other.entry.where}: there are two times for each tide, and the bore may be "{one.entry.text}" or '
            f'"{other.entry.text}". Add a column "Type" with H and L, or a column "Place".'
        )
    return []


def _higher_of_two(moments: list[Moment]) -> list[Moment]:
    """The higher of a table's only two moments, if they lie less than a tide apart."""
    heights = {moment.entry.height: moment for moment in moments if moment.entry.height is not None}
    gap = moments[-1].earliest - moments[0].earliest
    if len(heights) < 2 or not SAME_TIDE / 2 < gap < timedelta(seconds=MIN_TIDE_S) - SAME_TIDE / 2:
        return []
    return [heights[max(heights)]]


def _peaks(rises: list[bool]) -> list[bool]:
    """For each height, whether it is above both its neighbours. `rises` has one value for each step between two."""
    rose_to = [True, *rises]
    rose_from = [*rises, False]
    return [before and not after for before, after in zip(rose_to, rose_from, strict=True)]
