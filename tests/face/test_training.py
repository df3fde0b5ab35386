"""`train` and `evaluate` for faces, on drawn ones."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")
pytest.importorskip("torch")

from monitor.emotion.norms import WORD_PAD  # noqa: E402
from monitor.emotion.training.corpus import Hints  # noqa: E402
from monitor.face.scorer import FaceModel  # noqa: E402
from monitor.face.training import fitting  # noqa: E402
from monitor.face.training.examples import read_examples  # noqa: E402
from monitor.face.training.media import PICTURES  # noqa: E402
from monitor.learn import modelfile  # noqa: E402
from monitor.learn.neural import HEADS  # noqa: E402
from monitor.video.file import read_pictures  # noqa: E402
from tests.face.drawn import blank, draw, talking, write_video  # noqa: E402
from tests.video.videos import number_of, numbered, write  # noqa: E402

FRAMES = 12  # at ten a second, so six pictures


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Its last picture has no face."""
    frames = talking(FRAMES - 2) + [blank()] * 2
    return write_video(tmp_path_factory.mktemp("faces") / "one.mp4", frames, rate=10)


@pytest.fixture
def fits(monkeypatch):
    """The tracks and the plan of each fit. The shipped model stands in for what it would learn."""
    calls = []

    def fit(tracks, plan, about):
        calls.append((tracks, plan))
        return modelfile.load(modelfile.shipped_path("face"))

    monkeypatch.setattr(fitting, "fit", fit)
    return calls


