"""The checks behind `monitor doctor`. Each describes what it found, or raises an error with the remedy."""

import math
import secrets
import shutil
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from monitor import assemble
from monitor.alerts.senders import check_hook
from monitor.audio.finding import find_audio
from monitor.audio.live import portaudio
from monitor.audio.live.source import Connected, Footage
from monitor.audio.source import Block
from monitor.config.hooks import Hook
from monitor.config.loading import from_table
from monitor.config.schema import Config
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError
from monitor.dsp.levels import Second, Z
from monitor.pipeline.levels import Scale
from monitor.pipeline.task import PictureTask
from monitor.pipeline.update import Update
from monitor.station.parts import WorkerParts
from monitor.station.specs import SourceSpec
from monitor.store import checkpoints, database, locks
from monitor.video.live import cameras

LISTEN_LIVE_S = 6.0
LISTEN_RECORDED_S = 3600.0  # which is read at full speed
WATCH_RECORDED_S = 30.0
MAX_FOLDER_PAUSE_S = 5400.0  # one and a half of the longest interval that a station learns
DOUBT_LASTS_S = 5.0  # a shorter stretch of hiss or silence may be a pause
MAX_CLIPPED = 0.02  # of the time


def model(task: str, config: Config) -> str:
    """Load and run the task's model with default settings. Inputs such as a tide table are checked by source."""
    own = from_table({"task": task}).changed(f"{task}.model", getattr(config, task).model)
    recipe = assemble.Recipe.of(own)
    assemble.warm_up(recipe.build())
    return f"loads and runs. {recipe.model.about if recipe.model else ''}"


def library() -> str:
    return str(portaudio.load().get_portaudio_version()[1].split(",")[0])


def device(spec: SourceSpec) -> str:
    if spec.kind == "camera":
        return f"{spec.name} is {cameras.choose(spec.source).description}"
    if spec.kind != "device":
        return f"{spec.name} is a {spec.kind}"
    found = portaudio.choose(portaudio.input_devices(), spec.source)
    return f"{found.name} at {found.rate_hz} Hz, through {found.host}"


def hook(hook: Hook, config: Config) -> str:
    check_hook(hook, config.site.name)
    return f"{hook.label} is set up. `monitor hooks test` tries it"


def river(config: Config) -> str:
    from monitor.river.link import Link

    Link(config.river, config.site.name, secrets.token_hex(8), "", lambda: None).check()
    return "its broker lets this station connect and subscribe"


def store(config: Config) -> str:
    with database.opened(config.store.path, create=True):
        free_mb = shutil.disk_usage(config.store.path).free / 1e6
    if free_mb < config.store.free_mb:
        raise MonitorError(f'"{config.store.path}" has only {free_mb:.0f} MB free, so clips are deleted. Make room.')
    return f"{config.store.path}, with {free_mb / 1000:.1f} GB free"


def running_health(spec: SourceSpec) -> str | None:
    """What the station that is listening to this source says of it, if one is."""
    store = spec.config.store.path
    checkpoint = checkpoints.load(store, spec.name)
    if checkpoint is None or not locks.is_running(store, spec.name):
        return None
    if checkpoint.health not in ("starting", "listening"):
        raise MonitorError(f"The running station says: {checkpoint.reason}")
    return f"the running station says that it is {checkpoint.health}"


