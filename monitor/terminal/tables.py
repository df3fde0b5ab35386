"""Results as tables on stdout."""

from collections.abc import Sequence


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. The table is aligned, and is also valid Markdown."""
    header, *body = rows
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * width for width in widths]
    for row in (header, rule, *body):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print(f"| {' | '.join(cells)} |")


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"
