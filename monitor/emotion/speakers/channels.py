"""Channels that carry different people, as on a recorded call or with a microphone for each.

A channel leads while it has sound that the others do not explain. What the others hear of that sound is bleed.
Each window is judged by itself, so nothing depends on where a recording is cut.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from monitor.core.arrays import Flags, Floats, Ints
from monitor.dsp.frames import FrontEnd
from monitor.pipeline.channels import WindowChannels
from monitor.pipeline.windows import Windows, windows_of

MAX_CHANNELS = 16  # a source with more is mixed
SMOOTHING = 5  # slices of 10 ms
MIN_SLICES = 30  # in which a channel leads, for it to be scored by itself
SIDE_DB = (3.0, 7.0)  # a whole window's lead, from none to a clear one

# These are ratios of power.
LEAD = 4.0  # over the other channels, at which a channel always leads
OVER_BLEED = 100.0  # over its least share of the other channels' sound, at which a quieter one leads too
MIN_SHARE = 0.03  # of the other channels' sound, below which it never does
OVER_FLOOR = 8.0  # over its own quietest moments, at which a channel has sound
RANGE = 1e-3  # of the window's loudest moment, below which it has none
ECHO_TAIL = 0.25  # of a channel's loudest moment. If it leads only below this, that is the echo of its bleed
BLEED_SPREAD = 6.0  # over its usual share, up to which sound is taken for bleed
BLEED_GAIN = 0.03  # of amplitude: what is left of bleed

_ECHO = (0.7 ** np.arange(20)[::-1]).astype(np.float32)  # what a room may keep of the last slices' power
_FADE = np.hanning(7) / np.hanning(7).sum()
_TINY = np.float32(1e-14)


class Side(NamedTuple):
    """Where a window's sound comes from."""

    channel: int = 0  # counted from 1, or 0 for no one channel
    strength: float = 0.0  # from 0, where it is as loud in another, to 1

    @property
    def is_clear(self) -> bool:
        return self.strength >= 0.5


class View(NamedTuple):
    """Some windows of the mix, or one window of one channel."""

    indices: Ints  # (windows,): which of the source's windows they are
    windows: Windows
    sides: list[Side]


class _Leads(NamedTuple):
    """How one window's channels compare. Each array is (slices, channels)."""

    powers: Floats  # smoothed
    rivals: Floats  # the most that another channel has above its floor, or has just had
    leads: Flags


def views(windows: Windows, front: FrontEnd) -> Iterator[View]:
    """What to score of these windows, in order of time: the mix, but each channel where more than one leads."""
    count = len(windows.spans)
    if windows.channels is None:
        yield View(np.arange(count), windows, [Side()] * count)
        return
    sides: list[Side] = []  # of the windows of the mix that are still to be yielded
    for index, channels in enumerate(windows.channels):
        compared = _compare(channels.powers)
        leaders = np.flatnonzero(compared.leads.sum(axis=0) >= MIN_SLICES).tolist() if compared else []
        if compared is None or len(leaders) < 2:
            sides.append(_side(channels.powers))
            continue
        yield from _mixed(windows, index, sides)
        sides = []
        for leader in leaders:
            samples = _without_bleed(channels, compared, leader)
            alone = next(windows_of(samples, channels.rate_hz, front), None)
            if alone:
                yield View(np.array([index]), alone.select(np.array([0])), [Side(leader + 1, 1.0)])
    yield from _mixed(windows, count, sides)


def _mixed(windows: Windows, stop: int, sides: list[Side]) -> Iterator[View]:
    """The view of the windows just before `stop` that have these sides, if there are any."""
    if sides:
        indices = np.arange(stop - len(sides), stop)
        yield View(indices, windows.select(indices), sides)


def _side(powers: Floats) -> Side:
    """The channel that a window's sound comes from, by its (slices, channels) powers. Steady noise does not count."""
    if len(powers) < MIN_SLICES:
        return Side()
    energies = np.maximum(powers - OVER_FLOOR * _floors(powers), 0).sum(axis=0) + _TINY
    second, first = np.sort(energies)[-2:]
    lead_db = 10 * np.log10(float(first) / float(second))
    if lead_db <= SIDE_DB[0]:
        return Side()
    return Side(int(energies.argmax()) + 1, float(np.interp(lead_db, SIDE_DB, (0, 1))))


def _floors(powers: Floats) -> Floats:
    """(channels,): the power that nine slices in ten exceed."""
    rank = len(powers) // 10
    return np.asarray(np.partition(powers, rank, axis=0)[rank])


def _compare(raw_powers: Floats) -> _Leads | None:
    """Where each channel leads, by (slices, channels) powers. It is None if they are too alike for two to lead."""
    is_uneven = raw_powers.max(axis=1) > 2 * raw_powers.min(axis=1)
    if is_uneven.sum() < MIN_SLICES:
        return None
    padded = np.pad(raw_powers, ((SMOOTHING // 2, SMOOTHING // 2), (0, 0)), "edge")
    powers = sliding_window_view(padded, SMOOTHING, axis=0).mean(axis=2)
    floors = _floors(powers)
    has_sound = powers > np.maximum(OVER_FLOOR * floors, RANGE * powers.max())

    # A room may still ring with what came before the window, so the first slice stands for that.
    padded = np.pad(np.maximum(powers - floors, 0), ((len(_ECHO) - 1, 0), (0, 0)), "edge")
    ringing = (sliding_window_view(padded, len(_ECHO), axis=0) * _ECHO).max(axis=2)
    second, first = np.sort(ringing, axis=1)[:, -2:].T
    rivals = np.where(ringing == first[:, None], second[:, None], first[:, None]) + _TINY

    thresholds = [
        np.clip(OVER_BLEED * _bleed_share(own, rival, 0.1), MIN_SHARE, LEAD)
        for own, rival in zip(powers.T, rivals.T, strict=True)
    ]
    leads = has_sound & (powers > rivals * np.array(thresholds))
    is_more_than_echo = np.where(leads, powers, 0).max(axis=0) >= ECHO_TAIL * powers.max(axis=0)
    return _Leads(powers, rivals, leads & is_more_than_echo)


def _bleed_share(own: Floats, rival: Floats, quantile: float) -> float:
    """A quantile of a channel's power against its rival's, while that is loud. Both are (slices,)."""
    is_loud = rival >= rival.max() / 10
    shares = np.sort(own[is_loud] / rival[is_loud])
    return float(shares[int(quantile * len(shares))])


def _without_bleed(channels: WindowChannels, compared: _Leads, index: int) -> Floats:
    """(samples,) of one channel, turned down wherever it holds only the others' sound."""
    own = compared.powers[:, index]
    rival = compared.rivals[:, index]
    is_near_own = np.convolve(compared.leads[:, index], np.ones(11), "same") > 0
    is_bleed = (own < BLEED_SPREAD * _bleed_share(own, rival, 0.5) * rival) & ~is_near_own
    gains = np.convolve(np.pad(np.where(is_bleed, BLEED_GAIN, 1.0), len(_FADE) // 2, "edge"), _FADE, "valid")
    samples = channels.samples(index)
    is_finite = np.isfinite(samples)
    centred = samples - samples[is_finite].mean()
    return np.asarray(centred * np.repeat(gains, channels.slice_length)[: len(samples)], np.float32)
