"""Opening one source, and making the workers that read it."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from monitor import assemble
from monitor.audio.live.capture import STALL_S
from monitor.audio.live.playback import Playback
from monitor.audio.live.reconnecting import AnyCapture, FiniteSource, ReconnectingSource
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.live.source import LiveSource
from monitor.audio.source import channel_columns
from monitor.audio.timestamps import TimeReader
from monitor.core.clock import Clock
from monitor.core.errors import MonitorError, UsageError
from monitor.pipeline.task import PictureTask
from monitor.station.checkpointer import Checkpointer
from monitor.station.folder.workers import folder_workers
from monitor.station.parts import WorkerParts
from monitor.station.source_worker import SourceWorker
from monitor.station.specs import SourceSpec

SHOWN_BLOCK_S = 0.25  # the dashboard needs short blocks to move smoothly
HEADLESS_BLOCK_S = 1.0
PLAYED_BLOCK_VALUES = 1 << 16
_TERMINAL_FOR_AUDIO = "Standard input is a terminal. Pipe audio in, as in `arecord -f dat | monitor run -`."
_TERMINAL_FOR_VIDEO = "Standard input is a terminal. Pipe video in, as in `ffmpeg ... -f matroska - | monitor run -`."


def source_workers(parts: WorkerParts, *, shown: bool, tells_end: bool) -> list[SourceWorker]:
    """Two for a folder, and otherwise one. With `tells_end`, a source that ends by itself gives `source_lost`."""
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
    worker = SourceWorker(
        source, pipeline, health, spec.scale, rules=parts.rules(), checkpointer=checkpointer, end_reason=end_reason
    )
    return [worker]


def _open(spec: SourceSpec, schedule: BlockSchedule) -> tuple[LiveSource, Clock]:
    if spec.given:
        return FiniteSource(spec.given), Clock.of(spec.given.started)
    if spec.kind == "file":
        recording = assemble.recording(Path(spec.source), spec.config, PLAYED_BLOCK_VALUES)
        channel_columns(recording.name, recording.channels, spec.config.audio.channel)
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


def opening_failure(spec: SourceSpec, source: LiveSource) -> MonitorError | None:
    """Why the source is of no use, where that shows at once."""
    if spec.kind == "folder" and not Path(spec.source).is_dir():
        return MonitorError(f'There is no file or folder "{spec.source}". Check the path.')
    if spec.kind in ("device", "camera") and isinstance(source, ReconnectingSource):
        try:
            source.capture.wait(STALL_S)
            if spec.kind == "device":
                channel_columns(spec.name, source.capture.channels, spec.config.audio.channel)
        except MonitorError as error:
            return error
    return None
