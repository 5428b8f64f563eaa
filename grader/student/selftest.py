"""`grader check`: run the grading code on the public cases, without a sandbox."""

import re
from collections.abc import Iterator, Sequence
from typing import Self

lazy import watchfiles

from grader.errors import GraderError
from grader.execution.local_launcher import LocalForkLauncher, can_fork
from grader.execution.process import LauncherError
from grader.grading.plan_evaluation import PlanEvaluator
from grader.grading.records import build_record
from grader.grading.scoring import score_problems
from grader.models.diagnostics import list_messages
from grader.models.suite import BuiltAssignment, Problem, Suite
from grader.student.bundle import Bundle
from grader.student.selftest_result import SelfTestResult, make_self_test_result
from grader.submissions.files import FileTree, SubmissionRefusedError, is_ignored_name
from grader.submissions.planner import LoadPlan, plan_submission
from grader.submissions.reader import ParsedSubmission, parse_submission_files
lazy from grader.execution import launchers
lazy from grader.execution.launchers import SpawnLauncher
lazy from grader.grading.notebooks.scoring import grade_notebooks


def select_problems(suite: Suite, names: Sequence[str]) -> list[Problem]:
    """Return the problems of `suite` that `names` select, or all if it is empty.

    A name is a problem id, a function, the file name of a starter module, or a number in the handout.
    """
    ids_by_name: dict[str, list[str]] = {}
    for problem in suite.problems:
        paths = [target.path for target in problem.targets]
        for name in (str(problem.number), *paths, *(path.rpartition("/")[2] for path in paths)):
            ids_by_name.setdefault(name, []).append(problem.id)
    selected_ids = {
        problem_id for name in names for problem_id in ids_by_name.get(name) or [suite.get_problem(name).id]
    }
    return [problem for problem in suite.problems if problem.id in selected_ids or not names]


def parse_files(files: FileTree, bundle: Bundle) -> ParsedSubmission:
    """Read `files` with the provided files of `bundle`. Raise GraderError if grading would refuse them."""
    try:
        return parse_submission_files(files, bundle.collect_provided_files())
    except SubmissionRefusedError as error:
        raise GraderError(f"Your work cannot be graded: {error}.") from None


class SelfTestRunner:
    """Runs self-tests of `bundle` on one launcher. Without `fork`, each child is a new interpreter."""

    def __init__(self, bundle: Bundle, *, fork: bool = True) -> None:
        self.bundle = bundle
        self.libraries: list[str] = []
        self.launcher: LocalForkLauncher | SpawnLauncher = LocalForkLauncher()
        if not (fork and can_fork()):
            self.launcher = launchers.SpawnLauncher()
        else:
            self.launcher.prestart_child([])  # the child starts while the files are read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.launcher.close()

    def run_self_test(self, names: Sequence[str] = (), files: FileTree | None = None) -> SelfTestResult:
        """Test the problems that `names` select, or all, on `files` or else on the bundle's files."""
        if self.bundle.suite.notebooks:
            return self._run_notebooks(names, files or self.bundle.collect_student_files())
        return self.evaluate_files(names, files)[0]

    def _run_notebooks(self, names: Sequence[str], files: FileTree) -> SelfTestResult:
        suite = self.bundle.load_complete_suite()
        problems, submission = select_problems(suite, names), parse_files(files, self.bundle)
        libraries = (name for notebook in suite.notebooks for name in notebook.libraries)
        self.libraries = [name for name in libraries if name.partition(".")[0] in suite.packages]
        self.launcher.prestart_child(self.libraries)
        suites = BuiltAssignment(suite, suite, {})
        try:
            record = grade_notebooks(suites, "self_test", problems, self.launcher, submission, "Self-test")
        except LauncherError as error:
            raise GraderError(f"Your code could not be run: {error}.") from None
        return make_self_test_result(self.bundle.suite, record.result, {})

    def evaluate_files(
        self, names: Sequence[str] = (), files: FileTree | None = None
    ) -> tuple[SelfTestResult, PlanEvaluator]:
        """Return the result of `run_self_test` for `names` and `files`, and the evaluator that it used."""
        problems = select_problems(self.bundle.suite, names)
        submission = parse_files(files or self.bundle.collect_student_files(problems), self.bundle)
        return self.evaluate_plan(plan_submission(submission, self.bundle.suite, problems), names)

    def evaluate_plan(self, plan: LoadPlan, names: Sequence[str]) -> tuple[SelfTestResult, PlanEvaluator]:
        """Test the problems that `names` select, or all, on the code of `plan`."""
        suite, problems = self.bundle.suite, select_problems(self.bundle.suite, names)
        self.libraries = [name for name in plan.program.libraries if name.partition(".")[0] in suite.packages]
        if any(re.search(r"\brandom\b", text) for text in plan.source_by_label.values()):
            self.libraries.append("numpy.random")
        self.launcher.prestart_child(self.libraries)
        try:
            with PlanEvaluator(
                BuiltAssignment(suite, suite, {}), "self_test", self.launcher, plan
            ) as evaluator:
                scoring_result = score_problems(evaluator, problems)
        except LauncherError as error:
            raise GraderError(f"Your code could not be run: {error}.") from None
        record = build_record(evaluator, problems, scoring_result, "Self-test")
        if all(problem.status == "missing" for problem in record.result.problems):
            diagnostics = (diagnostic for diagnostic in record.diagnostics if diagnostic.code != "only_stubs")
            record.result.notes = list_messages(diagnostics, "student")
        self_test = make_self_test_result(suite, record.result, scoring_result.target_results)
        if names and self_test.passed:
            self_test.result.notes = []  # they concern other problems
        return self_test, evaluator

    def watch_files(self, names: Sequence[str] = ()) -> Iterator[SelfTestResult]:
        """Yield a self-test of the problems `names`, or all, now and whenever a code file is saved."""

        def is_code_file(_: object, path: str) -> bool:
            parts = path.replace("\\", "/").removeprefix(self.bundle.root.as_posix()).split("/")
            return path.endswith((".py", ".ipynb")) and not any(map(is_ignored_name, parts))

        # The first batch is empty and confirms that watching has begun, so the first test misses no save.
        batches = watchfiles.watch(
            self.bundle.root,
            watch_filter=is_code_file,
            step=3,
            debounce=300,
            rust_timeout=200,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        for batch_index, changes in enumerate(batches):
            if changes or not batch_index:
                yield self.run_self_test(names)
                self.launcher.prestart_child(self.libraries)
