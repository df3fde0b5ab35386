"""The Rich dashboard."""

from monitor.outputs.dashboard.screen import Dashboard

__all__ = ["Dashboard"]
