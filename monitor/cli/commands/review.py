"""Mark bores right or wrong, and add missed ones, for `monitor train --reviewed` to learn from."""

from __future__ import annotations

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.cli import common, stored
from monitor.core.errors import MonitorError, UsageError
from monitor.terminal.messages import say

if TYPE_CHECKING:
    from monitor.config.schema import Config

_ANSWERS = {"r": "right", "w": "wrong"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "event", nargs="?", metavar="ID", help="from `monitor events` (default: ask about each new bore)"
    )
    parser.add_argument("verdict", nargs="?", type=str.lower, choices=("right", "wrong", "clear"))
    parser.add_argument("--missed", metavar="TIME", help="add a bore that passed unreported, at '2027-03-21 14:05'")
    parser.add_argument("--audio", type=Path, metavar="FILE", help="with --missed: a recording that covers it")
    parser.add_argument("--note", metavar="TEXT", help="kept with the event")
    stored.add_arguments(parser)


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    if bool(options.event) != bool(options.verdict) or (options.event and options.missed):
        raise UsageError("Give an id and a verdict, as in `monitor review 3f9c21ab07d4 wrong`, or --missed TIME.")
    if options.audio and not options.missed:
        raise UsageError("--audio goes with --missed. Add the time at which the bore passed.")

    from monitor.store import database, reviews

    if options.missed:
        _add_missed(options, config)
    elif options.event:
        with database.opened(config.store.path) as connection:
            reviews.mark(
                connection, options.event, None if options.verdict == "clear" else options.verdict, options.note
            )
        say("The mark is cleared." if options.verdict == "clear" else f"Marked {options.verdict}.")
    else:
        _ask(options, config)
    return 0


def _add_missed(options: argparse.Namespace, config: Config) -> None:
    from monitor import assemble
    from monitor.core.errors import suggest
    from monitor.store import database, reviews

    posix, audio = stored.posix("--missed", options.missed, config, days=None), None
    if posix > time.time() + 86400:
        raise UsageError(f'--missed cannot be "{options.missed}", which is in the future. Check the date.')
    if options.audio:
        if (started := assemble.recording(options.audio, config).started) is None:
            raise MonitorError(f'When "{options.audio}" began is unknown. Name it as in 20270321_140500.wav.')
        audio = started.timestamp(), options.audio, config.audio.channel
    with database.opened(config.store.path) as connection:
        known = {name.casefold(): name for (name,) in connection.execute("SELECT DISTINCT source FROM levels")}
        chosen = [name.casefold() for name in options.source] or list(known)
        if len(chosen) != 1 or chosen[0] not in known:
            raise UsageError(
                f"Say with --source which source missed it. {suggest(''.join(options.source), known.values())}"
            )
        event, heard = reviews.add_missed(connection, config.store.path, known[chosen[0]], posix, audio, options.note)
    say(
        f"Added {event}, with its clip."
        if heard
        else f"Added {event}. No audio of that time is kept, so training cannot learn from it. "
        "Add it again with --audio FILE, or set store.recent_hours for next time."
    )


def _ask(options: argparse.Namespace, config: Config) -> None:
    from monitor.core.clock import Clock
    from monitor.outputs.text import line
    from monitor.store import database, events, reviews

    store, query = config.store.path, replace(stored.query(options, config), types=["bore"], verdict="unreviewed")
    with database.opened(store) as connection:
        waiting = list(events.events(connection, store, query, Clock(zone=config.site.timezone)))
    say(f"{len(waiting)} bore(s) to review.")
    for event in waiting:
        print(line(event), flush=True)
        while True:
            print("[r]ight, [w]rong, [p]lay, [s]kip or [q]uit? ", end="", file=sys.stderr, flush=True)
            answer = (sys.stdin.readline() or "q").strip().lower()[:1]
            if answer == "p":
                _play(event.get("clip"))
            elif answer in (*_ANSWERS, "s", "q"):
                break
        if answer == "q":
            return
        if answer in _ANSWERS:
            with database.opened(store) as connection:
                reviews.mark(connection, event["id"], _ANSWERS[answer])


def _play(clip: str | None) -> None:
    """In the system's own player, which can seek."""
    import webbrowser

    if not clip:
        say("No clip of it is kept.")
    elif not webbrowser.open(Path(clip).as_uri()):
        say(f"There is no player here. The clip is {clip}, and `monitor report` makes a page of them all.")
