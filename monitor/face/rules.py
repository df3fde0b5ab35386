"""The condition of a rule on a face source. It has the settings of a rule on speech."""

from collections.abc import Iterator

from monitor.config.schema import Rule
from monitor.emotion.rules import is_in_ranges, wanted_by
from monitor.face.records import FUSED_MEASURES
from monitor.pipeline.update import Update
from monitor.station.rules import Condition, Observation


def obstacle_to(rule: Rule, *, has_sound: bool) -> str:
    """Why no face source of this kind can meet the rule, with the remedy. It is empty if one can."""
    wanted = wanted_by(rule)
    if wanted and (wanted.emotion or wanted.speaker):
        return "The face task names no emotion and no speaker. Give ranges of pleasure or arousal."
    if has_sound:
        return ""
    if wanted is None:
        return "A camera has no sound level. Add --voice, or voice = true."
    if wanted.dominance:
        return "A face gives no dominance. Add --voice, or voice = true."
    return ""


def condition_of(rule: Rule) -> Condition | None:
    """The rule's test, or None unless it has only ranges: a face has no class of emotion, and no speaker."""
    wanted = wanted_by(rule)
    if wanted is None or wanted.emotion or wanted.speaker:
        return None
    tested = [name for name in FUSED_MEASURES if getattr(wanted, name)]

    def observe(update: Update) -> Iterator[Observation]:
        track = "fused" if update.source.has_sound else "face"
        for record in update.records:
            # A record without dominance is like a pause to a rule that tests it: it neither holds nor breaks the rule.
            if record["type"] != track or any(record.get(name) is None for name in tested):
                continue
            scores = {name: record[name] for name in (*FUSED_MEASURES, "made_from") if name in record}
            fields = {"type": "face_held", **scores} if is_in_ranges(wanted, record) else None
            yield Observation(record["start_s"], record["end_s"], fields)

    return observe
