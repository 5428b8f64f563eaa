"""Running a notebook's cells in a child process, whose state is restored after a hang or a crash."""

import math
import re
import time
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, structs

from grader.execution.backend import ExecutionResult, Termination
from grader.execution.messages import (
    CallRequest,
    CellRequest,
    ExceptionReply,
    LoadReply,
    LoadRequest,
    ReadyReply,
    RelayMessage,
    ReturnReply,
    StepStartedReply,
)
from grader.execution.monitor import DeadlineExceededError, ProcessMonitor, TerminationError
from grader.execution.notebooks.cells import CellCode, CellResult, NotebookEnvironment, Observer
from grader.execution.notebooks.compilation import CompiledCell, compile_cell
from grader.execution.notebooks.file_selection import select_files
from grader.execution.notebooks.observations import encode_reply
from grader.execution.notebooks.stand_ins import STAND_IN_PACKAGES
from grader.execution.preloading import list_package_modules, select_notebook_libraries, uses_framework
from grader.execution.process import Launcher, LauncherError
from grader.execution.session import ExecutionSession, truncate_exception
from grader.execution.time_budget import TimeBudget
from grader.execution.timer import POLL_SECONDS
from grader.models.program import CompiledProgram
from grader.models.settings import Limits

MAX_OBSERVATION_COUNT = 100_000  # of one cell
_MAX_OBSERVATION_BYTES = 2**30  # of one cell
_START_SECONDS = 120.0  # a child that no fork server provides imports the libraries itself
_MAX_OUTPUT_LENGTH = 4000
# After this many timeouts, each further one halves the limit of later cells, down to the minimum.
FULL_TIMEOUT_COUNT = 6
_MIN_TIMEOUT_FRACTION = 1 / 16
# No cell runs after this many terminations, or after this multiple of the time limit, replays included.
MAX_TERMINATION_COUNT = 200
_TOTAL_TIME_FACTOR = 100
# A replayed cell has met its timeout once, so a small variation of its time must not make it fatal.
_REPLAY_TIME_FACTOR = 2
# Otter seeds no cell that starts with a cell magic.
_CELL_MAGIC_CALL = re.compile(r"get_ipython\(\)\.(?:run|enter)_cell_magic\(")

type CellKey = tuple[CellCode, int]  # a cell, and how often the session had run an equal one before


class FatalStatement(NamedTuple):
    """The index of the top-level statement of a cell that ended its process, and the `termination`."""

    statement_index: int
    termination: Termination


class _ExecutedCell(Struct):
    """A cell that a new process replays. `request` lacks its fatal statement and those after it."""

    request: CellRequest
    observer_replies: list[bytes] = []


