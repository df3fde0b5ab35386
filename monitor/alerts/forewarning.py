"""Each hook's own records of the bores that are on their way. It does no I/O, and has no clock."""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from monitor.alerts.notices import Notice, Notices, Told
from monitor.config.hooks import Hook
from monitor.config.schema import Site
from monitor.core.clock import Clock
from monitor.core.records import ALERT, FORECAST, WITHDRAWN, Record
from monitor.outputs.river_view import PlaceView, RiverView
from monitor.outputs.timetable import Prediction
from monitor.store import outbox
from monitor.store.outbox import Row
from monitor.store.transactions import Statement

RELAYED_S = 300.0  # another computer's alert that is older has been overtaken by its bore

log = logging.getLogger(__name__)


class Forewarning:
    """Makes the records for one hook, and the statements that let a later run know what it was told."""

    def __init__(self, hook: Hook, site: Site) -> None:
        self._hook = hook
        self._site = site
        self._clock = Clock(zone=site.timezone)
        self._notices = Notices(hook)
        self._relayed: dict[str, str] = {}  # by place: the id of its last alert

    def restore(self, rows: Iterable[Row]) -> None:
        for row in rows:
            try:
                told = Told(**json.loads(row.record or ""))
                self._notices.restore(told._replace(at=float(told.at), latest=float(told.latest)))
            except (ValueError, TypeError, AttributeError):
                log.warning('What "%s" was told of a bore is damaged, so it may be told again.', self._hook.label)

    def statements(self, now: float) -> list[Statement]:
        label = self._hook.label
        changed = self._notices.take_changes()
        saved = [outbox.stand(_row_id(told), label, told.at, json.dumps(told._asdict())) for told in changed]
        return saved + [outbox.delete(_row_id(told), label) for told in self._notices.forget(now)]

    def forecasts(self, view: RiverView, now: float) -> list[Record]:
        """The forecast records that the hook is due to get now."""
        notices = self._notices.of_forecasts(view, now)
        if not self._hook.gets_forecasts:
            return []
        notices.sort(key=lambda notice: notice.kind == "reminder")  # a message opens with what has changed
        return self._gathered(self._forecast(notice, view.clock_error_s, now) for notice in notices)

    def withdrawals(self, records: Iterable[Record], view: RiverView) -> list[Record]:
        """The river's withdrawals of forecasts that this hook was told, each with the arrival that it was told.

        The view is newer than the records, so a bore that stands in it has been heard again since.
        """
        standing = {bore.id for bore in view.bores}
        own = []
        for record in records:
            if record["bore"] in standing:
                continue
            told = self._notices.withdraw(record["bore"], record["place"])
            if told and self._hook.gets_updates:
                identity = self._identity(WITHDRAWN, told.bore, told.bore, told.place, told.notices)
                own.append(record | identity | {"arrival": self._to_second(told.arrival + view.clock_error_s)})
        return self._gathered(own)

    def predictions(self, coming: Sequence[Prediction], now: float) -> list[Record]:
        records = []
        for prediction in self._notices.of_predictions(coming, now):
            record = prediction.record(now, self._clock)
            event = _digest(prediction.place, round(prediction.time))
            records.append(record | self._identity(record["type"], event, event))
        return self._gathered(records)

    def relays(self, view: RiverView, own_sources: Collection[str], now: float) -> Iterator[tuple[Record, float]]:
        """Alerts from other computers' microphones at the places that the hook names, each with its POSIX time.

        A computer that has the same hook tells it of its own alerts.
        """
        for place in view.named(self._hook.chosen):
            alert = place.alert
            if alert is None or self._relayed.get(place.name) == alert.id:
                continue
            self._relayed[place.name] = alert.id
            is_told_anyway = self._hook.label in place.hooks or place.name.casefold() in map(str.casefold, own_sources)
            if not is_told_anyway and abs(now - alert.time) < RELAYED_S:
                yield self._relay(place, view.clock_error_s), alert.time

    def _relay(self, place: PlaceView, clock_error_s: float) -> Record:
        """The record of another computer's alert, with the id that its own station gave it."""
        assert place.alert
        return {
            "type": ALERT,
            "source": place.name,
            "time": self._clock.isoformat(place.alert.time + clock_error_s),
            "start_s": 0,
            "alert_s": 0,
            "score": place.alert.score,
            "id": f"{place.alert.id}-{ALERT}",
            "event": place.alert.id,
            "station": place.station or self._site.name,
        }

    def _forecast(self, notice: Notice, clock_error_s: float, now: float) -> Record:
        forecast = notice.forecast
        return {
            "type": FORECAST,
            "source": forecast.source,
            "time": self._clock.isoformat(now + clock_error_s),
            "start_s": 0,
            "bore": forecast.bore,
            "place": notice.place.name,
            "km": notice.place.km,
            "arrival": self._to_second(forecast.arrival + clock_error_s),
            "earliest": self._to_second(forecast.earliest + clock_error_s),
            "latest": self._to_second(forecast.latest + clock_error_s),
            "lead_s": round(forecast.arrival - now),
            "confirmed": forecast.confirmed,
            "revision": notice.number,
            "notice": notice.kind,
            "hearing": notice.place.hearing,
            **self._identity(FORECAST, forecast.bore, forecast.bore, notice.place.name, notice.number, notice.kind),
        }

    def _identity(self, record_type: str, event: str, *subject: object) -> Record:
        """A record's ids, which are the same on every computer that sends the hook this notice."""
        return {"id": f"{_digest(*subject)}-{record_type}", "event": event, "station": self._site.name}

    def _gathered(self, records: Iterable[Record]) -> list[Record]:
        """For a hook that reaches people, merge each bore's records into one, with the further places in `others`."""
        if not self._hook.gathers:
            return list(records)
        by_bore = defaultdict(list)
        for record in records:
            by_bore[record.get("bore")].append(record)
        return [first | {"others": others} for first, *others in by_bore.values()]

    def _to_second(self, posix: float) -> str:
        return self._clock.local(round(posix)).isoformat()


def _row_id(told: Told) -> str:
    return f"{_digest(told.bore, told.place.casefold())}-told"


def _digest(*subject: object) -> str:
    return hashlib.blake2s(json.dumps(subject).encode(), digest_size=6).hexdigest()
