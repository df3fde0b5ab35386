"""The `monitor` command. Each subcommand is a module that parses, calls and prints.

Those modules import the pipeline only when they run, so that `--help` is instant.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from monitor import __version__
from monitor.cli.commands import (
    analyze,
    calibrate,
    completion,
    demo,
    devices,
    doctor,
    evaluate,
    events,
    hooks,
    report,
    review,
    run,
    train,
)
from monitor.config.secrets import masked
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.terminal.messages import say

INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message.rstrip('.')}{'' if message.endswith('?') else '.'} See `{self.prog} --help`.")

    def _check_value(self, action: argparse.Action, value: object) -> None:
        if action.choices is not None and value not in action.choices:
            name = action.option_strings[0] if action.option_strings else "the command"
            self.error(f'{name} cannot be "{value}". {suggest(str(value), action.choices)}')


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="monitor",
        description="Listen for tidal bores, or track pleasure, arousal and dominance in speech.",
        epilog="Start with `monitor demo`.",
    )
    parser.add_argument("--version", action="version", version=f"monitor {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for module in (
        demo,
        run,
        analyze,
        train,
        evaluate,
        events,
        review,
        report,
        calibrate,
        hooks,
        devices,
        doctor,
        completion,
    ):
        command = commands.add_parser(
            module.__name__.rpartition(".")[2], help=module.__doc__, description=module.__doc__
        )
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
        options, unknown = parser.parse_known_args(arguments)
        if options.command is None:
            parser.print_help(sys.stderr)
            return UsageError.exit_status
        if unknown:
            flags = options.parser._option_string_actions
            hint = (
                suggest(unknown[0].split("=")[0], flags) if unknown[0].startswith("-") else "Keep all paths together."
            )
            options.parser.error(f'"{masked(unknown[0])}" was not expected. {hint}')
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