class NotebookSession(ExecutionSession):
    """Runs cells one at a time in a child from `launcher`, each under `limits`.

    It is an `ExecutionBackend` whose module 0 is the notebook's namespace. `fatal_statements` are those of an
    earlier session on the same submission: they are not run again, and their cells get the same termination.
    """

    def __init__(
        self,
        launcher: Launcher,
        environment: NotebookEnvironment,
        limits: Limits,
        time_budget: TimeBudget | None = None,
        *,
        fatal_statements: Mapping[CellKey, FatalStatement] | None = None,
    ) -> None:
        packages = [name for name in environment.packages if name not in STAND_IN_PACKAGES]
        libraries = select_notebook_libraries(environment.libraries, packages)
        program = CompiledProgram([], [], select_files(environment), packages, libraries, {}, [])
        program.adapters_source = environment.adapters_source
        super().__init__(launcher, program)
        self.fatal_statements = dict(fatal_statements or {})
        self.is_past_deadline = False  # the deadline of `time_budget` has interrupted a cell or a request
        self._skipped_statements = dict(self.fatal_statements)
        self._seed, self._limits, self._deadline_budget = environment.seed, limits, time_budget
        self._min_cell_seconds = environment.min_cell_seconds
        self._executed_cells: list[_ExecutedCell] = []
        self._run_counts = Counter[CellCode]()
        # Those of a fork server. Any other child imports `program.libraries`.
        self._preloaded_libraries = set(libraries)
        self._compiler_flags = 0
        self._statement_index = 0  # of the running statement
        self._observer_seconds = self._total_seconds = 0.0
        self._timeout_count = self._termination_count = 0

    def run_cell(self, cell: CellCode, observer: Observer | None = None) -> CellResult:
        """Run `cell` after all earlier cells. `observer` answers its calls of `__observe__`.

        Without `observer` they pass, since any cell may call a function that a test defined.
        """
        compiled_cell = compile_cell(cell.label, cell.source, self._compiler_flags)
        self._compiler_flags = compiled_cell.flags
        self._preload_imports(compiled_cell)
        if self._monitor is self._last_used_monitor:
            self.terminate_process()  # the cases of `execute` must not affect later cells
        key = cell, self._run_counts[cell]
        self._run_counts[cell] += 1
        statements, skipped_statement = compiled_cell.statements, self._skipped_statements.get(key)
        if skipped_statement:
            statements = statements[: skipped_statement.statement_index]
        seed = self._seed if cell.is_seeded and not _CELL_MAGIC_CALL.match(cell.source) else None
        source = cell.source.encode(errors="replace").decode()
        executed_cell = _ExecutedCell(CellRequest(cell.label, source, statements, cell.is_isolated, seed))
        try:
            monitor = self._ensure_loaded(self._limits)
            if isinstance(monitor, Termination):
                return CellResult(termination=monitor)
            result = self._run_in_child(monitor, executed_cell, observer, self._get_cell_timeout())
        except DeadlineExceededError:
            return CellResult(termination=self._handle_deadline(cell.label))
        self._executed_cells.append(executed_cell)
        if result.termination:
            self.fatal_statements[key] = FatalStatement(self._statement_index, result.termination)
        elif skipped_statement and not result.exception:
            result.termination = skipped_statement.termination
        elif not result.exception:
            result.exception = compiled_cell.error
        return result

    def execute(self, request: CallRequest, limits: Limits) -> ExecutionResult:
        """Run the cases of `request` on the current namespace. The notebook's memory limit applies."""
        try:
            return super().execute(request, Limits(limits.cpu_seconds, self._limits.memory_mb))
        except DeadlineExceededError:
            return ExecutionResult(termination=self._handle_deadline(request.function_name))

    def _handle_deadline(self, name: str) -> Termination:
        """Record that the deadline has interrupted the cell or function `name`."""
        self.terminate_process()
        self.is_past_deadline = True
        if self._deadline_budget:
            self._deadline_budget.interrupted_functions.add(name)
        return Termination("time")

    def _get_cell_timeout(self) -> float:
        halving_count = max(0, self._timeout_count - FULL_TIMEOUT_COUNT + 1)
        reduced_seconds = self._limits.cpu_seconds * max(0.5**halving_count, _MIN_TIMEOUT_FRACTION)
        return min(max(reduced_seconds, self._min_cell_seconds), self._limits.cpu_seconds)

    def _preload_imports(self, cell: CompiledCell) -> None:
        """If `cell` imports an allowed package that is not preloaded, change to a process that has it.

        So no limit counts that import. All such submissions share one fork server, or two with frameworks.
        """
        program = self.program
        allowed_imports = cell.imported_packages.intersection(program.packages)
        if missing_packages := allowed_imports.difference(program.libraries, ["numpy"]):
            program.libraries += list_package_modules(sorted(missing_packages))
            has_framework = uses_framework(program.libraries)
            packages = [name for name in program.packages if has_framework or not uses_framework([name])]
            self._preloaded_libraries.update(list_package_modules(packages))
            self.terminate_process()

    def _ensure_loaded(self, limits: Limits) -> ProcessMonitor | Termination:
        """Return the monitor of a process that has run the earlier cells, or why no code runs any more."""
        deadline = self._deadline_budget.deadline if self._deadline_budget else math.inf
        while True:
            if time.monotonic() >= deadline:
                raise DeadlineExceededError
            if (
                self._termination_count >= MAX_TERMINATION_COUNT
                or self._total_seconds > _TOTAL_TIME_FACTOR * self._limits.cpu_seconds
            ):
                return Termination("time")
            if self._monitor:
                self._monitor.deadline = deadline
                return self._monitor
            self._replay_cells(self._start_process(deadline))

    def _start_process(self, deadline: float) -> ProcessMonitor:
        libraries, memory_mb = self._preloaded_libraries, self._limits.memory_mb
        monitor = self._monitor = ProcessMonitor(
            self.launcher.start(libraries), memory_mb, deadline, uses_framework(libraries)
        )
        try:
            monitor.send_request(
                LoadRequest(self.program, set(), memory_mb, is_notebook=True), _START_SECONDS
            )
            for reply_type in (ReadyReply, LoadReply):
                if not isinstance(monitor.receive_reply(), reply_type):
                    raise TerminationError("protocol_error")
        except TerminationError as error:
            termination = self._handle_termination(error)
            raise LauncherError(f"a new process failed before any student code ran: {termination}") from None
        return monitor

    def _replay_cells(self, monitor: ProcessMonitor) -> None:
        """Run the executed cells again with their recorded replies, until one ends the process."""
        timeout_seconds = _REPLAY_TIME_FACTOR * self._limits.cpu_seconds
        for cell in self._executed_cells:
            replies, cell.observer_replies = cell.observer_replies, []
            result = self._run_in_child(monitor, cell, _create_replaying_observer(replies), timeout_seconds)
            if result.termination:
                return

    def _run_in_child(
        self, monitor: ProcessMonitor, cell: _ExecutedCell, observer: Observer | None, timeout_seconds: float
    ) -> CellResult:
        """Run `cell`. If that ends the process, remove its statements from the fatal one on."""
        self._statement_index, self._observer_seconds = 0, 0.0
        start_time, start_seconds = time.monotonic(), monitor.timer.elapsed_seconds
        result = CellResult()
        try:
            monitor.send_request(cell.request, timeout_seconds)
            reply = self._receive_final_reply(monitor, cell, observer)
            result.output = reply.output[:_MAX_OUTPUT_LENGTH]
            if isinstance(reply, ExceptionReply):
                if reply.exception_type == "MemoryError":
                    raise TerminationError("memory")
                result.exception = truncate_exception(reply)
        except TerminationError as error:
            result.termination = self._handle_termination(error)
            cell.request = structs.replace(
                cell.request, statements=cell.request.statements[: self._statement_index]
            )
            self._termination_count += 1
            self._timeout_count += error.cause == "time"
        except BaseException:  # from the deadline or from `observer`: the child is still inside the cell
            self.terminate_process()
            raise
        # The timer omits the first polling interval, and the wall clock includes waiting for a core.
        result.seconds = min(
            time.monotonic() - start_time - self._observer_seconds,
            monitor.timer.elapsed_seconds - start_seconds + POLL_SECONDS,
        )
        self._total_seconds += result.seconds
        return result

    def _receive_final_reply(
        self, monitor: ProcessMonitor, cell: _ExecutedCell, observer: Observer | None
    ) -> ReturnReply | ExceptionReply:
        remaining_bytes = _MAX_OBSERVATION_BYTES
        while not isinstance(reply := monitor.receive_reply(), ReturnReply | ExceptionReply):
            if isinstance(reply, RelayMessage):
                remaining_bytes -= len(reply.payload)
                if remaining_bytes < 0 or len(cell.observer_replies) >= MAX_OBSERVATION_COUNT:
                    raise TerminationError("protocol_error")
                start_time = time.monotonic()
                cell.observer_replies.append(observer(reply.payload) if observer else encode_reply())
                self._observer_seconds += time.monotonic() - start_time
                monitor.forward_message(RelayMessage(cell.observer_replies[-1]))
            elif reply == StepStartedReply(self._statement_index + 1) and (
                self._statement_index + 1 < len(cell.request.statements)
            ):
                self._statement_index += 1
            else:
                raise TerminationError("protocol_error")
        return reply


def _create_replaying_observer(replies: list[bytes]) -> Observer:
    """Return an observer that returns `replies` in order, and ends the process if more are requested."""
    iterator = iter(replies)

    def replay_reply(payload: bytes) -> bytes:
        if (reply := next(iterator, None)) is None:
            raise TerminationError("protocol_error")
        return reply

    return replay_reply
