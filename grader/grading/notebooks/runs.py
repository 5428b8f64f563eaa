"""Run one order of a notebook's cells in a session, and judge each test at its position."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from grader.adapters.course_code import may_define_adapters
from grader.execution.notebooks.cells import CellCode, CellResult, NotebookEnvironment, Observer
from grader.grading.notebooks.verdicts import TestJudge, TestVerdict
from grader.grading.target_results import TargetResult
from grader.grading.verdicts import Verdict
from grader.models.notebooks import NotebookTest, ReleasedNotebook
from grader.models.suite import Problem, Suite, Target
from grader.submissions.alignment.plans import PlannedCell
from grader.submissions.cell_translation import translate_cell

TEST_LABEL = "<test>"


class CellRunner(Protocol):
    """A `NotebookSession`, or a student's own kernel."""

    def run_cell(self, cell: CellCode, observer: Observer | None = None, /) -> CellResult:
        """Run `cell` after all earlier cells. `observer` answers its calls of `__observe__`."""


class JudgedTest(NamedTuple):
    """A test and its verdict. If `is_quotable`, its process had seen nothing hidden."""

    test: NotebookTest
    verdict: TestVerdict
    is_quotable: bool


class JudgedTarget(NamedTuple):
    """The added cases of `target`. Only `result` may be shown to a student."""

    target: Target
    verdict: Verdict
    result: TargetResult
    judge_traceback: str = ""  # if a judge crashed

    @property
    def is_explainable(self) -> bool:
        """Whether it failed in a way on which the public cases may give information."""
        return any(item.status not in ("timeout", "memory") for item in self.verdict.failures.values())


# Runs the added cases of a problem, given the student's cells by label.
type TargetJudge = Callable[[Problem, Mapping[str, str]], list[JudgedTarget]]


class FailedCell(NamedTuple):
    """A cell that raised or was terminated. If `is_quotable`, its process had seen nothing hidden."""

    cell: PlannedCell
    result: CellResult
    is_quotable: bool


class ProblemRun(Struct):
    """The tests of one problem. `cells` are the code cells between the previous tests and these."""

    judged_tests: list[JudgedTest]
    cells: list[PlannedCell]
    failed_cells: list[FailedCell]  # of all cells above the tests
    judged_targets: list[JudgedTarget] = []

    @property
    def failed_targets(self) -> list[JudgedTarget]:
        """The targets that failed an added case, in order."""
        return [judged for judged in self.judged_targets if judged.verdict.failures]

    @property
    def is_passed(self) -> bool:
        """Whether every test and every added case passed."""
        return not (self.failures or self.failed_targets)

    @property
    def failures(self) -> list[JudgedTest]:
        """The tests that did not pass, in order."""
        return [judged for judged in self.judged_tests if not judged.verdict.is_passed]


class NotebookRun(Struct):
    """The outcome of running the cells `order`."""

    order: Sequence[PlannedCell]
    problem_runs: dict[str, ProblemRun] = {}  # by problem id
    failed_cells: list[FailedCell] = []
    source_by_label: dict[str, str] = {}


def create_environment(
    suite: Suite, notebook: ReleasedNotebook, student_files: Mapping[str, bytes] = frozendict()
) -> NotebookEnvironment:
    """Return the environment of `notebook`, with the provided files of `suite` and `student_files`."""
    sources = (problem.judges_source for problem in suite.problems)
    libraries = (name for problem in suite.problems for item in problem.targets for name in item.libraries)
    return NotebookEnvironment(
        suite.provided_files,
        suite.packages,
        [*notebook.libraries, *libraries],
        notebook.seed,
        dict(student_files),
        next(filter(may_define_adapters, sources), ""),
        notebook.min_cell_seconds,
    )


def make_test_code(test: NotebookTest, index: int = 0) -> CellCode:
    """Return the code of `test`. An Otter question is one cell, so only its test at `index` 0 is seeded."""
    return CellCode(TEST_LABEL, test.code, test.is_isolated, is_seeded=index == 0)


def run_cells(
    session: CellRunner,
    notebook: ReleasedNotebook,
    problems: Iterable[Problem],
    order: Sequence[PlannedCell],
    required_ids: Collection[str],
    is_quotable: bool = True,
    judge_targets: TargetJudge | None = None,
) -> NotebookRun:
    """Run `order`, a version of `notebook`, in `session`, with the tests of `problems`.

    The run ends after the last of the problems `required_ids`. Unless `is_quotable`, the session has hidden
    files. `judge_targets` runs the added cases of those problems, after their tests.
    """
    problems_by_id = {problem.id: problem for problem in problems}
    run, pending_ids = NotebookRun(order), set(required_ids)
    recent_cells: list[PlannedCell] = []
    raising_sources = {cell.source.strip() for cell in notebook.cells if cell.raises}
    follows_test = False
    for cell in order:
        if not pending_ids:
            break
        if not cell.problem_id:
            recent_cells, follows_test = [cell] if follows_test else [*recent_cells, cell], False
            code = CellCode(str(cell.location), translate_cell(cell.source))
            run.source_by_label[code.label] = cell.source
            result = session.run_cell(code)
            if result.termination and not is_quotable:
                # Only the first is recorded, since student code could encode hidden inputs in a series.
                if not any(item.result.termination and not item.is_quotable for item in run.failed_cells):
                    run.failed_cells.append(FailedCell(cell, result, is_quotable))
            elif result.termination or (result.exception and cell.source.strip() not in raising_sources):
                run.failed_cells.append(FailedCell(cell, result, is_quotable))
            continue
        follows_test = True
        if problem := problems_by_id.get(cell.problem_id):
            judged_tests = []
            for index, test in enumerate(problem.tests):
                is_quotable &= not test.is_hidden
                judge = TestJudge(test, max_points=problem.weights[test.part])
                verdict = judge.finish(session.run_cell(make_test_code(test, index), judge.observe))
                if verdict.points is not None:
                    verdict.is_passed, verdict.status = False, "failed"
                judged_tests.append(JudgedTest(test, verdict, is_quotable))
            run.problem_runs[problem.id] = ProblemRun(judged_tests, recent_cells, list(run.failed_cells))
        for test in notebook.ungraded_tests.get(cell.problem_id, ()):
            is_quotable &= not test.is_hidden
            session.run_cell(make_test_code(test))
        if problem and problem.id in pending_ids:
            pending_ids.remove(problem.id)
            if problem.targets and judge_targets:
                run.problem_runs[problem.id].judged_targets = judge_targets(problem, run.source_by_label)
    return run
