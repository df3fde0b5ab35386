"""The river in the report and in CSV, from a store that is made by hand."""

import base64
import csv
import re
from pathlib import Path

import pytest

from monitor.core.clock import Clock
from monitor.outputs.report import figures, sounds
from monitor.outputs.report.river import plot
from monitor.store import clipfiles, database, events, passages
from monitor.store.passages import Passage, Span
from tests.servers import settings
from tests.store import rows
from tests.store.rows import NOON, STORE
from tests.support import noise

TIDE_S = 44_700
ODD = "=<b>$潮$"
KM = {"M": 0, "B": 3, ODD: 6, "Town": 9, "D": 12}  # a bore takes ten minutes from each to the next
MICROPHONES = [name for name in KM if name != "Town"]


def execute(*statements):
    with database.opened(STORE, create=True) as connection:
        for statement in statements:
            connection.execute(*statement)


def arrival(tide, place):
    return NOON + tide * TIDE_S + 200 * KM[place]


def iso(posix):
    return Clock().isoformat(posix)


def heard(tide, *places, confirmed=True, late_s=0.0):
    for place in places:
        time = arrival(tide, place)
        passage = Passage(f"{place}{tide}", place, KM[place], "x", time - 60, time, 0.9, True, f"b{tide}", confirmed)
        execute(passages.statement(passage._replace(late_s=late_s)))


def own_event(identity, place, passage, verdict=None):
    record = {"type": "bore", "source": place, "start_s": 0, "alert_s": 10, "passage_s": 70, "score": 0.9}
    rows.store(identity, record, passage - 60, verdict)


def forecast(tide, place, issued, *, error_s=0, revision=0, clock_error_s=0):
    due = arrival(tide, place) - error_s
    times = {"arrival": due, "earliest": due - 100, "latest": due + 100}
    record = {"type": "bore_forecast", "source": "M", "bore": f"b{tide}", "place": place, "km": KM[place]}
    record |= {name: iso(time + clock_error_s) for name, time in times.items()}
    rows.store(f"f{tide}{place}{revision}", record | {"lead_s": round(due - issued), "revision": revision}, issued)


@pytest.fixture
def river():
    """Four tides' time, in which B cannot hear during the second."""
    sources = [{"name": name, "source": "a/", "km": KM[name]} for name in MICROPHONES]
    settings(
        '[site]\ntimezone = "UTC"\n[bore]\ntides = "tides.csv"', sources=sources, places=[{"name": "Town", "km": 9}]
    )
    table = [",".join(iso(arrival(tide, place) - 300)[:19] for place in ("M", "Town")) for tide in range(3)]
    Path("tides.csv").write_text("\n".join(["M,Town", *table]))
    begins = NOON - TIDE_S / 2
    ends = begins + 4 * TIDE_S
    spans = [Span(name, begins, ends) for name in MICROPHONES if name != "B"]
    spans += [Span("B", begins, begins + TIDE_S), Span("B", begins + 2 * TIDE_S, ends)]
    execute(*map(passages.span_statement, spans))
    for posix in (begins, ends - 60):
        rows.store(f"level {posix}", rows.level() | {"source": "M"}, posix)


def sheets(cli, *arguments):
    result = cli("report", "--out", "river.csv", *arguments)
    assert result.status == 0, result.err
    return [
        list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))
        for name in ("river.csv", "river-places.csv")
    ]


def column(table, name):
    return [row[name] for row in table]


def test_a_warning_counts_from_when_the_alert_was_raised_and_not_from_its_sound(cli, river):
    heard(0, "M", late_s=45)
    heard(0, "B", late_s=300)
    tides, _ = sheets(cli)
    assert column(tides[:2], "warning_s") == ["15", ""]


def test_each_tides_predicted_forecast_and_observed_arrival(cli, river):
    heard(0, "M", "B", "D")
    for place in ("B", ODD, "Town", "D"):
        forecast(0, place, NOON - 60, error_s=-150)
    forecast(0, "D", NOON + 700, error_s=20, revision=1, clock_error_s=3600)
    heard(1, ODD, "D")
    tides, places = sheets(cli)

    first = tides[:5]
    assert column(first, "place") == ["M", "B", f"'{ODD}", "Town", "D"]
    assert column(first, "outcome") == ["heard", "heard", "missed", "no microphone", "heard"]
    assert column(first, "warning_s") == ["60", "660", "1260", "1860", "2460"]
    assert column(first, "prediction_error_s") == ["300", "", "", "", ""]
    assert column(first, "forecast_error_s") == ["", "-150", "", "", "20"]
    assert column(first, "in_range") == ["", "False", "", "", "True"]
    times = [first[3][name][11:19] for name in ("predicted", "first_notice", "forecast", "observed", "estimated")]
    assert times == ["12:25:00", "11:59:00", "12:32:30", "", "12:30:00"]
    assert column(tides[5:10], "outcome") == ["missed", "not hearing", "heard", "no microphone", "heard"]
    assert column(tides[10:], "outcome") == ["heard nowhere", "no microphone"]
    assert column(places, "missed") == ["1", "0", "1", "0", "0"]
    assert column(places, "unwarned") == ["1", "1", "0", "1", "0"]
    assert column(places, "uptime_percent") == ["100.0", "75.0", "100.0", "", "100.0"]
    assert column(sheets(cli, "--source", "town")[0], "place") == ["Town"] * 3


