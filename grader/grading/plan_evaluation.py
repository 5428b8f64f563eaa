"""Evaluate a submission's load plan in child processes, and retry each failing function.

The retries, in order: with references substituted for the failing functions that it calls, in a new process,
and after running whole files as Python would. The run with the highest score counts.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Self, override

from msgspec import Struct
from msgspec.structs import replace

from grader.execution.messages import ExceptionReply, ReturnReply
from grader.execution.process import Launcher
from grader.execution.session import ExecutionSession
from grader.execution.time_budget import TimeBudget
from grader.grading import feedback
from grader.grading.evaluation import Evaluator, GradingMode, LoadedTarget, TargetEvaluation, list_functions
from grader.grading.references import find_substitutable_functions, plan_references
from grader.grading.target_results import TargetResult
from grader.models.diagnostics import Diagnostic
from grader.models.program import LoadOptions
from grader.models.rules import make_guarded_options
from grader.models.suite import BuiltAssignment, Problem
from grader.submissions.dependencies import (
    find_definitions,
    find_prerequisites,
    has_skipped_setup,
    list_fallback_scopes,
    may_inherit_state,
)
from grader.submissions.planner import LoadPlan, ResolvedTarget, UnresolvedTarget
from grader.submissions.source.modules import TopLevelStatement
lazy from grader.grading.variable_evaluation import evaluate_variable, retry_variable
lazy from grader.grading.variable_substitution import (
    find_substitutable_variables,
    get_expected_values,
    plan_replacements,
)
lazy from grader.submissions.indirect_targets import find_indirect_targets


class RunConfig(Struct, frozen=True):
    """How to run a target. `substitutes` are the targets that their references replace.

    For a variable, `script_path` is the file that runs from the top.
    """

    options: LoadOptions
    substitutes: frozenset[str] = frozenset()
    script_path: str = ""


class PlannedTarget(LoadedTarget, kw_only=True):
    """The definition `resolved_target`, as the session of `run_config` loads it."""

    run_config: RunConfig
    resolved_target: ResolvedTarget
    statements: Sequence[TopLevelStatement] = ()  # for a variable, one for each step of the program


class PlanEvaluator(Evaluator[PlannedTarget]):
    """Runs `plan` in child processes from `launcher`, within `time_budget` if one is given."""

    def __init__(
        self,
        assignment: BuiltAssignment,
        mode: GradingMode,
        launcher: Launcher,
        plan: LoadPlan,
        time_budget: TimeBudget | None = None,
    ) -> None:
        super().__init__(assignment, mode)
        self.launcher = launcher
        self.plan = plan
        self.unresolved_targets = {
            name: resolution
            for name, resolution in plan.targets.items()
            if isinstance(resolution, UnresolvedTarget)
        }
        self.provisional_problem_ids: set[str] = set()  # these might score more with a withheld reference
        self.sessions: dict[RunConfig, ExecutionSession] = {}
        self.time_budget = time_budget

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.terminate_processes()

    @override
    def terminate_processes(self) -> None:
        for session in self.sessions.values():
            session.terminate_process()

    def _create_session(self, run_config: RunConfig) -> ExecutionSession:
        plan = self.plan.get_variant(run_config.options)
        program, reference_session = plan.program, None
        if variables := set(filter(self._is_variable, run_config.substitutes)):
            values = get_expected_values(self.suite, variables)
            program = replace(program, replacements=plan_replacements(self.plan, plan, values))
        if functions := run_config.substitutes - variables:
            program = replace(program, remote_functions=find_definitions(plan, functions))
            reference_session = self.create_reference_session(functions)
        session = ExecutionSession(
            self.launcher, program, reference_session, self.time_budget, self.sessions.values()
        )
        # Skip each statement that has already exceeded a limit in another session.
        terminations = {
            statement.location: other_session.failed_steps.get(index)
            for other_config, other_session in self.sessions.items()
            for index, statement in enumerate(self.plan.get_variant(other_config.options).statements)
            if index in other_session.skipped_steps and not other_config.substitutes
        }
        if terminations:
            for index, statement in enumerate(plan.statements):
                if termination := terminations.get(statement.location):
                    session.skipped_steps.add(index)
                    session.failed_steps[index] = termination
        return session

    def create_reference_session(self, functions: Iterable[str]) -> ExecutionSession:
        """Return a session that serves the references of `functions`."""
        example_results = {name: self._find_example_result(name) for name in functions}
        return ExecutionSession(
            self.launcher.get_secondary(), plan_references(self.assignment, example_results)
        )

    def _is_variable(self, name: str) -> bool:
        return self.targets[name][1].kind == "variable"

    def _find_example_result(self, function: str) -> bytes | None:
        replies = self.evaluations[function].execution_result.replies if function in self.evaluations else []
        pairs = zip(self.targets[function][1].cases, replies, strict=False)
        plain_replies = (reply for case, reply in pairs if not case.scenario)
        return next((reply.value for reply in plain_replies if isinstance(reply, ReturnReply)), None)

    @override
    def evaluate_function(self, function: str) -> None:
        if self._is_variable(function):
            evaluate_variable(self, function)
        elif run_config := self._get_initial_config(function):
            self._try_config(function, run_config)

    @override
    def evaluate_problems(self, problems: Sequence[Problem]) -> None:
        """Evaluate `problems` and the functions that a failing one calls, then retry each failing one."""
        functions = list_functions(problems)
        # A file's variables share one run, which a function between two of them would terminate.
        for function in sorted(functions, key=self._is_variable):
            self.evaluate_function(function)
        prerequisites: dict[str, set[str]] = {}  # of each function that has not passed
        for function in filter(self.is_failing, functions):  # `functions` grows as it is read
            prerequisites[function] = find_prerequisites(self.plan, function)
            if self.plan.suite.shared_starters:
                indirect_targets = find_indirect_targets(self.plan, self.targets[function][1])
                prerequisites[function] |= indirect_targets - {function}
            for prerequisite in sorted(prerequisites[function].difference(functions)):
                self.evaluate_function(prerequisite)
                functions.append(prerequisite)
        for function in sorted(prerequisites, key=lambda name: len(prerequisites[name])):
            if self._is_variable(function):
                retry_variable(self, function, prerequisites[function])
                continue
            for run_config in self._generate_retries(function, prerequisites[function]):
                self._try_config(function, run_config)
                if not self.is_failing(function):
                    break

    @override
    def annotate_result(self, function: str, target_result: TargetResult) -> TargetResult:
        loaded_target, messages = self.evaluations[function].loaded_target, list(target_result.messages)
        failing_callees: set[str] = set()
        if target_result.failed_parts:
            plan = self.plan.get_variant(loaded_target.run_config.options)
            failing_functions = [
                name
                for name in plan.targets
                if self.is_failing(name) and name not in loaded_target.substitutes
            ]
            failing_callees = feedback.find_used_names(loaded_target.resolved_target) & set(failing_functions)
            failed_steps = self.describe_failed_steps(loaded_target.run_config.options)
            messages += feedback.list_indirect_causes(
                plan,
                loaded_target.resolved_target,
                failed_steps,
                failing_functions,
                self.find_mutated_parameters(),
            )
        if loaded_target.substitutes:
            # The message follows that of another function, if the problem has several.
            prefix = f"`{function}`: " if not messages and len(self.targets[function][0].targets) > 1 else ""
            verb = "uses" if any(map(self._is_variable, loaded_target.substitutes)) else "calls"
            messages.append(prefix + feedback.describe_substitutes(function, loaded_target.substitutes, verb))
        return target_result._replace(
            messages=messages,
            substitutes=loaded_target.substitutes,
            failing_callees=frozenset(failing_callees),
        )

    def describe_failed_steps(self, options: LoadOptions) -> dict[int, Diagnostic]:
        """Return a diagnostic for each top-level statement that failed under `options`, by step index.

        A session with substitutes is never used, since its exceptions could quote a reference's result.
        """
        if (session := self.sessions.get(RunConfig(options))) is None:
            return {}
        return feedback.describe_failed_steps(self.plan.get_variant(options), session.failed_steps)

    def _get_initial_config(self, function: str) -> RunConfig | None:
        resolution = self.plan.targets[function]
        options = make_guarded_options(*self.targets[function], "needed")
        if isinstance(resolution, UnresolvedTarget):
            return RunConfig(replace(options, scope="module")) if resolution.may_exist else None
        is_guarded = any(not violation.is_optional for violation in resolution.violations)
        return RunConfig(options if is_guarded or options.case_rules else LoadOptions())

    def _generate_retries(self, function: str, prerequisites: set[str]) -> Iterator[RunConfig]:
        if not (evaluation := self.evaluations.get(function)):
            return
        loaded_target = evaluation.loaded_target
        verdict, execution_result = evaluation.verdict.omit_rule_failures(), evaluation.execution_result
        substitutes = self.select_substitutes(function, prerequisites)
        if substitutes:
            yield RunConfig(loaded_target.run_config.options, substitutes)
        if not verdict.failures:  # loading more code makes an answer neither faster nor compliant
            return
        is_timeout = verdict.first_failure.status == "timeout"
        if is_timeout and any(map(self._has_timed_out, prerequisites)):
            return
        is_known_mistake = verdict.mistake_message is not None
        is_explained = is_known_mistake or is_timeout
        if execution_result.has_inherited_state and (
            not is_explained
            or may_inherit_state(self.plan, function, count_library_calls=not is_known_mistake)
        ):
            self.terminate_processes()  # an earlier function may have changed global or library state
            yield loaded_target.run_config
        has_raised = any(
            isinstance(reply, ExceptionReply) and index not in execution_result.case_terminations
            for index, reply in enumerate(execution_result.replies)
        )
        has_unexplained_exception = has_raised and not is_explained and not evaluation.violation
        scopes = list_fallback_scopes(self.plan, loaded_target.resolved_target, has_unexplained_exception)
        if is_timeout:
            scopes = scopes[-1:]
        for scope in scopes:
            options = make_guarded_options(*self.targets[function], scope)
            if is_timeout and not has_skipped_setup(self.plan, self.plan.get_variant(options)):
                return
            yield RunConfig(options)
            if substitutes:
                yield RunConfig(options, substitutes)

    def _has_timed_out(self, function: str) -> bool:
        termination = self.evaluations[function].verdict.termination if function in self.evaluations else None
        return termination is not None and termination.cause == "time"

    def select_substitutes(self, function: str, prerequisites: set[str]) -> frozenset[str]:
        """Return those of `prerequisites` that fail, and that their references may replace for `function`."""
        if self.mode == "self_test":
            return frozenset()  # the student sees these runs
        failing_names = set(filter(self.is_failing, prerequisites))
        failing_variables = set(filter(self._is_variable, failing_names))
        failing_functions = failing_names - failing_variables
        substitutable_functions = find_substitutable_functions(
            self.assignment, self.plan, function, failing_functions
        )
        available_functions = frozenset(
            name for name in substitutable_functions if self.assignment.references[name].source
        )
        if available_functions != substitutable_functions:
            self.provisional_problem_ids.add(self.targets[function][0].id)
        if not failing_variables:
            return available_functions
        return available_functions | find_substitutable_variables(
            self.assignment, function, failing_variables
        )

    def _try_config(self, function: str, run_config: RunConfig) -> None:
        """Run `function` under `run_config`, and keep the evaluation if it is the best so far."""
        plan, best_evaluation = self.plan.get_variant(run_config.options), self.evaluations.get(function)
        if not isinstance(resolved_target := plan.targets[function], ResolvedTarget):
            return
        if run_config not in self.sessions:
            self.sessions[run_config] = self._create_session(run_config)
        loaded_target = PlannedTarget(
            self.sessions[run_config],
            resolved_target.module_index,
            resolved_target.statement.module.path,
            plan.source_by_label,
            resolved_target.parameters,
            resolved_target.violations,
            run_config.substitutes,
            run_config=run_config,
            resolved_target=resolved_target,
        )
        if best_evaluation and best_evaluation.loaded_target.substitutes == run_config.substitutes:
            loaded_target.terminated_parts = best_evaluation.loaded_target.terminated_parts
        if evaluation := self.evaluate_target(function, loaded_target):
            is_defined = bool(evaluation.passed_parts) or function not in self.unresolved_targets
            if _is_better(evaluation, best_evaluation) if best_evaluation else is_defined:
                self.evaluations[function] = evaluation


def _is_better(
    candidate: TargetEvaluation[PlannedTarget], best_evaluation: TargetEvaluation[PlannedTarget]
) -> bool:
    if candidate.earned_weight != best_evaluation.earned_weight:
        return candidate.earned_weight > best_evaluation.earned_weight
    if not best_evaluation.earned_weight and bool(candidate.violation) != bool(best_evaluation.violation):
        # A violation fails the whole problem, unless it was in a function that a reference replaced.
        return bool(candidate.violation) != bool(candidate.loaded_target.substitutes)
    # On a tie, prefer the same configuration in a new process, whose failure has no inherited cause.
    return candidate.loaded_target.run_config == best_evaluation.loaded_target.run_config
