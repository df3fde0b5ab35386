"""A speaker's profile on disk: their voiceprint, and the mean features of their neutral speech on their microphone."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from monitor.core import private
from monitor.core.arrays import Floats
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.core.files import atomic_write, read_text
from monitor.emotion.features.inputs import INPUTS, PROFILED, Tables
from monitor.emotion.speakers import voiceprints

MAX_FILE_BYTES = 1 << 20


class Profile(NamedTuple):
    """One named person."""

    name: str
    means: Tables  # a (features,) mean for each of the PROFILED feature sets
    voiceprint: Floats | None = None  # (WIDTH,), if it has one from the present speaker model
    is_legacy: bool = False  # it was made by the first release


class _Voiceprint(BaseModel):
    """A mean voiceprint, and the checksum of the speaker model that gave it."""

    model_config = ConfigDict(allow_inf_nan=False)

    model: int
    mean: list[float] = Field(min_length=1)


class _File(BaseModel):
    """A profile as it is stored. Both tables are by feature set. The first release stored no voiceprint."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    revisions: dict[str, int]
    means: dict[str, list[float]]
    voiceprint: _Voiceprint | None = None


def path_of(name: str) -> Path:
    """Where the profile is kept. A name that is no plain file name is refused."""
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise UsageError(f'A profile cannot be called "{name}". Use up to 60 letters, digits, spaces and hyphens.')
    return platformdirs.user_data_path("monitor") / "profiles" / f"{name.lower()}.json"


def save(profile: Profile) -> Path:
    """Write the profile, and return its path. It describes a person's voice, so only its owner may read it."""
    path = path_of(profile.name)
    means = {key: mean.tolist() for key, mean in profile.means.items()}
    content = _File(revisions=_revisions(), means=means)
    if profile.voiceprint is not None:
        content.voiceprint = _Voiceprint(model=voiceprints.shipped().checksum, mean=profile.voiceprint.tolist())
    try:
        private.make_folder(path.parent)
    except OSError as error:
        raise MonitorError(
            f'Cannot make "{path.parent}": {error.strerror}. Set XDG_DATA_HOME to a folder that you can write to.'
        ) from None
    private.tighten(path.parent)  # which also hides the profiles that are already there
    atomic_write(path, content.model_dump_json().encode(), private=True)
    return path


def load(name: str) -> Profile:
    path = path_of(name)
    remedy = f'Make it with `monitor calibrate "{name}"`.'
    if not path.is_file():
        known = [file.stem for file in path.parent.glob("*.json")]
        raise MonitorError(f'There is no profile "{name}". {suggest(name, known, otherwise=remedy)}')
    damaged = MonitorError(f'The profile "{path}" is damaged, or from a newer monitor. {remedy}')
    try:
        content = _File.model_validate_json(read_text(path, MAX_FILE_BYTES))
    except ValidationError:
        raise damaged from None
    widths = {key: len(mean) for key, mean in content.means.items()}
    expected_widths = {key: INPUTS[key].width for key in PROFILED}
    if content.revisions != _revisions() or widths != expected_widths:
        raise damaged

    means = {key: np.array(mean, np.float32) for key, mean in content.means.items()}
    if content.voiceprint is None or content.voiceprint.model != voiceprints.shipped().checksum:
        return Profile(name, means, is_legacy=content.voiceprint is None)
    mean = content.voiceprint.mean
    if len(mean) != voiceprints.WIDTH or max(map(abs, mean)) > 1:
        raise damaged
    return Profile(name, means, np.array(mean, np.float32))


def load_all(names: list[str]) -> tuple[Profile, ...]:
    """Load each named profile once. One without a voiceprint goes to the first voice, so it must be used alone."""
    profiles = tuple(map(load, {name.lower(): name for name in names}.values()))
    for profile in profiles:
        if profile.voiceprint is None and len(profiles) > 1:
            raise MonitorError(
                f'The profile "{profile.name}" is too old to be told from the others. '
                f'Make it again with `monitor calibrate "{profile.name}"`, or use it alone.'
            )
    return profiles


def _revisions() -> dict[str, int]:
    return {name: INPUTS[name].features.revision for name in PROFILED}
