"""A speaker's profile: the mean features and loudness of their neutral speech, on their microphone.

In memory it holds a (features,) mean for each of the PROFILED feature sets.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import platformdirs
from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.audio.source import Source
from monitor.core import private
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.core.files import atomic_write, read_text
from monitor.emotion.features.inputs import INPUTS, PROFILED, Tables, front_for
from monitor.emotion.scorer import Scorer
from monitor.pipeline.windows import windows_from

WINDOWS = 20  # of speech, a second apart
MIN_WINDOWS = 10
TIMEOUT_S = 120
MAX_FILE_BYTES = 1 << 20


class _File(BaseModel):
    """A profile as it is stored. Both tables are by feature set."""

    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    revisions: dict[str, int]
    means: dict[str, list[float]]


def path_of(name: str) -> Path:
    """Where the profile is kept. A name that is no plain file name is refused."""
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise UsageError(f'A profile cannot be called "{name}". Use up to 60 letters, digits, spaces and hyphens.')
    return platformdirs.user_data_path("monitor") / "profiles" / f"{name.lower()}.json"


def learn(source: Source, scorer: Scorer, channel: int, advance: Callable[[int], None]) -> Tables:
    """Listen until there are WINDOWS of speech, or for TIMEOUT_S. `advance` is told of each new few."""
    speech: list[Tables] = []  # each window's rows
    for windows in windows_from(source, front_for(PROFILED), channel=channel):
        tables = {name: INPUTS[name].table(windows) for name in PROFILED}
        wanted = WINDOWS - len(speech)
        rows = np.flatnonzero(scorer.is_speech(tables))[:wanted]
        for row in rows:
            speech.append({name: table[row] for name, table in tables.items()})
        advance(len(rows))
        if len(speech) == WINDOWS or windows.times_s[-1, 1] > TIMEOUT_S:
            source.stop()
    if len(speech) < MIN_WINDOWS:
        raise MonitorError(
            f'"{source.name}" gave {len(speech)} s of speech, and a profile needs about {WINDOWS}. '
            "Speak for longer, or check the microphone with `monitor doctor`."
        )
    return {name: np.mean([window[name] for window in speech], axis=0) for name in PROFILED}


def save(profile: Tables, name: str) -> Path:
    """It describes a person's voice, so only its owner may read it."""
    path = path_of(name)
    means = {key: mean.tolist() for key, mean in profile.items()}
    content = _File(revisions=_revisions(), means=means)
    try:
        private.make_folder(path.parent)
    except OSError as error:
        raise MonitorError(
            f'Cannot make "{path.parent}": {error.strerror}. Set XDG_DATA_HOME to a folder that you can write to.'
        ) from None
    private.tighten(path.parent)  # which also hides the profiles that are already there
    atomic_write(path, content.model_dump_json().encode(), private=True)
    return path


def load(name: str) -> Tables:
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
    return {key: np.array(mean, np.float32) for key, mean in content.means.items()}


def _revisions() -> dict[str, int]:
    return {name: INPUTS[name].features.revision for name in PROFILED}
