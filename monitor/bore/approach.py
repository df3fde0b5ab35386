"""How the sound has been changing: its rise over the site's background, its trend, and its steadiness.

Every feature is a difference of levels or a texture, so gain does not matter, and all look only at the past.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from monitor.bore import sound
from monitor.bore.background import SLOT_S, Background
from monitor.bore.sound import BANDS, LEVELS, SPECTRUM, TEXTURE, ZONE_LEVELS, ZONES
from monitor.core.arrays import Doubles, Flags, Floats, Ints, pack_rows, unpack_rows

# Each rise is the mean over one span of seconds ago, less that over an earlier span.
RISES_S = ((0, 3, 3, 8), (0, 6, 12, 20), (0, 8, 34, 46), (0, 10, 75, 105), (15, 25, 45, 60))
TRENDS_S = (20, 60)
HISTORY_S = 105
OPENING_S = 11  # of a stream, which stand in for the time before it
RECENT_S = 6  # of which the present level is the mean
GAIN_DROP_DB = 6.0  # a stream that resumes this far under its background had its gain turned down
_ALL_LEVELS = slice(0, ZONE_LEVELS.stop)
_CHANGING = [column for column, name in enumerate(sound.TEXTURE_NAMES) if not name.startswith(("mfcc", "delta"))]
_EARLIER = np.s_[45:105:4]  # the seconds ago with which the present is compared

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
    """How some windows stand to the past."""

    features: Callable[[Flags], Floats]  # of the chosen windows: (windows, len(NAMES)). Most are never needed
    rise_db: Floats  # (windows,), over the background, in the zone that has risen most
    age_s: Floats  # (windows,), of the history that they rest on
    background: Floats  # dB, (windows, levels)


class ApproachFeatures:
    """One stream's recent windows and background. It counts time in windows, so a gap leaves them as they were."""

    def __init__(self, hop_s: float) -> None:
        self._hop_s = hop_s
        self._lags = np.rint(np.arange(HISTORY_S) / hop_s).astype(np.int64)  # in windows, of each second ago
        self._history = np.empty((0, SPECTRUM.stop), np.float32)
        self._seen = 0  # windows
        self._background = Background(round(SLOT_S / hop_s))
        self._is_resuming = False

    def push(self, rows: Floats, starts_s: Doubles) -> Approach:
        """Take the next rows of `sound.extract`, and the seconds at which their windows start."""
        if self._is_resuming and len(rows):
            self._check_gain(rows[0, _ALL_LEVELS])
        history = np.concatenate([self._history, rows])
        now = np.arange(len(self._history), len(history))
        past = now - self._lags[:, None]  # rows of the history: (seconds ago, windows)
        # The time before the start is taken to be like the first few windows, not the first: that may hold a click.
        opening = np.minimum(now + 1, round(OPENING_S / self._hop_s))
        past = np.where(past < 0, -past % opening, past)
        age_s = ((self._seen + 1 + np.arange(len(rows))) * self._hop_s).astype(np.float32)
        self._history = history[-self._lags[-1] :]
        self._seen += len(rows)

        places = np.rint(starts_s / self._hop_s).astype(np.int64)
        background = self._background.follow(rows[:, _ALL_LEVELS], places)
        recent = history[past[:RECENT_S], _ALL_LEVELS].mean(axis=0)
        rise = recent - background

        def features(chosen: Flags) -> Floats:
            if not chosen.any():
                return np.empty((0, len(NAMES)), np.float32)
            return _features(history, past[:, chosen], recent[chosen, LEVELS], rise[chosen, LEVELS])

        return Approach(features, rise[:, ZONE_LEVELS].max(axis=1), age_s, background)

    def discard(self, last_s: float) -> None:
        """Forget the last so many seconds."""
        kept = max(len(self._history) - last_s / self._hop_s, 0)
        self._history = self._history[: math.floor(kept)]
        self._background.discard(last_s)
        if self._background.level is None:
            self._seen = 0

    def snapshot(self) -> dict[str, Any]:
        return {"history": pack_rows(self._history), "seen": self._seen, "background": self._background.snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._history = unpack_rows(snapshot["history"], SPECTRUM.stop)
        self._seen = snapshot["seen"]
        self._background.restore(snapshot["background"], _ALL_LEVELS.stop)
        self._is_resuming = True

    def _check_gain(self, levels_db: Floats) -> None:
        """A background that was learnt at a higher gain would hide a bore."""
        self._is_resuming = False
        background_db = self._background.level
        if background_db is not None and np.mean(background_db - levels_db) > GAIN_DROP_DB:
            self.discard(math.inf)


def centred(bands: Floats) -> Floats:
    """(windows, bands) of dB, less their mean, which leaves out the bands that a recorder may have cut."""
    return np.asarray(np.clip(bands - bands[:, 1:-2].mean(axis=1, keepdims=True), -35, 35))


def _squash(db: Floats, knee_db: float) -> Floats:
    """Linear up to the knee and logarithmic beyond, so that the first decibels count most."""
    return np.asarray(np.arcsinh(db / np.float32(knee_db)))


def _log_spread(db: Floats) -> Floats:
    """The log of the mean magnitude over the first axis, which is time."""
    return np.asarray(np.log(np.abs(db).mean(axis=0) + np.float32(0.1)))


def _ripple(spectra: Floats) -> Floats:
    """How jagged (..., bins) of dB are in each zone. Engines hum and wind whistles, but water is smooth."""
    bumps = np.abs(spectra[..., 1:-1] - (spectra[..., 2:] + spectra[..., :-2]) / 2)
    starts = sound.ZONE_EDGES[:-1] - 1
    widths = np.diff(starts, append=bumps.shape[-1]).astype(np.float32)
    return np.asarray(np.log(np.add.reduceat(bumps, starts, axis=-1) / widths + np.float32(0.05)))


def _trend_features(zones: Floats) -> list[Floats]:
    """Rises, unrest, unsteadiness and jumps, from the zones' dB of shape (seconds ago, windows, zones)."""
    columns = []
    for start, stop, earlier_start, earlier_stop in RISES_S:
        rise = zones[start:stop].mean(axis=0) - zones[earlier_start:earlier_stop].mean(axis=0)
        columns.append(_squash(rise, 2))
    for span in TRENDS_S:
        recent = zones[:span] - zones[:span].mean(axis=0)
        ramp = np.linspace(-1, 1, span, dtype=np.float32)[:, None, None]
        trend = ramp * (recent * ramp).sum(axis=0) / (ramp**2).sum()
        bends = recent[4:] + recent[:-4] - 2 * recent[2:-2]
        columns.append(_log_spread(bends))
        columns.append(_log_spread(recent - trend))
    largest_jump = (zones[:56] - zones[4:60]).max(axis=0)
    columns.append(np.log(np.maximum(largest_jump, 0) + np.float32(0.5)))
    return columns


def _features(history: Floats, past: Ints, bands: Floats, rise: Floats) -> Floats:
    """(windows, len(NAMES)). `bands` and their `rise` over the background are dB, of shape (windows, bands)."""

    def recall(columns: slice, seconds_ago: slice) -> Floats:
        """(seconds ago, windows, columns): with time first, NumPy sums long rows at once."""
        return np.ascontiguousarray(history[:, columns]).take(past[seconds_ago], axis=0)

    added = bands + 10 * np.log10(np.maximum(1 - 10 ** (-rise / 10), 0.15))  # the spectrum less the background
    columns = [centred(bands), _squash(rise, 4), centred(added)]

    zones = recall(ZONE_LEVELS, np.s_[:])
    columns += _trend_features(zones)

    texture = recall(TEXTURE, np.s_[:10]).mean(axis=0)
    earlier_texture = recall(TEXTURE, _EARLIER).mean(axis=0)
    columns.append(texture)
    columns.append((texture - earlier_texture)[:, _CHANGING])

    spectra = recall(SPECTRUM, np.s_[:12])
    spectrum = spectra.mean(axis=0)
    earlier_spectrum = recall(SPECTRUM, _EARLIER).mean(axis=0)
    columns.append(_ripple(spectrum))
    columns.append(_ripple(spectrum - earlier_spectrum))
    columns.append(_ripple(spectra[2:] - spectra[:-2]).mean(axis=0))

    tilts = np.diff(zones[:20], axis=2)
    columns.append(_log_spread(tilts[2:] - tilts[:-2]))
    return np.concatenate(columns, axis=1, dtype=np.float32)
