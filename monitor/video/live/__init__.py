"""Cameras, streams and pipes of video."""
