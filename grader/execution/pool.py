"""A pool of worker processes, each with its own launcher. A worker crash fails one item, not the run."""

import multiprocessing
import os
import pickle
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import wait
from typing import Any, Self

from grader.errors import GraderError
from grader.execution.launchers import open_launcher
from grader.execution.process import Launcher
from grader.models.sandbox import SandboxConfig, SandboxStatus
lazy from grader.execution.confinement.linux import set_parent_death_signal


def get_default_worker_count() -> int:
    """Return the number of CPUs that this process may use."""
    return os.process_cpu_count() or 1


class WorkerPool:
    """Runs items in `worker_count` processes, each with a launcher for `config`.

    `concurrent.futures` can neither identify the item that killed a worker nor continue after it.
    """

    sandbox_status: SandboxStatus

    def __init__(self, config: SandboxConfig, worker_count: int) -> None:
        self.sandbox_config = config
        self._workers: dict[Any, Any] = {}  # processes, by their pipes
        self._starting_pipes: set[Any] = set()
        for _ in range(worker_count):
            self._add_worker()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object, *exception: object) -> None:
        for pipe, process in self._workers.items():
            if exception_type:
                process.kill()
            with suppress(OSError):
                pipe.send(None)
        for pipe, process in self._workers.items():
            process.join()
            pipe.close()

    def _add_worker(self) -> Any:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        parent_pipe, worker_pipe = context.Pipe()
        self._workers[parent_pipe] = context.Process(
            target=_run_worker, args=(worker_pipe, self.sandbox_config), daemon=True
        )
        self._workers[parent_pipe].start()
        worker_pipe.close()
        self._starting_pipes.add(parent_pipe)
        return parent_pipe

    def wait_until_ready(self) -> None:
        """Block until all workers have started. Raise GraderError if one cannot apply the sandbox config."""
        while self._starting_pipes:
            try:
                reply = self._starting_pipes.pop().recv()
            except EOFError:
                reply = GraderError("A worker process exited during startup.")
            if isinstance(reply, GraderError):
                raise reply
            self.sandbox_status = reply

    def map[Item, Result](
        self,
        function: Callable[[Launcher, Item], Result],
        items: Sequence[Item],
        make_failure_result: Callable[[Item], Result],
        queue_length: int = 1,
    ) -> Iterator[Result]:
        """Yield `function(launcher, item)` for each of `items`, in order of completion.

        `make_failure_result` gives the result of an item whose worker died.

        A `queue_length` above 1 keeps workers busy while the caller handles a result. It needs items that
        fit in a pipe's buffer together, or both ends could block in `send`.
        """
        self.wait_until_ready()
        pending_items = list(reversed(items))
        queues: dict[Any, deque[Item]] = {}
        pickled_function = pickle.dumps(function) if items else b""

        def fill_queue(pipe: Any, length: int) -> None:
            has_function = pipe in queues
            queue = queues.setdefault(pipe, deque())
            # The last items are not queued, since one could wait behind a slow one while a worker is idle.
            while pending_items and len(queue) < (
                length if len(pending_items) > length * len(self._workers) else 1
            ):
                queue.append(pending_items.pop())
                with suppress(OSError):  # a dead worker is detected in `recv`
                    pipe.send((None if has_function else pickled_function, queue[-1]))
                has_function = True

        for pipe in self._workers:
            fill_queue(pipe, 1)
        while busy_pipes := [pipe for pipe, queue in queues.items() if queue]:
            ready_pipes: list[Any] = wait(busy_pipes)
            for pipe in ready_pipes:
                item = queues[pipe].popleft()
                try:
                    result = pipe.recv()
                except EOFError, OSError:
                    pending_items += reversed(queues.pop(pipe))
                    self._workers.pop(pipe).join()
                    pipe.close()
                    result, pipe = make_failure_result(item), self._add_worker()
                    self.wait_until_ready()
                fill_queue(pipe, queue_length)
                yield result


def _run_worker(pipe: Any, config: SandboxConfig) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process terminates the workers
    if sys.platform == "linux":
        set_parent_death_signal()
    try:
        launcher = open_launcher(config)
    except GraderError as error:
        pipe.send(error)
        return
    with closing(launcher), suppress(EOFError):
        pipe.send(launcher.sandbox_status)
        function: Any = None
        while request := pipe.recv():
            function = pickle.loads(request[0]) if request[0] else function
            pipe.send(function(launcher, request[1]))
