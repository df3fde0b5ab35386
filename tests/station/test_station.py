"""The station's own work: status, publishing, watching its threads, and stopping."""

import logging
import threading

import pytest

from monitor.audio.live.source import Disconnected
from monitor.config import loading
from monitor.outputs.output import Output
from monitor.station import heartbeat
from monitor.station import station as station_module
from monitor.station.building import open_station
from monitor.station.specs import source_specs
from monitor.station.station import Station
from tests.servers import APPEND, lines, settings
from tests.station.scripted import blocks_of, records_of, worker_for
from tests.support import noise, of_type, wait_for, write


class Collector(Output):
    """Keeps every update."""

    def __init__(self):
        self.updates = []

    def write(self, update):
        self.updates.append(update)

    def records(self, kind=None):
        return of_type(records_of(self.updates), kind)


def in_background(station):
    thread = threading.Thread(target=station.run, daemon=True)
    thread.start()
    return thread


def test_a_source_that_hangs_is_told_as_blocked_and_then_restored(monkeypatch):
    monkeypatch.setattr(station_module, "TICK_S", 0.01)
    hanging = threading.Event()
    released = threading.Event()

    def hang(source):
        hanging.set()
        released.wait()

    blocks = blocks_of(noise(6))
    station = Station([worker_for([*blocks[:3], hang, *blocks[3:]])])
    collector = Collector()
    station.subscribe(collector)
    thread = in_background(station)
    hanging.wait()
    assert station.status()["test"].health.state == "listening"
    monkeypatch.setattr(station_module, "BLOCKED_S", 0.05)
    (lost,) = wait_for(collector.records)
    assert lost["state"] == station.status()["test"].health.state == "blocked"
    monkeypatch.setattr(station_module, "BLOCKED_S", 1e9)
    released.set()
    thread.join()
    assert [record["type"] for record in collector.records()] == ["source_lost", "source_restored"]


def test_a_source_that_ends_beside_another_is_not_listening():
    released = threading.Event()
    ending = worker_for(blocks_of(noise(2)), name="pipe", end_reason="It has ended.")
    lasting = worker_for([*blocks_of(noise(2)), lambda source: released.wait()], name="camera")
    station = Station([ending, lasting])
    thread = in_background(station)

    def states():
        return {name: status.summary()["health"] for name, status in station.status().items()}

    wait_for(lambda: states() == {"pipe": "ended", "camera": "listening"})
    released.set()
    thread.join()


def test_a_crash_is_told_before_it_is_raised():
    def crash(source):
        raise ZeroDivisionError

    station = Station([worker_for([*blocks_of(noise(2)), crash])])
    collector = Collector()
    station.subscribe(collector)
    with pytest.raises(ZeroDivisionError):
        station.run()
    (lost,) = collector.records()
    assert lost["type"] == "source_lost"
    assert "ZeroDivisionError" in lost["reason"]


def test_a_published_record_reaches_an_output_that_subscribed_late():
    released = threading.Event()
    station = Station([worker_for([*blocks_of(noise(2)), lambda source: released.wait()])], "Yanguan")
    thread = in_background(station)
    wait_for(lambda: station.status()["test"].health.state == "listening")
    collector = Collector()
    station.subscribe(collector)
    station.publish({"type": "note", "reason": "Hello"})
    (note,) = wait_for(lambda: collector.records("note"))
    released.set()
    thread.join()
    assert note["source"] == "Yanguan"
    assert note["reason"] == "Hello"


def test_a_blocked_log_blocks_no_thread_of_the_station():
    released = threading.Event()
    said = []

    class Blocked(logging.Handler):
        def emit(self, record):
            released.wait()
            said.append(record.getMessage())

    class Release(Output):
        def write(self, update):
            if update.records:
                released.set()

    def complain(source):
        for number in range(3):
            logging.getLogger("monitor.test").warning("%d", number)

    logger = logging.getLogger("monitor")
    handler = Blocked()
    logger.addHandler(handler)
    try:
        station = Station([worker_for([complain, Disconnected("Unplugged.", 9)])])
        station.subscribe(Release())
        station.run()
        assert wait_for(lambda: len(said) == 3)
        assert handler in logger.handlers
    finally:
        logger.removeHandler(handler)


def test_the_heartbeat_comes_once_a_day_across_restarts(monkeypatch):
    monkeypatch.setattr(heartbeat, "SETTLING_S", 0)
    settings(
        'task = "bore"\n[site]\nheartbeat_at = "00:00"', hooks=[{"command": [*APPEND, "alerts"], "on": "heartbeat"}]
    )
    config = loading.load()
    for _ in range(2):
        with open_station(
            source_specs(config, [write("a.wav", noise(1))]), config, shown=False, stored=True
        ) as station:
            station.run()
    (beat,) = lines("alerts")
    assert list(beat["sources"]) == ["a.wav"]
