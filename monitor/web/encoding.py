"""Values as JSON, and as server-sent events."""

import json
import math
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

from monitor.core.records import Record
from monitor.outputs.text import sentence


def plain(value: object, digits: int | None = None) -> Any:
    """The value with only JSON's own types. A number that is not finite becomes None."""
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist(), digits)
    if isinstance(value, float):
        if not math.isfinite(value):
            return None
        return value if digits is None else round(value, digits)
    if isinstance(value, Enum):
        return value.value
    if value is None or isinstance(value, str | int):
        return value
    if hasattr(value, "_asdict"):
        return plain(value._asdict(), digits)
    if isinstance(value, Mapping):
        return {str(key): plain(one, digits) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [plain(one, digits) for one in value]
    return str(value)


def to_json(value: object) -> bytes:
    """The value as one line of ASCII JSON, so that no character of a name can end an event's line."""
    try:
        return json.dumps(value, separators=(",", ":"), allow_nan=False).encode()
    except (TypeError, ValueError):
        return json.dumps(plain(value), separators=(",", ":")).encode()


def named_event(name: str, value: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), to_json(value))


def worded(record: Record) -> Record:
    """The record with its `sentence`. An old record that lacks a field gets its type as the sentence."""
    try:
        return record | {"sentence": sentence(record)}
    except (KeyError, TypeError, ValueError):
        return record | {"sentence": record["type"]}
