"""Getting alerts out. See docs/hooks.md.

An alert goes from `dispatch` to the `outbox` of each hook in its `audience`, which decides whether that hook gets it.
It is then stored as a `delivery`, waits in one of the `queues` of that hook's `worker`, is given its `wording`, and
leaves by one of the `senders`.

Forecasts are not passed on as they come. Each hook's `notices` decide when it is told, and its `forewarning` makes the
records that go to its outbox.
"""
