"""The time zone that a title, a heading or a cell states."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from monitor.bore.arrivals.hints import SET_ZONE
from monitor.bore.arrivals.zone_spellings import IANA, abbreviated
from monitor.core.errors import MonitorError
from monitor.core.spelling.matching import without, words
from monitor.core.spelling.zones import (
    MINUTES,
    Mention,
    abbreviations_of,
    is_australian,
    meanings_of,
    offset_of,
    offsets_of,
    zone_names,
)

_UNIVERSAL = r"utc|gmt|(?-i:UT|TU|Z)|zulu|universal time|greenwich mean time|temps universel"
_NUMBER = rf"(?P<sign>[+-]) ?(?P<hours>\d\d?){MINUTES}(?![.:]\d)"
_OFFSET = re.compile(rf"(?:(?<![a-z])(?:{_UNIVERSAL})\)? ?|^(?=[+-]\d\d)|(?<=\()(?=[+-]\d\d:)){_NUMBER}", re.IGNORECASE)
_ODD_OFFSET = re.compile(r"(?:UTC|GMT)(?:[+-]\d[\d:.]*| ?[1-9]\d?(?=\)|$))", re.IGNORECASE)
_LABEL = r"(?:time ?zone|fuseau(?: horaire)?|时区)"
_LABEL_WORD = re.compile(_LABEL, re.IGNORECASE)
_LABELLED_OFFSET = re.compile(rf"{_LABEL}[\s:=]*{_NUMBER}", re.IGNORECASE)
_LABELLED = re.compile(rf"{_LABEL} ?[:=] ?\S", re.IGNORECASE)
_OTHER_REGION = words(
    r"(?!(?:in|for|are|is|the|and|or|of|to|local|times?|all|use|using|during) )[a-z]+ (?:standard|daylight|summer) time"
)
_ADJUSTED = words(r"adjusted|corrected|allow(?:s|ing|ance)?|includ(?:es?|ing)|added|account|(?:when|where) applicable")
_IN_UTC = words(_UNIVERSAL, "世界时|格林[尼威]治")
_LOCAL = words(r"local(?! standard)|lst.ldt|locales?|legales?|daylight saving", "当地时间|本地时间")
_STANDARD = words(r"lst|(?:local )?standard time|winter time|heure d'hiver")
# In capitals, "EST" and "WEST" are also words, so an abbreviation must stand where a zone would.
_ABBREVIATION = re.compile(
    r"(?:^|(?i:times?|zone|heures?|arrivals?|bores?|\d{4} ?[-,]|\bin|\bare|\ben|\bor|\band) |[(/:[] ?)"
    r"([A-Z]{2,4}T|WIB|WITA|MSK)\b(?! [A-Z])"
)
_LIKE_A_ZONE = re.compile(r"[A-Z]{1,3}[SD]T")
_SUMMER = words(r"bst|dst|summer|daylight|ete")
_NO_NEED = words(r"(?:no need to|not|don't|never) add|(?:pas|inutile) (?:d')?ajouter")
_UNADJUSTED = r"not? (?:been )?(?:adjust|correct|allow|includ)[a-z]*"
_AN_HOUR_MORE = words(rf"(?:add|ajoute[rz]) (?:1 ?h[a-z]*|one hour|an hour|une heure)|{_UNADJUSTED}")
# What the times are not in: "add one hour for BST", "not adjusted for summer time".
_ADVICE = words(
    rf"(?:for [a-z ]{{1,25}},? )?(?:add|subtract|ajoute[rz]|{_UNADJUSTED}) [^.;,)]*"
    r"|not (?:in )?(?:(?-i:[A-Z]{3,4})|local(?: time)?)"
)

# North America and Australia both have zones of these names.
_SHARED_NAME = words(r"(?:eastern|central) (?:(?:standard|daylight|summer|local)(?: savings?)? )?time")
_AUSTRALIA = words(r"australian?|aus")
_AMERICA = words(r"(?-i:US|USA|U\.S)|united states|american?|canada|canadian")
_AUSTRALIAN_OFFSETS = {timedelta(hours=hours) for hours in (9.5, 10, 10.5, 11)}


class Zone(NamedTuple):
    """A zone, and where it was stated."""

    zone: tzinfo
    name: str
    stated: str = ""  # such as "a.csv, line 1". Empty for a setting's
    alternative: tzinfo | None = None  # what may also be meant: "BST" may be loosely said of the winter too


def zone_in(text: str, site: Zone, where: str) -> Zone | None:
    """The zone that the text states, if any. `where` begins the message if that is ambiguous."""
    text = abbreviated(_with_country(_ADVICE.sub(" ", text), site, where))
    if named := IANA.search(text):
        return Zone(_named(named[0], where), named[0], where)

    is_local = bool(_LOCAL.search(text))
    unknown = _OTHER_REGION.search(text)
    mentions = _mentions(_OTHER_REGION.sub(" ", text), site.zone, where)
    offsets = {mention.offset for mention in mentions}
    if len(offsets) > 1:
        return _with_seasons(mentions, site, where)
    if mentions:
        alternative = next((mention.home for mention in mentions if mention.is_summer), None)
        if alternative and (is_local or _ADJUSTED.search(text)):
            return Zone(alternative, str(alternative), where)
        if is_local and offsets < offsets_of(site.zone):
            alternative = site.zone
        fixed = timezone(mentions[0].offset)
        return Zone(fixed, str(fixed), where, alternative)
    if is_local:
        return site._replace(stated=where)
    if unknown or _LABELLED.search(text):
        raise MonitorError(f'{where}: the time zone in "{text.strip()[:60]}" is not known. {SET_ZONE}')
    return None


def winter_zone_in(text: str, site: Zone, where: str) -> Zone | None:
    """The winter's offset, if the text is a note such as "add one hour for summer time"."""
    if _NO_NEED.search(text):
        return None
    if not any(_AN_HOUR_MORE.search(advice) and _SUMMER.search(advice) for advice in _ADVICE.findall(text)):
        return None
    winter = UTC if "BST" in text.upper() else timezone(min(offsets_of(site.zone)))
    return Zone(winter, str(winter), where)


