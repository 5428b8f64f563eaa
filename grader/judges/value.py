"""The judges of answers that are unique, unique up to scale, or within a range."""

from functools import partial
from typing import Any

import numpy as np

from grader.adapters import TypeAdapter, UnsupportedValueError
from grader.adapters.formatting import format_value
from grader.judges.base import Array, Call, Judge, Wrong, record_tolerance_fraction, require, require_within
from grader.judges.exact import find_exact_numbers, require_exact_numbers
from grader.judges.forms import (
    RESULT_NAME,
    as_array,
    as_items,
    convert_to_array,
    make_mismatch_error,
    unwrap_adapters,
)
from grader.judges.sets import align_keys, require_same_members
lazy from grader.adapters.formulas import Expression
lazy from grader.adapters.tensor_tolerances import widen_tolerances
lazy from grader.judges.text import describe_text_difference

# A large exact number must not widen the tolerance of the floats in the same answer.
_MAX_SCALE_OF_EXACT_NUMBERS = 1000


class Value(Judge, frozen=True):
    """Accepts numbers that are each within `rtol` of the reference's, plus an absolute floor.

    The floor is `atol` plus `floor` times the largest expected number. Where all of those are
    zero, the largest number among the arguments sets the scale, and `rtol` is absolute too.
    Integers, Fractions and Decimals are exact, unless `atol` is set. Sets have no order.
    """

    rtol: float = 1e-6
    floor: float = 1e-9
    atol: float = 0.0

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` agrees with `call.expected`."""
        self.compare(answer, call.expected, RESULT_NAME, call.args)

    def compare(self, answer: Any, expected: Any, name: str, args: tuple[Any, ...] = ()) -> None:
        """Raise `Wrong` unless `answer` agrees with `expected`.

        Messages refer to the answer as `name`. The call's `args` set the scale if all expected numbers are 0.
        """
        if type(answer) is type(expected) is float and abs(answer - expected) < self.rtol * abs(expected):
            record_tolerance_fraction(abs(answer - expected), self.rtol * abs(expected) + self.atol)
            return  # fast path for the most common case: 30 times faster
        if type(answer) is type(expected) is np.ndarray and _is_identical_array(answer, expected):
            return
        if type(answer) is type(expected) is int and answer == expected:
            return
        if isinstance(expected, TypeAdapter):
            expected.compare_result(answer, self, name, args)
            return
        if isinstance(expected, bool) and not _is_real_number(unwrap_adapters(answer, depth=0)):
            raise make_mismatch_error(answer, "True or False", name)
        if isinstance(answer, TypeAdapter):
            answer = _flatten_vector(answer, expected)
        holds_arrays = isinstance(expected, list) and any(isinstance(item, np.ndarray) for item in expected)
        if not holds_arrays and (numbers := convert_to_array(expected, unwrap=False)) is not None:
            try:
                self._compare_numbers(answer, numbers, find_exact_numbers(expected, numbers), name, args)
            except Wrong:
                if not _has_symbols(answer, numbers.ndim):
                    raise
                self._compare_formulas(answer, expected, name, args)
        elif isinstance(expected, set | frozenset):
            require_same_members(answer, expected, name, partial(self.compare, name=name, args=args))
        elif isinstance(expected, list | tuple):
            items = as_items(answer, len(expected), f"a sequence of length {len(expected)}", name)
            for index, (item, expected_item) in enumerate(zip(items, expected, strict=True)):
                self.compare(item, expected_item, _name_item(name, str(index)), args)
        elif isinstance(expected, dict):
            if not isinstance(answer, dict):
                raise make_mismatch_error(answer, "a dict", name)
            answer = align_keys(answer, expected, partial(self.compare, name=f"{name}'s key", args=args))
            for verb, first, second in (("lacks", expected, answer), ("should not have", answer, expected)):
                if keys := [key for key in first if key not in second]:
                    noun = "keys" if len(keys) > 1 else "key"
                    raise Wrong(f"{name} {verb} the {noun} {format_value(keys)[1:-1]}.")
            for key, expected_item in expected.items():
                self.compare(answer[key], expected_item, _name_item(name, format_value(key)), args)
        elif type(answer) is not type(expected):
            raise make_mismatch_error(answer, format_value(expected), name)
        elif answer != expected:
            if isinstance(expected, str) and ("\n" in expected or "\n" in answer or len(expected) > 150):
                raise Wrong(describe_text_difference(answer, expected, name))
            raise Wrong(f"{name} is {format_value(answer)}, but should be {format_value(expected)}.")

    def _compare_formulas(self, answer: Any, expected: Any, name: str, args: tuple[Any, ...]) -> None:
        """Compare `answer`, whose formulas may be constant despite their symbols, with `expected` numbers."""
        expected = expected.tolist() if isinstance(expected, np.ndarray) else expected
        if not isinstance(expected, list | tuple):
            try:
                constant = Expression.from_number(expected)
            except UnsupportedValueError:  # it has more digits than a formula may have
                raise make_mismatch_error(answer, "a single number", name) from None
            self.compare(answer, constant, name, args)
            return
        items = as_items(answer, len(expected), f"a sequence of length {len(expected)}", name)
        for index, (item, expected_item) in enumerate(zip(items, expected, strict=True)):
            self.compare(item, expected_item, _name_item(name, str(index)), args)

    def _compare_numbers(
        self, answer: Any, expected: Array, exact_numbers: dict[int, Any], name: str, args: tuple[Any, ...]
    ) -> None:
        """Compare `answer` with `expected`, whose rounded entries are in `exact_numbers` by flat index."""
        if dtype := _find_narrow_dtype(expected, args):
            judge: Any = widen_tolerances(self, dtype.name, expected.astype(dtype))
            judge._compare_numbers(answer, expected * np.float64(1), exact_numbers, name, ())
            return
        is_finite = np.isfinite(expected)
        all_finite = bool(is_finite.all())
        actual = as_array(answer, expected.shape, name, finite=all_finite, real=expected.dtype.kind != "c")
        magnitudes = np.abs(np.where(is_finite, expected, 0.0))
        is_exact = np.zeros(expected.shape, bool)
        is_exact.flat[list(exact_numbers)] = True
        scales = (
            np.where(is_exact, np.minimum(magnitudes, _MAX_SCALE_OF_EXACT_NUMBERS), magnitudes)
            if exact_numbers
            else magnitudes
        )
        scale = scales.max(initial=0) or max(map(_get_max_magnitude, args), default=0)
        allowed = self.rtol * magnitudes + (self.atol + self.floor * scale)
        if self.floor and not magnitudes.any():  # zero has no relative tolerance for sqrt(epsilon)
            allowed = allowed + self.rtol * min(scale or 1, 1)
        if expected.dtype.kind in "biu":
            allowed = np.minimum(allowed, max(self.atol, 0.25))  # a large count is still exact
        error = np.abs(actual - expected)
        if exact_numbers:
            slack = np.minimum(allowed, max(self.atol, 0.25))
            require_exact_numbers(answer, exact_numbers, slack, self.atol, name)
            error = np.where(is_exact, 0, error)
        is_close = error <= allowed
        if not all_finite:
            is_close |= (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        if is_close.all():
            record_tolerance_fraction(error, allowed)
            return
        if expected.dtype.kind == "b" and np.isin(actual, (0, 1)).all():
            actual = actual.astype(bool)
        format_spec = "" if actual.dtype.kind == "b" else ".16g" if expected.dtype.kind in "iu" else ".8g"
        if not expected.ndim:
            raise Wrong(
                f"{name} is {actual.item():{format_spec}}, but should be {expected.item():{format_spec}}."
            )
        worst_index = np.unravel_index(np.argmax(np.where(is_close, -1, error)), expected.shape)
        raise Wrong(
            f"{name} is wrong in {np.count_nonzero(~is_close)} of its {is_close.size} entries, "
            f"most of all at {[int(index) for index in worst_index]}: "
            f"{actual[worst_index]:{format_spec}} should be {expected[worst_index]:{format_spec}}."
        )


# Decides whether two wrong answers count as equal.
SAME_OUTPUT_JUDGE = Value(rtol=1e-5, floor=1e-8)


class Proportional(Judge, frozen=True):
    """Accepts any positive multiple of the reference's array or, given an `axis`, of each vector along it.

    `tol` is the absolute tolerance after both are scaled to a largest magnitude of 1.
    """

    axis: int | None = None
    tol: float = 1e-6

    def _gap(self, answer: Any, other: Any) -> Array:
        """Return the absolute difference of `answer` and `other`, each scaled to a largest magnitude of 1.

        The name is frozen: courses' judges call it, and their source is in bundles and problem versions.
        """
        arrays = [as_array(value, np.shape(other)) for value in (answer, other)]
        scales = [np.abs(array).max(axis=self.axis, keepdims=True) for array in arrays]
        require(np.all(scales[0] > 0), f"{RESULT_NAME} is zero, or holds a zero vector.")
        return np.abs(arrays[0] / scales[0] - arrays[1] / scales[1])

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` is a positive multiple of `call.expected`."""
        message = f"{RESULT_NAME} is not the right one at any positive scale."
        require_within(self._gap(answer, call.expected), self.tol, message)

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether `answer` is a positive multiple of `mistake`. `call` is not used."""
        return bool(np.all(self._gap(answer, mistake) <= 10 * self.tol))


