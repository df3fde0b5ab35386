"""What every output looks like to the station."""

from monitor.pipeline.update import Update


class Output:
    """Something that takes a station's updates. All three methods are called from one thread, which is its own."""

    wants_audio = False  # every update, with its audio and readings. Otherwise only those with news
    tick_s: float | None = None

    def write(self, update: Update) -> None:
        raise NotImplementedError

    def tick(self) -> None:
        """Called every `tick_s`, with or without news."""

    def close(self) -> None:
        """Called after the last update, even if `write` or `tick` has raised."""
