"""The station's side of a followed folder: its two workers, and what they remember across a restart."""
