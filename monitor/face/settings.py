"""The `[face]` section of the settings."""

from monitor.config.fields import TaskSettings


class FaceSettings(TaskSettings):
    """Whether the voice is heard too."""

    section = "face"

    voice: bool = False
