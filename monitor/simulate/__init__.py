"""Simulated sound, for training, tests and the demo."""
