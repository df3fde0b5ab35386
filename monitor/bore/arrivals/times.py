"""Times of day in a cell: one, several or a range, perhaps with a date before them and a zone after."""

import re
from functools import lru_cache
from typing import NamedTuple

from monitor.bore.arrivals import dates
from monitor.bore.arrivals.words import TIDES, Tide
from monitor.bore.arrivals.zones import without_zones
from monitor.core.spelling.matching import meaning, without, words
from monitor.core.spelling.periods import ANY_PERIOD, PERIODS, Period, hour_in

DAY_S = 86400
MAX_RANGE_S = 4 * 3600
MAX_CELL_CHARACTERS = 120

# Other spellings, rewritten with a colon.
_SPELLINGS = [
    (re.compile(r"^(?:(?:12(?::00)? ?)?(?:noon|midday)|midi|正午)$", re.IGNORECASE), "12:00 pm"),
    (re.compile(r"^(\d\d)([0-5]\d) ?(?:hrs?|h)$", re.IGNORECASE), r"\1:\2"),
    (re.compile(r"^(?:entre|between) (.+) (?:et|and) ", re.IGNORECASE), r"\1-"),
    (re.compile(r"^(\d\d?) ?(?:-|to) ?(?=\d\d?(?::| ?h| ?[ap]\.?m))", re.IGNORECASE), r"\1:00-"),  # 8-9pm
    (re.compile(r"^((?:19|20)\d{6})[T_ -]?(\d\d)(\d\d)(\d\d)(?!\d)"), r"\1T\2:\3:\4"),
    (re.compile(r"^(\d{8}|\d{4}-\d\d-\d\d(?=[T ]))[T_ -]?(\d\d)\.?(\d\d)(?![\d:])"), r"\1 \2:\3"),
    (re.compile(r"(?<![\d:.,+])(\d\d?) ?[hH时時点] ?(\d\d)(?!\d)(?:分| ?mi?n)?"), r"\1:\2"),
    (re.compile(r"(?<!\d)(\d\d?)[时時点](\d)分"), r"\1:0\2"),
    (re.compile(r"(?<!\d)(\d\d?)[时時点]半"), r"\1:30"),
    (re.compile(r"(?<![\d:.,+])(\d\d?)(?: ?h(?![a-z])|[时時点]整?)"), r"\1:00"),
    (re.compile(r"(?<![\d:.])(\d\d?)\.(\d\d)(?= ?[ap]\.?m)", re.IGNORECASE), r"\1:\2"),
    (re.compile(r"(?<![\d:.])(\d\d?)(?= ?[ap]\.?m(?![a-z]))", re.IGNORECASE), r"\1:00"),
    (re.compile(r"^(\S{8,11}) (.{4,11}?) ?(?:-|~|to) ?\1 "), r"\1 \2-"),  # a range that repeats its date
    (re.compile(r"(?:±|\+/-) ?\d\d? ?(?:min[a-z]*|分钟)?"), ""),
    (re.compile(r"(?<=:\d\d)([ap])(?![a-z.])", re.IGNORECASE), r"\1m"),
]
_BARE = re.compile(r"(?<![\d:./])(\d\d?)\.?([0-5]\d)(?:(?<=\d{4})00)?(?![\d:./])")  # 0805, 080500 or 8.05
_ONLY_BARE = re.compile(rf"{_BARE.pattern}(?: ?- ?{_BARE.pattern})?\*?")
_TIME = re.compile(
    rf"(?P<next_day>次日)?(?P<before>(?![a-z])(?:{ANY_PERIOD}))? ?"
    r"(?<![\d:+])(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?(?![\d:])"
    rf"(?: ?(?=[a-z]|\D+$)(?P<after>{ANY_PERIOD}))?"
    r"(?P<next_day_after> ?\(?(?:(?<=\()\+1(?= ?[dj]?\))(?: ?[dj])?|next day|(?:le )?lendemain|次日)\)?)?",
    re.IGNORECASE,
)
# "-05:00" may also end a range, but these cannot.
_OFFSET = re.compile(
    r"(?:(?<![a-z])(?:utc|gmt) ?[+-] ?\d\d?|\+\d\d)(?::?\d\d)?$|-[01]\d[03]0$|(?<=:\d\d:\d\d)-\d\d$", re.IGNORECASE
)
_WESTERN_OFFSET = re.compile(r"(?<=[\dmM]) ?-(?:(?:0\d|1[0-2]):00|0[239]:30)$")
_TO = re.compile(r"-+|~|to|until|a|至|到", re.IGNORECASE)
_AND = words(r"and|et|then|puis", "和|及")
_ABOUT = words(r"at|a|on|about|around|approx|ca?|vers|environ|entre|de|hrs?|(?-i:h)", "大?约|左右|前后|预计|(?<=\\d)T$")
_HEIGHT = re.compile(
    r"(?<![+\d/.-])(?:-?\d\d?[.,]\d+ ?(?:m|ft|米)?|-?\d+ ?(?:c?m|ft|米|\*)|\d{1,3})(?![a-z\d/.-])", re.IGNORECASE
)
_TIDE_WORDS = words(r"waters?|tides?")
_LETTERS: dict[Tide, re.Pattern[str]] = {"high": words("(?-i:H{1,2})"), "low": words("(?-i:L{1,2})")}
_PUNCTUATION = " ,;/&~*()[]-.@、★☆"


