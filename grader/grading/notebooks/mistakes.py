"""Identify a known mistake by the values with which an answer fails a notebook's own tests."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from grader import codec
from grader.codec.operands import ForeignObject, decode_operand
from grader.codec.operands.classes import IterationRequiredError
from grader.errors import Wrong
from grader.grading.notebooks.runs import JudgedTest
from grader.judges.predicates.limits import LimitExceededError, run_with_limits
from grader.judges.value import SAME_OUTPUT_JUDGE
from grader.models.notebooks import FailedTestOutput, NotebookMistake


def make_notebook_mistake(message: str, judged_tests: Sequence[JudgedTest]) -> NotebookMistake | None:
    """Return the known mistake with `message` that gave `judged_tests`, unless no value identifies it.

    An exception or a truth value does not, since unrelated answers fail a check with the same one.
    """
    outputs = _list_outputs(judged_tests)
    values = (decode_operand(data) for output in outputs for data in output.operands)
    has_evidence = any(not isinstance(value, bool | np.bool | ForeignObject) for value in values)
    return NotebookMistake(message, outputs) if has_evidence else None


def match_notebook_mistake(
    mistakes: Sequence[NotebookMistake], judged_tests: Sequence[JudgedTest]
) -> str | None:
    """Return the message of the first of `mistakes` whose failures match those of `judged_tests`."""
    outputs = _list_outputs(judged_tests)
    operands = [data for output in outputs for data in output.operands]
    for mistake in mistakes:
        if _omit_operands(mistake.outputs) == _omit_operands(outputs):
            expected = [data for output in mistake.outputs for data in output.operands]
            with suppress(LimitExceededError):
                if run_with_limits(partial(_are_operands_equal, operands, expected), operands, bool):
                    return mistake.message
    return None


def _list_outputs(judged_tests: Sequence[JudgedTest]) -> list[FailedTestOutput]:
    outputs = []
    for test_index, (test, verdict, _) in enumerate(judged_tests):
        if verdict.is_passed:
            continue
        output = FailedTestOutput(test_index, verdict.status)
        if failure := verdict.failure:
            output.check_index = test.checks.index(failure.check)
            output.execution_index = failure.execution_index
            output.operands = [
                data
                for index, data in enumerate(failure.operands)
                if index not in failure.check.master_values
            ]
        elif verdict.exception:
            output.exception_type = verdict.exception.exception_type
        outputs.append(output)
    return outputs


def _omit_operands(outputs: Sequence[FailedTestOutput]) -> list[FailedTestOutput]:
    return [replace(output, operands=[]) for output in outputs]


def _are_operands_equal(actual: Sequence[bytes], expected: Sequence[bytes]) -> bool:
    """Return whether the untrusted encoded operands `actual` are `expected`, apart from rounding errors."""
    try:
        for actual_data, expected_data in zip(actual, expected, strict=True):
            if actual_data != expected_data:
                _compare_values(decode_operand(actual_data), decode_operand(expected_data))
    except Wrong, ValueError, TypeError, OverflowError, RecursionError, IterationRequiredError:
        return False
    return True


def _compare_values(actual: Any, expected: Any) -> None:
    """Raise Wrong unless the operands `actual` and `expected` are approximately equal data of one type."""
    answers = [codec.decode_answer(codec.encode_answer(value)) for value in (actual, expected)]
    has_same_type = type(actual) is type(expected) or all(
        isinstance(value, float) for value in (actual, expected)
    )
    if not has_same_type or codec.find_unserializable_value(answers):
        raise Wrong("The operands are not comparable.")
    with np.errstate(all="ignore"):
        SAME_OUTPUT_JUDGE.compare(answers[0], answers[1], "")
