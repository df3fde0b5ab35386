import io
import logging

import numpy as np
import pytest
from rich.cells import cell_len
from rich.console import Console

from monitor.audio.live.source import Disconnected
from monitor.bore.processor import BoreTask
from monitor.bore.tides import TideTable
from monitor.learn import modelfile
from monitor.outputs.dashboard import Dashboard
from monitor.outputs.river_view import BoreView, Forecast, PlaceView, RiverView, Waypoint
from monitor.terminal.messages import messages_to
from tests.station.scripted import ORIGIN, blocks_of, updates_of, worker_for
from tests.support import bore, loaded_task, noise, speech


def render(dashboard, console):
    lines = console.render_lines(dashboard.render(), console.options.update(height=console.size.height))
    return "\n".join("".join(segment.text for segment in line) for line in lines)


def terminal(size=(80, 24)):
    return Console(file=io.StringIO(), width=size[0], height=size[1], force_terminal=True, color_system="truecolor")


def screens(updates, size=(80, 24), every=1):
    """The screen after every so many updates, and after the last."""
    console = terminal(size)
    dashboard = Dashboard(console)
    dashboard.show([updates[0].source], on_quit=lambda: None)
    found = []
    for count, update in enumerate(updates):
        dashboard.write(update)
        if count % every == 0 or update.last:
            found.append(render(dashboard, console))
    return found


def playing(task, samples, name="test"):
    """An update for each second, and a last one."""
    return updates_of(worker_for(blocks_of(samples), loaded_task(task), name=name))[1:]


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
    [(noise(8, level=2).clip(-1, 1), ["clipping"]), (noise(8) * 0, ["no sound?"]),
     (noise(40) * 0, ["deaf", "NOT HEARING"]),
     (np.concatenate([noise(2), noise(1) * np.nan, noise(5)]), ["1 gap", "audio lost"])],
)  # fmt: skip
def test_health(samples, words):
    assert all(word in screens(playing("bore", samples)[:-1], every=len(samples) // 16000 - 1)[-1] for word in words)


def test_a_name_stays_text():
    (screen, _) = screens(playing("bore", noise(1), "[red]a[/b]\x1b[2J"))
    assert "[red]a[/b]\\x1b[2J" in screen


def test_the_next_predicted_bore_is_shown():
    tides = TideTable([ORIGIN + hours * 3600 for hours in (-9, 14.5, 27)], 1800)
    task = BoreTask(modelfile.load(modelfile.shipped_path("bore")), tides=tides)
    assert "Mar 21 14:30" in screens(updates_of(worker_for(blocks_of(noise(3)), task)))[-2]


def test_a_station_with_a_dead_source_never_looks_quiet():
    quiet = playing("bore", noise(30), "north")[:-1]
    dead = updates_of(worker_for([Disconnected("Unplugged.", 9)], name="south"))[:-1]
    console = terminal()
    dashboard = Dashboard(console)
    dashboard.show([quiet[0].source, dead[0].source], on_quit=lambda: None)
    for update in quiet:
        dashboard.write(update)
    assert "QUIET" in render(dashboard, console)
    dashboard.write(dead[0])
    screen = render(dashboard, console)
    assert "QUIET" not in screen
    assert "1 OF 2 SOURCES NOT HEARING" in screen


def river_screen(names, size=(80, 24)):
    """The screen of the microphone at the third place, with a bore halfway between the first and the second."""
    places = [PlaceView(names[0], 0, "listening", passed=ORIGIN - 300)]
    for number, name in enumerate(names[1:], 1):
        arrival = ORIGIN - 270.1 + 600 * number
        forecast = Forecast("b", arrival, arrival - 60, arrival + 60, names[0], False)
        places.append(PlaceView(name, 3 * number, "deaf" if number == 1 else "none", forecasts=(forecast,)))
    bore_view = BoreView("b", False, (Waypoint(ORIGIN - 3e5, 0), Waypoint(ORIGIN + 3e5, 3)))
    updates = playing("bore", noise(30), names[2])[:-1]
    console = terminal(size)
    dashboard = Dashboard(console)
    dashboard.show([updates[0].source], lambda: None, river=lambda: RiverView(ORIGIN, tuple(places), (bore_view,)))
    for update in updates:
        dashboard.write(update)
    return render(dashboard, console)


def test_the_river_has_its_front_and_a_countdown_for_each_place():
    screen = river_screen(["Mouth", "[red]Wall", "Town"])
    title, line, names, countdowns = screen.split("\n")[:4]
    assert "bore near km 1.5, heard only once" in title
    assert line.index("●") < line.index("≈") < line.index("▶") < line.index("✕") < line.index("○")
    assert names.index("[red]Wall") == line.index("✕") == countdowns.index("in 5m")
    assert countdowns.index("in 15m") == line.index("○")
    assert "BORE EXPECTED HERE IN 15 MIN" in screen
    assert "QUIET" not in screen


@pytest.mark.parametrize("size", [(80, 24), (201, 57), (9, 4)])
def test_a_long_river_fits_any_terminal(size):
    screen = river_screen([f"很长的名字很长的名字{number}" for number in range(200)], size)
    assert [cell_len(line) for line in screen.split("\n")] == [size[0]] * size[1]
    assert size[0] < 80 or f" {200 - screen.count('很长的名字…') - screen.count('很长的名字 …')} more " in screen


def test_the_demos_river_is_marked_as_simulated(cli):
    result = cli("demo", "--task", "river", "--headless")
    assert "simulated river" in result.err
    assert all(record["simulated"] for record in result.records())
    town = [record for record in result.records("bore_forecast") if record["place"] == "City Balcony"]
    assert town[0]["lead_s"] > 1800
    assert list(dict.fromkeys(record["source"] for record in town)) == ["River Mouth", "Pagoda", "Ferry"]


def test_only_a_warning_is_shown_in_the_colour_of_a_failure(caplog):
    caplog.set_level(logging.INFO, "monitor")
    console = terminal()
    dashboard = Dashboard(console)
    dashboard.show([playing("bore", noise(1))[0].source], on_quit=lambda: None)
    with messages_to(dashboard.tell):
        logging.getLogger("monitor").info("Listening on a port.")
        logging.getLogger("monitor").warning("The disk is full.")
    lines = console.render_lines(dashboard.render(), console.options.update(height=console.size.height))
    failures = "".join(part.text for line in lines for part in line if "magenta" in str(part.style))
    assert "Listening on a port." in render(dashboard, console)
    assert "The disk is full." in failures
    assert "Listening" not in failures
