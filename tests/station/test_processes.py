"""The station as a process among others: a second station, a closed terminal, and readers that have stopped."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.servers import APPEND, lines, settings, stop
from tests.support import MONITOR, RATE_HZ, bore, noise, pcm, piped, wait_for, wav_header

APPROACH = wav_header() + pcm(bore()[: 110 * RATE_HZ])
EVERYTHING = ["bore_alert", "bore", "source_lost"]


def hearing(processes, content, **options):
    station = processes.station("-", "--task", "bore", stdin=subprocess.PIPE, **options)
    station.stdin.write(content)
    station.stdin.flush()
    return station


def test_a_second_station_with_hooks_is_refused_and_one_without_only_watches(processes, cli):
    settings(hooks=[{"command": [*APPEND, "alerts"]}])
    station = hearing(processes, APPROACH)
    wait_for(lambda: lines("alerts"))
    assert piped(APPROACH, "--task", "bore").refused(1, "Another station", "store.folder")

    Path("plain.toml").touch()
    watcher = piped(APPROACH, "--task", "bore", "--config", "plain.toml")
    assert len(watcher.records("bore_alert")) == 1
    assert "only watches" in watcher.err
    stop(station)
    assert len(lines("alerts")) == 1
    assert len(cli("events", "--type", "bore").records()) == 1


def test_doctor_gives_the_health_of_the_running_station(processes, cli):
    station = hearing(processes, wav_header() + pcm(noise(2)))
    (lost,) = wait_for(lambda: lines("out", "source_lost"))
    assert wait_for(lambda: lost["reason"] in cli("doctor", "-").out)
    assert station.poll() is None


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="this system has no SIGHUP")
def test_a_hang_up_closes_the_event_and_tells_people(processes):
    settings(hooks=[{"command": [*APPEND, "alerts"], "on": EVERYTHING}])
    station = hearing(processes, APPROACH, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_for(lambda: lines("alerts"))
    station.send_signal(signal.SIGHUP)
    assert station.wait(60) == 0
    assert len(lines("out", "bore")) == len(lines("alerts", "bore")) == 1
    assert "terminal was closed" in lines("alerts", "source_lost")[-1]["reason"]


def test_a_full_stderr_stops_neither_retries_nor_the_exit(processes, receiver):
    settings(hooks=[{"webhook": f"http://{receiver.address}/a", "on": "bore_alert"}])
    receiver.status = 503
    unread, full = os.pipe()
    os.set_blocking(full, False)
    os.write(full, bytes(1 << 20))
    os.set_blocking(full, True)
    station = processes.start(*MONITOR, "run", "-", "--task", "bore", stdin=subprocess.PIPE, stderr=full)
    station.stdin.write(APPROACH)
    station.stdin.flush()
    wait_for(lambda: receiver.refused)
    receiver.status = 200
    wait_for(receiver.alerts)
    station.terminate()
    assert station.wait(60) == 0
    os.close(unread)
    os.close(full)
