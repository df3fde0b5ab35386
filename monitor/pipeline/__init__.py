"""One source through one task: blocks become windows, and windows become records."""
