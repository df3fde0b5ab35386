"""A corpus's own division into clips to learn from and clips to test on."""

from collections.abc import Sequence
from typing import NamedTuple

from monitor.core.errors import UsageError
from monitor.emotion.training.corpus import Clip
from monitor.emotion.training.corpus.clip import Note, listed
from monitor.emotion.training.corpus.words import split_of

IGNORED = ("none", "all")  # as the value of --split


class Division(NamedTuple):
    """The two sides of a given split. No test clip is ever among those to learn from."""

    learnt: list[Clip]
    tested: list[Clip]


def divide(clips: Sequence[Clip], choice: str | None, note: Note) -> Division | None:
    """Divide the clips, unless they have only one split. `choice` is tested on: by default "test", or else "dev"."""
    splits = sorted({clip.split for clip in clips})
    if choice in IGNORED or (not choice and len(splits) == 1):
        return None
    usual = _named(splits, "test") or _named(splits, "dev")
    tested = _named(splits, split_of(choice)) if choice else usual
    if not tested and choice:
        given = listed(list(filter(None, splits))) or "none"
        raise UsageError(f'The data has no split "{choice}". It has {given}. Change or leave out --split.')
    if not tested:
        return None

    learnt = set(splits) - set(tested) - set(_named(splits, "test"))
    if "" in learnt and _named(splits, "train"):
        learnt.remove("")
        note(f"{sum(not clip.split for clip in clips)} clip(s) are in no split, and are left out.")
    return Division([clip for clip in clips if clip.split in learnt], [clip for clip in clips if clip.split in tested])


def _named(splits: Sequence[str], name: str) -> list[str]:
    """The splits with this name. "test" also stands for "test1" and "test2"."""
    return [split for split in splits if name and split.startswith(name)]


def names_of(clips: Sequence[Clip]) -> str:
    """The names of these clips' splits, for a message."""
    return " and ".join(sorted({clip.split or "the rest" for clip in clips}, reverse=True))


def warn_of_shared_speakers(division: Division, note: Note) -> None:
    shared = {clip.speaker for clip in division.learnt} & {clip.speaker for clip in division.tested}
    if shared:
        note(
            f"Warning: the given split has {len(shared)} speaker(s) on both sides, which flatters a model: "
            f"{listed(sorted(shared), 4)}. For folds of speakers, add --split none."
        )
