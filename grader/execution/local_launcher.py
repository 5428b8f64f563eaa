"""The launcher for self-tests, which run the student's own code and so need no confinement."""

import gc
import os
import shutil
import signal
import socket
import sys
import tempfile
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from grader.execution.child import MemoryLimiter, RequestServer
from grader.execution.preloading import import_libraries
from grader.execution.process import ChildProcess
from grader.models.sandbox import MAX_OPEN_FILES, SandboxStatus

_CHILD_DESCRIPTOR_COUNT = 5  # the standard streams, the connection, and /proc/self/statm


def can_fork() -> bool:
    """Return whether forking is safe. macOS has `fork`, but its numerical libraries crash after one."""
    return sys.platform == "linux" and hasattr(os, "fork")


class LocalForkLauncher:
    """A `Launcher` that forks the current process, which has imported NumPy and holds no hidden data."""

    sandbox_status = SandboxStatus()

    def __init__(self) -> None:
        self.preforked_child: ChildProcess | None = None
        self.attempted_imports: set[str] = set()
        self.unreaped_children: list[ChildProcess] = []
        self.last_exit_status = 0

    def prestart_child(self, libraries: Collection[str]) -> None:
        """Import `libraries`, and fork the next child now."""
        if not self.attempted_imports.issuperset(libraries):
            self.attempted_imports.update(libraries)
            module_count = len(sys.modules)
            import_libraries(sorted(self.attempted_imports))
            if len(sys.modules) != module_count:
                self.close()
                gc.freeze()  # so that garbage collection in a child does not copy the shared pages
        self._reap_children()
        self.preforked_child = self.preforked_child or self._fork_child()

    def start(self, libraries: Collection[str]) -> ChildProcess:
        """Return the preforked child or a new one. The parameter `libraries` is ignored."""
        self.current_child, self.preforked_child = self.preforked_child or self._fork_child(), None
        return self.current_child

    def _fork_child(self) -> ChildProcess:
        self.scratch_directory = tempfile.mkdtemp(prefix="grader-")
        self.connection, child_socket = socket.socketpair()
        with warnings.catch_warnings(action="ignore"):  # about the file watcher's thread
            pid = os.fork()
        if not pid:
            self._run_child(child_socket)
        child_socket.close()
        return ChildProcess(pid, self.connection, self.scratch_directory)

    def _run_child(self, connection: socket.socket) -> NoReturn:
        with suppress(BaseException):
            gc.enable()
            self.connection.close()
            null_descriptor = os.open(os.devnull, os.O_RDWR)
            for descriptor in (0, 1, 2):
                os.dup2(null_descriptor, descriptor)
            memory_limiter = MemoryLimiter()
            with suppress(ImportError, OSError):
                import resource

                from grader.execution.confinement import linux
                from grader.execution.confinement.memory import AddressSpaceLimiter

                linux.set_parent_death_signal()
                linux.limit_malloc_arenas()
                # The parent's descriptors are still open here.
                inherited_count = len(os.listdir("/proc/self/fd"))
                linux.lower_limit(
                    resource.RLIMIT_NOFILE, MAX_OPEN_FILES + inherited_count - _CHILD_DESCRIPTOR_COUNT
                )
                memory_limiter = AddressSpaceLimiter()
            RequestServer(connection, Path(self.scratch_directory), memory_limiter).serve_requests()
        os._exit(70)

    def stop(self) -> None:
        """Kill the current child."""
        os.kill(self.current_child.pid, signal.SIGKILL)
        self.unreaped_children.append(self.current_child)  # reaped later, to show the result sooner

    def _reap_children(self) -> None:
        while self.unreaped_children:
            process = self.unreaped_children.pop(0)
            self.last_exit_status = os.waitstatus_to_exitcode(os.waitpid(process.pid, 0)[1])
            process.connection.close()
            shutil.rmtree(str(process.polled_scratch_directory), ignore_errors=True)

    def get_exit_status(self) -> int:
        """Return the exit status of the last stopped child."""
        self._reap_children()
        return self.last_exit_status

    def get_secondary(self) -> NoReturn:
        """Raise NotImplementedError, since a self-test runs no references."""
        raise NotImplementedError("a self-test has no references to run")

    def close(self) -> None:
        """Kill the preforked child, if any, and reap all stopped children."""
        if self.preforked_child:
            self.start(())
            self.stop()
        self._reap_children()
        gc.unfreeze()  # at exit, some extension modules report frozen objects as leaks
