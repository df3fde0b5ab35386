"""The "approach" features, which the first release's bore models and those adapted from them learnt on.

Every feature is a difference of levels or a texture, so gain does not matter, and all look only at the past.
"""

import numpy as np

from monitor.bore import sound
from monitor.bore.history import Layout, Past
from monitor.bore.measures import added_db, bending, centred, largest_jump, log_spread, ripple, squash, straying
from monitor.bore.sound import BANDS, LEVELS, SPECTRUM, TEXTURE, ZONE_LEVELS, ZONES
from monitor.core.arrays import Flags, Floats

LAYOUT = Layout(SPECTRUM.stop, n_levels=ZONE_LEVELS.stop, history_s=105)
MIN_RISE_DB = 4.0  # no bore is quieter than the background, so a steady sound never reaches the SVM
UNCUT_BANDS = slice(1, -2)  # all but those that a recorder may have cut

# Each rise is the mean over one span of seconds ago, less that over an earlier span.
RISES_S = ((0, 3, 3, 8), (0, 6, 12, 20), (0, 8, 34, 46), (0, 10, 75, 105), (15, 25, 45, 60))
TRENDS_S = (20, 60)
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


def has_risen(past: Past) -> Flags:
    """(windows,): whether the level in some zone has risen over the background."""
    return np.asarray(past.rise[:, ZONE_LEVELS].max(axis=1) >= MIN_RISE_DB)


def features(past: Past) -> Floats:
    """(windows, len(NAMES))"""
    bands = past.recent[:, LEVELS]
    rise = past.rise[:, LEVELS]
    columns = [centred(bands, UNCUT_BANDS), squash(rise, 4), centred(added_db(bands, rise), UNCUT_BANDS)]

    zones = past.recall(ZONE_LEVELS, np.s_[:])
    for start, stop, earlier_start, earlier_stop in RISES_S:
        columns.append(squash(zones[start:stop].mean(axis=0) - zones[earlier_start:earlier_stop].mean(axis=0), 2))
    for span in TRENDS_S:
        columns += [bending(zones[:span]), straying(zones[:span])]
    columns.append(largest_jump(zones))

    texture = past.recall(TEXTURE, np.s_[:10]).mean(axis=0)
    earlier_texture = past.recall(TEXTURE, _EARLIER).mean(axis=0)
    columns.append(texture)
    columns.append((texture - earlier_texture)[:, _CHANGING])

    spectra = past.recall(SPECTRUM, np.s_[:12])
    spectrum = spectra.mean(axis=0)
    earlier_spectrum = past.recall(SPECTRUM, _EARLIER).mean(axis=0)
    columns.append(ripple(spectrum, sound.ZONE_EDGES))
    columns.append(ripple(spectrum - earlier_spectrum, sound.ZONE_EDGES))
    columns.append(ripple(spectra[2:] - spectra[:-2], sound.ZONE_EDGES).mean(axis=0))

    tilts = np.diff(zones[:20], axis=2)
    columns.append(log_spread(tilts[2:] - tilts[:-2]))
    return np.concatenate(columns, axis=1, dtype=np.float32)
