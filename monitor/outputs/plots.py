"""Turning a Matplotlib figure into a picture."""

import io
import warnings
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from monitor.core.files import atomic_write


def render(figure: Figure, picture_format: str, **options: Any) -> bytes:
    """The figure as a file's content. `options` are those of `Figure.savefig`."""
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name may be in any script
        figure.savefig(picture, format=picture_format, **options)
    return picture.getvalue()


def save_png(figure: Figure, path: Path) -> None:
    atomic_write(path, render(figure, "png", dpi=100))
