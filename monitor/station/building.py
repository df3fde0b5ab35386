"""From settings to a station that is ready to run."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from monitor import assemble
from monitor.alerts.dispatch import AlertDispatcher
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.outputs.clips import Clips
from monitor.river.storage import Storage
from monitor.station.heartbeat import Heartbeat
from monitor.station.opening import opening_failure, source_workers
from monitor.station.predictions import Predictions, timetable_of
from monitor.station.source_worker import SourceWorker
from monitor.station.specs import SourceSpec
from monitor.station.station import Station
from monitor.station.store_output import StoreOutput
from monitor.station.task_loading import worker_parts
from monitor.store import database, locks
from monitor.store.writer import DatabaseWriter

log = logging.getLogger(__name__)


@contextmanager
def open_station(specs: Sequence[SourceSpec], config: Config, *, shown: bool, stored: bool) -> Iterator[Station]:
    """A station whose sources are open. Their audio waits in the ring buffers while the kernels compile.

    `shown` gives the short blocks that a display needs. `stored` adds the store, the hooks and the metrics.
    """
    all_parts = worker_parts(specs, config)
    with ExitStack() as stack:
        stored = stored and _claim_store(specs, config, stack)
        # Nobody need be told that recordings have ended, if the run ends with them and no hook waits for word.
        tells_ends = bool(stored and config.hooks) or any(spec.kind not in ("file", "program") for spec in specs)
        shown = shown or (stored and any(hook.osc for hook in config.hooks))
        workers = []
        first_sources = []
        for parts in all_parts:
            its_workers = source_workers(replace(parts, stored=stored), shown=shown, tells_end=tells_ends)
            for worker in its_workers:
                worker.source.start()
                stack.callback(worker.source.stop)
            workers += its_workers
            first_sources.append((parts.spec, its_workers[0].source))
        for task in {parts.task for parts in all_parts}:
            assemble.warm_up(task)
        if not config.hooks:  # with a hook somebody can be told, so the station keeps trying
            _refuse_if_all_failed([opening_failure(spec, source) for spec, source in first_sources])

        station = Station(workers, config.site.name, config.site.timezone)
        station.storage = add_store(station, specs, config) if stored else None
        if config.river_places():
            _add_river(station, workers, config, station.storage)
        yield station


def _claim_store(specs: Sequence[SourceSpec], config: Config, held: ExitStack) -> bool:
    """Whether this station may use the store. A second one with hooks is refused, and one without only watches."""
    store = config.store.path
    if config.hooks and not locks.claim_hooks(store, held):
        raise MonitorError(
            f'Another station with hooks is running on the store "{store}", and each alert would go out twice. '
            "Stop it first, or give this one a store.folder of its own."
        )
    with suppress(sqlite3.Error, OSError):  # the store's output reports those, and goes on
        database.connect(store, timeout_s=1.0).close()  # which refuses a store from a newer monitor
    with ExitStack() as source_locks:
        for spec in specs:
            if not locks.claim_source(store, spec.name, source_locks) and not config.hooks:
                log.warning('Another station is storing "%s", so this one only watches, and stores nothing.', spec.name)
                return False
        held.push(source_locks.pop_all())
    return True


def _refuse_if_all_failed(failures: Sequence[MonitorError | None]) -> None:
    if failures[0] and all(failures):
        raise failures[0]


def add_store(station: Station, specs: Sequence[SourceSpec], config: Config) -> Storage:
    """Add the store, the hooks, the clips, the heartbeat and the metrics."""
    if config.hooks and not any(hook.wants("source_lost") for hook in config.hooks):
        log.warning("No hook gets source_lost, so nobody is told if a source fails. Add one that reaches a person.")
    writer = DatabaseWriter(config.store.path)
    predictions = Predictions(timetable_of(config, specs), Clock(zone=config.site.timezone), station.publish)
    dispatcher = AlertDispatcher(config, writer, station.status, station.publish, station.river, predictions.coming)
    store_output = StoreOutput(config, writer, dispatcher, station.publish)
    station.add_service(store_output.running())
    station.subscribe(store_output)
    if predictions.timetable:
        station.subscribe(predictions)
        station.predicted = predictions.awaited
    station.subscribe(Clips(config.store, station.publish))
    if any(hook.wants("heartbeat") for hook in config.hooks):
        station.subscribe(Heartbeat(config, station, dispatcher.waiting))
    for hook in config.hooks:
        if hook.osc:
            from monitor.alerts.osc import OscOutput

            station.subscribe(OscOutput(hook, station.river, station.publish))
    if config.metrics.port:
        from monitor.outputs import metrics

        station.add_service(metrics.serving(config.metrics, station.status, dispatcher.waiting))
    return Storage(writer, dispatcher.waiting, predictions)


def _add_river(station: Station, workers: Sequence[SourceWorker], config: Config, storage: Storage | None) -> None:
    from monitor.river.live import LiveRiver
    from monitor.river.observing import detectors_on_river

    detectors = detectors_on_river([worker.pipeline for worker in workers], config)
    river = LiveRiver(config, detectors, station.publish_all, storage)
    station.add_service(river.running())
    station.subscribe(river, publishes=True)
    station.show_river(river.view)
