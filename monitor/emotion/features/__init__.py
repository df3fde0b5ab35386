"""The feature sets of a window of speech."""
