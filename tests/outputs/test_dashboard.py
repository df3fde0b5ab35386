import io
from datetime import UTC, datetime

import numpy as np
import pytest
from rich.cells import cell_len
from rich.console import Console

from monitor.audio.source import ArraySource
from monitor.bore.processor import BoreTask
from monitor.bore.tides import TideTable
from monitor.learn import modelfile
from monitor.outputs.dashboard import Dashboard
from monitor.pipeline.pipeline import replay
from tests.support import bore, detector, noise, speech


def screens(updates, size=(80, 24), every=1):
    console = Console(file=io.StringIO(), width=size[0], height=size[1], force_terminal=True, color_system="truecolor")
    dashboard = Dashboard(console, on_quit=lambda: None)
    found = []
    for count, update in enumerate(updates):
        if not count:
            dashboard.show([update.pipeline])
        dashboard.write(update)
        if count % every == 0 or update.last:
            lines = console.render_lines(dashboard.render(), console.options.update(height=size[1]))
            found.append("\n".join("".join(segment.text for segment in line) for line in lines))
    return found


def playing(task, samples, name="test"):
    return replay(ArraySource(name, samples, 16000, 16000), detector(task))


def test_the_banner_follows_the_bore():
    words = ("LEARNING", "QUIET", "APPROACHING", "PASSING")
    found = screens(playing("bore", bore()), every=4)
    assert tuple(dict.fromkeys(next(word for word in words if word in screen) for screen in found)) == words
    assert "NOT HEARING" in found[-1]
    assert all(
        part in found[-2] for part in ("dBFS", "spectrogram", "alert threshold", "Bore approaching", "listening")
    )


def test_emotion_shows_scores_only_while_someone_talks():
    found = screens(
        playing("emotion", np.concatenate([noise(3, level=0.001), speech()[: 7 * 16000], noise(4, level=0.001)]))
    )
    assert ["no speech" in found[second] for second in (2, 6, 13)] == [True, False, True]
    assert all(part in found[6] for part in ("pleasure", "arousal", "dominance", "angry", "sad", "%"))
    assert found[6].count("●") == 2  # health, and the point on the plane


@pytest.mark.parametrize("size", [(80, 24), (201, 57), (45, 14), (9, 4)])
@pytest.mark.parametrize("task", ["bore", "emotion"])
def test_it_fills_any_terminal_exactly(task, size):
    for screen in screens(playing(task, speech()[: 6 * 16000], "很长的名字" * 30), size, every=4):
        assert [cell_len(line) for line in screen.split("\n")] == [size[0]] * size[1]
        assert size[0] < 80 or screen.split("\n")[-2].startswith("╰──")


@pytest.mark.parametrize(
    ("samples", "words"),
    [(noise(8, level=2).clip(-1, 1), ["clipping"]), (noise(8) * 0, ["silent", "NOT HEARING"]),
     (np.concatenate([noise(2), noise(1) * np.nan, noise(5)]), ["1 gap", "audio lost"])],
)  # fmt: skip
def test_health(samples, words):
    assert all(word in screens(playing("bore", samples))[-2] for word in words)


def test_a_name_stays_text():
    (screen, _) = screens(playing("bore", noise(1), "[red]a[/b]\x1b[2J"))
    assert "[red]a[/b]\\x1b[2J" in screen


def test_the_next_predicted_bore_is_shown():
    source = ArraySource("test", noise(3), 16000)
    source.started = datetime(2027, 3, 21, 12, tzinfo=UTC)
    tides = TideTable([source.started.timestamp() + hours * 3600 for hours in (-9, 2.5, 15)], 1800)
    assert (
        "Mar 21 14:30"
        in screens(replay(source, BoreTask(modelfile.load(modelfile.shipped_path("bore")), tides=tides)))[0]
    )
