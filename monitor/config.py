"""Settings: the defaults, then a TOML file, then flags. config.toml explains each one."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from monitor.errors import MonitorError, UsageError, suggest
from monitor.files import read_text

VERSION = 1
DEFAULT_FILE = Path("config.toml")
MAX_BYTES = 1 << 20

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
    return (info.context or Path()) / Path(value).expanduser()


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


FilePath = Annotated[Path, BeforeValidator(_path)]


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
    sources: Annotated[list[str], BeforeValidator(_listed)] = Field(default=["default"], min_length=1)
    channel: int = Field(default=0, ge=0, le=64)
    hop_s: float = Field(default=1.0, ge=0.1, le=2.0)
    buffer_s: float = Field(default=60.0, ge=2, le=600)


class Site(_Section):
    timezone: Annotated[ZoneInfo, BeforeValidator(_zone)] | None = None


class Bore(_Section):
    model: FilePath | None = None
    sensitivity: float = Field(default=0.5, ge=0, le=1)
    tides: FilePath | None = None
    tide_tolerance_min: float = Field(default=30.0, ge=1, le=180)


class Emotion(_Section):
    model: FilePath | None = None
    profile: str | None = None


class Config(_Section):
    version: Annotated[int, AfterValidator(_version)] = VERSION
    task: Annotated[TaskName, BeforeValidator(_task)] | None = None
    audio: Audio = Field(default_factory=Audio)
    site: Site = Field(default_factory=Site)
    bore: Bore = Field(default_factory=Bore)
    emotion: Emotion = Field(default_factory=Emotion)


def load(path: Path | None = None, flags: Mapping[str, tuple[str, object]] | None = None) -> Config:
    """Read `path`, or ./config.toml if there is one. `flags` maps "section.key" to (flag, value)."""
    path = path or (DEFAULT_FILE if DEFAULT_FILE.is_file() else None)
    table: dict[str, Any] = {}
    if path:
        try:
            table = tomllib.loads(read_text(path, MAX_BYTES))
        except MonitorError as error:
            raise UsageError(str(error)) from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(
                f"{path} is not valid TOML: {error}. Put text in quotes, and Windows paths in 'single quotes'."
            ) from None
    config = _validate(table, f"{path}: ", {}, path.parent if path else Path())
    if not flags:
        return config
    table = config.model_dump(exclude_unset=True)
    for key, (_, value) in flags.items():
        *sections, name = key.split(".")
        (table.setdefault(sections[0], {}) if sections else table)[name] = value
    return _validate(table, "", {key: flag for key, (flag, _) in flags.items()}, Path())


def _validate(table: dict[str, Any], prefix: str, flags: dict[str, str], folder: Path) -> Config:
    try:
        return Config.model_validate(table, context=folder)
    except ValidationError as error:
        raise UsageError(prefix + _explain(error.errors()[0], flags)) from None


def _keys(section: type[BaseModel] = Config, prefix: str = "") -> dict[str, Any]:
    keys = {}
    for name, info in section.model_fields.items():
        keys[prefix + name] = info
        if isinstance(info.annotation, type) and issubclass(info.annotation, _Section):
            keys |= _keys(info.annotation, f"{name}.")
    return keys


def _explain(problem: ErrorDetails, flags: dict[str, str]) -> str:
    key, limits = ".".join(map(str, problem["loc"])), problem.get("ctx", {})
    if problem["type"] == "extra_forbidden":
        elsewhere = [known for known in _keys() if known.split(".")[-1] == problem["loc"][-1]]
        return f'unknown setting "{key}". {suggest(key, elsewhere or _keys())}'
    if "ge" in limits or "le" in limits:
        nearest = limits.get("ge", limits.get("le"))
        reason = f"that is out of range. The nearest allowed value is {nearest:g}."
    elif problem["type"] == "model_type":
        reason = f"it should be a section, headed [{key}]."
    else:
        reason = str(limits.get("error") or problem["msg"].replace("Input", "it") + ".")
    if isinstance(problem["input"], dict):
        return f"[{key}]: {reason}" if key else reason
    return f"{flags.get(key, key)} cannot be {problem['input']!r}: {reason}"