def signal(parts: WorkerParts) -> str:
    """Judge the source as a station would, and against what it gave when one last listened to it."""
    if report := running_health(parts.spec):
        return report
    if isinstance(parts.task, PictureTask):
        return _picture(parts)
    health = parts.health()
    checkpoint = parts.last_checkpoint()
    if checkpoint and checkpoint.setup == parts.setup:
        health.deafness.restore(checkpoint.hearing)

    seconds: list[Second] = []
    warnings = []
    doubted_s = 0.0  # for how long the signal has looked like a fault
    heard_s = 0.0
    least_s = LISTEN_RECORDED_S if parts.spec.kind in ("file", "folder") else LISTEN_LIVE_S
    with closing(_listen(parts)) as updates:
        for update in updates:
            records = health.hear(update, lagging=False)
            warnings += [record["reason"] for record in records if record["type"] == "channel_lost"]
            seconds = [*seconds, *update.seconds][-round(LISTEN_LIVE_S) :]
            doubted_s = doubted_s + update.position_s - heard_s if health.deafness.suspicion else 0.0
            heard_s = update.position_s
            is_undecided = 0 < doubted_s < DOUBT_LASTS_S
            if heard_s >= least_s and not is_undecided:
                break
    fault = health.deafness.fault
    if doubted_s >= min(DOUBT_LASTS_S, heard_s / 2):
        fault = fault or health.deafness.suspicion
    if fault:
        raise MonitorError(f"Deaf: {fault}.")
    if warnings:
        raise MonitorError(warnings[-1])
    if parts.spec.kind == "folder":
        _check_folder_is_fed(parts.spec)
    return _describe_level(seconds)


def _picture(parts: WorkerParts) -> str:
    """Watch for a few seconds. A fault that fills half of them counts, unless it is in a file, which is read on."""
    is_file = parts.spec.kind == "file"
    least_s = WATCH_RECORDED_S if is_file else LISTEN_LIVE_S
    spec = parts.spec if is_file else replace(parts.spec, deaf_after_s=LISTEN_LIVE_S / 2)
    pipeline, health = replace(parts, spec=spec).pipeline_and_health(Clock(0.0))
    has_sight = False
    with closing(_watch(parts)) as all_footage:
        for footage in all_footage:
            health.hear(pipeline.take(footage), lagging=False)
            has_sight = has_sight or pipeline.processor.has_sight
            if pipeline.position_s >= least_s:
                break
    if health.health.is_lost:
        raise MonitorError(health.health.reason)
    if footage.sound_fault:
        raise MonitorError(footage.sound_fault)
    height, width = footage.picture.pixels.shape
    return f"watching: {width} x {height} pixels, with {'a' if has_sight else 'no'} {parts.task.name} in view"


def _watch(parts: WorkerParts) -> Generator[Footage, None, None]:
    """One picture at least, or else an error."""
    from monitor.video.file import VideoFile

    if parts.spec.kind == "file":
        yield from VideoFile(parts.spec.source).footage(with_sound=parts.task.hears)
        return
    capture = parts.spec.connect_video(with_sound=parts.task.hears)
    capture.start()
    try:
        capture.wait()
        yield from capture.items()
    finally:
        capture.stop()


def _check_folder_is_fed(spec: SourceSpec) -> None:
    """An upload may keep a wrong clock's time of change, so the time of the last change of status counts too."""
    statuses = [path.stat() for path in find_audio(Path(spec.source)) if path.exists()]
    arrived = max((max(status.st_mtime, status.st_ctime) for status in statuses), default=0.0)
    if time.time() - arrived > (spec.timeout_s or MAX_FOLDER_PAUSE_S):
        raise MonitorError(f'The folder "{spec.name}" gets no new audio. Check the recorder and its disk.')


def _listen(parts: WorkerParts) -> Generator[Update, None, None]:
    """An update for each second at least, until the source ends or this is closed."""
    source = parts.spec.sample()
    pipeline = parts.pipeline(Clock(0.0))
    try:
        pipeline.take(Connected(source.rate_hz, source.channels, 0.0))
        for start, samples in source.blocks():
            for at in range(0, len(samples), source.rate_hz):
                yield pipeline.take(Block(start + at, samples[at : at + source.rate_hz]))
        yield pipeline.finish()
    finally:
        source.stop()


def _describe_level(seconds: list[Second]) -> str:
    peak = max((second.peak for second in seconds), default=0.0)
    if peak == 0:
        raise MonitorError("There is only silence. Unmute the input, and let this terminal use the microphone.")
    if sum(second.clipped for second in seconds) / len(seconds) > MAX_CLIPPED:
        raise MonitorError("The signal is clipping. Turn the input's gain down.")
    level_db = Scale().db(sum(second.powers[Z] for second in seconds) / len(seconds))
    return f"listening: {level_db:.0f} dBFS, peaks at {20 * math.log10(peak):.0f} dBFS"
