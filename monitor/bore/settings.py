"""The `[bore]` section of the settings."""

from typing import TYPE_CHECKING

from pydantic import Field

from monitor.config.fields import FilePath, Name, TaskSettings

if TYPE_CHECKING:
    from monitor.bore.arrivals import Hints
    from monitor.config.schema import Config


class BoreSettings(TaskSettings):
    """How readily it alerts, and the site's tide table."""

    section = "bore"

    sensitivity: float = Field(default=0.5, ge=0, le=1)
    tides: FilePath | None = None
    tide_tolerance_min: float = Field(default=30.0, ge=1, le=180)
    tide_column: Name | None = None  # the heading, place or sheet to use
    tide_place: Name | None = None  # looked for in a table of several places. By default, the source's name
    tide_timezone: Name | None = None

    def hints(self, config: "Config") -> "Hints":
        """What the settings say of a table of arrivals. With only one source, the site's name may name its place."""
        from monitor.bore.arrivals import Hints

        names = [self.tide_place] if self.tide_place else []
        if len(config.sources) < 2:
            names.append(config.site.name)
        return Hints(config.site.timezone, tuple(names), self.tide_column, config.site.date_order, self.tide_timezone)
