"""What one 2 s window sounds like: band levels, texture and MFCCs. Only the levels depend on gain."""

from itertools import pairwise

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.frames import DB, SILENCE, FrontEnd
from monitor.dsp.jit import summing_kernel
from monitor.pipeline.windows import MIN_FRAMES, Windows

# No pre-emphasis, and 16 Hz bins: the rumble lies between 50 and 150 Hz.
FRONT = FrontEnd(
    rate_hz=16_000, frame_length=1024, hop_length=320, n_fft=1024, n_mels=64, n_coefficients=13,
    preemphasis=0.0, low_hz=0.0, high_hz=7000.0, pitch=True,
)  # fmt: skip

BAND_EDGES_HZ = (0, 35, 65, 95, 125, 170, 240, 340, 480, 700, 1000, 1500, 2200, 3200, 4600, 7000)
ZONE_EDGES_HZ = (35, 170, 480, 1500, 3200, 7000)
N_BANDS, N_ZONES = len(BAND_EDGES_HZ) - 1, len(ZONE_EDGES_HZ) - 1
BANDS = [f"{low}-{high}Hz" for low, high in pairwise(BAND_EDGES_HZ)]
ZONES = [f"{low}-{high}Hz" for low, high in pairwise(ZONE_EDGES_HZ)]

TEXTURE_NAMES = [
    *(f"{name} {zone}" for zone in ZONES for name in ("flicker", "swell", "skew", "sparkle", "tones", "coupling")),
    *(f"mfcc {i}" for i in range(1, 13)),
    *(f"delta deviation {i}" for i in range(13)),
    "periodicity",
    "held pitch",
]
LEVELS, ZONE_LEVELS = slice(0, N_BANDS), slice(N_BANDS, N_BANDS + N_ZONES)
TEXTURE = slice(ZONE_LEVELS.stop, ZONE_LEVELS.stop + len(TEXTURE_NAMES))
SPECTRUM = slice(TEXTURE.stop, TEXTURE.stop + FRONT.n_mels)

BAND_EDGES, ZONE_EDGES = (np.searchsorted(FRONT.band_centres_hz, edges) for edges in (BAND_EDGES_HZ, ZONE_EDGES_HZ))
_COLUMNS = np.array([FRONT.cepstra.start, FRONT.voicing.start, FRONT.deltas.start])
_WIDTHS = np.log(FRONT.band_widths)


def lacks_bass(levels: Floats) -> bool:
    """Whether these LEVELS came through a low cut. Of outdoor recordings one in 25 seems so, and by telephone most."""
    return bool(levels[2:4].mean() - levels[7:9].mean() < -22)


def extract(windows: Windows) -> Floats:
    """One row a window: LEVELS and ZONE_LEVELS in dB, TEXTURE, and the SPECTRUM in dB per bin."""
    frames, spans, _ = windows
    if (silent := frames[:, ZONE_EDGES[1]] <= SILENCE).any():
        # A dropout would read as a plunge and a rise. A window that is mostly silence counts as all silence.
        kept = np.concatenate([[0], np.cumsum(~silent)])[spans]
        enough = 2 * np.diff(kept) >= np.diff(spans)
        spans = np.where(enough, kept, np.sum(~silent) + np.array([0, MIN_FRAMES]))
        frames = np.concatenate([frames[~silent], np.full((MIN_FRAMES, FRONT.width), SILENCE, np.float32)])
    out = np.empty((len(spans), SPECTRUM.stop), np.float32)
    _extract(frames, spans, BAND_EDGES, ZONE_EDGES, _COLUMNS, _WIDTHS, out)
    return out


@summing_kernel
def _extract(frames: Floats, spans: Ints, bands: Ints, zones: Ints, columns: Ints, widths: Floats, out: Floats) -> None:
    cepstra, voicing, deltas = columns[0], columns[1], columns[2]
    width = frames.shape[1]
    for index in range(len(spans)):
        window, row = frames[spans[index, 0] : spans[index, 1]], out[index]
        n = len(window)
        mean, variance = np.zeros(width, np.float32), np.zeros(width, np.float32)
        for t in range(n):
            for column in range(width):
                mean[column] += window[t, column]
        for column in range(width):
            mean[column] /= n
        for t in range(n):
            for column in range(width):
                variance[column] += (window[t, column] - mean[column]) ** 2
        for band in range(N_BANDS):
            total = 0.0
            for column in range(bands[band], bands[band + 1]):
                total += mean[column]
            row[band] = DB * total / (bands[band + 1] - bands[band])

        envelopes = np.zeros((N_ZONES, n), np.float32)  # each zone's level about its mean, frame by frame
        for zone in range(N_ZONES):
            low, high, level = zones[zone], zones[zone + 1], 0.0
            for column in range(low, high):
                level += mean[column] / (high - low)
                for t in range(n):
                    envelopes[zone, t] += window[t, np.uint64(column)] - mean[np.uint64(column)]
            row[N_BANDS + zone] = DB * level

        at = N_BANDS + N_ZONES
        for zone in range(N_ZONES):
            low, high = zones[zone], zones[zone + 1]
            here, other = envelopes[zone], envelopes[(zone + 1) % N_ZONES]
            squares, cubes, product, others, flicker, swell, run = 1e-6, 0.0, 0.0, 1e-6, 0.0, 0.0, 0.0
            for t in range(n):
                squares += here[t] ** 2
                cubes += here[t] ** 3
                product += here[t] * other[t]
                others += other[t] ** 2
            for t in range(3, n):  # frames three apart share almost no samples
                flicker += (here[t] - here[t - 3]) ** 2
            for t in range(n):  # the mean of the last 0.3 s
                run += here[t] - (here[t - 15] if t >= 15 else 0)
                swell += (run / 15) ** 2
            spread, tones, scale = 0.0, 0.0, 1 / (n * (high - low) ** 2)
            for column in range(low, high):
                spread += variance[column] / (n * (high - low))
                if column + 1 < len(widths):
                    below, above = (mean[column - 1] - widths[column - 1], mean[column + 1] - widths[column + 1])
                    tones += abs(mean[column] - widths[column] - (below + above) / 2) / (high - low)
            row[at] = np.log(flicker * scale + 1e-3)
            row[at + 1] = np.log(swell * scale + 1e-3)
            row[at + 2] = np.arcsinh(cubes / n / (squares / n) ** 1.5)
            row[at + 3] = np.log(max(spread - squares * scale, 0) + 1e-2)  # bands that move on their own
            row[at + 4] = np.log(tones + 0.03)
            row[at + 5] = product / np.sqrt(squares * others)
            at += 6

        for i in range(12):
            row[at + i] = mean[cepstra + 1 + i]
        for i in range(13):
            row[at + 12 + i] = np.log(variance[deltas + i] / n + 1e-4)
        held = 0
        for t in range(4, n):
            held += abs(window[t, voicing] - window[t - 4, voicing]) < 0.02 * window[t, voicing]
        row[at + 25], row[at + 26] = mean[voicing + 1], np.sqrt(held / n)
        for column in range(len(widths)):
            row[at + 27 + column] = DB * (mean[column] - widths[column])
