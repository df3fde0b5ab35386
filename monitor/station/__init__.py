"""Live operation: feeds that outlast their sources' failures, and the threads that carry their records."""
