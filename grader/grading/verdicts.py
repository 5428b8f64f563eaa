"""Judge one function's replies case by case, and match its failures against the known mistakes."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from grader import codec
from grader.adapters.comparison_budget import share_comparison_budget
from grader.execution.backend import ExecutionResult, Termination
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.judges import Judge, Statistical, Wrong
from grader.judges.exact import find_exact_numbers
from grader.judges.forms import convert_to_array
from grader.judges.plot import has_same_plot_fault
from grader.judges.storage import load_call, load_judge
from grader.judges.typed import has_same_type
from grader.judges.value import SAME_OUTPUT_JUDGE
from grader.models.results import ResultStatus
from grader.models.rules import has_runtime_rules
from grader.models.suite import Case, ExceptionOutput, KnownMistake, Problem, Target
lazy from grader.grading.rule_failures import RuleFailure, find_rule_failures

_STORED_SAMPLE_COUNT = 100
_ACCIDENTAL_EXCEPTIONS = ("NotImplementedError", "RecursionError", "NameError", "RuleViolation")

type _OptionalRuleFailure = RuleFailure | None  # as an alias, it keeps that import lazy


class CaseFailure(Struct):
    """The failure of one case: a wrong value, an exception, or the `termination` of the process."""

    case: Case
    status: ResultStatus
    message: str  # may quote the case's values
    reply: ReturnReply | ExceptionReply | None = None  # None if no single call caused the failure
    termination: Termination | None = None
    rule: _OptionalRuleFailure = None  # set if the case fails by a rule on method or time


class Verdict(Struct):
    """The `failures` of one function, by case index. After a `termination`, the function scores nothing."""

    failures: dict[int, CaseFailure]
    mistake_message: str | None = None  # of the known mistake that fails in the same way

    @property
    def termination(self) -> Termination | None:
        """The termination of the process, or None if every case ran."""
        return self.first_failure.termination if self.failures else None

    @property
    def first_failure(self) -> CaseFailure:
        """The failure with the lowest case index."""
        return self.failures[min(self.failures)]

    @property
    def rule_failures(self) -> list[RuleFailure]:
        """The rules on method or time that the cases break, in the order of the cases."""
        return [failure.rule for _, failure in sorted(self.failures.items()) if failure.rule]

    def omit_rule_failures(self) -> Verdict:
        """Return this verdict without the cases that fail by a rule on method or time."""
        return replace(self, failures={index: item for index, item in self.failures.items() if not item.rule})


def judge_run(problem: Problem, target: Target, execution_result: ExecutionResult) -> Verdict:
    """Judge the replies in `execution_result` against the cases of `target` of `problem`."""
    if execution_result.termination:
        case_index = min(len(execution_result.replies), len(target.cases) - 1)
        statuses: dict[str, ResultStatus] = {"time": "timeout", "memory": "memory"}
        failure = CaseFailure(
            target.cases[case_index],
            statuses.get(execution_result.termination.cause, "error"),
            "",
            termination=execution_result.termination,
        )
        return Verdict({case_index: failure})
    with share_comparison_budget():
        failures = _judge_replies(problem, target, execution_result)
        if execution_result.case_terminations or has_runtime_rules(problem, target):
            failures |= _judge_rules(problem, target, execution_result, failures.keys())
        return Verdict(failures, _match_known_mistake(problem, target, failures) if failures else None)


def _judge_rules(
    problem: Problem, target: Target, execution_result: ExecutionResult, failed_indices: Collection[int]
) -> dict[int, CaseFailure]:
    def is_accepted(case: Case, reply: ReturnReply | ExceptionReply) -> bool:
        return not _judge_replies(problem, replace(target, cases=[case]), ExecutionResult([reply]))

    rules = find_rule_failures(problem, target, execution_result, failed_indices, is_accepted)
    return {
        index: CaseFailure(target.cases[index], rule.status, rule.detailed_message, rule=rule)
        for index, rule in rules.items()
    }


def _judge_replies(
    problem: Problem, target: Target, execution_result: ExecutionResult
) -> dict[int, CaseFailure]:
    failures: dict[int, CaseFailure] = {}
    accepted_answers: dict[tuple[str, str], dict[int, Any]] = defaultdict(dict)
    with np.errstate(all="ignore"):
        for case_index, (case, reply) in enumerate(zip(target.cases, execution_result.replies, strict=True)):
            if case.raises or isinstance(reply, ExceptionReply):
                if failure_of_case := _judge_exception(case, reply):
                    failures[case_index] = failure_of_case
                continue
            answer = codec.decode_answer(reply.value)
            try:
                if load_judge(problem, case).check(answer, load_call(case)) is not None:  # type: ignore[func-returns-value]
                    raise TypeError("check() must raise Wrong for a wrong answer, and return nothing")
                accepted_answers[case.part, case.judge][case_index] = answer
            except Wrong as error:
                failures[case_index] = CaseFailure(case, "failed", str(error), reply)
        failed_parts = {failure.case.part for failure in failures.values()}
        for (part, _), answers in accepted_answers.items():
            cases = [target.cases[case_index] for case_index in answers]
            try:
                if part not in failed_parts:
                    load_judge(problem, cases[0]).check_together(
                        [*answers.values()], [load_call(case) for case in cases]
                    )
            except Wrong as error:
                failures[min(answers)] = CaseFailure(cases[0], "failed", str(error))
    return failures


def _judge_exception(case: Case, reply: ReturnReply | ExceptionReply) -> CaseFailure | None:
    """Return the failure of `case`, unless `reply` is the exception that it expects."""
    if isinstance(reply, ReturnReply):
        return CaseFailure(case, "failed", f"It should raise {case.raises}, but raises nothing.", reply)
    # Neither a stub nor a signature that rejects the call is a check of the input.
    is_accidental = (
        reply.exception_type in _ACCIDENTAL_EXCEPTIONS and reply.exception_type != case.raises
    ) or reply.is_binding_error
    if case.raises and case.raises in (reply.exception_type, *reply.base_types) and not is_accidental:
        return None
    message = f"{reply.exception_type}: {reply.message}".rstrip(": ")
    if case.raises and not is_accidental:
        return CaseFailure(case, "failed", f"It should raise {case.raises}, but raises {message}", reply)
    return CaseFailure(case, "error", message, reply)


def make_known_mistake(
    message: str, problem: Problem, target: Target, verdict: Verdict
) -> KnownMistake | None:
    """Return the known mistake with `message` that failed `target` of `problem` with `verdict`.

    Return None if its outputs would not identify it.
    """
    outputs: dict[int, bytes | ExceptionOutput] = {}
    for case_index, failure in verdict.omit_rule_failures().failures.items():
        if failure.reply is None:
            return None
        if isinstance(failure.reply, ExceptionReply):
            outputs[case_index] = ExceptionOutput(failure.reply.exception_type)
        else:
            outputs[case_index] = _summarize_output(problem, failure.case, failure.reply.value)
    # An exception in every case says nothing about its cause.
    always_raises = len(outputs) == len(target.cases) and all(
        isinstance(output, ExceptionOutput) for output in outputs.values()
    )
    return None if always_raises or not outputs else KnownMistake(message, outputs)


def _summarize_output(problem: Problem, case: Case, output: bytes) -> bytes:
    """Reduce `output`, if it is a large sample, to its first values and statistics, to keep suites small."""
    judge = load_judge(problem, case)
    if not isinstance(judge, Statistical) or type(judge).resembles is not Judge.resembles:
        return output
    samples = convert_to_array(codec.decode_answer(output))
    if samples is None or samples.size <= 2 * _STORED_SAMPLE_COUNT:
        return output
    magnitudes = np.abs(samples * 1.0)
    return codec.encode(
        np.append(samples.flat[:_STORED_SAMPLE_COUNT], [magnitudes.mean(), magnitudes.max(), *samples.shape])
    )


def _match_known_mistake(problem: Problem, target: Target, failures: dict[int, CaseFailure]) -> str | None:
    """Return the message of the mistake that fails the same cases with the same outputs, or None.

    The match is strict, since a false diagnosis is worse than none.
    """
    # A case that was terminated or that used forbidden code has no result to compare.
    unknown_indices = {
        index for index, item in failures.items() if item.rule and item.rule.kind != "must_call"
    }
    indices = {index for index, failure in failures.items() if not failure.rule}
    candidates = [
        mistake
        for mistake in target.mistakes
        if indices and mistake.failures.keys() - unknown_indices == indices
    ]
    for require_equality in (True, False):
        for mistake in candidates:
            pairs = ((failures[case_index], mistake.failures[case_index]) for case_index in sorted(indices))
            if all(_matches_output(problem, failure, output, require_equality) for failure, output in pairs):
                return mistake.message
    return None


def _matches_output(
    problem: Problem, failure: CaseFailure, output: bytes | ExceptionOutput, require_equality: bool
) -> bool:
    reply = failure.reply
    if not isinstance(reply, ReturnReply) or isinstance(output, ExceptionOutput):
        return isinstance(reply, ExceptionReply) and ExceptionOutput(reply.exception_type) == output
    answer = codec.decode_answer(_summarize_output(problem, failure.case, reply.value))
    mistake_output = codec.decode_answer(output)
    if failure.case.checks_types and not has_same_type(answer, mistake_output):
        return False
    with np.errstate(all="ignore"):
        if failure.case.plot_mode:
            judge, call = load_judge(problem, failure.case), load_call(failure.case)
            return has_same_plot_fault(judge, answer, mistake_output, call)
        with suppress(Wrong):
            SAME_OUTPUT_JUDGE.compare(answer, mistake_output, "")
            rounded_answer = convert_to_array(answer)
            if rounded_answer is not None and find_exact_numbers(answer, rounded_answer):
                # An exact answer must not match a mistake that rounds.
                SAME_OUTPUT_JUDGE.compare(mistake_output, answer, "")
            return True
        with suppress(Exception):  # a crash in `resembles` must not affect the score
            return not require_equality and load_judge(problem, failure.case).resembles(
                answer, mistake_output, load_call(failure.case)
            )
    return False
