"""The state of one run on a worker: the function to call, and a launcher for each thread.

The state exists while the worker holds the run's lease, a Dask key. The scheduler releases that key when
the client disconnects for any reason, so even a killed client leaks no state.
"""

import pickle
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from distributed import Worker, get_worker
from msgspec import structs

from grader.errors import GraderError
from grader.execution.launchers import open_launcher
from grader.execution.process import ChildProcess, Launcher, LauncherError
from grader.models.sandbox import SandboxConfig

_LEASE_POLL_SECONDS = 0.1


class WorkerStateLostError(Exception):
    """The lease has expired, or the worker has restarted at the same address."""


class _InterruptibleLauncher:
    """A `Launcher` whose running student code can be interrupted from another thread."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher, self.sandbox_status = launcher, launcher.sandbox_status
        self._process: ChildProcess | None = None
        self._is_interrupted = False
        self._lock = threading.Lock()

    def start(self, libraries: Collection[str]) -> ChildProcess:
        with self._lock:
            if self._is_interrupted:
                raise LauncherError("the run was cancelled")
            self._process = self._launcher.start(libraries)
            return self._process

    def stop(self) -> None:
        with self._lock:
            self._process = None
            self._launcher.stop()

    def get_exit_status(self) -> int:
        return self._launcher.get_exit_status()

    def get_secondary(self) -> Launcher:
        return self._launcher.get_secondary()

    def close(self) -> None:
        self._launcher.close()

    def interrupt(self) -> None:
        """Shut down the connection to the current process, and refuse to start another."""
        with self._lock, suppress(OSError):
            self._is_interrupted = True
            if self._process:
                self._process.connection.shutdown(socket.SHUT_RDWR)


class _WorkerState:
    """The function of one run, and a pool of `thread_count` launchers."""

    function: Callable[[Launcher, Any], object]

    def __init__(self, sandbox_config: SandboxConfig, thread_count: int) -> None:
        with ExitStack() as stack:
            self._launchers = [
                stack.enter_context(closing(_InterruptibleLauncher(open_launcher(sandbox_config))))
                for _ in range(thread_count)
            ]
            self._exit_stack = stack.pop_all()
        self._idle_launchers: SimpleQueue[Launcher | None] = SimpleQueue()
        for launcher in self._launchers:
            self._idle_launchers.put(launcher)
        self._is_closing = False

    @contextmanager
    def acquire_launcher(self) -> Iterator[Launcher]:
        """Yield an idle launcher. Raise WorkerStateLostError if the state is closed in the meantime."""
        launcher = self._idle_launchers.get()
        try:
            if launcher:
                yield launcher
            if self._is_closing:  # an interrupted run must not be reported as a student's result
                raise WorkerStateLostError
        finally:
            self._idle_launchers.put(launcher)

    def close(self) -> None:
        """Interrupt all launchers, wait until they are idle, and close them."""
        self._is_closing = True
        for launcher in self._launchers:
            launcher.interrupt()
        for _ in self._launchers:
            self._idle_launchers.get()
        self._idle_launchers.put(None)  # unblocks any thread that is waiting for a launcher
        self._exit_stack.close()


_states_by_lease: dict[str, _WorkerState] = {}


def create_state(lease: str, pickled_config: bytes) -> None:
    """Create the state for `lease` from the sandbox config `pickled_config`, until the lease expires."""
    worker, sandbox_config = get_worker(), pickle.loads(pickled_config)
    # A launcher would detect a missing package only when a submission imports it.
    if missing_packages := [name for name in sandbox_config.packages if find_spec(name) is None]:
        raise GraderError(f"It lacks {', '.join(missing_packages)}, which students may import.")
    sandbox_config = structs.replace(
        sandbox_config,
        protected_directories=[*sandbox_config.protected_directories, *_list_protected_directories(worker)],
        can_disable=False,
    )
    if lease not in _states_by_lease:  # Dask may run a task twice
        _states_by_lease[lease] = _WorkerState(sandbox_config, worker.state.nthreads)
        threading.Thread(target=_close_state_after_lease, args=(lease, worker), daemon=True).start()


def load_function(lease: str, pickled_function: bytes) -> None:
    """Store `pickled_function` as the function that `run_batch` calls for `lease`."""
    _get_state(lease).function = pickle.loads(pickled_function)


def run_batch(lease: str, pickled_items: list[bytes]) -> tuple[bytes, float]:
    """Call the function of `lease` on each of `pickled_items`. Return pickled results and run time."""
    state, results, start_time = _get_state(lease), [], time.monotonic()
    for item in pickled_items:
        with state.acquire_launcher() as launcher:
            results.append(state.function(launcher, pickle.loads(item)))
    return pickle.dumps(results), time.monotonic() - start_time


def _get_state(lease: str) -> _WorkerState:
    try:
        return _states_by_lease[lease]
    except KeyError:
        raise WorkerStateLostError from None


def _list_protected_directories(worker: Worker) -> list[str]:
    """Return the spill directory of `worker`, and the directory of its TLS key if that is a file.

    The key may also be configured as inline text, or be part of the certificate file.
    """
    tls_config = worker.security.get_tls_config_for_role("worker")
    key = tls_config["key"] or tls_config["cert"]
    key_directories = [Path(key).resolve().parent] if key and "\n" not in key else []
    return [str(directory) for directory in (Path(worker.local_directory).resolve(), *key_directories)]


def _close_state_after_lease(lease: str, worker: Worker) -> None:
    while lease in worker.state.tasks:
        time.sleep(_LEASE_POLL_SECONDS)
    _states_by_lease.pop(lease).close()
