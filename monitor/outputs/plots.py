"""Saving a picture. Each task draws its own."""

import io
import warnings
from pathlib import Path

from matplotlib.figure import Figure

from monitor.core.files import atomic_write


def save_png(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a file's name may be in any script
        figure.savefig(picture, format="png", dpi=100)
    atomic_write(path, picture.getvalue())
