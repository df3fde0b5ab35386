"""Try the alert hooks."""

import argparse

from monitor.cli import common
from monitor.core.errors import UsageError, suggest
from monitor.core.records import all_types


def add_arguments(parser: argparse.ArgumentParser) -> None:
    types = ["test", *(row.name for row in all_types() if row.example)]
    parser.add_argument("action", type=str.lower, choices=("test",), help="send a test alert through each hook")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the hooks of these names")
    parser.add_argument("--type", type=str.lower, choices=types, default="test", help="default: test")
    common.add_settings(parser, "--timezone")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)

    from concurrent.futures import ThreadPoolExecutor, as_completed

    from monitor.alerts.trial import example_alert, try_hook
    from monitor.core.printable import printable

    hooks = {hook.label.casefold(): hook for hook in config.hooks}
    if not hooks:
        raise UsageError("The settings have no [[hooks]]. Add one as config.toml shows, or give --config.")
    for name in options.names:
        if name.casefold() not in hooks:
            raise UsageError(f'There is no hook "{name}". {suggest(name, (hook.label for hook in config.hooks))}')
    chosen = dict.fromkeys(name.casefold() for name in options.names or hooks)
    alert = example_alert(options.type, config.site)

    status = 0
    with ThreadPoolExecutor(len(chosen)) as pool:
        trials = [pool.submit(try_hook, hooks[name], alert) for name in chosen]
        for trial in as_completed(trials):
            worked, outcome = trial.result()
            verdict = "ok" if worked else "FAIL"
            print(printable(f"{verdict:5}{outcome}"), flush=True)
            if not worked:
                status = 1
    return status
