"""The settings. config.toml explains each one."""

import os
import platform
import re
import zlib
from collections import Counter
from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo, available_timezones

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from monitor.config.secrets import REFERENCE
from monitor.core.errors import suggest

VERSION = 1
NAMED_MODELS = ("whisper",)  # shipped beside each task's default
ALERTS = (
    "bore_alert", "bore_missed", "source_lost", "source_restored", "emotion_held", "level_exceeded", "heartbeat",
    "store_failed",
)  # fmt: skip
RECORD_TYPES = (*ALERTS, "bore", "pad", "gap", "level")

TaskName = Literal["bore", "emotion"]


def _task(value: object) -> object:
    if isinstance(value, str) and value.lower() not in get_args(TaskName):
        raise ValueError(f"there is no such task. {suggest(value, get_args(TaskName))}")
    return value.lower() if isinstance(value, str) else value


def _version(value: int) -> int:
    if value != VERSION:
        raise ValueError(f"this monitor reads settings of version {VERSION}. Upgrade monitor.")
    return value


def _zone(value: object) -> ZoneInfo:
    names = {name.lower(): name for name in available_timezones()}
    if str(value).lower() not in names:
        nearest = suggest(str(value), names.values(), otherwise='Use a name such as "Asia/Shanghai".')
        raise ValueError(f"there is no such time zone. {nearest}")
    return ZoneInfo(names[str(value).lower()])


def _path(value: object, info: ValidationInfo) -> object:
    """A path in a file is relative to that file."""
    if isinstance(value, Path):
        return value
    if not isinstance(value, str):
        raise ValueError("it should be a path in quotes.")
    if re.search(r"[\x00-\x1f]", value):
        raise ValueError("in double quotes, a backslash begins an escape. Put Windows paths in 'single quotes'.")
    return (info.context or Path()) / os.path.expanduser(value.replace("\\", "/"))  # noqa: PTH111 (never raises)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _model(value: object, info: ValidationInfo) -> object:
    return Path(value) if isinstance(value, str) and value.lower() in NAMED_MODELS else _path(value, info)


def _with_secrets(value: str, info: ValidationInfo) -> str:
    return REFERENCE.sub(lambda m: f"${{file:{Path(str(_path(m[2], info))).absolute()}}}" if m[1] else m[0], value)


def _perhaps_path(value: str, info: ValidationInfo) -> str:
    """A source or a program is a path only if it looks like one, or is there."""
    value = _with_secrets(value, info)
    if value in ("", "-") or "://" in value or REFERENCE.match(value):
        return value
    path = Path(str(_path(value, info)))
    is_path = re.match(r"(~|\.\.?)[/\\]|.*[/\\]$", value) or os.path.exists(path)  # noqa: PTH110 (never raises)
    return str(path.absolute()) if is_path else value


def _program(command: list[str], info: ValidationInfo) -> list[str]:
    return [_perhaps_path(command[0], info) if re.search(r"[/\\]", command[0]) else command[0], *command[1:]]


def _no_shell(value: object) -> object:
    if isinstance(value, str):
        raise ValueError('no shell runs it, so give a list, as in ["sound-siren", "--seconds", "30"].')
    return value


def _time(value: object) -> object:
    if isinstance(value, str):
        if not (match := re.fullmatch(r"([01]?\d|2[0-3])[:.]([0-5]\d)", value.strip())):
            raise ValueError('give a time of day, such as "08:00".')
        return time(int(match[1]), int(match[2]))
    return value


def _range(value: list[float]) -> list[float]:
    if len(value) != 2 or not -1 <= value[0] <= value[1] <= 1:
        raise ValueError("give its lowest and highest value, from -1 to 1, as in [0.5, 1].")
    return value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


