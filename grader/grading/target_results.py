"""The results of single targets, and their combination into the result of a problem."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from grader.grading import feedback
from grader.grading.points import compute_max_score, compute_part_points
from grader.grading.verdicts import Verdict
from grader.models.results import FailingCase, PartResult, ProblemResult, ResultStatus, sum_scores
from grader.models.suite import Problem, Target
from grader.submissions.definition_lookup import MissingReason
from grader.text import escape_control_characters
lazy from grader.grading.diagnosis import PublicRun
lazy from grader.grading.failing_cases import format_public_failure
lazy from grader.grading.rule_failures import describe_rule_failures


class TargetResult(NamedTuple):
    """The result of one target. `failed_parts` has statuses by part title, the first failure first."""

    failed_parts: dict[str, ResultStatus]
    messages: list[str]
    failing_case: FailingCase | None = None
    missing_reason: MissingReason | None = None
    substitutes: frozenset[str] = frozenset()  # the functions that it calls and that references replaced
    failing_callees: frozenset[str] = frozenset()  # the other failing functions that it calls


def fail_all_parts(targets: Iterable[Target], status: ResultStatus, *messages: str) -> TargetResult:
    """Return a result with `messages` in which every part of `targets` fails with `status`."""
    return TargetResult({case.part: status for target in targets for case in target.cases}, list(messages))


def make_failed_result(
    problem: Problem,
    target: Target,
    verdict: Verdict,
    public_run: PublicRun | None,
    source_by_label: Mapping[str, str],
    source_path: str,
) -> TargetResult:
    """Return the result of `target` of `problem`, whose scored cases failed with `verdict`.

    The failing case comes from `public_run`, and its traceback's lines from `source_by_label`. `source_path`
    is the file that defines the function.
    """
    failed_parts: dict[str, ResultStatus] = {}
    if verdict.termination:
        failed_parts = fail_all_parts([target], verdict.first_failure.status).failed_parts
    for _, failure in sorted(verdict.failures.items()):
        failed_parts.setdefault(failure.case.part, failure.status)
    rule_messages = []
    if rule_failures := verdict.rule_failures:
        if any(failure.fails_problem for failure in rule_failures):
            failed_parts = dict.fromkeys(problem.weights, "failed")
        public_failures = public_run.verdict.rule_failures if public_run else []
        verdict = verdict.omit_rule_failures()
        rule_messages = describe_rule_failures(target, rule_failures, public_failures, bool(verdict.failures))
        if not verdict.failures:
            return TargetResult(failed_parts, rule_messages)
    if public_run:
        public_run = public_run._replace(verdict=public_run.verdict.omit_rule_failures())
    failing_case = None
    if public_run and (public_failure := public_run.smallest_failure):
        failing_case = format_public_failure(public_run.target, public_failure, source_by_label, source_path)
    message = feedback.explain_failure(problem, target, verdict, public_run)
    return TargetResult(failed_parts, [message, *rule_messages], failing_case)


def make_problem_result(problem: Problem, target_results: list[TargetResult]) -> ProblemResult:
    """Combine `target_results` into the result of `problem`. A part scores if no target fails it."""
    failed_parts: dict[str, ResultStatus] = {}
    for result in target_results:
        failed_parts |= {
            part: status for part, status in result.failed_parts.items() if part not in failed_parts
        }
    parts = [
        PartResult(title, failed_parts.get(title, "passed"), 0.0 if title in failed_parts else points, points)
        for title, points in compute_part_points(problem).items()
    ]
    paragraphs = dict.fromkeys(" ".join(result.messages) for result in target_results if result.messages)
    return ProblemResult(
        id=problem.id,
        title=problem.title,
        status=next(iter(failed_parts.values()), "passed"),
        score=sum_scores(part.score for part in parts),
        max_score=sum_scores(part.max_score for part in parts),
        feedback=escape_control_characters(
            "\n".join(paragraphs if failed_parts else ["All cases pass.", *paragraphs])
        ),
        parts=parts,
        hint=problem.hints[0] if failed_parts else "",
        example=next((result.failing_case for result in target_results if result.failing_case), None),
        extra=problem.extra,
    )


def withhold_score(result: ProblemResult, reasons: list[str]) -> ProblemResult:
    """Return `result` without a score and with `reasons` as feedback, which puts the grade on hold."""
    if result.score is None:
        return result
    message = escape_control_characters(" ".join(dict.fromkeys(reasons)))
    return replace(result, status="error", score=None, feedback=message, parts=[], hint="", example=None)


def make_fault_result(problem: Problem) -> ProblemResult:
    """Return the result of `problem` after a grader fault, which has no score."""
    return ProblemResult(
        problem.id,
        problem.title,
        "grader_fault",
        None,
        compute_max_score(problem),
        feedback.GRADER_FAULT_MESSAGE,
        [],
        extra=problem.extra,
    )
