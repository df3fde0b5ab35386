"""A speaker's profile: the mean features and loudness of their neutral speech, on their microphone."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import platformdirs
from pydantic import BaseModel, ConfigDict, ValidationError

from monitor.audio.source import Source
from monitor.core.errors import MonitorError, UsageError, suggest
from monitor.core.files import atomic_write, read_text
from monitor.emotion.features.inputs import INPUTS, PROFILED, Tables, front_for
from monitor.emotion.scorer import Scorer
from monitor.pipeline.windows import windows_from

WINDOWS, FEWEST_WINDOWS = 20, 10  # of speech, a second apart
TIMEOUT_S = 120


class _File(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    version: Literal[1] = 1
    revisions: dict[str, int]
    means: dict[str, list[float]]


def path_of(name: str) -> Path:
    if not re.fullmatch(r"\w[\w .-]{0,59}", name):
        raise UsageError(f'A profile cannot be called "{name}". Use up to 60 letters, digits, spaces and hyphens.')
    return platformdirs.user_data_path("monitor") / "profiles" / f"{name.lower()}.json"


def learn(source: Source, scorer: Scorer, channel: int, advance: Callable[[int], None]) -> Tables:
    """Listen until there are WINDOWS of speech, or for PATIENCE_S."""
    heard: list[Tables] = []
    for windows in windows_from(source, front_for(PROFILED), channel=channel):
        tables = {name: INPUTS[name].table(windows) for name in PROFILED}
        spoken = np.flatnonzero(scorer.is_speech(tables))[: WINDOWS - len(heard)]
        heard += [{name: table[row] for name, table in tables.items()} for row in spoken]
        advance(len(spoken))
        if len(heard) == WINDOWS or windows.times_s[-1, 1] > TIMEOUT_S:
            source.stop()
    if len(heard) < FEWEST_WINDOWS:
        raise MonitorError(
            f'"{source.name}" gave {len(heard)} s of speech, and a profile needs about {WINDOWS}. '
            "Speak for longer, or check the microphone with `monitor doctor`."
        )
    return {name: np.mean([window[name] for window in heard], axis=0) for name in PROFILED}


def save(profile: Tables, name: str) -> Path:
    path, content = (
        path_of(name),
        _File(revisions=_revisions(), means={key: mean.tolist() for key, mean in profile.items()}),
    )
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    atomic_write(path, content.model_dump_json().encode())
    return path


def load(name: str) -> Tables:
    path, remedy = path_of(name), f'Make it with `monitor calibrate "{name}"`.'
    if not path.is_file():
        known = [file.stem for file in path.parent.glob("*.json")]
        raise MonitorError(f'There is no profile "{name}". {suggest(name, known, otherwise=remedy)}')
    try:
        content = _File.model_validate_json(read_text(path, 1 << 20))
        sizes = {key: len(mean) for key, mean in content.means.items()}
        if content.revisions == _revisions() and sizes == {key: len(INPUTS[key].features.names) for key in PROFILED}:
            return {key: np.array(mean, np.float32) for key, mean in content.means.items()}
    except ValidationError:
        pass
    raise MonitorError(f'The profile "{path}" is damaged, or from a newer monitor. {remedy}')


def _revisions() -> dict[str, int]:
    return {name: INPUTS[name].features.revision for name in PROFILED}
