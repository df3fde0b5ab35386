"""The station's record as one HTML page that needs nothing else. See docs/store.md."""

import math
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

from monitor.config.schema import Store
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.printable import printable
from monitor.core.records import Record, all_types, event_kinds, type_of
from monitor.outputs.report import figures, sounds, sources, speakers, tracks
from monitor.outputs.report.river import facts, plot
from monitor.outputs.report.river.facts import Plan
from monitor.outputs.report.river.survey import Survey, survey
from monitor.outputs.text import duration, length_of_time, sentence
from monitor.store import events, summaries
from monitor.store.events import Query

DEFAULT_S = 30 * 86400  # up to the latest thing stored
SILENT_S = 600  # with nothing stored for this long, the page says so
MAX_ROWS = 1000  # of the events, of the false alarms and of the log
MAX_VISITS = 2500  # rows in the tides' tables


def page(
    connection: sqlite3.Connection,
    store: Store,
    query: Query,
    clock: Clock,
    station: str,
    *,
    plan: Plan | None = None,
    whole: bool = False,
) -> Iterator[str]:
    """The report's HTML, a piece at a time. Unless it is `whole`, older clips and rows are left out."""
    is_up_to_now = math.isinf(query.until)
    unlisted = [row.name for row in all_types() if row.frequent or row.notice]
    with_scores = _bounded(connection, query, plan)
    query = replace(with_scores, without_types=[*query.without_types, *unlisted])
    river = river_survey(connection, store, query, plan)
    false_alarms = {visit.detection.id for visit in river.false_alarms if visit.detection} if river else set()
    found = list(events.events(connection, store.path, query, clock))
    with_verdicts = [record | {"verdict": "wrong"} if record["id"] in false_alarms else record for record in found]
    newest_first = found[::-1]
    audible = [record for record in newest_first if _is_sound(record)]
    others = [record for record in newest_first if not _is_sound(record)]
    shown, listed = _shown_and_listed(audible, false_alarms, store, whole)
    template = _environment(clock).get_template("page.html")
    return template.generate(
        station=station,
        scrambled=store.scramble_speech,
        stopped=is_up_to_now and time.time() - query.until > SILENT_S,
        since=clock.local(query.since),
        until=clock.local(query.until),
        totals=_totals(with_verdicts),
        sources=sources.summarise(connection, query, clock, with_verdicts),
        speakers=speakers.summarise(connection, store.path, with_scores, clock),
        tracks=tracks.summarise(connection, with_scores, clock),
        sounds=shown,
        listed=listed,
        is_abridged=not whole and sounds.is_abridged(shown, listed),
        false_alarms=false_alarms,
        others=others,
        max_rows=len(found) + len(false_alarms) if whole else MAX_ROWS,
        **_river_parts(river, clock, whole),
    )


def river_survey(connection: sqlite3.Connection, store: Store, query: Query, plan: Plan | None) -> Survey | None:
    """The river's survey, or None if the station is on no river or none of the query's sources is."""
    query = _bounded(connection, query, plan)
    known = facts.read(connection, store.path, plan or Plan(), query.since, query.until)
    if known is None:
        return None
    river = survey(known, query.since, query.until, query.sources)
    return river if river.places else None


def _river_parts(river: Survey | None, clock: Clock, whole: bool) -> dict[str, Any]:
    if river is None:
        return {}
    tides = river.tides[::-1]
    plots = {"fronts": plot.fronts(river), "calendar": plot.calendar(river, clock)}
    return {
        "river": river,
        "river_tides": tides if whole else tides[: max(MAX_VISITS // len(river.places), 1)],
        "river_plots": {name: figures.inline("image/svg+xml", picture) for name, picture in plots.items()},
    }


def _shown_and_listed(
    audible: list[Record], false_alarms: set[str], store: Store, whole: bool
) -> tuple[Iterable[Record], list[Record]]:
    """The events that are shown with their sound, and those that get only a row. Each has the newest first."""
    if whole:
        return sounds.with_sounds(audible, store), []
    chosen = sounds.illustrated(audible, false_alarms)
    by_id = {event["id"]: event for event in sounds.with_sounds(chosen, store, sounds.PLAYERS_BYTES)}
    shown = [by_id[event["id"]] for event in audible if event["id"] in by_id]
    return shown, [event for event in audible if event["id"] not in by_id]


def _environment(clock: Clock) -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters |= {
        "printable": printable,
        "sentence": sentence,
        "duration": duration,
        "length_of_time": lambda seconds: "–" if seconds is None else length_of_time(seconds),
        "when": lambda text: f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M:%S}",
        "date_and_time": partial(_local, clock, "%Y-%m-%d %H:%M"),
        "minute": partial(_local, clock, "%H:%M"),
        "second": partial(_local, clock, "%H:%M:%S"),
        "tone": _tone,
        "topic": _topic,
    }
    return environment


def _local(clock: Clock, layout: str, posix: float | None) -> str:
    return "–" if posix is None else clock.local(round(posix)).strftime(layout)


def _tone(record: Record) -> str:
    """The record's tone in the log. An alert that a running station prints is at least a warning."""
    record_type = type_of(record)
    if record_type.tone == "info" and record_type.alert and record_type.printed:
        return "warning"
    return record_type.tone


def _topic(record: Record) -> str:
    """A word or two for the log."""
    if record["type"] == "source_lost":
        return sources.loss_state(record)
    return printable(record["type"].replace("_", " "))


def _is_sound(record: Record) -> bool:
    return type_of(record).event is not None or "clip" in record


def _bounded(connection: sqlite3.Connection, query: Query, plan: Plan | None) -> Query:
    """The query with any open end narrowed to what is stored. For a place, all sources count, as it may have none."""
    places = {place.name.casefold() for place in plan.places} if plan else set()
    names_place = any(name.casefold() in places for name in query.sources)
    span = summaries.span(connection, replace(query, sources=()) if names_place else query)
    if span is None:
        raise MonitorError("Nothing was stored in that time, or for that source. `monitor events` lists what was.")
    first, last = span
    until = query.until if math.isfinite(query.until) else last
    since = query.since if math.isfinite(query.since) else max(first, until - DEFAULT_S)
    return replace(query, since=since, until=until)


def _totals(found: list[Record]) -> list[str]:
    """A phrase that counts each kind of event. One that is marked wrong counts as a false alarm instead."""
    phrases = []
    for kind in event_kinds():
        verdicts = Counter(record.get("verdict") for record in found if type_of(record).event == kind)
        phrase = f"{verdicts.total() - verdicts['wrong']} {kind}(s)"
        if verdicts["missed"]:
            phrase += f", {verdicts['missed']} of them missed"
        if verdicts["wrong"]:
            phrase += f", and {verdicts['wrong']} false alarm(s)"
        phrases.append(phrase)
    return phrases