def test_false_alarms_are_told_from_bores(cli, river):
    heard(0, *MICROPHONES)
    heard(0.1, "B", ODD)  # two that fit by chance, just after a bore
    heard(0.3, "D", confirmed=False)
    heard(0.5, "M", confirmed=False)
    rows.store("w", {"type": "bore_withdrawn", "source": "M", "bore": "b0.5", "place": "B"}, arrival(0.6, "M"))
    heard(1, "M", confirmed=False)  # as the table predicted
    heard(1.5, "M", confirmed=False)
    own_event("M1.5", "M", arrival(1.5, "M"), "right")
    heard(3, *MICROPHONES)
    own_event("D3", "D", arrival(3, "D"), "wrong")
    tides, _ = sheets(cli)
    false_alarms = {row["event"]: row for row in tides if row["outcome"] == "false alarm"}
    assert list(false_alarms) == ["B0.1", f"'{ODD}0.1", "D0.3", "M0.5", "D3"]
    assert false_alarms["M0.5"]["withdrawn"]
    assert {row["bore"] for row in tides if row["outcome"] == "heard"} == {"b0", "b1", "b1.5", "b3"}


@pytest.mark.parametrize(("tide", "places"), [(0.1, ["B", "D"]), (0.52, ["M", "B"]), (-0.03, ["M"])])
def test_a_tide_has_one_bore_even_if_a_station_missed_it(cli, river, tide, places):
    heard(0, "M", "B", ODD)
    heard(tide, *places, confirmed=len(places) > 1)
    tides, _ = sheets(cli)
    assert [row["place"] for row in tides if row["outcome"] == "false alarm"] == places


def test_a_bore_that_the_tracker_lost_halfway_is_one_tide(cli, river):
    heard(0, "M", "B")
    heard(0.001, ODD, "D")
    assert column(sheets(cli)[0][:5], "outcome").count("heard") == 4


def test_events_from_before_the_river_and_missed_ones_join_their_tide(cli, river):
    own_event("a", "M", arrival(0, "M"))
    own_event("d", "d", arrival(0, "D"))
    rows.store("m", {"type": "bore", "source": "B", "start_s": 0.0}, arrival(0, "B"), "missed")
    tide = sheets(cli)[0][:5]
    assert column(tide, "event") == ["a", "m", "", "", "d"]
    assert (tide[1]["outcome"], tide[1]["observed"][11:16]) == ("missed", "12:10")


def test_a_bore_that_is_on_its_way_has_not_been_missed(cli, river):
    heard(0, "M", "B")
    execute(("UPDATE hearing SET until = min(until, ?)", [NOON + 900]))
    tides, _ = sheets(cli, "--until", "2027-01-15 12:15")
    assert column(tides, "outcome") == ["heard", "heard", "awaited", "no microphone", "awaited"]


def test_the_page_leads_with_the_river_and_names_stay_text(cli, river, monkeypatch):
    monkeypatch.setattr(figures, "levels", lambda *_: b"")
    heard(0, "M", "B", "D")
    forecast(0, "Town", NOON - 60)
    assert cli("report").status == 0
    page = Path("report.html").read_text()
    assert re.findall("<h2>(.*?)<", page)[0] == "The river"
    assert "<b>" not in page
    assert all(words in page for words in ("1 miss(es)", "12:30, issued 11:59", "about 31 min", "75.0%"))
    assert "bore forecast" not in page
    plots = [base64.b64decode(data).decode() for data in re.findall(r'svg\+xml;base64,([^"]*)', page)]
    assert ["=&lt;b&gt;$潮$, 6 km" in one for one in plots] == [True, True]


def test_the_page_stays_small_unless_it_is_to_be_whole(cli, river, monkeypatch):
    for module, name in [(figures, "levels"), (plot, "fronts"), (plot, "calendar")]:
        monkeypatch.setattr(module, name, lambda *_: b"")
    monkeypatch.setattr(sounds, "MAX_PICTURES", 3)
    monkeypatch.setattr(sounds, "PLAYERS_BYTES", 13_000)  # for two
    for tide in (0, 0.3, 1, 2, 3):
        own_event(f"e{10 * tide:.0f}", "M", arrival(tide, "M"), None if tide == 0.3 else "right")
        clipfiles.write(clipfiles.path_for(STORE, arrival(tide, "M"), f"e{10 * tide:.0f}"), noise(2))

    def with_players(*arguments):
        assert cli("report", *arguments).status == 0
        page = Path("report.html").read_text()
        assert len(re.findall(r'id="e\d+"', page)) == 5
        return [part[: part.index('"')] for part in page.split('class="event" id="')[1:] if "<audio" in part]

    assert with_players() == ["e30", "e3"]
    assert len(with_players("--whole")) == 5


def test_a_station_without_a_river_has_no_csv(cli):
    execute(events.statement("b", NOON, rows.bore()))
    assert cli("report", "--out", "a.csv").refused(2, "km", "monitor events")
