"""Run each graded function on a backend, and judge its replies."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from grader.execution.backend import ExecutionBackend, ExecutionResult, Termination
from grader.execution.guards import RuleViolation
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.grading.case_runs import run_target
from grader.grading.target_results import TargetResult
from grader.grading.verdicts import Verdict, judge_run
from grader.models.suite import BuiltAssignment, Problem, Suite, Target
from grader.submissions.planner import UnresolvedTarget
from grader.submissions.restrictions import RestrictionViolation
from grader.text import escape_control_characters, format_list

# In a "self_test" the public cases score. In a "hidden_test" the hidden ones do, and public ones explain.
type GradingMode = Literal["self_test", "hidden_test"]


def select_suite(assignment: BuiltAssignment, mode: GradingMode) -> Suite:
    """Return the suite of `assignment` whose cases score in `mode`."""
    return assignment.public if mode == "self_test" else assignment.hidden


class LoadedTarget(Struct):
    """A graded function that is loaded in `backend`, with the source information that feedback needs."""

    backend: ExecutionBackend
    module_index: int
    path: str  # of the file that defines it
    source_by_label: Mapping[str, str]  # by the label of a traceback frame
    parameters: Sequence[str] | None
    violations: Sequence[RestrictionViolation] = ()
    substitutes: frozenset[str] = frozenset()  # the functions that references replace in `backend`
    terminated_parts: dict[str, Termination] = {}  # those whose timed cases are not run again

    def run_cases(self, problem: Problem, target: Target) -> ExecutionResult:
        """Run the cases of `target` under the limits of `problem`."""
        return run_target(self.backend, self.module_index, problem, target, self.terminated_parts)


class TargetEvaluation[T: LoadedTarget](Struct):
    """One judged run of a target. `violation` is set if a restricted name or package affected a result."""

    loaded_target: T
    execution_result: ExecutionResult
    verdict: Verdict
    violation: RestrictionViolation | None
    passed_parts: set[str]
    earned_weight: float


class Evaluator[T: LoadedTarget](ABC):
    """Evaluates a student's functions on the suite that scores in `mode`. A subclass locates the code."""

    def __init__(self, assignment: BuiltAssignment, mode: GradingMode) -> None:
        self.assignment = assignment
        self.mode: GradingMode = mode
        self.suite = select_suite(assignment, mode)
        self.targets = {
            target.function: (problem, target)
            for problem in self.suite.problems
            for target in problem.targets
        }
        self.evaluations: dict[str, TargetEvaluation[T]] = {}  # by function
        self.unresolved_targets: dict[str, UnresolvedTarget] = {}  # by function; `evaluations` overrides it
        self.judge_tracebacks: dict[str, str] = {}  # by problem id, where the judge crashed

    @abstractmethod
    def evaluate_function(self, function: str) -> None:
        """Add `function` to `evaluations` or `unresolved_targets`, unless its judge crashes."""

    @abstractmethod
    def terminate_processes(self) -> None:
        """Terminate all child processes, so that the next run is in one that has received no case."""

    def evaluate_problems(self, problems: Sequence[Problem]) -> None:
        """Evaluate each function of `problems`."""
        for function in list_functions(problems):
            self.evaluate_function(function)

    def annotate_result(self, function: str, target_result: TargetResult) -> TargetResult:
        """Return `target_result` of `function`, with messages about the code that it depends on."""
        return target_result

    def evaluate_target(self, function: str, loaded_target: T) -> TargetEvaluation[T] | None:
        """Run and judge `loaded_target` as `function`.

        If the judge crashes, add to `judge_tracebacks` and return None.
        """
        problem, target = self.targets[function]
        execution_result = loaded_target.run_cases(problem, target)
        try:
            verdict = judge_run(problem, target, execution_result)
        except Exception:
            self.judge_tracebacks[problem.id] = escape_control_characters(traceback.format_exc())
            return None
        violation = _find_triggered_violation(loaded_target.violations, execution_result)
        failed_parts = {failure.case.part for failure in verdict.failures.values()}
        passed_parts = (
            set() if verdict.termination or violation else {case.part for case in target.cases} - failed_parts
        )
        earned_weight = sum(problem.weights[part] for part in passed_parts)
        return TargetEvaluation(
            loaded_target, execution_result, verdict, violation, passed_parts, earned_weight
        )

    def is_failing(self, function: str) -> bool:
        """Return whether `function` failed a case, or has no definition to run."""
        if evaluation := self.evaluations.get(function):
            return bool(evaluation.verdict.failures)
        return function in self.unresolved_targets

    def find_violation(self, problem: Problem, function: str) -> RestrictionViolation | None:
        """Return the violation that fails `function`. A forbidden name fails every function of `problem`."""
        violations = {
            name: evaluation.violation
            for name in list_functions([problem])
            if (evaluation := self.evaluations.get(name)) and evaluation.violation
        }
        forbidden_uses = (violation for violation in violations.values() if violation.is_forbidden_name)
        return next(forbidden_uses, violations.get(function))

    def find_mutated_parameters(self) -> dict[str, str]:
        """Return, by function, a formatted list of the parameters whose arguments it mutated."""
        parameters_by_function = {}
        for function, (_, target) in self.targets.items():
            replies = (
                self.evaluations[function].execution_result.replies if function in self.evaluations else []
            )
            indices = {
                index
                for reply in replies
                if isinstance(reply, ReturnReply)
                for index in reply.mutated_indices
            }
            if names := [f"`{name}`" for index, name in enumerate(target.parameters) if index in indices]:
                parameters_by_function[function] = format_list(names)
        return parameters_by_function


def list_functions(problems: Iterable[Problem]) -> list[str]:
    """Return the names of the graded functions of `problems`, in order."""
    return [target.function for problem in problems for target in problem.targets]


def _find_triggered_violation(
    violations: Iterable[RestrictionViolation], execution_result: ExecutionResult
) -> RestrictionViolation | None:
    """Return the one of `violations` that raised in `execution_result`, preferring a forbidden name.

    A reply identifies only the kind of restriction, since any other text could contain a hidden input.
    """
    rule_kinds = {
        reply.message
        for reply in execution_result.replies
        if isinstance(reply, ExceptionReply) and reply.exception_type == RuleViolation.__name__
    }
    triggered_violations = (
        violation
        for violation in violations
        if ("forbidden" if violation.is_forbidden_name else "package") in rule_kinds
    )
    return min(triggered_violations, key=lambda violation: not violation.is_forbidden_name, default=None)
