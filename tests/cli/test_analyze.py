import csv
import io
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.support import MONITOR, bore, noise, speech, write


def test_a_corrupt_file_is_named_and_the_rest_are_done_in_order_by_any_number_of_jobs(cli):
    for name in ("d/1.wav", "d/3.wav"):
        write(name, speech()[:100_000])
    Path("d/2.wav").write_text("not audio")
    serial, parallel = (cli("analyze", "d", "--task", "emotion", "--jobs", jobs) for jobs in (1, 2))
    assert (serial.status, parallel.status, parallel.out) == (1, 1, serial.out)
    assert "d/2.wav" in serial.err
    first, third = (
        [{**record, "source": ""} for record in serial.records() if record["source"] == name]
        for name in ("d/1.wav", "d/3.wav")
    )
    assert first == third != []


def test_continuous_files_give_the_events_of_the_whole(cli):
    for index, part in enumerate(np.split(bore(), [200_001, 1_700_000]), 9):
        write(f"d/{index}.wav", part)
    whole = cli("analyze", write("a.wav", bore()), "--task", "bore").records()
    joined = cli("analyze", "d", "--task", "bore", "--continuous").records()
    assert [
        {key: record[key] for key in one if key != "source"} | {"source": "a.wav"}
        for record, one in zip(joined, whole, strict=True)
    ] == whole
    assert joined[0]["file"] == "d/10.wav"
    assert joined[0]["file_start_s"] == pytest.approx(whole[0]["start_s"] - 12.5, abs=0.01)


def test_csv_holds_the_records_and_no_formula(cli):
    name = write("=1+1,a.wav", speech()[:100_000])
    records = cli("analyze", name, "--task", "emotion").records()
    rows = list(csv.DictReader(io.StringIO(cli("analyze", name, "--task", "emotion", "--format", "csv").out)))
    assert {row["source"] for row in rows} == {"'=1+1,a.wav"}
    assert [(float(row["pleasure"]), float(row["p_sad"])) for row in rows] == [
        (r["pleasure"], r["probabilities"]["sad"]) for r in records
    ]


def test_hop_and_channel(cli):
    name = write("a.wav", np.column_stack([noise(6), speech()[: 6 * 16000]]))
    assert cli("analyze", name, "--task", "emotion", "--channel", 1).records() == []
    records = cli("analyze", name, "--task", "emotion", "--channel", 2, "--hop", 0.5).records()
    assert set(np.diff([record["start_s"] for record in records])) == {0.5}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("analyze missing.wav --task bore", 1, ["missing.wav", "No such file"]),
        ("run missing.wav --task bore", 1, ["missing.wav", "No such file"]),
        ("analyze empty --task bore", 1, ["no audio file"]),
        ("analyze none.wav --task bore", 1, ["none.wav", "no audio"]),
        ("analyze slow.wav --task bore", 1, ["4000", "16 or 48 kHz"]),
        ("analyze a.wav --task bore --channel 2", 1, ["no channel 2"]),
        ("analyze a.wav --task bore --model m", 1, ['"m"', "No such file"]),
        ("analyze rtsp://me:pw@camera/a --task bore", 2, ["monitor run"]),
        ("analyze a.wav --model crnn", 2, ["monitor train"]),
        ("analyze a.wav", 2, ["--task"]),
        ("analyze a.wav --task boar", 2, ["boar", '"bore"']),
        ("analyze a.wav --tsak bore", 2, ["--tsak", '"--task"']),
        ("analyse a.wav", 2, ['"analyze"']),
        ("analyze a.wav --task bore --hop 0", 2, ["--hop", "0.1"]),
        ("analyze a.wav --task bore --jobs 0", 2, ["--jobs"]),
        ("analyze a.wav --config c.toml", 2, ["c.toml"]),
        ("run a.wav --task bore --log empty/no/x", 1, ["empty/no/x"]),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, status, words):
    Path("empty").mkdir()
    for name, seconds, rate_hz in (("a.wav", 1, 16000), ("none.wav", 0, 16000), ("slow.wav", 1, 4000)):
        write(name, noise(seconds), rate_hz)
    result = cli(*arguments.split())
    assert result.refused(status, *words), result


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_closed_pipe_ends_it_quietly(jobs):
    command = [*MONITOR, "analyze", *[write("a.wav", np.tile(speech(), 30))] * 6, "--task", "emotion", "--jobs", jobs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert [line for line in process.stderr if "Compiling" not in line] == []
