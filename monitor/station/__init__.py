"""Live operation: a worker for each source and each output, under one `Station`. See docs/architecture.md."""
