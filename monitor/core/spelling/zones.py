"""The names and abbreviations of time zones."""

import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

SEASONS = (datetime(2025, 1, 15), datetime(2025, 7, 15))  # a year whose rules every system's database has

# The zones whose abbreviations are known everywhere, with the words before "time" or "standard time" that name them.
REGIONS = {
    "Europe/London": "uk|british|london",
    "Europe/Paris": "central european?|paris|french",
    "Europe/Lisbon": "western european",
    "Europe/Athens": "eastern european",
    "Europe/Dublin": "irish",
    "Europe/Moscow": "moscow",
    "Africa/Johannesburg": "south african?",
    "Africa/Lagos": "west africa",
    "Africa/Maputo": "central africa",
    "Africa/Nairobi": "east africa",
    "Asia/Jerusalem": "israel",
    "Asia/Karachi": "pakistan",
    "Asia/Kolkata": "indian?",
    "Asia/Yangon": "myanmar",
    "Asia/Jakarta": "western indonesian?",
    "Asia/Makassar": "central indonesian?",
    "Asia/Kuala_Lumpur": "malaysian?",
    "Asia/Singapore": "singapore",
    "Asia/Shanghai": "beijing|china",
    "Asia/Hong_Kong": "hong kong",
    "Asia/Seoul": "korean?",
    "Asia/Tokyo": "japan",
    "Australia/Perth": "australian western",
    "Australia/Adelaide": "australian central",
    "Australia/Sydney": "australian eastern",
    "Pacific/Auckland": "new zealand",
    "America/Sao_Paulo": "brasilia",
    "America/St_Johns": "newfoundland",
    "America/Halifax": "atlantic",
    "America/New_York": "eastern",
    "America/Chicago": "central",
    "America/Denver": "mountain",
    "America/Los_Angeles": "pacific",
    "America/Anchorage": "alaskan?",
    "Pacific/Honolulu": "hawaii(?:an)?",
}
# In common use, although the time zone database lacks them.
_UNLISTED = {
    "America/Sao_Paulo": "BRT",
    "Asia/Dhaka": "BST",
    "Asia/Kuala_Lumpur": "MYT",
    "Asia/Shanghai": "BJT",
    "Asia/Singapore": "SGT",
    "Asia/Yangon": "MMT",
}
ALSO_WORDS = ("CAT", "EAT", "WAT", "WEST", "WET")  # abbreviations that may be none

# Each finds the fields of `offset_of`.
MINUTES = r"(?:(?P<half>\.5)|(?P<mark>[-_:.h]?)(?P<minutes>00|30|45))?(?!\d)"
OFFSET = rf"(?P<sign>[-+])(?P<hours>1[0-4]|0?\d){MINUTES}"
_NAMED_OFFSET = re.compile(rf"(?<![a-z])(?:UTC|GMT)(?:[ _]?{OFFSET})?(?![a-z\d])", re.IGNORECASE)


class Mention(NamedTuple):
    """An offset that a text names."""

    offset: timedelta
    home: tzinfo | None = None  # a zone that has it for part of the year
    is_summer: bool = False


def offset_of(match: re.Match[str]) -> timedelta:
    minutes = 30 if match["half"] else int(match["minutes"] or 0)
    size = timedelta(hours=int(match["hours"]), minutes=minutes)
    return -size if match["sign"] == "-" else size


def utc_offset_in(text: str) -> tzinfo | None:
    """The first such zone as `UTC`, `UTC+8` or `GMT-03:30`."""
    match = _NAMED_OFFSET.search(text)
    if match is None:
        return None
    return timezone(offset_of(match)) if match["sign"] else UTC


@cache
def zone_names() -> dict[str, str]:
    """Those of the time zone database, by their lower case."""
    return {name.lower(): name for name in available_timezones()}


def offsets_of(zone: tzinfo) -> set[timedelta]:
    """In winter and in summer."""
    return {day.replace(tzinfo=zone).utcoffset() or timedelta(0) for day in SEASONS}


def abbreviations_of(zone: tzinfo) -> dict[str, Mention]:
    """What the zone's own abbreviations mean."""
    winter = min(offsets_of(zone))
    own = {}
    for day in SEASONS:
        time = day.replace(tzinfo=zone)
        offset = time.utcoffset() or timedelta(0)
        own[time.tzname() or str(UTC)] = Mention(offset, zone, is_summer=offset > winter)
    if unlisted := _UNLISTED.get(str(zone)):
        own[unlisted] = Mention(winter, zone)
    return own


def is_australian(zone: tzinfo) -> bool:
    return not abbreviations_of(zone).keys().isdisjoint(("AEST", "ACST", "AWST"))


def meanings_of(abbreviation: str, site: tzinfo | None = None) -> list[Mention]:
    """The site's own meaning, or else each that it has in the REGIONS. In Australia, EST is short for AEST."""
    if site and (own := abbreviations_of(site).get(abbreviation)):
        return [own]
    if site and is_australian(site) and abbreviation in ("EST", "EDT", "CST", "CDT", "WST"):
        return meanings_of(f"A{abbreviation}", site)
    return _meanings().get(abbreviation, [])


@cache
def _meanings() -> dict[str, list[Mention]]:
    meanings = defaultdict(list)
    for name in REGIONS:
        for abbreviation, mention in abbreviations_of(ZoneInfo(name)).items():
            meanings[abbreviation].append(mention)
    return dict(meanings)
