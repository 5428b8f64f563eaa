"""Execution of an implementation on several suites, as a submission, with its time and memory measured."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from msgspec.structs import replace

from grader.course.audit.stability import SuiteId
from grader.course.authoring.layout import Assignment
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_outline
from grader.course.authoring.source_code import CourseSource
from grader.course.build.case_generation import generate_problem
from grader.course.build.validation import ValidationJob, plan_implementation
from grader.execution.backend import ExecutionResult
from grader.execution.messages import CallRequest, ExceptionReply, ReturnReply
from grader.execution.process import Launcher
from grader.execution.session import ExecutionSession
from grader.execution.variable_session import VariableSession
from grader.grading.case_runs import run_target
from grader.models.settings import Limits
from grader.models.suite import Problem, Target
from grader.submissions.planner import ResolvedTarget


class MeasuredRun(NamedTuple):
    """The `result` of one target on one suite, with its untimed cases' CPU time and its memory growth."""

    result: ExecutionResult
    cpu_seconds: float
    memory_mb: float


class _MeteredSession(ExecutionSession):
    """A session that samples the resource usage of its child process."""

    _cpu_seconds = 0.0
    _address_space_mb = 0.0
    _peak_address_space_mb = 0.0
    _used_seconds = 0.0
    _used_mb = 0.0

    def terminate_process(self) -> None:
        """Sample the usage first, because a child that retains much memory is terminated after its call."""
        self._sample_usage()
        super().terminate_process()

    def _sample_usage(self) -> None:
        if pid := self.pid:
            sizes_kb = {}
            with suppress(OSError):  # only Linux has /proc/PID/status
                sizes_kb = dict(re.findall(r"Vm(\w+):\s+(\d+)", Path(f"/proc/{pid}/status").read_text()))
            with suppress(psutil.Error):
                self._cpu_seconds = sum(psutil.Process(pid).cpu_times()[:2])
                self._address_space_mb = int(sizes_kb.get("Size", 0)) / 1024
                self._peak_address_space_mb = int(sizes_kb.get("Peak", 0)) / 1024

    def execute(self, request: CallRequest, limits: Limits) -> ExecutionResult:
        """Run `request` under `limits`, and add its usage to that of the target."""
        super().execute(replace(request, cases=[]), limits)  # loading is not measured
        self._sample_usage()
        initial_seconds, initial_mb = self._cpu_seconds, self._address_space_mb
        result = super().execute(request, limits)
        self._sample_usage()
        self._used_mb = max(self._used_mb, self._peak_address_space_mb - initial_mb)
        if not request.cpu_seconds:
            self._used_seconds = max(self._used_seconds, self._cpu_seconds - initial_seconds)
        return result

    def measure_target(
        self, resolved_target: ResolvedTarget, problem: Problem, target: Target
    ) -> MeasuredRun:
        """Run `resolved_target` on the cases of `target`, within the limits of `problem`."""
        self._used_seconds = self._used_mb = 0.0
        result = run_target(self, resolved_target.module_index, problem, target)
        return MeasuredRun(result, self._used_seconds, self._used_mb)


class _MeteredVariableSession(_MeteredSession, VariableSession):
    """A metered session of a program with variables."""


def run_on_suites(
    launcher: Launcher,
    job: ValidationJob,
    target_index: int,
    source: str,
    problems: Iterable[Problem],
    *,
    stop_at_limit: bool = False,
) -> list[MeasuredRun]:
    """Run `source` through `launcher` as the target at `target_index` of `job`, on each of `problems`.

    With `stop_at_limit`, a run that exceeds a limit is the last.
    """
    target = job.hidden.targets[target_index]
    plan = plan_implementation(job, target, source)
    resolved_target = plan.targets[target.function]
    if not isinstance(resolved_target, ResolvedTarget):
        reply = ExceptionReply("SyntaxError", resolved_target.message, [])
        return [
            MeasuredRun(ExecutionResult([reply] * len(problem.targets[target_index].cases)), 0, 0)
            for problem in problems
        ]
    runs: list[MeasuredRun] = []
    session_class = _MeteredVariableSession if target.kind == "variable" else _MeteredSession
    with session_class(launcher, plan.get_program(target.function)) as session:
        for problem in problems:
            runs.append(session.measure_target(resolved_target, problem, problem.targets[target_index]))
            if stop_at_limit and runs[-1].result.termination:
                break
    return runs


def generate_seed_suites(assignment: Assignment, problem_id: str, seeds: range) -> dict[SuiteId, Problem]:
    """Return `problem_id` of `assignment` with the cases of each of `seeds`, without expected values."""
    if not seeds:
        return {}
    with enable_course_imports(assignment):
        entry = next(entry for entry in load_outline(assignment) if entry.id == problem_id)
        course_source = CourseSource(assignment)
        return {seed: generate_problem(assignment, entry, seed, course_source) for seed in seeds}


def store_expected_values(target: Target, reference_result: ExecutionResult) -> None:
    """Store each return value of `reference_result` in its case of `target`."""
    for case, reply in zip(target.cases, reference_result.replies, strict=False):
        if isinstance(reply, ReturnReply):
            case.expected = reply.value
