"""The demo: synthetic sound for each task."""
