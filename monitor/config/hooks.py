"""The `[[hooks]]` of the settings."""

import math
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from monitor.config.fields import Name, Secret, Section, resolve_if_path, to_list
from monitor.core import records
from monitor.core.errors import suggest
from monitor.core.records import ALERT, FORECAST, PREDICTED, UNWATCHED, WITHDRAWN
from monitor.core.words import Language, check_template

KINDS = ("command", "webhook", "mqtt", "apprise", "osc")
MAX_COMMAND_AGE_S = 600.0  # no command runs for an older alert, whatever its expire_s
AT_ONCE = math.inf  # as a lead
LAST_CALL_S = 300.0  # before the earliest arrival, unless `before_min` says otherwise
TIDE_NOTICE_MIN = 30.0
MAX_LEAD_MIN = 720
MAX_TEMPLATE = 2000  # characters

TEMPLATE_FIELDS = ("place", "arrival", "earliest", "latest", "date", "minutes", "source", "station", "advice")
WARNINGS = (ALERT, FORECAST, PREDICTED)  # one template is for all of these, since each says that a bore is coming
TEMPLATE_TYPES = (*WARNINGS, UNWATCHED, WITHDRAWN)
_LANGUAGE_NAMES = {
    "english": "en", "chinese": "zh", "中文": "zh", "cn": "zh", "french": "fr", "français": "fr", "francais": "fr",
}  # fmt: skip


def _resolve_program(command: list[str], info: ValidationInfo) -> list[str]:
    program, *arguments = command
    if re.search(r"[/\\]", program):
        program = resolve_if_path(program, info)
    return [program, *arguments]


def _refuse_shell(value: object) -> object:
    if isinstance(value, str):
        raise ValueError('no shell runs it, so give a list, as in ["sound-siren", "--seconds", "30"].')
    return value


def _to_language(value: object) -> object:
    """A language's code. It may also be given by its name, or with a region, as in zh-CN."""
    if not isinstance(value, str):
        return value
    code = re.split(r"[-_]", value.strip().lower())[0]
    return _LANGUAGE_NAMES.get(code, code)


def _to_numbers(value: object) -> object:
    return [value] if isinstance(value, int | float) else value


def _to_templates(value: object) -> dict[str, str]:
    """The templates by type of record. A single one is for all the WARNINGS."""
    table = dict.fromkeys(WARNINGS, value) if isinstance(value, str) else value
    if not isinstance(table, dict):
        raise ValueError('give text in quotes, as in "A bore reaches {place} at {arrival}. {advice}".')
    for name, text in table.items():
        if name.lower() not in TEMPLATE_TYPES:
            raise ValueError(f'there is no message "{name}" to word. {suggest(name, TEMPLATE_TYPES)}')
        if not isinstance(text, str) or not text.strip() or len(text) > MAX_TEMPLATE:
            raise ValueError(f"give text in quotes, of 1 to {MAX_TEMPLATE} characters.")
        check_template(text, TEMPLATE_FIELDS)
    return {name.lower(): text.strip() for name, text in table.items()}


Names = Annotated[list[Name], Field(min_length=1), BeforeValidator(to_list)]
Minutes = Annotated[float, Field(ge=0, le=MAX_LEAD_MIN)]
Command = Annotated[list[str], Field(min_length=1), BeforeValidator(_refuse_shell), AfterValidator(_resolve_program)]


class Wording(NamedTuple):
    """How a hook's messages are put."""

    language: Language = "en"
    templates: Mapping[str, str] = MappingProxyType({})  # by the type of record


