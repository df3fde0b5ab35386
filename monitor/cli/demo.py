"""Show both tasks on synthetic sound. It needs no microphone."""

import argparse
import shlex
import shutil
import sys
import threading
from pathlib import Path

from monitor.cli import common

BORE_SPEED = 7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", type=str.lower, choices=("bore", "emotion"), help="show only this one")
    parser.add_argument("--headless", action="store_true", help="print JSON lines at full speed, as without a terminal")


def main(options: argparse.Namespace) -> int:
    from monitor import assemble, demo
    from monitor.audio.pace import Pace
    from monitor.audio.playback import Playback
    from monitor.audio.supply import Once
    from monitor.cli import live
    from monitor.clock import Clock
    from monitor.config import Config
    from monitor.pipeline import Pipeline
    from monitor.station.feed import Feed
    from monitor.station.health import Health

    common.show_messages()
    common.say(
        "The demo's sound is synthetic: a simulated bore, then text-to-speech. The pipeline and models are real."
    )
    acts = {
        "bore": (demo.bore, BORE_SPEED, f"DEMO: a simulated bore at {BORE_SPEED}x speed."),
        "emotion": (demo.speech, 1, "DEMO: synthetic speech, varied in pitch, pace and effort."),
    }
    headless, stop, programme = live.is_headless(options), threading.Event(), []
    for task in [options.task] if options.task else acts:
        make_source, speed, note = acts[task]
        detector = assemble.detector(Config.model_validate({"task": task}))
        assemble.warm_up(detector)
        source = make_source() if headless else Playback(make_source(), Pace(0, 0.1 * speed), speed)
        programme.append((Feed(Once(source), Pipeline(source.name, detector, Clock()), Health()), note))
    with common.stop_signals(stop.set), live.watching(headless, stop, live.Logs()) as watch:
        for feed, note in programme:
            if not stop.is_set():
                watch([feed], [], note)
    print(
        f"\nAll of that was synthetic. Now try your own microphone:\n\n    {_program()} run --task emotion\n",
        file=sys.stderr,
    )
    return 0


def _program() -> str:
    """The command as it must be typed. After `make demo` its environment is not active."""
    path = Path(sys.executable).with_name("monitor")
    if not path.exists() or shutil.which("monitor") == str(path):
        return "monitor"
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
