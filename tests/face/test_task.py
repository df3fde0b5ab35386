"""The face task as its users meet it: in `analyze`, `run`, `doctor` and the library."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import monitor
from monitor.core.errors import UsageError
from monitor.face import spec
from monitor.face.scorer import FaceScorer
from monitor.pipeline import picture_faults
from monitor.video.live import cameras
from tests import support
from tests.face.drawn import blank, draw, talking
from tests.servers import settings
from tests.support import of_type
from tests.video.videos import RATE_HZ, write


def records_in(text):
    return [json.loads(line) for line in text.splitlines()]


def test_a_record_for_each_picture_with_a_face_and_none_without(cli):
    write("a.mp4", [blank()] * 2 + talking(10), 10)
    result = cli("analyze", "a.mp4", "--task", "face")
    records = records_in(result.out)
    assert [(record["start_s"], record["end_s"]) for record in records] == [(n / 5, (n + 1) / 5) for n in range(1, 6)]
    for record in records:
        assert list(record) == ["type", "source", "start_s", "end_s", "pleasure", "arousal"]
        assert (record["type"], record["source"]) == ("face", "a.mp4")
        assert max(abs(record["pleasure"]), abs(record["arousal"])) <= 1
    assert "5 picture(s) of a face in 0:01 of video" in result.err
    assert monitor.analyze("a.mp4", "face") == records


def test_a_folder_as_csv_goes_on_after_a_bad_file_and_resumes(cli):
    Path("all").mkdir()
    Path("all/1.mp4").write_text("no video")
    write("all/2.avi", talking(2), 5, codec="mjpeg")
    first = cli("analyze", "all", "--task", "face", "--format", "csv", "--resume")
    assert first.status == 1
    assert "damaged or not video" in first.err
    assert first.out.splitlines()[0] == "type,source,time,start_s,end_s,pleasure,arousal"
    assert len(first.out.splitlines()) == 3
    again = cli("analyze", "all", "--task", "face", "--format", "csv", "--resume")
    assert "Resuming: 1 of 2" in again.err
    assert again.out == first.out


def test_a_raven_table_counts_its_times_through_videos_without_sound(cli):
    paths = [write(name, talking(2), 5) for name in ("1.mp4", "2.mp4")]
    rows = cli("analyze", *paths, "--task", "face", "--format", "raven").out.splitlines()[1:]
    assert [float(row.split("\t")[3]) for row in rows] == [0.0, 0.2, 0.4, 0.6]


def test_analyze_tells_of_a_fault(cli, monkeypatch):
    monkeypatch.setattr(picture_faults, "FROZEN_AFTER_S", 0.6)
    write("a.avi", [draw()] * 10, 5, codec="ffv1")
    result = cli("analyze", "a.avi", "--task", "face")
    assert [record["type"] for record in records_in(result.out)] == ["face"] * 3 + ["source_lost"]
    assert "The picture is frozen" in result.err


def test_pushed_pictures_give_the_records_of_a_file():
    def make_grey(track):
        track.cctx.pix_fmt = "gray"

    frames = talking(6)
    detector = monitor.VideoDetector("face", name="a.mkv")
    pushed = [record for number, pixels in enumerate(frames) for record in detector.push(pixels, 50 + number / 10)]
    assert len(pushed) == 3
    assert pushed + detector.finish() == monitor.analyze(
        write("a.mkv", frames, codec="ffv1", prepare=make_grey), "face"
    )


def test_the_scorer_starts_afresh_after_a_gap(monkeypatch):
    detector = monitor.VideoDetector("face")
    (first,) = detector.push(draw(), 0.0)
    resets = []
    reset = FaceScorer.reset
    monkeypatch.setattr(FaceScorer, "reset", lambda scorer: resets.append(reset(scorer)))
    detector.push(draw(smile=1.0), 0.2)
    assert not resets
    gap, later = detector.push(draw(), 60.0)
    assert (gap["type"], gap["start_s"], gap["end_s"]) == ("gap", 0.4, 60.0)
    assert (later["pleasure"], later["arousal"]) == (first["pleasure"], first["arousal"])


def test_the_voice_adds_fused_records_and_changes_no_face():
    sound = np.zeros(RATE_HZ)
    write("a.mkv", talking(4), 5, sound=sound)
    records = monitor.analyze("a.mkv", "face", voice=True)
    assert of_type(records, "face") == monitor.analyze("a.mkv", "face")
    assert [record["start_s"] for record in of_type(records, "fused")] == [0.0, 0.2, 0.4, 0.6]


def test_a_station_watches_beside_one_that_listens_and_stores_no_face(cli):
    write("a.mp4", talking(3), 5)
    support.write("river.wav", support.noise(0.5))
    settings(sources=[{"source": "a.mp4", "task": "face"}, {"source": "river.wav", "task": "bore"}])
    result = cli("run", "--headless")
    assert result.status == 0
    assert len(of_type(records_in(result.out), "face")) == 3
    stored = [path for path in Path(".data").rglob("*") if path.is_file()]
    assert stored
    assert not any(b'"pleasure"' in path.read_bytes() for path in stored)


def test_doctor_looks_at_the_picture(cli):
    result = cli("doctor", write("a.mp4", talking(2), 5), "--task", "face")
    assert "watching: 160 x 120 pixels, with a face in view" in result.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--task", "face"], "There is no camera"),
        (["run", "./", "--task", "face"], "cannot follow a folder"),
        (["run", "camera:0", "--task", "bore"], "Use --task face"),
        (["replay", "a.mp4", "--task", "face"], "is video, which is not replayed"),
        (["analyze", ".", "--task", "face"], "There is no video file"),
        (["analyze", "a.mp4", "--task", "face", "--continuous"], "Leave out --continuous"),
        (["analyze", "a.mp4", "--task", "face", "--levels"], "Leave out --levels"),
    ],
)
def test_what_cannot_work_is_refused(cli, monkeypatch, arguments, words):
    monkeypatch.setattr(cameras, "list_cameras", list)
    result = cli(*arguments)
    assert result.status
    assert words in result.err


def test_the_library_refuses_the_wrong_medium():
    with pytest.raises(UsageError, match="VideoDetector"):
        monitor.Detector("face", rate_hz=RATE_HZ)
    with pytest.raises(UsageError, match="reads audio"):
        monitor.VideoDetector("bore")
    with pytest.raises(UsageError, match="Give uint8"):
        monitor.VideoDetector("face").push(np.zeros((8, 8)), 0.0)


def test_without_the_extra_the_remedy_is_one_line(cli, monkeypatch):
    monkeypatch.setattr(spec, "EXTRA_MODULES", ("torch", "a_missing_module"))
    result = cli("analyze", "a.mp4", "--task", "face")
    (line,) = result.err.splitlines()
    assert 'pip install ".[video]"' in line


def test_the_core_imports_nothing_of_the_extra():
    program = (
        "import sys, monitor.api, monitor.station.building, monitor.station.checks, monitor.cli.commands.devices\n"
        "monitor.config.loading.from_table({})\n"
        "print(sorted({'cv2', 'torch', 'monitor.video.decoding'} & set(sys.modules)))"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert printed.stdout == "[]\n"
