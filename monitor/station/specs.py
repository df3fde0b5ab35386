"""What each live source is, with its own settings, and how to open it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from monitor import assemble, river, tasks
from monitor.audio.finding import find_audio
from monitor.audio.live import portaudio
from monitor.audio.live.capture import STALL_S, Capture, Connection
from monitor.audio.live.open import check_address, open_capture
from monitor.audio.live.pipe import RawFormat
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.live.source import Footage
from monitor.audio.source import Source
from monitor.config.schema import Config
from monitor.config.schema import Source as SourceSettings
from monitor.core.errors import UsageError
from monitor.pipeline import calibration, levels
from monitor.pipeline.task import PictureTask, Task
from monitor.station.source_kind import Kind, kind_of
from monitor.video.live import cameras


@dataclass(frozen=True)
class SourceSpec:
    """One source of a station, not yet opened."""

    name: str
    source: str  # as the user gave it
    kind: Kind
    config: Config  # with the source's own settings in their places
    model: Path | None
    timeout_s: float | None
    deaf_after_s: float | None
    given: Source | None = None  # by a program, through the library
    microphone: str = "default"  # that goes with a camera

    def for_task(self, task: Task) -> "SourceSpec":
        """The spec for this task, which takes a device for a camera if it reads video. An unsuitable one is refused."""
        if not isinstance(task, PictureTask):
            if self.kind == "camera":
                seeing = tasks.as_flags(spec.name for spec in tasks.all_specs() if spec.sees)
                raise UsageError(f'"{self.name}" is a camera, and the {task.name} task listens. Use {seeing}.')
            return self
        if self.kind == "folder":
            raise UsageError(
                f'The {task.name} task cannot follow a folder such as "{self.name}" live. '
                "Give a video file, a stream or a camera, or read the folder with `monitor analyze`."
            )
        if self.kind == "program":
            raise UsageError(f"The {task.name} task reads video. Push your own pictures into a monitor.VideoDetector.")
        return replace(self, kind="camera") if self.kind == "device" else self

    @cached_property
    def scale(self) -> levels.Scale:
        """The calibration of its sound levels: the user's, or else the one that its files state."""
        own = calibration.scale_of(self.config.store.path, self.name, self.config.audio.channel)
        if self.kind not in ("file", "folder"):
            return own
        return own.or_stated(calibration.latest_stated_scale(Path(self.source)))

    def connect(self, schedule: BlockSchedule) -> Capture:
        """A capture of a device, a stream or a pipe, not yet started."""
        return open_capture(
            self.kind,
            self.name,
            self.address,
            channel=self.config.audio.channel,
            pcm=RawFormat(**self.config.stdin.model_dump()),
            schedule=schedule,
            buffer_s=self.config.audio.buffer_s,
            timeout_s=self.timeout_s,
        )

    def connect_video(self, *, with_sound: bool) -> Connection[Footage]:
        """A capture of a camera, a stream or a pipe, not yet started."""
        from monitor.video.live.camera import Camera
        from monitor.video.live.pipe import VideoPipe
        from monitor.video.live.stream import VideoStream

        if self.kind == "camera":
            microphone = self.microphone.removeprefix(portaudio.PREFIX) if with_sound else None
            return Camera(self.name, self.source, microphone, self.config.audio.channel)
        if self.kind == "pipe":
            return VideoPipe(self.name, 0 if self.source == "-" else self.source, with_sound=with_sound)
        return VideoStream(self.name, self.address, self.timeout_s or STALL_S, with_sound=with_sound)

    @cached_property
    def address(self) -> str:
        """What to open. A stream's has its secrets filled in, so it is never shown."""
        return check_address(self.name, self.source) if self.kind == "stream" else self.source

    def sample(self) -> Source:
        """The source, opened for one short listen. A file is read at full speed, and a folder gives its latest file."""
        if self.kind in ("file", "folder"):
            latest = max(find_audio(Path(self.source)), key=lambda path: path.exists() and path.stat().st_mtime)
            return assemble.recording(latest, self.config)
        capture = self.connect(BlockSchedule())
        capture.start()
        try:
            capture.wait()
        except BaseException:
            capture.stop()
            raise
        return capture


def source_specs(config: Config, chosen: Sequence[str | Source] = (), model: Path | None = None) -> list[SourceSpec]:
    """`chosen` are sources, or the names of `[[sources]]`. Without any, those of the settings."""
    if chosen:
        entries = [_entry_for(one, config) for one in chosen]
    else:
        entries = config.sources or [SourceSettings.model_construct(source=word) for word in _usual_sources(config)]
    if [entry.source for entry in entries].count("-") > 1:
        raise UsageError("Standard input can be only one source. Give - once.")

    specs = []
    names = Counter[str]()
    for index, entry in enumerate(entries):
        given = chosen[index] if chosen else ""
        kind: Kind = kind_of(entry.source) if isinstance(given, str) else "program"
        name = entry.label
        names[name.casefold()] += 1
        if (count := names[name.casefold()]) > 1:
            name += f" ({count})"
        spec = SourceSpec(
            name=name,
            source=entry.source,
            kind=kind,
            config=_own_settings(config, entry),
            model=entry.model or (None if entry.task else model),
            timeout_s=entry.timeout_s,
            deaf_after_s=entry.deaf_after_s,
            given=None if isinstance(given, str) else given,
            microphone=entry.microphone or "default",
        )
        specs.append(spec)
    return specs


def _usual_sources(config: Config) -> list[str]:
    """Those of `[audio]`. For a task that sees, the default is the first camera and not the microphone."""
    if config.task and tasks.get(config.task).sees:
        return [cameras.DEFAULT if word == "default" else word for word in config.audio.sources]
    return config.audio.sources


def _entry_for(chosen: str | Source, config: Config) -> SourceSettings:
    if not isinstance(chosen, str):
        return SourceSettings.model_construct(source="", name=chosen.name)
    for entry in config.sources:
        if entry.name and entry.name.casefold() == chosen.casefold():
            return entry
    return SourceSettings.model_construct(source=chosen)


def _own_settings(config: Config, entry: SourceSettings) -> Config:
    keys = ["task", "audio.channel"]
    keys += [f"{spec.name}.{name}" for spec in tasks.all_specs() for name in spec.flags]
    for key in keys:
        value = getattr(entry, key.rpartition(".")[2], None)
        if value is not None:
            config = config.changed(key, value)
    if entry.km is not None and config.task is None:
        config = config.changed("task", river.TASK)
    for spec in tasks.all_specs():
        config = spec.for_source(config, entry.label)
    if entry.model and not entry.task:  # a model implies its task
        config = config.changed("task", None)
    return config
