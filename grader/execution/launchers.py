"""Launchers of child processes for student code: a fork server on Linux, a new interpreter elsewhere."""

import json
import os
import secrets
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_cache_path

from grader.errors import GraderError
from grader.execution.messages import LENGTH_PREFIX
from grader.execution.preloading import ModuleNames, select_preload_modules
from grader.execution.process import ChildProcess, Launcher, LauncherError
from grader.models.sandbox import ForkReply, SandboxConfig, SandboxStatus, StartupErrorReply

_START_TIMEOUT_SECONDS = 300
_LAUNCHER_EXIT_SECONDS = 2
_MAX_SERVER_COUNT = 8  # of one launcher: each imported notebook may preload a different set of modules
_INHERITED_VARIABLE_PREFIXES = (
    "OPENBLAS_",
    "LD_LIBRARY_PATH",
    "DYLD_",
    "SYSTEMROOT",
    "WINDIR",
    "PYTHONHOME",
    "TMPDIR",
)
_THREAD_VARIABLE_PREFIXES = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "BLIS_NUM")
_BOOTSTRAP_CODE = (
    "import importlib, json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "getattr(importlib.import_module(sys.argv[2]), sys.argv[3])(*sys.argv[4:])"
)


def open_launcher(config: SandboxConfig) -> Launcher:
    """Return this platform's launcher, or raise GraderError if it cannot confine as `config` requires."""
    if sys.platform == "linux":
        return ForkServerLauncher(config)
    if config.confinement == "required":
        raise GraderError(
            "Student code cannot be confined on this operating system. Grade in a container or in WSL "
            f"(see docs/confinement.md){config.format_advice()}"
        )
    return SpawnLauncher()


def _start_interpreter(
    module_name: str, function_name: str, *arguments: str, **options: Any
) -> subprocess.Popen[bytes]:
    """Start Python in a minimal environment, to call `module_name.function_name` with `arguments`."""
    environment = {
        name: value for name, value in os.environ.items() if name.startswith(_INHERITED_VARIABLE_PREFIXES)
    }
    environment |= {f"{name}_THREADS": "1" for name in _THREAD_VARIABLE_PREFIXES}
    environment |= {
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "1",
        "MPLBACKEND": "Agg",
        "SQLITE_TMPDIR": os.curdir,  # a preloaded SQLite reads it before there is a scratch directory
        "MPLCONFIGDIR": str(user_cache_path("cv-grader") / "matplotlib"),
    }
    # The working directory may be a student's, with a random.py in it.
    engine_root = str(Path(__file__).parents[2])
    unsafe_entries = {"", os.getcwd()} - {engine_root}
    search_path = [*(entry for entry in sys.path if entry not in unsafe_entries), engine_root]
    command = [
        sys.executable,
        "-P",
        "-c",
        _BOOTSTRAP_CODE,
        json.dumps(search_path),
        module_name,
        function_name,
        *arguments,
    ]
    return subprocess.Popen(
        command, env=environment, cwd=os.sep, stdout=subprocess.DEVNULL, start_new_session=True, **options
    )


class ForkServerLauncher:
    """A `Launcher` that starts one fork server for each set of preloaded modules, on first use."""

    def __init__(self, config: SandboxConfig, sandbox_status: SandboxStatus | None = None) -> None:
        self.config = config
        self._servers: dict[ModuleNames, _ForkServerClient] = {}
        self._secondary: ForkServerLauncher | None = None
        self.sandbox_status = sandbox_status or self._get_server(()).sandbox_status

    def get_secondary(self) -> ForkServerLauncher:
        """Return a launcher with the same `config` and separate fork servers."""
        self._secondary = self._secondary or ForkServerLauncher(self.config, self.sandbox_status)
        return self._secondary

    def _get_server(self, libraries: Collection[str]) -> _ForkServerClient:
        modules = select_preload_modules(libraries, self.config.packages)
        # The dict is ordered by last use.
        server = self._servers.pop(modules, None) or _ForkServerClient(self.config, modules)
        self._servers[modules] = server
        if len(self._servers) > _MAX_SERVER_COUNT:
            self._servers.pop(next(iter(self._servers))).close()
        return server

    def start(self, libraries: Collection[str]) -> ChildProcess:
        """Return a child of the fork server that has preloaded `libraries`."""
        self._current_server = self._get_server(libraries)
        return self._current_server.start_child()

    def stop(self) -> None:
        """Terminate the current child."""
        self._current_server.stop_child()

    def get_exit_status(self) -> int:
        """Return the exit status of the last stopped child."""
        return self._current_server.get_exit_status()

    def close(self) -> None:
        """Shut down all fork servers, including those of the secondary launcher."""
        for server in self._servers.values():
            server.close()
        if self._secondary:
            self._secondary.close()


