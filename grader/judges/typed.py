"""The judge that requires a type or a dtype."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import structs

from grader.adapters import TypeAdapter
from grader.adapters.formatting import format_value
from grader.adapters.mismatches import RESULT_NAME, make_mismatch_error
from grader.codec import TypedSequence, UnserializableValue
from grader.judges.base import Call, Judge, Wrong
from grader.judges.value import Value
lazy from grader.adapters.tables import DataFrame

_DTYPE_PATTERNS = {
    "integer": r"u?int\d+",
    "floating": r"b?float\d+",
    "complexfloating": r"complex\d+",
    "bool": "bool|boolean",
    "str": "str|string",
}
_DTYPE_NAMES_BY_CLASS: dict[type, str] = {int: "integer", float: "floating", complex: "complexfloating"}


class Typed(Judge, frozen=True):
    """Accepts an answer of `type` and `dtype` that `judge` accepts. Either requirement may be None.

    `type` is a class or its name. `dtype` is a dtype, its name, or a family such as "integer". For a
    DataFrame, it may also be a dict of those by column.
    """

    type: Any = None
    dtype: Any = None
    judge: Judge = Value()

    def __post_init__(self) -> None:
        if self.type is None and self.dtype is None:
            raise TypeError("Typed needs a `type`, a `dtype` or both")
        structs.force_setattr(self, "type", getattr(self.type, "__name__", self.type))
        structs.force_setattr(self, "dtype", _normalize_dtype(self.dtype))

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` has the type and the dtype, and is right for `call`."""
        if answer is None or isinstance(answer, UnserializableValue):
            raise make_mismatch_error(answer, f"of type {self.type or self.dtype}", RESULT_NAME)
        type_names = _get_type_names(answer)
        if self.type is not None and self.type not in type_names:
            raise Wrong(f"{RESULT_NAME} is of type {type_names[0]}, but should be of type {self.type}.")
        self.judge.check(answer, call)
        if self.dtype is None:
            return
        if "DataFrame" in type_names and isinstance(answer, DataFrame):
            _require_column_dtypes(answer, self.dtype)
        elif (dtype := _get_dtype_name(answer)) is None:
            raise Wrong(f"{RESULT_NAME} is of type {type_names[0]}, but should have dtype {self.dtype}.")
        else:
            _require_dtype(dtype, self.dtype, RESULT_NAME)

    def check_together(self, answers: Sequence[Any], calls: Sequence[Call]) -> None:
        """Pass `answers` and `calls` to the inner judge."""
        self.judge.check_together(answers, calls)

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether the inner judge finds the same fault in `answer` and `mistake` for `call`."""
        return self.judge.resembles(answer, mistake, call)


def has_same_type(answer: Any, other: Any) -> bool:
    """Return whether the decoded values `answer` and `other` have the same type and dtype."""
    return (_get_type_names(answer), _get_dtype_name(answer)) == (
        _get_type_names(other),
        _get_dtype_name(other),
    )


def _normalize_dtype(dtype: Any) -> Any:
    if isinstance(dtype, dict):
        return {label: _normalize_dtype(item) for label, item in dtype.items()}
    if isinstance(dtype, type):
        return _DTYPE_NAMES_BY_CLASS.get(dtype, dtype.__name__)
    return None if dtype is None else str(dtype).removeprefix("torch.")


def _get_type_names(answer: Any) -> tuple[str, ...]:
    if isinstance(answer, TypeAdapter):
        return answer.get_type_names()
    return (answer.type_name if isinstance(answer, TypedSequence) else type(answer).__name__,)


def _get_dtype_name(answer: Any) -> str | None:
    if isinstance(answer, TypeAdapter):
        return answer.get_dtype_name()
    return answer.dtype.name if isinstance(answer, np.ndarray) else None


def _require_dtype(actual: str, required: Any, name: str) -> None:
    family = actual.partition("[")[0]  # "datetime64" has any unit
    pattern = _DTYPE_PATTERNS.get(str(required))
    if required not in (actual, family) and not (pattern and re.fullmatch(pattern, family.lower())):
        raise Wrong(f"{name} has dtype {actual}, but should have dtype {required}.")


def _require_column_dtypes(table: DataFrame, required: Any) -> None:
    labels = [
        label if isinstance(label, str | int) else format_value(label) for label in table.header.list_labels()
    ]
    dtypes = required if isinstance(required, dict) else dict.fromkeys(labels, required)
    if missing_labels := dtypes.keys() - labels:
        raise Wrong(f"{RESULT_NAME} lacks the column {min(map(format_value, missing_labels))}.")
    for label, column in zip(labels, table.columns, strict=True):
        if label in dtypes:
            _require_dtype(column.dtype, dtypes[label], f"{RESULT_NAME}'s column {format_value(label)}")
