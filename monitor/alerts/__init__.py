"""Getting alerts out: the outbox, its couriers, and a sender for each kind of hook. See docs/hooks.md."""
