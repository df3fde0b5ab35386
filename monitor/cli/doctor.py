"""Check the settings, models, PortAudio, device and signal, and say how to mend each."""

import argparse
from collections.abc import Callable
from functools import partial

from monitor.cli import common
from monitor.errors import MonitorError
from monitor.outputs.printable import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help="a device's name (default: the configured ones)")
    common.add_settings(parser, "--channel")


def main(options: argparse.Namespace) -> int:
    from monitor import checks
    from monitor.config import Config

    common.show_messages()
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
    loaded = check("PortAudio", checks.library)
    for name in options.sources or config.audio.sources:
        found = check("device", partial(checks.device, name), possible=loaded)
        check("signal", partial(checks.signal, name, config), possible=found)
    return int(not all(results))
