"""Vocal expression: features, the speech gate and the PAD tracker."""
