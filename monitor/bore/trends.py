"""The "floor" features: how the sound beneath the voices has been changing, over the last two minutes.

Every feature is a difference of levels or a texture, so a fixed gain does not matter. Automatic gain control takes
away the rise itself, and leaves how the zones have moved against each other.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from monitor.bore import floor
from monitor.bore.floor import LEVELS, SPECTRUM, TEXTURE, TEXTURE_NAMES, ZONE_EDGES, ZONE_LEVELS, ZONE_MEANS, ZONES
from monitor.bore.history import Layout, Past, spans
from monitor.bore.measures import (
    added_db,
    bending,
    centred,
    clip,
    largest_jump,
    log_spread,
    mean,
    ripple,
    squash,
    straying,
)
from monitor.bore.sound import BANDS
from monitor.core.arrays import Flags, Floats
from monitor.dsp.spectrum import dct_matrix

LAYOUT = Layout(SPECTRUM.stop, n_levels=ZONE_LEVELS.stop, history_s=120)

# A steady sound never reaches the SVM. Some zone must have risen over the background, or over another zone.
MIN_RISE_DB = 3.0
MIN_TILT_DB = 4.0

# Spans of seconds ago. A rise is the mean over one span less that over an earlier one.
RISES = {
    "16s": (range(6), range(12, 20)),
    "40s": (range(8), range(34, 46)),
    "90s": (range(10), range(75, 105)),
    "20-52s": (range(15, 25), range(45, 60)),
    "50-105s": (range(40, 60), range(90, 120)),
}
STAGES = (range(8), range(16, 28), range(40, 56), range(72, 96))  # of an approach, the latest first
PRESENT = range(16)  # of the texture
EARLIER = range(50, 120, 4)

# What every camera passes.
CAMERA_BANDS = slice(7, 13)
CAMERA_ZONES = slice(2, 5)
CAMERA_MELS = slice(ZONE_EDGES[2], ZONE_EDGES[5])
N_ADDED_COEFFICIENTS = 6
NARROW = "narrow band"

_REFERENCE_ZONE = 2  # the lowest that a camera passes
_OTHER_ZONES = np.delete(np.arange(len(ZONES)), _REFERENCE_ZONE)
_OTHER_ZONE_NAMES = [ZONES[zone] for zone in _OTHER_ZONES]
_CHANGING = np.flatnonzero([not name.startswith(("rhythm", "peaks", "glide")) for name in TEXTURE_NAMES])
_CHANGING_NAMES = [TEXTURE_NAMES[column] for column in _CHANGING]
_RISE_SPANS = spans(*chain.from_iterable(RISES.values()))
_STAGE_SPANS = spans(*STAGES)
_STAGE_STEPS_S = np.diff(_STAGE_SPANS[:, :2].mean(axis=1)).astype(np.float32)[:, None, None]  # middle to middle
_PRESENT_AND_EARLIER = spans(PRESENT, EARLIER)
_ADDED_DCT = dct_matrix(CAMERA_MELS.stop - CAMERA_MELS.start)[1 : 1 + N_ADDED_COEFFICIENTS].astype(np.float32)
_ADDED_NAMES = [str(i + 1) for i in range(N_ADDED_COEFFICIENTS)]

# Some features: their name, what each is of, and their (windows, features) values.
_Group = tuple[str, Sequence[str], Floats]


def has_risen(past: Past) -> Flags:
    """(windows,): whether some zone has risen over the background, or against another zone."""
    rise_db = past.rise[:, ZONE_LEVELS]
    return np.asarray((rise_db.max(axis=1) >= MIN_RISE_DB) | (np.ptp(rise_db, axis=1) >= MIN_TILT_DB))


def features(past: Past) -> Floats:
    """(windows, len(NAMES))"""
    return np.concatenate([values for _, _, values in _groups(past)], axis=1, dtype=np.float32)


def _groups(past: Past) -> Iterator[_Group]:
    zones_db = past.recall(ZONE_LEVELS, np.s_[:60])
    yield from _spectrum(past)
    yield from _rises(past)
    yield from _growth(past, zones_db)
    yield from _steadiness(zones_db)
    yield from _texture(past)
    yield from _fine_spectrum(past)
    yield from _microphone(past)


def _spectrum(past: Past) -> Iterator[_Group]:
    """The bands as they are now, and against the background."""
    bands_db = past.recent[:, LEVELS]
    rise_db = past.rise[:, LEVELS]
    yield "shape", BANDS, centred(bands_db, CAMERA_BANDS)
    yield "rise", BANDS, squash(rise_db, 4)
    yield "added shape", BANDS, centred(added_db(bands_db, rise_db), CAMERA_BANDS)
    yield "rise shape", BANDS, squash(centred(rise_db, CAMERA_BANDS), 4)


def _rises(past: Past) -> Iterator[_Group]:
    """The rises of the zones' floors, and of their whole levels with any voices."""
    rises_db = _rises_db(past, ZONE_LEVELS)
    rises = squash(rises_db, 2)
    tilts = squash(rises_db[..., 1:] - rises_db[..., :-1], 1.5)
    whole_rises = squash(_rises_db(past, ZONE_MEANS), 2)
    for index, name in enumerate(RISES):
        yield f"rise {name}", ZONES, rises[index]
        if name in ("40s", "90s"):
            yield f"tilt {name} above", ZONES[:-1], tilts[index]
        if name in ("16s", "90s"):
            yield f"whole rise {name}", ZONES, whole_rises[index]


