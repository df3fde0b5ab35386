"""The condition of an emotion rule."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from monitor.config.schema import Rule
from monitor.core.errors import UsageError, suggest
from monitor.core.records import Record
from monitor.emotion.norms import DIMENSIONS, canonical
from monitor.emotion.settings import EmotionRule
from monitor.pipeline.task import Task
from monitor.pipeline.update import Update
from monitor.station.rules import Condition, Observation


def wanted_by(rule: Rule) -> EmotionRule | None:
    """The rule's conditions on emotion, if it has any."""
    wanted = EmotionRule.model_construct(**{name: getattr(rule, name) for name in EmotionRule.model_fields})
    return wanted if wanted.model_dump(exclude_none=True) else None


def is_in_ranges(wanted: EmotionRule, record: Record) -> bool:
    """Whether the record's pleasure, arousal and dominance are in the ranges that the rule gives."""
    for name in DIMENSIONS:
        limits = getattr(wanted, name)
        if limits and not limits[0] <= record[name] <= limits[1]:
            return False
    return True


def condition_of(rule: Rule, tasks: Sequence[Task]) -> Condition | None:
    """The rule's condition, or None if it is not about emotion. An emotion that no model knows is an error."""
    wanted = wanted_by(rule)
    if wanted is None:
        return None
    classes = [column.removeprefix("p_") for task in tasks for column in task.columns if column.startswith("p_")]
    if wanted.emotion and classes and canonical(wanted.emotion) not in classes:
        raise UsageError(f'No model knows the emotion "{wanted.emotion}". {suggest(wanted.emotion, classes)}')

    def observe(update: Update) -> Iterator[Observation]:
        pads = [record for record in update.records if _counts(wanted, record)]
        # People on different channels may speak at once, and it is enough that one of them meets the condition.
        for (start_s, end_s), at_once in groupby(pads, key=itemgetter("start_s", "end_s")):
            held = (_held(wanted, pad) for pad in at_once)
            yield Observation(start_s, end_s, next(filter(None, held), None))

    return observe


def _counts(wanted: EmotionRule, record: Record) -> bool:
    """Whether the rule reads the record. One that is unsure, poor or another speaker's is like a pause."""
    if record["type"] != "pad" or record.get("unsure") or record.get("poor"):
        return False
    return wanted.speaker is None or wanted.speaker.casefold() == record["speaker"].casefold()


def _held(wanted: EmotionRule, pad: Record) -> Record | None:
    """The fields of an `emotion_held` record, if the window meets every condition."""
    if wanted.emotion and canonical(wanted.emotion) != pad["emotion"]:
        return None
    if not is_in_ranges(wanted, pad):
        return None
    return {"type": "emotion_held", **{name: pad[name] for name in ("speaker", "emotion", *DIMENSIONS) if name in pad}}
