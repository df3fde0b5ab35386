from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest

from monitor.audio.live.source import Disconnected
from monitor.bore.arrivals import Hints
from monitor.bore.processor import BoreTask
from monitor.bore.tide_watch import TideWatch
from monitor.bore.tides import TideTable
from monitor.core.clock import Clock
from monitor.learn import modelfile
from tests.station.scripted import ORIGIN, blocks_of, records_of, types_of, updates_of, worker_for
from tests.support import bore, noise, write

NAME = "20270321_140000.wav"


def analyze(cli, name, *times):
    Path("config.toml").write_text(
        '[site]\ntimezone = "Asia/Shanghai"\n[bore]\ntides = "t.csv"\ntide_tolerance_min = 2'
    )
    Path("t.csv").write_text("arrival\n" + "\n".join(f"2027-03-21 {time}" for time in times))
    return cli("analyze", name, "--task", "bore")


@pytest.mark.parametrize(("time", "expected"), [("14:02", True), ("18:00", False), ("09:00", False)])
def test_an_event_is_marked_and_never_hidden(cli, time, expected):
    records = analyze(cli, write(NAME, bore()), time).records()
    assert [(record["type"], record["expected"]) for record in records] == [
        ("bore_alert", expected),
        ("bore", expected),
    ]
    assert records[0]["time"].startswith("2027-03-21T14:0")
    assert records[0].get("predicted") == ("2027-03-21T14:02:00+08:00" if expected else None)


@pytest.mark.parametrize("level", [0.05, 0], ids=["quiet", "deaf"])
def test_an_arrival_that_passes_unheard_is_missed_once(cli, level):
    (record,) = analyze(cli, write(NAME, noise(300, level=level)), "13:00", "14:01", "14:04", "20:00").records()
    assert (record["type"], record["start_s"], record["predicted"]) == ("bore_missed", 60, "2027-03-21T14:01:00+08:00")


def test_a_recording_without_a_time_is_still_analysed(cli):
    result = analyze(cli, write("a.wav", bore()), "14:02")
    assert [record.get("expected") for record in result.records()] == [None, None]
    assert "a.wav" in result.err
    assert "tide table" in result.err


def watching(*arrivals_s, tolerance_s=300):
    """The bore task with a table of arrivals at these seconds."""
    return with_table(TideTable([ORIGIN + at_s for at_s in arrivals_s], tolerance_s))


def with_table(table):
    return BoreTask(modelfile.load(modelfile.shipped_path("bore")), tides=table)


def test_a_predicted_bore_is_missed_while_the_source_is_lost():
    outage = [Disconnected("Unplugged.", for_s) for for_s in (1, 1100, 1300, 1400)]
    updates = updates_of(worker_for(outage, watching(900, 1e6)))
    assert [types_of([update]) for update in updates] == [["source_lost"], ["bore_unwatched"], ["bore_missed"], [], []]


@pytest.mark.parametrize("arrival_s", [125, 180])
def test_an_early_alert_for_a_bore_that_passes_within_the_tolerance_is_expected(arrival_s):
    samples = np.concatenate([bore(), np.tile(bore()[:160_000], 9)])
    records = records_of(updates_of(worker_for(blocks_of(samples), watching(arrival_s, 1e6, tolerance_s=60))))
    assert records[0]["alert_s"] < 120
    assert [(record["type"], record["expected"]) for record in records] == [("bore_alert", True), ("bore", True)]


@pytest.mark.parametrize("step_days", [20, -20])
def test_a_step_of_the_clock_misses_no_tide_and_later_ones_still_count(step_days):
    def step(source):
        source.origin += step_days * 86400

    task = watching(*sorted([*range(-2_000_000, 2_000_000, 44_700), step_days * 86400 + 30]), tolerance_s=60)
    blocks = blocks_of(noise(100))
    (missed,) = records_of(updates_of(worker_for([*blocks[:10], step, *blocks[10:]], task)))
    assert missed["type"] == "bore_missed"
    assert missed["start_s"] == 30


def test_a_table_that_has_run_out_is_told_and_an_edit_is_taken_up():
    table = Path("t.csv")
    table.write_text("arrival\n2027-03-01 14:00")
    task = with_table(TideTable.read(table, Hints(UTC), 1))
    blocks = blocks_of(noise(150))
    events = [
        *blocks[:20],
        lambda source: table.write_text("arrival\nsoon"),
        *blocks[20:40],
        lambda source: table.write_text("arrival\n2027-03-21 00:01\n2027-04-01 00:00"),
        *blocks[40:],
    ]
    ran_out, unreadable, missed = records_of(updates_of(worker_for(events, task)))
    assert ran_out["type"] == unreadable["type"] == "tides_unusable"
    assert "ran out on 2027-03-01" in ran_out["reason"]
    assert "stays in use" in unreadable["reason"]
    assert missed["predicted"] == "2027-03-21T00:01:00+00:00"


@pytest.mark.parametrize(("year", "verdict"), [(2020, "FAIL"), (2099, "ok")])
def test_doctor_checks_that_the_table_has_not_run_out(cli, year, verdict):
    Path("t.csv").write_text(f"arrival\n{year}-03-01 14:00")
    result = cli("doctor", write("a.wav", noise(3)), "--task", "bore", "--tides", "t.csv")
    assert result.out.splitlines()[-1].split()[:3] == [verdict, "tide", "table"]
    assert result.status == (verdict == "FAIL")


def test_doctor_tells_how_each_source_reads_the_table(cli):
    write("a.wav", noise(3))
    Path("t.csv").write_text("Times in GMT\nDate,High water,Newnham,Over\n2099-08-14,09:00,08:05,09:20")
    Path("config.toml").write_text(
        'task = "bore"\n[site]\ntimezone = "Asia/Shanghai"\n[bore]\ntides = "t.csv"\n'
        '[[sources]]\nname = "Newnham"\nsource = "a.wav"\n'
        '[[sources]]\nname = "The bridge"\nsource = "a.wav"\ntide_column = "Over"\n'
        '[[sources]]\nname = "Elsewhere"\nsource = "a.wav"\n'
    )
    lines = cli("doctor").out.splitlines()
    newnham, bridge = [set(line.split("; ")) for line in lines if "tide table" in line]
    assert newnham > {'column "Newnham"', "next 2099-08-14 16:05:00+08:00", "zone UTC, stated in line 1"}
    assert bridge > {'column "Over"', "last 2099-08-14 17:20:00+08:00", 'not used: "High water"'}
    (failure,) = [line for line in lines if line.startswith("FAIL")]
    assert "Elsewhere: " in failure
    assert "tide_column" in failure


def test_a_range_is_due_from_its_start_and_missed_only_after_its_end():
    Path("t.csv").write_text("2027-03-21 12:00-13:00")
    watch = TideWatch(TideTable.read(Path("t.csv"), Hints(UTC), 5))
    noon = datetime(2027, 3, 21, 12, tzinfo=UTC).timestamp()
    clock = Clock(noon, UTC)
    assert watch.expectations(noon) == [(noon - 300, noon + 3900)]
    missed = {now_s: watch.review([], now_s, clock) for now_s in range(0, 4200, 60)}
    assert [(now_s, record["end_s"]) for now_s, records in missed.items() for record in records] == [(3960, 3900)]

    alert = {"alert_s": 0.0, "passage_s": 30.0}
    watch.review([alert], 4200, clock)
    assert alert["predicted"] == "2027-03-21T12:30:00+00:00"
