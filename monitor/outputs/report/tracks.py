"""The report's timeline and summary of each track of scores that names no speaker, such as a face's."""

import sqlite3
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from monitor.core.clock import Clock
from monitor.core.records import all_types
from monitor.outputs.report import figures
from monitor.store import scores
from monitor.store.events import Query

MIN_STEP_S = 1.0  # of a timeline


@dataclass
class TrackSummary:
    """The records of one type from one source, over the time that the report covers."""

    source: str
    type: str
    began: datetime
    length_s: float
    means: dict[str, float]  # of each measure
    chart: str  # as a data URL


def summarise(connection: sqlite3.Connection, query: Query, clock: Clock) -> list[TrackSummary]:
    measures = {row.name: row.measures for row in all_types() if row.measures}
    summaries = []
    for span in scores.spans(connection, replace(query, types=list(measures))):
        step_s = max((span.last - span.first) / figures.SCORE_BINS, MIN_STEP_S)
        bins = scores.binned(connection, span, measures[span.type], step_s)
        counts = {name: its_counts for name, its_counts in bins.counts.items() if its_counts.any()}
        lines = {name: bins.sums[name] / np.where(counts[name], counts[name], np.nan) for name in counts}
        chart = figures.scores(bins.times, lines, span.first, span.last + step_s, clock)
        summary = TrackSummary(
            source=span.source,
            type=span.type,
            began=clock.local(span.first),
            length_s=bins.length_s,
            means={name: float(bins.sums[name].sum() / counts[name].sum()) for name in counts},
            chart=figures.inline("image/png", chart),
        )
        summaries.append(summary)
    return summaries
