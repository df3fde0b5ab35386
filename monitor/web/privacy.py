"""What the settings keep. The web gives out no other score or sound after the moment at which it is live."""

from monitor import tasks
from monitor.config.schema import Store


def unkept_types(store: Store) -> list[str]:
    """The types of record that are not stored. A store may still hold some, from earlier settings."""
    specs = [spec for spec in tasks.all_specs() if not store.keeps_scores(spec.name)]
    return [row.name for spec in specs for row in spec.record_types if row.private]


def types_without_clips(store: Store) -> list[str]:
    """The types of record whose clips are not kept."""
    specs = [spec for spec in tasks.all_specs() if not store.keeps_audio(spec.name)]
    return [row.name for spec in specs for row in spec.record_types if row.clip]


def keeps_readings(store: Store, task: str) -> bool:
    return not tasks.get(task).private or store.keeps_scores(task)
