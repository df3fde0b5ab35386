"""Which hooks a record is for, by where it comes from. Each hook's outbox then goes by its type."""

from collections.abc import Sequence

from monitor.config.hooks import Hook
from monitor.core.records import Record, type_of


def audience(hooks: Sequence[Hook], record: Record) -> list[Hook]:
    row = type_of(record)
    if row.name == "hook_failed":
        return witnesses(hooks, record.get("hook"))
    if not row.housekeeping:
        return [hook for hook in hooks if hook.covers(record["source"])]
    wanting = [hook for hook in hooks if hook.wants(row.name)]
    for_operators = _for_operators(wanting)
    return [hook for hook in wanting if hook in for_operators or any(map(hook.covers, record.get("places", ())))]


def witnesses(hooks: Sequence[Hook], failed: str | None) -> list[Hook]:
    """The hooks that are told when this one fails.

    If no other asks for that, those are told that cannot mistake it for what they did ask for. A command or a
    webhook might: it may sound a siren whenever it is called.
    """
    others = [hook for hook in hooks if hook.label != failed]
    asking = [hook for hook in others if hook.wants("hook_failed")]
    return _for_operators(asking or [hook for hook in others if hook.shows_type])


def _for_operators(hooks: list[Hook]) -> list[Hook]:
    """The hooks that reach the station's operators. One for a place's people counts only if there is no other."""
    return [hook for hook in hooks if hook.on or not hook.chosen] or hooks
