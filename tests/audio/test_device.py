"""The command, through the real PortAudio, listening to a PulseAudio null sink of its own."""

import json
import os
import signal
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import pytest

from tests.servers import APPEND, lines, need, stop
from tests.support import MONITOR, Result, detect, mean_pad, speech, wait_for, write


@pytest.fixture
def start_server(monkeypatch, processes):
    need("pulseaudio")
    with tempfile.TemporaryDirectory() as folder:  # short, as a socket's path must be
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("HOME", folder)
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/s")
        monkeypatch.setenv("PULSE_SOURCE", "mic.monitor")

        def start():
            Path(folder, "s").unlink(missing_ok=True)
            process = processes.start(
                "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes",
                "-L", f"module-native-protocol-unix socket={folder}/s auth-anonymous=1",
                "-L", "module-null-sink sink_name=mic rate=16000 channels=1 format=s16le norewinds=1",
            )  # fmt: skip
            wait_for(lambda: b"mic" in subprocess.run(["pactl", "list", "short", "sinks"], capture_output=True).stdout)
            return process

        yield start
        processes.close()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def listen(server, processes):
    return partial(processes.station, "pulse")


printed = partial(lines, "out")


def play(samples):
    return subprocess.Popen(["paplay", "-d", "mic", write("played.wav", samples)])


def run(*arguments):
    done = subprocess.run([*MONITOR, *arguments], capture_output=True, text=True, timeout=120)
    return Result(done.returncode, done.stdout, done.stderr)


def test_speech_into_a_microphone_gives_pad_records(listen):
    samples, began = speech()[: 14 * 16000], datetime.now(UTC)
    process = listen("--task", "emotion")
    play(samples).wait()
    wait_for(lambda: len(printed("pad")) >= 8)  # while it runs, so each line was flushed
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert {record["source"] for record in printed()} == {"pulse"}
    assert began < datetime.fromisoformat(printed()[0]["time"]) < datetime.now(UTC)
    assert mean_pad(printed()) == pytest.approx(mean_pad(detect("emotion", samples)), abs=0.15)


@pytest.mark.parametrize(("buffer_s", "stall_s"), [(2, 6), (60, 15)], ids=["our ring", "the server's queue"])
def test_an_overrun_is_reported_as_a_gap(listen, buffer_s, stall_s):
    Path("config.toml").write_text(f"[audio]\nbuffer_s = {buffer_s}\n")
    process = listen("--task", "bore", start_new_session=True)
    os.killpg(process.pid, signal.SIGSTOP)
    time.sleep(stall_s)
    os.killpg(process.pid, signal.SIGCONT)
    assert wait_for(lambda: printed("gap"))[0]["end_s"] > 1


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_dead_sound_server_is_reported_and_reconnected(server, start_server, listen, fate):
    Path("config.toml").write_text("[[hooks]]\ncommand = " + json.dumps([*APPEND, "alerts"]))
    process = listen(write("other.wav", [*speech()] * 5), "--task", "emotion")
    server.send_signal(fate)
    wait_for(lambda: lines("alerts", "source_lost"))
    start_server() if fate == signal.SIGKILL else server.send_signal(signal.SIGCONT)
    wait_for(lambda: lines("alerts", "source_restored"))
    began = datetime.now(UTC)
    play(speech()[: 6 * 16000]).wait()
    heard = wait_for(lambda: [pad for pad in printed("pad") if pad["source"] == "pulse"])
    stop(process)
    assert began - timedelta(seconds=2) < datetime.fromisoformat(heard[0]["time"]) < datetime.now(UTC)
    assert [alert["type"] for alert in lines("alerts") if alert["type"] != "heartbeat"] == [
        "source_lost",
        "source_restored",
    ]
    assert {record["type"] for record in printed() if record["source"] == "other.wav"} == {"pad"}


def test_a_missing_device_is_waited_for_when_a_hook_can_tell(start_server, processes):
    Path("config.toml").write_text("[[hooks]]\ncommand = " + json.dumps([*APPEND, "alerts"]))
    processes.station("pulse", "--task", "bore")
    assert "No input device" in wait_for(lambda: lines("alerts", "source_lost"))[0]["reason"]
    start_server()
    wait_for(lambda: lines("alerts", "source_restored"))


def test_devices_and_doctor(server):
    assert "pulse" in run("devices").out
    assert run("run", "zoom", "--task", "bore").refused(1, '"zoom"', "Found:", "pulse")
    silent = run("doctor", "pulse")
    assert silent.status == 1
    assert "Unmute" in silent.out.splitlines()[-1]
    for gain, status, words in ((1, 0, "dBFS"), (300, 1, "gain down")):
        player = play((speech()[20_000:] * gain).clip(-1, 1))
        result = run("doctor", "pulse")
        player.kill()
        player.wait()
        assert (result.status, words in result.out.splitlines()[-1]) == (status, True)
