"""The demo's synthetic voice, for the emotion tests."""

from monitor.audio.file import read_mono
from monitor.simulate.loops import at_speed
from tests.support import RATE_HZ, ROOT


def clip(manner, speed=1.0):
    """(samples,) at RATE_HZ. The manner is "plain", "lively", "subdued" or "forceful"."""
    [path] = (ROOT / "monitor" / "demo").glob(f"*{manner}.opus")
    return at_speed(read_mono(path, RATE_HZ), speed)
