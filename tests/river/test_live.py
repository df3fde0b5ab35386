"""The river in a running station: its store, a restart, and an old store."""

import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import monitor
from monitor.audio.source import ArraySource
from monitor.config.loading import from_table
from monitor.core.clock import Clock
from monitor.core.records import event_id
from monitor.pipeline.update import SourceInfo, Update
from monitor.river import keeping, live
from monitor.river.observing import observe
from monitor.river.rhythm import TIDE_S
from monitor.river.river import River
from monitor.store import database, events, passages, transactions
from monitor.store.schema import STEPS
from tests.river.rig import KM, START, Rig, seconds
from tests.servers import settings
from tests.station.scripted import blocks_of, updates_of, worker_for
from tests.support import RATE_HZ, ROOT, bore, of_type, wait_for

STORE = Path("store")


class Records(monitor.Output):
    """Keeps a station's records."""

    def __init__(self):
        self.all = []

    def write(self, update):
        self.all += update.records


def run_station(place):
    """One that hears a bore at this place, and stops."""
    settings('task = "bore"\n[store]\nfolder = "store"\n', places=[{"name": n, "km": km} for n, km in KM.items()])
    records = Records()
    monitor.run(ArraySource(place, bore(), RATE_HZ), outputs=[records], config="config.toml")
    return records.all


def restarted(rig, *, with_hearing=True):
    """A new rig that has only what the old one would have stored."""
    statements = list(keeping.RiverSaver(rig.river).statements(0))
    if not with_hearing:
        statements = [statement for statement in statements if "hearing" not in statement[0]]
    for record in rig.records:
        identity = event_id(record["bore"] + record["basis"], record)
        statements.append(events.statement(identity, START + seconds(record, "time"), record))
    with closing(database.connect(STORE)) as connection:
        assert transactions.commit(connection, statements) == []
        rig.river = River(rig.river.course, None)
        keeping.restore(rig.river, connection, "here", START + rig.now_s)
    for place in "ABCD":
        rig.river.add_microphone(place)
    return rig


def test_a_station_forecasts_and_stores_even_as_it_stops():
    records = run_station("b")
    assert len(of_type(records, "bore_alert")) == 1
    forecasts = of_type(records, "bore_forecast")
    assert [record["place"] for record in forecasts[-4:]] == ["Steps", "C", "D", "Town"]
    with database.opened(STORE) as connection:
        (passage,) = passages.between(connection)
        assert events.exists(connection, passage.id)
        assert len(list(passages.last_told(connection, ["bore_forecast"], 0))) == 4
        assert {span.place for span in passages.spans(connection)} == {"B"}
    assert passage.bore == forecasts[0]["bore"]
    assert passage.passage > passage.alert


def test_a_fault_in_tracking_is_told_and_stops_no_alert(monkeypatch):
    monkeypatch.setattr(River, "advance", lambda self, now: 1 / 0)
    records = run_station("B")
    assert len(of_type(records, "bore_alert")) == 1
    assert len(of_type(records, "river_failed")) == 1


def test_a_restart_in_mid_tide_repeats_nothing_and_forgets_nothing():
    unbroken = Rig().learn()
    unbroken.bore(0, 4.4, at="AB")
    rig = Rig().learn()
    rig.bore(0, 4.4, at="AB")
    assert restarted(rig).wait_until(1200) == []
    assert rig.view()["Town"].next.confirmed
    assert rig.river.tides_learnt == 4
    after = rig.hear("C", 2045)["Town"]
    expected = unbroken.hear("C", 2045)["Town"]
    for field in ("bore", "revision", "basis"):
        assert after[field] == expected[field]
    assert seconds(after) == pytest.approx(seconds(expected), abs=1)


def test_those_told_before_a_restart_get_the_withdrawal_and_it_stays():
    rig = Rig()
    told = rig.hear("A", 0)
    withdrawals = restarted(rig).wait_until(4500)
    assert {record["place"] for record in withdrawals} == set(told)
    shutil.rmtree(STORE)
    assert restarted(rig, with_hearing=False).wait_until(4600) == []
    assert rig.view()["Town"].next is None


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_store_is_migrated_and_its_bores_teach_unless_marked_wrong(version):
    STORE.mkdir()
    with closing(sqlite3.connect(STORE / database.NAME)) as old, old:
        for statement in (statement for step in STEPS[:version] for statement in step):
            old.execute(statement)
        old.execute(f"PRAGMA user_version = {version}")
        for tide, at_b_s, verdict in ((3, 1100, None), (2, 1100, "right"), (1, 600, "wrong")):
            for place, at_s in (("A", 0), ("B", at_b_s)):
                record = {"type": "bore", "source": place, "alert_s": 10, "passage_s": 70, "end_s": 99, "score": 0.9}
                old.execute(*events.statement(f"{place}{tide}", START - tide * TIDE_S + at_s - 60, record, verdict))
    rig = restarted(Rig())
    assert seconds(rig.hear("A", 0)["B"]) == pytest.approx(1100, abs=30)
    assert rig.river.tides_learnt == 2


def test_the_first_releases_store_has_its_passage():
    shutil.copytree(ROOT / "tests" / "release" / "stored" / "store", STORE)
    with database.opened(STORE) as connection:
        (passage,) = passages.latest(connection, "North Bank", 10, "bore")
    assert passage.passage - passage.alert == 6.5


def test_only_a_source_that_is_listening_to_live_audio_is_hearing():
    updates = updates_of(worker_for(blocks_of(bore()[: 5 * RATE_HZ])))
    update = replace(updates[-2], made=time.time(), age_s=3.0)
    (span,) = observe(update, "A", "here").spans
    assert span.until == pytest.approx(update.made - 3)
    assert span.until - span.since == pytest.approx(1, abs=0.1)
    for state in ("deaf", "masked", "lagging", "starting"):
        assert observe(replace(update, health=update.health._replace(state=state)), "A", "here").spans == []
    for provenance in ("history", "unconfirmed"):
        assert observe(replace(update, provenance=provenance), "A", "here").spans == []


def test_a_detection_keeps_how_late_its_alert_was_raised_across_its_closing_and_a_restart():
    rig = Rig()
    update = Update(SourceInfo("A", "bore"), "line", Clock(0.0), 110.0, age_s=40.0, made=START - 3600)
    alert = {"type": "bore_alert", "start_s": 80.0, "alert_s": 100.0, "score": 0.6}
    closing = alert | {"type": "bore", "passage_s": 105.0, "end_s": 110.0}
    for record in (alert, closing):
        observe(replace(update, records=[record]), "A", "here").give_to(rig.river)
    rig.advance()
    assert [one.late_s for one in restarted(rig).river.detections_at("A")] == [50]


def test_a_countdown_outlasts_the_setting_of_the_clock(monkeypatch):
    clock = SimpleNamespace(time=time.time)
    monkeypatch.setattr(live, "time", clock)
    config = from_table({"places": [{"name": "A", "km": 0}, {"name": "Town", "km": 9}]})
    river = live.LiveRiver(config, {"A": []}, lambda records, timeline: None, None)
    alert = {"type": "bore_alert", "start_s": 0.0, "alert_s": 0.0, "score": 0.9}
    with river.running():
        river.write(Update(SourceInfo("A", "bore"), "timeline", Clock(0), 0.0, [alert], made=time.time()))
        before = wait_for(lambda: river.view().places[1].next)
        clock.time = lambda: time.time() + 1e6
    assert river.view().places[1].next.arrival - before.arrival == pytest.approx(1e6, abs=live.CLOCK_STEP_S)
