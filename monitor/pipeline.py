"""One source through one task. Files, devices and the demo all go this way."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from monitor.audio.source import Source
from monitor.errors import MonitorError
from monitor.task import Detector, Record, moment_s
from monitor.windows import Gap, Heard, Piece, Windower


@dataclass
class Update:
    """All that one block brought about."""

    pipeline: "Pipeline"
    position_s: float
    records: list[Record] = field(default_factory=list)
    readings: list[Any] = field(default_factory=list)
    heard: list[Heard] = field(default_factory=list)
    last: bool = False


class Pipeline:
    def __init__(self, source: Source, detector: Detector, *, hop_s: float = 1.0, channel: int = 0) -> None:
        self.source, self.detector, self.task = source, detector, detector.start(source)
        self._windower = Windower(self.task.front, source, hop_s, channel)

    def clock(self, at_s: float) -> datetime | None:
        started = self.source.started
        return started and datetime.fromtimestamp(started.timestamp() + at_s, started.tzinfo)

    def updates(self) -> Iterator[Update]:
        """Read the source to its end. If it fails, open events are closed and `source_lost` is recorded first."""
        try:
            for block in self.source.blocks():
                yield self._digest(self._windower.push(block))
        except MonitorError as error:
            yield self._finish({"type": "source_lost", "start_s": self._windower.position_s, "reason": str(error)})
            raise
        yield self._finish()

    def _finish(self, *farewell: Record) -> Update:
        update = self._digest(self._windower.finish())
        update.records += map(self._stamp, [*self.task.finish(update.position_s), *farewell])
        update.last = True
        return update

    def _digest(self, pieces: Iterable[Piece]) -> Update:
        update = Update(self, 0)
        for piece in pieces:
            if isinstance(piece, Heard):
                if not piece.mono.lost.all():  # hours of gap must not pile up here
                    update.heard.append(piece)
            elif isinstance(piece, Gap):
                update.records.append(self._stamp({"type": "gap", **piece._asdict()}))
            else:
                records, readings = self.task.judge(piece)
                update.records += map(self._stamp, records)
                update.readings += readings
        update.position_s = self._windower.position_s
        return update

    def _stamp(self, record: Record) -> Record:
        stamped = {"type": record["type"], "source": self.source.name}
        if time := self.clock(moment_s(record)):
            stamped["time"] = time.isoformat(timespec="milliseconds")
        return stamped | {key: round(value, 3) if key.endswith("_s") else value for key, value in record.items()}
