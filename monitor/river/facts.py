"""What stations know and share: their detections, and when they could hear. Times are POSIX."""

from bisect import bisect_right
from typing import NamedTuple

from monitor.store.passages import Span

MAX_GAP_S = 15.0  # no bore slips through a break in the hearing that is this short


class Detection(NamedTuple):
    """One event at one microphone. It comes first with its alert, and again with its passage."""

    id: str
    place: str
    alert: float
    passage: float | None = None
    score: float = 1.0
    station: str | None = None  # the computer that heard it
    live: bool = True  # or else it is from a folder's history, which teaches and does not warn
    late_s: float = 0.0  # from the sound of its alert until that was raised, as when a folder delivers late

    @property
    def time(self) -> float:
        return self.alert if self.passage is None else self.passage

    def shifted(self, shift_s: float) -> "Detection":
        passage = None if self.passage is None else self.passage + shift_s
        return self._replace(alert=self.alert + shift_s, passage=passage)


class Hearing:
    """When each place's microphone could hear a bore. Spans may be added in any order, and more than once."""

    def __init__(self) -> None:
        self._spans: dict[str, list[Span]] = {}  # by place, in order and apart

    def add(self, span: Span) -> None:
        spans = self._spans.setdefault(span.place, [])
        stop = bisect_right(spans, span.until + MAX_GAP_S, key=lambda other: other.since)
        start = stop
        while start and spans[start - 1].until + MAX_GAP_S >= span.since:
            start -= 1
        joined = [span, *spans[start:stop]]
        spans[start:stop] = [Span(span.place, min(one.since for one in joined), max(one.until for one in joined))]

    def covers(self, place: str, since: float, until: float) -> bool:
        """Whether the place is known to have been hearing throughout."""
        spans = self._spans.get(place, ())
        after = bisect_right(spans, since, key=lambda span: span.since)
        return after > 0 and spans[after - 1].until >= until

    def spans(self, place: str) -> list[Span]:
        return list(self._spans.get(place, ()))

    def forget(self, before: float) -> None:
        for place, spans in self._spans.items():
            self._spans[place] = [span for span in spans if span.until >= before]
