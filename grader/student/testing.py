"""The entry point of a bundle's test file, through which pytest gives the verdicts of `grader check`."""

import atexit
import re
import sys
from functools import cache
from pathlib import Path

import pytest

from grader.errors import GraderError
from grader.execution.in_process import emulate_child_process
from grader.execution.messages import ExceptionReply
from grader.grading.failing_cases import format_public_failure
from grader.student.bundle import open_bundle
from grader.student.local_execution import FunctionLoader, NotAttemptedError
from grader.student.selftest import SelfTestRunner
from grader.student.selftest_result import SelfTestResult
from grader.student.terminal_output import format_failing_case


@cache
def _open_runner(directory: Path) -> SelfTestRunner:
    runner = SelfTestRunner(open_bundle(directory))
    atexit.register(runner.launcher.close)
    return runner


@cache
def _test_problem(runner: SelfTestRunner, problem_id: str) -> tuple[SelfTestResult, FunctionLoader]:
    self_test, evaluator = runner.evaluate_files([problem_id])
    return self_test, FunctionLoader(runner.bundle, evaluator)


@cache
def _test_all_problems(runner: SelfTestRunner) -> SelfTestResult:
    return runner.run_self_test()


def assert_problem_passes(test_file: str, problem_id: str) -> None:
    """Fail or skip the running test unless `problem_id` of an imported assignment passes its public tests.

    `test_file` is a path inside the bundle. Released bundles import this function.
    """
    __tracebackhide__ = True
    try:
        self_test = _test_all_problems(_open_runner(Path(test_file).resolve().parent))
    except GraderError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    problem = next(problem for problem in self_test.result.problems if problem.id == problem_id)
    if problem.status == "unconfirmed":
        pytest.skip("unconfirmed: hidden tests decide these points")
    if problem.extra and self_test.get_status(problem) == "not_started":
        pytest.skip("extra credit, not started")
    if problem.status != "passed":
        details = format_failing_case(problem.example, problem.feedback) if problem.example else ()
        pytest.fail("\n".join([problem.feedback, *details]), pytrace=False)


def _is_debugging(loader: FunctionLoader) -> bool:
    has_breakpoint = any(
        re.search(r"\b(breakpoint|set_trace)\(", text)
        for text in loader.evaluator.plan.source_by_label.values()
    )
    return bool(has_breakpoint or sys.gettrace() or sys.monitoring.get_tool(sys.monitoring.DEBUGGER_ID))


def assert_passes(test_file: str, name: str, part: str) -> None:
    """Fail or skip the running test unless the function `name` passes the public cases of `part`.

    `test_file` is a path inside the bundle. Released bundles import this function.
    """
    __tracebackhide__ = True
    problem = None
    try:
        runner = _open_runner(Path(test_file).resolve().parent)
        problem = runner.bundle.suite.get_problem(name)
        self_test, loader = _test_problem(runner, problem.id)
        evaluation = loader.get_evaluation(name)
    except GraderError as error:
        if isinstance(error, NotAttemptedError) and problem and problem.extra:
            pytest.skip("extra credit, not started")
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    target = next(target for target in problem.targets if target.function == name)
    feedback, verdict = self_test.result.problems[0].feedback, evaluation.verdict
    failures = {index: failure for index, failure in verdict.failures.items() if failure.case.part == part}
    smallest_index = min(failures, key=lambda index: target.cases[index].input_size, default=None)
    rerun_indices = [
        index
        for index, case in enumerate(target.cases)
        if case.part == part and not case.raises and _is_debugging(loader)
    ]
    if smallest_index is not None and isinstance(failures[smallest_index].reply, ExceptionReply):
        print(feedback, end="")
        rerun_indices.append(smallest_index)
    # Rerun in this process and catch no exception, so that a debugger can stop in the student's code.
    for index in rerun_indices:
        run_prepared_case = loader.prepare_call(name, index)
        with emulate_child_process(runner.bundle.root, runner.bundle.suite.packages):
            run_prepared_case()
    # A forbidden loop or built-in in any function of the problem fails all of them.
    is_problem_failed = any(
        rule.fails_problem
        for other in problem.targets
        if (other_evaluation := loader.evaluator.evaluations.get(other.function))
        for rule in other_evaluation.verdict.rule_failures
    )
    if verdict.termination or is_problem_failed or any(failure.rule for failure in failures.values()):
        pytest.fail(feedback, pytrace=False)
    if smallest_index is not None:
        failing_case = format_public_failure(
            target,
            failures[smallest_index],
            evaluation.loaded_target.source_by_label,
            evaluation.loaded_target.path,
        )
        pytest.fail("\n".join([feedback, *format_failing_case(failing_case, feedback)]), pytrace=False)
    if part in problem.find_unconfirmed_parts():
        pytest.skip("unconfirmed: only the form of this answer can be checked here")