def _rises_db(past: Past, columns: slice) -> Floats:
    """(RISES, windows, columns)"""
    means_db = past.means(columns, _RISE_SPANS)
    return means_db[::2] - means_db[1::2]


def _growth(past: Past, zones_db: Floats) -> Iterator[_Group]:
    """What was added to the background, stage by stage. A source that nears grows ever faster, and brighter."""
    background_db = past.background[:, ZONE_LEVELS]
    levels_db = past.means(ZONE_LEVELS, _STAGE_SPANS)
    additions_db = added_db(levels_db, np.maximum(levels_db - background_db, -20))
    growths_db = additions_db[:-1] - additions_db[1:]
    growths = squash(growths_db, 3)
    brightenings = squash(_over_reference(growths_db), 1.5)
    for index, growth in enumerate(growths):
        yield f"growth {index + 1}", ZONES, growth
        yield f"brightening {index + 1}", _OTHER_ZONE_NAMES, brightenings[index]
    yield "brightening", _OTHER_ZONE_NAMES, squash(_over_reference(additions_db[0] - additions_db[2]), 2)

    db_per_second = (levels_db[:-1] - levels_db[1:]) / _STAGE_STEPS_S
    for index, quickening in enumerate(squash(db_per_second[:-1] - db_per_second[1:], 0.05)):
        yield f"quickening {index + 1}", ZONES, quickening
    yield "least rise", ZONES, squash(zones_db[:12].min(axis=0) - background_db, 4)


def _over_reference(zones_db: Floats) -> Floats:
    return np.asarray(zones_db.take(_OTHER_ZONES, axis=-1) - zones_db[..., _REFERENCE_ZONE, None])


def _steadiness(zones_db: Floats) -> Iterator[_Group]:
    """Gusts and passing cars come and go, where a bore only grows. `zones_db` is (60 seconds ago, windows, zones)."""
    yield "unsteadiness 20s", ZONES, straying(zones_db[:20])
    yield "unrest 60s", ZONES, bending(zones_db)
    yield "unsteadiness 60s", ZONES, straying(zones_db)
    yield "wander above", ZONES[:-1], log_spread(_steps(zones_db[..., 1:] - zones_db[..., :-1], 2))
    yield "jump", ZONES, largest_jump(zones_db)

    steps_db = _steps(zones_db[:40], 2)
    yield "slowness", ZONES, log_spread(_steps(zones_db[:40], 5)) - log_spread(steps_db)
    squares = mean(np.square(steps_db))
    products = mean(steps_db[..., 1:] * steps_db[..., :-1])
    in_step = products / np.sqrt(squares[:, 1:] * squares[:, :-1] + np.float32(1e-3))
    yield "in step above", ZONES[:-1], np.asarray(in_step)


def _steps(levels_db: Floats, seconds: int) -> Floats:
    """The changes over so many seconds, less their mean."""
    steps_db = levels_db[seconds:] - levels_db[:-seconds]
    return steps_db - mean(steps_db)


def _texture(past: Past) -> Iterator[_Group]:
    """The texture, the MFCCs and their Δ, now and against a minute or two ago."""
    present, earlier = past.means(TEXTURE, _PRESENT_AND_EARLIER)
    yield "present", TEXTURE_NAMES, present
    yield "change in", _CHANGING_NAMES, (present - earlier).take(_CHANGING, axis=1)


def _fine_spectrum(past: Past) -> Iterator[_Group]:
    spectra_db = past.recall(SPECTRUM, np.s_[: PRESENT.stop])
    present_db, earlier_db = past.means(SPECTRUM, _PRESENT_AND_EARLIER)
    rise_db = present_db - earlier_db
    yield "ripple", ZONES, ripple(present_db, ZONE_EDGES)
    yield "new ripple", ZONES, ripple(rise_db, ZONE_EDGES)
    yield "moving ripple", ZONES, mean(ripple(spectra_db[2:] - spectra_db[:-2], ZONE_EDGES))

    new_db = added_db(present_db[:, CAMERA_MELS], np.maximum(rise_db[:, CAMERA_MELS], -20))
    yield "added mfcc", _ADDED_NAMES, (new_db[:, None] * _ADDED_DCT).sum(axis=2)  # BLAS would round by block size


def _microphone(past: Past) -> Iterator[_Group]:
    """How much bass and treble the source has. A camera has neither, so the SVM expects no rumble of it."""
    usual_db = _ends_db(past.background[:, ZONE_LEVELS])
    yield "background", (ZONES[0], ZONES[-1]), usual_db
    bass_db, treble_db = np.maximum(usual_db, _ends_db(past.recent[:, ZONE_LEVELS])).T
    lack_db = -bass_db + 0.4 * np.maximum(-treble_db - 20, 0)
    yield "source", (NARROW,), clip((lack_db - 5) / 15, 0, 1)[:, None]


def _ends_db(zones_db: Floats) -> Floats:
    """(windows, 2): the lowest and the highest zone, over those that a camera passes."""
    middle_db = mean(zones_db[:, CAMERA_ZONES], axis=1)
    return clip(zones_db[:, :: len(ZONES) - 1] - middle_db[:, None], -45, 30)


def _names() -> list[str]:
    """The features' names. They come from the code that computes the features, so the two cannot disagree."""
    rows = np.zeros((1, floor.SPECTRUM.stop), np.float32)
    levels = rows[:, : LAYOUT.n_levels]
    past = Past(rows, np.zeros((LAYOUT.history_s, 1), np.int64), levels, levels, np.zeros(1, np.float32))
    return [f"{name} {part}" for name, parts, _ in _groups(past) for part in parts]


NAMES = _names()
