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
from monitor.batch import analysis
from monitor.batch.reading import PieceReader
from monitor.bore.processor import BoreTask
from monitor.core import cache
from monitor.emotion.processor import EmotionTask
from tests.servers import free_port, lines, listening
from tests.support import MONITOR, RATE_HZ, bore, noise, speech, untimed, wait_for, write

LOW_RATE_HZ = 8000


def river():
    """(samples,) at LOW_RATE_HZ: three hours, with bores on and near the cuts, a gap, and a long silence."""
    sound = noise(3 * 3600, rate_hz=LOW_RATE_HZ, level=0.003)
    for seed, at_s in enumerate([1700, 3500, 4300, 7150, 9900]):
        passing = soxr.resample(bore(seed), RATE_HZ, LOW_RATE_HZ)
        start = at_s * LOW_RATE_HZ
        sound[start : start + len(passing)] += passing
    sound[2000 * LOW_RATE_HZ : 2003 * LOW_RATE_HZ + 999] = np.nan
    sound[4700 * LOW_RATE_HZ : 6900 * LOW_RATE_HZ] = 0
    return sound


def in_order(records):
    """Where a level falls among the windows depends on the blocks."""
    return sorted(records, key=lambda record: (record["type"], record["start_s"]))


@pytest.mark.slow
def test_a_long_recording_in_pieces(cli, monkeypatch):
    whole = monitor.analyze(write("a.wav", river(), LOW_RATE_HZ, subtype="FLOAT"), "bore")
    assert [record["type"] for record in whole].count("bore") >= 4
    lead_ins_s = []

    def local_reader(setup, piece, lead_in_s):
        lead_ins_s.append(lead_in_s)
        return PieceReader(setup, piece, lead_in_s)

    monkeypatch.setattr(BoreTask, "piece_s", 3600)
    monkeypatch.setattr(analysis, "PieceReader", local_reader)
    assert cli("analyze", "a.wav", "--task", "bore", "--jobs", 2).records() == whole
    assert lead_ins_s == [4 * BoreTask.lead_in_s]  # the workers' lead-in fell in the silence once, which was noticed


@pytest.mark.parametrize(("rate_hz", "suffix", "hop_s"), [(22050, "wav", 1), (44100, "flac", 0.7)])
def test_continuous_files_in_pieces_with_levels(cli, monkeypatch, rate_hz, suffix, hop_s):
    sound = soxr.resample(np.resize(speech(), 320 * RATE_HZ), RATE_HZ, rate_hz)
    for index, part in enumerate(np.array_split(sound, 7)):
        write(f"d/20270321_1400{index:02}.{suffix}", part, rate_hz)
    arguments = ["analyze", "d", "--task", "emotion", "--continuous", "--levels", "--hop", hop_s]
    whole = cli(*arguments, "--jobs", 1).records()
    monkeypatch.setattr(EmotionTask, "piece_s", 100)
    for flags in (["--jobs", 2, "--resume"], ["--resume"], ["--jobs", 1]):
        result = cli(*arguments, *flags)
        assert in_order(result.records()) == in_order(whole)
        assert ("Resuming: 3 of 3" in result.err) == (flags == ["--resume"])


@pytest.mark.parametrize("kept_share", [0.1, 0.55], ids=["and all of a lead-in", "and a cut"])
def test_a_truncated_file_whose_gap_holds_a_cut(cli, monkeypatch, kept_share):
    for name, seconds in (("d/1.flac", 30), ("d/2.flac", 200), ("d/3.flac", 100)):
        write(name, np.resize(speech(), seconds * RATE_HZ))
    os.truncate("d/2.flac", int(kept_share * Path("d/2.flac").stat().st_size))
    arguments = ["analyze", "d", "--task", "emotion", "--continuous"]
    whole = cli(*arguments, "--jobs", 1)
    assert [gap["end_s"] for gap in whole.records("gap")] == [230]
    monkeypatch.setattr(EmotionTask, "piece_s", 100)
    assert cli(*arguments, "--jobs", 2).records() == whole.records()


def test_what_an_older_version_cached_is_not_read(cli, monkeypatch):
    arguments = ["analyze", write("a.wav", speech()), "--task", "emotion", "--resume"]
    with monkeypatch.context() as older:
        older.setattr(cache, "FORMAT", cache.FORMAT - 1)
        cli(*arguments)
    assert "Resuming" not in cli(*arguments).err
    assert "Resuming" in cli(*arguments).err


def archive(count, seconds=200):
    """Lay out so many equal files of speech in d/, and return what `with_sources` should give for them."""
    write("d/0.wav", np.resize(speech(), seconds * RATE_HZ))
    for number in range(1, count):
        os.link("d/0.wav", f"d/{number}.wav")
    records = untimed(monitor.analyze("d/0.wav", "emotion"))
    return [(f"d/{number}.wav", record) for number in range(count) for record in records]


def with_sources(records):
    sources = [record["source"] for record in records]
    return list(zip(sources, untimed(records), strict=True))


@pytest.mark.slow
def test_an_interrupted_run_resumes_and_a_changed_file_is_done_again(cli, processes):
    expected = archive(30)
    arguments = ["analyze", "d", "--task", "emotion", "--resume"]
    with Path("out").open("w") as out, Path("err").open("w") as err:
        process = processes.start(*MONITOR, *arguments, "--jobs", 2, stdout=out, stderr=err, start_new_session=True)
    wait_for(lambda: "d/3.wav" in Path("out").read_text())
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 130
    assert "Traceback" not in Path("err").read_text()

    Path("d/0.wav").unlink()
    write("d/0.wav", noise(3))
    result = cli(*arguments, "--jobs", 1)
    assert "Resuming" in result.err
    assert with_sources(result.records()) == [(source, record) for source, record in expected if source != "d/0.wav"]


@pytest.mark.slow
def test_a_dask_cluster_that_loses_a_worker(cli, processes):
    pytest.importorskip("distributed")
    expected = archive(24)
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes.start(sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", port, *local)
    wait_for(lambda: listening(port))
    Path("elsewhere").mkdir()
    worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny", "--nthreads", 1, *local]
    doomed = processes.start(*worker, cwd="elsewhere")

    command = [*MONITOR, "analyze", "d", "--task", "emotion", "--cluster", address]
    with Path("out").open("w") as out:
        process = processes.start(*command, stdout=out, stderr=subprocess.PIPE)
    wait_for(lambda: Path("out").stat().st_size)
    doomed.kill()
    assert process.poll() is None
    processes.start(*worker, cwd="elsewhere")
    process.communicate(timeout=200)
    assert process.returncode == 0
    assert with_sources(lines("out")) == expected
