"""The `[emotion]` section of the settings, and the conditions that it adds to `[[rules]]`."""

from typing import Annotated

from pydantic import AfterValidator

from monitor.config.fields import Section, TaskSettings


def _check_range(value: list[float]) -> list[float]:
    if len(value) != 2 or not -1 <= value[0] <= value[1] <= 1:
        raise ValueError("give its lowest and highest value, from -1 to 1, as in [0.5, 1].")
    return value


Range = Annotated[list[float], AfterValidator(_check_range)]


class EmotionSettings(TaskSettings):
    """Whose voice is being scored."""

    section = "emotion"

    profile: str | None = None


class EmotionRule(Section):
    """What must hold of a `pad` record, all at once."""

    emotion: str | None = None
    pleasure: Range | None = None
    arousal: Range | None = None
    dominance: Range | None = None
