"""The judge of a sealed variable's self-test, which knows neither its value nor its size."""

import numbers
from typing import Any

import numpy as np

from grader.adapters import TypeAdapter
from grader.adapters.mismatches import RESULT_NAME, make_mismatch_error
from grader.codec import UnserializableValue
from grader.judges.base import Call, Judge
from grader.judges.choice import AnyChoice, Choice
from grader.judges.formula import Formula
from grader.judges.plot import Plot
from grader.judges.table import Table
from grader.judges.typed import Typed
from grader.judges.value import Between, Proportional, Value

_ANY_VALUE = "a value"
_NUMBER = "a single number"
_BOOLEAN = "True or False"
_COLLECTION = "a list or an array"
_FORMULA = "a SymPy formula"
_SERIES = "a Series"
_KINDS_BY_CLASS_NAME = {
    "str": "text",
    "bytes": "bytes",
    "dict": "a dict",
    "DataFrame": "a DataFrame",
    "Series": _SERIES,
    "Labels": _COLLECTION,
    "Expression": _FORMULA,
    "Figure": "a figure",
}
# The other kinds that an answer of each kind can be right for.
_COMPATIBLE_KINDS = {
    _NUMBER: (_BOOLEAN, _FORMULA),
    _BOOLEAN: (_NUMBER, _FORMULA),
    _FORMULA: (_NUMBER,),
    _COLLECTION: (_SERIES, _FORMULA),
}


class Kind(Judge, frozen=True):
    """Accepts any answer that could be right for an expected value of the kind `description`."""

    description: str

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` is of this kind. `call` is not used."""
        if answer is None or isinstance(answer, UnserializableValue):
            raise make_mismatch_error(answer, self.description, RESULT_NAME)
        plain_value = answer.get_plain_value() if isinstance(answer, TypeAdapter) else answer
        kind = _describe_kind(plain_value)
        if self.description not in (
            _ANY_VALUE,
            _describe_kind(answer),
            kind,
            *_COMPATIBLE_KINDS.get(kind, ()),
        ):
            raise make_mismatch_error(answer, self.description, RESULT_NAME)


def _describe_kind(value: Any) -> str:
    """Return a noun phrase that is the same for all values of a type, whatever their size."""
    if isinstance(value, bool | np.bool_):
        return _BOOLEAN
    if isinstance(value, numbers.Number) or (isinstance(value, np.ndarray) and not value.ndim):
        return _NUMBER
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return _COLLECTION
    return _KINDS_BY_CLASS_NAME.get(type(value).__name__, _ANY_VALUE)


def make_sealed_judge(judge: Judge, expected: Any) -> Judge:
    """Return the judge that replaces `judge` in the self-test of a sealed answer, which is `expected`."""
    if isinstance(judge, Choice):
        return AnyChoice(judge.options)
    if isinstance(judge, Typed):
        return require_sealed_type(judge, make_sealed_judge(judge.judge, expected))
    if type(judge) is Formula:
        return Kind(_ANY_VALUE if isinstance(expected, dict) else _FORMULA)
    # Any other judge may accept an answer of another type than the reference's.
    is_typed = type(judge) in (Value, Between, Proportional, Table, Plot)
    return Kind(_describe_kind(expected) if is_typed else _ANY_VALUE)


def require_sealed_type(judge: Judge, sealed_judge: Judge) -> Judge:
    """Return `sealed_judge` with the type and dtype that `judge` requires, except those by column label."""
    if not isinstance(judge, Typed):
        return sealed_judge
    dtype = None if isinstance(judge.dtype, dict) else judge.dtype
    return Typed(judge.type, dtype, sealed_judge) if judge.type or dtype else sealed_judge
