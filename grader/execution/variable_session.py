"""The backend that runs a script or notebook statement by statement, and reads variables between them.

All statements above a variable run, as under plain Python. A failure costs only the variables that require
the statement. After a crash or a limit, a new process starts from the top, without that statement.
"""

from collections.abc import Collection
from itertools import groupby
from typing import override

from msgspec.structs import replace

from grader.execution.backend import ExecutionResult, Termination
from grader.execution.messages import (
    CallRequest,
    ExceptionReply,
    ReturnReply,
    StepRequest,
    VariableRequest,
)
from grader.execution.monitor import ProcessMonitor, TerminationError
from grader.execution.process import Launcher
from grader.execution.session import LOAD_SECONDS, ExecutionSession, truncate_exception
from grader.execution.time_budget import TimeBudget
from grader.models.program import CompiledProgram, VariableRead
from grader.models.settings import Limits

# The timeout of a statement that no variable depends on by name, and the budget for all of those.
_UNRELATED_STEP_SECONDS = 2.0
_UNRELATED_TOTAL_SECONDS = 5.0

type _Outcome = ReturnReply | ExceptionReply | Termination


class VariableSession(ExecutionSession):
    """An `ExecutionSession` of a `program` with variables. A plain case returns the variable's value.

    A scenario runs at the point where the variable is read, unless `scenario_step_counts` has a later one.
    """

    def __init__(
        self,
        launcher: Launcher,
        program: CompiledProgram,
        references: ExecutionSession | None = None,
        time_budget: TimeBudget | None = None,
        siblings: Collection[ExecutionSession] = (),
    ) -> None:
        super().__init__(launcher, program, references, time_budget, siblings)
        self._variables = {variable.name: variable for variable in program.variables}
        self._process_limits = Limits(
            max(variable.limits.cpu_seconds for variable in program.variables),
            max(variable.limits.memory_mb for variable in program.variables),
        )
        self._seed: int | None = None
        self._outcomes: dict[str, _Outcome] = {}
        self.step_failures: dict[int, ExceptionReply | Termination] = {}
        self.blamed_steps: dict[str, int] = {}  # by variable: the step whose failure left it without a value
        self._running_monitor: ProcessMonitor | None = None
        self._next_index, self._is_seeded = 0, False
        self._seconds_by_step: dict[int, float] = {}  # in the running process
        # In all processes, for the steps that no variable requires, by whether they may affect one.
        self._optional_seconds = {False: 0.0, True: 0.0}
        self._inert_seconds = 0.0  # bounded too, since a finalizer or an import hook can run in such a step

    @override
    def _execute_in_child(self, request: CallRequest, limits: Limits) -> ExecutionResult:
        if not request.cases:
            self._ensure_loaded(self._process_limits)
            return ExecutionResult()
        seed = min(case.seed for case in request.cases)
        if self._seed not in (None, seed):
            self.terminate_process()
            self._outcomes.clear()
        self._seed = seed
        variable = self._variables[request.function_name]
        result = ExecutionResult()
        for step_count, cases in groupby(
            request.cases, lambda case: variable.scenario_step_counts.get(case.scenario, variable.step_count)
        ):
            group_result = self._execute_at_step(replace(request, cases=list(cases)), limits, step_count)
            result = replace(group_result, replies=[*result.replies, *group_result.replies])
            if result.termination:
                break
        return result

    def _execute_at_step(self, request: CallRequest, limits: Limits, step_count: int) -> ExecutionResult:
        """Run the cases of `request` once `step_count` steps have run."""
        variable = self._variables[request.function_name]
        if step_count == variable.step_count:
            return self._execute_cases(request, limits, variable)
        # A temporary read, so that the outcome of `variable` remains its value at its answer cell.
        later_read = replace(
            variable,
            name=f"{variable.name}:{step_count}",
            global_name=variable.global_name or variable.name,
            step_count=step_count,
            possible_steps=set(range(step_count)),
        )
        self._variables[later_read.name] = later_read
        try:
            return self._execute_cases(request, limits, later_read)
        finally:
            del self._variables[later_read.name]
            self._outcomes.pop(later_read.name, None)
            if later_read.name in self.blamed_steps:
                self.blamed_steps[variable.name] = self.blamed_steps.pop(later_read.name)

    def _execute_cases(self, request: CallRequest, limits: Limits, variable: VariableRead) -> ExecutionResult:
        """Read `variable`, and run the scenarios of `request` at that step."""
        timeout_fraction = limits.cpu_seconds / variable.limits.cpu_seconds  # below 1 under a time budget
        has_scenarios = any(case.scenario for case in request.cases)
        if has_scenarios and isinstance(self._outcomes.get(variable.name), ReturnReply | None):
            self._rewind_to_variable(variable)
        if self._monitor:
            self._monitor.timer.restart(0)  # the process has been waiting for this request
        while variable.name not in self._outcomes:
            self._advance(timeout_fraction)
        outcome = self._outcomes[variable.name]
        if isinstance(outcome, Termination):
            return ExecutionResult(termination=outcome)
        if has_scenarios and isinstance(outcome, ReturnReply):
            request = replace(request, function_name=variable.global_name or variable.name)
            return self._run_scenarios(request, limits, outcome)
        return ExecutionResult([outcome] * len(request.cases))

    def _rewind_to_variable(self, variable: VariableRead) -> None:
        """Make `variable` pending again, and terminate the process if it has run a later step."""
        self._outcomes.pop(variable.name, None)
        self._optional_seconds = dict.fromkeys(self._optional_seconds, 0.0)
        first_index = variable.step_count
        if variable.name not in {item.name for item in self.program.variables}:
            first_index = 0  # a temporary read has not observed the failures of earlier `required_steps`
        if self._monitor is self._running_monitor and self._next_index > first_index:
            self.terminate_process()

    def _run_scenarios(self, request: CallRequest, limits: Limits, value: ReturnReply) -> ExecutionResult:
        """Run the scenarios of `request` in the process that has just read `value`, its plain cases' reply.

        The process is then terminated: a later variable must neither see the scenarios' mutations nor carry
        their arguments into a report.
        """
        result = super()._execute_in_child(
            replace(request, cases=[case for case in request.cases if case.scenario]),
            Limits(limits.cpu_seconds, self._process_limits.memory_mb),
        )
        self.terminate_process()
        for index, case in enumerate(request.cases):
            if not case.scenario and index <= len(result.replies):
                result.replies.insert(index, value)
        return result

    def _list_pending_variables(self) -> list[VariableRead]:
        return [variable for name, variable in self._variables.items() if name not in self._outcomes]

    def _advance(self, timeout_fraction: float) -> None:
        """Read the variables that are due, or else run the next step. Start a process if there is none."""
        monitor = self._ensure_loaded(self._process_limits)
        if isinstance(monitor, Termination):
            self._outcomes = dict.fromkeys(self._variables, monitor) | self._outcomes
            return
        if monitor is not self._running_monitor:
            self._running_monitor, self._next_index, self._seconds_by_step = monitor, 0, {}
            self._is_seeded = False
        index, entry_index = self._next_index, self.program.entry_index or 0
        for variable in self._list_pending_variables():
            if variable.step_count == index:
                request = VariableRequest(
                    entry_index, variable.global_name or variable.name, keep_types=variable.keep_types
                )
                self._outcomes[variable.name] = self._exchange_request(
                    monitor, request, variable.limits.cpu_seconds
                )
                return
        self._next_index += 1
        if self.program.steps[index].is_deferred and not isinstance(
            self.step_failures.get(index), Termination
        ):
            self._run_step(monitor, index, timeout_fraction)
        if monitor is self._monitor:
            self._replace_variables(monitor)

    def _replace_variables(self, monitor: ProcessMonitor) -> None:
        for module_index, name, step_count, value in self.program.replacements:
            if step_count == self._next_index:
                outcome = self._exchange_request(
                    monitor, VariableRequest(module_index, name, value), LOAD_SECONDS
                )
                if isinstance(outcome, Termination):
                    self._outcomes = dict.fromkeys(self._variables, outcome) | self._outcomes
                    return

    def _run_step(self, monitor: ProcessMonitor, index: int, timeout_fraction: float) -> None:
        pending_variables = self._list_pending_variables()
        remaining_seconds = {
            variable.name: variable.limits.cpu_seconds * timeout_fraction
            - sum(self._seconds_by_step.get(step_index, 0) for step_index in variable.required_steps)
            for variable in pending_variables
            if index in variable.required_steps
        }
        is_inert = self.program.steps[index].is_inert and self._inert_seconds < LOAD_SECONDS
        is_related = any(index in variable.possible_steps for variable in pending_variables)
        if is_inert:  # such as an import, whose time is not the student's
            timeout = LOAD_SECONDS
        elif remaining_seconds:
            timeout = max(remaining_seconds.values())
        else:
            limit = self._process_limits.cpu_seconds
            timeout = limit if is_related else min(limit, _UNRELATED_STEP_SECONDS)
            budget = max(LOAD_SECONDS, limit) if is_related else _UNRELATED_TOTAL_SECONDS
            if self._optional_seconds[is_related] >= budget:
                return
        start_seconds = monitor.timer.elapsed_seconds
        seed, self._is_seeded = None if self._is_seeded else self._seed, True
        outcome = self._exchange_request(monitor, StepRequest(index, seed), timeout)
        seconds = monitor.timer.elapsed_seconds - start_seconds
        if not (is_inert or remaining_seconds):
            # A restart costs time too, so that a long series of crashes exhausts the budget.
            self._optional_seconds[is_related] += max(seconds, isinstance(outcome, Termination))
        if is_inert:
            self._inert_seconds += max(seconds, isinstance(outcome, Termination))
        else:
            self._seconds_by_step[index] = seconds
        if not isinstance(outcome, ReturnReply):
            self.step_failures[index] = outcome
        for name, allowed_seconds in remaining_seconds.items():
            if not isinstance(outcome, ReturnReply):
                self._outcomes[name], self.blamed_steps[name] = outcome, index
            elif seconds > allowed_seconds and not is_inert:
                self._outcomes[name], self.blamed_steps[name] = Termination("time"), index

    def _exchange_request(
        self, monitor: ProcessMonitor, request: StepRequest | VariableRequest, timeout_seconds: float
    ) -> _Outcome:
        try:
            # The timer is not restarted, since it would then miss every step that ends before the next poll.
            monitor.timer.set_timeout(timeout_seconds)
            monitor.forward_message(request)
            reply = self._receive_reply(monitor, self._process_limits)
            if not isinstance(reply, ReturnReply | ExceptionReply) or len(reply.output) > 2**16:
                raise TerminationError("protocol_error")
            if isinstance(reply, ReturnReply):
                return reply
            if reply.exception_type == "MemoryError":
                raise TerminationError("memory")
            return truncate_exception(reply)
        except TerminationError as error:
            return self._handle_termination(error)


def create_session(launcher: Launcher, program: CompiledProgram) -> ExecutionSession:
    """Return the session that runs `program` in processes from `launcher`."""
    return (VariableSession if program.variables else ExecutionSession)(launcher, program)
