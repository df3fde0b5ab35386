"""Voice and face together: one `fused` record for each picture at which a face is seen or a voice is heard.

models/recipes/fusion.py measures the voice's scale, and tries the result against each alone.
"""

import math
from collections import deque
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from monitor.core.records import Record
from monitor.emotion.listening import Reading
from monitor.face.records import DIGITS, FUSED_MEASURES, MEASURES

# Faces tell pleasure better, and voices arousal. Three to one was fixed beforehand, and was not fitted to any data.
FACE_SHARES = {"pleasure": 0.75, "arousal": 0.25}
MARGIN_S = 0.5  # a voice counts for this long before and after its speech, which bridges the pauses between words
MAX_WAIT_S = 4.0  # without a window, after which the sound is taken to be lost, and no picture waits for it
MAX_WINDOWS = 10_000  # that wait for their pictures


class VoiceScale(NamedTuple):
    """How a voice model's scores are put on the face model's scale, which is that of the words' norms."""

    neutral: dict[str, float]  # by measure: what it gives neutral speech
    gains: dict[str, float]


SHIPPED_SCALE = VoiceScale({"pleasure": -0.15, "arousal": -0.06}, {"pleasure": 2.01, "arousal": 1.16})


class _Picture(NamedTuple):
    """A picture that waits for its sound."""

    start_s: float
    end_s: float
    face: Record | None


class Fusion:
    """Pairs each of one source's pictures with the first window of sound that ends at or after it."""

    def __init__(self, scale: VoiceScale = SHIPPED_SCALE) -> None:
        self._scale = scale
        self._pictures: deque[_Picture] = deque()
        self._windows: deque[Reading] = deque(maxlen=MAX_WINDOWS)
        self._last_window: Reading | None = None  # that the pictures have passed
        self._sound_end_s = math.inf  # that window's end, or the first picture's start until there is one

    def hear(self, readings: Iterable[Reading]) -> None:
        """Take the emotion processor's next readings, those without speech too. They may come early."""
        self._windows += readings

    def see(self, start_s: float, end_s: float, face: Record | None) -> list[Record]:
        """Take the next picture, with its `face` record if it has one. Returns the records that are now finished."""
        self._sound_end_s = min(self._sound_end_s, start_s)
        self._pictures.append(_Picture(start_s, end_s, face))
        records = []
        while self._pictures:
            window = self._window_of(self._pictures[0])
            if window is None and end_s - self._sound_end_s <= MAX_WAIT_S:
                break
            records += self._fuse(self._pictures.popleft(), window)
        return records

    def flush(self) -> list[Record]:
        """The records of the pictures that still wait, when the source has ended or is lost."""
        records = []
        while self._pictures:
            picture = self._pictures.popleft()
            records += self._fuse(picture, self._window_of(picture) or self._last_window)
        self._sound_end_s = math.inf
        return records

    def _window_of(self, picture: _Picture) -> Reading | None:
        """The picture's window of sound. None if it has not come, or follows a loss, too late for a live picture."""
        while self._windows and self._windows[0].end_s < picture.end_s:
            self._last_window = self._windows.popleft()
            self._sound_end_s = self._last_window.end_s
        if self._windows and self._windows[0].end_s - self._sound_end_s <= MAX_WAIT_S:
            return self._windows[0]
        return None

    def _fuse(self, picture: _Picture, window: Reading | None) -> list[Record]:
        pads = window.pads if window else []
        voice = self._voice([pad for pad in pads if _speaks_at(pad, picture)])
        if not voice and not picture.face:
            return []
        return [{"type": "fused", "start_s": picture.start_s, "end_s": picture.end_s, **_fields(picture.face, voice)}]

    def _voice(self, pads: list[Record]) -> Record | None:
        """The speakers' mean scores on the face's scale. Nothing tells whose face it is, so all who speak count."""
        if not pads:
            return None
        voice = {name: fmean(pad[name] for pad in pads) for name in FUSED_MEASURES}
        for name in MEASURES:
            stretched = self._scale.gains[name] * (voice[name] - self._scale.neutral[name])
            voice[name] = min(max(stretched, -1.0), 1.0)
        return voice


def _speaks_at(pad: Record, picture: _Picture) -> bool:
    """Whether the speaker talks at this picture. Sound that is too poor to be scored counts as silence."""
    if pad["poor"]:
        return False
    return bool(pad["speech_start_s"] - MARGIN_S < picture.end_s <= pad["speech_end_s"] + MARGIN_S)


def _fields(face: Record | None, voice: Record | None) -> Record:
    """The scores of whichever is present, or the weighted mean of both, and then what they were made from."""
    parts = {name: part for name, part in (("face", face), ("voice", voice)) if part}
    fields: Record = {}
    for name, share in FACE_SHARES.items():
        weights = [share if part == "face" else 1 - share for part in parts]
        fields[name] = round(fmean([part[name] for part in parts.values()], weights), DIGITS)
    fields["dominance"] = round(voice["dominance"], DIGITS) if voice else None
    fields["made_from"] = "both" if face and voice else next(iter(parts))
    for part_name, part in parts.items():
        fields[part_name] = {name: round(part[name], DIGITS) for name in MEASURES}
    return fields
