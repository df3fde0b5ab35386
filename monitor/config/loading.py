"""Reading settings: the defaults, then a TOML file, then flags, with each mistake explained."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from monitor.config.schema import Config
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.core.files import read_text

DEFAULT_FILE = Path("config.toml")
MAX_BYTES = 1 << 20
_PRIVATE = ("sources", "source", "command", "webhook", "secret", "mqtt", "apprise", "hooks")  # may hold a password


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
    return overridden(_validate(table, f"{path}: ", {}, path.parent if path else Path()), flags or {})


def overridden(config: Config, flags: Mapping[str, tuple[str, object]]) -> Config:
    for key, (flag, value) in flags.items():
        section, _, name = key.rpartition(".")
        given = _validate({section: {name: value}} if section else {name: value}, "", {key: flag}, Path())
        config = config.changed(key, getattr(getattr(given, section) if section else given, name))
    return config


def _validate(table: dict[str, Any], prefix: str, flags: dict[str, str], folder: Path) -> Config:
    try:
        return Config.model_validate(table, context=folder)
    except ValidationError as error:
        raise UsageError(prefix + _explain(error.errors()[0], flags)) from None


def _keys(section: type[BaseModel] = Config, prefix: str = "") -> dict[str, Any]:
    keys = {}
    for name, info in section.model_fields.items():
        keys[prefix + name] = info
        for kind in (info.annotation, *get_args(info.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                keys |= _keys(kind, f"{name}.")
    return keys


def _explain(problem: ErrorDetails, flags: dict[str, str]) -> str:
    names, limits = [part for part in problem["loc"] if isinstance(part, str)], problem.get("ctx", {})
    key, which = ".".join(names), ""
    if len(problem["loc"]) > 1 and isinstance(number := problem["loc"][1], int):
        which = f"[[{names[0]}]] number {number + 1}: "
    if problem["type"] == "extra_forbidden":
        elsewhere = [known for known in _keys() if known.split(".")[-1] == names[-1]]
        return f'{which}unknown setting "{key}". {suggest(key, elsewhere or _keys())}'
    if problem["type"] == "missing":
        return f'{which}"{names[-1]}" is missing. Add it.'
    if "ge" in limits or "le" in limits:
        nearest = limits.get("ge", limits.get("le"))
        reason = f"that is out of range. The nearest allowed value is {nearest:g}."
    elif problem["type"] in ("model_type", "list_type") and len(names) == 1:
        heading = f"[{key}]" if key in ("sources", "hooks", "rules") else key
        reason = f"it should be a section, headed [{heading}]."
    elif problem["type"] == "literal_error":
        reason = suggest(str(problem["input"]), re.findall("'(.*?)'", limits["expected"]))
    else:
        reason = str(limits.get("error") or problem["msg"].replace("Input", "it") + ".")
    if isinstance(problem["input"], dict):
        return f"{which or f'[{key}]: '}{reason}" if key else reason
    value = "as it is" if names[-1] in _PRIVATE else repr(problem["input"])
    return f"{which}{flags.get(key, key)} cannot be {value}: {reason}"
