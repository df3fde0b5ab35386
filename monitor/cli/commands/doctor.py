"""Check the settings, models, store, hooks, sources and signal, and say how to mend each."""

import argparse
from collections.abc import Callable
from functools import partial

from monitor.cli import common
from monitor.core.errors import MonitorError
from monitor.core.printable import printable
from monitor.terminal.messages import show_messages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="as for `run` (default: the configured ones)")
    common.add_settings(parser, "--channel", *common.RAW)


def main(options: argparse.Namespace) -> int:
    from monitor.config.schema import Config
    from monitor.station import checks
    from monitor.station.specs import plans

    show_messages()
    config, results = Config(), []

    def check(name: str, attempt: Callable[[], str], *, possible: bool = True) -> bool:
        try:
            verdict, detail = ("ok", attempt()) if possible else ("skip", "needs the step above")
        except MonitorError as error:
            verdict, detail = "FAIL", str(error)
        print(f"{verdict:5}{name:15}{printable(detail)}", flush=True)
        results.append(verdict == "ok")
        return results[-1]

    def settings() -> str:
        nonlocal config
        config = common.read_settings(options)
        return "valid"

    check("settings", settings)
    for task in ("bore", "emotion"):
        check(f"{task} model", partial(checks.model, task, config))
    check("store", partial(checks.store, config))
    for hook in config.hooks:
        check("hook", partial(checks.hook, hook, config))
    chosen = plans(config, options.sources)
    loaded = any(plan.kind == "device" for plan in chosen) and check("PortAudio", checks.library)
    for plan in chosen:
        found = check("source", partial(checks.device, plan), possible=loaded or plan.kind != "device")
        check("signal", partial(checks.signal, plan), possible=found)
    return int(not all(results))
