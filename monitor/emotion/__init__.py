"""Vocal expression: features, the speech gate, scoring and smoothing. Only `training` fits models."""
