"""The bore task's feature sets, for `monitor features`."""

from functools import partial

import numpy as np

from monitor.bore.methods import METHODS
from monitor.core.arrays import Floats
from monitor.pipeline.extractor import Extractor
from monitor.pipeline.windows import Windows


class _Stream:
    """One recording's features, which may depend on its past."""

    def __init__(self, name: str, hop_s: float) -> None:
        self._method = METHODS[name]
        self._follower = self._method.follower(hop_s)

    def __call__(self, windows: Windows) -> Floats:
        """(windows, features). The row of a digitally silent window is NaN, since the detector skips it."""
        rows = self._method.extract(windows)
        audible = self._method.audible(rows)
        table = np.full((len(rows), len(self._method.features.names)), np.nan, np.float32)
        if audible.any():
            table[audible] = self._follower.every_window(rows[audible], windows.times_s[audible, 0])
        return table


EXTRACTORS = {
    name: Extractor(list(map(str, method.features.names)), method.features.front, partial(_Stream, name))
    for name, method in METHODS.items()
}