class Time(NamedTuple):
    """A time of day as it is written."""

    hour: int
    past_s: int  # after the hour
    period: Period | None
    is_padded: bool  # as in 08:05
    is_next_day: bool

    @property
    def shows_24_hours(self) -> bool:
        return self.period is None and (self.hour == 0 or self.hour > 12)

    def seconds(self, period: Period | None, has_24_hours: bool) -> int:
        """The seconds after midnight. `period` is its row's or column's, and the other times show `has_24_hours`."""
        hour = self.hour
        if self.period:
            hour = hour_in(self.period, hour)
        elif period and not (period == "night" and (self.is_padded or has_24_hours)):
            hour = hour_in(period, hour, has_24_hours=has_24_hours)
        if self.is_next_day:
            hour += 24
        return 3600 * hour + self.past_s


class Span(NamedTuple):
    """A time, or a range of times."""

    start: Time
    end: Time

    def seconds(self, period: Period | None, has_24_hours: bool) -> tuple[int, int]:
        """Its start and end after midnight. In "11:50-12:10 PM", one period serves both."""
        start_s = self.start.seconds(period, has_24_hours)
        end_s = self.end.seconds(period, has_24_hours)
        is_exact = has_24_hours and not period
        if self.start.period or self.end.period:
            is_exact = bool(self.start.period and self.end.period)
        length_s = (end_s - start_s) % (DAY_S if is_exact else DAY_S // 2)
        if self.end.period and not self.start.period:
            return end_s - length_s, end_s
        return start_s, start_s + length_s

    @property
    def is_plausible(self) -> bool:
        start_s, end_s = self.seconds(None, self.start.shows_24_hours or self.end.shows_24_hours)
        return end_s - start_s <= MAX_RANGE_S


class TimeCell(NamedTuple):
    """All that a cell of times says. `date` and `zone` are still text, and may be empty."""

    date: str
    spans: tuple[Span, ...]
    zone: str
    tide: Tide | None


def is_bare(text: str) -> bool:
    """Whether it may be a time without a colon, such as 0805 or 8.05."""
    return bool(_ONLY_BARE.fullmatch(text)) and parse(text, is_bare=True) is not None


def has_clock(text: str) -> bool:
    return bool(re.search(r"\d[:h]\d", text))


def dash_readings(text: str) -> set[str]:
    """How an ending such as "-05:00" can be read: as an "offset", as the end of a "range", or as both."""
    if not re.search(r"- ?\d\d?:\d\d$", text):
        return set()
    found = set()
    as_range = parse(text)
    is_iso = re.search(r"\dT\d|:\d\d:\d\d[.\d]* ?-\d\d:\d\d$|\d -\d", text)
    if as_range and not (is_iso and _WESTERN_OFFSET.search(text)):
        found.add("range")
    if _WESTERN_OFFSET.search(text) and (as_range is None or as_range.date or is_iso):
        found.add("offset")
    return found


def is_time(text: str) -> bool:
    return bool(parse(text) or parse(text, dash_is_offset=True))


@lru_cache(maxsize=4096)
def parse(text: str, *, is_bare: bool = False, dash_is_offset: bool = False) -> TimeCell | None:
    """What the cell says, or None unless all of its text is understood."""
    if len(text) > MAX_CELL_CHARACTERS:
        return None
    for pattern, replacement in _SPELLINGS:
        text = pattern.sub(replacement, text)
    if is_bare and _ONLY_BARE.fullmatch(text):
        text = _BARE.sub(r"\1:\2", text)
    offset = _OFFSET.search(text) or (_WESTERN_OFFSET.search(text) if dash_is_offset else None)
    if offset:
        text = text[: offset.start()]
    matches = list(_TIME.finditer(text))
    if not matches:
        return None

    spans: list[Span] = []
    end = matches[0].start()
    for match in matches:
        time = _time(match)
        between = text[end : match.start()].strip()
        end = match.end()
        if time is None:
            return None
        if spans and _TO.fullmatch(between):
            spans[-1] = Span(spans[-1].start, time)
        elif not without(between, _AND, _HEIGHT).strip(_PUNCTUATION):
            spans.append(Span(time, time))
        else:
            return None
    if not all(span.start is span.end or span.is_plausible for span in spans):
        return None
    cell = _around(text[: matches[0].start()], tuple(spans), text[end:])
    if cell and offset:
        return cell._replace(zone=offset[0].strip())
    return cell


def _time(match: re.Match[str]) -> Time | None:
    hour = int(match["hour"])
    word = match["before"] or match["after"]
    period = meaning(word, PERIODS) if word else None
    if hour > 24 or (period == "am" and hour > 12):
        return None
    past_s = 60 * int(match["minute"]) + int(match["second"] or 0)
    is_next_day = bool(match["next_day"] or match["next_day_after"])
    return Time(hour, past_s, period, match["hour"].startswith("0"), is_next_day)


def _around(before: str, spans: tuple[Span, ...], after: str) -> TimeCell | None:
    """The cell, with what stands before and after its times."""
    if not after and (not before or dates.has_day(before.strip())):
        return TimeCell(before.strip(), spans, "", None)
    tide = meaning(f"{before} {after}", TIDES) or meaning(after, _LETTERS)
    date = _trimmed(before)
    after = _trimmed(without(after, *_LETTERS.values()))
    if not date and dates.is_whole(after):
        return TimeCell(after, spans, "", tide)
    rest = without_zones(after)
    if date and not dates.has_day(date):
        return None
    if without(rest, _HEIGHT).strip(_PUNCTUATION):
        return None
    return TimeCell(date, spans, after if rest != after else "", tide)


def _trimmed(text: str) -> str:
    text = without(text, _ABOUT, *TIDES.values(), _TIDE_WORDS).strip(" ,;~*@:").lstrip(". ")
    return text.removesuffix("-").strip()
