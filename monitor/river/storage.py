"""What a station hands to its river. It stands apart, so that a station without a river loads none of the rest."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from monitor.outputs.timetable import Timetable
from monitor.store.writer import DatabaseWriter


class Storage(NamedTuple):
    """The parts of a station that exist only if it uses its store."""

    writer: DatabaseWriter
    waiting: Callable[[], Mapping[str, int]]  # the number of undelivered alerts, by hook
    timetable: Timetable | None = None  # it reads no file
