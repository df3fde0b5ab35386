from pathlib import Path

import pytest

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
