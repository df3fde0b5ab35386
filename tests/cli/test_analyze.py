import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.support import MONITOR, bore, noise, speech, untimed, write


def test_a_corrupt_file_is_named_and_the_rest_are_done_in_order_by_any_number_of_jobs(cli):
    for name in ("d/1.wav", "d/3.wav"):
        write(name, speech()[:100_000])
    Path("d/2.wav").write_text("not audio")
    serial = cli("analyze", "d", "--task", "emotion", "--jobs", 1)
    parallel = cli("analyze", "d", "--task", "emotion", "--jobs", 2)
    assert serial.status == parallel.status == 1
    assert parallel.out == serial.out
    assert "d/2.wav" in serial.err
    first = [record for record in serial.records() if record["source"] == "d/1.wav"]
    third = [record for record in serial.records() if record["source"] == "d/3.wav"]
    assert untimed(first) == untimed(third) != []


def test_continuous_files_give_the_events_of_the_whole(cli):
    for number, part in enumerate(np.split(bore(), [200_001, 1_700_000]), start=9):
        write(f"d/{number}.wav", part)
    whole = cli("analyze", write("a.wav", bore()), "--task", "bore").records()
    joined = cli("analyze", "d", "--task", "bore", "--continuous").records()
    assert joined[0]["file"] == "d/10.wav"
    assert joined[0]["file_start_s"] == pytest.approx(whole[0]["start_s"] - 12.5, abs=0.01)
    for record in joined:
        del record["file"]
        del record["file_start_s"]
    assert untimed(joined) == untimed(whole)


def test_csv_holds_the_records_and_no_formula(cli):
    name = write("=1+1,a.wav", speech()[:100_000])
    records = cli("analyze", name, "--task", "emotion").records()
    table = cli("analyze", name, "--task", "emotion", "--format", "csv").out
    rows = list(csv.DictReader(io.StringIO(table)))
    assert {row["source"] for row in rows} == {"'=1+1,a.wav"}
    for row, record in zip(rows, records, strict=True):
        assert float(row["pleasure"]) == record["pleasure"]
        assert float(row["p_sad"]) == record["probabilities"]["sad"]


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
        ("analyse a.wav", 2, ['the command cannot be "analyse"', '"analyze"']),
        ("analyze a.wav --task bore --format cvs", 2, ['--format cannot be "cvs"', '"csv"']),
        ("completion bsah", 2, ['the shell cannot be "bsah"', '"bash"']),
        ("--version=2", 2, ["--version", "monitor --help"]),
        ("analyze a.wav --task bore --per file", 2, ["--per is for --task emotion"]),
        ("analyze a.wav --task emotion --plot a.jpg", 2, [".png"]),
        ("train empty --out m", 2, ["--task bore or --task emotion"]),
        ("train --task emotion --out m", 2, ["Give DATA"]),
        ("train empty --task emotion --preset paper --out m", 2, ["--preset is for --task bore"]),
        ("train empty --reviewed --method fcm --out m", 2, ["--method is for --task emotion"]),
        ("evaluate empty --method fcm --paper", 2, ["only one of --model, --method and --paper"]),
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
    paths = [write("a.wav", np.tile(speech(), 30))] * 6
    command = [*MONITOR, "analyze", *paths, "--task", "emotion", "--jobs", jobs]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert [line for line in process.stderr if "Compiling" not in line] == []


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "monitor", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--method" in done.stdout
    assert "argparse" in imported
    assert not imported & {"numpy", "pydantic", "joblib"}
