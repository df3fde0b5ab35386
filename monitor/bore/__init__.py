"""Tidal bores: features, events, training and evaluation."""
