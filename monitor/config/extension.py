"""The schema of the settings, with what each registered task adds to it."""

from functools import cache
from typing import Annotated, Any

from pydantic import Field, create_model
from pydantic.fields import FieldInfo

from monitor import tasks
from monitor.config.fields import TaskSettings
from monitor.config.schema import Config, Rule, Source, Store
from monitor.tasks import TaskSpec

Fields = dict[str, Any]  # by name, the type and the default, as `create_model` takes them


def full_schema() -> type[Config]:
    return _schema_with(tuple(tasks.all_specs()))


@cache
def _schema_with(specs: tuple[TaskSpec, ...]) -> type[Config]:
    sections: Fields = {}
    in_source: Fields = {}
    in_rule: Fields = {}
    in_store: Fields = {}
    for spec in specs:
        settings = spec.settings() or TaskSettings
        sections[spec.name] = (settings, Field(default_factory=settings))
        for name in spec.flags:
            in_source[name] = _optional(settings.model_fields[name])
        if conditions := spec.rule_settings():
            in_rule |= {name: _optional(field) for name, field in conditions.model_fields.items()}
        in_store |= dict.fromkeys(spec.store_switches(), (bool, False))

    source: Any = create_model("Source", __base__=Source, **in_source)
    rule: Any = create_model("Rule", __base__=Rule, **in_rule)
    store = create_model("Store", __base__=Store, **in_store)
    sections["sources"] = (list[source], Config.model_fields["sources"])
    sections["rules"] = (list[rule], Config.model_fields["rules"])
    sections["store"] = (store, Field(default_factory=store))
    return create_model("Config", __base__=Config, **sections)


def _optional(field: FieldInfo) -> tuple[Any, None]:
    """The same field with the same limits, but None where it is left out."""
    kind: Any = field.annotation
    if field.metadata:
        kind = Annotated[kind, *field.metadata]
    return kind | None, None
