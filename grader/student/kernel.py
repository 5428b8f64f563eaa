"""Run a self-test on the functions in a notebook's kernel.

They are called in the kernel. If that may not predict the grade, a child process grades the executed cells.
A variable is always graded in a child process, since its value depends on the order of the cells.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from grader.grading.scoring import score_problems
from grader.grading.target_results import TargetResult
from grader.models.diagnostics import SourceLocation
from grader.models.program import LoadOptions
from grader.models.results import ProblemResult, make_student_result
from grader.models.rules import has_runtime_rules
from grader.models.suite import Problem
from grader.student.bundle import Bundle
from grader.student.kernel_evaluation import KernelEvaluator, get_shell
from grader.student.notebook_state import list_executed_cells, reconstruct_notebook
from grader.student.selftest import SelfTestRunner, parse_files, select_problems
from grader.student.selftest_result import SelfTestResult, make_self_test_result
from grader.submissions.definition_lookup import find_unstarted_scaffolds
from grader.submissions.dependencies import has_skipped_setup
from grader.submissions.load_divergence import has_late_star_import
from grader.submissions.planner import LoadPlan, ResolvedTarget, plan_submission
from grader.submissions.reader import make_file_tree
from grader.submissions.source.parser import is_implemented

_HISTORY_PATH = "this notebook.ipynb"


class KernelTester:
    """Tests the functions of `bundle` as the globals `namespace` define them."""

    def __init__(self, bundle: Bundle, namespace: Mapping[str, Any]) -> None:
        self.bundle, self.namespace = bundle, namespace
        self.implemented_functions: dict[str, Callable[..., Any]] = {}  # tested, and not stubs

    def run_self_test(self, names: list[str]) -> SelfTestResult:
        """Test the problems that `names` select, or all if it is empty."""
        problems = select_problems(self.bundle.suite, names)
        variable_ids = [
            problem.id for problem in problems if any(item.kind == "variable" for item in problem.targets)
        ]
        if not variable_ids:
            return self._test_in_kernel(problems)
        self_tests = [self._test_notebook(variable_ids)]
        if other_problems := [problem for problem in problems if problem.id not in variable_ids]:
            self_tests.append(self._test_in_kernel(other_problems))
        results = {result.id: result for self_test in self_tests for result in self_test.result.problems}
        return SelfTestResult(
            self.bundle.suite,
            make_student_result("Self-test", [results[problem.id] for problem in problems], [], None),
            {key: value for self_test in self_tests for key, value in self_test.target_results.items()},
        )

    def _test_notebook(self, problem_ids: list[str]) -> SelfTestResult:
        """Test `problem_ids` in a child process, on the saved files and the edits that the kernel has run."""
        files = self.bundle.collect_student_files()
        if shell := get_shell():
            saved_files = self.bundle.collect_student_files(keep_unmodified=True)
            path, content = reconstruct_notebook(saved_files, list_executed_cells(shell), self.bundle.suite)
            files.by_path |= make_file_tree({path: content}).by_path
        with SelfTestRunner(self.bundle, fork=False) as runner:
            return runner.run_self_test(problem_ids, files)

    def _test_in_kernel(self, problems: list[Problem]) -> SelfTestResult:
        suite, plan = self.bundle.suite, self._plan_history(problems)
        evaluator = KernelEvaluator(self.bundle, self.namespace, self._classify_scaffolds(plan))
        scoring_result = score_problems(evaluator, problems)
        self.implemented_functions = {name: evaluator.get_function(name) for name in evaluator.evaluations}
        self_test = make_self_test_result(
            suite,
            make_student_result("Self-test", scoring_result.problem_results, [], None),
            scoring_result.target_results,
        )
        guarded_ids, retried_ids = [], []
        for problem in problems:
            resolved_targets = _find_resolved_targets(plan, evaluator, problem)
            has_rules = any(has_runtime_rules(problem, target) for target in problem.targets)
            if any(has_rules or resolution.violations for resolution in resolved_targets):
                guarded_ids.append(problem.id)
            elif resolved_targets and _may_pass_when_graded(plan, scoring_result.target_results[problem.id]):
                retried_ids.append(problem.id)
        if not (guarded_ids or retried_ids):
            return self_test
        # Forking is unsafe: a kernel has threads and sockets.
        with SelfTestRunner(self.bundle, fork=False) as runner:
            child_result, _ = runner.evaluate_plan(plan, [*guarded_ids, *retried_ids])
        return _merge_self_tests(self_test, child_result, guarded_ids)

    def _classify_scaffolds(self, plan: LoadPlan) -> dict[str, bool]:
        """Return whether the kernel's version of each scaffold has been edited, if `plan` has its source."""
        project, is_started = plan.dependency_graph.project, {}
        for target in (target for problem in plan.suite.problems for target in problem.targets):
            name = target.function
            is_from_cell = getattr(self.namespace.get(name), "__module__", target.module) != target.module
            path = _HISTORY_PATH if is_from_cell else target.path
            if not target.scaffold or path not in project.files:
                continue
            module = project.get_module(path)
            if bindings := [item for item in module.statements if name in item.names.bound_names]:
                if bindings[-1] in find_unstarted_scaffolds(module, target):
                    is_started[name] = False
                elif is_implemented(bindings[-1].node):
                    is_started[name] = True
        return is_started

    def _plan_history(self, problems: list[Problem]) -> LoadPlan:
        """Return the load plan of the student's modules and the executed cells, labelled as in Jupyter."""
        files = self.bundle.collect_student_files()
        files.by_path = {path: file for path, file in files.by_path.items() if ".ipynb" not in path.lower()}
        if shell := get_shell():
            cells = [{"source": text} for text in shell.history_manager.input_hist_raw[1:]]
            files.by_path |= make_file_tree({_HISTORY_PATH: json.dumps({"cells": cells}).encode()}).by_path
        submission = parse_files(files, self.bundle)
        for blocks in (*submission.code.values(), *submission.conflicts.values()):
            for index, block in enumerate(blocks):
                if block.location.file == _HISTORY_PATH and block.location.cell is not None:
                    blocks[index] = block._replace(location=SourceLocation(f"Cell In[{block.location.cell}]"))
        return plan_submission(submission, self.bundle.suite, problems)


