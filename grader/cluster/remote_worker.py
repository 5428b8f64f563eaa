"""The client's proxy for one worker: its version check, its preparation and its assigned batches."""

import pickle
import pkgutil
import secrets
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any, Literal

from distributed import Client, KilledWorker

from grader.cluster import versions, worker_state
from grader.cluster.addresses import validate_address
from grader.cluster.connection import fetch_in_background, format_root_cause
from grader.cluster.job_queue import JobBatch
from grader.errors import GraderError
from grader.models.sandbox import SandboxConfig

_BATCHES_PER_THREAD = 2  # so that the next batch is already queued when one completes
_INSTALL_ADVICE = (
    "Install the same cv-grader[cluster] on the scheduler and on every worker, and restart them."
)


class RemoteWorker[Item]:
    """One Dask worker. Tasks are pinned to it, so the client knows which items were lost with it."""

    def __init__(
        self, client: Client, address: str, thread_count: int, sandbox_config: SandboxConfig
    ) -> None:
        validate_address(address)
        self.address = address
        self.slot_count = thread_count * _BATCHES_PER_THREAD
        self._sandbox_config = sandbox_config
        self.batches: dict[Future[Any], JobBatch[Item]] = {}
        self.is_lost = False
        self.stage: Literal["checking", "opening", "open", "loading", "ready"] = "checking"
        self._client = client
        # Use only the standard library until the versions match: an unpickling error kills a worker.
        self._lease = client.submit(
            pkgutil.resolve_name,
            f"{versions.__name__}:VERSIONS",
            key=f"grader-lease-{secrets.token_hex(16)}",
            workers=[address],
        )
        self._preparation_future: Future[Any] | None = fetch_in_background(self._lease, client)

    @property
    def pending_futures(self) -> list[Future[Any]]:
        return [self._preparation_future] if self._preparation_future else list(self.batches)

    @property
    def is_retrying(self) -> bool:
        return any(batch.failure_count for batch in self.batches.values())

    def advance_preparation(self, function_future: object) -> None:
        """Start the next stage if the current one has completed.

        `function_future` is the Dask future of the pickled function, or None if that is not known yet.
        """
        future = self._preparation_future
        if future and future.done() and self._has_succeeded(future):
            result, self._preparation_future = future.result(), None
            if self.stage == "checking":
                if mismatch := versions.describe_version_mismatch(result):
                    raise self._make_worker_error(f"{mismatch} {_INSTALL_ADVICE}")
                self.stage = "opening"
                self._preparation_future = self._submit_task(
                    worker_state.create_state, pickle.dumps(self._sandbox_config)
                )
            else:
                self.stage = "open" if self.stage == "opening" else "ready"
        if self.stage == "open" and function_future is not None:
            self.stage = "loading"
            self._preparation_future = self._submit_task(worker_state.load_function, function_future)

    def send_batch(self, batch: JobBatch[Item], pickled_items: list[bytes]) -> None:
        """Submit `pickled_items` as one task, and record `batch` as assigned to this worker."""
        self.batches[self._submit_task(worker_state.run_batch, pickled_items)] = batch

    def pop_completed_batches(self) -> list[tuple[JobBatch[Item], tuple[bytes, float]]]:
        """Remove and return the completed batches, each with the return value of `run_batch`."""
        futures = [future for future in self.batches if future.done() and self._has_succeeded(future)]
        return [(self.batches.pop(future), future.result()) for future in futures]

    def release_lease(self) -> None:
        """Cancel the pending futures and release the lease, so that the worker discards its state."""
        for future in self.pending_futures:
            future.cancel()
        self._lease.release()

    def _submit_task(self, function: Callable[[str, Any], object], argument: object) -> Future[Any]:
        task = self._client.submit(function, self._lease.key, argument, workers=[self.address], pure=False)
        return fetch_in_background(task, self._client)

    def _has_succeeded(self, future: Future[Any]) -> bool:
        try:
            future.result()
        except CancelledError, KilledWorker, OSError, worker_state.WorkerStateLostError:
            self.is_lost = True
            return False
        except GraderError as error:
            raise self._make_worker_error(f"{str(error).rstrip('.')}.") from None
        except Exception as error:
            raise self._make_worker_error(
                f"{type(error).__name__}: {format_root_cause(error)}. {_INSTALL_ADVICE}"
            ) from None
        return True

    def _make_worker_error(self, reason: str) -> GraderError:
        return GraderError(f"The worker at {self.address} cannot grade. {reason}")
