"""Models: how they score, how they are fitted, and their file."""
