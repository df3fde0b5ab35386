"""Records and stored things for the store's tests."""

import stat
from pathlib import Path

from monitor.core.clock import Clock
from monitor.pipeline.levels import MEASURES
from monitor.store import database, events

STORE = Path(".data/monitor")  # the data folder of a test
NOON = 1_800_014_400.0  # 2027-01-15 12:00 UTC


def bore_alert(start_s=100.0):
    return {"type": "bore_alert", "source": "bank", "start_s": start_s, "alert_s": start_s + 10, "score": 0.9}


def bore(start_s=100.0, end_s=200.0):
    return bore_alert(start_s) | {"type": "bore", "passage_s": start_s + 15, "end_s": end_s}


def level(db=-50.0):
    head = {"type": "level", "source": "bank", "start_s": 0, "end_s": 60, "heard_s": 60, "unit": "dBFS", "thirds": {}}
    return head | dict.fromkeys(MEASURES, db)


def store(identity, record, posix=NOON, verdict=None):
    with database.opened(STORE, create=True) as connection:
        connection.execute(*events.statement(identity, posix, record, verdict))


def stored_events():
    with database.opened(STORE) as connection:
        return list(events.events(connection, STORE, events.Query(), Clock()))


def stored_ids():
    return sorted(event["id"] for event in stored_events())


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)
