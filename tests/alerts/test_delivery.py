"""Messages arrive, once and in order, and a hook that gives up says so."""

import io
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
import soundfile

from monitor.alerts import compression, dispatch, outbox, worker
from monitor.alerts.senders.base import Denied, Refused, TooLarge, Unavailable
from monitor.alerts.wording import in_words
from monitor.core.errors import MonitorError
from monitor.store import database, writer
from tests.alerts.rig import OFFICE, SIREN
from tests.support import wait_for

DOWN = Unavailable("the server cannot be reached")
WARDEN = OFFICE | {"name": "warden"}
NOISE = np.random.default_rng(0).normal(0, 0.05, 20 * 16000).astype(np.float32)


def sql(rig, statement):
    with closing(sqlite3.connect(rig.config.store.path / database.NAME)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("restarts", [False, True])
def test_after_an_outage_a_bore_goes_first_and_the_rest_keep_their_order(station, restarts):
    rig = station(OFFICE)
    rig["office"].fail(DOWN)
    for number, kind in enumerate(["source_lost", "heartbeat", "bore_missed", "bore_alert", "store_failed"]):
        rig.tell(kind, number)
    rig.wait(290, 10)
    assert len(rig["office"].tried) < 40
    rig["office"].mend()
    if restarts:
        rig.restart(86400)
    rig.wait(15)
    assert rig["office"].got("event") == ["3", "0", "1", "2", "4"]
    title, _ = in_words(rig["office"].messages[0])
    assert title.startswith("LATE by 24:04:50: Bore" if restarts else "LATE by 5:05: Bore")


def test_alerts_that_always_fail_hold_up_no_other(station):
    rig = station(OFFICE)
    rig["office"].fail(MonitorError("500"), lambda record: record["event"] < "5")
    for number in range(8):
        rig.tell("bore_missed", number)
    rig.wait(60)
    assert rig["office"].got("event") == ["5", "6", "7"]
    assert rig.dispatcher.waiting() == {"office": 5}


def test_a_bore_waits_neither_for_a_hanging_message_nor_for_a_pause(station):
    rig = station(OFFICE)
    rig["office"].fail(Unavailable("429", retry_after_s=100), lambda record: record["type"] == "heartbeat")
    rig.tell("heartbeat")
    rig.tell("bore_alert", "paused")
    rig.wait(99)
    assert [record["type"] for record in rig["office"].tried] == ["heartbeat", "bore_alert"]
    over = threading.Event()
    rig["office"].behave = lambda record: record["type"] == "heartbeat" and over.wait()
    rig.clock.advance(1)
    rig.dispatcher.tick()
    rig.tell("bore_alert", "hanging", settle=False)
    wait_for(lambda: rig["office"].got("event") == ["paused", "hanging"])
    over.set()


def test_a_bore_is_not_held_by_a_long_pause_that_another_message_was_given(station):
    rig = station(OFFICE)
    rig["office"].fail(Unavailable("429", retry_after_s=3600))
    rig.tell("heartbeat")
    rig["office"].fail(DOWN)
    rig.tell("bore_alert")
    rig["office"].mend()
    rig.wait(15)
    assert rig["office"].got() == ["bore_alert"]


def test_a_cooldown_outlasts_a_restart_and_an_expired_alert_is_dropped(station):
    rig = station(OFFICE | {"cooldown_s": 45, "expire_s": 600})
    for number, ago_s in enumerate([5000, 50, 40, 0]):
        rig.tell("bore_alert", number, ago_s=ago_s)
        rig.restart()
    assert rig["office"].got("event") == ["1", "3"]


def test_an_id_reaches_each_hook_once(station):
    rig = station(OFFICE, WARDEN, SIREN)
    rig["warden"].fail(DOWN)
    for crash in (False, True, False):
        rig.tell("bore_alert", "one")
        rig.tell("bore_alert", "one")
        rig.restart(crash=crash)
    rig["warden"].mend()
    rig.wait(15)
    assert rig["office"].got() == rig["warden"].got() == rig["siren"].got() == ["bore_alert"]


@pytest.mark.parametrize("restarts", [False, True])
def test_unconfirmed_audio_is_told_to_people_and_acted_on_once_it_proves_live(station, restarts):
    rig = station(OFFICE | {"cooldown_s": 600}, WARDEN | {"expire_s": 60}, SIREN)
    rig.tell("bore_alert", "one", ago_s=7200, confirmed=False)
    rig.tell("bore_alert", "one", ago_s=7200, confirmed=False)
    assert rig["siren"].tried == rig["warden"].tried == []
    for _ in range(2):
        if restarts:
            rig.restart()
        rig.tell("bore_alert", "one", ago_s=20)
    assert rig["siren"].got("late_s") == rig["warden"].got("late_s") == [20]
    first, second = rig["office"].messages
    assert first.record["unconfirmed"] is True
    assert in_words(first)[0].startswith("UNCONFIRMED: perhaps LATE by 2:00:00: Bore")
    assert second.is_confirmation
    assert in_words(second)[0].startswith("CONFIRMED")
    assert rig.published == []


def test_hooks_that_give_up_tell_each_other_once(station):
    rig = station(OFFICE, WARDEN, OFFICE | {"name": "third"})
    rig["office"].fail(Refused("the server answered 410"))
    rig["warden"].fail(Refused("the server answered 410"))
    for _ in range(5):
        rig.tell("bore_missed")
    rig.wait(7200, 600)
    assert sorted(filter(None, rig["third"].got("hook"))) == ["office", "warden"]
    assert "office" not in [record.get("hook") for record in rig["office"].tried]
    assert len(rig["office"].tried) == 6


@pytest.mark.parametrize(("failure", "told_early"), [(DOWN, False), (Denied("the server answered 401"), True)])
def test_a_hook_that_keeps_failing_is_reported_and_keeps_its_alerts(station, failure, told_early):
    rig = station(OFFICE, WARDEN)
    rig["office"].fail(failure)
    rig.tell("bore_alert")
    rig.wait(200, 20)
    assert bool(rig.published) == told_early
    rig.wait(1000, 20)
    rig["office"].mend()
    rig.wait(20)
    assert rig["warden"].got() == ["bore_alert", "hook_failed"]
    assert rig["office"].got() == ["bore_alert"]


def test_if_no_hook_asks_those_are_told_that_cannot_mistake_it_for_a_bore(station):
    only = {"on": "bore_alert"}
    rig = station(SIREN, SIREN | {"name": "lamp"}, OFFICE | only, {"name": "phone", "apprise": "json://x"} | only)
    rig["siren"].fail(Refused("no"))
    rig.tell("bore_alert")
    assert rig["phone"].got() == ["bore_alert", "hook_failed"]
    assert rig["lamp"].got() == rig["office"].got() == ["bore_alert"]


def test_giving_up_during_a_stop_is_still_told(station, monkeypatch):
    monkeypatch.setattr(dispatch, "CLOSING_S", 1e6)
    rig = station(OFFICE, WARDEN)
    rig.health("deaf")
    rig.health("restored")
    rig["office"].fail(Refused("410"))
    rig.stop()
    assert rig["warden"].got() == ["source_lost", "source_restored", "hook_failed"]


def test_a_full_queue_drops_the_least_important(station, monkeypatch):
    monkeypatch.setattr(worker, "MAX_WAITING", 3)
    rig = station(OFFICE)
    rig["office"].fail(DOWN)
    for number, kind in enumerate(["bore_alert", "source_lost", "heartbeat", "heartbeat", "bore_alert"]):
        rig.tell(kind, number)
    rig["office"].mend()
    rig.wait(15)
    assert sorted(rig["office"].got("event")) == ["0", "1", "4"]
    assert "are waiting" in rig.published[0]["reason"]


def test_the_table_stays_small_and_keeps_no_delivered_record(station, monkeypatch):
    monkeypatch.setattr(outbox, "REMEMBERED", 5)
    monkeypatch.setattr(outbox, "PRUNE_EVERY", 1)
    rig = station(OFFICE | {"on": ["bore_alert", "level"]})
    for _ in range(20):
        rig.tell("bore_alert")
        rig.tell("level")
    rig.stop()
    assert sql(rig, "SELECT record FROM outbox") == [(None,)] * 5


def test_a_damaged_row_costs_no_other(station):
    rig = station(OFFICE)
    rig["office"].fail(DOWN)
    for number in range(4):
        rig.tell("bore_missed", number)
    rig.stop()
    sql(rig, "UPDATE outbox SET record = '{' WHERE id LIKE '0%'")
    sql(rig, "UPDATE outbox SET record = '{}' WHERE id LIKE '1%'")
    sql(rig, "UPDATE outbox SET topic = '' WHERE id LIKE '2%'")
    rig["office"].mend()
    rig.restart()
    assert rig["office"].got("event") == ["3"]


def test_a_store_that_opens_late_brings_no_stale_health(station, monkeypatch):
    rig = station(OFFICE)
    rig["office"].fail(DOWN)
    rig.health("deaf")
    rig.tell("bore_missed")
    rig.stop()
    rig["office"].mend()

    def locked(*_, **__):
        raise MonitorError("locked")

    with monkeypatch.context() as patch:
        patch.setattr(database, "opened", locked)
        rig.start()
        rig.health("restored")
        rig.wait(10)
    rig.wait(1)
    assert rig["office"].got() == ["source_restored", "bore_missed"]


@pytest.mark.parametrize("fault", ["locked", "damaged"])
def test_a_restart_while_the_database_is_unusable_loses_and_repeats_no_alert(station, monkeypatch, fault):
    monkeypatch.setattr(writer, "RETRY_S", 0.01)
    rig = station(OFFICE)
    rig["office"].fail(DOWN)
    rig.tell("bore_alert", "sent")
    rig.stop()

    path = rig.config.store.path / database.NAME
    with closing(sqlite3.connect(path)) as other_program:
        other_program.execute("BEGIN EXCLUSIVE")
        rig["office"].mend()
        rig.start()
        rig.settle()
        rig["office"].fail(DOWN)
        rig.tell("bore_alert", "waiting")
        rig.stop()
        rig["office"].mend()
        if fault == "damaged":
            other_program.close()
            path.write_bytes(b"no database" * 1000)
        rig.restart()
        assert rig["office"].got("event") == ["sent", "waiting"]
        rig.stop()

    if fault == "damaged":
        path.unlink()
    rig.restart()
    assert rig["office"].got("event") == ["sent", "waiting"]


def test_a_clip_follows_its_alert_and_its_failure_repeats_nothing(station):
    rig = station(OFFICE | {"send_clip": True}, WARDEN)
    rig.keep_clip("one", NOISE)

    def refuse(mp3):
        raise DOWN

    rig["office"].behave_on_clip = refuse
    rig.tell("bore_alert", "one")
    rig.tell("heartbeat")
    assert rig["office"].got() == ["bore_alert", "heartbeat"]
    assert rig.dispatcher.waiting() == {"office": 0, "warden": 0}
    rig.stop()
    rig["office"].behave_on_clip = lambda mp3: None
    rig.restart()
    rig.restart()
    (mp3,) = rig["office"].clips
    assert soundfile.info(io.BytesIO(mp3)).duration == pytest.approx(20, abs=0.3)
    assert len(rig["office"].tried) == 2
    assert rig["warden"].clips == []


def test_a_clip_that_never_fits_is_given_up(station):
    rig = station(OFFICE | {"send_clip": True})
    rig.keep_clip("one", NOISE)

    def refuse(mp3):
        raise TooLarge("413")

    rig["office"].behave_on_clip = refuse
    rig.tell("bore_alert", "one")
    assert "the clip of bore_alert" in rig.published[0]["reason"]


@pytest.mark.parametrize("max_bytes", [compression.MIN_BYTES, 11_000, 21_000, 41_000, 61_000, 81_000])
def test_a_clip_is_compressed_to_fit_and_keeps_its_loudest_part(max_bytes):
    samples = NOISE / 50
    samples[14 * 16000 : 16 * 16000] *= 100
    mp3 = compression.compress(samples, max_bytes)
    assert 0.85 * max_bytes < len(mp3) <= max_bytes
    decoded, _ = soundfile.read(io.BytesIO(mp3))
    assert np.abs(decoded).max() > 0.1