def without_zones(text: str) -> str:
    """The text of a heading or a cell, less any time zone."""
    text = without(abbreviated(text), _OTHER_REGION, IANA, _OFFSET, _IN_UTC, _LOCAL, _STANDARD)
    return _ABBREVIATION.sub(_unless_zone, text)


def _with_country(text: str, site: Zone, where: str) -> str:
    """The text with "Australian" before a name such as "Eastern Standard Time", unless the American zone is meant.

    The rest of the text decides, or else the site's zone.
    """
    shared = _SHARED_NAME.search(text)
    if shared is None:
        return text
    as_australian = _SHARED_NAME.sub(r"Australian \g<0>", text)
    if _AUSTRALIA.search(text):
        return as_australian
    if _AMERICA.search(text):
        return text
    stated = zone_in(without(text, _SHARED_NAME, _LABEL_WORD), site, where)
    zone = (stated or site).zone
    if is_australian(zone) or offsets_of(zone) <= _AUSTRALIAN_OFFSETS:
        return as_australian
    if timedelta(hours=-10) <= min(offsets_of(zone)) < timedelta(hours=-3):  # from Hawaii to Newfoundland
        return text
    raise MonitorError(f'{where}: "{shared[0]}" may be that of North America or of Australia. {SET_ZONE}')


def _unless_zone(match: re.Match[str]) -> str:
    if _LIKE_A_ZONE.fullmatch(match[1]) or meanings_of(match[1]):
        return match[0].removesuffix(match[1])
    return match[0]


def _mentions(text: str, site: tzinfo, where: str) -> list[Mention]:
    mentions = []
    for match in _LABELLED_OFFSET.finditer(text):
        offset = _offset(match, where)
        if offset and ":" not in text[match.start("sign") : match.end()] and offset not in offsets_of(site):
            # The Admiralty's "Time Zone -0100" is one hour ahead of Greenwich.
            raise MonitorError(f'{where}: "{match[0]}" may be {timezone(offset)} or {timezone(-offset)}. {SET_ZONE}')
        mentions.append(Mention(offset))
    mentions += [Mention(_offset(match, where)) for match in _OFFSET.finditer(text)]
    text = _OFFSET.sub(" ", text)
    if odd := _ODD_OFFSET.search(text):
        raise MonitorError(f'{where}: no time zone has the offset "{odd[0]}". {SET_ZONE}')
    if _IN_UTC.search(text) and not (mentions and re.search("ahead of|behind", text)):
        mentions.append(Mention(timedelta(0)))
    if _STANDARD.search(_LOCAL.sub(" ", text)) and not mentions:
        mentions.append(Mention(min(offsets_of(site))))
    is_explained = bool(mentions)  # as in "CST (UTC+8)"
    abbreviations = _ABBREVIATION.findall(without(text, _IN_UTC, _LOCAL, _STANDARD))
    for abbreviation in abbreviations:
        meanings = _meanings(abbreviation, site, set(abbreviations))
        offsets = sorted({meaning.offset for meaning in meanings})
        if len(offsets) == 1:
            mentions.append(meanings[0])
        elif offsets and not is_explained:
            readings = " or ".join(str(timezone(offset)) for offset in offsets)
            raise MonitorError(f'{where}: the zone "{abbreviation}" may be {readings}. {SET_ZONE}')
        elif _LIKE_A_ZONE.fullmatch(abbreviation) and not is_explained and _is_alone(abbreviation, text):
            raise MonitorError(f'{where}: the zone "{abbreviation}" is not known. {SET_ZONE}')
    return mentions


def _meanings(abbreviation: str, site: tzinfo, beside: set[str]) -> list[Mention]:
    """What the abbreviation may mean. The others beside it narrow that down: beside "CDT", "CST" is not China's."""
    meanings = meanings_of(abbreviation, site)
    return [one for one in meanings if one.home and beside <= abbreviations_of(one.home).keys()] or meanings


def _is_alone(abbreviation: str, text: str) -> bool:
    """Whether it can only be a zone. "(EAST)" is also a bank."""
    return abbreviation not in ("EAST", "LAST") and (text.strip() == abbreviation or f"({abbreviation})" in text)


def _with_seasons(mentions: list[Mention], site: Zone, where: str) -> Zone:
    """The zone whose winter and summer have these two offsets, as in "GMT/BST"."""
    offsets = {mention.offset for mention in mentions}
    if offsets == offsets_of(site.zone):
        return site._replace(stated=where)
    for mention in mentions:
        if mention.home and offsets == offsets_of(mention.home):
            return Zone(mention.home, str(mention.home), where)
    readings = " or ".join(str(timezone(offset)) for offset in sorted(offsets))
    raise MonitorError(f"{where}: the times may be in {readings}. {SET_ZONE}")


def _offset(match: re.Match[str], where: str) -> timedelta:
    offset = offset_of(match)
    if abs(offset) > timedelta(hours=14):
        raise MonitorError(f'{where}: no time zone has the offset "{match[0]}". {SET_ZONE}')
    return offset


def _named(name: str, where: str) -> tzinfo:
    if name not in zone_names().values():
        raise MonitorError(f'{where}: there is no time zone "{name}". {SET_ZONE}')
    return ZoneInfo(name)
