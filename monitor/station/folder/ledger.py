"""Which of a folder track's records are published, and as what. It does no I/O."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from monitor.audio.live.folder.recorder import RECENT_S
from monitor.audio.live.source import Provenance
from monitor.core.records import Record, moment_s, settled_s, type_of
from monitor.store.bookmarks import Announcement, Bookmark

SLACK_S = 30.0  # by which an alert may move when its audio is heard again
SAME_EVENT_S = 300.0  # two tracks that open an event this near together have heard the same one
KEPT_EVENTS = 4
SHARED_EVENTS = 64
ROUNDING_S = 5e-4


class Opened(NamedTuple):
    """An event that one of the tracks has opened."""

    track: str
    kind: str
    stated: float  # by the recorder's clock
    provenance: Provenance


class SharedEvents:
    """The latest events of a folder's tracks. Where files come out of order, each may hear half of the same one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._opened: list[Opened] = []

    def remember(self, mark: Bookmark) -> None:
        """Take the events that this track had open when its database was lost.

        The new database gets their closing records. Their files are heard again as history, which must not repeat them.
        """
        if mark.untracked_until is None:
            return
        for announcement in mark.announcements:
            zero = announcement.origin
            if announcement.provenance == "live":
                zero -= mark.recorder.error_s
            closing = announcement.closing
            was_open = closing is None or zero + settled_s(closing) > mark.untracked_until - SLACK_S
            if announcement.provenance and was_open:
                opening = announcement.opening
                self._opened.append(Opened("earlier", opening["type"], zero + moment_s(opening), "history"))

    def is_first(self, event: Opened) -> bool:
        """Take an event. A live one counts as the first unless the other was live too."""
        with self._lock:
            for other in self._opened:
                is_same = other.kind == event.kind and abs(other.stated - event.stated) < SAME_EVENT_S
                is_told = other.provenance == "live" or event.provenance == "history"
                if other.track != event.track and is_same and is_told:
                    return False
            self._opened = [*self._opened[-SHARED_EVENTS:], event]
            return True


class Ledger:
    """Keeps a track's bookmark up to date with its records."""

    def __init__(self, mark: Bookmark, heard_s: float) -> None:
        """The track's audio reached `heard_s` before the restart."""
        mark.judged_s = min(mark.judged_s, heard_s)
        if mark.levels_s is None:
            mark.levels_s = mark.judged_s
        self.mark = mark
        self._before = mark.model_copy()

    def is_new(self, record: Record) -> bool:
        """Whether a record of the task was not published before the restart."""
        before = self._before
        record_type = type_of(record)
        if record_type.opens:
            return bool(record["start_s"] > before.alerted_s and moment_s(record) > before.judged_s - SLACK_S)
        if record_type.event:
            return moment_s(record) > before.closed_s
        return settled_s(record) > before.judged_s + ROUNDING_S

    def open(self, record: Record, provenance: Provenance | None, origin: float, age_s: float) -> None:
        """Take the record that opens an event. Its provenance is None if it is left to the other track."""
        is_provisional = provenance is not None and (provenance != "live" or age_s >= RECENT_S)
        opened = Announcement(opening=record, provenance=provenance, origin=origin, is_provisional=is_provisional)
        self.mark.announcements = [*self.mark.announcements[1 - KEPT_EVENTS :], opened]
        self.mark.alerted_s = moment_s(record)

    def close(self, record: Record) -> Announcement | None:
        """Take the record that closes an event, and return how that was opened."""
        self.mark.closed_s = settled_s(record)
        for announcement in self.mark.announcements:
            if moment_s(announcement.opening) == moment_s(record):
                announcement.closing = record
                return announcement
        return None

    def confirm(self, now_s: float, recorder_from_s: float, origin: float) -> list[Record]:
        """Live audio has come, and the present is at `now_s`. Returns the records that it shows to be live too."""
        records = []
        for announcement in self.mark.announcements:
            opened_s = moment_s(announcement.opening)
            if opened_s < recorder_from_s:
                announcement.is_provisional = False
            if announcement.is_provisional and now_s - opened_s < RECENT_S:
                announcement.is_provisional = False
                announcement.provenance = "live"
                announcement.origin = origin
                records.append(announcement.opening)
                if announcement.closing:
                    records.append(announcement.closing)
        return records

    def is_open_event_live(self) -> bool:
        return not self.mark.announcements or self.mark.announcements[-1].provenance == "live"

    def advance(self, judged_s: float, levels: Sequence[Record]) -> None:
        self.mark.judged_s = max(self.mark.judged_s, judged_s)
        if levels:
            self.mark.levels_s = levels[-1]["end_s"]
