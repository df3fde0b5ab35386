import threading
from datetime import UTC, datetime

import numpy as np
import pytest

from monitor.audio.live import reconnecting
from monitor.audio.live.reconnecting import ReconnectingSource
from monitor.audio.live.source import Connected, Disconnected
from monitor.audio.source import ArraySource, Block
from monitor.bore.processor import BoreTask
from monitor.bore.tides import TideTable
from monitor.config.schema import Rule
from monitor.core.clock import Clock
from monitor.learn import modelfile
from monitor.pipeline.levels import Scale
from monitor.pipeline.pipeline import Pipeline, Update, replay
from monitor.station.health import GATED_AFTER_S, Health
from monitor.station.rules import Watcher
from monitor.station.source_worker import SourceWorker
from tests.support import bore, detector, noise, of_type, speech


def observed(observer, *parts, task="bore"):
    updates = replay(ArraySource("test", np.concatenate(parts), 16000, 8000), detector(task), observers=[observer])
    return [record for update in updates for record in update.records if record["type"] not in ("gap", "pad")]


@pytest.mark.parametrize(
    ("fault", "words"),
    [(noise(60) * 0, "silence"), (noise(60) * 0 + 0.3, "stuck"), (noise(60, level=3).clip(-1, 1), "clipping"),
     (noise(60) * np.nan, "not numbers"), (noise(60) * (np.arange(960_000) % 160_000 < 9), "silence")],
    ids=["silent", "stuck", "clipping", "garbage", "clicking"],
)  # fmt: skip
def test_deafness_is_told_once_and_so_is_its_end(fault, words):
    lost, restored = observed(Health(), noise(5), fault, noise(5))
    assert (lost["state"], words in lost["reason"], restored["type"]) == ("deaf", True, "source_restored")
    assert 30 < lost["start_s"] < 45 < 65 < restored["start_s"] < 69


def test_a_noise_gate_a_quiet_night_and_a_test_tone_are_not_deaf():
    gated = [speech()[20_000:80_000], noise(120) * 0] * 3
    assert observed(Health(GATED_AFTER_S), *gated, task="emotion") == []
    assert observed(Health(), noise(60, level=2e-5), np.sin(np.arange(960_000) * np.pi / 8, dtype="f") / 2) == []


class Script:
    origin = datetime(2027, 3, 21, tzinfo=UTC).timestamp()

    def __init__(self, *pieces):
        self.events = lambda: iter(pieces)


def through_feed(*pieces):
    health = Health()
    feed = SourceWorker(Script(*pieces), Pipeline("test", detector("bore"), Clock(), observers=[health]), health)
    return [record for update in feed.updates() for record in update.records]


@pytest.mark.parametrize("cut_s", [30, 100])
def test_a_short_outage_neither_hides_nor_repeats_a_bore(cut_s):
    before, after = bore()[: cut_s * 16000, None], bore()[(cut_s + 5) * 16000 :, None]
    outage = [Disconnected("unplugged", 1), Disconnected("unplugged", 4), Connected(16000, 1, cut_s + 5)]
    records = through_feed(Connected(16000, 1, 0), Block(0, before), *outage, Block(0, after))
    assert sorted(record["type"] for record in records) == [
        "bore",
        "bore_alert",
        "gap",
        "source_lost",
        "source_restored",
    ]
    assert of_type(records, "bore")[0]["passage_s"] == pytest.approx(125, abs=10)


def test_a_long_outage_closes_the_event():
    records = through_feed(
        Connected(16000, 1, 0),
        Block(0, bore()[: 110 * 16000, None]),
        Disconnected("x", 9),
        Disconnected("x", 200),
        Disconnected("x", 201),
    )
    assert [record["type"] for record in records] == ["bore_alert", "source_lost", "bore"]


class Flaky:
    """A capture that delivers so many seconds, each taking `pace` of the fake clock."""

    rate_hz, channels, failure = 100, 1, None

    def __init__(self, clock, seconds, pace=1.0):
        self._clock, self._left, self._pace, self._at = clock, seconds, pace, 0

    def read(self, timeout_s):
        if self._at >= self._left:
            raise EOFError
        self._clock["steady"] += self._pace
        self._at += 1
        self.origin_s = self._clock["steady"] - self._at
        return Block(100 * (self._at - 1), np.zeros((100, 1), "f"))

    stop = stalled = lambda self: None


