"""The retained messages by which Home Assistant discovers a station's sources."""

import json
import re
import zlib

from monitor import __version__, tasks
from monitor.config.hooks import Hook
from monitor.outputs.status import SourceStatus, Statuses

PREFIX = "homeassistant"
SCORE_LASTS_S = 5  # after which its sensor is unavailable, as when no face is in view

Entity = tuple[str, str, dict[str, object]]  # a component, a name and fields


def slug(name: str) -> str:
    """The name as one level of a topic. A checksum keeps apart names that differ only in forbidden characters."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    if plain == name:
        return name
    return f"{plain.strip('_')[-40:]}_{zlib.crc32(name.encode(errors='replace')):08x}"


def scores_topic(topic: str, source: str, record_type: str) -> str:
    """The topic from which a source's score sensors read their records."""
    return f"{topic}/sources/{slug(source)}/{record_type}"


def discovery(station: str, topic: str, statuses: Statuses, hook: Hook) -> dict[str, str]:
    """The discovery payloads by topic. `topic` is the prefix of the station's own topics."""
    node = slug(topic.replace("/", "_"))
    device = {"identifiers": [node], "name": f"monitor {station}", "sw_version": __version__}
    messages = {}
    for name, status in statuses.items():
        for component, what, fields in [*_entities(status), *_score_sensors(topic, name, status, hook)]:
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


def _entities(status: SourceStatus) -> list[Entity]:
    problem: dict[str, object] = {
        "device_class": "problem",
        "value_template": "{{ 'OFF' if value_json.health in ('starting', 'listening') else 'ON' }}",
    }
    level: dict[str, object] = {
        "state_class": "measurement",
        "unit_of_measurement": status.unit,
        "value_template": "{{ value_json.laeq }}",
    }
    entities: list[Entity] = [("binary_sensor", "problem", problem)]
    if status.has_sound:
        entities.append(("sensor", "level", level))
    for row in tasks.get(status.task).record_types:
        if row.event and row.opens:
            template = f"{{{{ 'ON' if value_json[{row.event!r}] else 'OFF' }}}}"
            entities.append(("binary_sensor", row.event, {"device_class": "safety", "value_template": template}))
    return entities


def _score_sensors(topic: str, source: str, status: SourceStatus, hook: Hook) -> list[Entity]:
    """A sensor for each score. Scores are private, so only a hook that asks for their records has them."""
    sensors: list[Entity] = []
    for row in tasks.get(status.task).record_types:
        if not hook.covers(source) or not hook.wants(row.name):
            continue
        for measure in row.measures:
            fields: dict[str, object] = {
                "state_topic": scores_topic(topic, source, row.name),
                "state_class": "measurement",
                "value_template": f"{{{{ value_json.{measure} }}}}",
                "expire_after": SCORE_LASTS_S,
            }
            sensors.append(("sensor", f"{row.name}_{measure}", fields))
    return sensors
