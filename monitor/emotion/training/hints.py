"""What the command line says of how to read a corpus."""

import argparse
from pathlib import Path

from monitor.core.errors import UsageError
from monitor.emotion.norms import DIMENSIONS
from monitor.emotion.training.corpus import Hints
from monitor.emotion.training.corpus.media import Media


def hints_of(options: argparse.Namespace, media: Media, folder: Path | None) -> Hints:
    """`folder` is where the user says that the files are."""
    columns: dict[str, list[str]] = {}
    for role, heading in options.column or ():
        headings = columns.setdefault(role, [])
        if headings and role not in DIMENSIONS:
            raise UsageError(f"Only a rating may have several columns. Give --column {role}= once.")
        if heading:
            headings.append(heading)
    return Hints(
        scales=dict(options.scale or ()),
        columns=columns,
        layout=options.layout or "",
        renames=dict(options.rename or ()),
        audio=folder,
        time_unit=options.time_unit or "",
        delay_s=options.delay or 0.0,
        media=media,
    )
