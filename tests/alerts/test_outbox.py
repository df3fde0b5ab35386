import time
from contextlib import contextmanager

import pytest

from monitor.alerts import delivery, outbox
from monitor.alerts.dispatch import Alert, AlertDispatcher
from monitor.alerts.message import message
from monitor.alerts.senders import Sender
from monitor.config import loading
from monitor.core.errors import MonitorError
from monitor.store.writer import DatabaseWriter
from tests.servers import settings
from tests.support import wait_for


class Fussy(Sender):
    def __init__(self):
        self.got, self.refused, self.accepts = [], [], lambda alert: True

    def send(self, alert, clip):
        if not self.accepts(alert):
            self.refused.append(alert)
            raise MonitorError("no")
        self.got.append(alert)


@pytest.fixture
def sender(monkeypatch):
    fussy = Fussy()
    monkeypatch.setattr(outbox, "sender_for", lambda *_: fussy)
    monkeypatch.setattr(delivery, "FIRST_RETRY_S", 0.01)
    monkeypatch.setattr(delivery, "LAST_RETRY_S", 0.05)
    return fussy


@contextmanager
def station(text="", **hook):
    settings(text, hooks=[{"command": ["x"], "on": ["bore_alert", "gap", "source_lost", "source_restored"]} | hook])
    config = loading.load()
    writer = DatabaseWriter(config.store.path)
    dispatcher = AlertDispatcher(config, writer, dict, print)

    def tell(kind, at_s, ago_s=0):
        record = {"type": kind, "source": "bank", "start_s": at_s, "score": 1, "id": f"{at_s}-{kind}", "station": "x"}
        dispatcher.dispatch([Alert(record, time.time() - ago_s)], lambda rows: writer.add(rows, 10))

    dispatcher.tell = tell
    writer.start()
    dispatcher.start()
    yield dispatcher
    dispatcher.close()
    writer.close()


def order(sender):
    return [alert["start_s"] for alert in sender.got]


def test_after_an_outage_a_bore_goes_first_and_the_rest_keep_their_order(sender):
    sender.accepts = lambda alert: False
    with station() as kept:
        for at_s, kind in enumerate(["source_lost", "source_restored", "gap", "bore_alert", "source_lost"]):
            kept.tell(kind, at_s, ago_s=700)
    sender.accepts = lambda alert: True
    with station():
        wait_for(lambda: len(sender.got) == 5)
    assert order(sender) == [3, 0, 1, 2, 4]
    assert message(sender.got[0])[0].startswith("LATE by 11:")


def test_alerts_that_always_fail_hold_up_no_other(sender):
    sender.accepts = lambda alert: alert["start_s"] > 2
    with station() as kept:
        for at_s in range(6):
            kept.tell("gap", at_s)
        wait_for(lambda: sorted(order(sender)) == [3, 4, 5])
        assert wait_for(lambda: sum(kept.waiting().values()) == 3)


def test_a_cooldown_outlasts_a_restart_and_an_expired_alert_is_dropped(sender):
    for at_s, ago_s in enumerate([5000, 50, 40, 0]):
        with station(cooldown_s=45, expire_s=600) as kept:
            kept.tell("bore_alert", at_s, ago_s)
    assert order(sender) == [1, 3]


@pytest.mark.parametrize(("flaps", "last"), [(5, [4]), (6, [])])
def test_a_cooldown_never_leaves_a_hook_with_the_wrong_state(sender, flaps, last):
    with station(cooldown_s=100) as kept:
        for at_s in range(flaps):
            kept.tell("source_restored" if at_s % 2 else "source_lost", at_s, ago_s=150 - at_s)
        kept.tick()
    assert order(sender) == [0, 1, *last]