class Between(Judge, frozen=True):
    """Accepts numbers from `low` to `high`, such as an accuracy under any way of breaking ties.

    `slack` is the absolute tolerance at both bounds.
    """

    low: Array | float
    high: Array | float
    slack: float = 1e-6

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless each number of `answer` is within its range. `call` is not used."""
        low, high = np.broadcast_arrays(self.low, self.high)
        actual = as_array(answer, low.shape)
        excess = np.maximum(low - actual, actual - high)
        worst_index = np.unravel_index(np.argmax(excess), excess.shape)
        location = f" at {[int(index) for index in worst_index]}" if worst_index else ""
        expected_range = f"{low[worst_index]:.6g}" + (
            f" to {high[worst_index]:.6g}" if high[worst_index] > low[worst_index] else ""
        )
        require_within(
            excess,
            self.slack,
            f"{RESULT_NAME}{location} is {actual[worst_index]:.6g}, but should be {expected_range}.",
        )


def _flatten_vector(answer: TypeAdapter, expected: Any) -> Any:
    """Return `answer`, as a list if it is a SymPy row or column and `expected` is a flat sequence."""
    if "Matrix" not in answer.get_type_names() or not isinstance(answer, Expression):
        return answer
    if isinstance(expected, list | tuple):
        is_flat = not any(
            isinstance(item, list | tuple | np.ndarray)
            or (isinstance(item, Expression) and item.tree.head in ("Matrix", "Tuple"))
            for item in expected
        )
    else:
        is_flat = isinstance(expected, np.ndarray) and expected.ndim == 1
    if not (is_flat and 1 in answer.tree.get_shape()):
        return answer
    return [entry for row in answer.get_plain_value() for entry in row]


def _has_symbols(answer: Any, depth: int) -> bool:
    """Return whether `answer` has a SymPy expression without a numeric value, to `depth` levels."""
    if isinstance(answer, TypeAdapter):
        if (plain_value := answer.get_plain_value()) is None:
            return "Expr" in answer.get_type_names()
        answer = plain_value
    return isinstance(answer, list) and depth > 0 and any(_has_symbols(item, depth - 1) for item in answer)


def _is_real_number(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, np.ndarray) and not value.ndim)


def _find_narrow_dtype(expected: Array, args: tuple[Any, ...]) -> np.dtype[Any] | None:
    """Return the dtype in which `expected` was computed from `args`, if it has less than double precision."""
    if expected.dtype.char in "efF":
        return expected.dtype
    # The codec keeps no dtype for a scalar.
    has_float32_argument = any(isinstance(value, np.ndarray) and value.dtype.char == "f" for value in args)
    if has_float32_argument and expected.dtype.char == "d" and not expected.ndim:
        return np.dtype(np.float32) if expected.astype(np.float32) == expected else None
    return None


def _name_item(name: str, key_text: str) -> str:
    """Return how messages refer to the item `key_text` of the value `name`. Nested items get subscripts."""
    return f"{name}[{key_text}]" if "'s item " in name else f"{name}'s item {key_text}"


def _is_identical_array(answer: Array, expected: Array) -> bool:
    has_same_layout = answer.shape == expected.shape and answer.dtype == expected.dtype
    return has_same_layout and answer.tobytes() == expected.tobytes()


def _get_max_magnitude(argument: Any) -> float:
    numbers = None if isinstance(argument, tuple) else convert_to_array(argument)
    return 0.0 if numbers is None else float(np.abs(numbers[np.isfinite(numbers)] * 1.0).max(initial=0))
