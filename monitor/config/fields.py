"""What the sections of the settings are made of: their base classes, and the kinds of value that they share."""

import os
import re
from pathlib import Path
from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

from monitor import tasks
from monitor.config.secrets import REFERENCE, looks_like_address

MAX_NAME = 200  # characters


def _resolve(text: str, info: ValidationInfo) -> Path:
    """A path in a file of settings is relative to that file, whose folder is the context."""
    if re.search(r"[\x00-\x1f]", text):
        raise ValueError("in double quotes, a backslash begins an escape. Put Windows paths in 'single quotes'.")
    folder: Path = info.context or Path()
    return folder / os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111 (it never raises)


def _to_path(value: object, info: ValidationInfo) -> Path:
    if isinstance(value, Path):
        return value
    if not isinstance(value, str):
        raise ValueError("it should be a path in quotes.")
    return _resolve(value, info)


def _to_model_path(value: object, info: ValidationInfo) -> Path:
    """A model's path, or the bare name of a shipped model other than a task's default."""
    shipped = [name for spec in tasks.all_specs() for name in spec.models[1:]]
    if isinstance(value, str) and value.lower() in shipped:
        return Path(value)
    return _to_path(value, info)


def _resolve_secret_files(value: str, info: ValidationInfo) -> str:
    def resolve(reference: re.Match[str]) -> str:
        if not reference[1]:
            return reference[0]
        return f"${{file:{_resolve(reference[2], info).absolute()}}}"

    return REFERENCE.sub(resolve, value)


class BarePath(str):
    """The absolute path for a word in the settings that was taken for a path only because something has that name."""


def resolve_if_path(value: str, info: ValidationInfo) -> str:
    """A source or a program as an absolute path, if it looks like a path or exists. Otherwise it is left alone."""
    value = _resolve_secret_files(value, info)
    if value in ("", "-") or "://" in value or REFERENCE.match(value):
        return value
    path = _resolve(value, info)
    looks_like_path = re.match(r"(~|\.\.?)[/\\]|.*[/\\]$", value)
    if os.path.exists(path):  # noqa: PTH110 (it never raises)
        is_bare = not re.search(r"[/\\]|^[.~]", value)
        return BarePath(path.absolute()) if is_bare else str(path.absolute())
    if looks_like_path and not looks_like_address(value):
        return str(path.absolute())
    return value


def to_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def to_lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


FilePath = Annotated[Path, BeforeValidator(_to_path)]
ModelPath = Annotated[Path, BeforeValidator(_to_model_path)]
Address = Annotated[str, Field(min_length=1), AfterValidator(resolve_if_path)]
Secret = Annotated[str, Field(min_length=1), AfterValidator(_resolve_secret_files)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]


class Section(BaseModel):
    """A table of the settings. Its keys may be in any letter case, and an unknown one is a mistake."""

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


class TaskSettings(Section):
    """A task's own section. Those of its settings that are flags may also be given for one source."""

    section: ClassVar[str]  # the task's name

    model: ModelPath | None = None

    @classmethod
    def of(cls, config: Section) -> Self:
        """This section of the whole settings."""
        settings = getattr(config, cls.section)
        assert isinstance(settings, cls)
        return settings
