"""However a recording is cut up and spread out, the records are those of a serial run."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soxr

import monitor
from monitor.batch import reading
from monitor.bore.processor import BoreTask
from monitor.emotion.processor import EmotionTask
from tests.servers import free_port, lines, listening
from tests.support import MONITOR, bore, noise, speech, untimed, wait_for, write


def river():
    """Three hours, with bores on and near the cuts, a gap, and a long dropout."""
    sound = noise(3 * 3600, rate_hz=8000, level=0.003)
    for seed, at_s in enumerate([1700, 3500, 4300, 7150, 9900]):
        sound[at_s * 8000 :][: 190 * 8000] += soxr.resample(bore(seed), 16000, 8000)
    sound[2000 * 8000 : 2003 * 8000 + 999] = np.nan
    sound[4700 * 8000 : 6900 * 8000] = 0
    return sound


def test_a_long_recording_in_pieces(cli, monkeypatch):
    sound = river()
    whole = monitor.analyze(write("a.wav", sound, 8000, subtype="FLOAT"), "bore")
    assert [record["type"] for record in whole].count("bore") >= 4
    monkeypatch.setattr(BoreTask, "piece_s", 3600)
    leads, steps = [], reading.Reader.steps
    monkeypatch.setattr(reading.Reader, "steps", lambda *given: leads.append(given[2]) or steps(*given))
    assert cli("analyze", "a.wav", "--task", "bore", "--jobs", 2).records() == whole
    assert leads == [4 * BoreTask.lead_in_s]  # the workers' lead-in fell in the dropout once, which was noticed


@pytest.mark.parametrize(("rate_hz", "suffix", "hop_s"), [(22050, "wav", 1), (44100, "flac", 0.7)])
def test_continuous_files_in_pieces_with_levels(cli, monkeypatch, rate_hz, suffix, hop_s):
    for index, part in enumerate(np.array_split(soxr.resample(np.resize(speech(), 330 * 16000), 16000, rate_hz), 7)):
        write(f"d/20270321_1400{index:02}.{suffix}", part, rate_hz)
    arguments = "analyze", "d", "--task", "emotion", "--continuous", "--levels", "--hop", hop_s
    whole = cli(*arguments, "--jobs", 1).records()
    monkeypatch.setattr(EmotionTask, "piece_s", 100)
    for flags in (["--jobs", 2, "--resume"], ["--resume"], ["--jobs", 1]):
        result = cli(*arguments, *flags)
        assert sorted(result.records(), key=order) == sorted(whole, key=order)
        assert ("Resuming: 3 of 3" in result.err) == (flags == ["--resume"])


def order(record):
    return record["type"], record["start_s"]


def archive(count, seconds=200):
    write("d/0.wav", np.resize(speech(), seconds * 16000))
    for number in range(1, count):
        os.link("d/0.wav", f"d/{number}.wav")
    one = untimed(monitor.analyze("d/0.wav", "emotion"))
    return [(f"d/{number}.wav", record) for number in range(count) for record in one]


def sourced(records):
    return list(zip((record["source"] for record in records), untimed(records), strict=True))


def test_an_interrupted_run_resumes_and_a_changed_file_is_done_again(cli, processes):
    expected = archive(30)
    with Path("out").open("w") as out, Path("err").open("w") as err:
        arguments = "analyze", "d", "--task", "emotion", "--resume"
        process = processes.start(*MONITOR, *arguments, "--jobs", 2, stdout=out, stderr=err, start_new_session=True)
    wait_for(lambda: "d/3.wav" in Path("out").read_text())
    os.killpg(process.pid, signal.SIGINT)
    assert (process.wait(60), "Traceback" in Path("err").read_text()) == (130, False)
    Path("d/0.wav").unlink()
    write("d/0.wav", noise(3))
    result = cli(*arguments, "--jobs", 1)
    assert "Resuming" in result.err
    assert sourced(result.records()) == [pair for pair in expected if pair[0] != "d/0.wav"]


def test_a_dask_cluster_that_loses_a_worker(cli, processes):
    pytest.importorskip("distributed")
    expected, port, dask = archive(24), free_port(), [sys.executable, "-m", "distributed.cli.dask_scheduler"]
    address, local = (
        f"tcp://127.0.0.1:{port}",
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
    )
    processes.start(*dask, "--port", port, *local)
    wait_for(lambda: listening(port))
    Path("elsewhere").mkdir()
    worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--nthreads", 1, *local]
    doomed = processes.start(*worker, cwd="elsewhere")
    with Path("out").open("w") as out:
        process = processes.start(
            *MONITOR, "analyze", "d", "--task", "emotion", "--cluster", address, stdout=out, stderr=subprocess.PIPE
        )
    wait_for(lambda: Path("out").stat().st_size)
    doomed.kill()
    assert process.poll() is None
    processes.start(*worker, cwd="elsewhere")
    assert process.communicate(timeout=200) and process.returncode == 0
    assert sourced(lines("out")) == expected
