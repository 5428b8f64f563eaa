"""A Dask cluster with the interface of the local pool. Workers may join and leave during a run."""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, wait
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any, Self

lazy from distributed import Client
lazy from distributed.client import ClosedClientError

from grader.cluster.addresses import validate_address
from grader.cluster.job_queue import ItemSerializer, JobQueue
from grader.errors import GraderError
from grader.execution.process import Launcher
from grader.models.sandbox import SandboxConfig
lazy from grader.cluster.connection import (
    connect_to_scheduler,
    get_connect_timeout,
    list_running_workers,
    make_scheduler_lost_error,
)
lazy from grader.cluster.remote_worker import RemoteWorker

_POLL_INTERVAL_SECONDS = 0.25
_PREPARATION_TIMEOUT_SECONDS = 600


class ClusterPool:
    """The workers of the scheduler at `address`. `serialize_item` inlines an item's local files."""

    def __init__(
        self, sandbox_config: SandboxConfig, address: str, serialize_item: ItemSerializer[Any]
    ) -> None:
        self.sandbox_config = sandbox_config
        self._address = validate_address(address)
        self._serialize_item = serialize_item
        if sandbox_config.confinement != "required":
            raise GraderError(
                "--no-sandbox cannot be used with --cluster: students' code could control the cluster."
            )
        if find_spec("distributed") is None:
            raise GraderError("A cluster needs dask.distributed. Install the extra: pip install '.[cluster]'")
        self._stack = ExitStack()
        self._client: Client | None = None
        self._workers: dict[str, RemoteWorker[Any]] = {}
        self._next_poll_time = self._last_worker_time = self._last_ready_time = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for worker in self._workers.values():
            worker.release_lease()
        self._stack.close()

    def _get_client(self) -> Client:
        """Connect on first use, since a local build forks, which is unsafe once Dask has started threads."""
        if self._client is None:
            self._client = self._stack.enter_context(connect_to_scheduler(self._address))
            self._last_worker_time = self._last_ready_time = time.monotonic()
        return self._client

    def wait_until_ready(self) -> None:
        """Block until one worker can run student code. Raise GraderError if any worker fails its checks."""
        with self._translate_disconnection():
            while not any(worker.stage in ("open", "ready") for worker in self._workers.values()):
                self._wait_for_workers(function_future=None)
                self._remove_lost_workers()

    def map[Item, Result](
        self,
        function: Callable[[Launcher, Item], Result],
        items: Sequence[Item],
        make_failure_result: Callable[[Item], Result],
    ) -> Iterator[Result]:
        """Yield the result of `function` for each of `items`, in order of completion.

        The items of a lost worker are retried. `make_failure_result` gives the result after the last retry.
        """
        if items:
            with self._translate_disconnection():
                yield from self._run_items(function, items, make_failure_result)

    @contextmanager
    def _translate_disconnection(self) -> Iterator[None]:
        try:
            yield
        except CancelledError, ClosedClientError:
            raise make_scheduler_lost_error(self._address) from None

    def _run_items[Item, Result](
        self, function: object, items: Sequence[Item], make_failure_result: Callable[[Item], Result]
    ) -> Iterator[Result]:
        # A task, not scattered data, so that the scheduler can recompute it if its workers are lost.
        function_future = self._get_client().submit(bytes, pickle.dumps(function), pure=False)
        queue, remaining_count = JobQueue(items, self._serialize_item), len(items)
        while remaining_count:
            self._dispatch_batches(queue)
            self._wait_for_workers(function_future)
            for worker in self._workers.values():
                for batch, (pickled_results, seconds) in worker.pop_completed_batches():
                    queue.complete_batch(batch, seconds)
                    remaining_count -= len(batch.items)
                    yield from pickle.loads(pickled_results)
            for worker in self._remove_lost_workers():
                for batch in worker.batches.values():
                    abandoned_items = queue.requeue_batch(batch)
                    remaining_count -= len(abandoned_items)
                    yield from map(make_failure_result, abandoned_items)

    def _dispatch_batches(self, queue: JobQueue[Any]) -> None:
        ready_workers = [worker for worker in self._workers.values() if worker.stage == "ready"]
        slot_count = sum(worker.slot_count for worker in ready_workers)

        def has_capacity(worker: RemoteWorker[Any]) -> bool:
            # A retried item gets an exclusive worker, so that another crash can be attributed to it.
            is_exclusive = queue.has_retries or worker.is_retrying
            return len(worker.batches) < (1 if is_exclusive else worker.slot_count)

        while queue.can_send and (free_workers := list(filter(has_capacity, ready_workers))):
            worker = min(free_workers, key=lambda worker: len(worker.batches) / worker.slot_count)
            worker.send_batch(*queue.take_batch(slot_count))

    def _wait_for_workers(self, function_future: object) -> None:
        """Wait for a task result or the next poll, then advance the preparation of new workers."""
        timeout = max(0.0, self._next_poll_time - time.monotonic())
        if futures := [future for worker in self._workers.values() for future in worker.pending_futures]:
            wait(futures, timeout, FIRST_COMPLETED)
        elif not (function_future and self._workers):
            time.sleep(timeout)
        if time.monotonic() >= self._next_poll_time:
            self._refresh_workers()
        for worker in self._workers.values():
            worker.advance_preparation(function_future)

    def _refresh_workers(self) -> None:
        """Poll the scheduler for new and lost workers. Raise GraderError if none is usable in time."""
        client = self._get_client()
        thread_counts, now = list_running_workers(client, self._address), time.monotonic()
        self._next_poll_time = now + _POLL_INTERVAL_SECONDS
        for address, worker in self._workers.items():
            worker.is_lost |= address not in thread_counts
        for address in thread_counts.keys() - self._workers.keys():
            self._workers[address] = RemoteWorker(
                client, address, thread_counts[address], self.sandbox_config
            )
        if self._workers:
            self._last_worker_time = now
        if any(worker.stage == "ready" for worker in self._workers.values()):
            self._last_ready_time = now
        if now - self._last_worker_time > get_connect_timeout():
            raise self._make_timeout_error(f"has had no running workers for {get_connect_timeout():g} s")
        if now - self._last_ready_time > get_connect_timeout() + _PREPARATION_TIMEOUT_SECONDS:
            raise self._make_timeout_error(
                f"has workers, but none became ready in {_PREPARATION_TIMEOUT_SECONDS} s"
            )

    def _make_timeout_error(self, reason: str) -> GraderError:
        return GraderError(
            f"The scheduler at {self._address} {reason}. "
            "What was graded is saved: start workers, and run the command again."
        )

    def _remove_lost_workers(self) -> list[RemoteWorker[Any]]:
        lost_workers = [worker for worker in self._workers.values() if worker.is_lost]
        for worker in lost_workers:
            self._workers.pop(worker.address).release_lease()
        return lost_workers
