"""A station that follows the folder `card`, on a clock that only the test moves."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from monitor.audio.live.folder import edge, sources
from monitor.audio.live.folder.timed import Stopped, TimedCalls
from monitor.config import loading
from monitor.core.records import alert_id, settled_s
from monitor.outputs.output import Output
from monitor.station import building, task_loading
from monitor.station.specs import source_specs
from monitor.station.store_output import StoreOutput
from tests.support import RATE_HZ, loaded_task, of_type, pcm, wav_header

START = datetime(2027, 3, 21, 14, tzinfo=UTC).timestamp()
WORKERS = 2
GIVE_UP_S = 120  # of real time, which only keeps a broken test from hanging


class Alert(NamedTuple):
    """A `bore_alert` as the hooks' dispatcher gets it."""

    id: str
    provenance: str
    age_s: float
    time: float  # POSIX


class Rig(Output):
    """The clock, the recorder's side of the folder, and all that the station has published."""

    def __init__(self, monkeypatch):
        self.now = START
        self.clock_error_s = 0.0  # of the station's computer
        self.updates = []
        self._changed = threading.Condition()
        self._sleepers = 0
        self._crashed = None
        self._run = None
        self._monkeypatch = monkeypatch
        store = StoreOutput.write
        monkeypatch.setattr(time, "time", lambda: self.now + self.clock_error_s)
        monkeypatch.setattr(time, "monotonic", lambda: self.now - START + 1000)
        monkeypatch.setattr(edge, "steady_clock", time.monotonic)
        monkeypatch.setattr(TimedCalls, "sleep", lambda calls, _: self._sleep(calls))
        monkeypatch.setattr(StoreOutput, "write", lambda output, one: self._is_alive(one) and store(output, one))
        Path("card").mkdir(exist_ok=True)

    @contextmanager
    def following(self, task="bore", *, crash=False, folder="card/", zone="UTC"):
        """With `crash`, nothing that the station does on its way out is stored or published."""
        loaded = loaded_task(task) if isinstance(task, str) else task
        overrides = {"task": ("--task", loaded.name), "site.timezone": ("--timezone", zone)}
        config = loading.load(None, overrides)
        self._monkeypatch.setattr(task_loading, "_load_tasks", lambda specs: [loaded])
        self._crashed = None
        self._sleepers = 0
        with (
            building.open_station(source_specs(config, [folder]), config, shown=False, stored=True) as station,
            ThreadPoolExecutor(1) as pool,
        ):
            self.station = station
            station.subscribe(self)
            self._run = pool.submit(station.run)
            try:
                self._until_asleep()
                yield
                if crash:
                    self._crashed = self.now
                    self.now += 0.001
            finally:
                station.stop()
                while not self._run.done():
                    with self._changed:
                        self._changed.notify_all()
                        self._changed.wait(0.01)
                assert self._run.result() == []

    def wait(self, seconds, step_s=sources.POLL_S):
        """Let the time pass, while the station polls once a step."""
        until = self.now + seconds
        while self.now < until:
            with self._changed:
                self.now = min(self.now + step_s, until)
                self._sleepers = 0
                self._changed.notify_all()
            self._until_asleep()

    def put(self, name, samples, changed=None):
        """A whole WAV file."""
        content = pcm(samples)
        Path("card", name).unlink(missing_ok=True)
        self.append(name, wav_header(len(content)) + content, changed)

    def append(self, name, content, changed=None):
        path = Path("card", name)
        with path.open("ab") as file:
            file.write(content)
        self.touch(name, changed)

    def touch(self, name, changed=None):
        changed = self.now if changed is None else changed
        os.utime(Path("card", name), (changed, changed))

    def record(self, samples, file_s, *, behind_s=0.0, dated=True):
        """As a recorder does whose files appear whole. Its clock is behind by so much."""
        for start in range(0, len(samples), round(file_s * RATE_HZ)):
            part = samples[start : start + round(file_s * RATE_HZ)]
            length_s = len(part) / RATE_HZ
            self.wait(length_s - 0.1, step_s=max(length_s / 20, sources.POLL_S))
            self.finished(part, behind_s=behind_s - 0.1, dated=dated)
            self.wait(0.1)

    def finished(self, samples, *, behind_s=0.0, dated=True):
        """A file whose last sample is of now."""
        ended = self.now - behind_s
        name = name_at(ended - len(samples) / RATE_HZ) if dated else f"take{round(self.now - START)}.wav"
        self.put(name, samples, ended)
        return name

    def health(self):
        (status,) = self.station.status().values()
        return status.health.state

    def records(self, kind=None):
        """Of one type, or else all but the levels."""
        records = [record for update in self.updates for record in update.records]
        if kind:
            return of_type(records, kind)
        return [record for record in records if record["type"] != "level"]

    def alerts(self):
        """All that are not history, repeats too."""
        alerts = []
        for update in self.updates:
            if update.provenance == "history":
                continue
            for record in of_type([*update.records, *update.repeats], "bore_alert"):
                age_s = update.age_s + update.position_s - settled_s(record)
                posix = datetime.fromisoformat(record["time"]).timestamp()
                alerts.append(Alert(alert_id(update.timeline, record), update.provenance, age_s, posix))
        return alerts

    def provenances(self):
        return [alert.provenance for alert in self.alerts()]

    def write(self, update):
        if self._is_alive(update):
            self.updates.append(update)

    def _is_alive(self, update):
        return self._crashed is None or update.made <= self._crashed

    def _sleep(self, calls):
        with self._changed:
            began = self.now
            self._sleepers += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: (self.now != began and self._crashed is None) or calls.is_stopped)
            if calls.is_stopped:
                raise Stopped

    def _until_asleep(self):
        for _ in range(10 * GIVE_UP_S):
            with self._changed:
                if self._changed.wait_for(lambda: self._sleepers >= WORKERS, 0.1):
                    return
            assert not self._run.done(), self._run.result()
        raise AssertionError("the station is stuck")


def name_at(posix, zone=UTC):
    return f"{datetime.fromtimestamp(round(posix), zone):%Y%m%d_%H%M%S}.wav"
