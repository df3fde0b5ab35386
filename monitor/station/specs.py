"""What each live source is, with its own settings, and how to open it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from monitor import assemble
from monitor.audio.file import find_audio
from monitor.audio.live.capture import STALL_S, Capture
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.source import Source
from monitor.config.schema import Config
from monitor.config.schema import Source as Entry
from monitor.config.secrets import masked, reveal
from monitor.core.errors import UsageError
from monitor.station.source_kind import Kind, kind_of


@dataclass(frozen=True)
class SourceSpec:
    name: str
    source: str
    kind: Kind
    config: Config  # with the source's own settings in their places
    model: Path | None
    timeout_s: float | None
    deaf_after_s: float | None
    given: Source | None = None  # by a program, through the library

    def connect(self, pace: BlockSchedule) -> Capture:
        """For a device, a stream or the pipe."""
        audio = self.config.audio
        if self.kind == "device":
            from monitor.audio.live.device import Device

            return Device(self.name, self.source, audio.channel, pace, audio.buffer_s)
        if self.kind == "pipe":
            from monitor.audio.live.pipe import Pcm, Pipe

            return Pipe(self.name, Pcm(**self.config.stdin.model_dump()), pace, audio.buffer_s)
        from monitor.audio.live.stream import Stream

        return Stream(self.name, self.address, pace, audio.buffer_s, self.timeout_s or STALL_S)

    @cached_property
    def address(self) -> str:
        from monitor.audio.live.stream import SCHEMES

        scheme, mark, rest = reveal(self.source).partition("://")
        if scheme.lower() not in SCHEMES:
            raise UsageError(f'The address of "{self.name}" must begin with one of {", ".join(SCHEMES)}, and ://.')
        return scheme.lower() + mark + rest

    def sample(self) -> Source:
        """For listening once. A file is read at full speed, and a folder gives its latest."""
        if self.kind in ("file", "folder"):
            latest = max(find_audio(Path(self.source)), key=lambda path: path.exists() and path.stat().st_mtime)
            return assemble.recording(latest, self.config)
        capture = self.connect(BlockSchedule())
        try:
            capture.wait()
        except BaseException:
            capture.stop()
            raise
        return capture


def plans(config: Config, chosen: Sequence[str | Source] = (), model: Path | None = None) -> list[SourceSpec]:
    """`chosen` are sources, or the names of `[[sources]]`. Without any, those of the settings."""
    named = {entry.name.casefold(): entry for entry in config.sources if entry.name}
    given = {index: one for index, one in enumerate(chosen) if not isinstance(one, str)}
    entries = [
        named.get(one.casefold()) or Entry.model_construct(source=one)
        if isinstance(one, str)
        else Entry.model_construct(source="", name=one.name)
        for one in chosen
    ]
    entries = entries or config.sources or [Entry.model_construct(source=word) for word in config.audio.sources]
    if sum(entry.source == "-" for entry in entries) > 1:
        raise UsageError("Standard input can be only one source. Give - once.")
    found, seen = [], Counter[str]()
    for index, entry in enumerate(entries):
        kind: Kind = "program" if index in given else kind_of(entry.source)
        own = config
        name = entry.name or {"pipe": "stdin", "stream": masked(entry.source)}.get(kind, entry.source)
        seen[name] += 1
        for key in ("task", "audio.channel", "bore.sensitivity", "bore.tides", "emotion.profile"):
            if (value := getattr(entry, key.rpartition(".")[2])) is not None:
                own = own.changed(key, value)
        if entry.model and not entry.task:  # a model implies its task
            own = own.changed("task", None)
        its_model = entry.model or (None if entry.task else model)
        name += f" ({seen[name]})" * (seen[name] > 1)
        found.append(
            SourceSpec(name, entry.source, kind, own, its_model, entry.timeout_s, entry.deaf_after_s, given.get(index))
        )
    return found
