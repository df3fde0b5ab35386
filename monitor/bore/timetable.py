"""Every place's predicted arrivals, for advance notice and for the report."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from monitor.bore.arrivals import Hints
from monitor.bore.settings import BoreSettings
from monitor.bore.tides import TideTable, stamp_of
from monitor.config.schema import Config
from monitor.core.errors import MonitorError
from monitor.outputs.timetable import Prediction

log = logging.getLogger(__name__)


class _PlaceTable:
    """One place's arrivals. While an edit of the file cannot be read, those from before it stay in use."""

    def __init__(self, place: str, path: Path, hints: Hints, tolerance_min: float, *, is_source: bool) -> None:
        self._place = place
        self._path = path
        self._hints = hints
        self._tolerance_min = tolerance_min
        self._is_source = is_source
        self._table: TideTable | None = None
        self._stamp: tuple[int, int] | None = None

    def between(self, since: float, until: float) -> list[Prediction]:
        stamp = stamp_of(self._path)
        if stamp != self._stamp:
            self._stamp = stamp
            self._read()
        table = self._table
        if table is None:
            return []
        arrivals = table.between(since, until)
        return [Prediction(self._place, at, *table.expectation(at)) for at in arrivals]

    def _read(self) -> None:
        """Read the file. A place without a microphone need not be in the table, unless it names a column."""
        try:
            table = TideTable.read(self._path, self._hints, self._tolerance_min)
        except MonitorError as error:
            if self._hints.column or self._is_source:
                log.warning('The tide table of "%s" cannot be read: %s', self._place, error)
            return
        is_its_own = self._is_source or (table.source is not None and table.source.is_named)
        self._table = table if is_its_own else None


class TideTimetable:
    """Each source has its detector's table. Any other place has the column or the rows that are named for it."""

    def __init__(self, config: Config, sources: Mapping[str, Config]) -> None:
        self._tables = []
        for name, its_config in sources.items():
            own = BoreSettings.of(its_config)
            if own.tides:
                hints = own.hints(its_config)
                self._tables.append(_PlaceTable(name, own.tides, hints, own.tide_tolerance_min, is_source=True))
        common = BoreSettings.of(config)
        source_names = {name.casefold() for name in sources}
        for place in config.places:
            if common.tides and place.name.casefold() not in source_names:
                hints = replace(common.hints(config), names=(place.name,), column=place.tide_column)
                table = _PlaceTable(place.name, common.tides, hints, common.tide_tolerance_min, is_source=False)
                self._tables.append(table)

    def between(self, since: float, until: float) -> list[Prediction]:
        found = [prediction for table in self._tables for prediction in table.between(since, until)]
        return sorted(found, key=lambda prediction: prediction.time)
