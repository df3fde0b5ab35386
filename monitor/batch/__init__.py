"""Recordings at full speed: cut into pieces, spread over workers, and put back in order."""
