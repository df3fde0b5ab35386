"""The retained messages by which Home Assistant discovers a station's sources."""

import json
import re
import zlib

from monitor import __version__, tasks
from monitor.outputs.status import SourceStatus, Statuses

PREFIX = "homeassistant"


def slug(name: str) -> str:
    """One level of a topic. Names that differ only in what it cannot hold stay apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    if plain == name:
        return name
    return f"{plain.strip('_')[-40:]}_{zlib.crc32(name.encode(errors='replace')):08x}"


def discovery(station: str, topic: str, statuses: Statuses) -> dict[str, str]:
    """Payloads by topic. `topic` is the one that the station's own begin with."""
    node = slug(topic.replace("/", "_"))
    device = {"identifiers": [node], "name": f"monitor {station}", "sw_version": __version__}
    messages = {}
    for name, status in statuses.items():
        for component, what, fields in _entities(status):
            entity = {
                "name": f"{name} {what}",
                "unique_id": f"{node}_{slug(name)}_{what}",
                "device": device,
                "state_topic": f"{topic}/sources/{slug(name)}",
                "availability_topic": f"{topic}/status",
                **fields,
            }
            messages[f"{PREFIX}/{component}/{node}/{slug(name)}_{slug(what)}/config"] = json.dumps(entity)
    return messages


def _entities(status: SourceStatus) -> list[tuple[str, str, dict[str, str]]]:
    """The component, name and fields of each of a source's entities."""
    problem = {
        "device_class": "problem",
        "value_template": "{{ 'OFF' if value_json.health in ('starting', 'listening') else 'ON' }}",
    }
    level = {
        "state_class": "measurement",
        "unit_of_measurement": status.unit,
        "value_template": "{{ value_json.laeq }}",
    }
    entities = [("binary_sensor", "problem", problem), ("sensor", "level", level)]
    for row in tasks.get(status.task).record_types:
        if row.event and row.opens:
            template = f"{{{{ 'ON' if value_json[{row.event!r}] else 'OFF' }}}}"
            entities.append(("binary_sensor", row.event, {"device_class": "safety", "value_template": template}))
    return entities
