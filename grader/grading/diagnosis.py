"""Diagnose a failing function from public cases alone, so that `check` and `grade` give the same feedback."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from grader import codec
from grader.execution.backend import ExecutionResult
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.grading.verdicts import CaseFailure, Verdict, judge_run
from grader.judges.storage import load_call, load_judge
from grader.models.suite import Problem, Target


class PublicRun(NamedTuple):
    """The run of one function on its public cases. `parameters` are the student's, or None if unknown."""

    problem: Problem
    target: Target
    verdict: Verdict
    parameters: Sequence[str] | None
    run_target: Callable[[Target], ExecutionResult]
    passed_parts: Collection[str] = ()  # on the hidden cases; a failing case of these parts is never shown

    @property
    def smallest_failure(self) -> CaseFailure | None:
        """The failure with the smallest arguments outside `passed_parts`.

        One with a reply is preferred, and then one whose case is a valid call.
        """
        failures = [
            failure
            for failure in self.verdict.failures.values()
            if failure.case.part not in self.passed_parts
        ]
        return min(
            failures,
            key=lambda failure: (not failure.reply, bool(failure.case.raises), failure.case.input_size),
            default=None,
        )


def diagnose_failure(public_run: PublicRun) -> str | None:
    """Describe a cause, other than a known mistake, of every failure in `public_run`, or return None."""
    if public_run.verdict.termination:
        return None
    public_run = public_run._replace(verdict=_drop_repeated_failures(public_run.verdict))
    cases = [failure.case for failure in public_run.verdict.failures.values()]
    if any(case.raises for case in cases):
        return None
    if any(case.scenario for case in cases):  # its arguments and result are not those of the function
        return _detect_error_pattern(public_run)
    return (
        _detect_changed_signature(public_run)
        or _detect_missing_return(public_run)
        or _detect_error_pattern(public_run)
        or _detect_integer_overflow(public_run)
    )


def _drop_repeated_failures(verdict: Verdict) -> Verdict:
    """Return `verdict` without the failures of scenarios on arguments for which a plain call fails too."""
    plain_arguments = [
        failure.case.args for failure in verdict.failures.values() if not failure.case.scenario
    ]
    failures = {
        case_index: failure
        for case_index, failure in verdict.failures.items()
        if not (failure.case.scenario and failure.case.args in plain_arguments)
    }
    return replace(verdict, failures=failures)


def _detect_changed_signature(public_run: PublicRun) -> str | None:
    expected = public_run.target.parameters
    actual = expected if public_run.parameters is None else list(public_run.parameters)

    def reorder_arguments(arguments: tuple[Any, ...]) -> list[Any]:
        return [arguments[expected.index(name)] for name in actual]

    is_reordered = actual != expected and sorted(actual) == sorted(expected)
    passes_reordered = is_reordered and _passes_with_arguments(public_run, reorder_arguments)
    replies = [failure.reply for failure in public_run.verdict.failures.values()]
    if not (
        passes_reordered
        or all(isinstance(reply, ExceptionReply) and reply.is_binding_error for reply in replies)
    ):
        return None
    signature = f"{public_run.target.function}({', '.join(expected)})"
    comparison = f" Yours takes ({', '.join(actual)})." if actual != expected else ""
    return f"The signature has changed. It must stay `{signature}`, with the stub's defaults.{comparison}"


def _detect_missing_return(public_run: PublicRun) -> str | None:
    replies = [failure.reply for failure in public_run.verdict.failures.values()]
    none_replies = [
        reply for reply in replies if isinstance(reply, ReturnReply) and reply.value == codec.encode(None)
    ]
    if len(none_replies) < len(replies):
        return None
    if len(replies) < sum(not case.scenario for case in public_run.target.cases):
        return "The result is None in some cases: one path through your code has no `return`."
    print_advice = (
        " Printing a value does not return it." if any(reply.output for reply in none_replies) else ""
    )
    return f"The result is None: a `return` is missing.{print_advice}"


def _detect_error_pattern(public_run: PublicRun) -> str | None:
    if public_run.target.sealed:
        return None
    rejected_answers = [
        RejectedAnswer(
            codec.decode_answer(failure.reply.value),
            load_call(failure.case),
            load_judge(public_run.problem, failure.case),
        )
        for failure in public_run.verdict.failures.values()
        if isinstance(failure.reply, ReturnReply)
    ]
    return (
        find_error_pattern(rejected_answers)
        if len(rejected_answers) == len(public_run.verdict.failures)
        else None
    )


def _is_narrow_integer_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8


def _detect_integer_overflow(public_run: PublicRun) -> str | None:
    def widen_integers(arguments: tuple[Any, ...]) -> list[Any]:
        return [value.astype(np.int64) if _is_narrow_integer_array(value) else value for value in arguments]

    arguments = (value for case in public_run.target.cases for value in load_call(case).args)
    narrow_arrays = list(filter(_is_narrow_integer_array, arguments))
    if not (narrow_arrays and _passes_with_arguments(public_run, widen_integers)):
        return None
    dtype = narrow_arrays[0].dtype
    return (
        f"Integer overflow: your code is right for wide integers, but the input is {dtype}. "
        "Convert it with `.astype(int)` first."
    )


def _passes_with_arguments(public_run: PublicRun, transform: Callable[[tuple[Any, ...]], list[Any]]) -> bool:
    """Return whether every public case passes when `transform` is applied to its arguments."""
    try:
        cases = [
            case
            if case.scenario
            else replace(case, args=list(map(codec.encode, transform(load_call(case).args))))
            for case in public_run.target.cases
        ]
        execution_result = public_run.run_target(replace(public_run.target, cases=cases))
        verdict = judge_run(public_run.problem, public_run.target, execution_result)
        # The cases that failed must now pass, whatever rule the others break.
        return not verdict.omit_rule_failures().failures and verdict.failures.keys().isdisjoint(
            public_run.verdict.failures
        )
    except IndexError:  # a case omits an argument that has a default
        return False
