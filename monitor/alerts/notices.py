"""When one hook is told of a bore that is on its way, and what it has been told. It does no I/O and has no clock."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from monitor.config.hooks import LAST_CALL_S, Hook
from monitor.core.records import PREDICTED
from monitor.outputs.river_view import LIKELY, POSSIBLE, Forecast, PlaceView, RiverView
from monitor.outputs.timetable import Prediction

Kind = Literal["first", "earlier", "later", "reminder"]

# A change is large if it is at least this many seconds, and this share of the notice that was given.
EARLIER_S = 120.0
EARLIER_SHARE = 0.2
LATER_S = 300.0
LATER_SHARE = 0.3

SPACING_S = 300.0  # at least, from a notice to word of a change, unless the bore will now come before its told range
MERGE_S = 120.0  # a notice stands for a reminder that would follow within this
STALE_S = 600.0  # people who were warned this long before the last lead began may have come back
SAME_PREDICTION_S = 900.0  # a tide table that is edited by less is not told again
ONE_TIDE_S = 4 * 3600.0  # a table's arrivals that follow within this are the same bore, further up
KEPT_S = 12 * 3600.0  # after its range, for which a forecast can still be withdrawn
TABLE = "table"  # the ids that stand for a table's predictions begin with this


class Told(NamedTuple):
    """The last that the hook was told of one bore at one place. Times are POSIX."""

    bore: str
    place: str
    at: float
    arrival: float
    earliest: float
    latest: float
    lead_s: float = math.inf  # the shortest of the hook's leads that this has served
    notices: int = 1  # so far
    is_withdrawn: bool = False


class Notice(NamedTuple):
    """A forecast that the hook is to get now."""

    kind: Kind
    number: int  # 0 for the first of this bore at this place
    place: PlaceView
    forecast: Forecast


class Notices:
    """Chooses one hook's forecasts and predictions. Whatever a method returns is recorded as told."""

    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        self._told: dict[str, dict[str, Told]] = {}  # by place, and then by bore
        self._changed: list[Told] = []

    def restore(self, told: Told) -> None:
        """Load what an earlier run told the hook, unless this run has told it something newer."""
        self._at(told.place).setdefault(told.bore, told)

    def take_changes(self) -> list[Told]:
        """Return and forget the entries that have changed since the last call, which the store lacks."""
        changed = self._changed
        self._changed = []
        return changed

    def forget(self, now: float) -> list[Told]:
        """Drop and return the entries that are long past, or that were told before the clock was set back."""
        all_told = [told for by_bore in self._told.values() for told in by_bore.values()]
        old = [told for told in all_told if not told.at - KEPT_S < now < told.latest + KEPT_S]
        for told in old:
            del self._at(told.place)[told.bore]
        return old

    def of_forecasts(self, view: RiverView, now: float) -> list[Notice]:
        """The notices that are due, by place. If places share a message, a change at one updates them all."""
        standing = list(self._standing(view, now))
        kinds = [self._kind(place, forecast, now) for place, forecast in standing]
        changed = {one.bore for (_, one), kind in zip(standing, kinds, strict=True) if kind in ("earlier", "later")}
        notices = []
        for (place, forecast), kind in zip(standing, kinds, strict=True):
            if self._hook.gathers and forecast.bore in changed and self._believed(place.name, forecast.bore):
                kind = kind or "reminder"
            if kind:
                notices.append(self._tell(kind, place, forecast, now))
        return notices

    def withdraw(self, bore: str, place: str) -> Told | None:
        """The forecast to take back, if the hook believes in one."""
        told = self._believed(place, bore)
        if told:
            self._note(told._replace(is_withdrawn=True))
        return told

    def of_predictions(self, predictions: Iterable[Prediction], now: float) -> list[Prediction]:
        """Those of the predictions, in order of time, that are due. A shared message gets their whole tide."""
        if not self._hook.wants(PREDICTED):
            return []
        due: list[Prediction] = []
        for one in predictions:
            is_time = now >= one.earliest - 60 * self._hook.tide_notice_min
            is_same_tide = self._hook.gathers and bool(due) and one.time - due[0].time < ONE_TIDE_S
            if (is_time or is_same_tide) and now < one.time and self._is_news(one):
                self._note(Told(f"{TABLE} {one.time:.0f}", one.place, now, one.time, one.earliest, one.latest))
                due.append(one)
        return due

    def _at(self, place: str) -> dict[str, Told]:
        return self._told.setdefault(place.casefold(), {})

    def _believed(self, place: str, bore: str) -> Told | None:
        told = self._at(place).get(bore)
        return None if told is None or told.is_withdrawn else told

    def _note(self, told: Told) -> None:
        self._at(told.place)[told.bore] = told
        self._changed.append(told)

    def _standing(self, view: RiverView, now: float) -> Iterator[tuple[PlaceView, Forecast]]:
        """The forecasts that the hook may be told, or has been."""
        for place in view.named(self._hook.chosen) if self._hook.chosen else view.places:
            forecasts = place.forecasts if place.forecasts and self._hook.is_for(place.name) else ()
            for forecast in forecasts:
                is_told = self._believed(place.name, forecast.bore) or self._is_credible(place, forecast, now)
                if is_told and now <= forecast.latest:
                    yield place, forecast

    def _is_credible(self, place: PlaceView, forecast: Forecast, now: float) -> bool:
        """Whether the bore is likely enough to tell. The bar is lower for a last call where no microphone listens."""
        if self._hook.only_confirmed is False:
            return True
        if self._hook.only_confirmed and not forecast.confirmed:
            return False
        is_last_warning = place.hearing != "listening" and forecast.earliest - now <= LAST_CALL_S
        return forecast.chance >= (POSSIBLE if is_last_warning else LIKELY)

    def _kind(self, place: PlaceView, forecast: Forecast, now: float) -> Kind | None:
        """The kind of notice that the hook is due to get now, or None."""
        leads_s = self._leads_s(place)
        reached_s = _shortest_reached(leads_s, forecast.earliest - now)
        told = self._believed(place.name, forecast.bore)
        if told is None:
            return None if reached_s is None else "first"
        if self._hook.gets_updates and (change := self._change(told, forecast, now)):
            return change
        if reached_s is None:
            return None
        if reached_s < told.lead_s:
            return "reminder"
        # The bore has been delayed, or its range is so wide that the last warning came long before it.
        for time in (forecast.earliest, forecast.arrival):
            if told.at + STALE_S < time - min(leads_s) <= now:
                return "reminder"
        return None

    def _change(self, told: Told, forecast: Forecast, now: float) -> Kind | None:
        notice_s = told.arrival - told.at
        earlier_s = told.arrival - forecast.arrival
        if earlier_s >= EARLIER_S and forecast.arrival < told.earliest:
            return "earlier"
        is_spaced = abs(now - told.at) >= max(SPACING_S, self._hook.cooldown_s)
        if is_spaced and earlier_s >= max(EARLIER_S, EARLIER_SHARE * notice_s):
            return "earlier"
        if is_spaced and -earlier_s >= max(LATER_S, LATER_SHARE * notice_s):
            return "later"
        return None

    def _tell(self, kind: Kind, place: PlaceView, forecast: Forecast, now: float) -> Notice:
        before = self._at(place.name).get(forecast.bore)
        number = before.notices if before else 0
        served_s = _shortest_reached(self._leads_s(place), forecast.earliest - now - MERGE_S)
        told = Told(
            bore=forecast.bore,
            place=place.name,
            at=now,
            arrival=forecast.arrival,
            earliest=forecast.earliest,
            latest=forecast.latest,
            lead_s=math.inf if served_s is None else served_s,
            notices=number + 1,
        )
        self._note(told)
        return Notice(kind, number, place, forecast)

    def _leads_s(self, place: PlaceView) -> Sequence[float]:
        return self._hook.leads_s(can_hear=place.hearing == "listening")

    def _is_news(self, prediction: Prediction) -> bool:
        """Whether the hook has had neither this prediction nor a forecast of its bore, which is more exact."""
        if not self._hook.is_for(prediction.place):
            return False
        for told in self._at(prediction.place).values():
            if told.bore.startswith(TABLE):
                if abs(told.arrival - prediction.time) < SAME_PREDICTION_S:
                    return False
            elif not told.is_withdrawn and prediction.earliest <= told.arrival <= prediction.latest:
                return False
        return True


def _shortest_reached(leads_s: Sequence[float], left_s: float) -> float | None:
    return min((lead_s for lead_s in leads_s if lead_s >= left_s), default=None)
