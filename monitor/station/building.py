"""From plans and settings to a station's feeds and outputs."""

import logging
import shutil
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from monitor import assemble
from monitor.audio.live.capture import STALL_S
from monitor.audio.live.folder import Folder, Part
from monitor.audio.live.playback import Playback
from monitor.audio.live.reconnecting import FiniteSource, ReconnectingSource
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.live.source import LiveSource
from monitor.audio.source import select_channels
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.emotion.norms import canonical
from monitor.outputs.clips import Clips
from monitor.outputs.output import Output
from monitor.outputs.status import Status
from monitor.pipeline import levels
from monitor.pipeline.pipeline import Observer
from monitor.pipeline.task import Task
from monitor.pipeline.windows import WINDOW_S
from monitor.station.health import DEAF_AFTER_S, GATED_AFTER_S, Health
from monitor.station.keeper import Keeper
from monitor.station.rules import Watcher
from monitor.station.source_worker import FolderWorker, SourceWorker
from monitor.station.specs import SourceSpec
from monitor.store import bookmarks, database, events
from monitor.store.bookmarks import Bookmark

SHOWN_BLOCK_S, HEADLESS_BLOCK_S = 0.25, 1.0
PLAYED_BLOCK_VALUES = 1 << 16

log = logging.getLogger(__name__)


@contextmanager
def feeds(plans: Sequence[SourceSpec], config: Config, *, shown: bool) -> Iterator[list[SourceWorker]]:
    """Sources open first: what they hear while the kernels compile waits in their ring buffers."""
    detectors: dict[str, Task] = {}
    keys = [repr((plan.model, plan.config.task, plan.config.bore, plan.config.emotion)) for plan in plans]
    for key, plan in zip(keys, plans, strict=True):
        detectors[key] = detectors.get(key) or assemble.detector(plan.config, plan.model)
    _check_rules(config, plans, [detectors[key] for key in keys])
    pace = BlockSchedule.of_windows(WINDOW_S, config.audio.hop_s, SHOWN_BLOCK_S if shown else HEADLESS_BLOCK_S)
    with ExitStack() as stack:
        built = []
        for key, plan in zip(keys, plans, strict=True):
            built.append(_feed(plan, detectors[key], pace))
            built[-1].supply.start()
            stack.callback(built[-1].supply.stop)
        for detector in detectors.values():
            assemble.warm_up(detector)
        failures = [_failure(plan, feed.supply) for plan, feed in zip(plans, built, strict=True)]
        if all(failures) and failures[0] and not config.hooks:  # with a hook, somebody can be told, so it keeps trying
            raise failures[0]
        yield built


def _failure(plan: SourceSpec, supply: LiveSource) -> MonitorError | None:
    if plan.kind == "folder" and not Path(plan.source).is_dir():
        return MonitorError(f'There is no file or folder "{plan.source}". Check the path.')
    try:
        if plan.kind == "device" and isinstance(supply, ReconnectingSource):
            supply.capture.wait(STALL_S)
            select_channels(supply.capture, plan.config.audio.channel)
    except MonitorError as error:
        return error
    return None


def _check_rules(config: Config, plans: Sequence[SourceSpec], detectors: Sequence[Task]) -> None:
    """A rule that can never fire is a mistake."""
    names = [plan.name for plan in plans] + [entry.name for entry in config.sources if entry.name]
    classes = [column[2:] for detector in detectors for column in detector.columns if column.startswith("p_")]
    for rule in config.rules:
        for name in rule.sources:
            if name.casefold() not in map(str.casefold, names):
                raise UsageError(f'The rule "{rule.name}" names no source "{name}". {suggest(name, names)}')
        if rule.emotion and classes and canonical(rule.emotion) not in classes:
            raise UsageError(f'No model knows the emotion "{rule.emotion}". {suggest(rule.emotion, classes)}')
        if rule.over_db is not None and rule.over_db > 3:
            for plan in plans:
                if _applies(rule.sources, plan) and _scale(plan).full_scale_db is None:
                    raise UsageError(
                        f'The rule "{rule.name}" has a limit of {rule.over_db:g} dB, but "{plan.name}" is not '
                        "calibrated. Run `monitor calibrate --tone`, or give the limit in dBFS, below 0."
                    )


