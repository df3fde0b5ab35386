"""Try the alert hooks."""

import argparse
import time
from contextlib import closing

from monitor.cli import common
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.core.printable import printable

# What a real one would hold.
_EXAMPLES: dict[str, dict[str, object]] = {
    "test": {"reason": "This is a test of monitor's alerts"},
    "bore_alert": {"alert_s": 0.0, "score": 0.99},
    "source_lost": {"state": "disconnected", "reason": "The source is lost"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", type=str.lower, choices=("test",), help="send a test alert through each hook")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only the hooks of these names")
    parser.add_argument("--type", type=str.lower, choices=tuple(_EXAMPLES), default="test", help="default: test")
    common.add_settings(parser, "--timezone")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)

    import secrets
    from concurrent.futures import ThreadPoolExecutor

    from monitor.alerts.senders import sender_for
    from monitor.config.hooks import Hook
    from monitor.core.clock import Clock

    hooks = {hook.label.casefold(): hook for hook in config.hooks}
    if not hooks:
        raise UsageError("The settings have no [[hooks]]. Add one as config.toml shows, or give --config.")
    for name in options.names:
        if name.casefold() not in hooks:
            raise UsageError(f'There is no hook "{name}". {suggest(name, (hook.label for hook in config.hooks))}')
    event, station = secrets.token_hex(6), config.site.name
    alert = {
        "type": options.type, "source": station, "start_s": 0.0, **_EXAMPLES[options.type], "test": True,
        "time": Clock(zone=config.site.timezone).isoformat(time.time()),
        "id": f"{event}-{options.type}", "event": event, "station": station, "late_s": 0.0,
    }  # fmt: skip

    def attempt(hook: Hook) -> bool:
        began, failure = time.monotonic(), None
        try:
            with closing(sender_for(hook, station, dict)) as sender:
                sender.send(alert, None)
        except MonitorError as error:
            failure = str(error)
        detail = failure or f"delivered in {time.monotonic() - began:.1f} s"
        print(
            printable(f"{'FAIL' if failure else 'ok':5}{hook.label}: {detail}") + "\n", end="", flush=True
        )  # in one piece
        return not failure

    with ThreadPoolExecutor(len(hooks)) as pool:
        return int(not all(list(pool.map(attempt, [hooks[name.casefold()] for name in options.names or hooks]))))
