"""The self-test inside the kernel of an imported notebook.

One problem is tested on the kernel's globals, which takes no time to rerun cells. Several problems, and a
failure that those globals may have caused, are tested as in grading: a child process runs the notebook.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from grader.grading.notebooks.results import make_predicted_result
from grader.grading.notebooks.runs import ProblemRun, run_cells
from grader.models.notebooks import ReleasedNotebook
from grader.models.results import make_student_result
from grader.models.suite import Problem
from grader.student.bundle import Bundle
from grader.student.kernel_evaluation import get_shell
from grader.student.notebook_state import list_executed_cells
from grader.student.notebooks.kernel_session import KernelSession, preserve_bindings
from grader.student.notebooks.reconstruction import KernelCell, RunningNotebook, reconstruct_notebook
from grader.student.selftest import SelfTestRunner
from grader.student.selftest_result import SelfTestResult, make_self_test_result
from grader.submissions.alignment.planning import plan_notebooks
from grader.submissions.alignment.plans import PlannedCell
from grader.submissions.alignment.sources import find_bound_names, find_words
from grader.submissions.reader import make_file_tree, parse_submission_files

_RANDOM_CODE = re.compile(r"random|sample|shuffle|rvs\b")


class NotebookTester:
    """Tests the running version of `notebook` of `bundle`, whose globals are `namespace`."""

    def __init__(self, bundle: Bundle, notebook: ReleasedNotebook, namespace: dict[str, Any]) -> None:
        self._bundle, self._notebook, self._namespace = bundle, notebook, namespace
        self._files = bundle.collect_student_files()

    @cached_property
    def running_notebook(self) -> RunningNotebook:
        """The saved notebook, with the edits that the kernel has run."""
        history = list_executed_cells(shell) if (shell := get_shell()) else []
        return reconstruct_notebook(self._files, history, self._notebook)

    def run_self_test(self, problems: Sequence[Problem]) -> SelfTestResult:
        """Test `problems`. If there is only one, the kernel's globals may decide it."""
        if len(problems) == 1 and get_shell() and (self_test := self._test_in_kernel(problems[0])):
            return self_test
        return self.test_in_child(problems)

    def test_in_child(self, problems: Sequence[Problem]) -> SelfTestResult:
        """Test `problems` by running the notebook from its first cell."""
        files, running_notebook = self._files, self.running_notebook
        if running_notebook.list_unsaved_numbers():
            edited_files = make_file_tree({running_notebook.path: running_notebook.encode()})
            files = replace(files, by_path=files.by_path | edited_files.by_path)
        # Forking is unsafe: a kernel has threads and sockets.
        with SelfTestRunner(self._bundle, fork=False) as runner:
            return runner.run_self_test([problem.id for problem in problems], files)

    def _test_in_kernel(self, problem: Problem) -> SelfTestResult | None:
        """Return the result of `problem` on the kernel's globals, or None if grading might differ."""
        suite, notebook = self._bundle.suite, self._notebook
        files = make_file_tree({notebook.path: self.running_notebook.encode()})
        (plan,) = plan_notebooks(parse_submission_files(files, {}), replace(suite, notebooks=[notebook]))
        order = next(iter(plan.orders), [])
        test_cell = next((cell for cell in order if cell.problem_id == problem.id), None)
        if problem.targets or not test_cell:
            return None
        session = KernelSession(self._namespace, self._bundle.root, problem)
        with preserve_bindings(self._namespace):
            problem_run = run_cells(session, notebook, [problem], order, [problem.id]).problem_runs[
                problem.id
            ]
        result = make_predicted_result(problem, notebook, problem_run, session.source_by_label)
        is_failure = problem_run.failures and result.status != "missing"
        if any(
            cell.last_run_source not in (None, cell.source) for cell in self._list_problem_cells(problem_run)
        ):
            return None  # an edit was saved, but has not run
        if is_failure and self._may_pass_when_graded(problem_run, test_cell):
            return None
        return make_self_test_result(suite, make_student_result("Self-test", [result], [], None), {})

    def _may_pass_when_graded(self, problem_run: ProblemRun, test_cell: PlannedCell) -> bool:
        """Return whether the kernel's state, not the answer, may fail `problem_run` at `test_cell`."""
        cells = self.running_notebook.cells
        test_number = test_cell.location.cell or len(cells)
        earlier_cells = [cell for cell in cells[: test_number - 1] if cell.is_code]
        # Grading seeds each cell, and a kernel does not.
        if (seed := self._notebook.seed) and any(
            _RANDOM_CODE.search(cell.source) or seed.variable in find_words(cell.source)
            for cell in earlier_cells
        ):
            return True
        answer_run_indices = [cell.last_run_index for cell in self._list_problem_cells(problem_run)]
        # A cell below the test may have changed what the answer computed, unless that has run since.
        later_run_index = max((cell.last_run_index for cell in cells[test_number:]), default=-1)
        if max(answer_run_indices, default=-1) <= later_run_index:
            return True
        # Only a child compiles a test that has a top-level `await`.
        exceptions = (judged.verdict.exception for judged in problem_run.failures)
        has_syntax_error = any(item and item.exception_type == "SyntaxError" for item in exceptions)
        return has_syntax_error or self._lacks_earlier_name(problem_run)

    def _list_problem_cells(self, problem_run: ProblemRun) -> list[KernelCell]:
        """Return the running notebook's code cells between the previous tests and those of `problem_run`."""
        numbers = (cell.location.cell for cell in problem_run.cells if not cell.is_restored)
        return [self.running_notebook.cells[number - 1] for number in numbers if number]

    def _lacks_earlier_name(self, problem_run: ProblemRun) -> bool:
        """Return whether `problem_run` lacks a name that an earlier problem's tests may define."""
        missing_names = {
            name
            for judged in problem_run.failures
            if (exception := judged.verdict.exception) and exception.exception_type == "NameError"
            for name in re.findall(r"'(\w+)'", exception.message)
        }
        own_tests = [judged.test for judged in problem_run.judged_tests]
        tests = [
            *(test for problem in self._bundle.suite.problems for test in problem.tests),
            *(test for tests in self._notebook.ungraded_tests.values() for test in tests),
        ]
        return any(
            not missing_names.isdisjoint(find_bound_names(test.code))
            for test in (tests if missing_names else ())
            if not (test.is_isolated or test in own_tests)
        )
