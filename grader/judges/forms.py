"""Conversion of an answer to a required type and shape, with a message for the student on failure."""

import math
import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from grader.adapters import TypeAdapter
from grader.adapters.formatting import format_value
from grader.adapters.mismatches import RESULT_NAME as RESULT_NAME
from grader.adapters.mismatches import MissingReturnError as MissingReturnError
from grader.adapters.mismatches import make_mismatch_error as make_mismatch_error
from grader.codec import UnserializableValue
from grader.judges.base import Array, Call, Judge, Wrong, require

Shape = Sequence[int | None]


def _describe_shape(shape: Shape) -> str:
    if not shape:
        return "a single number"
    return f"an array of shape {tuple(shape)}".replace("None", "any")


def is_exact_number(value: Any) -> bool:
    """Return whether `value` is an integer, a Fraction or a Decimal."""
    return isinstance(value, numbers.Rational | Decimal)


def convert_to_float(number: Any) -> float:
    """Return `number` as a float, which is infinite if it overflows."""
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _is_numeric(value: Any, depth: int = 32) -> bool:
    # Check before NumPy converts it: one long string would set the item size of the whole array.
    if isinstance(value, list | tuple):
        is_flat = {*map(type, value)} <= {int, float}  # a sampler may return a list of 200,000
        return depth > 0 and (is_flat or all(_is_numeric(item, depth - 1) for item in value))
    return isinstance(value, float | np.ndarray | np.bool_ | numbers.Number)


def unwrap_adapters(value: Any, depth: int = 32) -> Any:
    """Return `value` with each adapter that has a plain value replaced by it, to `depth` levels of lists."""
    if isinstance(value, TypeAdapter):
        plain_value = value.get_plain_value()
        return value if plain_value is None else plain_value
    if isinstance(value, list | tuple) and depth:
        return [unwrap_adapters(item, depth - 1) for item in value]
    return value


def convert_to_array(answer: Any, *, unwrap: bool = True) -> Array | None:
    """Return `answer` as an array if it is a number or a rectangular sequence of numbers, or else None.

    Exact numbers that no dtype can represent are rounded to floats. With `unwrap`, an adapter counts as its
    plain value.
    """
    if not (_is_numeric(answer) or (unwrap and _is_numeric(answer := unwrap_adapters(answer)))):
        return None
    try:
        array = np.asarray(answer)
    except ValueError:
        return None
    if array.dtype == object:
        rounded_items = [convert_to_float(item) if is_exact_number(item) else item for item in array.ravel()]
        array = np.array(rounded_items).reshape(array.shape)
    return array if array.dtype.kind in "biufc" else None


def _matches_shape(actual_shape: Sequence[int], shape: Shape) -> bool:
    return len(actual_shape) == len(shape) and all(
        expected_length in (None, actual_length)
        for actual_length, expected_length in zip(actual_shape, shape, strict=True)
    )


def as_array(
    answer: Any, shape: Shape, name: str = RESULT_NAME, *, finite: bool = True, real: bool = True
) -> Array:
    """Return `answer` as a float array of exactly `shape`, where `None` is any length, or raise `Wrong`.

    If the first length is `None`, a set is accepted too, as its members in ascending order. Messages refer to
    the answer as `name`. `finite=False` allows NaN and infinity, and `real=False` returns a complex array.
    """
    is_set = isinstance(answer, set) and bool(shape) and shape[0] is None
    array = convert_to_array(list(answer) if is_set else answer)
    if is_set and array is not None and array.size:
        array = array[np.lexsort(array.reshape(len(array), -1).T[::-1])]
    if array is None:
        raise make_mismatch_error(answer, _describe_shape(shape), name)
    if not _matches_shape(array.shape, shape):
        if array.size == 0:
            raise Wrong(f"{name} is an empty array, but should be {_describe_shape(shape)}.")
        advice = " Its transpose has the right shape." if _matches_shape(array.shape[::-1], shape) else ""
        raise Wrong(
            f"{name} is {_describe_shape(array.shape)}, but should be {_describe_shape(shape)}.{advice}"
        )
    if finite and not np.isfinite(array).all():
        if is_exact_number(answer):
            raise Wrong(f"{name} is {format_value(answer)}, which is far too large.")
        verb = "contains" if array.ndim else "is"
        if np.isnan(array).any():
            raise Wrong(f"{name} {verb} NaN. Look for 0/0, or the root or logarithm of a negative number.")
        raise Wrong(f"{name} {verb} infinity. Look for a division by zero or an overflow.")
    if not real:
        return array.astype(complex)
    if array.dtype.kind == "c":
        # General eigensolvers and FFTs return real answers in a complex type.
        is_negligible = np.abs(array.imag).max(initial=0) <= 1e-9 * np.abs(array.real).max(initial=0)
        require(is_negligible, f"{name} is complex, but should be real.")
    return array.real.astype(float, copy=False)


def as_number(answer: Any, name: str = RESULT_NAME) -> float:
    """Return `answer` as a finite float, or raise `Wrong` with a message that refers to it as `name`."""
    return float(as_array(answer, (), name))


def as_indices(answer: Any, shape: Shape, limit: int, name: str = RESULT_NAME) -> Array:
    """Return `answer` as an array of `shape` with integers from 0 to `limit - 1`, or raise `Wrong`.

    Messages refer to the answer as `name`.
    """
    array = as_array(answer, shape, name)
    is_valid = (array == np.round(array)) & (array >= 0) & (array < limit)
    if not is_valid.all():
        raise Wrong(
            f"{name} holds {array[~is_valid].flat[0]:g}, which is not an index from 0 to {limit - 1}."
        )
    return array.astype(int)


def as_permutation(answer: Any, shape: Sequence[int], name: str = RESULT_NAME) -> Array:
    """Return `answer` as an array of `shape` with each index once along the last axis, or raise `Wrong`.

    Messages refer to the answer as `name`.
    """
    order = as_indices(answer, shape, shape[-1], name)
    sorted_indices = np.sort(order, axis=-1)
    if (duplicates := sorted_indices[..., 1:][np.diff(sorted_indices, axis=-1) == 0]).size:
        raise Wrong(f"{name} should hold each index once, but holds {duplicates[0]} more often.")
    return order


def as_items(answer: Any, length: int, description: str, name: str = RESULT_NAME) -> list[Any]:
    """Return the `length` items of the sequence `answer` as a list, or raise `Wrong`.

    Messages refer to the answer as `name`, and to its required form as `description`: "the pair (A, b)".
    """
    items = unwrap_adapters(answer, depth=0)
    is_sequence = isinstance(items, list | tuple) or (isinstance(items, np.ndarray) and items.ndim > 0)
    if not is_sequence or len(items) != length:
        raise make_mismatch_error(answer, description, name)
    return items.tolist() if isinstance(items, np.ndarray) and items.ndim == 1 else list(items)


class Form(Judge, frozen=True):
    """Accepts any finite numbers of `shape` or, if that is None, any encodable value except None."""

    shape: tuple[int, ...] | None = None

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` has the required form. `call` is not used."""
        if self.shape is not None:
            as_array(answer, self.shape, real=False)
        elif answer is None or isinstance(answer, UnserializableValue):
            raise make_mismatch_error(answer, "a value", RESULT_NAME)
