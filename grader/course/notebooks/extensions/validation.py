"""Validate an extended problem: each implementation runs inside the master, on its tests and added cases."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, override

from msgspec.structs import replace

from grader.course.build.plot_cases import enable_plot_detection
from grader.course.build.repeatability import describe_variation
from grader.course.build.validation import (
    TYPO_EXCEPTIONS,
    Implementation,
    ImplementationError,
    TargetValidator,
    ValidationJob,
    find_part_errors,
    seal_public_targets,
)
from grader.course.notebooks.extensions.definitions import MasterDefinition, replace_definition
from grader.execution.backend import ExecutionResult
from grader.execution.messages import CallRequest
from grader.execution.notebooks.session import NotebookSession
from grader.execution.process import Launcher
from grader.grading.case_runs import run_target
from grader.grading.notebooks.feedback import describe_test_failure
from grader.grading.notebooks.mistakes import make_notebook_mistake
from grader.grading.notebooks.runs import NotebookRun, ProblemRun, create_environment, run_cells
from grader.models.suite import Problem, Suite
from grader.submissions.alignment.plans import PlannedCell


class ExtensionJob(NamedTuple):
    """An extended problem in `validation`, whose `provided_files` are the master's solution files.

    `suites` has the "hidden" and the "public" one, with only its notebook. `definitions` has each target's.
    """

    validation: ValidationJob
    suites: dict[str, Suite]
    master_cells: list[PlannedCell]
    released_cells: list[PlannedCell]
    definitions: list[MasterDefinition]


class ExtensionResult(NamedTuple):
    """A problem with its expected values and known mistakes. It is valid if `errors` is empty."""

    hidden: Problem
    public: Problem
    errors: list[str]


def validate_extension(launcher: Launcher, job: ExtensionJob) -> ExtensionResult:
    """Run the implementations of `job` through `launcher`."""
    validation = job.validation
    errors = find_part_errors(validation, job.suites["hidden"].get_problem(validation.hidden.id).weights)
    for target_index, implementations in enumerate(validation.implementations):
        errors += _ExtensionValidator(launcher, job, target_index).find_errors(implementations)
    if not errors:
        seal_public_targets(validation)
    hidden, public = (
        replace(problem, targets=[target for target in problem.targets if target.cases])
        for problem in (validation.hidden, validation.public)
    )
    return ExtensionResult(hidden, public, errors)


class _ExtensionValidator(TargetValidator):
    """Validates the implementations of the target at `target_index` of `job`."""

    def __init__(self, launcher: Launcher, job: ExtensionJob, target_index: int) -> None:
        super().__init__(launcher, job.validation, target_index)
        self._extension_job, self._definition = job, job.definitions[target_index]
        self._scaffold = job.validation.implementations[target_index].scaffold
        self._runs: dict[str, NotebookRun] = {}  # of the implementation that ran last, by suite name

    @contextmanager
    def _start_session(self, suite_name: str, implementation: Implementation) -> Iterator[NotebookSession]:
        """Yield a session that has run the master, with `implementation`, through the problem's tests."""
        job, (problem, target) = self._extension_job, self.targets_by_suite[suite_name]
        suite, cells = job.suites[suite_name], job.master_cells
        if implementation is self._scaffold:
            cells = job.released_cells
        else:
            suite = replace(suite, provided_files=suite.provided_files | self.job.provided_files)
            if implementation.source:
                cells = replace_definition(cells, self._definition, implementation.source)
        (notebook,) = suite.notebooks
        environment = create_environment(replace(suite, problems=[problem]), notebook)
        with NotebookSession(self.launcher, environment, problem.limits) as session:
            if implementation is self.reference:
                enable_plot_detection(session.program, [target])
            run = self._runs[suite_name] = run_cells(session, notebook, suite.problems, cells, [problem.id])
            self.source_by_label = run.source_by_label
            self._require_loaded(implementation, run)
            yield session

    def _require_loaded(self, implementation: Implementation, run: NotebookRun) -> None:
        """Raise ImplementationError if the top-level code of `implementation` failed in `run`."""
        first_line = self._definition.end_line + 1
        lines = range(first_line, first_line + len(implementation.source.splitlines()))
        for cell, result, _ in run.failed_cells if lines else ():
            error = result.exception
            if (
                cell is run.order[self._definition.cell_index]
                and error
                and any(line in lines for _, line, _ in error.frames[:1])
            ):
                raise ImplementationError(
                    f"cannot be defined in the notebook: {error.exception_type}: {error.message}"
                )

    @override
    def _run_implementation(self, implementation: Implementation) -> dict[str, ExecutionResult]:
        results = {}
        for suite_name, (problem, target) in self.targets_by_suite.items():
            results[suite_name] = ExecutionResult()
            is_required = target.cases or implementation is not self.reference
            if is_required and not (implementation is self._scaffold and suite_name == "public"):
                with self._start_session(suite_name, implementation) as session:
                    if target.cases:
                        results[suite_name] = run_target(session, 0, problem, target)
        return results

    def _get_problem_run(self, suite_name: str) -> ProblemRun:
        return self._runs[suite_name].problem_runs[self.job.hidden.id]

    @override
    def _validate_repeatability(self, reference: Implementation) -> None:
        for suite_name, (problem, target) in self.targets_by_suite.items():
            if target.scenarios:
                with self._start_session(suite_name, reference._replace(source="")) as session:

                    def execute_in_new_process(request: CallRequest) -> ExecutionResult:
                        session.terminate_process()
                        return session.execute(request, self.job.hidden.limits)

                    if error := describe_variation(execute_in_new_process, 0, problem, target):
                        raise ImplementationError(error)

    @override
    def _validate_correct(self, implementation: Implementation, results: dict[str, ExecutionResult]) -> None:
        super()._validate_correct(implementation, results)
        for suite_name in results if implementation is not self.reference else ():
            for test, verdict, _ in self._get_problem_run(suite_name).failures:
                message, _ = describe_test_failure(test, verdict, self.source_by_label)
                raise ImplementationError(f"fails the notebook's test '{test.part}': {message}")

    @override
    def _validate_mistake(self, implementation: Implementation, results: dict[str, ExecutionResult]) -> None:
        """Require that `implementation` fails a test or a case, and store how it does."""
        fails_hidden_case = False
        for suite_name, result in results.items():
            problem, target = self.targets_by_suite[suite_name]
            problem_run = self._get_problem_run(suite_name)
            if self._judge_result(suite_name, result).failures:
                fails_hidden_case |= suite_name == "hidden"
                super()._validate_mistake(implementation, {suite_name: result})
            elif problem_run.failures:
                _reject_typo(problem_run)
                mistake = make_notebook_mistake(implementation.message, problem_run.judged_tests)
                if mistake and (suite_name == "hidden" or not target.sealed):
                    problem.test_mistakes = [*problem.test_mistakes, mistake]
            elif suite_name == "hidden" or (fails_hidden_case and not target.sealed):
                cases = f" and every {suite_name} case" if target.cases else ""
                raise ImplementationError(f"passes the notebook's tests{cases}. Add a case that catches it")


def _reject_typo(problem_run: ProblemRun) -> None:
    errors = [
        verdict.exception
        for _, verdict, _ in problem_run.judged_tests
        if not verdict.failure and verdict.exception and verdict.exception.exception_type in TYPO_EXCEPTIONS
    ]
    if len(errors) == len(problem_run.judged_tests):
        raise ImplementationError(
            f"crashes on every test, probably because of a typo: "
            f"{errors[0].exception_type}: {errors[0].message}"
        )
