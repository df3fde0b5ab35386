"""Made-up alerts, for trying hooks."""

from __future__ import annotations

import secrets
import time
from typing import TYPE_CHECKING

from monitor.core.clock import Clock
from monitor.core.records import FORECAST, PREDICTED, UNWATCHED, WITHDRAWN, Record, all_types, type_of

if TYPE_CHECKING:
    from monitor.config.hooks import Hook
    from monitor.config.schema import Site

LEAD_S = 1800
SPREAD_S = 300  # either side of the arrival
_TIMED = (FORECAST, WITHDRAWN, PREDICTED, UNWATCHED)


def example_types() -> list[str]:
    return ["test", *(row.name for row in all_types() if row.example), *_TIMED]


def example_alert(record_type: str, site: Site) -> Record:
    """A test alert, with the fields that a real one of its type would have."""
    now = time.time()
    clock = Clock(zone=site.timezone)
    event = secrets.token_hex(6)
    fields = type_of({"type": record_type}).example or {"reason": "This is a test of monitor's alerts"}
    if record_type in _TIMED:
        fields = _timed_fields(record_type, event, site.name, round(now), clock)
    return {
        "type": record_type,
        "source": site.name,
        "start_s": 0.0,
        **fields,
        "test": True,
        "time": clock.isoformat(now),
        "id": f"{event}-{record_type}",
        "event": event,
        "station": site.name,
        "late_s": 0.0,
    }


def at_own_place(alert: Record, hook: Hook) -> Record:
    """The alert, moved to the first place or source that the hook names, if it names any."""
    names = hook.places or hook.sources
    if not names:
        return alert
    placed = alert | {"place": names[0]} if "place" in alert else alert
    return placed if "bore" in alert else placed | {"source": names[0]}


def _timed_fields(record_type: str, bore: str, place: str, now: float, clock: Clock) -> Record:
    arrival = clock.local(now + LEAD_S).isoformat()
    if record_type == UNWATCHED:
        return {"predicted": arrival, "state": "disconnected", "reason": "The source is lost"}
    if record_type == WITHDRAWN:
        return {"bore": bore, "place": place, "km": 0.0, "arrival": arrival, "still_due": None}
    fields = {
        "place": place,
        "earliest": clock.local(now + LEAD_S - SPREAD_S).isoformat(),
        "latest": clock.local(now + LEAD_S + SPREAD_S).isoformat(),
        "lead_s": LEAD_S,
    }
    if record_type == PREDICTED:
        return fields | {"predicted": arrival}
    return fields | {"bore": bore, "km": 0.0, "arrival": arrival, "confirmed": True, "revision": 0, "notice": "first"}
