"""The size of the report on a simulated month of five stations, and the time that it takes.

With a FOLDER, the store, its settings and the report are left there.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from monitor import cli
from monitor.config import loading
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.records import event_id
from monitor.demo import sounds
from monitor.pipeline.levels import MEASURES
from monitor.river.course import Course
from monitor.river.keeping import RiverSaver
from monitor.river.rhythm import TIDE_S
from monitor.river.river import River
from monitor.river.simulation import Conditions, News, SimulatedRiver
from monitor.store import clipfiles, database, events, passages
from monitor.store.passages import Span
from monitor.store.transactions import Statement

MICROPHONES = {"Yanguan": 0, "老盐仓": 5, "Cangqian": 9, "Qibao": 18, "Wenjiayan": 25}  # their km are made up
DAYS = 30
START = 1.8e9
OUTAGE = Span("Cangqian", START + 11 * 86400, START + 13 * 86400)
TABLE_ERROR_S = 1200


def write_settings(folder: Path) -> Config:
    lines = ['[site]\nname = "Simulated river"\ntimezone = "Asia/Shanghai"', '[store]\nfolder = "store"']
    lines += ['[bore]\ntides = "tides.csv"', '[[places]]\nname = "City Balcony"\nkm = 14']
    lines += [f'[[sources]]\nname = "{name}"\nsource = "{name}/"\nkm = {km}' for name, km in MICROPHONES.items()]
    (folder / "config.toml").write_text("\n".join(lines), encoding="utf-8")
    return loading.load(folder / "config.toml")


def write_table(folder: Path, config: Config, simulated: SimulatedRiver) -> None:
    clock = Clock(zone=config.site.timezone)
    errors_s = np.random.default_rng(0).uniform(-TABLE_ERROR_S, TABLE_ERROR_S, (len(simulated.arrivals), 1))
    lines = [",".join(place.name for place in config.river_places())]
    for times in (simulated.arrivals + errors_s).tolist():
        lines.append(",".join(f"{clock.local(one):%Y-%m-%d %H:%M}" for one in times))
    (folder / "tides.csv").write_text("\n".join(lines), encoding="utf-8")


def is_out(place: str, posix: float) -> bool:
    return place == OUTAGE.place and OUTAGE.since <= posix < OUTAGE.until


def levels() -> Iterator[Statement]:
    random = np.random.default_rng(0)
    for name in MICROPHONES:
        for posix in np.arange(START - 3600, START + DAYS * 86400, 60).tolist():
            if not is_out(name, posix):
                level_db = -50 + 6 * np.sin(posix / 13751) + random.normal()
                record = {"type": "level", "source": name, "start_s": 0, "end_s": 60, "heard_s": 60, "unit": "dBFS"}
                record |= dict.fromkeys(MEASURES, level_db) | {"thirds": {}, "l90": level_db - 4}
                yield events.statement(f"{name} {posix}", posix, record | {"lafmax": level_db + random.gamma(3, 3)})


def tracked(config: Config, news: list[News]) -> Iterator[Statement]:
    """What a station would store of these detections."""
    river = River(Course(config.river_places(), config.river), config.site.timezone)
    spans = [Span(name, START - 3600, START + DAYS * 86400) for name in MICROPHONES if name != OUTAGE.place]
    spans += [Span(OUTAGE.place, START - 3600, OUTAGE.since), Span(OUTAGE.place, OUTAGE.until, START + DAYS * 86400)]
    for span in spans:
        river.hear(span)
        yield passages.span_statement(span)
    saver = RiverSaver(river)
    steps = [*((one.time, one) for one in news), *((now, None) for now in range(int(START), int(news[-1].time), 300))]
    for now, one in sorted(steps, key=lambda step: step[0]):
        if one:
            river.take(one.detection)
        for bulletin in river.advance(now):
            for record in bulletin.records:
                yield events.statement(event_id(bulletin.timeline, record), now, record)
        yield from saver.statements(0)


def fill_store(folder: Path, config: Config) -> int:
    """Returns the number of clips. They are links to one file."""
    places = config.river_places()
    simulated = SimulatedRiver(places, int(DAYS * 86400 / TIDE_S), Conditions(), seed=0, start=START)
    write_table(folder, config, simulated)
    news = simulated.news([number for number, place in enumerate(places) if place.name in MICROPHONES])
    news = [one for one in news if not is_out(one.detection.place, one.detection.alert)]
    clipfiles.write(folder / "bore.flac", np.concatenate([block.samples[:, 0] for block in sounds.bore().blocks()]))
    statements = [*levels(), *tracked(config, news)]
    closed = [one.detection for one in news if one.detection.passage]
    (config.store.path / "clips").mkdir(parents=True)
    for one in closed:
        record = {"type": "bore", "source": one.place, "start_s": 0, "alert_s": 0, "score": 0.99}
        statements.append(events.statement(one.id, one.alert, record | {"passage_s": one.time - one.alert}))
        os.link(folder / "bore.flac", clipfiles.path_for(config.store.path, one.alert - 60, one.id))
    with database.opened(config.store.path, create=True) as connection:
        for statement in statements:
            connection.execute(*statement)
    return len(closed)


def measure(folder: Path) -> None:
    count = fill_store(folder, write_settings(folder))
    print(f"{DAYS} days, {len(MICROPHONES)} stations, {count} clips of {sounds.DURATION_S:.0f} s")
    for name in ("report.html", "river.csv"):
        began = time.process_time()
        cli.main(["report", "--config", str(folder / "config.toml"), "--out", str(folder / name)])
        print(f"{name}: {(folder / name).stat().st_size / 1e6:.2f} MB, {time.process_time() - began:.1f} s of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1] if sys.argv[1:] else scratch))
