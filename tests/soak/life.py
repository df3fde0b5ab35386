"""One life of the real station, in a process of its own, with the scenario going on around it."""

import json
import logging
import math
import os
import sqlite3
import sys
import threading
import traceback
from collections import defaultdict, deque
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from monitor.alerts import age, dispatch
from monitor.config.loading import from_table
from monitor.core.errors import MonitorError
from monitor.core.records import event_id
from monitor.outputs.output import Output
from monitor.station import specs
from monitor.station.building import open_station
from monitor.store import database
from tests.soak import clock, hooks, recorder
from tests.soak.capture import SimulatedCapture
from tests.soak.scenario import STATION, Kind, Stop
from tests.soak.sound import EXCERPT

GARBAGE = b"This is no database. " * 500


class Life(NamedTuple):
    """What the next process is to do."""

    home: Path  # it holds the store and the followed folders
    start_s: float
    stop: Stop
    booted_s: float  # when the computer did
    recorded_s: int  # the recorders have worked up to this second


def settings(scenario, home):
    sources = []
    for source in scenario.sources:
        addresses = {"stream": "rtsp://127.0.0.1/never-opened", "pipe": os.devnull, "folder": f"{home / source.name}/"}
        sources.append({"name": source.name, "source": addresses[source.kind]})
    site = {"name": "soak", "timezone": "UTC"}
    store = {"folder": str(home / "store"), "free_mb": 0}
    return from_table({"task": "bore", "site": site, "store": store, "sources": sources, "hooks": hooks.SETTINGS})


class Observer(Output):
    """Notes each change of `status()`, and the sound at which each alert was raised."""

    wants_audio = True
    tick_s = 1.0

    def __init__(self, world, station, notes_status):
        self._world = world
        self._station = station
        self._notes_status = notes_status
        self._states = {}
        self._chunks = defaultdict(partial(deque, maxlen=16))  # the latest, by timeline

    def write(self, update):
        chunks = self._chunks[update.timeline]
        chunks.extend(update.audio)
        for record in (*update.records, *update.repeats):
            if record["type"] == "bore_alert":
                event = event_id(update.timeline, record)
                excerpt = _excerpt(chunks, record["alert_s"])
                self._world.note("alert", source=record["source"], event=event, excerpt=excerpt)
                self._world.notice_alert()

    def tick(self):
        if self._station.was_stopped or not self._notes_status:
            return
        for name, status in self._station.status().items():
            if status.health.state != self._states.get(name):
                self._states[name] = status.health.state
                self._world.note("status", source=name, state=status.health.state)

    def close(self):
        self.tick()


def _excerpt(chunks, end_s):
    """The samples just before this second of a timeline, or None if they are not in the chunks."""
    for chunk in reversed(chunks):
        end = round((end_s - chunk.start_s) * chunk.rate_hz)
        if EXCERPT <= end <= len(chunk.samples):
            return chunk.samples[end - EXCERPT : end].tolist()
    return None


class _JournalHandler(logging.Handler):
    """Notes the station's messages."""

    def __init__(self, world):
        super().__init__()
        self._world = world

    def emit(self, record):
        self._world.note("log", text=record.getMessage())


