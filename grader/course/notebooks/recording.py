"""Run a master in the sandbox, to prepare its tests and to validate that it passes them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from grader.course.build.cache import compute_value_digest
from grader.course.notebooks.assertions.preparation import MasterFailure, TestPreparer
from grader.course.notebooks.masters import Master, MasterCell, MasterProblem
from grader.course.notebooks.nbgrader.autotests import instantiate_autotests
from grader.course.notebooks.recordings import MasterRecording
from grader.course.notebooks.released_notebooks import render_released_notebook
from grader.course.notebooks.source_analysis import (
    list_code_sources,
    list_defined_names,
    list_imported_modules,
)
from grader.errors import GraderError
from grader.execution.notebooks.cells import CellCode, CellResult, NotebookEnvironment
from grader.execution.notebooks.session import NotebookSession
from grader.execution.process import Launcher
from grader.grading.notebooks import results
from grader.grading.notebooks.feedback import describe_test_failure
from grader.grading.notebooks.runs import FailedCell, NotebookRun, make_test_code, run_cells
from grader.models.diagnostics import SourceLocation
from grader.models.notebooks import NotebookTest, ReleasedCell, ReleasedNotebook
from grader.models.results import sum_scores
from grader.models.settings import Limits
from grader.models.suite import Problem
from grader.submissions.alignment.plans import PlannedCell
from grader.submissions.cell_translation import translate_cell
from grader.text import decode_text

_TIME_MARGIN = 5  # a student's cell may take this multiple of the master's slowest


class RecordingJob(NamedTuple):
    """A `master` and its environment. With `scores_stub`, its release is graded too."""

    master: Master
    public_files: dict[str, bytes]
    hidden_files: dict[str, bytes]  # those that only grading may read
    solution_files: dict[str, bytes]  # the master's versions of files that students write
    packages: list[str]
    limits: Limits
    scores_stub: bool = False


class _PreparedTests(Struct):
    """The outcome of one run of a master. The dicts are by problem id."""

    tests: dict[str, list[NotebookTest]] = {}
    failed_tests: dict[str, list[NotebookTest]] = {}  # as written, without checks
    failures: dict[str, str] = {}
    failed_cells: list[FailedCell] = []
    removed_parts: dict[tuple[str, str], str] = {}  # by id and title: why the master fails a part worth 0
    max_seconds: float = 0.0


def record_master(launcher: Launcher, job: RecordingJob) -> tuple[str, MasterRecording | GraderError]:
    """Run `job` with `launcher`. Return the path of its master, and its recording or the error."""
    try:
        return str(job.master.path), _MasterRecorder(launcher, job).create_recording()
    except GraderError as error:
        return str(job.master.path), error


def plan_master_cells(master: Master, is_stub: bool = False) -> list[PlannedCell]:
    """Return the cells that run `master` or, if `is_stub`, its unchanged release."""
    return [
        PlannedCell(SourceLocation(master.path.name, cell=cell.number), source or "", cell.problem_id)
        for cell in master.cells
        if (source := cell.released_source if is_stub else cell.source) is not None or cell.problem_id
        if cell.cell_type == "code" or cell.problem_id
    ]


class _MasterRecorder:
    def __init__(self, launcher: Launcher, job: RecordingJob) -> None:
        self._launcher, self._job, self._master = launcher, job, job.master
        files = job.public_files | job.hidden_files | job.solution_files
        modules = [decode_text(content) for path, content in files.items() if path.endswith(".py")]
        libraries = [
            name
            for name in list_imported_modules([*list_code_sources(job.master), *modules])
            if name.partition(".")[0] in job.packages
        ]
        self._environment = NotebookEnvironment(files, job.packages, libraries, job.master.seed)
        self._last_session: NotebookSession | None = None

    def create_recording(self) -> MasterRecording:
        with self._open_session() as session:
            master = self._master = instantiate_autotests(self._master, session)
        hidden = self._prepare_tests(is_public=False)
        has_hidden_tests = any(test.is_hidden for problem in master.problems for test in problem.tests)
        public = self._prepare_tests(is_public=True) if has_hidden_tests or self._job.hidden_files else hidden
        _remove_parts(master, hidden.removed_parts, [hidden, public])
        raising_numbers = {item.cell.location.cell for item in hidden.failed_cells if item.result.exception}
        notebook = ReleasedNotebook(
            master.released_name,
            master.tool,
            [
                _release_cell(cell, cell.number in raising_numbers)
                for cell in master.cells
                if cell.released_source is not None or cell.problem_id
            ],
            master.seed,
            self._environment.libraries,
            min_cell_seconds=math.ceil(_TIME_MARGIN * hidden.max_seconds),
        )
        recording = MasterRecording(
            notebook,
            render_released_notebook(master),
            master.questions,
            [self._create_problem(problem, hidden.tests[problem.id]) for problem in master.problems],
            public.tests,
            hidden.failed_tests,
            public.failed_tests,
            hidden.failures,
            [results.describe_failed_cell(cell, self._job.limits) for cell in hidden.failed_cells]
            + [
                f"{problem_id}: “{part}” is worth 0 and is left out, since the master fails it at {reason}."
                for (problem_id, part), reason in hidden.removed_parts.items()
            ],
        )
        self._validate_repeatability(recording)
        if self._job.scores_stub:
            run = self._grade_cells(recording, is_stub=True)
            recording.stub_scores = {
                problem.id: sum_scores(part.score for part in results.score_parts(problem, problem_run))
                for problem in recording.problems
                if (problem_run := run.problem_runs.get(problem.id))
            }
        return recording

    def _open_session(self, is_public: bool = False, is_stub: bool = False) -> NotebookSession:
        job = self._job
        files = job.public_files | ({} if is_public else job.hidden_files)
        environment = replace(self._environment, files=files if is_stub else files | job.solution_files)
        fatal_statements = self._last_session.fatal_statements if self._last_session else None
        self._last_session = NotebookSession(
            self._launcher, environment, self._job.limits, fatal_statements=fatal_statements
        )
        return self._last_session

    def _prepare_tests(self, is_public: bool) -> _PreparedTests:
        prepared, preparer = _PreparedTests(), TestPreparer(self._master, is_public)
        problems = {problem.id: problem for problem in self._master.problems}
        answer_numbers = {cell.number for cell in self._master.cells if cell.role == "answer"}
        failed_answer = None  # the last one, which is the likely cause of a failing test
        with self._open_session(is_public) as session:
            for cell in plan_master_cells(self._master):
                if cell.problem_id:
                    problem = problems[cell.problem_id]
                    cell_results = _record_problem(session, preparer, problem, is_public, prepared)
                    if problem.id in prepared.failures and failed_answer:
                        cause = results.describe_failed_cell(failed_answer, self._job.limits)
                        prepared.failures[problem.id] = (
                            f"{prepared.failures[problem.id].rstrip('.')}. Before that, {cause}"
                        )
                else:
                    cell_results = [
                        session.run_cell(CellCode(str(cell.location), translate_cell(cell.source)))
                    ]
                    if cell_results[0].exception or cell_results[0].termination:
                        prepared.failed_cells.append(FailedCell(cell, cell_results[0], is_quotable=True))
                        if cell.location.cell in answer_numbers:
                            failed_answer = prepared.failed_cells[-1]
                completed_seconds = (result.seconds for result in cell_results if not result.termination)
                prepared.max_seconds = max([prepared.max_seconds, *completed_seconds])
        return prepared

    def _create_problem(self, problem: MasterProblem, tests: list[NotebookTest]) -> Problem:
        # The judge of a single part needs its points, to apply partial credit.
        weights = (
            dict.fromkeys(problem.weights, problem.points) if len(problem.weights) == 1 else problem.weights
        )
        cells = self._master.cells
        test_index = next(index for index, cell in enumerate(cells) if cell.problem_id == problem.id)
        locked_sources = [
            cell.source for cell in cells[:test_index] if cell.role == "locked" and cell.cell_type == "code"
        ]
        # Expected output comes from the master's run, so it can change while the source of a test does not.
        expected_texts = [
            check.master_values for test in tests for check in test.checks if check.kind == "text"
        ]
        return Problem(
            id=problem.id,
            number=0,
            title=problem.title,
            points=problem.points,
            hints=[],
            extra=False,
            forbid=[],
            packages=self._job.packages,
            limits=self._job.limits,
            weights=weights,
            targets=[],
            judges_source="",
            tests=tests,
            context_digest=compute_value_digest([locked_sources, self._master.seed, expected_texts]),
            hidden_parts=list(dict.fromkeys(test.part for test in problem.tests if test.is_hidden)),
        )

    def _validate_repeatability(self, recording: MasterRecording) -> None:
        """Grade the master like a submission, and add each problem that it fails to `recording.failures`."""
        run = self._grade_cells(recording)
        for problem_id, problem_run in run.problem_runs.items():
            if problem_run.failures and problem_id not in recording.failures:
                test, verdict, _ = problem_run.failures[0]
                if verdict.points is None:
                    message, _ = describe_test_failure(test, verdict, run.source_by_label)
                    recording.failures[problem_id] = f"a second run: {message}"

    def _grade_cells(self, recording: MasterRecording, is_stub: bool = False) -> NotebookRun:
        notebook = replace(recording.notebook, ungraded_tests=recording.failed_tests)
        problem_ids = [problem.id for problem in recording.problems]
        with self._open_session(is_stub=is_stub) as session:
            return run_cells(
                session, notebook, recording.problems, plan_master_cells(self._master, is_stub), problem_ids
            )


def _record_problem(
    session: NotebookSession,
    preparer: TestPreparer,
    problem: MasterProblem,
    is_public: bool,
    prepared: _PreparedTests,
) -> list[CellResult]:
    """Run the tests of `problem` in `session`, add them to `prepared`, and return their results."""
    prepared.tests[problem.id], cell_results = [], []
    for index, test in enumerate(test for test in problem.tests if test.public_source or not is_public):
        source = test.public_source if is_public else test.source
        is_hidden = test.is_hidden and not is_public
        recorder = preparer.prepare_test(test)
        code = make_test_code(
            NotebookTest(test.part, source, recorder.code, [], is_hidden, recorder.is_isolated), index
        )
        cell_results.append(session.run_cell(code, recorder.observe))
        try:
            prepared.tests[problem.id].append(recorder.finish(cell_results[-1]))
        except MasterFailure as failure:
            reason = f"cell {test.cell_number}: {failure}"
            if problem.points and not problem.weights[test.part]:  # the master still earns full points
                prepared.removed_parts[problem.id, test.part] = reason
            else:
                prepared.failures.setdefault(problem.id, reason)
            if not recorder.is_isolated:
                failed_test = NotebookTest(test.part, source, translate_cell(source), is_hidden=is_hidden)
                prepared.failed_tests.setdefault(problem.id, []).append(failed_test)
    return cell_results


def _remove_parts(master: Master, parts: Iterable[tuple[str, str]], runs: list[_PreparedTests]) -> None:
    """Remove `parts`, each a problem's id and a title, from the weights of `master` and from `runs`."""
    problems = {problem.id: problem for problem in master.problems}
    for problem_id, part in parts:
        del problems[problem_id].weights[part]
        for run in runs:
            run.tests[problem_id] = [test for test in run.tests[problem_id] if test.part != part]


def _release_cell(cell: MasterCell, raises: bool) -> ReleasedCell:
    has_names = cell.cell_type == "code" and cell.role != "test"
    return ReleasedCell(
        cell.id,
        cell.cell_type,
        cell.role,
        cell.released_source or "",
        cell.grade_id,
        cell.problem_id,
        cell.question_id,
        list_defined_names(cell.source) if has_names else [],
        raises and cell.role != "answer",
    )