FilePath = Annotated[Path, BeforeValidator(_path)]
ModelPath = Annotated[Path, BeforeValidator(_model)]
Address = Annotated[str, Field(min_length=1), AfterValidator(_perhaps_path)]
Secret = Annotated[str, Field(min_length=1), AfterValidator(_with_secrets)]
Task = Annotated[TaskName, BeforeValidator(_task)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Range = Annotated[list[float], AfterValidator(_range)]
Encoding = Literal["u8", "s16le", "s24le", "s32le", "f32le", "f64le"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _ignore_case(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        lowered = {key.lower(): value for key, value in table.items()}
        if len(lowered) < len(table):
            raise ValueError("a key is there twice, in different letter case. Remove one.")
        return lowered


class Audio(_Section):
    sources: Annotated[list[Address], BeforeValidator(_listed)] = Field(default=["default"], min_length=1)
    channel: int = Field(default=0, ge=0, le=64)
    hop_s: float = Field(default=1.0, ge=0.1, le=2.0)
    buffer_s: float = Field(default=60.0, ge=2, le=600)


class Source(_Section):
    source: Address
    name: Name | None = None
    task: Task | None = None
    model: ModelPath | None = None
    channel: int | None = Field(default=None, ge=0, le=64)
    sensitivity: float | None = Field(default=None, ge=0, le=1)
    tides: FilePath | None = None
    profile: str | None = None
    timeout_s: float | None = Field(default=None, ge=2, le=86400)
    deaf_after_s: float | None = Field(default=None, ge=3, le=86400)


class Stdin(_Section):
    rate_hz: int | None = Field(default=None, ge=8000, le=768_000)
    channels: int = Field(default=1, ge=1, le=64)
    encoding: Annotated[Encoding, BeforeValidator(_lower)] = "s16le"


class Site(_Section):
    name: Name = Field(default_factory=lambda: platform.node() or "monitor")
    heartbeat_at: Annotated[time, BeforeValidator(_time)] = time(8)
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] | None = None


class Bore(_Section):
    model: ModelPath | None = None
    sensitivity: float = Field(default=0.5, ge=0, le=1)
    tides: FilePath | None = None
    tide_tolerance_min: float = Field(default=30.0, ge=1, le=180)


class Emotion(_Section):
    model: ModelPath | None = None
    profile: str | None = None


class Store(_Section):
    folder: FilePath | None = None
    keep_days: float = Field(default=90.0, ge=0, le=36500)
    clips_mb: float = Field(default=2000.0, ge=0)
    free_mb: float = Field(default=500.0, ge=0)
    recent_hours: float = Field(default=0.0, ge=0, le=8760)
    emotion_scores: bool = False
    emotion_audio: bool = False

    @property
    def path(self) -> Path:
        return (self.folder or platformdirs.user_data_path("monitor")).absolute()


class Metrics(_Section):
    port: int | None = Field(default=None, ge=1, le=65535)
    host: str = Field(default="127.0.0.1", min_length=1)


class Rule(_Section):
    name: Name
    sources: Annotated[list[str], BeforeValidator(_listed)] = []
    over_db: float | None = None
    measure: Annotated[Literal["laeq", "lceq", "lzeq", "lafmax"], BeforeValidator(_lower)] = "laeq"
    emotion: str | None = None
    pleasure: Range | None = None
    arousal: Range | None = None
    dominance: Range | None = None
    hold_s: float = Field(default=0.0, ge=0, le=86400)
    cooldown_s: float = Field(default=300.0, ge=0, le=7 * 86400)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.over_db is not None) == any((self.emotion, self.pleasure, self.arousal, self.dominance)):
            raise ValueError("give either over_db, or any of emotion, pleasure, arousal and dominance.")
        return self


class Hook(_Section):
    name: Name | None = None
    on: Annotated[list[str], BeforeValidator(_listed)] = Field(default=list(ALERTS), min_length=1)
    command: Annotated[list[str], Field(min_length=1), BeforeValidator(_no_shell), AfterValidator(_program)] | None = (
        None
    )
    webhook: Secret | None = None
    secret: Secret | None = None
    mqtt: Secret | None = None
    discovery: bool = True
    apprise: Secret | None = None
    send_clip: bool = False
    cooldown_s: float = Field(default=0.0, ge=0, le=7 * 86400)
    timeout_s: float | None = Field(default=None, ge=0.1, le=3600)
    expire_s: float | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(map(bool, (self.command, self.webhook, self.mqtt, self.apprise))) != 1:
            raise ValueError("give exactly one of command, webhook, mqtt and apprise.")
        if self.secret and not self.webhook:
            raise ValueError("secret signs a webhook. Put another hook's password in its address, as ${NAME}.")
        return self

    @property
    def label(self) -> str:
        """Its alerts are stored under this. The digest is too short to give a secret away."""
        kind = next(kind for kind in ("command", "webhook", "mqtt", "apprise") if getattr(self, kind))
        title = Path(self.command[0]).name if self.command else kind
        return self.name or f"{title}-{zlib.crc32(repr(getattr(self, kind)).encode()) & 0xFFFF:04x}"


class Config(_Section):
    version: Annotated[int, AfterValidator(_version)] = VERSION
    task: Task | None = None
    audio: Audio = Field(default_factory=Audio)
    site: Site = Field(default_factory=Site)
    bore: Bore = Field(default_factory=Bore)
    emotion: Emotion = Field(default_factory=Emotion)
    stdin: Stdin = Field(default_factory=Stdin)
    store: Store = Field(default_factory=Store)
    metrics: Metrics = Field(default_factory=Metrics)
    sources: list[Source] = Field(default=[], max_length=1000)
    rules: list[Rule] = Field(default=[], max_length=1000)
    hooks: list[Hook] = Field(default=[], max_length=1000)

    @model_validator(mode="after")
    def _cross_check(self) -> Self:
        for what, named in (("sources", self.sources), ("rules", self.rules), ("hooks", self.hooks)):
            for name, count in Counter(one.name.casefold() for one in named if one.name).items():
                if count > 1:
                    raise ValueError(f'two [[{what}]] are named "{name}". Rename one.')
        known, labels = {name.casefold(): name for name in (*(rule.name for rule in self.rules), *RECORD_TYPES)}, []
        for index, hook in enumerate(self.hooks):
            for word in hook.on:
                if word.casefold() not in known:
                    raise ValueError(
                        f'a hook is on "{word}", which is no record or rule. {suggest(word, known.values())}'
                    )
            labels.append(hook.label)
            name = hook.label + (f"-{twin}" if (twin := labels.count(hook.label)) > 1 else "")
            self.hooks[index] = hook.model_copy(
                update={"name": name, "on": [known[word.casefold()] for word in hook.on]}
            )
        return self

    def changed(self, key: str, value: object) -> "Config":
        """With one setting, such as "audio.hop_s", replaced by a value that is known to be valid."""
        section, _, name = key.rpartition(".")
        if section:
            name, value = section, getattr(self, section).model_copy(update={name: value})
        return self.model_copy(update={name: value})
