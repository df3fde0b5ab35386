"""Listen live to microphones, or play files in real time."""

import argparse
import threading
from pathlib import Path

from monitor.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="*", metavar="SOURCE", help="a device's name or a file (default: the microphone)"
    )
    common.add_settings(parser)
    common.add_model(parser)
    parser.add_argument("--headless", action="store_true", help="print JSON lines, as without a terminal")
    parser.add_argument("--log", type=Path, metavar="FILE", help="also append the records to this file, as JSON lines")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)

    from monitor import assemble
    from monitor.cli import live

    common.show_messages()
    detector, stop = assemble.detector(config, options.model), threading.Event()
    with common.stop_signals(stop.set):
        # Devices open first: what they hear while the kernels compile waits in their ring buffers.
        sources = [assemble.live_source(name, config) for name in options.sources or config.audio.sources]
        pipelines = [assemble.pipeline(source, detector, config) for source in sources]
        assemble.warm_up(detector)
        headless = live.is_headless(options)
        with live.watching(headless, stop, options.log) as watch:
            if headless:
                names = ", ".join(source.name for source in sources)
                common.say(f"Listening to {names} for {detector.name}. Ctrl-C stops.")
            failures = watch(pipelines, "")
    for failure in failures:
        common.say(str(failure))
    return int(bool(failures))
