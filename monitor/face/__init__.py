"""Pleasure and arousal from faces in video."""
