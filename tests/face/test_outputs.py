"""Faces on the dashboard, and in rules, hooks, logs, the store and the report."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from monitor.alerts.examples import example_alert
from monitor.alerts.senders import homeassistant
from monitor.alerts.senders.base import Message
from monitor.alerts.wording import with_text
from monitor.config.loading import from_table
from monitor.core.errors import MonitorError, UsageError
from monitor.face import spec
from monitor.face.rules import condition_of, obstacle_to
from monitor.outputs.log import Log
from monitor.outputs.status import SourceStatus
from monitor.station import score_limit
from monitor.station.rules import RuleWatcher, check_can_fire
from monitor.station.uptime import Uptime
from tests.face.scores import BLACK, CAMERA, ORIGIN, WITH_VOICE, face, fused, picture
from tests.outputs.test_dashboard import screens
from tests.station.test_rules import rule_of
from tests.store.rows import store
from tests.support import wait_for
from tests.web.rig import running

MQTT = {"mqtt": "mqtt://127.0.0.1"}


def hook_of(**settings):
    return from_table({"hooks": [settings]}).hooks[0]


def test_the_dashboard_shows_a_face_its_absence_and_a_fault_without_any_sound():
    updates = [picture(number, face(number)) for number in range(11)]
    updates += [picture(number) for number in range(11, 30)]
    updates.append(picture(30, health=BLACK))
    _, seen, gone, lost = screens(updates, every=10)
    assert all(part in seen for part in ("● watching", "─ face in view", "+0.62", "+0.31", "timeline", "none yet"))
    assert "no face in view" in gone
    assert "+0.62" not in gone
    assert all(part in lost for part in ("● no picture", "The picture is black."))
    assert not any(part in seen + gone + lost for part in ("dBFS", "spectrogram", "dominance", "listening", "deaf"))


@pytest.mark.parametrize(("made_from", "words"), [("both", "voice and face"), ("face", "face alone")])
def test_the_dashboard_says_what_the_fused_track_is_made_from(made_from, words):
    [screen] = screens([picture(0, face(0), fused(0, made_from), source=WITH_VOICE)])
    assert all(part in screen for part in (words, "pleasure  +0.50", "dominance", "dBFS"))
    assert ("+0.40" in screen) == (made_from == "both")


@pytest.mark.parametrize("size", [(80, 24), (130, 38), (130, 39)])
def test_the_timeline_hides_no_measure_behind_another_or_behind_its_key(size):
    scores = {"pleasure": -1.0, "arousal": -1.0}
    *_, screen = screens([picture(number, face(number) | scores) for number in range(21)], size, every=20)
    (lowest_row,) = [row for row in screen.splitlines() if row.startswith("│−1")]
    assert lowest_row.split() == ["│−1", "●▲●▲●│"]


@pytest.mark.parametrize("size", [(1, 1), (12, 8), (30, 12)])
def test_the_dashboard_fits_a_tiny_terminal(size):
    [screen] = screens([picture(0, face(0), fused(0), source=WITH_VOICE)], size)
    assert max(map(len, screen.splitlines())) <= size[0]


@pytest.mark.parametrize(
    ("timeline", "fired"),
    [("sssss", [1.0]), ("ssnss", []), ("ss..s", [1.0]), ("ss" + "." * 11 + "ss", []), ("s" * 20, [1.0])],
)
def test_a_rule_holds_through_a_blink_and_fires_once(timeline, fired):
    """The mark is s for a smile, n for a neutral face, and a dot for none."""
    rule = rule_of(pleasure=[0.5, 1], hold_s=1)
    watcher = RuleWatcher(rule, condition_of(rule))
    records = []
    for number, mark in enumerate(timeline):
        seen = [] if mark == "." else [face(number, 0.62 if mark == "s" else 0.0)]
        records += watcher.review(picture(number, *seen))
    assert [(record["type"], record["alert_s"]) for record in records] == [("face_held", at_s) for at_s in fired]


@pytest.mark.parametrize(
    ("ranges", "fired"),
    [({"pleasure": [0.6, 1]}, []), ({"pleasure": [0.4, 0.6]}, ["face"]), ({"dominance": [0, 1]}, ["both"])],
)
def test_with_the_voice_a_rule_tests_the_fused_track_alone(ranges, fired):
    rule = rule_of(**ranges)
    update = picture(1, face(0), face(1), fused(0, "face"), fused(1), source=WITH_VOICE)
    assert [record["made_from"] for record in RuleWatcher(rule, condition_of(rule)).review(update)] == fired


@pytest.mark.parametrize("condition", [{"emotion": "happy"}, {"dominance": [0, 1]}, {"over_db": -20}])
def test_a_rule_that_a_camera_can_never_meet_is_pointed_out(condition, monkeypatch, caplog):
    monkeypatch.setattr(spec.SPEC, "rule_obstacle", lambda rule, task: obstacle_to(rule, has_sound=False))
    camera = {"desk": SimpleNamespace(name="face")}
    with pytest.raises(UsageError, match='can never be met on "desk"'):
        check_can_fire(rule_of(sources="desk", **condition), camera)
    check_can_fire(rule_of(**condition), camera | {"phone": SimpleNamespace(name="emotion")})
    check_can_fire(rule_of(pleasure=[0, 1], sources="desk"), camera)
    assert not caplog.text
    check_can_fire(rule_of(**condition), camera)
    assert "none of these sources" in caplog.text


@pytest.mark.parametrize("settings", [MQTT, {"command": ["true"]}, {"webhook": "http://127.0.0.1"}])
def test_a_hook_gets_scores_only_if_it_asks(settings):
    types = ("face", "fused", "uptime", "face_held")
    assert list(filter(hook_of(**settings).wants, types)) == ["face_held"]
    assert list(filter(hook_of(on="fused", **settings).wants, types)) == ["fused"]


@pytest.mark.parametrize(
    ("record_type", "language", "words"),
    [
        ("source_lost", "fr", "La caméra"),
        ("source_restored", "en", "Watching again"),
        ("face_held", "zh", "规则“smile”"),
    ],
)
def test_messages_suit_a_camera(record_type, language, words):
    alert = example_alert(record_type, from_table({}).site) | {"camera": True}
    assert words in with_text(Message(alert, hook_of(language=language, **MQTT).wording)).record["message"]


def test_home_assistant_gets_no_level_and_scores_only_if_the_hook_asks():
    statuses = {"desk": SourceStatus("face", "dBFS", has_sound=False, has_pictures=True)}

    def entities(hook):
        return [json.loads(text) for text in homeassistant.discovery("hut", "top", statuses, hook).values()]

    assert [entity["name"] for entity in entities(hook_of(**MQTT))] == ["desk problem"]
    _, pleasure, arousal = entities(hook_of(on="face", **MQTT))
    assert pleasure["state_topic"] == "top/sources/desk/face"
    assert arousal["value_template"] == "{{ value_json.arousal }}"
    assert "laeq" not in statuses["desk"].summary()


@pytest.mark.parametrize(("is_journal", "count"), [(True, 3), (False, 15)])
def test_the_journal_gets_one_face_a_second(is_journal, count, monkeypatch):
    with Path("out").open("w") as stream:
        status = os.fstat(stream.fileno())
        monkeypatch.setenv("JOURNAL_STREAM", f"{status.st_dev}:{status.st_ino if is_journal else 0}")
        log = Log(stream, levels=False)
        for number in range(15):
            log.write(picture(number, face(number)))
    assert len(Path("out").read_text().splitlines()) == count


@pytest.mark.parametrize(
    ("settings", "stored"), [({}, []), ({"emotion_scores": True}, []), ({"face_scores": True}, ["face"])]
)
def test_scores_are_stored_only_if_the_settings_ask(settings, stored, cli):
    with running(info=CAMERA._replace(name="bank"), store=settings) as rig:
        rig.hear(face(0) | {"source": "bank"})
        status = rig.get("/api/status").json()["sources"]["bank"]
    assert (status["camera"], status["sound"], "level_db" in status) == (True, False, False)
    assert [json.loads(line)["type"] for line in cli("events").out.splitlines() if '"bank"' in line] == stored


def test_scores_give_way_when_the_disk_is_short_of_room_and_the_station_says_so_once(monkeypatch, cli):
    disk = SimpleNamespace(free=900e6)
    monkeypatch.setattr(score_limit, "shutil", SimpleNamespace(disk_usage=lambda path: disk))
    monkeypatch.setattr(score_limit, "CHECK_S", 0)
    held = {"type": "face_held", "rule": "smile", "start_s": 0.0, "alert_s": 1.0, "pleasure": 0.6, "arousal": 0.3}

    def stored(record_type):
        return [json.loads(line) for line in cli("events", "--type", record_type).out.splitlines()]

    with running(info=CAMERA._replace(name="bank"), store={"face_scores": True}) as rig:
        for record in (face(0), face(1), held):
            rig.hear(record | {"source": "bank"})
        wait_for(lambda: stored("face_held"))
        disk.free = 1100e6
        rig.hear(face(5) | {"source": "bank"})
    assert [record["start_s"] for record in stored("face")] == [1.0]
    (failure,) = stored("store_failed")
    assert "less than 1000 MB free" in failure["reason"]


def test_there_is_no_setting_for_the_clips_of_a_task_that_keeps_none():
    assert from_table({"store": {"emotion_audio": True}}).store.keeps_audio("emotion")
    with pytest.raises(MonitorError, match="face_audio"):
        from_table({"store": {"face_audio": True}})


def test_the_report_has_a_cameras_uptime_and_its_tracks(cli):
    uptime = Uptime()
    minutes = []
    for number in range(600):
        minutes += uptime.review(picture(number, last=number == 599), is_deaf=number >= 450)
    assert [round(minute["watched_s"]) for minute in minutes] == [60, 30]
    records = [*minutes, face(0, 0.2), face(100, 0.4), fused(0, "face"), fused(100)]
    for number, record in enumerate(records):
        store(f"{number:012}", record | {"source": "<desk>"}, ORIGIN + record["start_s"])
    assert cli("report").status == 0
    page = Path("report.html").read_text()
    assert "Watching 75.0% of the time" in page
    assert "LAeq" not in page
    _, of_face, of_fused = page.split('<section class="track">')
    assert all(part in of_face for part in ("face · &lt;desk&gt;", "Mean pleasure +0.30, arousal +0.31.", "image/png"))
    assert "dominance +0.40" in of_fused
    assert cli("events", "--type", "level").out == ""
