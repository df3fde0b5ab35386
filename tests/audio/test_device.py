"""The command, through the real PortAudio, listening to a PulseAudio null sink of its own."""

import ctypes.util
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support import MONITOR, Result, detect, mean_pad, of_type, speech, wait_for, write


@pytest.fixture
def server(monkeypatch):
    if not (shutil.which("pulseaudio") and ctypes.util.find_library("portaudio")):
        (pytest.fail if os.environ.get("MONITOR_TEST_DEVICES") else pytest.skip)(
            "PulseAudio or PortAudio is not installed"
        )
    with tempfile.TemporaryDirectory() as folder:  # short, as a socket's path must be
        settings = {
            "HOME": folder,
            "XDG_RUNTIME_DIR": folder,
            "PULSE_SERVER": f"unix:{folder}/s",
            "PULSE_SOURCE": "mic.monitor",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        process = subprocess.Popen([
            "pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes",
            "-L", f"module-native-protocol-unix socket={folder}/s auth-anonymous=1",
            "-L", "module-null-sink sink_name=mic rate=16000 channels=1 format=s16le norewinds=1",
        ], stderr=subprocess.DEVNULL)  # fmt: skip
        try:
            wait_for(
                lambda: (
                    "mic" in subprocess.run(["pactl", "list", "short", "sinks"], capture_output=True, text=True).stdout
                )
            )
            yield process
        finally:
            process.kill()
            process.wait()


@pytest.fixture
def listen(server):
    processes = []

    def start(*arguments):
        with Path("out").open("w") as out, Path("err").open("w") as err:
            processes.append(subprocess.Popen([*MONITOR, "run", "pulse", *arguments], stdout=out, stderr=err))
        wait_for(lambda: "Listening" in Path("err").read_text() or processes[-1].poll() is not None)
        assert processes[-1].poll() is None, Path("err").read_text()
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def printed(kind=None):
    return of_type([json.loads(line) for line in Path("out").read_text().split("\n")[:-1]], kind)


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
    process = listen("--task", "bore")
    process.send_signal(signal.SIGSTOP)
    time.sleep(stall_s)
    process.send_signal(signal.SIGCONT)
    assert wait_for(lambda: printed("gap"))[0]["end_s"] > 1


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_dead_sound_server_does_not_go_unnoticed(server, listen, fate):
    process = listen("--task", "bore")
    server.send_signal(fate)
    assert process.wait(60) == 1
    assert len(printed("source_lost")) == 1
    assert "stopped delivering audio" in Path("err").read_text().splitlines()[-1]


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
