"""Decide which cases fail because of a rule on method or time, and describe those failures."""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, NamedTuple

from grader.execution.backend import ExecutionResult, Termination
from grader.execution.guards import RuleViolation
from grader.execution.messages import ExceptionReply, ReturnReply, RuleUsage
from grader.models.results import ResultStatus
from grader.models.rules import (
    PART_LIMIT_PHRASES,
    RECURSION_DESCRIPTION,
    describe_rule,
    list_case_rules,
    list_required_calls,
)
from grader.models.suite import Case, Problem, Target
from grader.text import format_list
lazy from grader.grading.feedback import describe_termination

type CaseReply = ReturnReply | ExceptionReply


class RuleFailure(NamedTuple):
    """A broken rule. `message` holds no text from the student's process, which `detailed_message` may."""

    kind: Literal["forbid", "must_call", "limit"]
    status: ResultStatus
    message: str
    detailed_message: str
    fails_problem: bool = False


def find_rule_failures(
    problem: Problem,
    target: Target,
    result: ExecutionResult,
    failed_indices: Collection[int],
    is_accepted: Callable[[Case, CaseReply], bool],
) -> dict[int, RuleFailure]:
    """Return the rule that each case of `target` of `problem` breaks in `result`, by case index.

    `failed_indices` are the cases whose replies are wrong, and `is_accepted` judges another reply.
    """
    failures: dict[int, RuleFailure] = {}
    limit_failures: dict[str, RuleFailure] = {}  # by part, whose later timed cases did not run
    for index, termination in result.case_terminations.items():
        case = target.cases[index]
        failures[index] = limit_failures.setdefault(
            case.part, _make_limit_failure(problem, case, termination)
        )
    for index, enforced_reply in result.enforced_replies.items():
        case, reply = target.cases[index], result.replies[index]
        # Two right results may differ, as two random samples do.
        if not (
            enforced_reply and (_is_same_reply(reply, enforced_reply) or is_accepted(case, enforced_reply))
        ):
            failures[index] = _make_forbid_failure(problem, target, case, reply, enforced_reply)
    target_failure = next((failure for failure in failures.values() if failure.fails_problem), None)
    if target_failure := target_failure or _find_missing_call(problem, target, result):
        passed_indices = set(range(len(target.cases))).difference(failed_indices, failures)
        failures |= dict.fromkeys(passed_indices, target_failure)
    return failures


def _is_same_reply(first: CaseReply, second: CaseReply) -> bool:
    if isinstance(first, ReturnReply):
        return isinstance(second, ReturnReply) and first.value == second.value
    return isinstance(second, ExceptionReply) and first.exception_type == second.exception_type


def _make_limit_failure(problem: Problem, case: Case, termination: Termination) -> RuleFailure:
    seconds = case.cpu_seconds or problem.limits.cpu_seconds
    # Student code controls its exit status, so the message has only the cause.
    cause = describe_termination(Termination(termination.cause), seconds, problem.limits.memory_mb)
    statuses: dict[str, ResultStatus] = {"time": "timeout", "memory": "memory"}
    status = statuses.get(termination.cause, "error")
    message = f"{PART_LIMIT_PHRASES.get(status, 'terminated in the part')} “{case.part}”: it {cause}."
    return RuleFailure("limit", status, message, message)


def _make_forbid_failure(
    problem: Problem, target: Target, case: Case, reply: CaseReply, enforced_reply: CaseReply | None
) -> RuleFailure:
    assert reply.rule_usage
    rules = list_case_rules(problem, [case])
    sites = reply.rule_usage.find_sites(rules)
    if isinstance(enforced_reply, ExceptionReply) and enforced_reply.exception_type == RuleViolation.__name__:
        # The poison that reached the result names its own site.
        sites = RuleUsage([enforced_reply.message], []).find_sites(rules) or sites
    names = list(dict.fromkeys(rule for rule, _ in sites))
    fails_problem = set(names) <= set(problem.forbid)
    subject = "This problem" if fails_problem else f"The part “{case.part}”"
    message = (
        f"{subject} forbids {', and '.join(map(describe_rule, names))}. "
        f"The result of `{target.function}` depends on such code"
    )
    locations = " or ".join(list(dict.fromkeys(location[:200] for _, location in sites))[:3])
    return RuleFailure("forbid", "failed", f"{message}.", f"{message}, at {locations}.", fails_problem)


def _find_missing_call(problem: Problem, target: Target, result: ExecutionResult) -> RuleFailure | None:
    if not (required_names := list_required_calls(problem, target)):
        return None
    called_names = {
        name for reply in result.replies if reply.rule_usage for name in reply.rule_usage.called_names
    }
    missing_names = format_list(
        RECURSION_DESCRIPTION if name == target.function else f"`{name}`"
        for name in required_names
        if name not in called_names
    )
    message = (
        f"This problem requires `{target.function}` to call {missing_names}, but no case made that call."
    )
    return RuleFailure("must_call", "failed", message, message) if missing_names else None


def describe_rule_failures(
    target: Target,
    failures: Sequence[RuleFailure],
    public_failures: Sequence[RuleFailure],
    has_wrong_results: bool,
) -> list[str]:
    """Return the feedback on the `failures` of `target`. Locations come only from `public_failures`.

    `has_wrong_results` means that other cases failed too.
    """
    is_otherwise_right = (
        not has_wrong_results
        and len(failures) < len(target.cases)
        and all(failure.kind == "limit" for failure in failures)
        and not any(case.checks_form_only for case in target.cases)
    )
    details = {failure.message: failure.detailed_message for failure in reversed(public_failures)}
    limit_prefix = f"`{target.function}` is {'right on the other cases, but ' if is_otherwise_right else ''}"
    messages = (
        limit_prefix + failure.message
        if failure.kind == "limit"
        else details.get(failure.message, failure.message)
        for failure in failures
    )
    return list(dict.fromkeys(messages))
