"""The scoring loop of every command: evaluate each function, explain its failure, and add up points."""

from collections.abc import Sequence
from functools import partial
from typing import Any
lazy import traceback

from msgspec import Struct

from grader.grading.evaluation import Evaluator, LoadedTarget, TargetEvaluation
from grader.grading.target_results import (
    TargetResult,
    fail_all_parts,
    make_failed_result,
    make_fault_result,
    make_problem_result,
)
from grader.grading.verdicts import judge_run
from grader.models.results import ProblemResult
from grader.models.suite import Problem, Target
from grader.text import escape_control_characters
lazy from grader.grading.diagnosis import PublicRun
lazy from grader.grading.variable_results import annotate_variable_result, make_variable_result


class ScoringResult(Struct):
    """One result for each problem, and the target results from which its feedback was generated."""

    problem_results: list[ProblemResult] = []
    target_results: dict[str, list[TargetResult]] = {}  # by problem id; empty if the judge crashed
    public_judge_tracebacks: dict[str, str] = {}  # by problem id, where it crashed on a public case


def score_problems(evaluator: Evaluator[Any], problems: Sequence[Problem]) -> ScoringResult:
    """Run `problems` with `evaluator`, and return their scores and feedback."""
    evaluator.evaluate_problems(problems)
    if evaluator.mode == "hidden_test":
        # The student sees the following runs, so their processes must not hold a hidden input.
        evaluator.terminate_processes()
    scoring_result = ScoringResult()
    for problem in problems:
        if problem.id in evaluator.judge_tracebacks:
            target_results, problem_result = [], make_fault_result(problem)
        else:
            target_results = [
                _build_target_result(evaluator, problem, target, scoring_result) for target in problem.targets
            ]
            problem_result = make_problem_result(problem, target_results)
        scoring_result.target_results[problem.id] = target_results
        scoring_result.problem_results.append(problem_result)
    return scoring_result


def _build_target_result(
    evaluator: Evaluator[Any], problem: Problem, target: Target, scoring_result: ScoringResult
) -> TargetResult:
    if violation := evaluator.find_violation(problem, target.function):
        return fail_all_parts([target], "failed", violation.message)
    evaluation = evaluator.evaluations.get(target.function)
    if evaluation is None:
        unresolved_target = evaluator.unresolved_targets[target.function]
        target_result = fail_all_parts([target], unresolved_target.status, unresolved_target.message)
        return target_result._replace(missing_reason=unresolved_target.missing_reason)
    if target.kind == "variable" and not target.scenarios:
        return make_variable_result(evaluator, problem, target)
    target_result, loaded_target = TargetResult({}, []), evaluation.loaded_target
    if evaluation.verdict.failures:
        public_run = _run_public_cases(evaluator, problem, target, scoring_result)
        target_result = make_failed_result(
            problem, target, evaluation.verdict, public_run, loaded_target.source_by_label, loaded_target.path
        )
    if target.kind == "variable":
        return annotate_variable_result(evaluator, problem, target, target_result)
    return evaluator.annotate_result(target.function, target_result)


def _run_public_cases(
    evaluator: Evaluator[Any], problem: Problem, target: Target, scoring_result: ScoringResult
) -> PublicRun | None:
    """Return the public run that explains the failure of `target`, or None.

    A crash of the judge is added to `scoring_result`. The run never has substitutes, since the student sees
    what these cases return.
    """
    evaluation: TargetEvaluation[LoadedTarget] = evaluator.evaluations[target.function]
    loaded_target, verdict = evaluation.loaded_target, evaluation.verdict
    failed_parts = {failure.case.part for failure in verdict.failures.values()}
    passed_parts = set() if verdict.termination else problem.weights.keys() - failed_parts
    if evaluator.mode == "hidden_test":
        # Exceeding a limit again adds no information, and a run without the substitutes would mislead.
        statuses = {failure.status for failure in verdict.failures.values()}
        if statuses <= {"timeout", "memory"} or loaded_target.substitutes:
            return None
        problem = evaluator.assignment.public.get_problem(problem.id)
        target = next(
            public_target for public_target in problem.targets if public_target.function == target.function
        )
        execution_result = loaded_target.run_cases(problem, target)
        try:
            verdict = judge_run(problem, target, execution_result)
        except Exception:
            scoring_result.public_judge_tracebacks[problem.id] = escape_control_characters(
                traceback.format_exc()
            )
            return None
    return PublicRun(
        problem,
        target,
        verdict,
        loaded_target.parameters,
        partial(loaded_target.run_cases, problem),
        passed_parts,
    )
