"""A task's part of the dashboard."""

from rich.layout import Layout
from rich.panel import Panel

from monitor.outputs.view import SourceView


class Panels:
    """A task's rows on the dashboard. This default shows only the spectrogram."""

    column_s = 0.25  # of audio in one column of the spectrogram

    def layouts(self, view: SourceView, spectrogram: Panel, height: int, elsewhere: str) -> list[Layout]:
        """The rows between the level meter and the events.

        `elsewhere` says why the source must not look quiet, if it must not: others cannot hear, or a bore is due.
        """
        return [Layout(spectrogram)]

    def brief(self, view: SourceView) -> tuple[str, str]:
        """A word or two for the list of sources, and their style."""
        return "", "none"