class World:
    """Takes over its process: the clock, the threads, the captures and the senders. `run` ends the process."""

    def __init__(self, scenario, life, journal):
        self.scenario = scenario
        self.scheduler = clock.Scheduler(life.start_s, seed=f"{scenario.seed} {life.start_s}")
        clock.install(self.scheduler, scenario.posix_at, life.booted_s)
        age.this_boot = lambda: f"the boot at {life.booted_s}"
        specs.open_capture = partial(SimulatedCapture, self)
        dispatch.sender_for = partial(hooks.SimulatedSender, self)
        sys.excepthook = self._note_crash
        logging.getLogger("monitor").handlers = [_JournalHandler(self)]
        logging.getLogger("monitor").propagate = False

        self._life = life
        self._journal = journal.open("ab", buffering=0)
        self._store = life.home / "store"
        self._recorded_s = life.recorded_s
        self._recorders = [
            recorder.Recorder(scenario, source, life.home / source.name)
            for source in scenario.sources
            if source.kind == "folder"
        ]
        self._is_aimed = False
        self._is_stopping = False
        self._stop = threading.Event()

    def note(self, what, **details):
        entry = {"what": what, "at_s": self.scheduler.now_s, **details}
        self._journal.write(json.dumps(entry).encode() + b"\n")

    def notice_alert(self):
        stop = self._life.stop
        if stop.aim_from_s is not None and self.scheduler.now_s >= stop.aim_from_s and not self._is_aimed:
            self._is_aimed = True
            self.scheduler.after_turns(stop.aim_turns, self._end)

    def run(self):
        self.note("start", booted_s=self._life.booted_s)
        self._record()
        self._begin_faults()
        if self._recorders:
            self._spawn(self._keep_recording)
        self._spawn(self._end_on_time)
        try:
            self._run_station(is_first=True)
        except BaseException:
            self._note_crash(*sys.exc_info())
        self._stop.wait()  # a station whose only pipe has ended stays down until it is started again
        self._exit()

    def _run_station(self, is_first):
        config = settings(self.scenario, self._life.home)
        with open_station(specs.source_specs(config), config, shown=False, stored=True) as station:
            station.subscribe(Observer(self, station, notes_status=is_first))
            station.run(self._stop)

    def _spawn(self, function, *arguments):
        threading.Thread(target=function, args=arguments).start()

    def _end_on_time(self):
        self.scheduler.sleep_until(self._life.stop.at_s)
        self._end()

    def _end(self):
        """It may be called between two turns, so it must not wait."""
        if self._is_stopping:
            return
        self._is_stopping = True
        self.note("stop", is_kill=self._life.stop.is_kill)
        if self._life.stop.is_kill:
            self._exit()
        self._spawn(self._stop.set)

    def _exit(self):
        self.note("exit", recorded_s=self._recorded_s)
        os._exit(0)

    def _note_crash(self, *error):
        self.note("crash", text="".join(traceback.format_exception(*error)))

    def _record(self):
        now_s = math.floor(self.scheduler.now_s)
        for one in self._recorders:
            one.work(self._recorded_s, now_s)
        self._recorded_s = now_s

    def _keep_recording(self):
        while True:
            self.scheduler.sleep_until(self._recorded_s + 1 + recorder.LATENCY_S)
            self._record()

    def _begin_faults(self):
        """Those of the station itself. A lock that is there before the station keeps even readers out."""
        now_s = self.scheduler.now_s
        self._move_damaged_database_away()
        for fault in self.scenario.faults_of(STATION, list(Kind)):
            if fault.end_s <= now_s:
                continue
            if fault.kind is Kind.DAMAGED and fault.covers(now_s):
                self._damage_database()
                self._spawn(self._mend_database, fault)
            elif fault.kind is Kind.LOCKED and fault.covers(now_s):
                self._spawn(self._unlock_database, fault, self._locked_database("EXCLUSIVE"))
            elif fault.kind is Kind.LOCKED:
                self._spawn(self._lock_database, fault)
            elif fault.kind is Kind.SECOND_STATION:
                self._spawn(self._start_second_station, fault)

    def _locked_database(self, mode):
        self._store.mkdir(exist_ok=True)
        connection = sqlite3.connect(self._store / database.NAME, check_same_thread=False)
        connection.execute(f"PRAGMA locking_mode = {mode}")
        connection.execute("BEGIN EXCLUSIVE")
        return connection

    def _lock_database(self, fault):
        self.scheduler.sleep_until(fault.start_s)
        self._unlock_database(fault, self._locked_database("NORMAL"))

    def _unlock_database(self, fault, connection):
        with closing(connection):
            self.scheduler.sleep_until(fault.end_s)

    def _damage_database(self):
        self._store.mkdir(exist_ok=True)
        self._remove_database()
        (self._store / database.NAME).write_bytes(GARBAGE)

    def _mend_database(self, fault):
        self.scheduler.sleep_until(fault.end_s)
        self._move_damaged_database_away()

    def _move_damaged_database_away(self):
        with suppress(FileNotFoundError):
            if (self._store / database.NAME).read_bytes() == GARBAGE:
                self._remove_database()

    def _remove_database(self):
        for name in database.FILES:
            (self._store / name).unlink(missing_ok=True)

    def _start_second_station(self, fault):
        """It shares this process, but not its open files, and those hold the locks."""
        self.scheduler.sleep_until(fault.start_s)
        try:
            self._run_station(is_first=False)
        except MonitorError as error:
            self.note("log", text=f"The second station is refused: {error}")
