"""Batching of items for the workers, and retries that isolate an item that crashes its worker."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

MAX_BYTES_IN_FLIGHT = 256 * 2**20  # the batch that exceeds this limit is still sent
_MAX_BATCH_ITEMS = 16
_MAX_BATCH_BYTES = 4 * 2**20
_TARGET_BATCH_SECONDS = 0.2  # well above Dask's overhead per task, well below a run's duration
_MAX_FAILURES = 3  # one on a shared worker, then two on an exclusive worker

type ItemSerializer[Item] = Callable[[Item], tuple[Item, int]]  # returns a portable item and its size


@dataclass
class JobBatch[Item]:
    """The items of one Dask task."""

    items: list[Item]
    byte_count: int
    failure_count: int  # the number of workers that were lost while these items were assigned to them


class JobQueue[Item]:
    """The items that remain to be sent. `serialize_item` is called on dispatch, and again on each retry."""

    def __init__(self, items: Iterable[Item], serialize_item: ItemSerializer[Item]) -> None:
        self._pending_items, self._serialize_item = deque(items), serialize_item
        self._retries: deque[tuple[Item, int]] = deque()
        self._bytes_in_flight = 0
        self._seconds_per_item = _TARGET_BATCH_SECONDS

    @property
    def has_retries(self) -> bool:
        return bool(self._retries)

    @property
    def can_send(self) -> bool:
        return bool(self._pending_items or self._retries) and self._bytes_in_flight < MAX_BYTES_IN_FLIGHT

    def take_batch(self, slot_count: int) -> tuple[JobBatch[Item], list[bytes]]:
        """Return the next batch and its pickled items: one retry, or else several pending items.

        Batches shrink towards the end, so that the remaining items are spread over `slot_count` slots.
        """
        if self._retries:
            item, failure_count = self._retries.popleft()
            source, item_count = deque([item]), 1
        else:
            source, failure_count = self._pending_items, 0
            target_count = int(_TARGET_BATCH_SECONDS / self._seconds_per_item)
            item_count = max(1, min(_MAX_BATCH_ITEMS, target_count, len(source) // slot_count))
        batch = JobBatch[Item]([], 0, failure_count)
        pickled_items: list[bytes] = []
        while len(pickled_items) < item_count and batch.byte_count < _MAX_BATCH_BYTES:
            batch.items.append(source.popleft())
            portable_item, byte_count = self._serialize_item(batch.items[-1])
            pickled_items.append(pickle.dumps(portable_item))
            batch.byte_count += byte_count
        self._bytes_in_flight += batch.byte_count
        return batch, pickled_items

    def complete_batch(self, batch: JobBatch[Item], seconds: float) -> None:
        """Record that `batch` completed in `seconds`, which updates the estimated time per item."""
        self._bytes_in_flight -= batch.byte_count
        self._seconds_per_item += (seconds / len(batch.items) - self._seconds_per_item) / 2

    def requeue_batch(self, batch: JobBatch[Item]) -> list[Item]:
        """Queue the items of the lost `batch` for a retry. Return them instead if no retry remains."""
        self._bytes_in_flight -= batch.byte_count
        if batch.failure_count + 1 == _MAX_FAILURES:
            return batch.items
        self._retries.extend((item, batch.failure_count + 1) for item in batch.items)
        return []
