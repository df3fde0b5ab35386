"""From settings to a station that is ready to run."""

import logging
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from monitor import assemble, tasks
from monitor.alerts.dispatch import AlertDispatcher
from monitor.audio.live.capture import STALL_S
from monitor.audio.live.playback import Playback
from monitor.audio.live.reconnecting import AnyCapture, FiniteSource, ReconnectingSource
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.live.source import LiveSource
from monitor.audio.source import select_channels
from monitor.audio.timestamps import TimeReader
from monitor.config.schema import Config, Rule
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.outputs.clips import Clips
from monitor.pipeline.levels import Scale
from monitor.pipeline.task import PictureTask, Task
from monitor.river.storage import Storage
from monitor.station.checkpointer import Checkpointer
from monitor.station.folder.workers import folder_workers
from monitor.station.heartbeat import Heartbeat
from monitor.station.parts import WorkerParts
from monitor.station.predictions import Predictions, timetable_of
from monitor.station.rules import Condition, check_can_fire, level_condition
from monitor.station.source_worker import SourceWorker
from monitor.station.specs import SourceSpec
from monitor.station.station import Station
from monitor.station.store_output import StoreOutput
from monitor.store import database, locks
from monitor.store.writer import DatabaseWriter

SHOWN_BLOCK_S = 0.25  # the dashboard needs short blocks to move smoothly
HEADLESS_BLOCK_S = 1.0
PLAYED_BLOCK_VALUES = 1 << 16
MAX_DBFS = 3.0  # no signal is louder
_TERMINAL_FOR_AUDIO = "Standard input is a terminal. Pipe audio in, as in `arecord -f dat | monitor run -`."
_TERMINAL_FOR_VIDEO = "Standard input is a terminal. Pipe video in, as in `ffmpeg ... -f matroska - | monitor run -`."

log = logging.getLogger(__name__)


@contextmanager
def open_station(specs: Sequence[SourceSpec], config: Config, *, shown: bool, stored: bool) -> Iterator[Station]:
    """A station whose sources are open. What they hear while the kernels compile waits in their ring buffers.

    With `stored` it has its store, hooks and metrics.
    """
    all_parts = worker_parts(specs, config)
    with ExitStack() as stack:
        stored = stored and _claim_store(specs, config, stack)
        # Nobody need be told that recordings have ended, if the run ends with them and no hook waits for word.
        tells_ends = bool(stored and config.hooks) or any(spec.kind not in ("file", "program") for spec in specs)
        shown = shown or (stored and any(hook.osc for hook in config.hooks))
        workers = []
        failures = []
        for parts in all_parts:
            its_workers = _workers(replace(parts, stored=stored), shown, tells_ends)
            for worker in its_workers:
                worker.source.start()
                stack.callback(worker.source.stop)
            workers += its_workers
            failures.append(partial(_opening_failure, parts.spec, its_workers[0].source))
        for task in {parts.task for parts in all_parts}:
            assemble.warm_up(task)
        if not config.hooks:  # with a hook somebody can be told, so the station keeps trying
            _refuse_if_all_failed([failure() for failure in failures])

        station = Station(workers, config.site.name, config.site.timezone)
        station.storage = add_store(station, specs, config) if stored else None
        if config.river_places():
            _add_river(station, workers, config, station.storage)
        yield station


def worker_parts(specs: Sequence[SourceSpec], config: Config) -> list[WorkerParts]:
    """Load each source's task, and check its rules."""
    loaded = _load_tasks(specs)
    _check_rule_sources(specs, config)
    source_tasks = {spec.name: task for spec, task in zip(specs, loaded, strict=True)}
    for rule in config.rules:
        check_can_fire(rule, source_tasks)
    return [
        WorkerParts(spec.for_task(task), task, _conditions(spec, task, config, loaded))
        for spec, task in zip(specs, loaded, strict=True)
    ]


def _load_tasks(specs: Sequence[SourceSpec]) -> list[Task]:
    """Each source's task. Sources with the same model and settings share one."""
    shared: dict[str, Task] = {}
    loaded = []
    for spec in specs:
        key = repr([spec.model, spec.config.task, *(getattr(spec.config, name) for name in tasks.names())])
        if key not in shared:
            shared[key] = assemble.load_task(spec.config, spec.model)
        loaded.append(shared[key])
    return loaded


def _check_rule_sources(specs: Sequence[SourceSpec], config: Config) -> None:
    """A rule that can never fire is a mistake."""
    names = [spec.name for spec in specs] + [entry.name for entry in config.sources if entry.name]
    for rule in config.rules:
        for name in rule.sources:
            if name.casefold() not in map(str.casefold, names):
                raise UsageError(f'The rule "{rule.name}" names no source "{name}". {suggest(name, names)}')


