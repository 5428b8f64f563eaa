"""The backend that runs a program in a child process, which it replaces after a crash or a limit."""

import math
import signal
import time
from collections.abc import Collection
from contextlib import suppress
from typing import Self

from grader import codec
from grader.execution.backend import ExecutionResult, Termination
from grader.execution.messages import (
    CallRequest,
    CaseReadyReply,
    ExceptionReply,
    FinishedReply,
    LoadReply,
    LoadRequest,
    ReadyReply,
    RelayMessage,
    Reply,
    ReturnReply,
    StartCaseRequest,
    StepStartedReply,
    encode_frame,
)
from grader.execution.monitor import DeadlineExceededError, ProcessMonitor, TerminationError
from grader.execution.preloading import uses_framework
from grader.execution.process import Launcher, LauncherError
from grader.execution.time_budget import LoadHistory, TimeBudget
from grader.models.program import CompiledProgram
from grader.models.settings import Limits

STATEMENT_SECONDS = 5.0
LOAD_SECONDS = 30.0
EXPERIMENT_SECONDS = 1.0  # for all experiments together; each later one gets the minimum
_MIN_EXPERIMENT_SECONDS = 0.1
_MAX_TOTAL_RESULT_BYTES = 64 * 2**20


class ExecutionSession:
    """An `ExecutionBackend` that runs `program` in a child process from `launcher`.

    `references` is the session that serves the program's remote functions. With a `time_budget`, a request
    may be terminated before its own timeout. `siblings` are the sessions that share `launcher`, which has
    one process at a time, so their process is terminated when this session starts one.
    """

    def __init__(
        self,
        launcher: Launcher,
        program: CompiledProgram,
        references: ExecutionSession | None = None,
        time_budget: TimeBudget | None = None,
        siblings: Collection[ExecutionSession] = (),
    ) -> None:
        self.launcher = launcher
        self.program = program
        self._reference_session = references
        self._time_budget = time_budget
        self._siblings = siblings
        variable_names = [item.name for item in program.variables] + [
            item.name for item in program.replacements
        ]
        self._program_key = program.options, program.remote_functions, *variable_names
        self._history = time_budget.load_histories[self._program_key] if time_budget else LoadHistory()
        self._monitor: ProcessMonitor | None = None
        self._last_used_monitor: ProcessMonitor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.terminate_process()

    @property
    def pid(self) -> int | None:
        """The id of the child process, if one is running."""
        return self._monitor.process.pid if self._monitor else None

    @property
    def failed_steps(self) -> dict[int, ExceptionReply | Termination]:
        """The exception or termination of each top-level statement that failed, by step index."""
        return self._history.failed_steps

    @property
    def skipped_steps(self) -> set[int]:
        """The indices of the top-level statements that later loads skip, since they exceeded a limit."""
        return self._history.skipped_steps

    def terminate_process(self) -> None:
        """Terminate the child process, so that the next request gets one that has received no case."""
        if self._reference_session:
            self._reference_session.terminate_process()
        if self._monitor:
            self._monitor = None
            self.launcher.stop()

    def execute(self, request: CallRequest, limits: Limits) -> ExecutionResult:
        """Run the cases of `request` under `limits`, after loading the program if no process holds it."""
        if (budget := self._time_budget) is None:
            return self._execute_in_child(request, limits)
        key = (
            self._program_key,
            request.module_index,
            request.function_name,
            hash(encode_frame(request)),
        )
        if key in budget.terminated_results:
            return budget.terminated_results[key]
        result = self._execute_within_budget(budget, request, limits)
        if result is None:
            budget.interrupted_functions.add(request.function_name)
            return ExecutionResult(termination=Termination("time"))
        if result.termination == Termination("ended", signal.strsignal(signal.SIGKILL) or ""):
            budget.killed_functions.add(request.function_name)
            result.termination = Termination("memory")
        elif result.termination == Termination("time") or (
            result.termination == Termination("memory") and not result.has_inherited_state
        ):
            # Nothing is judged after a termination, and the values may be large.
            replies = [
                ReturnReply(b"", mutated_indices=getattr(reply, "mutated_indices", []))
                for reply in result.replies
            ]
            budget.terminated_results[key] = ExecutionResult([*replies], result.termination)
        return result

    def _execute_within_budget(
        self, budget: TimeBudget, request: CallRequest, limits: Limits
    ) -> ExecutionResult | None:
        """Execute `request`, or return None if `budget` expires before `limits.cpu_seconds`."""
        if time.monotonic() >= budget.deadline:
            return None
        # A correct answer may need a third of a timed case's limit, so that limit is never reduced.
        timeout_fraction = 1.0 if request.cpu_seconds else budget.timeout_fraction
        reduced_limits = Limits(limits.cpu_seconds * timeout_fraction, limits.memory_mb)
        try:
            result = self._execute_in_child(request, reduced_limits)
        except DeadlineExceededError:
            self.terminate_process()
            return None
        return None if timeout_fraction < 1 and result.termination == Termination("time") else result

    def _execute_in_child(self, request: CallRequest, limits: Limits) -> ExecutionResult:
        monitor = self._ensure_loaded(limits)
        if isinstance(monitor, Termination):
            return ExecutionResult(termination=monitor)
        result = ExecutionResult(has_inherited_state=monitor is self._last_used_monitor)
        remaining_bytes = _MAX_TOTAL_RESULT_BYTES
        self._last_used_monitor = monitor
        try:
            monitor.send_request(request, limits.cpu_seconds)
            for index in range(len(request.cases)):
                reply = self._receive_reply(monitor, limits)
                if request.cpu_seconds and isinstance(reply, CaseReadyReply):
                    reply, result.case_seconds[index] = self._time_case(monitor, limits, request.cpu_seconds)
                elif request.cpu_seconds and isinstance(reply, ReturnReply):  # it was not timed
                    raise TerminationError("protocol_error")
                if not isinstance(reply, ReturnReply | ExceptionReply) or len(reply.output) > 2**16:
                    raise TerminationError("protocol_error")
                if isinstance(reply, ExceptionReply) and reply.exception_type == "MemoryError":
                    raise TerminationError("memory")
                if isinstance(reply, ExceptionReply):
                    result.replies.append(truncate_exception(reply))
                    continue
                remaining_bytes -= len(reply.value)
                if remaining_bytes < 0:
                    placeholder = codec.UnserializableValue("too much data, with the other results")
                    reply.value = codec.encode(placeholder)
                result.replies.append(reply)
            final_reply = monitor.receive_reply()
            monitor.enforce_scratch_limit()
            if isinstance(final_reply, FinishedReply) and final_reply.is_scratch_full:
                raise TerminationError("scratch")
            if final_reply != FinishedReply(is_dirty=False):
                self.terminate_process()
        except TerminationError as error:
            result.termination = self._handle_termination(error)
        return result

    def _time_case(self, monitor: ProcessMonitor, limits: Limits, cpu_seconds: float) -> tuple[Reply, float]:
        """Start the case that the child has decoded. Return its reply and its time, at most `cpu_seconds`.

        The child is blocked at both readings of its clock, so a delay of this process affects neither.
        """
        start_seconds = monitor.read_timer()
        monitor.timer.set_timeout(cpu_seconds)
        monitor.forward_message(StartCaseRequest())
        reply = self._receive_reply(monitor, limits)
        elapsed_seconds = monitor.read_timer() - start_seconds
        if monitor.timer.is_expired:
            raise TerminationError("time")
        monitor.timer.set_timeout(limits.cpu_seconds)
        return reply, elapsed_seconds

    def _receive_reply(self, monitor: ProcessMonitor, limits: Limits) -> Reply:
        reply = monitor.receive_reply()
        while self._reference_session and isinstance(reply, RelayMessage):
            monitor.forward_message(self._reference_session._exchange_relay(reply, limits))
            reply = monitor.receive_reply()
        return reply

    def _exchange_relay(self, message: RelayMessage, limits: Limits) -> RelayMessage:
        """Send `message` and return the reply. All exchanges with one process share `limits.cpu_seconds`."""
        monitor = self._ensure_loaded(limits)
        if isinstance(monitor, Termination):
            raise TerminationError(monitor.cause)
        if monitor is self._last_used_monitor:
            monitor.forward_message(message)
        else:
            self._last_used_monitor = monitor
            monitor.send_request(message, limits.cpu_seconds)
        if not isinstance(reply := monitor.receive_reply(), RelayMessage):
            raise TerminationError("protocol_error")
        return reply

    def _handle_termination(self, error: TerminationError) -> Termination:
        self.terminate_process()
        if error.cause != "ended":
            return Termination(error.cause)
        exit_status = self.launcher.get_exit_status()
        with suppress(ValueError):
            if exit_status < 0:
                return Termination("ended", signal.strsignal(-exit_status) or "a signal")
        return Termination("ended", f"exit code {exit_status}")

    def _ensure_loaded(self, limits: Limits) -> ProcessMonitor | Termination:
        """Return the monitor of a loaded process with `limits`, or the reason why loading is impossible."""
        if self._monitor and self._monitor.memory_mb != limits.memory_mb:
            self.terminate_process()
        while self._monitor is None:
            if self._history.fatal_termination:
                return self._history.fatal_termination
            self._attempt_load(limits)
        return self._monitor

    def _attempt_load(self, limits: Limits) -> None:
        for sibling in self._siblings:
            sibling.terminate_process()
        memory_mb = limits.memory_mb
        deadline = self._time_budget.deadline if self._time_budget else math.inf
        libraries = self.program.libraries
        monitor = self._monitor = ProcessMonitor(
            self.launcher.start(libraries), memory_mb, deadline, uses_framework(libraries)
        )
        timer, step_index, is_ready = monitor.timer, None, False
        step_start, experiment_seconds = 0.0, self._history.experiment_seconds_lost
        try:
            monitor.send_request(
                LoadRequest(self.program, self._history.skipped_steps, memory_mb), LOAD_SECONDS
            )
            is_ready = isinstance(monitor.receive_reply(), ReadyReply)
            for _ in range(4 * len(self.program.steps) + 1):
                reply = self._receive_reply(monitor, limits)
                if isinstance(reply, LoadReply):
                    valid_indices = range(len(self.program.steps))
                    failures = {
                        index: truncate_exception(failure)
                        for index, failure in reply.failures.items()
                        if index in valid_indices
                    }
                    self._history.failed_steps |= failures
                    return
                if not (isinstance(reply, StepStartedReply) and self._is_valid_step(reply.step_index)):
                    break
                if self._is_experiment(step_index):
                    experiment_seconds += timer.elapsed_seconds - step_start
                step_index, step_start = reply.step_index, timer.elapsed_seconds
                step_timeout = self._get_step_timeout(step_index, experiment_seconds)
                timer.set_timeout(min(LOAD_SECONDS - timer.elapsed_seconds, step_timeout))
            raise TerminationError("protocol_error")
        except TerminationError as error:
            termination = self._handle_termination(error)
            if not is_ready:
                raise LauncherError(
                    f"a new process failed before any student code ran: {termination}"
                ) from None
            if self._is_experiment(step_index):
                self._history.experiment_seconds_lost += timer.elapsed_seconds - step_start
            self._skip_failed_step(step_index, termination, timer.elapsed_seconds)

    def _is_experiment(self, step_index: int | None) -> bool:
        return step_index is not None and self.program.steps[step_index].is_experiment

    def _get_step_timeout(self, step_index: int | None, experiment_seconds: float) -> float:
        """Return the timeout of `step_index`, given that experiments have used `experiment_seconds`."""
        if self._is_experiment(step_index):
            return max(EXPERIMENT_SECONDS - experiment_seconds, _MIN_EXPERIMENT_SECONDS)
        return LOAD_SECONDS if step_index is None else STATEMENT_SECONDS

    def _is_valid_step(self, step_index: int | None) -> bool:
        return step_index is None or (
            0 <= step_index < len(self.program.steps) and step_index not in self._history.skipped_steps
        )

    def _skip_failed_step(
        self, step_index: int | None, termination: Termination, elapsed_seconds: float
    ) -> None:
        """Skip `step_index` in later loads, or every step that could fail if too much time is lost."""
        self._history.seconds_lost += max(elapsed_seconds, 1.0)
        active_steps = {
            index for index, step in enumerate(self.program.steps) if not step.is_inert
        } - self._history.skipped_steps
        if self._is_experiment(step_index) and self._history.seconds_lost >= STATEMENT_SECONDS:
            self._history.skipped_steps |= set(filter(self._is_experiment, active_steps))
        if step_index is not None:
            self._history.failed_steps[step_index] = termination
            self._history.skipped_steps.add(step_index)
        elif not active_steps:
            self._history.fatal_termination = termination
        if step_index is None or self._history.seconds_lost >= LOAD_SECONDS:
            self._history.failed_steps = dict.fromkeys(active_steps, termination) | self._history.failed_steps
            self._history.skipped_steps |= active_steps


def truncate_exception(reply: ExceptionReply) -> ExceptionReply:
    """Return `reply`, which is untrusted, with each of its fields bounded in size."""
    frames = [(label[:1000], line, name[:100]) for label, line, name in reply.frames[:20]]
    return ExceptionReply(
        reply.exception_type[:100],
        reply.message[:1000],
        frames,
        reply.output[:4000],
        [name[:100] for name in reply.base_types[:20]],
        reply.scenario_line,
        reply.rule_usage,
    )
