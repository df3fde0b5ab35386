"""Whether a source can hear, judged from its signal alone."""