def put(path, content):
    """Write a text, or copy a file."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, Path):
        shutil.copy(content, path)
    else:
        path.write_text(content, encoding="utf-8")


def lines(values, header=""):
    return header + "".join(f"{value}\n" for value in values)


def affwild(video, count):
    """Video n has the valence n / 10 throughout, and an arousal that rises by 0.01 a frame."""
    for number in range(count):
        put(f"data/videos/train/{number}.mp4", video)
        put(f"data/annotations/train/valence/{number}.txt", lines([number / 10] * FRAMES))
        put(f"data/annotations/train/arousal/{number}.txt", lines(np.arange(FRAMES) / 100))


def affwild2(video, split, name, rows):
    put(f"data/batch1/{name}.mp4", video)
    put(f"data/annotations/VA_Estimation_Challenge/{split}/{name}.txt", lines(rows, "valence,arousal\n"))


def read():
    return read_examples(Path("data"), Hints(media=PICTURES), lambda _: None)


def predictions():
    with Path("evaluation/predictions.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def valences(tracks):
    return {round(float(track.targets[0, 0]), 2) for track in tracks}


@pytest.mark.parametrize("rate", ["30000/1001", 24, 7, 2])
def test_each_picture_has_the_rating_of_the_frame_that_it_shows(rate):
    put("data/a.mp4", write(Path("a.mp4"), numbered(45), rate))
    put("data/a.txt", lines([f"{number / 100},0" for number in range(45)], "valence,arousal\n"))
    [example] = read()
    pictures = list(read_pictures("a.mp4"))
    targets = example.targets_at(np.array([picture.start_s for picture in pictures]))
    assert (targets[:, 0] * 100).round().tolist() == list(map(number_of, pictures))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("valence,arousal", "0.5,-0.25"),
        ("\ufeffArousal;Valence\r", "-0,25;0,5\r"),
        ("valence arousal", "0.5 -0.25"),
        ('"valence"\t"arousal"\n', "5e-1\t-.25"),
    ],
)
def test_ratings_are_read_however_they_were_saved(video, header, row):
    put("data/A.MP4", video)
    put("data/a.txt", lines([header] + [row] * FRAMES))
    [example] = read()
    assert example.ratings.values.tolist() == [[0.5, -0.25]] * FRAMES


def test_two_people_in_a_video_are_told_apart_and_stay_on_one_side_of_a_split(video):
    put("data/pair.mp4", video)
    for side in ("left", "right"):
        put(f"data/Train_Set/pair_{side}.txt", lines(["0,0"] * FRAMES, "valence,arousal\n"))
    put("data/EXPR/Train_Set/pair_left.txt", lines([0] * FRAMES, "Neutral,Anger\n"))
    left, right = read()
    assert [left.side, right.side] == ["left", "right"]
    assert left.clip.speaker == right.clip.speaker


@pytest.mark.parametrize(
    ("path", "content", "status", "words"),
    [
        ("train/arousal/0.txt", lines([0] * 11), 1, ["has 12 ratings", "11"]),
        ("train/arousal/0.txt", lines([0, "high"] * 6), 1, ["line 2", '"high" is not a number']),
        ("train/arousal/0.txt", lines([0, 7] * 6), 2, ["line 2", "7 is not from -1 to 1", "--scale"]),
        ("train/arousal/0.txt", "", 1, ["has 12 ratings"]),
        ("train/valence/5.txt", lines([0] * 12), 1, ["but no", "arousal/5.txt"]),
        ("0.txt", lines(["0,0"] * 12, "valence,arousal\n"), 1, ["Both", "0.mp4"]),
        ("0.txt", lines(["0,0"] * 6, "valence,arousal\n"), 1, ["rates 6 frames", "has 12"]),
        ("9.txt", lines(["0,0"] * 12, "valence,arousal\n"), 1, ['named "9"', "--videos"]),
    ],
)
def test_ratings_that_do_not_fit_their_videos_are_refused(cli, video, path, content, status, words):
    affwild(video, 1)
    put(f"data/annotations/{path}", content)
    assert cli("evaluate", "data", "--task", "face").refused(status, *words)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--task face --cluster tcp://127.0.0.1:1", ["No picture leaves"]),
        ("--task face --epochs 2", ["--epochs is for training"]),
        ("--head cnn-gru --model face", ["only one of --model and --head"]),
        ("--head cnn-gru --weights .", ["--trunk vgg19"]),
        ("--task emotion --head cnn-gru", ["is for --task face"]),
    ],
)
def test_options_that_would_be_ignored_are_refused(cli, arguments, words):
    assert cli("evaluate", "data", *arguments.split()).refused(2, *words)


def test_evaluate_scores_the_given_split_as_analyze_does_and_leaves_out_unrated_frames(cli, video):
    affwild2(video, "Train_Set", "learnt", ["0,0"] * FRAMES)
    rows = [f"{number / 20},{-number / 40}" for number in range(FRAMES)]
    rows[2] = "-5,-5"
    affwild2(video, "Validation_Set", "tested", rows)
    metrics = json.loads(cli("evaluate", "data", "--task", "face", "--json").out)
    assert [metrics["clips"], metrics["pictures"], metrics["no_face"]] == [1, 5, 1]

    records = cli("analyze", video, "--task", "face").records("face")
    scores = np.array([record["pleasure"] for record in records])[[0, 2, 3, 4]]
    truth = np.array([0, 0.2, 0.3, 0.4])
    covariance = np.mean((truth - truth.mean()) * (scores - scores.mean()))
    ccc = 2 * covariance / (truth.var() + scores.var() + (truth.mean() - scores.mean()) ** 2)
    assert metrics["pleasure"]["ccc"] == pytest.approx(ccc, abs=0.01)
    assert metrics["pleasure"]["mse"] == pytest.approx(np.mean((truth - scores) ** 2), abs=0.01)
    assert not metrics["pleasure"]["derived"]
    assert [row["arousal"] for row in predictions()] == ["0.0", "-0.1", "-0.15", "-0.2", "-0.25"]
    assert predictions()[-1]["predicted_arousal"] == ""
    written = {path.suffix for path in Path().rglob("*") if path.is_file() and "data" not in path.parts}
    assert written == {".csv"}


def test_stills_in_class_folders_are_compared_with_word_norms(cli):
    for name, picture in {"Happy/a.png": draw(smile=1), "sad/b.JPG": draw(smile=-1), "sad/c.png": blank()}.items():
        put(f"data/{name}", "")
        cv2.imwrite(f"data/{name}", picture)
    result = cli("evaluate", "data", "--task", "face")
    assert "valence CCC" in result.out
    assert "derived from the emotions" in result.err
    assert 'no face was found in 1 file(s), such as "data/sad/c.png"' in result.err
    assert [float(row["pleasure"]) for row in predictions()] == [WORD_PAD[name][0] for name in ("happy", "sad", "sad")]


def test_a_table_may_rate_segments_of_videos_in_another_folder(cli, video):
    put("films/deep/talk.avi", video)
    put("ratings.csv", "Video;Start;End;Valence;Arousal\ntalk;0;0,6;9;5\ntalk;0,6;1,2;1;7\n")
    arguments = ["evaluate", "ratings.csv", "--task", "face", "--videos", "films", "--scale", "1-9", "--json"]
    metrics = json.loads(cli(*arguments).out)
    assert [metrics["clips"], metrics["pictures"], metrics["no_face"], metrics["per"]] == [2, 6, 1, "clip"]
    assert [row["arousal"] for row in predictions()] == ["0.0", "0.5"]


def test_train_holds_out_a_fifth_of_the_people_and_then_learns_from_all(cli, fits):
    rows = []
    for number in range(10):
        cv2.imwrite(f"{number}.png", draw())
        rows.append(f"{number}.png,p{number // 2},{number // 2 / 10 - 0.1},0")
    put("labels.csv", lines(rows, "file,speaker,valence,arousal\n"))
    report = json.loads(cli("train", "labels.csv", "--task", "face", "--out", "m.safetensors", "--json").out)
    [(validated, _), (final, _)] = fits
    assert [len(validated), len(valences(validated)), len(final)] == [8, 4, 10]
    assert report["new"]["clips"] == report["shipped"]["clips"] == 2


def test_train_never_learns_the_given_validation_set_and_can_compare_the_heads(cli, video, fits):
    affwild2(video, "Train_Set", "learnt", ["0.3,0"] * FRAMES)
    affwild2(video, "Validation_Set", "tested", ["0.7,0"] * FRAMES)
    result = cli("train", "data", "--head", "all", "--trunk", "vgg19", "--out", "m.safetensors")
    assert [(plan.head, plan.trunk) for _, plan in fits] == [(head, "vgg19") for head in HEADS]
    assert [valences(tracks) for tracks, _ in fits] == [{0.3}] * len(HEADS)
    assert all(f"new {head}, held out" in result.out for head in HEADS)


@pytest.mark.slow
def test_a_trained_model_has_learnt_its_ratings_and_runs(cli, video, monkeypatch):
    monkeypatch.setattr(fitting, "HEAD_BATCHES", (40, 40))
    for split, name in (("Train_Set", "learnt"), ("Validation_Set", "tested")):
        affwild2(video, split, name, ["0.6,-0.6"] * FRAMES)
    result = cli("train", "data", "--head", "cnn-gru", "--epochs", 1, "--out", "m.safetensors", "--json")
    report = json.loads(result.out)
    assert report["new"]["arousal"]["mse"] < min(0.05, report["shipped"]["arousal"]["mse"])
    assert FaceModel(modelfile.load(Path("m.safetensors"))).network.head == "cnn-gru"
    records = cli("analyze", video, "--model", "m.safetensors").records("face")
    assert records[-1]["pleasure"] == pytest.approx(0.6, abs=0.25)
