"""The river, its alerts and the predicted arrivals as JSON."""

from collections.abc import Collection, Iterable, Iterator

from monitor.config.hooks import LAST_CALL_S
from monitor.core.clock import Clock
from monitor.core.records import ALERT, FORECAST, Record, event_id
from monitor.outputs.river_view import POSSIBLE, BoreView, Forecast, PlaceView, RiverView
from monitor.outputs.timetable import Prediction


def river_status(view: RiverView, clock: Clock, now: float) -> Record:
    corrected = _corrected(clock, view)
    return {
        "connected": view.connected,
        "tides_learnt": view.tides_learnt,
        "places": [_place(place, corrected) for place in view.places],
        "bores": [_bore(bore, corrected, now) for bore in view.bores],
    }


def last_calls(view: RiverView, clock: Clock, now: float) -> Iterator[Record]:
    """The forecasts of a bore that may come within minutes. Each is a new event when a nearer station hears it."""
    corrected = _corrected(clock, view)
    for place in view.places:
        for forecast in place.forecasts:
            is_near = forecast.earliest - LAST_CALL_S <= now <= forecast.latest
            if not is_near or forecast.chance < POSSIBLE:
                continue
            record = {"type": FORECAST, "place": place.name, "hearing": place.hearing, "time": _time(now, corrected)}
            event = event_id(f"{forecast.bore} {forecast.source}", record | {"start_s": 0.0})
            yield record | _forecast(forecast, corrected) | {"id": f"{event}-{FORECAST}", "event": event}


def heard_elsewhere(view: RiverView, clock: Clock, own_sources: Collection[str]) -> Iterator[tuple[Record, float]]:
    """The last alert of each of the other computers' microphones, with its POSIX time. It keeps its own id."""
    corrected = _corrected(clock, view)
    own = {name.casefold() for name in own_sources}
    for place in view.places:
        alert = place.alert
        if alert and place.station and place.name.casefold() not in own:
            where = {"source": place.name, "place": place.name, "station": place.station}
            ids = {"id": f"{alert.id}-{ALERT}", "event": alert.id}
            record = {"type": ALERT, **where, "time": _time(alert.time, corrected), "score": alert.score, **ids}
            yield record, alert.time


def next_predicted(predictions: Iterable[Prediction], clock: Clock, now: float) -> list[Record]:
    """Each place's first whose range has not gone by. `predictions` are in order of time."""
    firsts: dict[str, Record] = {}
    for one in predictions:
        if one.latest >= now and one.place not in firsts:
            times = {name: clock.isoformat(getattr(one, name)) for name in ("time", "earliest", "latest")}
            firsts[one.place] = {"place": one.place, **times}
    return list(firsts.values())


def _corrected(clock: Clock, view: RiverView) -> Clock:
    """A clock that adds this computer's error to a time, as the river's records do."""
    return Clock(view.clock_error_s, clock.zone)


def _time(posix: float, clock: Clock) -> str:
    return clock.isoformat(clock.posix(posix))


def _place(place: PlaceView, clock: Clock) -> Record:
    return {
        "name": place.name,
        "km": place.km,
        "hearing": place.hearing,
        "station": place.station,
        "passed": None if place.passed is None else _time(place.passed, clock),
        "forecasts": [_forecast(forecast, clock) for forecast in place.forecasts],
    }


def _forecast(forecast: Forecast, clock: Clock) -> Record:
    times = {name: _time(getattr(forecast, name), clock) for name in ("arrival", "earliest", "latest")}
    evidence = {"source": forecast.source, "confirmed": forecast.confirmed, "chance": round(forecast.chance, 3)}
    return {"bore": forecast.bore, **times, **evidence}


def _bore(bore: BoreView, clock: Clock, now: float) -> Record:
    path = [{"time": _time(point.time, clock), "km": point.km} for point in bore.path]
    return {"id": bore.id, "confirmed": bore.confirmed, "front_km": round(bore.front_km(now), 3), "path": path}
