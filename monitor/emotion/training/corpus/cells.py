"""Numbers, times and rating scales as people write them."""

import math
import re
from unicodedata import normalize

from monitor.emotion.training.corpus.clip import Scale
from monitor.emotion.training.corpus.words import known, tokens

_UNITS = {
    "s": ("s", "sec", "secs", "second", "seconds", "秒"),
    "ms": ("ms", "msec", "millisecond", "milliseconds", "毫秒"),
    "min": ("min", "mins", "minute", "minutes"),
    "samples": ("sample", "samples"),
}
UNIT_S = {"s": 1.0, "ms": 0.001, "min": 60.0}
_CLOCK = re.compile(r"(?:(\d+) days? )?(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")  # pandas writes "0 days 00:00:01.5"
_WITH_UNIT = re.compile(r"([\d.,]+) ?([^\W\d]+)")
_RANGE = re.compile(r"(?<![\d.-])([-+]?\d{1,3})\s*(?:-|–|~|\.\.+|,|_|to|à|到|至)\s*\+?(\d{1,4})(?![\d-]|\.\d)")


def number_of(text: str) -> float:
    """The cell's number, or NaN if it has no value. Raises `ValueError` for any other text."""
    try:
        value = float(text)
    except ValueError:
        if not known(text):
            return math.nan
        value = float(normalize("NFKC", text).replace(",", ".").replace("−", "-"))
    if math.isinf(value):
        raise ValueError(text)
    return value


def is_number(text: str) -> bool:
    try:
        return not math.isnan(number_of(text))
    except ValueError:
        return False


def stated_seconds(text: str) -> float | None:
    """The seconds of a time that shows its own unit, such as "1:02.5" or "250 ms". Any other text gives None."""
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes = (int(part or 0) for part in clock.groups()[:3])
        return ((24 * days + hours) * 60 + minutes) * 60 + number_of(clock[4])
    if (match := _WITH_UNIT.fullmatch(text)) and unit_in(match[2]) in UNIT_S:
        return number_of(match[1]) * UNIT_S[unit_in(match[2])]
    return None


def unit_in(heading: str) -> str:
    """The unit of time that it names, if any: "s", "ms", "min" or "samples"."""
    words = tokens(heading.replace("ss.msec", "s"))  # ELAN's way to say seconds with three decimals
    return next((unit for unit, spellings in _UNITS.items() if set(spellings) & set(words)), "")


def scale_in(text: str) -> Scale | None:
    """The one range that a heading or a title states, as "Valence (1-5)" does."""
    plain = normalize("NFKC", text).replace("−", "-")
    ranges = {
        (float(low), float(high)) for low, high in _RANGE.findall(plain) if int(low) <= 1 and int(low) < int(high)
    }
    return ranges.pop() if len(ranges) == 1 else None
