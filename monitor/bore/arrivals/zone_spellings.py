"""Rewrites the many spellings of a time zone in the few that `zones` reads."""

import re
from datetime import timezone
from zoneinfo import ZoneInfo

from monitor.core.spelling.matching import words
from monitor.core.spelling.zones import (
    ALSO_WORDS,
    REGIONS,
    abbreviations_of,
    meanings_of,
    offsets_of,
    zone_names,
)

IANA = re.compile(r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada)(?:/[\w+-]+)+")
_SPELT_OUT: dict[str, re.Pattern[str]] = {
    "UTC+8": words(r"heure de pekin", "北京时|东八区|中国标准时间"),
    "Europe/Paris": words(r"heure (?:de paris|francaise)"),
    "America/New_York": re.compile(r"\(ET\)"),
    "America/Los_Angeles": re.compile(r"\(PT\)"),
    "(BST)": words(r"bst"),
    "(CET)": words(r"central european time"),
}
_DOTTED = words(r"g\.m\.t|u\.t\.c|b\.s\.t|(?-i:T\.U|U\.T)")
_RESPELLINGS = [
    (re.compile(r"(?<=[A-Za-z])(?=(?:UTC|GMT)(?![a-z]))"), " "),  # timeUTC
    (re.compile(r"(?<=utc|gmt) plus ", re.IGNORECASE), "+"),
    (re.compile(r"(?<=utc|gmt) minus ", re.IGNORECASE), "-"),
    (re.compile(r"(time|heure|时间) ?\(?([+-]\d\d?(?::?\d\d)?)\)?$", re.IGNORECASE), r"\1 (UTC\2)"),
]
_IANA_IN_ANY_CASE = re.compile(IANA.pattern, re.IGNORECASE)
# In capitals anywhere, and otherwise as in "Time (cest)" and "time_cest".
_MAYBE_ABBREVIATION = re.compile(r"(?<![A-Za-z(/])[A-Z]{2,3}T(?![A-Za-z/]| [A-Z])|(?<=[(_])[a-z]{2,3}t(?=\)|$)")
_REGION_NAMES = "|".join(f"({region})" for region in REGIONS.values())
_REGION = words(rf"(?:{_REGION_NAMES}) (?:(?P<season>standard|daylight|summer|local)(?: savings?)? )?time")


def abbreviated(text: str) -> str:
    """The text with each zone as an offset, an abbreviation or a name of the time zone database."""
    text = _DOTTED.sub(lambda dotted: dotted[0].replace(".", ""), text)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    text = _IANA_IN_ANY_CASE.sub(lambda name: zone_names().get(name[0].lower(), name[0]), text)
    text = _MAYBE_ABBREVIATION.sub(_bracketed, text)
    for name, pattern in _SPELT_OUT.items():
        text = pattern.sub(f" {name} ", text)
    return _REGION.sub(_region_abbreviated, text)


def _bracketed(match: re.Match[str]) -> str:
    """Bracket the word if it is surely a zone. "EST" is also French for east, and "est" is short for estimated."""
    word = match[0].upper()
    is_zone = word not in (*ALSO_WORDS, "EST", "GMT") and meanings_of(word)
    return f"({word})" if is_zone else match[0]


def _region_abbreviated(match: re.Match[str]) -> str:
    """The zone of a region's name. Its initials would not do, since Alaska Daylight Time is not ADT."""
    name = next(name for name, words_of_name in zip(REGIONS, match.groups(), strict=False) if words_of_name)
    zone = ZoneInfo(name)
    season = (match["season"] or "local").lower()
    summer = next((word for word, mention in abbreviations_of(zone).items() if mention.is_summer), None)
    if summer is None or (season == "standard" and name != "Europe/Dublin"):  # Irish Standard Time is the summer's
        return f" {timezone(min(offsets_of(zone)))} "
    return f" {name} " if season == "local" else f" ({summer}) "
