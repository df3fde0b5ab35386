"""What a station keeps: events, levels and the outbox in SQLite, and clips beside it. See docs/store.md."""
