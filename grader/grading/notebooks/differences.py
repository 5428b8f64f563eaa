"""Describe how a student's value differs from the expected one. Each statement is a fact about the values."""

import numbers
import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Set
from itertools import islice
from typing import Any

import numpy as np

from grader.adapters.formatting import format_value
from grader.codec.operands import ForeignObject
from grader.grading.notebooks.operand_formatting import (
    describe_operand,
    describe_type,
    is_pandas_object,
    quote_code,
    quote_value,
)
from grader.grading.notebooks.text_differences import describe_text_difference
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.judges import Array, Call, Judge, Wrong
from grader.judges.forms import convert_to_array
from grader.judges.predicates.evaluation import evaluate_expression
from grader.text import format_list

_MAX_DEPTH = 4
_MAX_COMPARED_ITEMS = 10_000

type _Predicate = Callable[[Any], bool]


def _get_type_family(value: Any) -> str:
    """Return the family of the types whose instances can equal `value`."""
    if isinstance(value, ForeignObject):
        return "foreign"
    if isinstance(value, numbers.Number | np.bool):
        return "number"
    if isinstance(value, np.ndarray):
        return "array"
    kinds = (str, list, tuple, Set, Mapping, type)
    return next((kind.__name__ for kind in kinds if isinstance(value, kind)), type(value).__name__)


def describe_absent_value(name: str, value: Any, expectation: str = "") -> str:
    """Return that `name` is `value`, which is None or the ellipsis of a stub, followed by `expectation`."""
    advice = " Is a `return` missing?" if value is None and re.fullmatch(r"(?s)[\w.]+\(.*\)", name) else ""
    return f"{quote_code(name)} is {'None' if value is None else 'still `...`'}{expectation}.{advice}"


def describe_inequality(name: str, actual: Any, expected: Any, is_accepted: _Predicate) -> str:
    """Return sentences on how `actual`, whose source is `name`, differs from `expected`.

    `is_accepted` applies the test's own comparison to another value in place of `actual`.
    """
    subject = quote_code(name)
    if actual is None or actual is ...:
        return describe_absent_value(name, actual, f", but should be {describe_operand(expected)}")
    if name.endswith(".shape") or isinstance(actual, np.dtype):
        return f"{subject} is {describe_operand(actual)}, but should be {describe_operand(expected)}."
    actual_array, expected_array = _convert_to_numbers(actual), _convert_to_numbers(expected)
    if (
        actual_array is None
        or expected_array is None
        or np.array_equal(actual_array, expected_array, equal_nan=True)
        or _is_type_error(actual, expected, is_accepted)
        or _has_other_columns(actual, expected)
    ):
        return _describe_structure(name, actual, expected, _MAX_DEPTH)
    description = _describe_numbers(subject, actual_array, expected_array, is_accepted)
    judge = _ComparisonJudge(is_accepted)
    pattern = find_error_pattern([RejectedAnswer(actual_array, Call((), expected_array), judge)])
    # The operand may be derived from the student's result.
    return f"{description} {pattern.replace('Your result', subject)}" if pattern else description


def _has_other_columns(actual: Any, expected: Any) -> bool:
    tables = (actual, expected)
    return all(hasattr(type(table), "columns") for table in tables) and list(actual) != list(expected)


def _is_type_error(actual: Any, expected: Any, is_accepted: _Predicate) -> bool:
    """Return whether `actual` is a list and `expected` a tuple, or the reverse, and that is not accepted."""
    return {_get_type_family(actual), _get_type_family(expected)} == {"list", "tuple"} and not is_accepted(
        (list if isinstance(actual, list) else tuple)(expected)
    )


def _convert_to_numbers(value: Any) -> Array | None:
    if isinstance(value, ForeignObject):
        value = value.substitute
    if is_pandas_object(value) or isinstance(value, np.ndarray):
        entries = np.asarray(value)
        return entries if entries.dtype.kind in "biufc" and entries.size else None
    array = convert_to_array(value, unwrap=False) if _has_only_numbers(value, _MAX_DEPTH) else None
    return array if array is not None and array.size else None


def _has_only_numbers(value: Any, depth: int) -> bool:
    if isinstance(value, list | tuple):
        return depth > 0 and all(_has_only_numbers(item, depth - 1) for item in value)
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biufc"
    # A float would round a large integer, and so hide a difference.
    return isinstance(value, float | complex) or (isinstance(value, int) and value.bit_length() < 63)


