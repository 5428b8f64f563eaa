"""Grade the notebooks of one submission: run them for the score, and again if feedback needs it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from grader.execution.notebooks.session import FULL_TIMEOUT_COUNT, CellKey, FatalStatement, NotebookSession
from grader.execution.process import Launcher
from grader.execution.time_budget import TimeBudget
from grader.grading.evaluation import GradingMode, select_suite
from grader.grading.notebooks import results
from grader.grading.notebooks.runs import TEST_LABEL, NotebookRun, ProblemRun, create_environment, run_cells
from grader.grading.records import summarize_diagnostics
from grader.grading.target_results import make_fault_result, withhold_score
from grader.models.diagnostics import Diagnostic, list_messages
from grader.models.results import GradingRecord, ProblemResult, make_student_result
from grader.models.suite import BuiltAssignment, Problem, Suite
from grader.submissions.alignment.planning import plan_notebooks
from grader.submissions.alignment.plans import NotebookPlan, PlannedCell
from grader.submissions.reader import ParsedSubmission
lazy from grader.grading.notebooks.added_cases import AddedCaseRunner
lazy from grader.grading.notebooks.staff_details import add_staff_details


def grade_notebooks(
    assignment: BuiltAssignment,
    mode: GradingMode,
    problems: Sequence[Problem],
    launcher: Launcher,
    submission: ParsedSubmission,
    student: str,
    time_budget: TimeBudget | None = None,
) -> GradingRecord:
    """Grade the `submission` of `student` on `problems` of `assignment`, in processes from `launcher`.

    `mode` selects the suite that scores. No process outlives the deadline of `time_budget`.
    """
    record = GradingRecord(make_student_result(student, [], [], None), [], {})
    results_by_id: dict[str, ProblemResult] = {}
    for plan in plan_notebooks(submission, select_suite(assignment, mode)):
        notebook_ids = {cell.problem_id for cell in plan.notebook.cells}
        grader = _NotebookGrader(assignment, mode, launcher, plan, time_budget)
        for result in grader.grade_problems([item for item in problems if item.id in notebook_ids], record):
            is_held = plan.hold_reasons and result.status != "passed"
            results_by_id[result.id] = withhold_score(result, plan.hold_reasons) if is_held else result
        record.diagnostics += plan.diagnostics
    record.diagnostics = summarize_diagnostics(record.diagnostics)
    record.result = make_student_result(
        student,
        [results_by_id[problem.id] for problem in problems],
        list_messages(record.diagnostics, "student"),
        launcher.sandbox_status,
    )
    return record


class _NotebookGrader:
    """Runs the notebook of `plan` on the suites of `assignment`."""

    def __init__(
        self,
        assignment: BuiltAssignment,
        mode: GradingMode,
        launcher: Launcher,
        plan: NotebookPlan,
        time_budget: TimeBudget | None,
    ) -> None:
        self._suite, self._public_suite = select_suite(assignment, mode), assignment.public
        self._mode, self._launcher, self._plan, self._time_budget = mode, launcher, plan, time_budget
        # By order, since a statement that hangs in one may not in another.
        self._last_sessions: dict[tuple[PlannedCell, ...], NotebookSession] = {}

    def grade_problems(self, problems: list[Problem], record: GradingRecord) -> Iterator[ProblemResult]:
        """Yield the result of each of `problems`, and add diagnostics and staff details to `record`."""
        notebook = self._plan.notebook
        if not (problems and self._plan.orders):
            for problem in problems:
                yield results.make_missing_result(problem, f"The submission has no {notebook.path}.")
            return
        best_runs = self._select_best_runs(problems)
        unanswered_ids = {
            problem.id
            for problem in problems
            if not (problem_run := best_runs[problem.id].problem_runs[problem.id]).is_passed
            and results.is_unanswered(notebook, problem_run)
            and not _compute_score(problem, problem_run)
        }
        public_runs = self._run_public_tests(
            {id: run for id, run in best_runs.items() if id not in unanswered_ids}
        )
        for problem in problems:
            run = best_runs[problem.id]
            scored_run = run.problem_runs[problem.id]
            if tracebacks := "".join(judged.judge_traceback for judged in scored_run.judged_targets):
                record.staff_messages[problem.id] = tracebacks
                yield make_fault_result(problem)
                continue
            if self._mode == "self_test":
                yield results.make_predicted_result(problem, notebook, scored_run, run.source_by_label)
                continue
            add_staff_details(record, problem, notebook, scored_run, run.source_by_label)
            if problem.id in unanswered_ids:
                yield results.make_missing_result(problem, results.UNANSWERED_MESSAGE)
            else:
                public_run = public_runs.get(problem.id, scored_run)
                yield results.make_notebook_result(problem, scored_run, public_run, run.source_by_label)
        record.diagnostics += (
            Diagnostic(
                "statement_failed",
                results.describe_failed_cell(failed_cell, problems[0].limits),
                "student",
                location=failed_cell.cell.location,
            )
            for failed_cell in best_runs[problems[-1].id].failed_cells
            if failed_cell.result.termination
        )

    def _select_best_runs(self, problems: list[Problem]) -> dict[str, NotebookRun]:
        """Return for each of `problems` the first run, of the plan's orders, in which it scores most."""
        best_runs: dict[str, NotebookRun] = {}
        for order in self._plan.orders:
            run = self._run_cell_order(self._suite, order, [problem.id for problem in problems])
            for problem in problems:
                best_runs[problem.id] = max(
                    best_runs.get(problem.id, run),
                    run,
                    key=lambda item: _compute_score(problem, item.problem_runs[problem.id]),
                )
            problems = [item for item in problems if not best_runs[item.id].problem_runs[item.id].is_passed]
            if not problems:
                break
        return best_runs

    def _run_public_tests(self, scored_runs: dict[str, NotebookRun]) -> dict[str, ProblemRun]:
        """Run the notebook without hidden tests, for the problems whose `scored_runs` cannot be quoted."""
        public_runs: dict[str, ProblemRun] = {}
        for order in self._plan.orders:
            problem_ids = [
                id
                for id, run in scored_runs.items()
                if run.order is order and self._needs_public_run(id, run.problem_runs[id])
            ]
            if problem_ids:
                run = self._run_cell_order(self._public_suite, order, problem_ids, scored_runs)
                public_runs |= {id: run.problem_runs[id] for id in problem_ids}
        return public_runs

    def _needs_public_run(self, problem_id: str, scored_run: ProblemRun) -> bool:
        if any(judged.is_explainable for judged in scored_run.judged_targets):
            return True
        failures = scored_run.failures
        if not failures or any(judged.is_quotable for judged in failures):
            return False
        if all(judged.verdict.status in ("timeout", "memory") for judged in failures):
            return False  # exceeding a limit again adds no information
        public_parts = {test.part for test in self._public_suite.get_problem(problem_id).tests}
        return any(judged.test.part in public_parts for judged in failures) or any(
            failed_cell.cell in scored_run.cells and not results.is_reportable(failed_cell)
            for failed_cell in scored_run.failed_cells
        )

    def _run_cell_order(
        self,
        suite: Suite,
        order: Sequence[PlannedCell],
        problem_ids: Collection[str],
        scored_runs: Mapping[str, NotebookRun] | None = None,
    ) -> NotebookRun:
        """Run `order` on `suite` for the scores of `problem_ids`, or to explain their `scored_runs`."""
        notebook = next(item for item in suite.notebooks if item.path == self._plan.notebook.path)
        environment = create_environment(suite, notebook, self._plan.files)
        last_session = self._last_sessions.get(tuple(order))
        session = self._last_sessions[tuple(order)] = NotebookSession(
            self._launcher,
            environment,
            suite.problems[0].limits,
            self._time_budget,
            fatal_statements=_select_first_timeouts(last_session) if last_session else None,
        )
        has_hidden_files = suite.provided_files.keys() != self._public_suite.provided_files.keys()
        judge_targets = None
        if any(problem.targets for problem in suite.problems):
            judge_targets = AddedCaseRunner(session, self._mode, scored_runs).judge_targets
        with session:
            return run_cells(
                session, notebook, suite.problems, order, problem_ids, not has_hidden_files, judge_targets
            )


def _select_first_timeouts(session: NotebookSession) -> dict[CellKey, FatalStatement]:
    """Return the fatal statements of `session` that a second run skips, since they are expensive to repeat.

    Student code can encode hidden inputs in its exit status and in which statements are fatal, so of its own
    cells only one is skipped.
    """
    timeouts = [pair for pair in session.fatal_statements.items() if pair[1].termination.cause == "time"]
    test_timeouts = [(key, statement) for key, statement in timeouts if key[0].label == TEST_LABEL]
    cell_timeouts = [(key, statement) for key, statement in timeouts if key[0].label != TEST_LABEL]
    return dict(test_timeouts[:FULL_TIMEOUT_COUNT] + cell_timeouts[:1])


def _compute_score(problem: Problem, problem_run: ProblemRun) -> float:
    return sum(part.score for part in results.score_parts(problem, problem_run))
