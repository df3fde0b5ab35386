"""A task that is registered from outside works everywhere, with no edit to monitor/."""

import csv
import io

import numpy as np
import pytest
import soundfile
from rich.console import Console

import monitor
from monitor import assemble, tasks
from monitor.config.loading import from_table
from monitor.core import records
from monitor.outputs.dashboard import Dashboard
from tests.servers import APPEND, lines, settings
from tests.station.scripted import blocks_of, updates_of, worker_for
from tests.support import RATE_HZ, noise, write
from tests.toy_task import KnockSpec


def knocks():
    """A loud knock at 0.7 s, and a softer one at 1.7 s."""
    samples = noise(2.5, level=0.005)
    tone = np.sin(np.arange(800) * np.pi / 16)
    for at_s, peak in ((0.7, 0.9), (1.7, 0.4)):
        samples[round(at_s * RATE_HZ) :][:800] += peak * tone
    return samples


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(tasks, "_REGISTRY", dict(tasks._REGISTRY))
    monkeypatch.setattr(records, "_TABLE", dict(records._TABLE))
    tasks.register(KnockSpec())


def test_analyze_with_its_own_windows_flag_and_formats(cli):
    analyze = ["analyze", write("a.wav", knocks()), "--task", "knock"]
    assert [(record["start_s"], record["end_s"]) for record in cli(*analyze).records()] == [(0.5, 1)]
    assert len(cli(*analyze, "--loudness", 0.2).records("knock")) == 2
    assert cli(*analyze, "--loudness", 7).refused(2, "--loudness", "range")
    assert cli(*analyze, "--format", "audacity").out == "0.500000\t1.000000\tknock\n"
    (row,) = csv.DictReader(io.StringIO(cli(*analyze, "--format", "csv").out))
    assert float(row["peak"]) == pytest.approx(0.9, abs=0.05)


def test_the_library():
    assert len(monitor.analyze(knocks(), "knock", rate_hz=RATE_HZ, loudness=0.2)) == 2


def test_run_with_the_store_a_clip_and_a_hook(cli):
    source = {"name": "door", "source": write("a.wav", knocks()), "task": "knock", "loudness": 0.6}
    settings("[knock]\nloudness = 0.1", sources=[source], hooks=[{"command": [*APPEND, "alerts"]}])
    (printed,) = cli("run").records("knock")
    (alert,) = lines("alerts")
    (stored,) = cli("events", "--type", "knock").records()
    assert printed["peak"] == alert["peak"] == stored["peak"]
    assert alert["event"] == stored["id"]
    assert soundfile.info(stored["clip"]).duration == pytest.approx(1, abs=0.01)
    assert "A knock of" in cli("events", "--format", "text").out
    (row,) = csv.DictReader(io.StringIO(cli("events", "--type", "knock", "--format", "csv").out))
    assert float(row["peak"]) == stored["peak"]
    assert cli("report").status == 0


def test_the_dashboard():
    updates = updates_of(worker_for(blocks_of(knocks()), assemble.load_task(from_table({"task": "knock"}))))
    console = Console(file=io.StringIO(), width=80, height=24)
    dashboard = Dashboard(console)
    dashboard.show([updates[0].source], on_quit=lambda: None)
    for update in updates[:-1]:
        dashboard.write(update)
    console.print(dashboard.render())
    for words in ("monitor · knock", "listening", "highest peak 0.9", "A knock of 0.9"):
        assert words in console.file.getvalue()