def _find_resolved_targets(
    plan: LoadPlan, evaluator: KernelEvaluator, problem: Problem
) -> list[ResolvedTarget]:
    """Return the definitions that `plan` grades for `problem`, except where the kernel has another one."""
    resolved_targets = []
    for target in problem.targets:
        resolution, function = plan.targets[target.function], evaluator.get_function(target.function)
        if function is not None and isinstance(resolution, ResolvedTarget):
            is_from_cell = getattr(function, "__module__", "") == "__main__"
            if resolution.statement.module.path == _HISTORY_PATH or not is_from_cell:
                resolved_targets.append(resolution)
    return resolved_targets


def _may_pass_when_graded(plan: LoadPlan, target_results: Iterable[TargetResult]) -> bool:
    """Return whether a failure in `target_results` may be caused by a module's stub or by kernel state."""
    statuses = {status for target_result in target_results for status in target_result.failed_parts.values()}
    if "error" in statuses or "failed" not in statuses:
        return "error" in statuses
    may_be_replaced = any(map(has_late_star_import, plan.modules))
    return may_be_replaced or has_skipped_setup(plan, plan.get_variant(LoadOptions("module", ())))


def _merge_self_tests(
    kernel_result: SelfTestResult, child_result: SelfTestResult, guarded_ids: list[str]
) -> SelfTestResult:
    """Take a problem from `child_result` if it earns more there, or if it is in `guarded_ids`."""
    results = {result.id: result for result in kernel_result.result.problems}
    target_results = dict(kernel_result.target_results)
    for result in child_result.result.problems:
        if result.id in guarded_ids or get_points(result) > get_points(results[result.id]):
            results[result.id] = result
            target_results[result.id] = child_result.target_results[result.id]
    return SelfTestResult(
        kernel_result.suite, make_student_result("Self-test", [*results.values()], [], None), target_results
    )


def get_points(result: ProblemResult) -> float:
    """Return the score of `result`, including unconfirmed points."""
    return (result.score or 0) + result.unconfirmed
