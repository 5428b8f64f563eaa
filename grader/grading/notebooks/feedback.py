"""Explain the failure of a test of a notebook. It quotes the test and its values, so it must be public."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from grader.codec.operands import ForeignObject, decode_operand
from grader.codec.operands.classes import IterationRequiredError
from grader.codec.operands.encoding import OVERSIZED_VALUE_TEXT
from grader.execution.backend import Termination
from grader.execution.messages import ExceptionReply
from grader.grading import feedback
from grader.grading.failing_cases import format_traceback
from grader.grading.notebooks import comparisons, differences, verdicts
from grader.grading.notebooks.operand_formatting import describe_operand, format_operand, quote_code
from grader.grading.notebooks.text_differences import describe_text_difference, format_line_diff
from grader.grading.value_formatting import format_named_value, is_image
from grader.judges.predicates.limits import LimitExceededError, run_with_limits
from grader.models.notebooks import Check, NotebookTest
from grader.models.results import FailingCase, FormattedValue
from grader.models.settings import Limits
from grader.text import escape_control_characters, truncate_text

# The operand of an `isinstance` whose classes are compared by name.
_BASE_CLASSES_SUFFIX = ".__class__.__mro__"
_MAX_TEXT_CHARACTERS = 1500
_MAX_SCRIPT_CHARACTERS = 4000


class _FailureDiagnosis(Struct):
    """The sentences on a failed check, and the values to show."""

    message: str = ""
    values: list[FormattedValue] = []


def describe_test_failure(
    test: NotebookTest,
    verdict: verdicts.TestVerdict,
    source_by_label: Mapping[str, str],
    limits: Limits | None = None,
) -> tuple[str, FailingCase | None]:
    """Return the message and the details for the public `test`, which failed with `verdict` under `limits`.

    `source_by_label` has the student's cells. A frame with another label is one of the test.
    """
    values: list[FormattedValue] = []
    traceback = ""
    if verdict.failure:
        message, values = _describe_check_failure(verdict.failure)
        if verdict.exception and verdict.exception.exception_type == "AssertionError":
            message += _format_assertion_message(verdict.exception)
    elif verdict.termination:
        message = f"The test {_describe_termination(verdict.termination, limits)}."
    elif verdict.exception:
        message, traceback = _describe_exception(test, verdict.exception, source_by_label)
    elif verdict.skipped_check:
        message = f"The test ended before it had completed {quote_code(verdict.skipped_check.text)}."
    else:
        return "The test gives partial credit.", None
    message = escape_control_characters(message)
    for value in values:
        value.name, value.text = map(escape_control_characters, (value.name, value.text))
    output, script = verdict.output, truncate_text(test.source.strip(), _MAX_SCRIPT_CHARACTERS)
    failing_case = FailingCase("", test.part, message, [], values, traceback, is_notebook_test=True)
    failing_case.output, failing_case.script = map(escape_control_characters, (output, script))
    return message, failing_case


def _describe_termination(termination: Termination, limits: Limits | None) -> str:
    if limits is None and termination.cause == "time":
        return "ran past its time limit"
    seconds, memory_mb = (limits.cpu_seconds, limits.memory_mb) if limits else (0, None)
    return feedback.describe_termination(termination, seconds, memory_mb)


def _format_assertion_message(exception: ExceptionReply) -> str:
    text = truncate_text(" ".join(exception.message.split()), 400)
    return f" The test says: “{text}”" if text else ""


def _describe_exception(
    test: NotebookTest, exception: ExceptionReply, source_by_label: Mapping[str, str]
) -> tuple[str, str]:
    """Return the message and the traceback for `exception`, which `test` raised."""
    test_lines = [line for label, line, _ in exception.frames if label not in source_by_label]
    statement = _get_source_line(test, test_lines[-1]) if test_lines else ""
    exception = replace(
        exception, frames=[frame for frame in exception.frames if frame[0] in source_by_label]
    )
    subject = f"The test's line {quote_code(statement)}" if statement else "The test"
    if exception.frames:
        message = f"Your code raised {feedback.describe_exception(exception)}"
    elif exception.exception_type == "AssertionError":
        return f"{subject} failed.{_format_assertion_message(exception)}", ""
    else:
        message = f"{subject} raised {feedback.describe_exception(exception)}"
    return message, format_traceback(exception, source_by_label, statement)


def _get_source_line(test: NotebookTest, code_line: int) -> str:
    """Return the line of the source of `test` that became the untrusted line `code_line` of its code."""
    line = code_line
    if test.source_lines:
        line = test.source_lines[code_line - 1] if 0 < code_line <= len(test.source_lines) else 0
    return "".join(test.source.split("\n")[max(line, 1) - 1 : max(line, 0)]).strip()


def _describe_check_failure(failure: verdicts.CheckFailure) -> tuple[str, list[FormattedValue]]:
    check = failure.check
    subject = quote_code(check.text)
    if failure.is_over_limit:
        return f"{subject} failed: your value is too large to compare.", []
    diagnosis = _FailureDiagnosis()
    with suppress(LimitExceededError):
        diagnosis = run_with_limits(partial(_diagnose_failure, failure), failure.operands, _FailureDiagnosis)
    if check.kind == "text" and diagnosis.message:
        return diagnosis.message, diagnosis.values
    repetition = f" in iteration {failure.execution_index + 1}" if failure.execution_index else ""
    if failure.exception_type and not diagnosis.message:
        exception = ExceptionReply(failure.exception_type, failure.exception_message, [])
        return f"{subject} raised {feedback.describe_exception(exception)}", diagnosis.values
    return f"{subject} failed{repetition}. {diagnosis.message}".rstrip(), diagnosis.values


def _diagnose_failure(failure: verdicts.CheckFailure) -> _FailureDiagnosis:
    """Return as much of a diagnosis as the untrusted operands of `failure` permit."""
    check, diagnosis = failure.check, _FailureDiagnosis()
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        suppress(Exception, IterationRequiredError),
    ):
        operands = list(map(decode_operand, failure.operands))
        student_operands = [
            (source, operand)
            for index, (source, operand) in enumerate(zip(check.operands, operands, strict=True))
            if index not in check.master_values
        ]
        for name, base_classes in student_operands:
            if name.endswith(_BASE_CLASSES_SUFFIX):
                subject = quote_code(name.removesuffix(_BASE_CLASSES_SUFFIX))
                return _FailureDiagnosis(f"{subject} has type {describe_operand(base_classes[0])}.")
        diagnosis.values = [_format_value(truncate_text(name, 60), value) for name, value in student_operands]
        for name, value in student_operands:
            if isinstance(value, ForeignObject) and value.text == OVERSIZED_VALUE_TEXT:
                return _FailureDiagnosis(f"{quote_code(name)} is {OVERSIZED_VALUE_TEXT}.")
            if failure.exception_type and (value is None or value is ...):
                diagnosis.message = differences.describe_absent_value(name, value)
        if comparison := comparisons.find_failed_comparison(check, operands):
            diagnosis.values = _format_comparison(check, comparison)
            diagnosis.message = _describe_comparison(check, comparison)
    return diagnosis


def _format_value(name: str, value: Any, is_text: bool = False) -> FormattedValue:
    if isinstance(value, str) and (is_text or "\n" in value.strip()):
        return FormattedValue(name, truncate_text(value.rstrip("\n"), _MAX_TEXT_CHARACTERS))
    if type(value) is np.ndarray and value.dtype.kind in "biuf" and is_image(value):
        return format_named_value(name, value)
    return FormattedValue(name, truncate_text(format_operand(value), _MAX_TEXT_CHARACTERS))


def _format_comparison(check: Check, comparison: comparisons.FailedComparison) -> list[FormattedValue]:
    actual, expected, is_text = comparison.actual, comparison.expected, check.kind == "text"
    if comparison.expected_name:
        named_values = ((comparison.name, actual), (comparison.expected_name, expected))
        return [_format_value(truncate_text(name, 60), value) for name, value in named_values]
    values = [_format_value("Yours", actual, is_text)]
    if comparison.relation == comparisons.EQUALITY_RELATION:
        values.append(_format_value("Expected", expected, is_text))
        if isinstance(actual, str) and isinstance(expected, str) and "\n" in expected.strip():
            diff = format_line_diff(actual, expected)
            values.append(FormattedValue("Difference (- expected, + yours)", diff))
    return values


def _describe_comparison(check: Check, comparison: comparisons.FailedComparison) -> str:
    name, actual, relation, expected, expected_name = comparison[:5]
    subject = quote_code(name)
    if check.kind == "text":
        return describe_text_difference(f"The output of {quote_code(check.text)}", actual, expected)
    if relation == comparisons.INSTANCE_RELATION:
        classes = expected if isinstance(expected, tuple) else getattr(expected, "__args__", (expected,))
        class_names = " or ".join(map(describe_operand, classes))
        return f"{subject} has type {describe_operand(type(actual))}, but should have type {class_names}."
    if expected_name:  # either side may be the wrong one
        sides = ((name, actual), (expected_name, expected))
        return (
            ", and ".join(f"{quote_code(side)} is {describe_operand(value)}" for side, value in sides) + "."
        )
    if relation == comparisons.EQUALITY_RELATION:
        return differences.describe_inequality(name, actual, expected, comparison.accepts_value)
    return f"{subject} is {describe_operand(actual)}, but should {relation} {describe_operand(expected)}."