@pytest.fixture
def clock(monkeypatch):
    now = {"steady": 50.0, "offset": 1e9}
    monkeypatch.setattr(reconnecting, "steady_clock", lambda: now["steady"])
    monkeypatch.setattr(reconnecting, "time", type("time", (), {"time": lambda: now["steady"] + now["offset"]}))

    class Instant(threading.Event):
        def wait(self, seconds):
            now["steady"] += seconds

    monkeypatch.setattr(reconnecting, "threading", type("threading", (), {"Event": Instant}))
    return now


def test_the_back_off_runs_from_one_second_to_ten_and_resets(clock):
    lengths, times = iter([0] * 7 + [3, 0, 0, 1]), []
    watched = ReconnectingSource(lambda: times.append(clock["steady"]) or Flaky(clock, next(lengths)))
    watched.start()
    for _ in watched.events():
        if len(times) == 11:
            break
    assert np.diff(times).tolist() == [1, 2, 4, 8, 10, 10, 10, 3 + 1, 2, 4]


def test_clock_times_stay_true_across_drift_gaps_and_a_step(clock):
    lengths, errors = iter([5000, 0, 0, 5000]), []
    watched = ReconnectingSource(lambda: Flaky(clock, next(lengths), pace=1.0005))
    watched.start()
    for piece in watched.events():
        if isinstance(piece, Connected):
            at_s = piece.at_s
        elif isinstance(piece, Block):
            errors.append(watched.origin + at_s + piece.start / 100 + 1 - clock["steady"] - clock["offset"])
            clock["offset"] += 3600 * (len(errors) == 2500)
            if len(errors) == 10_000:
                break
    assert np.abs(errors).max() < 0.01
    assert at_s == pytest.approx(5000 + 7, abs=0.1)


def test_a_level_rule_holds_and_cools_down():
    rule = Watcher(Rule(name="loud", over_db=74, hold_s=3, cooldown_s=10), Scale(94))
    quiet, loud = noise(4, level=0.01), noise(25, level=0.2)
    records = observed(rule, quiet, loud[:32000], quiet, loud)
    assert [(record["start_s"], record["alert_s"]) for record in records] == [(10, 13), (10, 23), (10, 33)]
    assert (records[0]["level_db"], records[0]["unit"]) == (pytest.approx(80, abs=1), "dB")


@pytest.mark.parametrize(
    ("timeline", "fired"),
    [("aaaaaa", [5]), ("aanaaa", []), ("aa..aa", [6]), ("aa.....aa", []), ("aaqaaaa", [8]), ("a" * 15, [5, 15])],
)
def test_an_emotion_rule(timeline, fired):
    rule = Watcher(Rule(name="anger", emotion="Anger", arousal=[0.5, 1], hold_s=5, cooldown_s=10), Scale())
    pads = [
        {"type": "pad", "start_s": at, "end_s": at + 2, "emotion": "neutral" if mark == "n" else "angry",
         "pleasure": 0, "arousal": 0.1 if mark == "q" else 0.8, "dominance": 0}
        for at, mark in enumerate(timeline) if mark != "."
    ]  # fmt: skip
    assert [record["alert_s"] for record in rule(Update(None, 0, pads))] == fired


def test_a_predicted_bore_is_missed_while_the_source_is_lost():
    watching = BoreTask(modelfile.load(modelfile.shipped_path("bore")), tides=TideTable([Script.origin + 900], 300))
    health, pieces = Health(), [Disconnected("x", for_s) for for_s in (1, 1100, 1300, 1400)]
    feed = SourceWorker(Script(*pieces), Pipeline("test", watching, Clock(Script.origin), observers=[health]), health)
    told = [[record["type"] for record in update.records] for update in feed.updates()]
    assert told == [["source_lost"], [], ["bore_missed"], [], []]
