"""Forecasts on simulated rivers: their error, their lead time and their cost. No audio is involved."""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.support import scratch, sized, table
from monitor.config.river import Place
from monitor.config.river import River as Settings
from monitor.core.records import event_id
from monitor.river import keeping
from monitor.river.course import Course
from monitor.river.facts import Hearing
from monitor.river.rhythm import TIDE_S
from monitor.river.river import River
from monitor.river.simulation import Conditions, News, SimulatedRiver
from monitor.river.track import Track
from monitor.river.tracker import Tracker
from monitor.river.travel import TravelTimes
from monitor.store import database, events, transactions
from monitor.store.passages import Span

TIDES_A_YEAR = round(365 * 86400 / TIDE_S)
LEARNT = 4  # tides
TICK_S = 60.0  # between looks at the river while no station has news
DISTANCES_KM = (5, 14, 50)
IN_TIME_S = 600.0

SHORT_KM = (0, 4, 9, 11.5, 14)
SHORT_MICROPHONES = (0, 1, 2, 4)


@dataclass
class Outcome:
    """How the forecasts compare with the truth. A list has one entry for each forecast, bore or place."""

    errors_s: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))  # by distance, once learnt
    widths_s: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    held: dict[str, int] = field(default_factory=lambda: defaultdict(int))  # by stage of learning
    forecasts: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    notice_s: list[float] = field(default_factory=list)  # at 14 km from the first place
    in_time: list[bool] = field(default_factory=list)  # of the places from there on
    ids: list[int] = field(default_factory=list)  # for each tide that was heard
    wrongly_withdrawn: list[bool] = field(default_factory=list)
    withdrawn_after_s: list[float] = field(default_factory=list)  # of each false bore; infinite if it only lapsed
    news: int = 0
    cpu_s: float = 0.0  # in the tracker

    def share_held(self, stage: str) -> float:
        return self.held[stage] / self.forecasts[stage]


class Trial:
    """One simulated river through a tracker."""

    def __init__(self, course: Course, river: SimulatedRiver, outcome: Outcome) -> None:
        self._course = course
        self._truth = river.arrivals
        self._river = river
        self._outcome = outcome
        self._tides: dict[str, int] = {}  # by true detection
        self._last: dict[str, Track] = {}  # by bore, while it is on the river
        self._began: dict[str, float] = {}  # by bore: when it was first forecast anywhere
        self._withdrawn: dict[str, float] = {}
        self._ids: dict[int, set[str]] = defaultdict(set)  # by tide
        self._wrongly_withdrawn: set[int] = set()
        self._first_notice = np.full(self._truth.shape, np.inf)  # (tides, places)

    def run(self, microphones: Sequence[int]) -> None:
        hearing = Hearing()
        tracker = Tracker(self._course, TravelTimes(self._course), hearing)
        for place in microphones:
            tracker.add_microphone(self._course.names[place])
            hearing.add(Span(self._course.names[place], -math.inf, math.inf))
        news = self._river.news(microphones)
        now = news[0].time
        for rank, one in enumerate(news):
            while self._last and now + TICK_S < one.time:
                now += TICK_S
                self._step(tracker, now)
            now = one.time
            self._step(tracker, now, one, rank)
        self._sum_up()

    def _step(self, tracker: Tracker, now: float, news: News | None = None, rank: int = 0) -> None:
        began = time.process_time()
        if news:
            tracker.take(news.detection, rank)
            self._outcome.news += 1
            if news.tide is not None:
                self._tides[news.detection.id] = news.tide
        tracks = tracker.advance(now)
        self._outcome.cpu_s += time.process_time() - began
        for track in tracks:
            if track is not self._last.get(track.id):
                self._note(track, now)
        self._last = {track.id: track for track in tracks}

    def _note(self, track: Track, now: float) -> None:
        """A bore with any true detection is that tide's, even while a false alarm leads it astray."""
        if track.due(now):
            self._began.setdefault(track.id, now)
        tide = next((self._tides[one.id] for one in reversed(track.detections) if one.id in self._tides), None)
        if track.is_withdrawn:
            self._withdrawn.setdefault(track.id, now)
            if tide is not None and now < self._truth[tide, -1]:
                self._wrongly_withdrawn.add(tide)
        elif tide is not None:
            self._ids[tide].add(track.id)
            self._note_forecasts(track, tide, now)

    def _note_forecasts(self, track: Track, tide: int, now: float) -> None:
        outcome = self._outcome
        truth = self._truth[tide]
        told = track.ahead & (track.latest >= now)
        np.minimum(self._first_notice[tide], now, out=self._first_notice[tide], where=told)
        stage = _stage(tide)
        outcome.forecasts[stage] += int(told.sum())
        outcome.held[stage] += int((told & (track.earliest <= truth) & (truth <= track.latest)).sum())
        if tide < LEARNT:
            return
        distances_km = self._course.km - self._course.km[track.source]
        for km in DISTANCES_KM:
            for place in np.flatnonzero(told & (distances_km == km)):
                outcome.errors_s[km].append(abs(track.arrival[place] - truth[place]))
                outcome.widths_s[km].append(track.latest[place] - track.earliest[place])

    def _sum_up(self) -> None:
        outcome = self._outcome
        notice_s = (self._truth - self._first_notice)[:, self._course.km >= 14]
        outcome.notice_s += notice_s[:, 0].clip(0).tolist()
        outcome.in_time += (notice_s >= IN_TIME_S).ravel().tolist()
        outcome.ids += map(len, self._ids.values())
        outcome.wrongly_withdrawn += [tide in self._wrongly_withdrawn for tide in self._ids]
        true_bores = set().union(*self._ids.values())
        for bore, began in self._began.items():
            if bore not in true_bores:
                outcome.withdrawn_after_s.append(self._withdrawn.get(bore, math.inf) - began)


