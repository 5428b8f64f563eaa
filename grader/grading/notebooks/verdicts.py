"""Decide one test of a notebook, from the operands that the child sends and the outcome of its code."""

import builtins
import numbers
import os
import time
from collections import Counter
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from grader.codec.operands import ForeignObject, decode_operand
from grader.codec.operands.classes import IterationRequiredError
from grader.codec.operands.encoding import MAX_TOTAL_BYTES
from grader.errors import GraderError
from grader.execution.backend import Termination
from grader.execution.messages import ExceptionReply
from grader.execution.notebooks.cells import CellResult
from grader.execution.notebooks.observations import ITERATION_REPLY, decode_observation, encode_reply
from grader.grading.notebooks.handlers import is_failure_handled, list_unconditional_checks
from grader.judges.predicates.evaluation import evaluate_predicate, is_supported_predicate
from grader.judges.predicates.limits import LimitExceededError, run_with_limits
from grader.models.notebooks import Check, NotebookTest
from grader.models.results import ResultStatus
from grader.text import escape_control_characters

MAX_JUDGING_SECONDS = 30  # of CPU time, for all checks of one test

_STATUS_BY_CAUSE: dict[str, ResultStatus] = {"time": "timeout", "memory": "memory"}


class CheckFailure(Struct):
    """An execution of `check` that failed. `operands` are encoded, and include the master's."""

    check: Check
    operands: list[bytes]
    execution_index: int
    exception_type: str = ""  # if the predicate raised
    exception_message: str = ""
    is_over_limit: bool = False  # the predicate needed too much time or memory


class _CheckResult(Struct):
    """The outcome of one observation. `reply` names the built-in exception that the child must raise."""

    outcome: Literal["passed", "failed", "invalid", "iteration_required"]
    reply: bytes = b""
    points: float | None = None
    exception_type: str = ""
    exception_message: str = ""


class TestVerdict(Struct):
    """The outcome of a test. `points` is None unless it passed and gave partial credit."""

    is_passed: bool
    status: ResultStatus
    points: float | None = None
    failure: CheckFailure | None = None
    skipped_check: Check | None = None  # it was executed less often than a passing test executes it
    exception: ExceptionReply | None = None
    termination: Termination | None = None
    output: str = ""


def get_partial_credit(value: Any, max_points: float) -> float | None:
    """Return the points that a test's last expression `value` gives, or None if it gives `max_points`."""
    if isinstance(value, ForeignObject) and isinstance(value, numbers.Number):
        value = value.substitute
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    return float(value) if is_number and 0 <= value < max_points else None


