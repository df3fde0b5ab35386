"""The order in which one hook's deliveries are tried. It does no I/O."""

from collections.abc import Iterator

from monitor.alerts.delivery import Delivery


class DeliveryQueue:
    """Deliveries of one rank, oldest first, and the number of them that may be in flight at once."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._deliveries: dict[str, Delivery] = {}  # by id
        self.in_flight = 0

    def __len__(self) -> int:
        return len(self._deliveries)

    def __iter__(self) -> Iterator[Delivery]:
        return iter(self._deliveries.values())

    def add(self, delivery: Delivery) -> None:
        self._deliveries.setdefault(delivery.id, delivery)

    def remove(self, delivery: Delivery) -> None:
        del self._deliveries[delivery.id]

    def sequence_of(self, delivery: Delivery) -> list[Delivery]:
        """The deliveries that must arrive in order with this one."""
        sequence = delivery.sequence
        return [other for other in self if other.sequence == sequence]

    def next(self, now: float, *, only_untried: bool = False) -> Delivery | None:
        """The one to try now, by the monotonic clock: the oldest of those that have been rejected least often.

        So a message that always fails holds up only its own sequence. Retries leave half of the slots to new ones.
        """
        if self.in_flight >= self._slots:
            return None
        may_retry = not only_untried and self.in_flight < self._slots / 2
        sequences = set()
        chosen = None
        for delivery in self:
            is_first = delivery.sequence not in sequences
            sequences.add(delivery.sequence)
            if not is_first or delivery.is_in_flight:
                continue
            if delivery.failures and (not may_retry or now < delivery.retry_at):
                continue
            if not delivery.rejections:
                return delivery
            if chosen is None or delivery.rejections < chosen.rejections:
                chosen = delivery
        return chosen
