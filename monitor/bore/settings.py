"""The `[bore]` section of the settings."""

from pydantic import Field

from monitor.config.fields import FilePath, TaskSettings


class BoreSettings(TaskSettings):
    """How readily it alerts, and the site's tide table."""

    section = "bore"

    sensitivity: float = Field(default=0.5, ge=0, le=1)
    tides: FilePath | None = None
    tide_tolerance_min: float = Field(default=30.0, ge=1, le=180)
