"""Getting alerts out. See docs/hooks.md.

An alert goes from `dispatch` to each hook's `outbox`, which decides whether that hook gets it. It is then stored as a
`delivery`, waits in one of the `queues` of that hook's `worker`, and leaves by one of the `senders`.
"""
