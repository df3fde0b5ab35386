"""Check the settings, models, store, hooks, sources and signal, and say how to mend each."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from monitor import tasks
from monitor.cli import common
from monitor.core.errors import MonitorError
from monitor.core.printable import printable
from monitor.terminal.messages import show_messages

if TYPE_CHECKING:
    from monitor.station.specs import SourceSpec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="as for `run` (default: the configured ones)")
    common.add_settings(parser, *common.listening_flags(), *common.RAW)


class _Checklist:
    """Prints a line for each check, and remembers whether all passed."""

    def __init__(self) -> None:
        self.passed = True

    def note(self, verdict: str, heading: str, detail: str) -> None:
        print(f"{verdict:5}{heading:15}{printable(detail)}", flush=True)
        if verdict != "ok":
            self.passed = False

    def check(self, heading: str, attempt: Callable[[], str]) -> bool:
        try:
            self.note("ok", heading, attempt())
        except MonitorError as error:
            self.note("FAIL", heading, str(error))
            return False
        return True

    def skip(self, heading: str) -> None:
        self.note("skip", heading, "needs the step above")


def main(options: argparse.Namespace) -> int:
    from monitor.config.loading import from_table
    from monitor.station import checks
    from monitor.station.specs import source_specs

    show_messages()
    checklist = _Checklist()
    try:
        config = common.read_settings(options)
        checklist.note("ok", "settings", "valid")
    except MonitorError as error:
        config = from_table({})
        checklist.note("FAIL", "settings", str(error))
    chosen = {config.task, *(source.task for source in config.sources)}
    for task in tasks.all_specs():
        if not task.sees or task.name in chosen:  # video needs an extra, which a station that listens may lack
            checklist.check(f"{task.name} model", partial(checks.model, task.name, config))
    checklist.check("store", partial(checks.store, config))
    for hook in config.hooks:
        checklist.check("hook", partial(checks.hook, hook, config))
    if config.river.mqtt:
        checklist.check("river", partial(checks.river, config))
    if config.web.port is not None:
        from monitor.web import console

        checklist.check("web console", partial(console.check, config.web))

    has_portaudio = cache(partial(checklist.check, "PortAudio", checks.library))  # checked once, if it is needed
    for spec in source_specs(config, options.sources):
        _check_source(checklist, spec, has_portaudio)
    return 0 if checklist.passed else 1


def _check_source(checklist: _Checklist, spec: SourceSpec, has_portaudio: Callable[[], bool]) -> None:
    from monitor import assemble
    from monitor.station import checks
    from monitor.station.parts import WorkerParts

    config = spec.config
    if config.task is None and spec.model is None:
        config = config.changed("task", tasks.names()[0])
    try:
        task = assemble.load_task(config, spec.model)
        spec = spec.for_task(task)
    except MonitorError as error:
        checklist.note("FAIL", "source", f"{spec.name}: {error}")
        return
    if spec.kind == "device" and not has_portaudio():
        checklist.skip("source")
        checklist.skip("signal")
    elif checklist.check("source", partial(checks.device, spec)):
        checklist.check("signal", partial(checks.signal, WorkerParts(spec, task, stored=True)))
    else:
        checklist.skip("signal")
    for heading, attempt in task.checks().items():
        checklist.check(heading, attempt)
