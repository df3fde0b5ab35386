"""Playing a scenario through the station, one process for each of its lives."""

import faulthandler
import json
import os
import tempfile
import traceback
from functools import cache
from pathlib import Path

from monitor import assemble
from monitor.config.loading import from_table
from monitor.store import database
from tests.soak import sound
from tests.soak.life import Life, World
from tests.soak.outcome import Outcome
from tests.soak.scenario import Stop

FIRST_START_S = 0.5
BOOTING_S = 20
HUNG_S = 600  # of real time, after which a life is taken to spin


def play(scenario, sabotage=None):
    """Call it in a process that has no other threads, since it forks. `sabotage` is called in each child first."""
    _warm_up()
    for source in scenario.sources:
        sound.river(source.river)
    with tempfile.TemporaryDirectory(prefix="monitor-soak-") as folder:
        journal = Path(folder, "journal")
        home = Path(folder, "home")
        home.mkdir()
        start_s = FIRST_START_S
        booted_s = start_s - BOOTING_S
        recorded_s = -1
        for stop in (*scenario.stops, Stop(scenario.end_s, is_kill=False, down_s=0)):
            _live(scenario, Life(home, start_s, stop, booted_s, recorded_s), journal, sabotage)
            entries = [json.loads(line) for line in journal.read_text().splitlines()]
            start_s = entries[-1]["at_s"] + stop.down_s
            recorded_s = entries[-1]["recorded_s"]
            if stop.reboots:
                booted_s = start_s - BOOTING_S
            if stop.moves:
                home = home.rename(f"{home}-moved")
        return Outcome(scenario, entries, _stored_bores(home / "store"))


@cache
def _warm_up():
    """Once, and not in every child."""
    assemble.warm_up(assemble.load_task(from_table({"task": "bore"})))


def _live(scenario, life, journal, sabotage):
    child = os.fork()
    if child == 0:
        try:
            faulthandler.dump_traceback_later(HUNG_S, exit=True)
            if sabotage:
                sabotage()
            World(scenario, life, journal).run()
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    _, status = os.waitpid(child, 0)
    if status:
        raise RuntimeError(f"The simulation of seed {scenario.seed} has failed. Its traceback is on stderr.")


def _stored_bores(store):
    with database.opened(store, create=True) as connection:
        rows = connection.execute("SELECT id, time, source FROM events WHERE type IN ('bore', 'bore_alert')")
        return [dict(row) for row in rows]
