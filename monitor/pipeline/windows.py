"""From a source's blocks to 2 s windows of frames: the one feature path of training, replay and live audio."""

from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from monitor.audio.source import ArraySource, Block, Format, Source, select_channels
from monitor.core.arrays import Doubles, Floats, Ints
from monitor.dsp.frames import FrameStream, FrontEnd
from monitor.dsp.mono import Downmix, Mono
from monitor.dsp.resample import resampler

WINDOW_S = 2.0
MIN_TAIL_S = 0.1  # less audio than this after the last whole window gets no window of its own
MIN_FRAMES = 8


class Windows(NamedTuple):
    """Window `i` is frames[spans[i, 0] : spans[i, 1]]. Frames that touch a gap are left out."""

    frames: Floats
    spans: Ints
    times_s: Doubles  # (n, 2): start and end


class Gap(NamedTuple):
    start_s: float
    end_s: float


class AudioChunk(NamedTuple):
    """What has just come in, for meters and spectrograms."""

    mono: Mono
    frames: Floats
    samples: Floats  # at the front end's rate
    start_s: float
    rate_hz: int  # of `samples`


Piece = AudioChunk | Windows | Gap


class Windower:
    """Yields windows and gaps in an order, and with values, that do not depend on block size.

    Lost audio goes down the same path as silence, which keeps time true, and its frames are then dropped.
    """

    def __init__(
        self, front: FrontEnd, source: Format, hop_s: float = 1.0, channel: int = 0, at_s: float = 0.0
    ) -> None:
        """`at_s` is the time of the source's sample 0."""
        self._at_s = at_s
        rate_hz, self._columns = source.rate_hz, select_channels(source, channel)
        self._front, self._rate_hz, self._channels = front, rate_hz, 1 if channel else source.channels
        self._downmix = Downmix(rate_hz, self._channels)
        self._resample = resampler(rate_hz, front.rate_hz)
        self._stream = FrameStream(front)
        self._length, self._hop = round(WINDOW_S * front.rate_hz), round(hop_s * front.rate_hz)
        self._received = self._mixed = 0  # samples at the source's rate
        self._resampled = self._window_start = 0  # samples at the front end's rate
        self._framed = 0
        self._frames = np.empty((0, front.width), np.float32)  # those that a coming window needs
        self._starts = np.empty(0, np.int64)  # their first samples
        self._holes: deque[list[int]] = deque()  # lost [start, end) at the source's rate, until frames pass them
        self._unreported: deque[list[int]] = deque()  # the same lists, until a window passes them

    @property
    def position_s(self) -> float:
        return self._at_s + self._received / self._rate_hz

    @property
    def processed_s(self) -> float:
        """Every window that ends by then has been yielded."""
        return self._at_s + self._resampled / self._front.rate_hz

    def push(self, block: Block) -> Iterator[Piece]:
        while block.start > self._received:
            count = min(block.start - self._received, (1 << 19) // self._channels)
            yield from self._advance(np.full((count, self._channels), np.nan, np.float32), last=False)
        yield from self._advance(block.samples[:, self._columns], last=False)

    def finish(self) -> Iterator[Piece]:
        """The stream is over: its end gets one last window, shorter than the others."""
        yield from self._advance(np.empty((0, self._channels), np.float32), last=True)
        covered = self._window_start - self._hop + self._length if self._window_start else 0
        if self._resampled - covered >= MIN_TAIL_S * self._front.rate_hz:
            yield from self._cut(np.array([[self._window_start, self._resampled]]))
        while self._unreported:
            yield self._report()

    def _advance(self, samples: Floats, last: bool) -> Iterator[Piece]:
        self._received += len(samples)
        mono = self._downmix.push(samples, last=last)
        self._note_holes(mono)
        resampled = self._resample(mono.samples, last)
        start_s, self._resampled = self.processed_s, self._resampled + len(resampled)
        yield AudioChunk(mono, self._keep(self._stream.push(resampled)), resampled, start_s, self._front.rate_hz)
        starts = np.arange(self._window_start, self._resampled - self._length + 1, self._hop)
        if len(starts):
            yield from self._cut(np.column_stack([starts, starts + self._length]))
            self._window_start += len(starts) * self._hop
            first = np.searchsorted(self._starts, self._window_start)
            self._frames, self._starts = self._frames[first:], self._starts[first:]

    def _note_holes(self, mono: Mono) -> None:
        step, end = self._downmix.slice_length, self._mixed + len(mono.samples)
        for index in np.flatnonzero(mono.lost).tolist():
            start = self._mixed + index * step
            if not self._unreported or self._unreported[-1][1] < start:
                self._unreported.append([start, start])
                self._holes.append(self._unreported[-1])
            self._unreported[-1][1] = min(start + step, end)
        self._mixed = end

    def _keep(self, frames: Floats) -> Floats:
        """Store the new frames that touch no hole, and return them."""
        front, scale = self._front, self._front.rate_hz / self._rate_hz
        starts = np.arange(self._framed, self._framed + len(frames)) * front.hop_length
        self._framed += len(frames)
        if self._holes:
            whole = np.ones(len(frames), np.bool_)
            for start, end in self._holes:
                first, stop = np.searchsorted(starts, [start * scale - front.frame_length + 1, end * scale])
                whole[first:stop] = False
            frames, starts = frames[whole], starts[whole]
            while self._holes and self._holes[0][1] * scale < self._framed * front.hop_length:
                self._holes.popleft()
        self._frames, self._starts = (np.concatenate([self._frames, frames]), np.concatenate([self._starts, starts]))
        return frames

    def _cut(self, bounds: Ints) -> Iterator[Piece]:
        """The windows with these [start, end) samples, each gap ahead of the first window that ends after it."""
        front = self._front
        spans = np.searchsorted(self._starts, bounds - [0, front.frame_length - 1])
        enough = np.maximum((bounds[:, 1] - bounds[:, 0]) // (4 * front.hop_length), MIN_FRAMES)
        usable, times_s = spans[:, 1] - spans[:, 0] >= enough, bounds / front.rate_hz
        done = 0
        while done < len(bounds):
            gap_end_s = self._unreported[0][1] / self._rate_hz if self._unreported else np.inf
            upto = int(np.searchsorted(times_s[:, 1], gap_end_s, side="right"))
            chosen = done + np.flatnonzero(usable[done:upto])
            if len(chosen):
                yield Windows(self._frames, spans[chosen], self._at_s + times_s[chosen])
            if upto < len(bounds):
                yield self._report()
            done = upto

    def _report(self) -> Gap:
        start, end = self._unreported.popleft()
        return Gap(self._at_s + start / self._rate_hz, self._at_s + end / self._rate_hz)


def windows_from(source: Source, front: FrontEnd, hop_s: float = 1.0, channel: int = 0) -> Iterator[Windows]:
    """All the windows of a source."""
    windower = Windower(front, source, hop_s, channel)
    pieces = chain(chain.from_iterable(map(windower.push, source.blocks())), windower.finish())
    return (piece for piece in pieces if isinstance(piece, Windows))


def windows_of(samples: Floats, rate_hz: int, front: FrontEnd, hop_s: float = 1.0) -> Iterator[Windows]:
    return windows_from(ArraySource("samples", samples, rate_hz), front, hop_s)