class TestJudge:
    """Judges one execution of `test`, whose partial credit is at most `max_points`."""

    def __init__(self, test: NotebookTest, max_points: float = float("inf")) -> None:
        self._test, self._max_points = test, max_points
        self._execution_counts = Counter[int]()
        self._failure: CheckFailure | None = None
        self._has_handled_failure = False
        self._termination: Termination | None = None
        self._points: float | None = None
        self._pending_operands: list[bytes] = []  # of partial observations
        self._cpu_seconds = 0.0
        self._is_iteration_requested = False

    def observe(self, payload: bytes) -> bytes:
        """Decide the untrusted observation `payload`, and return the reply for the child."""
        if self._failure or self._termination:  # further replies would reveal expected values
            return encode_reply(AssertionError)
        start_seconds = _get_cpu_seconds()
        reply = self._judge_observation(payload)
        self._cpu_seconds += _get_cpu_seconds() - start_seconds
        if self._cpu_seconds > MAX_JUDGING_SECONDS:
            self._termination = Termination("time")
        return reply

    def _judge_observation(self, payload: bytes) -> bytes:
        try:
            observation = decode_observation(payload)
            check_index = observation.check_index
            check, execution_index = self._test.checks[check_index], self._execution_counts[check_index]
            sent_operands, self._pending_operands = self._pending_operands + observation.operands, []
            if observation.is_partial:
                if len(sent_operands) > len(check.operands) or sum(map(len, sent_operands)) > MAX_TOTAL_BYTES:
                    return self._reject_observation()
                self._pending_operands = sent_operands
                return encode_reply()
            operands = _merge_operands(check, sent_operands, execution_index)
        except ValueError, IndexError:
            return self._reject_observation()
        if check.kind != "points" and not is_supported_predicate(check.predicate):
            raise GraderError(f"The predicate `{check.predicate}` cannot be evaluated with these packages.")
        try:
            result = run_with_limits(
                partial(_decide_check, check, operands, self._max_points), operands, _CheckResult
            )
        except LimitExceededError:
            self._failure = CheckFailure(check, operands, execution_index, is_over_limit=True)
            return encode_reply(AssertionError)
        was_iteration_requested = self._is_iteration_requested
        self._is_iteration_requested = result.outcome == "iteration_required"
        if result.outcome == "invalid" or (was_iteration_requested and self._is_iteration_requested):
            return self._reject_observation()
        if self._is_iteration_requested:
            return ITERATION_REPLY
        self._execution_counts[check_index] += 1
        if result.outcome == "failed":
            # The student's code must not use a handled check to try one value after another.
            is_repeated = execution_index >= (check.execution_count or execution_index + 1)
            exception_class = getattr(builtins, result.reply.decode())
            if not is_repeated and is_failure_handled(self._test.code, check_index, exception_class):
                self._has_handled_failure = True
            else:
                self._failure = CheckFailure(
                    check, operands, execution_index, result.exception_type, result.exception_message
                )
        elif check.kind == "points":
            self._points = result.points
        return result.reply

    def _reject_observation(self) -> bytes:
        self._termination = Termination("protocol_error")
        return encode_reply(AssertionError)

    def finish(self, result: CellResult) -> TestVerdict:
        """Return the verdict, given the `result` of the test's code."""
        verdict = TestVerdict(
            False, "failed", None, self._failure, None, result.exception, None, result.output
        )
        if self._failure:
            return verdict
        if termination := self._termination or result.termination:
            verdict.termination, verdict.status = (
                termination,
                _STATUS_BY_CAUSE.get(termination.cause, "error"),
            )
        elif result.exception:
            verdict.status = "failed" if result.exception.exception_type == "AssertionError" else "error"
        elif (skipped_check := self._find_skipped_check()) is not None:
            verdict.skipped_check = skipped_check
        else:
            verdict.is_passed, verdict.status, verdict.points = True, "passed", self._points
        return verdict

    def _find_skipped_check(self) -> Check | None:
        """Return the first check with too few executions. A handled failure may change the control flow."""
        checks = self._test.checks
        indices = (
            list_unconditional_checks(self._test.code) if self._has_handled_failure else range(len(checks))
        )
        for index in indices:
            required_count = 1 if checks[index].kind == "points" else checks[index].execution_count or 0
            if self._execution_counts[index] < required_count:
                return checks[index]
        return None


def _get_cpu_seconds() -> float:
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system


def _decide_check(check: Check, encoded_operands: list[bytes], max_points: float) -> _CheckResult:
    try:
        operands = list(map(decode_operand, encoded_operands))
    except ValueError:
        return _CheckResult("invalid")
    try:
        if check.kind == "points":
            return _CheckResult("passed", points=get_partial_credit(operands[0], max_points))
        if evaluate_predicate(check.predicate, operands):
            return _CheckResult("passed")
    except IterationRequiredError:
        return _CheckResult("iteration_required")
    except MemoryError:
        raise
    except Exception as error:
        return _CheckResult(
            "failed", encode_reply(type(error)), None, type(error).__name__, _format_error(error)
        )
    return _CheckResult("failed", encode_reply(AssertionError))


def _format_error(error: Exception) -> str:
    try:
        return escape_control_characters(str(error)[:300])
    except Exception:  # its argument may be an operand, such as an integer with too many digits
        return ""


def _merge_operands(check: Check, student_operands: list[bytes], execution_index: int) -> list[bytes]:
    """Return all encoded operands of `check`. Raise ValueError or IndexError if one is missing."""
    operands = list(student_operands)
    for operand_index, values in sorted(check.master_values.items()):
        operands.insert(operand_index, values[execution_index if len(values) > 1 else 0])
    if len(operands) != len(check.operands):
        raise ValueError("the number of operands differs from that of check")
    return operands