def _stage(tide: int) -> str:
    if tide == 0:
        return "first"
    return "learning" if tide < LEARNT else "learnt"


def course_of(kms: Iterable[float]) -> Course:
    return Course([Place(name=f"km {km:g}", km=km) for km in kms], Settings())


def measure(
    kms: Iterable[float], microphones: Sequence[int], conditions: Conditions, tides: int, seeds: Iterable[int]
) -> Outcome:
    """Over one river for each seed."""
    course = course_of(kms)
    outcome = Outcome()
    for seed in seeds:
        Trial(course, SimulatedRiver(course.places, tides, conditions, seed=seed), outcome).run(microphones)
    return outcome


def station_cost(kms: Iterable[float], microphones: Sequence[int], tides: int) -> str:
    """What a tide costs a station that also makes every record and stores it, and what a restart costs."""
    course = course_of(kms)
    river = River(course)
    saver = keeping.RiverSaver(river)
    for place in microphones:
        river.hear(Span(course.names[place], 0, 1e10))
    news = SimulatedRiver(course.places, tides, Conditions(), seed=1000).news(microphones)
    records = 0
    with scratch() as folder, closing(database.connect(folder)) as connection:
        began = time.process_time()
        for now, detection, _ in news:
            river.take(detection)
            bulletins = river.advance(now)
            statements = list(saver.statements(now))
            for timeline, its_records in bulletins:
                statements += [events.statement(event_id(timeline, record), now, record) for record in its_records]
                records += len(its_records)
            transactions.commit(connection, statements)
        cpu_s = time.process_time() - began
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        size_mb = (folder / database.NAME).stat().st_size / 1e6

        began = time.process_time()
        restarted = River(course)
        keeping.restore(restarted, connection, "", now)
        restarted.advance(now)
        restart_s = time.process_time() - began
    return f"{records / tides:,.0f} | {cpu_s / tides:.2f} s | {size_mb / tides:.2f} MB | {restart_s:.2f} s"


def figures(outcome: Outcome) -> dict[str, str]:
    rows = {}
    for km in DISTANCES_KM:
        errors_s = outcome.errors_s[km]
        cell = f"{np.median(errors_s):.0f} s, {np.median(outcome.widths_s[km]):.0f} s" if errors_s else ""
        rows[f"median error and width of the range, {km} km ahead"] = cell
    for stage, name in (("first", "first tide"), ("learning", "tides 2 to 4"), ("learnt", "later tides")):
        rows[f"arrivals within the range, {name}"] = f"{outcome.share_held(stage):.1%}"
    rows["first notice at km 14, median"] = f"{np.median(outcome.notice_s) / 60:.0f} min"
    rows["tides with 30 minutes' notice there"] = f"{np.mean(np.array(outcome.notice_s) >= 1800):.1%}"
    rows["places from there on with 10 minutes' notice"] = f"{np.mean(outcome.in_time):.1%}"
    rows["tides followed under one id"] = f"{np.mean(np.array(outcome.ids) == 1):.1%}"
    rows["tides that were wrongly withdrawn for a time"] = f"{np.mean(outcome.wrongly_withdrawn):.1%}"
    withdrawn_s = [after_s for after_s in outcome.withdrawn_after_s if after_s < math.inf]
    if withdrawn_s:
        share = len(withdrawn_s) / len(outcome.withdrawn_after_s)
        rows["false bores withdrawn, and median time"] = f"{share:.1%}, {np.median(withdrawn_s) / 60:.0f} min"
    rows["tracker's CPU for each alert or passage"] = f"{1e3 * outcome.cpu_s / outcome.news:.2f} ms"
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tides", type=int, default=sized(TIDES_A_YEAR), help="on the long river (default: a year's)")
    parser.add_argument("--rivers", type=int, default=sized(200), help="of each short kind")
    options = parser.parse_args()

    seeds = range(1000, 1000 + options.rivers)
    usual = Conditions()
    harsh = replace(usual, stretch_change=0.1, passage_error_s=20, misses=0.3, false_alarms_per_day=3)
    microphones = [place for place in range(200) if place % 4 != 3]
    outcomes = {
        "short": measure(SHORT_KM, SHORT_MICROPHONES, usual, 8, seeds),
        "short and harsh": measure(SHORT_KM, SHORT_MICROPHONES, harsh, 8, seeds),
        "long": measure(range(200), microphones, usual, options.tides, [1000]),
    }
    columns = [figures(outcome) for outcome in outcomes.values()]
    rows = {name: " | ".join(column.get(name, "") for column in columns) for name in columns[-1]}
    table(" | ".join(["simulated river", *outcomes]), rows)
    long = outcomes["long"]
    print(
        f"The long river: {long.news:,} alerts and passages, {sum(long.forecasts.values()):,} forecasts of true bores"
    )
    print(f"and {len(long.withdrawn_after_s):,} false bores, in {long.cpu_s:.0f} s of CPU.\n")
    costs = {
        "short, 60 tides": station_cost(SHORT_KM, SHORT_MICROPHONES, sized(60)),
        "short, 600 tides": station_cost(SHORT_KM, SHORT_MICROPHONES, sized(600)),
        "long, 4 tides": station_cost(range(200), microphones, sized(4)),
    }
    table("with records and store | records a tide | CPU a tide | store a tide | restart", costs)


if __name__ == "__main__":
    main()
