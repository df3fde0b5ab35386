"""The `[emotion]` section of the settings, and the conditions that it adds to `[[rules]]`."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from monitor.config.fields import FilePath, Section, TaskSettings

MAX_SPEAKERS = 16  # that are followed at once


def _check_range(value: list[float]) -> list[float]:
    if len(value) != 2 or not -1 <= value[0] <= value[1] <= 1:
        raise ValueError("give its lowest and highest value, from -1 to 1, as in [0.5, 1].")
    return value


def _to_names(value: object) -> object:
    """Split a text at its commas, which no profile's name has."""
    if not isinstance(value, str):
        return value
    return [name.strip() for name in value.replace("\N{FULLWIDTH COMMA}", ",").split(",") if name.strip()]


Names = Annotated[list[str], BeforeValidator(_to_names), Field(max_length=MAX_SPEAKERS // 2)]
Range = Annotated[list[float], AfterValidator(_check_range)]


class EmotionSettings(TaskSettings):
    """What is known of the speakers."""

    section = "emotion"

    profile: Names | None = None
    speakers: Annotated[int, Field(ge=1, le=MAX_SPEAKERS)] | None = None
    rttm: FilePath | None = None


class EmotionRule(Section):
    """What must hold of a `pad` record, all at once."""

    speaker: str | None = None
    emotion: str | None = None
    pleasure: Range | None = None
    arousal: Range | None = None
    dominance: Range | None = None
