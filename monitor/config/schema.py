"""The settings that every task shares. config.toml explains each one, and `extension.py` adds the tasks' own."""

import platform
import re
from collections import Counter
from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from monitor import tasks
from monitor.config import hooks, river
from monitor.config.fields import Address, FilePath, ModelPath, Name, Section, to_list, to_lower
from monitor.config.hooks import Hook
from monitor.config.river import Km, Place, River
from monitor.config.secrets import is_address, masked
from monitor.config.web import Web
from monitor.core.errors import suggest
from monitor.core.spelling.dates import DateOrder
from monitor.core.spelling.zones import zone_names

VERSION = 1


def _to_task_name(value: object) -> object:
    if isinstance(value, str) and value.lower() not in tasks.names():
        raise ValueError(f"there is no such task. {suggest(value, tasks.names())}")
    return to_lower(value)


def _check_version(value: int) -> int:
    if value != VERSION:
        raise ValueError(f"this monitor reads settings of version {VERSION}. Upgrade monitor.")
    return value


def _to_zone(value: object) -> ZoneInfo:
    """A zone from its name in any letter case, or from an offset. The database calls UTC+8 "Etc/GMT-8"."""
    names = zone_names()
    name = str(value).lower()
    if offset := re.fullmatch(r"(?:utc|gmt) ?([+-]\d\d?)(?::?00)?", name):
        name = f"etc/gmt{-int(offset[1]):+}"
    if name not in names:
        nearest = suggest(str(value), names.values(), otherwise='Use a name such as "Asia/Shanghai".')
        raise ValueError(f"there is no such time zone. {nearest}")
    return ZoneInfo(names[name])


def _to_time_of_day(value: object) -> object:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"([01]?\d|2[0-3])[:.]([0-5]\d)", value.strip())
    if not match:
        raise ValueError('give a time of day, such as "08:00".')
    return time(int(match[1]), int(match[2]))


TaskName = Annotated[str, BeforeValidator(_to_task_name)]
Encoding = Literal["u8", "s16le", "s24le", "s32le", "f32le", "f64le"]


class Audio(Section):
    """How every source is heard, unless it says otherwise."""

    sources: Annotated[list[Address], BeforeValidator(to_list)] = Field(default=["default"], min_length=1)
    channel: int = Field(default=0, ge=0, le=64)
    hop_s: float = Field(default=1.0, ge=0.1, le=2.0)
    buffer_s: float = Field(default=60.0, ge=2, le=600)


class Source(Section):
    """One of `[[sources]]`. What it leaves out comes from the other sections."""

    source: Address
    name: Name | None = None
    task: TaskName | None = None
    model: ModelPath | None = None
    channel: int | None = Field(default=None, ge=0, le=64)
    microphone: Name | None = None  # that goes with a camera
    timeout_s: float | None = Field(default=None, ge=2, le=86400)
    deaf_after_s: float | None = Field(default=None, ge=3, le=86400)
    km: Km | None = None

    @property
    def label(self) -> str:
        """Its name, or else its source without any password."""
        if self.name:
            return self.name
        if self.source == "-":
            return "stdin"
        return masked(self.source) if is_address(self.source) else self.source


class Stdin(Section):
    """The format of raw PCM on standard input."""

    rate_hz: int | None = Field(default=None, ge=8000, le=768_000)
    channels: int = Field(default=1, ge=1, le=64)
    encoding: Annotated[Encoding, BeforeValidator(to_lower)] = "s16le"


class Site(Section):
    """The station's name and its time."""

    name: Name = Field(default_factory=lambda: platform.node() or "monitor")
    heartbeat_at: Annotated[time, BeforeValidator(_to_time_of_day)] = time(8)
    timezone: Annotated[ZoneInfo, BeforeValidator(_to_zone)] | None = None
    date_order: Annotated[DateOrder, BeforeValidator(to_lower)] | None = None
    time_from: Annotated[Literal["metadata", "name", "timecode"], BeforeValidator(to_lower)] | None = None


