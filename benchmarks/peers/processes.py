"""Execution of the graders' commands: two at a time, with resource limits, in the temporary directory."""

import os
import resource
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

WORKER_COUNT = 2
SECONDS_PER_SUBMISSION = 20
MEMORY_BYTES = 2 * 2**30
LOG_FILE_NAME = "output.log"


@dataclass(frozen=True)
class GraderCommand:
    """A command line that grades submissions."""

    arguments: Sequence[str | Path]
    directory: Path  # the working directory, which also receives the log
    submission_count: int = 1  # determines its timeout


def get_path_variable(program: str | Path) -> dict[str, str]:
    """Return the PATH with `program`'s virtual environment active: nbgrader starts `alembic` by name."""
    return {"PATH": f"{Path(program).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}


class CommandRunner:
    """Runs commands in a minimal environment, with `home` as their home and temporary directory."""

    def __init__(self, home: Path) -> None:
        home.mkdir()
        # Nothing else is inherited: unconfined code sees no secrets, and Python keeps its bytecode.
        self._environment = {
            "HOME": str(home),
            "TMPDIR": str(home),
            "LANG": "C.UTF-8",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._running_pids: set[int] = set()

    def run(self, commands: Sequence[GraderCommand]) -> float:
        """Run `commands`, and return the elapsed seconds. A failure shows in the scores."""
        start = time.perf_counter()
        with ThreadPoolExecutor(WORKER_COUNT) as pool:
            try:
                list(pool.map(self._run_command, commands))
            finally:
                # Ctrl-C does not reach other process groups.
                pool.shutdown(wait=False, cancel_futures=True)
                for leader_pid in list(self._running_pids):
                    _kill_groups(leader_pid)
        return time.perf_counter() - start

    def _run_command(self, command: GraderCommand) -> None:
        with (command.directory / LOG_FILE_NAME).open("wb") as log:
            process = subprocess.Popen(
                command.arguments,
                cwd=command.directory,
                env=self._environment | get_path_variable(command.arguments[0]),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._running_pids.add(process.pid)
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.prlimit(process.pid, resource.RLIMIT_CORE, (0, 0))
        # `wait` with a timeout polls, which would add up to 50 ms to every process of a peer.
        timer = threading.Timer(
            SECONDS_PER_SUBMISSION * command.submission_count, _kill_groups, [process.pid]
        )
        timer.start()
        process.wait()
        timer.cancel()
        self._running_pids.remove(process.pid)


def _kill_groups(leader_pid: int) -> None:
    """Kill the process group of `leader_pid`, and those that its descendants lead, as kernels do."""
    group_ids = [leader_pid]
    with suppress(psutil.NoSuchProcess):
        group_ids += [child.pid for child in psutil.Process(leader_pid).children(recursive=True)]
    for group_id in group_ids:
        with suppress(ProcessLookupError):
            os.killpg(group_id, signal.SIGKILL)
