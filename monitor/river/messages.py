"""What computers on a river say to each other.

A message is its sender's whole recent state, never a change. So one that is lost, repeated or late does no harm, and no
station is ever known to have been listening without its detections being known too. Times are by the sender's clock.
"""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from monitor.config.fields import Name
from monitor.config.river import MAX_PLACES, Km

MAX_BYTES = 1 << 20
MAX_DETECTIONS = 4000  # in one message, which then stays under MAX_BYTES
MAX_SPANS = 50  # of one place
MAX_EVENT_S = 86400.0
AHEAD_S = 60.0  # by which what a message tells of may be dated after the message

Time = Annotated[float, Field(ge=0, le=1e11)]
Token = Annotated[str, Field(pattern=r"^[0-9a-f]{8,32}$")]


class _Part(BaseModel):
    """The base of every message. Unknown fields are ignored, so that a later version may add some."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, defer_build=True)


class Heard(_Part):
    """One detection."""

    id: Token
    alert: Time
    warning_s: float | None = Field(default=None, ge=0, le=MAX_EVENT_S)  # until its passage
    score: float = Field(ge=0, le=1)
    live: bool = True
    late_s: float = Field(default=0.0, ge=0, le=MAX_EVENT_S)


class Place(_Part):
    """One of the places in the sender's settings."""

    name: Name
    km: Km


class Microphone(Place):
    """One of the sender's sources."""

    listening: bool
    spans: list[tuple[Time, Time]] = Field(max_length=MAX_SPANS)
    detections: list[Heard] = Field(max_length=MAX_DETECTIONS)


class State(_Part):
    """One computer, as it is now."""

    version: Literal[1]
    station: Name
    run: Token  # new at each start
    sent: Time
    uptime_s: float = Field(ge=-1e11, le=1e11)  # by a clock that is never set
    joined: Time  # when it connected. Of those that have a hook, the first to have joined tells it
    microphones: list[Microphone] = Field(max_length=MAX_PLACES)
    places: list[Place] = Field(default=[], max_length=MAX_PLACES)  # only along with all its detections
    hooks: dict[Token, Annotated[float, Field(ge=0)]] = Field(default={}, max_length=1000)  # by key: for how long busy
    ask: Token | None = None  # whoever gets this answers with all that it knows
    answers: list[Token] = Field(default=[], max_length=MAX_PLACES)

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        for microphone in self.microphones:
            if not all(since <= until <= self.sent + AHEAD_S for since, until in microphone.spans):
                raise ValueError("a span is reversed, or has yet to happen")
            if any(heard.alert > self.sent + AHEAD_S for heard in microphone.detections):
                raise ValueError("a detection has yet to happen")
        return self


class Goodbye(_Part):
    """The last word of a computer that stops, which the broker also says for one that it has lost."""

    gone: Token  # its run


_MESSAGE: TypeAdapter[State | Goodbye] = TypeAdapter(State | Goodbye, config=ConfigDict(defer_build=True))


def parse(payload: bytes) -> State | Goodbye | None:
    """None if it is malformed."""
    if len(payload) > MAX_BYTES:
        return None
    try:
        return _MESSAGE.validate_json(payload)
    except ValidationError:
        return None
