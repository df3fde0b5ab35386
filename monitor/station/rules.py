"""The `[[rules]]` of the settings, as observers: a level over a limit, and an emotion that is held."""

import math
from collections.abc import Iterator

from monitor.config.schema import Rule
from monitor.emotion.norms import DIMENSIONS, canonical
from monitor.pipeline.levels import Scale, measures
from monitor.pipeline.pipeline import Update
from monitor.pipeline.task import Record

PAUSE_S = 2.0  # between sentences, which does not end a held emotion

Moment = tuple[float, float, Record | None]  # start, end, and the record's fields if the condition is met


class Watcher:
    """Gives a record once the condition has held for `hold_s`, and again after each `cooldown_s` while it lasts."""

    def __init__(self, rule: Rule, scale: Scale) -> None:
        self._rule, self._scale = rule, scale
        self._since_s: float | None = None
        self._until_s = self._told_s = -math.inf

    def __call__(self, update: Update) -> list[Record]:
        rule, records = self._rule, []
        for start_s, end_s, fields in self._emotions(update) if rule.over_db is None else self._levels(update):
            if fields is None:
                self._since_s = None
                continue
            if self._since_s is None or start_s > self._until_s + PAUSE_S:
                self._since_s = start_s
            self._until_s = end_s
            if end_s - self._since_s >= rule.hold_s - 0.01 and end_s - self._told_s >= rule.cooldown_s:
                self._told_s = end_s
                records.append({**fields, "rule": rule.name, "start_s": self._since_s, "alert_s": end_s})
        return records

    def _levels(self, update: Update) -> Iterator[Moment]:
        rule, limit_db = self._rule, self._rule.over_db or 0.0
        for second in update.seconds:
            db = self._scale.db(measures(second)[rule.measure])
            fields = {"measure": rule.measure, "level_db": db, "limit_db": limit_db, "unit": self._scale.unit}
            yield second.start_s, second.end_s, {"type": "level_exceeded", **fields} if db > limit_db else None

    def _emotions(self, update: Update) -> Iterator[Moment]:
        rule = self._rule
        for pad in (record for record in update.records if record["type"] == "pad"):
            ranges = ((pad[name], getattr(rule, name) or (-1, 1)) for name in DIMENSIONS)
            met = all(low <= value <= high for value, (low, high) in ranges)
            met &= rule.emotion is None or canonical(rule.emotion) == pad["emotion"]
            fields = {name: pad[name] for name in ("emotion", *DIMENSIONS)}
            yield pad["start_s"], pad["end_s"], {"type": "emotion_held", **fields} if met else None