def _conditions(spec: SourceSpec, task: Task, config: Config, loaded: Sequence[Task]) -> list[tuple[Rule, Condition]]:
    """The rules that apply to this source."""
    return [(rule, _condition(rule, spec, task, loaded)) for rule in config.rules if rule.applies_to(spec.name)]


def _condition(rule: Rule, spec: SourceSpec, own: Task, loaded: Sequence[Task]) -> Condition:
    """Two tasks may know the same condition, so the source's own is asked first."""
    for task_spec in sorted(tasks.all_specs(), key=lambda task_spec: task_spec.name != own.name):
        its_tasks = [task for task in set(loaded) if task.name == task_spec.name]
        if condition := task_spec.rule_condition(rule, its_tasks):
            return condition
    assert rule.over_db is not None
    if rule.over_db > MAX_DBFS and spec.scale.full_scale_db is None:
        raise UsageError(
            f'The rule "{rule.name}" has a limit of {rule.over_db:g} dB, but "{spec.name}" is not '
            "calibrated. Run `monitor calibrate --tone`, or give the limit in dBFS, below 0."
        )
    return level_condition(rule, spec.scale if rule.over_db > MAX_DBFS else Scale())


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


def _workers(parts: WorkerParts, shown: bool, tells_end: bool) -> list[SourceWorker]:
    spec = parts.spec
    if spec.kind == "folder":
        return folder_workers(parts)
    block_s = SHOWN_BLOCK_S if shown else HEADLESS_BLOCK_S
    if spec.source == "-" and sys.stdin and sys.stdin.isatty():
        raise UsageError(_TERMINAL_FOR_VIDEO if isinstance(parts.task, PictureTask) else _TERMINAL_FOR_AUDIO)
    if isinstance(parts.task, PictureTask):
        source, clock = _open_video(spec, with_sound=parts.task.hears)
    else:
        source, clock = _open(spec, BlockSchedule.of_windows(parts.task.window_s, parts.task.hop_s, block_s))
    pipeline, health = parts.pipeline_and_health(clock)
    checkpointer = None
    if parts.stored and spec.kind != "file":  # a file is played again from its start
        checkpointer = Checkpointer(pipeline, health, parts.setup, parts.last_checkpoint())
    remedy = "Check the program that writes to it." if spec.kind == "pipe" else "Nothing more is heard from it."
    end_reason = f'"{spec.name}" has ended. {remedy}' if tells_end else None
    rules = parts.rules()
    return [
        SourceWorker(
            source, pipeline, health, spec.scale, rules=rules, checkpointer=checkpointer, end_reason=end_reason
        )
    ]


def _open(spec: SourceSpec, schedule: BlockSchedule) -> tuple[LiveSource, Clock]:
    if spec.given:
        return FiniteSource(spec.given), Clock.of(spec.given.started)
    if spec.kind == "file":
        recording = assemble.recording(Path(spec.source), spec.config, PLAYED_BLOCK_VALUES)
        select_channels(recording, spec.config.audio.channel)
        return FiniteSource(Playback(recording, schedule)), Clock.of(recording.started)
    return _reconnecting(spec, partial(spec.connect, schedule))


def _open_video(spec: SourceSpec, *, with_sound: bool) -> tuple[LiveSource, Clock]:
    from monitor.video.file import VideoFile
    from monitor.video.live.playback import VideoPlayback

    if spec.kind != "file":
        return _reconnecting(spec, partial(spec.connect_video, with_sound=with_sound))
    footage = VideoFile(spec.source).footage(with_sound=with_sound)
    started = TimeReader.of(spec.config).read(Path(spec.source))
    return VideoPlayback(footage, started), Clock.of(started)


def _reconnecting(spec: SourceSpec, connect: Callable[[], AnyCapture]) -> tuple[LiveSource, Clock]:
    source = ReconnectingSource(connect, spec.timeout_s or STALL_S, final=spec.kind == "pipe")
    return source, Clock(source.origin, spec.config.site.timezone)


def _opening_failure(spec: SourceSpec, source: LiveSource) -> MonitorError | None:
    """Why the source is of no use, where that shows at once."""
    if spec.kind == "folder" and not Path(spec.source).is_dir():
        return MonitorError(f'There is no file or folder "{spec.source}". Check the path.')
    if spec.kind in ("device", "camera") and isinstance(source, ReconnectingSource):
        try:
            source.capture.wait(STALL_S)
            if spec.kind == "device":
                select_channels(source.capture, spec.config.audio.channel)
        except MonitorError as error:
            return error
    return None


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
