"""Which of a table's columns of times holds the wanted arrivals."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from monitor.bore.arrivals import words
from monitor.bore.arrivals.columns import Column
from monitor.bore.arrivals.hints import SET_COLUMN, Hints
from monitor.core.errors import MonitorError
from monitor.core.spelling.matching import spaced

MAX_LISTED = 12


class Choice(NamedTuple):
    """The columns of one series, such as its morning and its evening."""

    columns: list[Column]
    name: str | None  # the wanted name or column that their headings match


def listed(names: Iterable[str], conjunction: str = "or") -> str:
    """The first few names, in quotation marks, for a message."""
    quoted = [f'"{name[:60]}"' for name in dict.fromkeys(names)]
    if len(quoted) > MAX_LISTED:
        quoted[MAX_LISTED - 1 :] = [f"{len(quoted) - MAX_LISTED + 1} more"]
    if len(quoted) < 2:
        return "".join(quoted)
    return f"{', '.join(quoted[:-1])} {conjunction} {quoted[-1]}"


def matching_names(name: str, texts: Iterable[str]) -> set[str]:
    """The texts that are this name, or else contain it, or else are part of it: "Newnham" of "Newnham north"."""
    wanted = f" {spaced(name)} "
    known = {text: f" {spaced(text)} " for text in texts if spaced(text)}
    same = {text for text, padded in known.items() if padded.replace(" ", "") == wanted.replace(" ", "")}
    longer = {text for text, padded in known.items() if wanted in padded}
    shorter = {text for text, padded in known.items() if padded in wanted}
    return same or longer or shorter


def choose(columns: Sequence[Column], hints: Hints, where: str) -> Choice:
    """The series of times that the hints ask for. `where` is the header's place, for the message if there are two."""
    timed = [column for column in columns if column.role == "time"]
    name = None
    if hints.column and (headed := _headed(timed, hints.column)):
        timed = headed
        name = hints.column
    else:
        timed = _tides(timed, where)
    if any(column.tide == "bore" for column in timed):
        timed = [column for column in timed if column.tide not in ("high", "low")]
    if name is None:
        timed, name = _of_wanted_place(timed, hints.names)
    timed = _likeliest(timed, observed=hints.observed)
    if len({column.series for column in timed}) > 1:
        labels = listed(column.label for column in timed)
        raise MonitorError(f"{where}: there are several columns of times, and the bore may be {labels}. {SET_COLUMN}")
    return Choice(timed, name)


def _of_wanted_place(timed: list[Column], names: Sequence[str]) -> Choice:
    """The columns that are headed with the first of these names that any has, or else all of them."""
    for name in names:
        if places := matching_names(name, (column.place for column in timed)):
            return Choice([column for column in timed if column.place in places], name)
    return Choice(timed, None)


def _likeliest(timed: list[Column], *, observed: bool) -> list[Column]:
    """Narrow the columns down to those most likely to hold the bore's times, as `observed` or as predicted."""
    unwanted = words.PREDICTED if observed else words.OBSERVED
    preferred = words.OBSERVED if observed else words.PREDICTED
    timed = _prefer(timed, lambda column: column.tide != "low")
    timed = _prefer(timed, lambda column: bool(column.sample) or column.tide == "bore")
    if any(column.sample and not column.place and not column.tide for column in timed):
        timed = [column for column in timed if column.sample]  # a plain "Time" may stand beside an empty "Bore"
    if len({column.place for column in timed}) == 1:
        timed = _prefer(timed, lambda column: not column.has(unwanted) or column.tide == "high")
        timed = _prefer(timed, lambda column: column.tide == "bore")
    timed = _prefer(timed, lambda column: column.tide == "bore" and not column.place)
    if not any(column.place and column.tide != "high" for column in timed):
        timed = _prefer(timed, lambda column: column.has(preferred) and column.tide != "high")
    return timed


def _headed(timed: list[Column], name: str) -> list[Column]:
    """The columns that the setting names, by their heading, a place in it, or their number."""
    number = spaced(name).removeprefix("column ")
    if numbered := [column for column in timed if number == str(column.index + 1)]:
        return numbered
    if same := [column for column in timed if spaced(name) == spaced(column.label)]:
        return same
    if places := matching_names(name, (column.place for column in timed)):
        return [column for column in timed if column.place in places]
    return [column for column in timed if f" {spaced(name)} " in f" {spaced(column.label)} "]


def _tides(timed: list[Column], where: str) -> list[Column]:
    """The columns that may hold a bore's times, which those of low water, sunrise and the like do not."""
    tides = [column for column in timed if column.tide != "low" and not column.has(words.NOT_A_TIDE)]
    if not timed:
        raise MonitorError(f'{where}: no column holds times. Head one "arrival", and write its times as 14:05.')
    if not tides:
        labels = listed((column.label for column in timed), "and")
        raise MonitorError(f"{where}: the only times are {labels}, which are no bore's. Add its own, or: {SET_COLUMN}")
    return tides


def _prefer(columns: list[Column], test: Callable[[Column], bool]) -> list[Column]:
    """The columns that pass the test, or all of them if none does."""
    return list(filter(test, columns)) or columns
