"""The `monitor` command. Each subcommand is a module that parses, calls and prints.

Those modules import the pipeline only when they run, so that `--help` is instant.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from monitor import __version__
from monitor.cli.commands import (
    analyze,
    backup,
    calibrate,
    completion,
    demo,
    devices,
    doctor,
    evaluate,
    events,
    features,
    hooks,
    replay,
    report,
    review,
    run,
    train,
)
from monitor.cli.parser import Parser
from monitor.core.errors import MonitorError, UsageError
from monitor.terminal.messages import say

INTERRUPTED = 130
_MODULES = (
    demo, run, analyze, replay, features, train, evaluate, events, review, report, backup, calibrate, hooks, devices,
    doctor, completion,
)  # fmt: skip
_COMMANDS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


def build_parser() -> Parser:
    parser = Parser(
        prog="monitor",
        description="Listen for tidal bores, or track emotion in speech and in faces.",
        epilog="Start with `monitor demo`.",
        exit_on_error=False,  # so that `_parse` can suggest a command
    )
    parser.add_argument("--version", action="version", version=f"monitor {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(main=module.main, parser=command)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = build_parser()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        argcomplete.autocomplete(parser)
    try:
        options = _parse(parser, sys.argv[1:] if arguments is None else arguments)
        if options.command is None:
            parser.print_help(sys.stderr)
            return UsageError.exit_status
        status: int = options.main(options)
        sys.stdout.flush()
    except MonitorError as error:
        say(str(error))
        return error.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        if not isinstance(error, BrokenPipeError):  # that is only `| head` having had enough
            say(f"{error.filename or 'Writing the output'} failed: {error.strerror}. Check the disk and permissions.")
        return 1
    return status


def _parse(parser: Parser, arguments: Sequence[str]) -> argparse.Namespace:
    try:
        options, unknown = parser.parse_known_args(arguments)
    except argparse.ArgumentError as error:
        words = [argument for argument in arguments if not argument.startswith("-")]
        if words and words[0] not in _COMMANDS:
            parser.refuse_choice("the command", words[0], _COMMANDS)
        parser.error(str(error))
    if options.command and unknown:
        options.parser.refuse_unknown(unknown[0])
    return options
