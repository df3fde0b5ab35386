"""Learn a speaker's profile from 20 s of neutral speech."""

import argparse
from pathlib import Path

from monitor.cli import common
from monitor.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the profile's name, for --profile")
    parser.add_argument(
        "source", nargs="?", metavar="SOURCE", help="a device's name or a file (default: the microphone)"
    )
    common.add_settings(parser, "--channel")
    parser.add_argument("--task", type=str.lower, choices=("emotion",), default="emotion", help="default: emotion")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)

    from monitor import assemble
    from monitor.audio.source import Source
    from monitor.cli.progress import progress
    from monitor.emotion import profile
    from monitor.emotion.scorer import Scorer

    if assemble.is_file_name(options.name):
        raise UsageError(f"Give the profile's name first: `monitor calibrate NAME {options.name}`.")
    profile.path_of(options.name)
    common.show_messages()
    scorer, name = Scorer.from_model(assemble.load_model(config)), options.source or config.audio.sources[0]
    source: Source
    if assemble.is_file_name(name):
        source = assemble.recording([Path(name)], config)
    else:
        source = assemble.live_source(name, config)
        common.say(f"Talk or read aloud in your ordinary voice, at your usual distance, for {profile.WINDOWS} s.")
    with progress("Seconds of speech", profile.WINDOWS) as advance:
        learnt = profile.learn(source, scorer, config.audio.channel, advance)
    path = profile.save(learnt, options.name)
    common.say(
        f'Saved {path}. Use it with --profile "{options.name}", and keep the microphone and its gain as they are.'
    )
    return 0
