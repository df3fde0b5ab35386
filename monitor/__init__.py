"""Real-time audio monitor: tidal bores on a riverbank, and pleasure, arousal and dominance in speech."""

from importlib import import_module
from typing import TYPE_CHECKING

from monitor import tasks
from monitor.core.errors import MonitorError

if TYPE_CHECKING:
    from monitor.api import Block, Detector, Output, Update, VideoDetector, analyze, run
    from monitor.dsp.mfcc import delta, mfcc

__all__ = ["Block", "Detector", "MonitorError", "Output", "Update", "VideoDetector", "analyze", "delta", "mfcc", "run"]
__version__ = "0.2.0"

tasks.register_built_in()


def __getattr__(name: str) -> object:
    """Import Numba on first use, so that `monitor --help` does not wait for it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = import_module("monitor.dsp.mfcc" if name in ("delta", "mfcc") else "monitor.api")
    value = getattr(module, name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
