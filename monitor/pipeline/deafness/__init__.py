"""Whether a source can hear, judged from its signal alone."""

from monitor.pipeline.deafness.detector import DEAF_AFTER_S, GATED_AFTER_S, DeafnessDetector, Hearing

__all__ = ["DEAF_AFTER_S", "GATED_AFTER_S", "DeafnessDetector", "Hearing"]
