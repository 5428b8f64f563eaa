"""The handle of a child process, and the interface of the launchers that create one."""

import socket
from collections.abc import Collection
from typing import NamedTuple, Protocol

from grader.models.sandbox import SandboxStatus


class LauncherError(Exception):
    """A child process could not be provided, for a reason unrelated to the student's code."""


class ChildProcess(NamedTuple):
    """A process that runs student code, and the grader's connection to it."""

    pid: int
    connection: socket.socket
    polled_scratch_directory: str | None  # None if the file system enforces the scratch limits


class Launcher(Protocol):
    """Starts and stops child processes, at most one at a time."""

    sandbox_status: SandboxStatus

    def start(self, libraries: Collection[str]) -> ChildProcess:
        """Return a new child process for code that imports `libraries`."""

    def stop(self) -> None:
        """Terminate the current child process."""

    def get_exit_status(self) -> int:
        """Return the exit code of the last stopped child, or the negated number of the fatal signal."""

    def get_secondary(self) -> Launcher:
        """Return a launcher with the same confinement, for a concurrent child. `close` closes it too."""

    def close(self) -> None:
        """Release all processes and sockets of this launcher."""
