"""A task from outside the package, with no model, no training and no frames, works in `analyze`."""

import csv
import io
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

from monitor import assemble, tasks
from monitor.audio.timestamps import TimeReader
from monitor.batch import pieces
from monitor.batch.analysis import Analysis
from monitor.config.loading import from_table
from monitor.core import records
from monitor.core.parallel import Workers
from monitor.core.records import Label, RecordType
from monitor.pipeline.task import Processor, Result, WaveformTask
from monitor.tasks import TaskSpec
from tests.support import RATE_HZ, ROOT, noise, untimed, write

CLAPS_S = [10.2, 99.4, 100.1, 199.6, 250.7]  # some are in the windows that straddle a cut


class ClapProcessor(Processor):
    """Gives a record for each loud window, and one at the end."""

    def process(self, windows):
        found = []
        for (start_s, end_s), samples in zip(windows.times_s.tolist(), windows.each_samples(), strict=True):
            peak = round(float(np.abs(samples).max()), 3)
            if peak > 0.2:
                found.append({"type": "clap", "start_s": start_s, "end_s": end_s, "peak": peak})
        return Result(found, [])

    def finish(self, end_s):
        return [{"type": "claps_over", "start_s": end_s}]


class ClapTask(WaveformTask):
    """Windows of plain samples that overlap. It asks for no lead-in."""

    name = "clap"
    columns = ("start_s", "end_s", "peak")
    piece_s = 100

    def start(self, name, clock):
        return ClapProcessor()


class ClapSpec(TaskSpec):
    """The least that a task must say of itself."""

    name = "clap"
    record_types = (RecordType("clap", label=lambda record: Label("clap", record["peak"])),)

    def build(self, model, hop_s, inputs):
        return ClapTask(window_s=1, rate_hz=8000, hop_s=0.5)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(tasks, "_REGISTRY", dict(tasks._REGISTRY))
    monkeypatch.setattr(records, "_TABLE", dict(records._TABLE))
    tasks.register(ClapSpec())


@pytest.fixture
def sound():
    """(samples,), which is also written to a.wav, and in three parts to d/."""
    samples = noise(300, level=0.01)
    for at_s in CLAPS_S:
        at = round(at_s * RATE_HZ)
        samples[at : at + 20] = 0.8
    write("a.wav", samples)
    for number, part in enumerate(np.split(samples, [70 * RATE_HZ + 1, 200 * RATE_HZ])):
        write(f"d/{number}.wav", part)
    return samples


def test_levels_stand_among_the_other_records_in_order_of_time(cli, sound):
    records = cli("analyze", "a.wav", "--task", "clap", "--levels", "--jobs", 1).records()
    ends_s = [record["end_s"] for record in records if record["type"] in ("clap", "level")]
    assert len(ends_s) == 2 * len(CLAPS_S) + 5
    assert ends_s == sorted(ends_s)


def test_serial_parallel_and_continuous_runs_agree(cli, sound):
    serial = cli("analyze", "a.wav", "--task", "clap", "--levels", "--jobs", 1)
    assert len(serial.records("clap")) == 2 * len(CLAPS_S)
    assert "10 record(s) in 5:00 of audio" in serial.err
    assert cli("analyze", "a.wav", "--task", "clap", "--levels", "--jobs", 2).records() == serial.records()

    joined = cli("analyze", "d", "--task", "clap", "--continuous", "--jobs", 2).records("clap")
    assert [record.pop("file") for record in joined] == ["d/0.wav"] * 2 + ["d/1.wav"] * 6 + ["d/2.wav"] * 2
    assert [record.pop("file_start_s") for record in joined][-2:] == [50, 50.5]
    assert untimed(joined) == untimed(serial.records("clap"))


def test_every_format(cli, sound):
    def table(form, delimiter):
        text = cli("analyze", "a.wav", "--task", "clap", "--format", form).out
        return list(csv.reader(io.StringIO(text), delimiter=delimiter))

    assert table("csv", ",")[0] == ["type", "source", "time", "start_s", "end_s", "peak"]
    assert table("csv", ",")[1][:5] == ["clap", "a.wav", "", "9.5", "10.5"]
    assert table("audacity", "\t")[0] == ["9.500000", "10.500000", "clap"]
    assert table("raven", "\t")[1][3:5] == ["9.5", "10.5"]


def test_a_stop_closes_the_recording_where_it_stands(sound):
    recipe = assemble.Recipe.of(from_table({"task": "clap"}))
    analysis = Analysis(recipe, 0, None, Workers(jobs=1, resume=False))
    plans = pieces.plan([Path("a.wav"), Path("d/0.wav")], analysis.task, TimeReader(), continuous=False)
    stop = threading.Event()
    found = []
    for step, _ in analysis.steps(plans, stop):
        found += step.records
        if step.position_s == 100:  # between two pieces
            stop.set()
    assert found[-1]["type"] == "claps_over"
    assert 100 <= found[-1]["start_s"] < 200
    assert {record["source"] for record in found} == {"a.wav"}


def test_a_task_that_is_defined_in_a_script_reaches_the_workers(cli, sound):
    script = f"{Path(__file__).read_text()}\nfrom monitor.cli import main\ntasks.register(ClapSpec())\nsys.exit(main())"
    command = [sys.executable, "-c", script, "analyze", Path("a.wav").resolve(), "--task", "clap", "--jobs", "2"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.count('"clap"') == 2 * len(CLAPS_S), done.stderr


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_training_is_refused(cli, command):
    result = cli(command, ".", "--task", "clap", "--out", "m")
    assert result.refused(2, f"The clap task has nothing to {command}", "--task bore or --task emotion")


def test_another_tasks_option_is_refused(cli):
    assert cli("analyze", "a.wav", "--task", "clap", "--plot", "a.png").refused(2, "--plot is for --task emotion")
