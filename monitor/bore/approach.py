"""How the sound has been changing: its rise over the site's background, its trend, and its steadiness.

Every feature is a difference of levels or a texture, so gain does not matter, and all look only at the past.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.bore import sound
from monitor.bore.sound import BANDS, LEVELS, SPECTRUM, TEXTURE, ZONE_LEVELS, ZONES
from monitor.core.arrays import Doubles, Flags, Floats, Ints

SLOT_S, MEMORY_S = 10, 1800  # the background is a low quantile of 10 s means over 30 minutes
BACKGROUND_QUANTILE = 0.2
# The mean over a span of seconds ago, less that over an earlier span.
RISES_S = ((0, 3, 3, 8), (0, 6, 12, 20), (0, 8, 34, 46), (0, 10, 75, 105), (15, 25, 45, 60))
TRENDS_S = (20, 60)
HISTORY_S, OPENING_S = 105, 11
_ALL_LEVELS = slice(0, ZONE_LEVELS.stop)
_CHANGING = [column for column, name in enumerate(sound.TEXTURE_NAMES) if not name.startswith(("mfcc", "delta"))]

NAMES = [
    *(f"{name} {band}" for name in ("shape", "rise", "added shape") for band in BANDS),
    *(f"rise {rise[0]}-{rise[2]}s {zone}" for rise in RISES_S for zone in ZONES),
    *(f"{name} {span}s {zone}" for span in TRENDS_S for name in ("unrest", "unsteadiness") for zone in ZONES),
    *(f"jump {zone}" for zone in ZONES),
    *sound.TEXTURE_NAMES,
    *(f"change in {sound.TEXTURE_NAMES[column]}" for column in _CHANGING),
    *(f"{name} {zone}" for name in ("ripple", "new ripple", "moving ripple") for zone in ZONES),
    *(f"wander above {zone}" for zone in ZONES[:-1]),
]


class Approach(NamedTuple):
    features: Callable[[Flags], Floats]  # of the chosen windows: (windows, len(NAMES)). Most are never needed
    rise_db: Floats  # over the background, in the zone that has risen most
    age_s: Floats  # of the history that they rest on
    background: Floats  # (windows, levels)


class Background:
    """The site's usual level in each band. A slow approach fills too little of 30 minutes to raise it much."""

    def __init__(self, windows_per_slot: int) -> None:
        self._per_slot = windows_per_slot
        self._slots: deque[Floats] = deque(maxlen=MEMORY_S // SLOT_S)
        self._open: list[Floats] = []
        self._level: Floats | None = None

    def follow(self, levels: Floats, places: Ints) -> Floats:
        """For each window's levels, the background as it stood then.

        Slots end at fixed `places` in the stream, so a task that joins a recording midway has the same ones.
        """
        out = np.empty_like(levels)
        for index, (row, place) in enumerate(zip(levels, places.tolist(), strict=True)):
            self._open.append(row)
            if (place + 1) % self._per_slot == 0 and 2 * len(self._open) >= self._per_slot:
                self._slots.append(np.mean(self._open, axis=0))
                self._open = []
                self._level = np.sort(self._slots, axis=0)[int(BACKGROUND_QUANTILE * len(self._slots))]
            out[index] = row if self._level is None else self._level
        return out


class ApproachFeatures:
    """Counts time in windows heard, so a gap or a reconnect leaves the history as it was."""

    def __init__(self, hop_s: float) -> None:
        self._hop_s = hop_s
        self._lags = np.rint(np.arange(HISTORY_S) / hop_s).astype(np.int64)
        self._history = np.empty((0, SPECTRUM.stop), np.float32)
        self._seen = 0
        self._background = Background(round(SLOT_S / hop_s))

    def push(self, described: Floats, starts_s: Doubles) -> Approach:
        """Take the next rows of `sound.extract`."""
        history = np.concatenate([self._history, described])
        now = np.arange(len(self._history), len(history))
        past = now - self._lags[:, None]  # (seconds ago, windows)
        # The time before the start is taken to be like the first few windows, not the first: that may hold a click.
        past = np.where(past < 0, -past % np.minimum(now + 1, round(OPENING_S / self._hop_s)), past)
        age_s = ((self._seen + 1 + np.arange(len(now))) * self._hop_s).astype(np.float32)
        self._history, self._seen = history[-self._lags[-1] :], self._seen + len(now)
        background = self._background.follow(
            described[:, _ALL_LEVELS], np.rint(starts_s / self._hop_s).astype(np.int64)
        )
        recent = history[past[:6], _ALL_LEVELS].mean(axis=0)
        rise = recent - background

        def features(chosen: Flags) -> Floats:
            if not chosen.any():
                return np.empty((0, len(NAMES)), np.float32)
            return _features(history, past[:, chosen], recent[chosen, LEVELS], rise[chosen, LEVELS])

        return Approach(features, rise[:, ZONE_LEVELS].max(axis=1), age_s, background)


def _squash(db: Floats, knee_db: float) -> Floats:
    """Linear up to the knee and logarithmic beyond, so that the first decibels count most."""
    return np.asarray(np.arcsinh(db / np.float32(knee_db)))


def centred(bands: Floats) -> Floats:
    """Band levels less their mean, which leaves out the bands that a recorder may have cut."""
    return np.asarray(np.clip(bands - bands[:, 1:-2].mean(axis=1, keepdims=True), -35, 35))


def _ripple(spectra: Floats) -> Floats:
    """How jagged spectra are in each zone. Engines hum and wind whistles, but water is smooth."""
    bumps = np.abs(spectra[..., 1:-1] - (spectra[..., 2:] + spectra[..., :-2]) / 2)
    starts = sound.ZONE_EDGES[:-1] - 1
    widths = np.diff(starts, append=bumps.shape[-1]).astype(np.float32)
    return np.asarray(np.log(np.add.reduceat(bumps, starts, axis=-1) / widths + np.float32(0.05)))


def _features(history: Floats, past: Ints, bands: Floats, rise: Floats) -> Floats:
    def recall(columns: slice, seconds_ago: slice) -> Floats:
        """(seconds ago, windows, columns): with time first, NumPy sums long rows at once."""
        return np.ascontiguousarray(history[:, columns]).take(past[seconds_ago], axis=0)

    zones, earlier = recall(ZONE_LEVELS, np.s_[:]), np.s_[45:105:4]
    added = bands + 10 * np.log10(np.maximum(1 - 10 ** (-rise / 10), 0.15))  # the spectrum less the background
    columns = [centred(bands), _squash(rise, 4), centred(added)]
    columns += [_squash(zones[a:b].mean(axis=0) - zones[c:d].mean(axis=0), 2) for a, b, c, d in RISES_S]
    for span in TRENDS_S:
        recent = zones[:span] - zones[:span].mean(axis=0)
        ramp = np.linspace(-1, 1, span, dtype=np.float32)[:, None, None]
        trend = ramp * (recent * ramp).sum(axis=0) / (ramp**2).sum()
        bends = recent[4:] + recent[:-4] - 2 * recent[2:-2]
        columns += [np.log(np.abs(wobble).mean(axis=0) + np.float32(0.1)) for wobble in (bends, recent - trend)]
    columns.append(np.log(np.maximum((zones[:56] - zones[4:60]).max(axis=0), 0) + np.float32(0.5)))
    texture = recall(TEXTURE, np.s_[:10]).mean(axis=0)
    columns += [texture, (texture - recall(TEXTURE, earlier).mean(axis=0))[:, _CHANGING]]
    spectra = recall(SPECTRUM, np.s_[:12])
    spectrum = spectra.mean(axis=0)
    columns += [_ripple(spectrum), _ripple(spectrum - recall(SPECTRUM, earlier).mean(axis=0))]
    columns.append(_ripple(spectra[2:] - spectra[:-2]).mean(axis=0))
    tilts = np.diff(zones[:20], axis=2)
    columns.append(np.log(np.abs(tilts[2:] - tilts[:-2]).mean(axis=0) + np.float32(0.1)))
    return np.concatenate(columns, axis=1, dtype=np.float32)
