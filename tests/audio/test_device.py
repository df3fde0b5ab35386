"""Devices through the real PortAudio, listening to a PulseAudio null sink of their own."""

import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from monitor.audio.live import device, pulse
from monitor.audio.live.reconnecting import ReconnectingSource
from monitor.audio.live.schedule import BlockSchedule
from monitor.audio.live.source import Connected, Disconnected
from tests.servers import APPEND, lines, need, settings, stop
from tests.support import MONITOR, Result, detect, mean_pad, speech, wait_for, write

HEALTH_HOOK = {"command": [*APPEND, "alerts"], "on": ["source_lost", "source_restored"]}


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
    samples = speech()[: 14 * 16000]
    began = datetime.now(UTC)
    process = listen("--task", "emotion")
    play(samples).wait()
    wait_for(lambda: len(printed("pad")) >= 8)  # while it runs, so each line was flushed
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert {record["source"] for record in printed()} == {"pulse"}
    assert began < datetime.fromisoformat(printed()[0]["time"]) < datetime.now(UTC)
    assert mean_pad(printed()) == pytest.approx(mean_pad(detect("emotion", samples)), abs=0.15)


@pytest.mark.parametrize("place", ["our ring", "the server's queue"])
def test_an_overrun_is_reported_as_a_gap(server, place):
    in_ring = place == "our ring"
    # The server queues 4 MB, which 32 channels fill within a second.
    capture = device.Device("pulse", "pulse", 32, BlockSchedule(), buffer_s=1 if in_ring else 30)
    with ExitStack() as stack:
        stack.callback(capture.stop)
        capture.start()
        capture.wait(90)
        first = capture.read(90)
        end = first.start + len(first.samples)
        if in_ring:
            wait_for(lambda: capture._position > end + 2.5 * capture.rate_hz)
        else:
            capture._child.send_signal(signal.SIGSTOP)
            time.sleep(3)
            capture._child.send_signal(signal.SIGCONT)
        missing = 0
        while missing < capture.rate_hz:
            block = capture.read(90)
            missing += block.start - end
            end = block.start + len(block.samples)
            assert end < 120 * capture.rate_hz, "no gap came"


def pactl(*arguments):
    return subprocess.run(["pactl", *arguments], capture_output=True, text=True, check=True).stdout.strip()


def test_an_unplugged_microphone_is_not_replaced_by_another(server, monkeypatch):
    monkeypatch.setattr(device, "ROUTE_CHECK_S", 0.1)
    monkeypatch.delenv("PULSE_SOURCE")
    plug_in = partial(pactl, "load-module", "module-null-sink", "sink_name=usb", "norewinds=1")
    module = plug_in()
    pactl("set-default-source", "usb.monitor")
    source = ReconnectingSource(lambda: device.Device("pulse", "pulse", 0, BlockSchedule(), 60), timeout_s=60)
    source.start()
    with closing(source.events()) as events:
        next(event for event in events if isinstance(event, Connected))
        wait_for(lambda: source.capture._server_source)
        pactl("unload-module", module)
        pactl("set-default-source", "mic.monitor")
        lost = next(event for event in islice(events, 500) if isinstance(event, Disconnected))
        assert "usb.monitor, is gone" in lost.reason
        assert next(events).reason == lost.reason  # after another try
        plug_in()
        next(event for event in events if isinstance(event, Connected))
        route = int(pactl("list", "short", "source-outputs").split()[1])
        assert pulse.sources()[route] == "usb.monitor"


def test_a_frozen_sound_server_is_reported_and_reconnected(server):
    source = ReconnectingSource(lambda: device.Device("pulse", "pulse", 0, BlockSchedule(), 60), timeout_s=1)
    source.start()
    with closing(source.events()) as events:
        next(event for event in events if isinstance(event, Connected))
        server.send_signal(signal.SIGSTOP)
        lost = next(event for event in events if isinstance(event, Disconnected))
        assert "stopped delivering audio" in lost.reason
        server.send_signal(signal.SIGCONT)
        assert next(event for event in islice(events, 500) if isinstance(event, Connected)).at_s > 1


def test_a_dead_sound_server_is_reported_and_reconnected(server, start_server, listen):
    settings(hooks=[HEALTH_HOOK])
    process = listen(write("other.wav", [*speech()] * 5), "--task", "emotion")
    server.kill()
    wait_for(lambda: lines("alerts", "source_lost"))
    start_server()
    wait_for(lambda: printed("source_restored"))
    began = datetime.now(UTC)
    play(speech()[: 6 * 16000]).wait()
    heard = wait_for(lambda: [pad for pad in printed("pad") if pad["source"] == "pulse"])
    stop(process)
    assert began - timedelta(seconds=2) < datetime.fromisoformat(heard[0]["time"]) < datetime.now(UTC)
    assert [alert["type"] for alert in lines("alerts")] == ["source_lost", "source_restored"]
    assert {record["type"] for record in printed() if record["source"] == "other.wav"} == {"pad"}


def test_a_missing_device_is_waited_for_when_a_hook_can_tell(start_server, processes):
    settings(hooks=[HEALTH_HOOK])
    processes.station("pulse", "--task", "bore")
    assert "No input device" in wait_for(lambda: lines("alerts", "source_lost"))[0]["reason"]
    start_server()
    wait_for(lambda: lines("out", "source_restored"))


def test_devices_and_doctor(server):
    assert "pulse" in run("devices").out
    assert run("run", "zoom", "--task", "bore").refused(1, '"zoom"', "Found:", "pulse")
    Path("pulse").mkdir()
    assert run("run", "pulse", "--task", "bore").refused(2, '"device:pulse"', '"./pulse"')
    Path("pulse").rmdir()
    silent = run("doctor", "pulse")
    assert silent.status == 1
    assert "mute" in silent.out.splitlines()[-1]
    for gain, status, words in ((1, 0, "dBFS"), (300, 1, "gain down")):
        player = play(np.tile(speech()[20_000:] * gain, 6).clip(-1, 1))  # it outlasts a slow start
        result = run("doctor", "pulse")
        player.kill()
        player.wait()
        assert result.status == status
        assert words in result.out.splitlines()[-1]
