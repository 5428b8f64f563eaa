"""The request loop of the child process: it loads a program, calls functions, and sends the results."""

import os
import socket
import sys
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from grader.execution import calls, emulation, messages
from grader.execution.audit_hook import restrict_access
from grader.execution.library_state import limit_library_threads
from grader.execution.loader import ProgramLoader
from grader.execution.messages import (
    CallRequest,
    CaseReadyReply,
    CellRequest,
    ExceptionReply,
    FinishedReply,
    LoadReply,
    LoadRequest,
    ProtocolMessage,
    ReadyReply,
    RelayMessage,
    Request,
    StepRequest,
    StepStartedReply,
    VariableRequest,
)
from grader.execution.output_capture import OutputCapture, disable_debugger, suppress_plots
from grader.execution.variable_requests import serve_variable_request
lazy from grader.execution.notebooks.kernel import NotebookKernel
lazy from grader.execution.remote_calls import RpcEndpoint, adapt_reference

# The environment variables that libraries need. All others that a self-test inherits are deleted.
_PRESERVED_VARIABLES = (
    "PATH",
    "SYSTEMROOT",
    "WINDIR",
    "MPLCONFIGDIR",
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
)


@cache
def prepare_environment(scratch_directory: str) -> ExitStack:
    """Reset the environment, with `scratch_directory` as home, and apply the library patches.

    It runs once for a process and its forks. The cache keeps the returned contexts open.
    """
    tempfile.tempdir = scratch_directory
    for name in os.environ.keys() - _PRESERVED_VARIABLES:
        del os.environ[name]
    os.environ.update(HOME=scratch_directory, USERPROFILE=scratch_directory, USER="student", MPLBACKEND="Agg")
    os.environ["TMPDIR"] = scratch_directory  # for the temporary files of C libraries, such as SQLite
    os.environ.setdefault("PATH", os.defpath)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # a GPU's driver would exceed the address space limit
    limit_library_threads()
    sys.argv[:] = [""]
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.use("Agg")  # the parent of a self-test keeps its interactive backend
    contexts = ExitStack()
    contexts.enter_context(emulation.emulate_common_environment())
    contexts.enter_context(suppress_plots())
    return contexts


class MemoryLimiter:
    """Limits the memory of the current process. This base class, for unsupported systems, does nothing."""

    def set_limit(self, megabytes: int) -> None:
        """Allow the process to allocate `megabytes` more than it uses now."""

    def get_used_fraction(self) -> float:
        """Return the fraction of the limit that is in use."""
        return 0.0


class RequestServer:
    """Serves the requests from `connection`. If `is_restricted`, it runs them under the audit hook."""

    def __init__(
        self,
        connection: socket.socket,
        scratch_directory: Path,
        memory_limiter: MemoryLimiter,
        is_restricted: bool = True,
    ) -> None:
        self.connection = connection
        self.request_stream = connection.makefile("rb")
        self.scratch_directory = scratch_directory
        self.memory_limiter = memory_limiter
        self.is_restricted = is_restricted
        self.announced_step: int | None = None
        self.contexts = ExitStack()  # never closed, since the process is killed

    def serve_requests(self) -> None:
        """Send `ReadyReply`, then handle requests until the connection closes."""
        self._send_message(ReadyReply())
        os.chdir(self.scratch_directory)
        prepare_environment(str(self.scratch_directory))
        self.output = OutputCapture()
        sys.stdout = sys.stderr = self.output.stream
        while request := self._receive_request():
            if isinstance(request, LoadRequest):
                self._load_program(request)
            elif isinstance(request, CellRequest):
                self._send_message(self.kernel.run_cell(request, self._send_message))
            elif isinstance(request, RelayMessage):
                self._send_message(RelayMessage(self.peer.serve_call(request.payload)))
            elif isinstance(request, StepRequest | VariableRequest):
                self._send_message(serve_variable_request(request, self.loader, self.decode_argument))
                self.output.pop_text()
            elif isinstance(request, CallRequest):
                self._execute_request(request)

    def _send_message(self, message: ProtocolMessage) -> None:
        self.connection.sendall(messages.encode_frame(message))

    def _receive_request(self) -> Request | None:
        if not (header := self.request_stream.read(messages.LENGTH_PREFIX.size)):
            return None
        return messages.decode_request(self.request_stream.read(*messages.LENGTH_PREFIX.unpack(header)))

    def _exchange_payload(self, payload: bytes) -> bytes:
        self._send_message(RelayMessage(payload))
        reply = self._receive_request()
        assert isinstance(reply, RelayMessage)
        return reply.payload

    def _load_program(self, request: LoadRequest) -> None:
        program = request.program
        self.loader: ProgramLoader
        if request.is_notebook:
            self.kernel = NotebookKernel(program, self.scratch_directory, self.output, self._exchange_payload)
            self.loader = self.kernel
        else:
            self.loader = ProgramLoader(program, self.scratch_directory, self.output.make_builtins())
        if any(name.partition(".")[0] == "pdb" for name in program.libraries):
            disable_debugger()
        self.decode_argument = calls.create_argument_decoder(self.loader.get_provided_function)
        if program.remote_functions or program.exports:
            self.peer = RpcEndpoint(self.loader, self._exchange_payload)
            self.loader.make_proxy = self.peer.make_proxy
        if self.is_restricted:
            self.contexts.enter_context(restrict_access([self.scratch_directory], program.packages))
            self.contexts.enter_context(emulation.emulate_missing_shell())
        self.memory_limiter.set_limit(request.memory_mb)
        emulation.seed_random_sources(0)
        failures = self.loader.run_steps(request.skipped_steps, self._announce_step)
        for name, export in program.exports.items():
            self.peer.exports[name] = adapt_reference(
                getattr(self.loader.modules[export.module_index], name), export
            )
        self.output.pop_text()
        self.memory_fraction_after_load = self.memory_limiter.get_used_fraction()
        self._send_message(LoadReply(failures))

    def _announce_step(self, step_index: int | None) -> None:
        if step_index != self.announced_step:
            self.announced_step = step_index
            self._send_message(StepStartedReply(step_index))

    def _execute_request(self, request: CallRequest) -> None:
        self.loader.activate_module(request.module_index)
        self.is_scratch_full = False
        context = calls.CallContext(
            self.decode_argument,
            self.output,
            self._describe_error,
            self.loader.target_namespaces,
            provided_indices=self.loader.program.provided_indices.values(),
        )
        if request.cpu_seconds:
            context = context._replace(start_timer=self._wait_for_start)
            self._import_libraries()
        calls.execute_request(
            request, vars(self.loader.modules[request.module_index]), context, self._send_message
        )
        has_leaked_memory = self.memory_limiter.get_used_fraction() - self.memory_fraction_after_load > 0.25
        self._send_message(
            FinishedReply(has_leaked_memory or len(sys._current_frames()) > 1, self.is_scratch_full)
        )

    def _import_libraries(self) -> None:
        """Import the program's libraries, so that an import inside a timed function costs it no time."""
        for name in self.loader.program.libraries:
            with suppress(Exception):  # `name` may be that of a function
                import_module(name)

    def _wait_for_start(self) -> None:
        self._send_message(CaseReadyReply())
        self._receive_request()

    def _describe_error(self, error: BaseException) -> ExceptionReply:
        reply = self.loader.describe_exception(error)
        if issubclass(type(error), OSError) and hasattr(os, "statvfs"):
            usage = os.statvfs(self.scratch_directory)
            self.is_scratch_full |= not usage.f_bavail or (usage.f_files > 0 and not usage.f_ffree)
        return reply