class Store(Section):
    """What is kept, where, and for how long."""

    folder: FilePath | None = None
    keep_days: float = Field(default=90.0, ge=0, le=36500)
    clips_mb: float = Field(default=2000.0, ge=0)
    free_mb: float = Field(default=500.0, ge=0)
    recent_hours: float = Field(default=0.0, ge=0, le=8760)
    scramble_speech: bool = True  # in the audio that leaves the store

    @property
    def path(self) -> Path:
        return (self.folder or platformdirs.user_data_path("monitor")).absolute()

    def keeps_scores(self, task: str) -> bool:
        """Whether this task's private records are stored."""
        return bool(getattr(self, f"{task}_scores", False))

    def keeps_audio(self, task: str) -> bool:
        """Whether this task's clips are stored."""
        return not tasks.get(task).private or bool(getattr(self, f"{task}_audio", False))


class Metrics(Section):
    """Where Prometheus can read the station's state."""

    port: int | None = Field(default=None, ge=1, le=65535)
    host: str = Field(default="127.0.0.1", min_length=1)


class Rule(Section):
    """One of `[[rules]]`: a sound level over a limit, or else conditions that a task adds."""

    name: Name
    sources: Annotated[list[str], BeforeValidator(to_list)] = Field(default=[])
    over_db: float | None = None
    measure: Annotated[Literal["laeq", "lceq", "lzeq", "lafmax"], BeforeValidator(to_lower)] = "laeq"
    hold_s: float = Field(default=0.0, ge=0, le=86400)
    cooldown_s: float = Field(default=300.0, ge=0, le=7 * 86400)

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        conditions = [name for name in type(self).model_fields if name not in Rule.model_fields]
        is_about_level = self.over_db is not None
        is_about_task = any(getattr(self, name) for name in conditions)
        if is_about_level == is_about_task:
            raise ValueError(f"give either over_db, or any of {', '.join(conditions)}.")
        return self

    def applies_to(self, source: str) -> bool:
        return not self.sources or source.casefold() in map(str.casefold, self.sources)


class Config(Section):
    """The whole of the settings. `loading.load` and `loading.from_table` make them, with the tasks' sections."""

    version: Annotated[int, AfterValidator(_check_version)] = VERSION
    task: TaskName | None = None
    audio: Audio = Field(default_factory=Audio)
    site: Site = Field(default_factory=Site)
    stdin: Stdin = Field(default_factory=Stdin)
    store: Store = Field(default_factory=Store)
    metrics: Metrics = Field(default_factory=Metrics)
    web: Web = Field(default_factory=Web)
    river: River = Field(default_factory=River)
    sources: list[Source] = Field(default=[], max_length=1000)
    places: list[Place] = Field(default=[], max_length=1000)
    rules: list[Rule] = Field(default=[], max_length=1000)
    hooks: list[Hook] = Field(default=[], max_length=1000)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for heading in ("sources", "places", "rules", "hooks"):
            counts = Counter(entry.name.casefold() for entry in getattr(self, heading) if entry.name)
            for name, count in counts.items():
                if count > 1:
                    raise ValueError(f'two [[{heading}]] are named "{name}". Rename one.')
        self.hooks[:] = hooks.normalise(self.hooks, [rule.name for rule in self.rules])
        return self

    @model_validator(mode="after")
    def _check_river(self) -> Self:
        if not self.river_places() and self.river.mqtt:
            raise ValueError("[river] has a broker, but the river is empty. Give a source a km, or add [[places]].")
        if self.sources:  # otherwise the command line may name them, so they are checked when the station starts
            hooks.check_choices(self.hooks, self.place_names())
        return self

    def place_names(self) -> list[str]:
        """Those that a hook may choose."""
        return [*(source.label for source in self.sources), *(place.name for place in self.places)]

    def river_places(self) -> list[Place]:
        """The sources that have a `km` and the `[[places]]`, in the order in which a bore reaches them."""
        sources = [Place.model_construct(name=one.label, km=one.km) for one in self.sources if one.km is not None]
        return river.in_order([*sources, *self.places])

    def changed(self, key: str, value: object) -> "Config":
        """With one setting, such as "audio.hop_s", replaced by a value that is known to be valid."""
        section, _, name = key.rpartition(".")
        if not section:
            return self.model_copy(update={name: value})
        changed_section = getattr(self, section).model_copy(update={name: value})
        return self.model_copy(update={section: changed_section})