def _applies(sources: Sequence[str], plan: SourceSpec) -> bool:
    return not sources or plan.name.casefold() in map(str.casefold, sources)


def _scale(plan: SourceSpec) -> levels.Scale:
    return levels.scale_of(plan.config.store.path, plan.name, plan.config.audio.channel)


def _feed(plan: SourceSpec, detector: Task, pace: BlockSchedule) -> SourceWorker:
    config, scale = plan.config, _scale(plan)
    silent_after_s = GATED_AFTER_S if detector.name == "emotion" else DEAF_AFTER_S
    deaf_after_s = min(plan.deaf_after_s or DEAF_AFTER_S, DEAF_AFTER_S)
    health = Health(plan.deaf_after_s or silent_after_s, deaf_after_s, was_lost=_was_lost(plan))
    observers: list[Observer] = [health, levels.Minutes(scale)]
    observers += (Watcher(rule, scale) for rule in config.rules if _applies(rule.sources, plan))
    pipeline = partial(assemble.pipeline, plan.name, detector=detector, config=config, observers=observers)
    zone = config.site.timezone
    if plan.given:
        return SourceWorker(FiniteSource(plan.given), pipeline(Clock.of(plan.given.started)), health)
    if plan.kind == "file":
        source = assemble.recording(Path(plan.source), config, PLAYED_BLOCK_VALUES)
        select_channels(source, config.audio.channel)
        return SourceWorker(FiniteSource(Playback(source, pace)), pipeline(Clock.of(source.started)), health)
    if plan.kind == "folder":
        mark, parts = _bookmark(plan, detector)
        from_s, grid_s = mark.judged_s - detector.lead_in_s, assemble.grid_s(config)
        folder = Folder(plan.name, Path(plan.source), zone, plan.timeout_s, parts, from_s, grid_s)
        return FolderWorker(folder, pipeline(Clock(folder.origin, zone)), health, mark)
    if plan.kind == "pipe" and sys.stdin and sys.stdin.isatty():
        raise UsageError("Standard input is a terminal. Pipe audio in, as in `arecord -f dat | monitor run -`.")
    supply = ReconnectingSource(partial(plan.connect, pace), plan.timeout_s or STALL_S, final=plan.kind == "pipe")
    return SourceWorker(supply, pipeline(Clock(supply.origin, zone)), health)


def _was_lost(plan: SourceSpec) -> bool:
    if plan.config.hooks and plan.kind in ("device", "stream", "pipe"):
        with suppress(MonitorError), database.opened(plan.config.store.path, timeout_s=0.2) as connection:
            return events.last_health(connection, plan.name) == "source_lost"
    return False


def _bookmark(plan: SourceSpec, detector: Task) -> tuple[Bookmark, list[Part]]:
    path, channel = str(Path(plan.source).resolve()), plan.config.audio.channel
    fresh = Bookmark(source=plan.name, path=path, task=detector.name, channel=channel)
    try:
        return bookmarks.load(plan.config.store.path, fresh)
    except database.NewerStore:
        raise
    except MonitorError as error:
        log.warning('%s "%s" is read from its beginning.', error, plan.name)
        return fresh, []


@contextmanager
def keeping(plans: Sequence[SourceSpec], built: Sequence[SourceWorker], config: Config) -> Iterator[list[Output]]:
    """The store, the hooks, the clips and the metrics."""
    with suppress(sqlite3.Error, OSError):  # the keeper reports those, and goes on
        database.connect(config.store.path).close()
    statuses = {
        plan.name: Status(feed.pipeline.detector.name, _scale(plan).unit)
        for plan, feed in zip(plans, built, strict=True)
    }
    for hook in config.hooks:
        if hook.command and not shutil.which(hook.command[0]):
            log.warning('Warning: there is no program "%s", so the alerts of its hook will wait.', hook.command[0])
    keeper = Keeper(config, statuses)
    with ExitStack() as stack:
        if config.metrics.port:
            from monitor.outputs import metrics

            stack.callback(metrics.serve(config.metrics.host, config.metrics.port, statuses, keeper.outbox.waiting))
        yield [keeper, Clips(config.store)]
