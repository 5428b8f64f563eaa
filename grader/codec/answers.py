"""Normalization and encoding of the values that a student's function returns."""

import numbers
from collections import deque
from collections.abc import Mapping, Set, ValuesView
from decimal import Decimal
from typing import Any

import numpy as np

from grader.adapters import UnsupportedValueError
from grader.adapters.registry import adapt_object
from grader.codec.encoding import encode, has_mask, is_encodable_decimal
from grader.codec.values import (
    ARRAY_KINDS,
    MAX_ANSWER_BYTES,
    MAX_ANSWER_DEPTH,
    OVERSIZED_VALUE,
    TypedSequence,
    UnserializableValue,
)
from grader.text import escape_control_characters


def encode_answer(value: Any, keep_types: bool = False) -> bytes:
    """Encode the returned `value`, with placeholders for whatever is unsupported or exceeds a limit.

    Sequences become lists: with `keep_types`, each a `TypedSequence` unless it was a list.
    Exact numbers stay exact, and sets stay sets.
    """
    try:
        data = encode(_normalize_value(value, MAX_ANSWER_DEPTH, keep_types), _make_placeholder)
    except RecursionError:
        return encode(UnserializableValue("a value that is nested too deeply"))
    return data if len(data) <= MAX_ANSWER_BYTES else encode(OVERSIZED_VALUE)


def _normalize_value(value: Any, depth: int, keep_types: bool = False) -> Any:
    if value is None or type(value) in (float, bool, int):
        return value
    if depth == 0:
        raise RecursionError
    if isinstance(value, np.ndarray | np.generic):
        items = _normalize_array(value, depth)
        return TypedSequence("ndarray", items) if keep_types and type(items) is list else items
    if isinstance(value, list | tuple | range | deque | ValuesView):
        if len(value[: MAX_ANSWER_BYTES + 1] if isinstance(value, range) else value) > MAX_ANSWER_BYTES:
            return OVERSIZED_VALUE
        are_floats = {*map(type, value)} <= {float, np.float64}
        items = (
            list(map(float, value))
            if are_floats
            else [_normalize_value(item, depth - 1, keep_types) for item in value]
        )
        if keep_types and not isinstance(value, list):
            bases = (tuple, range, deque, ValuesView)
            return TypedSequence(next(base.__name__ for base in bases if isinstance(value, base)), items)
        return items
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if type(value).__name__.endswith("NDimArray"):  # SymPy's `Array`, as from `derive_by_array`
        return _normalize_value(value.tolist() if value.shape else value[()], depth - 1)
    # Adapters come before numbers, since SymPy registers its integers and rationals as numbers.
    if type(value) not in (dict, complex) and (adapted := _adapt_answer(value)) is not None:
        return adapted
    if isinstance(value, numbers.Complex | Decimal):
        return _normalize_number(value)
    if isinstance(value, Mapping):
        return {
            _normalize_key(key, depth - 1): _normalize_value(item, depth - 1, keep_types)
            for key, item in value.items()
        }
    if isinstance(value, Set):
        return {_normalize_key(member, depth - 1) for member in value}
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    return _make_placeholder(value)


def _adapt_answer(value: Any) -> Any:
    try:
        return adapt_object(value)
    except UnsupportedValueError as error:
        return UnserializableValue(escape_control_characters(str(error)[:200]))


def _make_placeholder(value: Any) -> UnserializableValue:
    if type(value) is UnserializableValue:
        return value
    return UnserializableValue(f"an object of type {escape_control_characters(type(value).__name__[:60])}")


def _normalize_number(value: Any) -> Any:
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal) and value.is_finite():
        return (
            Decimal(value)
            if is_encodable_decimal(value)
            else UnserializableValue("a Decimal with too many digits")
        )
    if isinstance(value, Decimal) and value.is_snan():
        return np.nan
    if isinstance(value, numbers.Rational):
        return value
    return float(value) if isinstance(value, numbers.Real | Decimal) else complex(value)


def _normalize_key(key: Any, depth: int) -> Any:
    """Normalize `key` like `_normalize_value`, but to a hashable value."""
    if depth <= 0:
        raise RecursionError
    if isinstance(key, tuple | range | frozenset):
        container = frozenset if isinstance(key, frozenset) else tuple
        return container(_normalize_key(item, depth - 1) for item in key)
    normalized_key = _normalize_value(key, depth)
    is_mutable = isinstance(normalized_key, list | dict | set | np.ndarray)
    return (
        UnserializableValue(f"a key of type {escape_control_characters(type(key).__name__[:60])}")
        if is_mutable
        else normalized_key
    )


def _normalize_array(value: Any, depth: int) -> Any:
    if value.nbytes > MAX_ANSWER_BYTES:
        return OVERSIZED_VALUE
    if has_mask(value):
        return UnserializableValue("an array with masked entries")
    array = np.asarray(value)
    if array.dtype.char in "gG":
        array = array.astype(float if array.dtype.char == "g" else complex)
    if array.dtype.kind in "mM":  # `tolist` would drop the unit
        if array.ndim:
            return [_normalize_value(item, depth - 1) for item in array]
        return _adapt_answer(array[()]) or np.nan  # for NaT
    if array.ndim and array.dtype.kind in ARRAY_KINDS:
        return array
    return _normalize_value(array.tolist(), depth - 1)
