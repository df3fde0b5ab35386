"""Real-time audio monitor: tidal bores on a riverbank, and pleasure, arousal and dominance in speech."""

from importlib import import_module
from typing import TYPE_CHECKING

from monitor.errors import MonitorError

if TYPE_CHECKING:
    from monitor.dsp.mfcc import delta, mfcc

__all__ = ["MonitorError", "delta", "mfcc"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """Import Numba on first use, so that `monitor --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module("monitor.dsp.mfcc"), name)
    return value
