"""Every file of a folder that has been heard, so that none is heard twice under another name, format or path."""

import hashlib
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from monitor.audio.finding import SUFFIXES
from monitor.audio.live.folder.part import SILENT, Part, Stamp
from monitor.audio.live.folder.probe import DIGEST_LENGTH, Probe

SAME_DATE_S = 1.5
PADDING_S = 1.0  # that an encoder may add
KEPT_AFTER_DELETION = 20_000  # files are remembered for a while, since they may be copied back


class Row(NamedTuple):
    """Where a part is stored. A copy has no place on a timeline, and its second is a negative digest of its name."""

    track: str
    at_s: float


LIVE = "live"
BACKLOG = "backlog"


class _Claim(NamedTuple):
    """Audio that waits to be heard. Its copies are not stored until it has been, or a stop would lose it."""

    end: int
    copies: list[Row]


class Catalog:
    """The latest part of each file, by name and by what else may show two files to be one. Any thread may use it."""

    def __init__(self, stored: Mapping[Row, Part]) -> None:
        self._lock = threading.Lock()
        self._rows = dict(sorted(stored.items(), key=lambda item: (item[1].serial, item[0].at_s)))
        self._changes: dict[Row, Part | None] = {}
        self._serial = max((part.serial for part in stored.values()), default=0)
        self._claims: dict[int, _Claim] = {}  # by serial
        self._by_name: dict[object, Part] = {}
        self._by_inode: dict[object, Part] = {}
        self._by_head: dict[object, Part] = {}
        self._by_date: dict[object, Part] = {}
        self._index()

    @property
    def has_changes(self) -> bool:
        return bool(self._changes)

    def is_unchanged(self, name: str, stamp: Stamp) -> bool:
        known = self._by_name.get(name)
        return known is not None and known.stamp.matches(stamp)

    def claim(self, probe: Probe, whole: Part, dates: list[float], present: Mapping[str, Stamp]) -> Part | None:
        """What is new in `whole`, which is the probed file as far as it is to be read. It then counts as heard."""
        original = self._converted_from(whole)
        skip = whole.end
        if original is None:
            original = self._same_audio(probe, dates, present)
            skip = _first_unheard(probe, original) if original else 0
        if original and skip > whole.end:  # a copy that is still being made
            return None
        with self._lock:
            self._serial += 1
            whole = replace(whole, serial=self._serial)
            if original and (skip == whole.end or original.name != whole.name):
                self._note_copy(whole.cut_short(skip), original)
            if skip == whole.end:
                return None
            if original and original.is_dated and len(dates) > 1:
                whole = replace(whole, origin=original.file_began - original.error_s)
            new = whole.from_sample(skip)
            self._remember(new)
            self._claims[new.serial] = _Claim(new.end, [])
        return new

    def release(self, part: Part, end: int) -> None:
        """A claimed part could be read only up to this sample."""
        with self._lock:
            self._claims.pop(part.serial, None)
            if self._by_name.get(part.name, part).serial == part.serial:
                self._remember(part.cut_short(end))

    def note_heard(self, track: str, part: Part) -> None:
        with self._lock:
            row = Row(track, part.at_s)
            self._rows[row] = part
            claim = self._claims.get(part.serial)
            if claim and claim.end == part.end:
                del self._claims[part.serial]
                self._changes.update({copy: self._rows.get(copy) for copy in claim.copies})
            known = self._by_name.get(part.name)
            if known and known.serial == part.serial and known.end == part.end and part.role == "heard":
                self._remember(part)

    def names_for(self, part: Part) -> list[str]:
        """Where its audio may be by now."""
        others = [self._by_inode.get(part.stamp.inode), self._by_head.get(part.head)]
        return list(dict.fromkeys([part.name, *(other.name for other in others if other)]))

    def unheard_beginnings(self) -> list[Part]:
        """Of long files whose ends were heard first, when the station stopped before it had caught up."""
        heard_to: dict[str, int] = {}
        unheard = []
        for part in sorted(self._rows.values(), key=lambda part: part.skip):
            if part.role == "lead_in" or part.head in ("", SILENT):
                continue
            end = heard_to.get(part.head, 0)
            if part.skip > end:
                earlier = replace(part, origin=part.began, at_s=0.0).from_sample(end)
                unheard.append(earlier.cut_short(part.skip))
            heard_to[part.head] = max(end, part.end)
        return [replace(part, serial=0) for part in unheard]

    def forget_deleted(self, present: Mapping[str, Stamp]) -> None:
        """Drop files that the recorder deleted long ago. An empty folder may only be a card that is out."""
        if not present:
            return
        with self._lock:
            gone = [row for row, part in self._rows.items() if not self._is_present(part, present)]
            if len(gone) <= KEPT_AFTER_DELETION:
                return
            for row in gone[:-KEPT_AFTER_DELETION]:
                part = self._rows.pop(row)
                self._changes[row] = None
                for index, key in self._keys_of(part):
                    if key in index and index[key].serial == part.serial and index[key].name == part.name:
                        del index[key]

    def take_changes(self) -> dict[Row, Part | None]:
        """The copies that are to be stored, and the rows that are to be deleted."""
        with self._lock:
            changes = self._changes
            self._changes = {}
        return changes

    def _is_present(self, part: Part, present: Mapping[str, Stamp]) -> bool:
        return part.name in present and self._by_name.get(part.name, part).head == part.head

    def _index(self) -> None:
        for part in self._rows.values():
            known = self._by_name.get(part.name)
            is_beginning = known is not None and known.head == part.head != "" and known.end > part.end
            if part.role != "lead_in" and not is_beginning:
                self._remember(part)

    def _keys_of(self, part: Part) -> Iterator[tuple[dict[object, Part], object]]:
        yield self._by_name, part.name
        yield self._by_inode, part.stamp.inode
        if part.head not in ("", SILENT):
            yield self._by_head, part.head
        if part.is_dated and part.role != "copy":
            yield self._by_date, round(_stated_date(part))

    def _remember(self, part: Part) -> None:
        for index, key in self._keys_of(part):
            index[key] = part

    def _note_copy(self, copy: Part, original: Part) -> None:
        digest = hashlib.blake2s(os.fsencode(copy.name) + copy.head.encode(), digest_size=6).digest()
        at_s = -1.0 - int.from_bytes(digest)
        # Its time is the original's. `skip` and `at_s` stay 0, since the row's second would cost that time its digits.
        copy = replace(
            copy, role="copy", origin=original.file_began, error_s=original.error_s, is_dated=original.is_dated
        )
        row = Row(LIVE, at_s)
        self._rows[row] = copy
        if original.serial in self._claims:
            self._claims[original.serial].copies.append(row)
        else:
            self._changes[row] = copy
        self._remember(copy)

    def _converted_from(self, whole: Part) -> Part | None:
        """A heard file of another format, with the same name or date. A lossy copy has other samples."""
        stem, suffix = os.path.splitext(whole.name)  # noqa: PTH122 (it keeps the folders)
        names = [stem + other for other in SUFFIXES] + [stem + other.upper() for other in SUFFIXES]
        candidates = [self._by_name.get(name) for name in names]
        if whole.is_dated:
            candidates.append(self._by_date.get(round(whole.began)))
        for known in candidates:
            if known is None or PurePath(known.name).suffix.lower() == suffix.lower():
                continue
            is_original = known.role != "copy" or whole.name not in self._by_name
            if is_original and whole.length_s <= known.end / known.rate_hz + PADDING_S:
                return known
        return None

    def _same_audio(self, probe: Probe, dates: list[float], present: Mapping[str, Stamp]) -> Part | None:
        """Of the heard files whose audio this one holds, the one that was heard furthest."""
        candidates = [self._by_name.get(probe.name), self._by_inode.get(probe.stamp.inode)]
        candidates.append(self._by_head.get(probe.head))
        candidates += [self._by_date.get(round(date)) for date in dates]
        same = [known for known in _distinct(candidates) if _may_be_same(known, probe, dates, present)]
        return max(filter(probe.holds, same), key=lambda known: known.end, default=None)


def _distinct(candidates: Iterable[Part | None]) -> list[Part]:
    return list(dict.fromkeys(known for known in candidates if known))


def _stated_date(part: Part) -> float:
    return part.file_began - part.error_s


def _may_be_same(known: Part, probe: Probe, dates: list[float], present: Mapping[str, Stamp]) -> bool:
    """The same sound at another time is another recording, and all silence is alike."""
    if known.name == probe.name:
        return True
    if known.stamp == probe.stamp and present.get(known.name) != known.stamp:  # it was only renamed
        return True
    if dates and known.is_dated and known.head:
        return any(abs(date - _stated_date(known)) < SAME_DATE_S for date in dates)
    return probe.head != SILENT


def _first_unheard(probe: Probe, known: Part) -> int:
    """Zeros that were taken for silence are heard again if they have been filled in."""
    if known.silent_from is not None and probe.sound_end > known.silent_from:
        filled_end = min(known.silent_from + DIGEST_LENGTH, known.end)
        if probe.digest_before(filled_end) != SILENT:
            return known.silent_from
    return known.end
