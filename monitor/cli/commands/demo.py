"""Show both tasks on synthetic sound, and a simulated river. It needs no microphone."""

from __future__ import annotations

import argparse
import itertools
import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import tasks
from monitor.cli import process, web
from monitor.core.errors import UsageError
from monitor.demo.acts import ACTS, Act
from monitor.terminal.messages import say, show_messages

if TYPE_CHECKING:
    from monitor.config.schema import Config
    from monitor.station.station import Station

SHOWN_BLOCK_S = 0.1  # by the clock
CLIPS_MB = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", type=str.lower, choices=list(ACTS), help="show only this part")
    parser.add_argument("--headless", action="store_true", help="print JSON lines at full speed, as without a terminal")
    web.add_argument(parser, needs_port=False)
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="only write the walk-throughs' recordings there")


def main(options: argparse.Namespace) -> int:
    if options.save:
        _save_examples(options)
        return 0

    from monitor.cli import live

    show_messages()
    say("The demo is synthetic: a simulated bore, a simulated river, then text-to-speech. The program is the real one.")
    headless = live.is_headless(options)
    chosen = [options.task] if options.task else list(ACTS)
    stop = threading.Event()
    with ExitStack() as stack:
        stack.enter_context(process.stop_signals(stop.set))
        console = None
        stations: Iterable[tuple[str, Station]]
        if options.web:
            config = _web_settings(stack.enter_context(tempfile.TemporaryDirectory(prefix="monitor-demo-")))
            console = stack.enter_context(web.console(options.web, config))
            stations = _going_round(chosen, config)
        else:
            stations = [(task, _station(task, ACTS[task], is_paced=not headless)) for task in chosen]
        show = stack.enter_context(live.display(headless))
        for task, station in stations:
            show(station, ACTS[task].note)
            if console:
                console.show(station, ACTS[task].note)
            station.run(stop)
            if station.was_stopped:
                break
    command = f"{_program()} run --task {list(ACTS)[-1]}"
    print(f"\nAll of that was synthetic. Now try your own microphone:\n\n    {command}\n", file=sys.stderr)
    return 0


def _save_examples(options: argparse.Namespace) -> None:
    if options.task or options.web:
        raise UsageError("--save writes all the recordings and shows nothing. Give it without --task and --web.")

    from monitor.demo import examples

    examples.save(options.save)
    say(f'Saved synthetic recordings in "{options.save}": a river, a conversation, and two labelled weeks.')


def _going_round(chosen: list[str], config: Config) -> Iterator[tuple[str, Station]]:
    """For the console: without end, or the page would be left with nothing, and with a store for its past events."""
    from monitor.station.building import add_store

    for task in itertools.cycle(chosen):
        station = _station(task, ACTS[task], is_paced=True)
        station.storage = add_store(station, [], config)
        yield task, station


def _web_settings(store: str) -> Config:
    """The demo's voices are synthetic, so a page that opens late may be given all that it has missed."""
    from monitor.config.loading import from_table

    kept = {switch: True for spec in tasks.all_specs() for switch in spec.store_switches()}
    return from_table({"site": {"name": "Demo"}, "store": {"folder": store, "clips_mb": CLIPS_MB, **kept}})


def _station(task_name: str, act: Act, is_paced: bool) -> Station:
    from monitor import assemble
    from monitor.audio.live.playback import Playback
    from monitor.audio.live.reconnecting import FiniteSource
    from monitor.audio.live.schedule import BlockSchedule
    from monitor.config.loading import from_table
    from monitor.core.clock import Clock
    from monitor.pipeline.levels import Scale
    from monitor.pipeline.pipeline import Pipeline
    from monitor.station.parts import health_monitor
    from monitor.station.source_worker import SourceWorker
    from monitor.station.station import Station

    if act.sound is None:
        from monitor.demo.river import SimulatedStation

        return SimulatedStation(act.speed if is_paced else None)
    task = assemble.load_task(from_table({"task": task_name}))
    assemble.warm_up(task)
    source = act.sound()
    if is_paced:
        source = Playback(source, BlockSchedule(0, SHOWN_BLOCK_S * act.speed), act.speed)
    pipeline = Pipeline(source.name, task, Clock(), metered=True)
    return Station([SourceWorker(FiniteSource(source), pipeline, health_monitor(task_name), Scale())])


def _program() -> str:
    """The command as it must be typed. After `make demo` its environment is not active."""
    path = Path(sys.executable).with_name("monitor")
    if not path.exists() or shutil.which("monitor") == str(path):
        return "monitor"
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return shlex.quote(str(path))
