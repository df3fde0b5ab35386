"""The station as a process, while things around it fail. No stored event or queued alert may be lost."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import pytest
import soundfile

from tests.servers import APPEND, free_port, lines, settings, stop
from tests.support import ROOT, bore, pcm, piped, wait_for, wav_header

APPROACH = wav_header() + pcm(bore()[: 110 * 16000])


def hearing_a_bore(processes, **options):
    station = processes.station("-", "--task", "bore", stdin=subprocess.PIPE, **options)
    station.stdin.write(APPROACH)
    station.stdin.flush()
    return station


def test_kill_9_in_mid_event_loses_neither_event_nor_clip_nor_alert(processes, receiver, cli):
    settings(hooks=[{"on": ["bore_alert"], "webhook": f"http://{receiver.address}/a"}])
    receiver.status = 503
    station = hearing_a_bore(processes)
    wait_for(lambda: receiver.refused and list(Path(".data").rglob("[!.]*.flac")))
    station.kill()
    station.wait()
    (event,) = cli("events", "--type", "bore").records()
    assert soundfile.info(event["clip"]).duration >= event["alert_s"] - max(event["start_s"] - 60, 0)
    receiver.status = 200
    for _ in range(2):
        assert piped(APPROACH[:64044], "--task", "bore").status == 0
    (alert,) = receiver.alerts()
    assert alert["id"] == receiver.refused[0][1]["X-Monitor-Id"] == f"{event['id']}-bore_alert"
    assert alert["late_s"] > 0


def test_a_hanging_hook_and_a_stalled_reader_delay_nothing_else(processes):
    hang = [sys.executable, "-c", "import os, time; open('pid', 'w').write(str(os.getpid())); time.sleep(600)"]
    hooks = [{"command": hang, "timeout_s": 600}, {"command": [*APPEND, "alerts"], "on": ["bore_alert", "bore"]}]
    settings(hooks=hooks)
    unread, full = os.pipe()
    os.set_blocking(full, False)
    os.write(full, bytes(1 << 20))
    os.set_blocking(full, True)
    station = hearing_a_bore(processes, stdout=full)
    station.stdin.write(pcm(bore()[110 * 16000 :]))
    station.stdin.close()
    wait_for(lambda: len(lines("alerts")) == 2 and Path("pid").exists() and Path("pid").read_text())
    os.kill(int(Path("pid").read_text()), signal.SIGKILL)  # so it was still hanging
    os.close(unread)
    os.close(full)


def test_a_disk_that_takes_no_more_still_lets_the_alert_out_and_is_caught_up(processes, receiver, cli):
    settings(hooks=[{"webhook": f"http://{receiver.address}/a"}])
    piped(APPROACH, "--task", "bore")
    with Path("/dev/full").open("w") as full:
        station = processes.station("-", "--task", "bore", stdin=subprocess.PIPE, stdout=full)
    resource.prlimit(station.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    station.stdin.write(APPROACH)
    station.stdin.flush()
    wait_for(lambda: len(receiver.alerts("bore_alert")) == 2 and receiver.alerts("store_failed"))
    assert len(cli("events", "--type", "bore").records()) == 1
    resource.prlimit(station.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_for(lambda: len(cli("events", "--type", "bore").records()) == 2)
    assert station.poll() is None


def test_a_disk_that_is_full_from_the_start(receiver):
    fill = 'mount -t tmpfs -o size=64k none small && { cat /dev/zero > small/filler; exec "$@"; }'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", fill, "sh"]
    Path("small").mkdir()
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("this system cannot mount a small disk")
    settings('[store]\nfolder = "small"', hooks=[{"webhook": f"http://{receiver.address}/a"}])
    result = piped(APPROACH, "--task", "bore", prefix=prefix)
    assert (result.status, len(receiver.alerts("bore_alert")), "Traceback" in result.err) == (0, 1, False)
    assert "free space" in result.err


def test_systemd_metrics_and_one_heartbeat_a_day(processes, monkeypatch):
    port = free_port()
    hook = {"command": [*APPEND, "alerts"], "on": ["source_lost", "heartbeat"]}
    settings(f'[site]\nheartbeat_at = "0:00"\n[metrics]\nport = {port}', hooks=[hook])
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"{folder}/s")
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"{folder}/s")
        monkeypatch.setenv("WATCHDOG_USEC", "2000000")
        station = hearing_a_bore(processes)
        assert [systemd.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    (beat,) = wait_for(lambda: lines("alerts", "source_lost") and lines("alerts", "heartbeat"))
    assert beat["sources"]["stdin"]["bore"]
    page = urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
    assert 'monitor_source_up{source="stdin"} 0.0' in page
    assert 'monitor_records_total{source="stdin",type="bore_alert"} 1.0' in page
    assert f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()  # on loopback alone
    stop(station)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_unit_file_is_valid():
    unit = (ROOT / "deploy" / "monitor.service").read_text()
    Path("monitor.service").write_text(unit.replace("/opt/monitor/bin/monitor", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", "./monitor.service"], capture_output=True, text=True)
    assert (done.returncode, "monitor.service" in done.stderr) == (0, False)
