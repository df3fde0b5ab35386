"""The station: its sources and its outputs, each on a thread of its own, from start to stop."""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from datetime import tzinfo

from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.core.records import Record
from monitor.core.relay import relayed
from monitor.outputs.output import Output
from monitor.outputs.river_view import RiverView
from monitor.outputs.status import SourceStatus, Statuses
from monitor.outputs.timetable import Prediction
from monitor.pipeline.update import SourceInfo, Update
from monitor.river.storage import Storage
from monitor.station import systemd
from monitor.station.output_worker import OutputWorker
from monitor.station.source_worker import SourceWorker

TICK_S = 0.25
BLOCKED_S = 20.0  # a worker shows life every few seconds, even while its source is lost
HUNG_S = 60.0  # after which systemd is left to restart the station
CLOSING_S = 15.0  # for the sources, and again for the outputs
_BLOCKED = f"Blocked: reading it has hung for {BLOCKED_S:.0f} s. Check the recorder, and its disk or network share."


class Station:
    """Runs sources, and gives their updates to outputs. Any thread may call any method except `run`."""

    speed = 1.0  # of `now`, in times real time. Only a simulated station has another

    def __init__(self, workers: Sequence[SourceWorker], name: str = "monitor", zone: tzinfo | None = None) -> None:
        """Several workers may serve one source, as a folder's live audio and its history do."""
        self.name = name
        self.is_stuck = False  # after `run`: an output is still waiting to write, and may hold stdout
        self.storage: Storage | None = None  # if it uses its store
        self.predicted: Callable[[], Sequence[Prediction]] = tuple  # the tables' coming arrivals, in order of time
        self._workers = workers
        self._river: Callable[[], RiverView] | None = None
        self._zone = zone
        self._statuses = {worker.pipeline.info.name: _first_status(worker) for worker in workers}
        self._status_lock = threading.Lock()
        self._outputs: list[OutputWorker] = []
        self._publishers: list[OutputWorker] = []  # those of the outputs that make records
        self._services: list[AbstractContextManager[object]] = []
        self._threads: dict[SourceWorker, threading.Thread] = {}
        self._stopping = threading.Event()
        self._stop_reason: str | None = None
        self._failures: list[MonitorError] = []
        self._crashes: list[BaseException] = []
        self._began = time.monotonic()

    @property
    def sources(self) -> list[SourceInfo]:
        return list(dict.fromkeys(worker.pipeline.info for worker in self._workers))

    @property
    def was_stopped(self) -> bool:
        """Whether a stop was asked for. Without one, the station runs until its sources end."""
        return self._stopping.is_set()

    def subscribe(self, output: Output, *, publishes: bool = False) -> None:
        """The output gets every update from now on. One that `publishes` is closed before the others."""
        worker = OutputWorker(output, room=8 + 2 * len(self._workers), on_failure=self._crash)
        self._outputs = [*self._outputs, worker]
        if publishes:
            self._publishers.append(worker)
        if self._threads:
            worker.start()

    def add_service(self, service: AbstractContextManager[object]) -> None:
        """Something that `run` enters before the first update, and leaves after the last output has closed."""
        self._services.append(service)

    def publish(self, record: Record, timeline: str | None = None) -> None:
        """Give the outputs a record of the station's own. It needs only a `type`, and this never waits.

        Records of one type, `start_s` and `timeline` have one id, even in different runs.
        """
        self.publish_all([record], timeline)

    def publish_all(self, records: Sequence[Record], timeline: str | None = None) -> None:
        """The same for several records of one `start_s`, which are then stored together."""
        now = time.time()
        uptime_s = round(time.monotonic() - self._began, 3)
        stamp = {"source": self.name, "time": Clock(zone=self._zone).isoformat(now), "start_s": uptime_s}
        stamped = [{"type": record["type"], **stamp, **record} for record in records]
        at_s = stamped[0]["start_s"]
        timeline = timeline or secrets.token_hex(8)
        update = Update(SourceInfo(self.name, ""), timeline, Clock(now - at_s, self._zone), at_s, stamped, made=now)
        for output in self._outputs:
            output.put(update, wait=False)

    def now(self) -> float:
        """The POSIX time by which its river goes."""
        return time.time()

    def status(self) -> Statuses:
        """How each source stands now."""
        return dict(self._statuses)

    def show_river(self, view: Callable[[], RiverView]) -> None:
        """From now on, `river` returns what this gives."""
        self._river = view

    def river(self) -> RiverView | None:
        """How the river stands now, if the station is on one."""
        return self._river() if self._river else None

    def stop(self, reason: str | None = None) -> None:
        """End `run`. With a `reason` the stop is not what the user wanted, and each source gives `source_lost`."""
        if not self._stopping.is_set():
            self._stop_reason = reason
            self._stopping.set()

    def run(self, stop: threading.Event | None = None) -> list[MonitorError]:
        """Listen until every source has ended, or the station is stopped, by its method or by the event.

        Returns the failures that ended a source. Any other error ends the station, and is raised after the last update.
        """
        with relayed(), ExitStack() as services:
            for service in self._services:
                services.enter_context(service)
            self._start()
            try:
                self._supervise(stop or self._stopping)
            except KeyboardInterrupt as interrupt:  # in a program that uses the library
                self._crashes.append(interrupt)
                self.stop()
            self._finish()
        if self._crashes:
            raise self._crashes[0]
        return self._failures

    def _start(self) -> None:
        for output in self._outputs:
            output.start()
        for worker in self._workers:
            name = worker.pipeline.info.name
            self._threads[worker] = threading.Thread(target=self._work, args=(worker,), name=name, daemon=True)
        for thread in self._threads.values():
            thread.start()

    def _work(self, worker: SourceWorker) -> None:
        try:
            worker.run(self._deliver)
        except MonitorError as error:
            self._failures.append(error)
        except BaseException as error:
            worker.interrupt("ended", _has_failed(error), self._deliver)
            self._crash(error)

    def _deliver(self, update: Update) -> None:
        name = update.source.name
        with self._status_lock:
            self._statuses[name] = self._statuses[name].after(update)
        for output in self._outputs:
            output.put(update)

    def _crash(self, error: BaseException) -> None:
        self._crashes.append(error)
        self.stop(_has_failed(error))

    def _supervise(self, stop: threading.Event) -> None:
        watchdog = systemd.Watchdog()
        while not stop.is_set() and not self._stopping.is_set():
            running = [worker for worker, thread in self._threads.items() if thread.is_alive()]
            if not running:
                return
            for worker in running:
                # Counting ticks, and not seconds, keeps a process that was suspended from blaming its sources.
                worker.stalled_s += TICK_S
                if worker.stalled_s > BLOCKED_S:
                    worker.interrupt("blocked", _BLOCKED, self._deliver)
            if all(worker.stalled_s < HUNG_S for worker in running):
                watchdog.feed()
            self._threads[running[0]].join(TICK_S)
        self.stop()

    def _finish(self) -> None:
        """Get the last records out."""
        systemd.notify("STOPPING=1")
        for worker in self._workers:
            worker.stop(self._stop_reason)
        deadline = time.monotonic() + CLOSING_S
        for worker, thread in self._threads.items():
            if worker.stalled_s <= BLOCKED_S:
                thread.join(deadline - time.monotonic())

        for output in self._publishers:
            output.close()
            output.join(CLOSING_S)
        for output in self._outputs:
            output.close()
        deadline = time.monotonic() + CLOSING_S
        for output in self._outputs:
            while not output.join(TICK_S):
                # Where the sources simply ended, a slow reader of the records is waited for.
                if self._stopping.is_set() and time.monotonic() > deadline:
                    self.is_stuck = True
                    break


def _has_failed(error: BaseException) -> str:
    return f"monitor has failed ({type(error).__name__}), and has stopped listening. Start it again."


def _first_status(worker: SourceWorker) -> SourceStatus:
    info = worker.pipeline.info
    return SourceStatus(info.task, worker.scale.unit, has_sound=info.has_sound, has_pictures=info.has_pictures)
