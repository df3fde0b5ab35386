"""A progress bar on stderr, where that is a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

ESTIMATE_S = 600  # the time left comes from the speed over this long


class Advance(Protocol):
    """Moves a bar on by so many steps, and shows a few words beside it."""

    def __call__(self, steps: float, detail: str = "", /) -> None: ...


@contextmanager
def progress(title: str, total: float, *, with_stdout: bool = False) -> Iterator[Advance]:
    """`with_stdout` says that records are printed meanwhile: on one terminal, they would tear the bar."""
    if not sys.stderr.isatty() or (with_stdout and sys.stdout.isatty()):
        yield lambda steps, detail="": None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    bar = Progress(
        title,
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        speed_estimate_period=ESTIMATE_S,
        transient=True,
        redirect_stdout=False,
    )
    with bar:
        row = bar.add_task("", total=total)
        yield lambda steps, detail="": bar.update(row, advance=steps, description=detail)
