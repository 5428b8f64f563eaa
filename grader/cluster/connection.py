"""The client's connection to the Dask scheduler. Every call on it has a timeout."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Client, Security

from grader.cluster import tls
from grader.errors import GraderError

_CLOSE_TIMEOUT_SECONDS = 2
_POLL_SECONDS = 0.1


def get_connect_timeout() -> float:
    """Return the timeout in seconds for reaching the scheduler, or for a worker to join."""
    return float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))


def format_root_cause(error: BaseException) -> str:
    """Return the innermost non-empty message in the `__cause__` chain of `error`."""
    while error.__cause__ and str(error.__cause__):
        error = error.__cause__
    return str(error).rstrip(".") or type(error).__name__


@contextmanager
def connect_to_scheduler(address: str) -> Iterator[Client]:
    """Yield a client of the scheduler at `address`, or raise GraderError if it is unreachable."""
    with ExitStack() as stack:
        # Dask logs tracebacks for the failures that are reported here as a GraderError.
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        tls.dask_setup()
        try:
            client = Client(
                address, security=_load_security(address), set_as_default=False, direct_to_workers=False
            )
        except (OSError, RuntimeError) as error:
            message = f"Cannot reach the scheduler at {address}: {format_root_cause(error)}."
            if address.startswith("tls:"):
                message += " Check that it runs, and that it shares your certificate authority."
            raise GraderError(message) from None
        try:
            yield client
        finally:
            with suppress(OSError):  # the scheduler is unresponsive
                client.close(timeout=_CLOSE_TIMEOUT_SECONDS)


def _load_security(address: str) -> Security:
    security = Security()
    if address.startswith("tls:"):
        try:
            context = security.get_connection_args("client")["ssl_context"]
        except OSError as error:
            raise GraderError(f"The TLS files in Dask's settings cannot be used: {error}.") from None
        if context is None:
            raise GraderError("Dask's settings name no TLS certificate for the client. See docs/cluster.md.")
    return security


def make_scheduler_lost_error(address: str) -> GraderError:
    """Return the error for a lost connection to the scheduler at `address`."""
    return GraderError(
        f"The scheduler at {address} was lost. What was graded is saved: run the command again."
    )


def list_running_workers(client: Client, address: str) -> dict[str, int]:
    """Return the thread count of each running worker of `client`, by worker address.

    Paused and retiring workers are omitted, since they would never start a task. Raise GraderError if the
    scheduler at `address` does not respond.
    """
    if client.status == "running" and client.scheduler:
        identity_future = fetch_in_background(client.scheduler.identity(n_workers=-1), client)
        deadline = time.monotonic() + get_connect_timeout()
        # Poll the status: the call keeps reconnecting even after the client has detected the disconnection.
        while client.status == "running" and time.monotonic() < deadline:
            if wait([identity_future], _POLL_SECONDS).done:
                with suppress(OSError, RuntimeError):
                    return {
                        worker_address: worker["nthreads"]
                        for worker_address, worker in identity_future.result()["workers"].items()
                        if worker["status"] == "running"
                    }
                break
        identity_future.cancel()
    raise make_scheduler_lost_error(address)


def fetch_in_background(task: Awaitable[Any], client: Client) -> Future[Any]:
    """Await `task` on the event loop of `client`, and return a standard future of its result.

    Dask's blocking `result` would hang if the task's worker had just been lost.
    """

    async def await_task() -> Any:
        return await task

    assert client.loop
    return asyncio.run_coroutine_threadsafe(await_task(), client.loop.asyncio_loop)  # type: ignore[attr-defined]
