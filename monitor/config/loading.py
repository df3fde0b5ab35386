"""Reading settings: the defaults, then a TOML file, then flags."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from monitor.config.extension import full_schema
from monitor.config.mistakes import explain
from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError
from monitor.core.files import read_text

DEFAULT_FILE = Path("config.toml")
MAX_BYTES = 1 << 20


class Override(NamedTuple):
    """A value that replaces a setting, and what the user called it: a flag, or an argument of the library."""

    name: str
    value: object


Overrides = Mapping[str, tuple[str, object]]  # an `Override` by "section.key"


def load(path: Path | None = None, overrides: Overrides | None = None) -> Config:
    """Read `path`, or else ./config.toml if there is one."""
    if path is None and DEFAULT_FILE.is_file():
        path = DEFAULT_FILE
    if path is None:
        return overridden(from_table({}), overrides or {})
    try:
        config = _validate(_read_table(path), path.parent)
    except ValidationError as error:
        raise UsageError(f"{path}: {explain(error)}") from None
    return overridden(config, overrides or {})


def from_table(table: dict[str, Any], called: str | None = None) -> Config:
    """The defaults with these settings, as in {"audio": {"hop_s": 0.5}}. A mistake is blamed on `called`, if given."""
    try:
        return _validate(table, Path())
    except ValidationError as error:
        raise UsageError(explain(error, called)) from None


def overridden(config: Config, overrides: Overrides) -> Config:
    for key, (called, value) in overrides.items():
        section, _, name = key.rpartition(".")
        holder: object
        if section:
            holder = getattr(from_table({section: {name: value}}, called), section)
        else:
            holder = from_table({name: value}, called)
        config = config.changed(key, getattr(holder, name))
    return config


def _validate(table: dict[str, Any], folder: Path) -> Config:
    return full_schema().model_validate(table, context=folder)


def _read_table(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_BYTES))
    except MonitorError as error:
        raise UsageError(str(error)) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(
            f"{path} is not valid TOML: {error}. Put text in quotes, and Windows paths in 'single quotes'."
        ) from None
