"""What every output looks like to the station."""

from monitor.pipeline.pipeline import Update


class Output:
    """All three methods are called from one thread, which is the output's own."""

    wants_audio = False  # every update, with its audio and readings. Otherwise only those with records
    tick_s: float | None = None

    def write(self, update: Update) -> None:
        raise NotImplementedError

    def tick(self) -> None:
        """Called every `tick_s`, with or without news."""

    def close(self) -> None:
        """Called after the last update."""
