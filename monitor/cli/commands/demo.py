"""Show both tasks on synthetic sound. It needs no microphone."""

import argparse
import shlex
import shutil
import sys
import threading
from pathlib import Path

from monitor.cli import common
from monitor.terminal.messages import say, show_messages

BORE_SPEED = 7


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", type=str.lower, choices=("bore", "emotion"), help="show only this one")
    parser.add_argument("--headless", action="store_true", help="print JSON lines at full speed, as without a terminal")


def main(options: argparse.Namespace) -> int:
    from monitor import assemble, demo
    from monitor.audio.live.playback import Playback
    from monitor.audio.live.reconnecting import FiniteSource
    from monitor.audio.live.schedule import BlockSchedule
    from monitor.cli import live
    from monitor.config.schema import Config
    from monitor.core.clock import Clock
    from monitor.pipeline.pipeline import Pipeline
    from monitor.station.health import Health
    from monitor.station.source_worker import SourceWorker

    show_messages()
    say("The demo's sound is synthetic: a simulated bore, then text-to-speech. The pipeline and models are real.")
    acts = {
        "bore": (demo.bore, BORE_SPEED, f"DEMO: a simulated bore at {BORE_SPEED}x speed."),
        "emotion": (demo.speech, 1, "DEMO: synthetic speech, varied in pitch, pace and effort."),
    }
    headless, stop, programme = live.is_headless(options), threading.Event(), []
    for task in [options.task] if options.task else acts:
        make_source, speed, note = acts[task]
        detector = assemble.detector(Config.model_validate({"task": task}))
        assemble.warm_up(detector)
        source = make_source() if headless else Playback(make_source(), BlockSchedule(0, 0.1 * speed), speed)
        programme.append((SourceWorker(FiniteSource(source), Pipeline(source.name, detector, Clock()), Health()), note))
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
