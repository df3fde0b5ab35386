"""The latest records, for a client of the stream that comes back after a drop or a restart."""

import hashlib
import heapq
import re
import secrets
import time
from collections import deque
from collections.abc import Collection, Iterable
from itertools import takewhile

from monitor.core.records import Record, type_of
from monitor.store import feed
from monitor.store.feed import Entry
from monitor.store.transactions import Statement
from monitor.web.encoding import to_json

MAX_ENTRIES = 5000  # of each of the three kinds
KEPT_S = 86400.0
UNKEPT_S = 120.0

ID = re.compile(r"(\d{1,18})(?:-(\d{1,18})(?:-\w*)?)?", re.ASCII)  # a run, a record's number in it, and a signature


class Journal:
    """Numbers each record. Events are stored, and the rest are only in memory. It has no lock of its own."""

    def __init__(self, unkept_types: Collection[str], stored: Iterable[Entry] = ()) -> None:
        self._unkept_types = unkept_types
        self._key = secrets.token_bytes(32)
        earlier = list(stored)
        self.run = max([round(1000 * time.time()), *(entry.run + 1 for entry in earlier)])  # the clock may go back
        self.events = deque((entry for entry in earlier if entry.record["type"] not in unkept_types), MAX_ENTRIES)
        self._frequent: deque[Entry] = deque(maxlen=MAX_ENTRIES)
        self._unkept: deque[Entry] = deque(maxlen=MAX_ENTRIES)
        self._unsaved: list[Entry] = []
        self._count = 0

    @property
    def latest_id(self) -> str:
        return self._id(self.run, self._count)

    def add(self, record: Record, now: float) -> Entry:
        self._count += 1
        entry = Entry(self.run, self._count, now, record)
        if record["type"] in self._unkept_types:
            self._unkept.append(entry)
        elif type_of(record).frequent:
            self._frequent.append(entry)
        else:
            self.events.append(entry)
            self._unsaved.append(entry)
        return entry

    def after(self, last_id: str, now: float) -> list[Entry]:
        """The entries after this id. Records that the settings do not keep need an id that this run signed."""
        self.forget_old(now)
        match = ID.fullmatch(last_id.strip())
        if not match:
            return []
        place = (int(match[1]), int(match[2] or 0))
        kinds = [self.events, self._frequent]
        if secrets.compare_digest(match[0], self._id(*place)):
            kinds.append(self._unkept)
        if place[0] > self.run:  # of a run that stored nothing, by a clock that has gone back since
            place = (self.run, 0)
        newest_first = [takewhile(lambda entry: (entry.run, entry.number) > place, reversed(kind)) for kind in kinds]
        return list(heapq.merge(*newest_first, reverse=True))[::-1]

    def message(self, entry: Entry) -> bytes:
        """The entry as a server-sent event."""
        return b"id: %s\ndata: %s\n\n" % (self._id(entry.run, entry.number).encode(), to_json(entry.record))

    def forget_old(self, now: float) -> None:
        for kind, kept_s in ((self.events, KEPT_S), (self._unkept, UNKEPT_S)):
            while kind and kind[0].time < now - kept_s:
                kind.popleft()

    def take_statements(self) -> list[Statement]:
        """The statements that bring the store up to date."""
        statements = [feed.save(entry) for entry in self._unsaved]
        self._unsaved = []
        if statements and self.events:
            statements.append(feed.delete_before(self.events[0]))
        return statements

    def _id(self, run: int, number: int) -> str:
        place = f"{run}-{number}"
        return f"{place}-{hashlib.blake2s(place.encode(), key=self._key, digest_size=8).hexdigest()}"
