"""How loud a window is, read from its mel frames. It does not depend on any model's features."""

import math

import numpy as np

from monitor.core.arrays import Floats, Ints
from monitor.dsp.frames import DB, SILENCE, FrontEnd
from monitor.dsp.jit import kernel
from monitor.pipeline.windows import Windows

EDGES_HZ = (100, 300, 550, 900, 1400, 2200, 3400)  # a camera passes all of these bands but the first
PARTS = 8  # of a window: a quarter of a second, which fits in a pause of speech


class Loudness:
    """Measures the windows of one front end."""

    def __init__(self, front: FrontEnd) -> None:
        self._front = front
        self._edges = np.unique(np.searchsorted(front.band_centres_hz, EDGES_HZ))  # as mel bands
        self.columns = len(self._edges)  # of `floors_db`
        # Together the mel bands hold half of the power of a frame, once it is pre-emphasised and windowed.
        window_power = np.square(np.hamming(front.frame_length)).sum()
        self._weights = np.asarray(2 / window_power * 10 ** (-front.band_emphasis_db / 10), np.float32)  # (n_mels,)

    def floors_db(self, windows: Windows) -> Floats:
        """(windows, bands + 1): each band's level in the window's quietest part, and then its whole level.

        The whole level is in dBFS. It comes from each part's mean of logs, which is quick, and 1 dB low for noise.
        """
        floors_db = np.full((len(windows.spans), self.columns), np.inf, np.float32)
        _floors(windows.frames, windows.spans, self._edges, self._weights, np.empty_like(self._weights), floors_db)
        return floors_db

    def sound_db(self, windows: Windows, index: int) -> float:
        """One window's unweighted equivalent level in dBFS, over the frequencies that the front end covers."""
        start, stop = windows.spans[index]
        powers = np.exp(windows.frames[start:stop, self._front.bands]).mean(axis=0)
        return 10 * math.log10(float(np.sum(powers * self._weights)))


@kernel
def _floors(frames: Floats, spans: Ints, edges: Ints, weights: Floats, sums: Floats, out: Floats) -> None:
    """Fill a row of `out` for each span. A frame begins with its mel bands' log powers. Silent ones are left out.

    `sums` is (n_mels,) of work space, and `out` begins as infinity.
    """
    n_bands = len(edges) - 1
    for index in range(len(spans)):
        start = spans[index, 0]
        length = spans[index, 1] - start
        power = 0.0
        sounding = 0  # frames
        for part in range(PARTS):
            count = 0
            for mel in range(len(sums)):
                sums[mel] = 0
            for frame in range(start + part * length // PARTS, start + (part + 1) * length // PARTS):
                if frames[frame, edges[n_bands // 2]] > SILENCE:
                    count += 1
                    for mel in range(len(sums)):
                        sums[mel] += frames[frame, mel]
            if count == 0:
                continue
            sounding += count
            for mel in range(len(sums)):
                power += count * weights[mel] * math.exp(sums[mel] / np.float32(count))
            for band in range(n_bands):
                total = 0.0
                for mel in range(edges[band], edges[band + 1]):
                    total += sums[mel]
                out[index, band] = min(out[index, band], DB * total / (count * (edges[band + 1] - edges[band])))

        if sounding:
            out[index, n_bands] = DB * math.log(power / sounding)
        else:
            for column in range(n_bands + 1):
                out[index, column] = DB * SILENCE