class Hook(Section):
    """Somewhere that alerts go. A command acts, as a siren does. The other kinds carry messages."""

    name: Name | None = None
    on: Annotated[list[str], Field(min_length=1), BeforeValidator(to_list)] | None = None
    places: Names | None = None
    sources: Names | None = None
    before_min: Annotated[list[Minutes], Field(min_length=1, max_length=20), BeforeValidator(_to_numbers)] | None = None
    tide_notice_min: Minutes = TIDE_NOTICE_MIN
    only_confirmed: bool | None = None  # only bores that two stations have heard, or even doubtful ones if false
    updates: bool | None = None  # whether it is told when a forecast changes or is withdrawn
    language: Annotated[Language, BeforeValidator(_to_language)] = "en"
    template: Annotated[dict[str, str], BeforeValidator(_to_templates)] = Field(default={})
    command: Command | None = None
    webhook: Secret | None = None
    secret: Secret | None = None
    mqtt: Secret | None = None
    discovery: bool = True
    apprise: Secret | None = None
    osc: Secret | None = None
    send_clip: bool = False
    shared: bool | None = None  # whether other computers on the river reach the same people with it
    cooldown_s: float = Field(default=0.0, ge=0, le=7 * 86400)
    timeout_s: float | None = Field(default=None, ge=0.1, le=3600)
    expire_s: float | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if len([kind for kind in KINDS if getattr(self, kind)]) != 1:
            raise ValueError("give exactly one of command, webhook, mqtt, apprise and osc.")
        if self.secret and not self.webhook:
            raise ValueError("secret signs a webhook. Put another hook's password in its address, as ${NAME}.")
        if self.before_min and self.on and not {ALERT, FORECAST, WITHDRAWN} & set(map(str.casefold, self.on)):
            raise ValueError(f'before_min times its forecasts, but it gets none. Add "{FORECAST}" to `on`.')
        return self

    @property
    def label(self) -> str:
        """Its name, or else its kind and a digest that is too short to give a secret away. Its alerts go by this."""
        if self.name:
            return self.name
        kind = next(kind for kind in KINDS if getattr(self, kind))
        title = Path(self.command[0]).name if self.command else kind
        digest = zlib.crc32(repr(getattr(self, kind)).encode()) & 0xFFFF
        return f"{title}-{digest:04x}"

    @property
    def max_age_s(self) -> float:
        """The age beyond which it gets no alert."""
        max_age_s = self.expire_s or math.inf
        if self.command:
            return min(max_age_s, MAX_COMMAND_AGE_S)
        return max_age_s

    @property
    def wording(self) -> Wording:
        return Wording(self.language, self.template)

    @property
    def shows_type(self) -> bool:
        """Whether whoever gets an alert sees what kind it is. A command or a webhook may take any call for a bore."""
        return bool(self.apprise or self.mqtt)

    @property
    def gathers(self) -> bool:
        """Whether several places share one message. A program gets a record for each."""
        return bool(self.apprise)

    @property
    def gets_forecasts(self) -> bool:
        """Whether it is sent the forecasts that `leads_s` times. A hook that asks only for withdrawals is not."""
        return self.wants(FORECAST) or self.wants(ALERT)

    @property
    def gets_updates(self) -> bool:
        """Whether it is told when a forecast changes. By default a command is not, since a siren would sound again."""
        if self.updates is not None:
            return self.updates
        return self.shows_type or self.wants(WITHDRAWN) or (not self.command and self.wants(FORECAST))

    @cached_property
    def chosen(self) -> frozenset[str]:
        """The places and the sources that it names, case-folded. Without any, it is for all of them."""
        return frozenset(name.casefold() for name in [*(self.places or ()), *(self.sources or ())])

    def covers(self, source: str) -> bool:
        """Whether it gets this source's records. A place's microphone is the source of that name."""
        return not self.chosen or source.casefold() in self.chosen

    def is_for(self, place: str) -> bool:
        """Whether it is told of bores that are on their way to this place."""
        return place.casefold() in map(str.casefold, self.places) if self.places else self.covers(place)

    def wants(self, record_type: str, rule: str | None = None) -> bool:
        """Whether it gets records of this type, or those of this rule, from the outbox. An OSC hook has none."""
        if self.osc:
            return False
        if record_type == FORECAST and self.before_min and self._lists(ALERT):
            return True
        if record_type == ALERT and self.chosen and self._lists(FORECAST):  # no forecast comes if downstream missed it
            return True
        return self._lists(record_type) or rule in (self.on or ())

    def leads_s(self, *, can_hear: bool) -> Sequence[float]:
        """How long before a bore's earliest arrival at one of its places it is told."""
        if not (self.wants(FORECAST) or self._awaits_only_withdrawals()):
            stands_in_for_alert = self.chosen and self.wants(ALERT) and not can_hear
            return [LAST_CALL_S] if stands_in_for_alert else []
        if self.before_min:
            return [60 * minutes for minutes in self.before_min]
        if self.command:
            return [LAST_CALL_S]
        return [AT_ONCE, LAST_CALL_S] if self.chosen else [AT_ONCE]

    def _lists(self, record_type: str) -> bool:
        """Whether the type is in `on`, or in what stands for that."""
        if self.on is not None:
            return record_type in self.on
        row = records.type_of({"type": record_type})
        if self.command:
            return row.acts or (record_type == FORECAST and bool(self.places))
        return row.alert

    def _awaits_only_withdrawals(self) -> bool:
        return not self.osc and self._lists(WITHDRAWN) and not self._lists(ALERT)


def check_choices(hooks: Iterable[Hook], names: Sequence[str]) -> None:
    """Raises `ValueError` if a hook names a place or a source that is not among these, and so would never fire."""
    known = {name.casefold() for name in names}
    for hook in hooks:
        for name in [*(hook.places or ()), *(hook.sources or ())]:
            if name.casefold() not in known:
                remedy = suggest(name, names, "Name one of [[sources]], or add it to [[places]].")
                raise ValueError(f'the hook "{hook.label}" is for "{name}", which is no place or source. {remedy}')


def normalise(hooks: list[Hook], rule_names: list[str]) -> list[Hook]:
    """The hooks with a name of their own each, and `on` spelt as the record types and rules are."""
    known = {name.casefold(): name for name in rule_names}
    known |= {row.name: row.name for row in records.all_types()}
    labels = []
    normalised = []
    for hook in hooks:
        for word in hook.on or ():
            if word.casefold() not in known:
                raise ValueError(f'a hook is on "{word}", which is no record or rule. {suggest(word, known.values())}')
        labels.append(hook.label)
        count = labels.count(hook.label)
        name = hook.label if count == 1 else f"{hook.label}-{count}"
        on = [known[word.casefold()] for word in hook.on] if hook.on else None
        normalised.append(hook.model_copy(update={"name": name, "on": on}))
    return normalised
