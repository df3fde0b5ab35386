"""The `[[rules]]` of the settings: a condition that has held gives a record."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from monitor import tasks
from monitor.config.schema import Rule
from monitor.core.errors import UsageError
from monitor.core.records import Record
from monitor.pipeline.levels import Scale, measures
from monitor.pipeline.task import Task
from monitor.pipeline.update import Update

PAUSE_S = 2.0  # between observations, as between sentences, which does not break a hold
ROUNDING_S = 0.01

log = logging.getLogger(__name__)


class Observation(NamedTuple):
    """A stretch of audio that a condition was tested on."""

    start_s: float
    end_s: float
    fields: Record | None  # of the rule's record, with its type, if the condition is met


Condition = Callable[[Update], Iterator[Observation]]


def level_condition(rule: Rule, scale: Scale) -> Condition:
    """That a second's sound level is over the rule's limit."""
    assert rule.over_db is not None
    limit_db = rule.over_db

    def observe(update: Update) -> Iterator[Observation]:
        for second in update.seconds:
            level_db = scale.db(measures(second)[rule.measure])
            fields = {
                "type": "level_exceeded",
                "measure": rule.measure,
                "level_db": level_db,
                "limit_db": limit_db,
                "unit": scale.unit,
            }
            yield Observation(second.start_s, second.end_s, fields if level_db > limit_db else None)

    return observe


def check_can_fire(rule: Rule, source_tasks: Mapping[str, Task]) -> None:
    """Refuse a rule that names a source on which it can never be met, and warn of one that suits none of them."""
    obstacles = []
    for name, task in source_tasks.items():
        if rule.applies_to(name):
            obstacle = tasks.get(task.name).rule_obstacle(rule, task)
            if obstacle and rule.sources:
                raise UsageError(f'The rule "{rule.name}" can never be met on "{name}". {obstacle}')
            obstacles.append(obstacle)
    if obstacles and all(obstacles):
        log.warning('The rule "%s" can be met on none of these sources. %s', rule.name, obstacles[0])


class RuleWatcher:
    """One rule on one source. It fires once the condition has held for `hold_s`, and again after each `cooldown_s`."""

    def __init__(self, rule: Rule, condition: Condition) -> None:
        self._rule = rule
        self._condition = condition
        self._since_s: float | None = None  # the condition has held from here
        self._until_s = -math.inf  # to here
        self._fired_s = -math.inf

    def review(self, update: Update) -> list[Record]:
        rule = self._rule
        records = []
        for start_s, end_s, fields in self._condition(update):
            if fields is None:
                self._since_s = None
                continue
            if self._since_s is None or start_s > self._until_s + PAUSE_S:
                self._since_s = start_s
            self._until_s = end_s
            has_held = end_s - self._since_s >= rule.hold_s - ROUNDING_S
            has_cooled = end_s - self._fired_s >= rule.cooldown_s
            if has_held and has_cooled:
                self._fired_s = end_s
                records.append({**fields, "rule": rule.name, "start_s": self._since_s, "alert_s": end_s})
        return records