class _ForkServerClient:
    """Requests children from one fork server, which forks the next while the last results are judged."""

    def __init__(self, config: SandboxConfig, modules: ModuleNames) -> None:
        self.config, self.modules = config, modules
        self._start_server()

    def _start_server(self) -> None:
        self.control_socket, server_socket = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.control_socket.settimeout(_START_TIMEOUT_SECONDS)
        with server_socket, tempfile.TemporaryFile() as stderr_file:
            arguments = str(server_socket.fileno()), msgspec.json.encode(self.config).decode(), *self.modules
            options = {
                "pass_fds": [server_socket.fileno()],
                "stdin": subprocess.DEVNULL,
                "stderr": stderr_file,
            }
            self.server_process = _start_interpreter(
                "grader.execution.fork_server", "main", *arguments, **options
            )
            server_socket.close()
            self.preforked_child: ChildProcess | None = None
            try:
                self._wait_for_preforked_child()
            except LauncherError:
                stderr_file.seek(0)
                reason = stderr_file.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise GraderError(f"The process that runs student code could not start: {reason}") from None

    def _wait_for_preforked_child(self) -> ChildProcess:
        if self.preforked_child is None:
            try:
                data, descriptors, _, _ = socket.recv_fds(self.control_socket, 2**16, 1)
                reply = msgspec.msgpack.decode(data, type=ForkReply | StartupErrorReply)
            except OSError, msgspec.DecodeError:
                self.close()
                raise LauncherError("the fork server exited") from None
            if isinstance(reply, StartupErrorReply):
                self.close()
                raise GraderError(reply.message)
            self.sandbox_status, self.last_exit_status = reply.sandbox_status, reply.previous_exit_status
            self.preforked_child = ChildProcess(
                reply.pid, socket.socket(fileno=descriptors[0]), reply.polled_scratch_directory
            )
        return self.preforked_child

    def start_child(self) -> ChildProcess:
        """Return the preforked child, after restarting the server if it has exited."""
        if self.server_process.poll() is not None:
            self.close()
            self._start_server()
        self.current_child, self.preforked_child = self._wait_for_preforked_child(), None
        return self.current_child

    def stop_child(self) -> None:
        """Ask the server to kill the current child and fork the next."""
        try:
            self.control_socket.send(b"next")
        except OSError:
            raise LauncherError("the fork server exited") from None
        finally:
            self.current_child.connection.close()

    def get_exit_status(self) -> int:
        """Return the exit status of the last stopped child, which arrives with the next child."""
        self._wait_for_preforked_child()
        return self.last_exit_status

    def close(self) -> None:
        """Close the sockets, and wait for the server to exit."""
        if self.preforked_child:
            self.preforked_child.connection.close()
        self.control_socket.close()
        self.server_process.wait()


class SpawnLauncher:
    """A `Launcher` that starts a new, unconfined interpreter for each child."""

    sandbox_status = SandboxStatus()

    def __init__(self) -> None:
        self.libraries: list[str] = []
        self.listener: socket.socket | None = None  # the prestarted interpreter connects to it
        self._interpreter_pid: int | None = None
        self._secondary: SpawnLauncher | None = None

    def get_secondary(self) -> SpawnLauncher:
        """Return an independent launcher, for a concurrent child."""
        self._secondary = self._secondary or SpawnLauncher()
        return self._secondary

    def prestart_child(self, libraries: Iterable[str]) -> None:
        """Start the next interpreter now, and have it import `libraries`."""
        self.libraries = list(libraries)
        if self.listener is None:
            self.scratch_directory, self.token = tempfile.mkdtemp(prefix="grader-"), secrets.token_bytes(16)
            self.listener = socket.create_server(("127.0.0.1", 0))
            arguments = self.scratch_directory, str(self.listener.getsockname()[1]), *self.libraries
            options = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self.child = _start_interpreter("grader.execution.spawn_entry", "main", *arguments, **options)
            assert self.child.stdin
            with self.child.stdin:
                self.child.stdin.write(self.token)

    def start(self, libraries: Collection[str]) -> ChildProcess:
        """Return the prestarted interpreter or a new one. The parameter `libraries` is ignored."""
        self.prestart_child(self.libraries)
        listener, self.listener = self.listener, None
        assert listener
        with listener:
            try:
                self.connection = self._accept_connection(listener, self.token)
            except OSError as error:
                self._terminate_child()
                raise LauncherError(f"a new interpreter did not start ({error})") from None
        assert self._interpreter_pid
        return ChildProcess(self._interpreter_pid, self.connection, self.scratch_directory)

    def _accept_connection(self, listener: socket.socket, token: bytes) -> socket.socket:
        for _ in range(_START_TIMEOUT_SECONDS * 10):
            if select.select([listener], [], [], 0.1)[0] or self.child.poll() is not None:
                break
        listener.settimeout(0.1)
        connection = listener.accept()[0]
        connection.settimeout(_START_TIMEOUT_SECONDS)
        handshake = connection.recv(len(token) + LENGTH_PREFIX.size)
        if handshake[: -LENGTH_PREFIX.size] != token:
            connection.close()
            raise OSError("the connecting process sent an invalid token")
        (self._interpreter_pid,) = LENGTH_PREFIX.unpack(handshake[-LENGTH_PREFIX.size :])
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def _terminate_child(self) -> None:
        pid, self._interpreter_pid = self._interpreter_pid, None
        if pid and pid != self.child.pid and self.child.poll() is None:
            # `child` is a wrapper executable, which exits with the status of its interpreter.
            with suppress(OSError, subprocess.TimeoutExpired):
                os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
                self.child.wait(_LAUNCHER_EXIT_SECONDS)
        self.child.kill()
        self.child.wait()
        shutil.rmtree(self.scratch_directory, ignore_errors=True)

    def stop(self) -> None:
        """Terminate the current child, and remove its scratch directory."""
        self._terminate_child()
        self.connection.close()

    def get_exit_status(self) -> int:
        """Return the exit status of the last stopped child."""
        return self.child.wait()

    def close(self) -> None:
        """Terminate the prestarted interpreter, if any, and close the secondary launcher."""
        if self.listener:
            self.listener.close()
            self._terminate_child()
        if self._secondary:
            self._secondary.close()