class _ComparisonJudge(Judge, frozen=True):
    """Accepts an array of the expected shape that the test accepts, or that differs only by rounding."""

    is_accepted: _Predicate

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` is accepted."""
        if np.shape(answer) != call.expected.shape:
            raise Wrong("the shapes differ")
        if not (np.allclose(answer, call.expected, rtol=1e-9, atol=0) or self.is_accepted(answer)):
            raise Wrong("the values differ")


def _describe_numbers(subject: str, actual: Array, expected: Array, is_accepted: _Predicate) -> str:
    if not expected.ndim and actual.ndim:
        expected = np.broadcast_to(expected, actual.shape)
    if actual.shape != expected.shape:
        if not actual.ndim:
            return f"{subject} is a single number, but should have shape {expected.shape}."
        if actual.ndim == expected.ndim == 1:
            return f"{subject} has length {actual.size}, but should have length {expected.size}."
        return f"{subject} has shape {actual.shape}, but should have shape {expected.shape}."
    is_different = (actual != expected) & ~(np.isnan(actual) & np.isnan(expected))
    distances = np.where(
        is_different, np.nan_to_num(np.abs(actual * 1.0 - expected * 1.0), nan=np.inf, posinf=np.inf), -1
    )
    index = np.unravel_index(np.argmax(distances), actual.shape)
    values = f"is {quote_value(actual[index])}, but should be {quote_value(expected[index])}"
    if "f" in (actual.dtype.kind, expected.dtype.kind) and np.isfinite(distances[index]):
        values += f" (a difference of {distances[index]:.3g})"
    if not actual.ndim:
        return f"{subject} {values}."
    position = f"[{', '.join(map(str, index))}]"
    if actual.size == 1:
        return f"The only entry of {subject} {values}."
    if (count := _count_rejected_entries(actual, expected, distances, is_accepted)) == 1:
        return f"{subject} differs in 1 of {actual.size} entries: the one at {position} {values}."
    worst_entry = f"The one that differs most, at {position}, {values}."
    return f"{subject} differs in {count} of {actual.size} entries. {worst_entry}"


def _count_rejected_entries(actual: Array, expected: Array, distances: Array, is_accepted: _Predicate) -> int:
    """Count the entries that differ, except those with the smallest `distances`, which the test tolerates."""
    thresholds = np.sort(distances[distances >= 0])
    tolerated_count = bisect_left(
        thresholds, True, key=lambda limit: not is_accepted(np.where(distances <= limit, actual, expected))
    )
    return max(1, len(thresholds) - tolerated_count)


def _describe_structure(name: str, actual: Any, expected: Any, depth: int) -> str:
    """Describe the first difference, at up to `depth` levels of containers."""
    subject, kind = quote_code(name), _get_type_family(expected)
    if _get_type_family(actual) != kind:
        return f"{subject} is {_describe_with_type(actual)}, but should be {_describe_with_type(expected)}."
    if kind in ("Set", "Mapping") and (difference := _describe_members(set(actual), set(expected), kind)):
        return f"{subject} {difference}."
    if kind in ("list", "tuple") and len(actual) != len(expected):
        return f"{subject} has length {len(actual)}, but should have length {len(expected)}."
    if kind == "str" and "\n" in expected.strip():
        return describe_text_difference(subject, actual, expected)
    if kind == "array" or is_pandas_object(expected):
        return _describe_table(name, actual, expected, depth)
    keys = expected if kind == "Mapping" else range(len(expected)) if kind in ("list", "tuple") else ()
    for key in islice(keys, _MAX_COMPARED_ITEMS if depth else 0):
        if not _is_equal(actual[key], expected[key]):
            return _describe_structure(f"{name}[{format_value(key)}]", actual[key], expected[key], depth - 1)
    actual_text, expected_text = describe_operand(actual), describe_operand(expected)
    if actual_text == expected_text:
        return f"{subject} is {actual_text}, which the test does not accept."
    return f"{subject} is {actual_text}, but should be {expected_text}."


def _describe_with_type(value: Any) -> str:
    description = describe_operand(value)
    if value is None or isinstance(value, ForeignObject) or not description.startswith("`"):
        return description
    return f"{describe_type(value)}, {description}"


def _is_equal(actual: Any, expected: Any) -> bool:
    try:
        return actual is expected or bool(np.all(evaluate_expression("_0 == _1", [actual, expected])))
    except Exception:
        return False


def _describe_members(actual: set[Any], expected: set[Any], kind: str) -> str:
    noun = {"Set": "element", "Mapping": "key"}.get(kind, kind)
    clauses = [
        f"{verb} {noun}{'s' * (len(members) > 1)} "
        + format_list(sorted(map(quote_value, islice(members, _MAX_COMPARED_ITEMS))), 5)
        for verb, members in (("lacks the", expected - actual), ("has the unexpected", actual - expected))
        if members
    ]
    return ", and ".join(clauses)


def _describe_table(name: str, actual: Any, expected: Any, depth: int) -> str:
    """Describe the first difference of two arrays or pandas objects of one class."""
    subject = quote_code(name)
    if hasattr(expected, "columns") and (text := _describe_members(set(actual), set(expected), "column")):
        return f"{subject} {text}."
    if actual.shape != expected.shape:
        return f"{subject} has shape {actual.shape}, but should have shape {expected.shape}."
    for attribute in ("columns", "index") if depth else ():
        if hasattr(expected, attribute):
            labels = [getattr(table, attribute).tolist() for table in (actual, expected)]
            if not _is_equal(*labels):
                return _describe_structure(f"{name}.{attribute}", labels[0], labels[1], depth - 1)
    cells = [np.asarray(table, object).ravel()[:_MAX_COMPARED_ITEMS] for table in (actual, expected)]
    for flat_index, (actual_cell, expected_cell) in enumerate(zip(*cells, strict=True)):
        if not _is_equal(actual_cell, expected_cell) and format_value(actual_cell) != format_value(
            expected_cell
        ):
            position = ", ".join(map(str, np.unravel_index(flat_index, actual.shape)))
            cell_name = f"{name}{'.iloc' * hasattr(actual, 'iloc')}[{position}]"
            return _describe_structure(cell_name, actual_cell, expected_cell, 0)
    if hasattr(expected, "columns"):
        for label, *dtypes in zip(expected.columns, actual.dtypes, expected.dtypes, strict=True):
            if dtypes[0] != dtypes[1]:
                column = f"The column {quote_value(label)} of {subject}"
                return f"{column} has dtype {dtypes[0]}, but should have {dtypes[1]}."
    elif actual.dtype != expected.dtype:
        return f"{subject} has dtype {actual.dtype}, but should have {expected.dtype}."
    if (label := getattr(actual, "name", None)) != (expected_label := getattr(expected, "name", None)):
        return f"{subject} is named {quote_value(label)}, but should be named {quote_value(expected_label)}."
    return f"{subject} is {describe_operand(actual)}, which the test does not accept."
