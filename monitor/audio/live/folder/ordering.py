"""The order in which new audio was recorded. It does no I/O."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from monitor.audio.finding import natural
from monitor.audio.live.folder.part import JOIN_S, Part, extends

UPLOAD_S = 1200.0  # a file that last changed this near to one reading of its date was recorded then


@dataclass
class Arrival:
    """New audio that has not been heard yet."""

    part: Part
    seen: float  # the POSIX time at which it was found, by this computer's clock
    changed: float  # the file's time of change, which may be by any clock
    fold_s: float = 0.0  # how much later it was, if its local time is from the second pass of a repeated hour
    is_live: bool = False
    is_overtaken: bool = False  # live audio has come with it or since


def in_order(arrivals: Sequence[Arrival], last: Part | None) -> list[Arrival]:
    """Oldest first. `last` is the part that was heard before them."""
    dated = [arrival for arrival in arrivals if arrival.part.is_dated]
    undated = [arrival for arrival in arrivals if not arrival.part.is_dated]
    _resolve_folds(dated, last)
    dated.sort(key=lambda arrival: (arrival.part.stated_began, natural(arrival.part.name)))
    undated = _undated_in_order(undated, last)
    if dated and undated and undated[-1].part.ended < dated[-1].part.ended:
        return undated + dated
    return dated + undated


def runs_of(arrivals: Sequence[Arrival]) -> list[list[Arrival]]:
    """Dated audio, as unbroken recordings. Two that overlap are told apart."""
    runs: list[list[Arrival]] = []
    open_runs: list[list[Arrival]] = []
    for arrival in sorted(arrivals, key=lambda arrival: arrival.part.stated_began):
        began = arrival.part.stated_began
        open_runs = [run for run in open_runs if run[-1].part.stated_ended > began - JOIN_S]
        run = min(open_runs, key=lambda run: abs(run[-1].part.stated_ended - began), default=None)
        if run is None or not _meet(run[-1].part.stated_ended, began):
            run = []
            runs.append(run)
            open_runs.append(run)
        run.append(arrival)
    return runs


def _undated_in_order(arrivals: list[Arrival], last: Part | None) -> list[Arrival]:
    """By their times of change, or by their numbers where those times are only the ones of their copying."""
    files = {arrival.part.identity: arrival for arrival in sorted(arrivals, key=lambda arrival: arrival.part.serial)}
    if not files:
        return []
    begun = {arrival.part.identity for arrival in arrivals if arrival.part.skip == 0}
    continued = {arrival.part.identity for arrival in arrivals if last and extends(last, arrival.part)}
    is_numbered = len({re.sub(r"\d+", "", files[identity].part.name) for identity in begun}) == 1
    times = [latest.changed for latest in files.values()]
    by_number = is_numbered and max(times) - min(times) < sum(arrival.part.length_s for arrival in arrivals) / 4

    def key(arrival: Arrival) -> tuple[bool, bool, float, str, int]:
        identity = arrival.part.identity
        latest = files[identity]
        changed = 0.0 if by_number else latest.changed
        return identity not in continued, identity in begun, changed, natural(latest.part.name), arrival.part.serial

    return sorted(arrivals, key=key)


def _resolve_folds(arrivals: Sequence[Arrival], last: Part | None) -> None:
    """Date each file of a repeated hour by the recording that it continues, or else by its time of change."""
    doubtful = [arrival for arrival in arrivals if arrival.fold_s]
    if not doubtful:
        return
    certain = [arrival.part for arrival in arrivals if not arrival.fold_s]
    starts = [part.stated_began for part in certain]
    ends = [part.stated_ended for part in certain]
    if last:
        ends.append(last.stated_ended)
    runs = runs_of(doubtful)
    run_ends = [run[-1].part.stated_ended for run in runs]
    for run in runs:
        if _is_second_pass(run, starts, ends, run_ends):
            for arrival in run:
                arrival.part = replace(arrival.part, origin=arrival.part.origin + arrival.fold_s)
        for arrival in run:
            arrival.fold_s = 0.0


def _is_second_pass(run: list[Arrival], starts: list[float], ends: list[float], run_ends: list[float]) -> bool:
    """`starts` and `ends` are of audio whose time is certain. `run_ends` are the first readings of the others."""
    fold_s = run[0].fold_s
    began = run[0].part.stated_began
    ended = run[-1].part.stated_ended
    if any(_meet(end, began) for end in ends):
        return False
    if any(_meet(end, began + fold_s) for end in (*ends, *run_ends)):
        return True
    if any(_meet(ended + fold_s, start) for start in starts):
        return True
    return abs(run[-1].changed - ended - fold_s) < UPLOAD_S


def _meet(ended: float, began: float) -> bool:
    return abs(began - ended) < JOIN_S
